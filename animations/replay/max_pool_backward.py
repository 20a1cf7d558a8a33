"""Each pixel's gradient depends on the windows that cover it."""

from collections.abc import Mapping

from replay.scene import Replay
from replay.tables import Index, Source
from replay.windows import covering, window
from vocabulary import GRADIENT


class MaxPoolBackward(Replay):
    name, colour = "dx", GRADIENT
    defaults: Mapping[str, int] = {"size": 2, "stride": 2}

    def sources(self, index: Index) -> list[Source]:
        plane, pixel = index[:2], index[2:]
        geometry = self.given["size"], self.given["stride"]
        axes = zip(pixel, self.given["dout"].shape[2:], strict=True)
        down, across = (covering(at, positions, *geometry) for at, positions in axes)
        rows, columns = ({p for k in each for p in window(k, *geometry)} for each in (down, across))
        return [
            Source("x", plane, sorted(rows), sorted(columns), ringed=pixel, flows=False),
            Source("dout", plane, down, across, GRADIENT, flows=bool(self.part.expected[index])),
        ]

    def rule(self) -> str:
        _, windows = self.sources(self.index)
        if not (windows.rows and windows.columns):
            return "No window covers this pixel, so no gradient reaches it."
        if self.evidence.has_alternatives:
            return "Only the largest gets the dout. Tied winners share it, or any one takes it."
        if len(windows.rows) * len(windows.columns) > 1:
            return "Several windows cover this pixel. It collects the dout of each that it wins."
        if self.part.expected[self.index]:
            return "This pixel is the largest in its window, so it gets the window's dout."
        return "This pixel is not the largest in its window, so it gets none of the dout."
