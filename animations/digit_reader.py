"""A dense network reading a digit, as the lectures of units 10 and 12 draw it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from manim import DOWN, LEFT, RIGHT, UP, Animation, Group, Rectangle, VGroup, VMobject, linear

from course_functions import solutions
from image_pieces import digit_map
from vocabulary import (
    ACTIVATION,
    BACKGROUND,
    GRADIENT,
    INK,
    MUTED,
    Label,
    Network,
    Number,
    drive,
    in_turn,
)

mlp_forward = solutions("unit04_backprop").mlp_forward
activations = solutions("unit02_activations")

Layers = list[tuple[np.ndarray, np.ndarray]]


def single_precision(layers: Layers) -> Layers:
    """As the judge passes them. It halves the time that training takes."""
    return [(w.astype(np.float32), b.astype(np.float32)) for w, b in layers]


def probabilities(layers: Layers, image: np.ndarray) -> np.ndarray:
    return activations.softmax(mlp_forward(layers, image.reshape(1, -1)))[0]


def card(image: np.ndarray, label: int, quantity: str, k: int, height: float = 1.1) -> Group:
    """A digit with a label under it, which is recorded as `quantity[k]`."""
    picture = digit_map(image, height)
    return Group(picture, Number(label, quantity, (k,), "d").next_to(picture, DOWN, 0.13))


class DrawnLayers(Network):
    """The diagram of `layers`, with each layer's size above it."""

    def __init__(self, layers: Layers, width: float) -> None:
        sizes = [len(layers[0][0]), *(len(b) for _, b in layers)]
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
        waves = [_wave(edges, colour, backward) for edges in self.edges[first:]]
        return in_turn(waves[::order], run_time, 0.7)


def _wave(edges: VGroup, colour: str, backward: bool) -> Animation:
    """`pulse` for a hundred straight edges. As one shape, the sparks cost far less."""
    ends = np.array([edge.points[[-1, 0] if backward else [0, -1]] for edge in edges])
    sparks = VMobject(stroke_color=colour, stroke_width=1.8)

    def update(t: float) -> None:
        tail, tip = np.clip([1.45 * t - 0.45, 1.45 * t], 0, 1)
        along = np.linspace(tail, tip, 4)[:, None]
        sparks.set_points(((1 - along) * ends[:, :1] + along * ends[:, 1:]).reshape(-1, 3))

    return drive(sparks, update, rate_func=linear, remover=True)


class Answers(VGroup):
    """Beside each output neuron: its class, and a bar and a number for its probability."""

    def __init__(self, neurons: VGroup, classes: Sequence[int], length: float = 1.5) -> None:
        self.names, self.bars, self.numbers = VGroup(), VGroup(), VGroup()
        for k, (name, neuron) in enumerate(zip(classes, neurons, strict=True)):
            self.names.add(Label(str(name), INK, 26).next_to(neuron, RIGHT, 0.2).shift(0.03 * DOWN))
            bar = Rectangle(ACTIVATION, 0.28, length, stroke_width=0, fill_opacity=1)
            self.bars.add(bar.next_to(neuron, RIGHT, 0.55))
            self.numbers.add(Number(0, "probs", (k,), ".0%", MUTED, 22))
        super().__init__(self.names, self.bars, self.numbers)
        self.longest = length
        self.set_probs(np.zeros(len(classes)))

    def set_probs(self, probs: np.ndarray) -> None:
        self.probs = probs
        for bar, number, p in zip(self.bars, self.numbers, probs, strict=True):
            bar.stretch_to_fit_width(0.02 + self.longest * p, about_edge=LEFT)
            number.set_value(p).next_to(bar, RIGHT, 0.12)

    def to(self, probs: np.ndarray, **timing: Any) -> Animation:
        start = self.probs
        return drive(self, lambda t: self.set_probs((1 - t) * start + t * probs), **timing)
