"""Each gradient comes from the outputs that its input, weight or bias took part in."""

from replay.scene import Replay
from replay.tables import Index, Source
from vocabulary import GRADIENT, WEIGHT


class DenseBackward(Replay):
    colour = GRADIENT

    def sources(self, index: Index) -> list[Source]:
        samples, neurons = map(range, self.given["dout"].shape)
        first, last = [index[0]], [index[-1]]
        if self.part.label == "dx":
            return [
                Source("dout", (), first, neurons, GRADIENT),
                Source("w", (), last, neurons, WEIGHT),
            ]
        inputs = [Source("x", (), samples, first)] if self.part.label == "dw" else []
        return [Source("dout", (), samples, last, GRADIENT), *inputs]

    def rule(self) -> str:
        return {
            "dx": "The right value: each neuron's dout times its weight on this input, summed.",
            "dw": "The right value: this neuron's dout times this input, summed over the samples.",
            "db": "The right value: this neuron's dout, summed over the samples.",
        }[self.part.label]
