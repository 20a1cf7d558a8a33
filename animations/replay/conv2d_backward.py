"""Each gradient comes from the outputs that its pixel, weight or bias took part in."""

from collections.abc import Mapping

from replay.scene import Replay
from replay.tables import Index, Source
from replay.windows import covering, window
from vocabulary import GRADIENT, WEIGHT


class Conv2dBackward(Replay):
    colour = GRADIENT
    defaults: Mapping[str, int] = {"stride": 1, "pad": 0}

    def sources(self, index: Index) -> list[Source]:
        if self.part.label == "db":
            return self.of_bias(*index)
        return (self.of_pixel if self.part.label == "dx" else self.of_weight)(*index)

    def of_pixel(self, image: int, channel: int, row: int, column: int) -> list[Source]:
        (rows, taps_down), (columns, taps_across) = self.touching(row, 2), self.touching(column, 3)
        sources = []
        for kernel in range(len(self.given["w"])):
            sources.append(Source("dout", (image, kernel), rows, columns, GRADIENT))
            sources.append(Source("w", (kernel, channel), taps_down, taps_across, WEIGHT))
        return sources

    def of_weight(self, kernel: int, channel: int, row: int, column: int) -> list[Source]:
        rows, columns = self.met(row, 2), self.met(column, 3)
        sources = []
        for image, outputs in enumerate(self.of_bias(kernel)):
            sources += [
                outputs,
                Source("x", (image, channel), rows, columns, pad=self.given["pad"]),
            ]
        return sources

    def of_bias(self, kernel: int) -> list[Source]:
        images, _, rows, columns = map(range, self.given["dout"].shape)
        return [Source("dout", (image, kernel), rows, columns, GRADIENT) for image in images]

    def touching(self, pixel: int, axis: int) -> tuple[list[int], list[int]]:
        """The windows that cover a pixel, and which of the filter's entries lay on it in each."""
        size, stride = self.given["w"].shape[axis], self.given["stride"]
        pixel += self.given["pad"]
        positions = covering(pixel, self.given["dout"].shape[axis], size, stride)
        return positions, [window(k, size, stride).index(pixel) for k in positions]

    def met(self, entry: int, axis: int) -> list[int]:
        """The pixels that one of the filter's entries lay on."""
        size, stride = self.given["w"].shape[axis], self.given["stride"]
        return [window(k, size, stride)[entry] for k in range(self.given["dout"].shape[axis])]

    def rule(self) -> str:
        first = self.sources(self.index)[0]
        if not (first.rows and first.columns):
            return "No window covers this pixel, so no gradient reaches it."
        return {
            "dx": "The right value: for each window on this pixel, its dout times the weight "
            "that lay there, summed.",
            "dw": "The right value: each dout times the pixel that this weight lay on, summed.",
            "db": "The bias is in every output of its filter, so it collects all of their dout.",
        }[self.part.label]
