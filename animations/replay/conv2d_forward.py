"""Each output comes from one window of every channel, one filter and its bias."""

from collections.abc import Mapping

from replay.scene import Replay
from replay.tables import Index, Source
from replay.windows import window
from vocabulary import BIAS, WEIGHT


class Conv2dForward(Replay):
    defaults: Mapping[str, int] = {"stride": 1, "pad": 0}

    def sources(self, index: Index) -> list[Source]:
        image, kernel, i, j = index
        _, channels, height, width = self.given["w"].shape
        stride, pad = self.given["stride"], self.given["pad"]
        rows, columns = window(i, height, stride), window(j, width, stride)
        sources = []
        for c in range(channels):
            sources.append(Source("x", (image, c), rows, columns, pad=pad))
            sources.append(Source("w", (kernel, c), range(height), range(width), WEIGHT))
        return [*sources, Source("b", (), [0], [kernel], BIAS)]

    def rule(self) -> str:
        where = " over all channels" * (self.given["w"].shape[1] > 1)
        return f"The right value: this window times the filter, summed{where}, plus the bias."

    def shape_rule(self) -> str:
        return "For each image and filter, there is one value wherever the whole window fits."
