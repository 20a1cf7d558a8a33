"""A dense network reading a digit, as the lectures of units 10 and 12 draw it."""

from typing import Self

import numpy as np
from manim import DOWN, UP, Animation, Group, VGroup

from course_functions import solutions
from image_pieces import digit_map
from vocabulary import (
    ACTIVATION,
    BACKGROUND,
    GRADIENT,
    MUTED,
    Network,
    Number,
    in_turn,
    pulse,
)

mlp_forward = solutions("unit04_backprop").mlp_forward
activations = solutions("unit02_activations")

Layers = list[tuple[np.ndarray, np.ndarray]]


def single_precision(layers: Layers) -> Layers:
    """As the judge passes them. It halves the time that training takes."""
    return [(w.astype(np.float32), b.astype(np.float32)) for w, b in layers]


def sizes_of(layers: Layers) -> list[int]:
    return [len(layers[0][0]), *(len(b) for _, b in layers)]


def parameters(layers: Layers) -> int:
    return sum(w.size + b.size for w, b in layers)


def probabilities(layers: Layers, image: np.ndarray) -> np.ndarray:
    return activations.softmax(mlp_forward(layers, image.reshape(1, -1)))[0]


def card(image: np.ndarray, label: int, quantity: str, k: int, height: float = 1.1) -> Group:
    """A digit with a label under it, which is recorded as `quantity[k]`."""
    picture = digit_map(image, height)
    return Group(picture, Number(label, quantity, (k,), "d").next_to(picture, DOWN, 0.13))


class DrawnLayers(Network):
    """The diagram of `layers`, with each layer's size above it."""

    def __init__(self, layers: Layers, width: float) -> None:
        sizes = sizes_of(layers)
        super().__init__(sizes, width, height=4.7, radius=0.17, most=10)
        self.weigh(layers)
        self.sizes = VGroup()
        for k, (size, neurons) in enumerate(zip(sizes, self.neurons, strict=True)):
            number = Number(size, "sizes", (k,), "d", MUTED, 26).next_to(self.neurons[0], UP, 0.15)
            self.sizes.add(number.match_x(neurons))
        self.add(self.sizes)

    def weigh(self, layers: Layers) -> Self:
        for k, (w, _) in enumerate(layers):
            self.set_weights(k, w, full=3 * w.std())
        return self

    def light(self, layers: Layers, image: np.ndarray) -> Self:
        x = image.reshape(1, -1)
        for k in range(1, len(layers)):
            a = activations.relu(mlp_forward(layers[:k], x))
            self.set_values(k, a, full=a.max() / 2)
        return self.set_values(len(layers), probabilities(layers, image))

    def darken(self) -> Self:
        self.neurons.set_fill(BACKGROUND)
        return self

    def sparks(self, backward: bool = False, first: int = 0, run_time: float = 1.3) -> Animation:
        """A wave through the layers from `first` on."""
        colour, order = (GRADIENT, -1) if backward else (ACTIVATION, 1)
        waves = [pulse(edges, colour, backward) for edges in self.edges[first:]]
        return in_turn(waves[::order], run_time, 0.7)
