"""Each output comes from one window of one channel."""

from collections.abc import Mapping

from replay.scene import Replay
from replay.tables import Index, Source
from replay.windows import window


class MaxPoolForward(Replay):
    defaults: Mapping[str, int] = {"size": 2, "stride": 2}

    def sources(self, index: Index) -> list[Source]:
        rows, columns = (window(k, self.given["size"], self.given["stride"]) for k in index[2:])
        return [Source("x", index[:2], rows, columns)]

    def rule(self) -> str:
        return "The right value is the largest in this window."

    def shape_rule(self) -> str:
        return "For each image and channel, there is one value wherever the whole window fits."
