"""The small network of the backpropagation lecture: its values, and the diagram that shows them."""

from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from manim import DOWN, UP, VGroup

from course_functions import solutions
from vocabulary import (
    INK,
    NORMAL,
    SMALL,
    Network,
    Number,
    at,
    maths,
    row,
)
from vocabulary.style import BY_LETTER

neurons = solutions("unit01_neurons")
backprop = solutions("unit04_backprop")

THICKEST_WEIGHT = 2


class Passes(SimpleNamespace):
    """Every value of one forward and one backward pass."""

    def __init__(self, x: np.ndarray, targets: np.ndarray, weights: Any) -> None:
        self.x = x
        self.w1, self.b1, self.w2, self.b2 = weights
        self.a1, self.pred = backprop.tiny_forward(x, *weights)
        self.z1 = backprop.dense_forward(x, self.w1, self.b1)
        self.z2 = backprop.dense_forward(self.a1, self.w2, self.b2)
        self.loss, *self.gradients = backprop.tiny_backprop(x, targets, *weights)
        self.dw1, self.dz1, self.dw2, self.dz2 = self.gradients  # of one sample, db is dz
        self.dpred = self.pred - targets
        self.slope1, self.slope2 = neurons.sigmoid_grad(self.z1), neurons.sigmoid_grad(self.z2)
        self.da1 = backprop.dense_backward(self.dz2[None], self.a1, self.w2)[0]

    def number(self, name: str, *index: int, size: float = NORMAL) -> Number:
        """One entry of a quantity, in its colour. Slopes and the loss get a third decimal."""
        values = getattr(self, name)
        entry = np.ravel(values)[index] if len(index) == 1 else np.asarray(values)[index]
        form = ".3f" if name[0] in "dls" else ".2f"
        return Number(entry, name, index, form, BY_LETTER.get(name[0], INK), size)


class Diagram(VGroup):
    """The network, with every value, weight and bias written on it, and the loss beside it."""

    def __init__(self, v: Passes) -> None:
        net = self.net = Network([*v.w1.shape, 1], 7.4, 5.0, 0.48).move_to(at(-3, 0.1))
        symbols = zip(["{{x:x}}", "{{a:a}}", "{{hat(y):p}}"], net.neurons, strict=True)
        self.names = [maths(symbol).next_to(layer, UP, 0.2) for symbol, layer in symbols]
        layers = enumerate(("x", "a1", "pred"))
        self.values = [net.value_labels(k, getattr(v, name), name) for k, name in layers]
        self.ws = self.on_edges(v, "w")
        self.bs = self.under_neurons(v, "b")
        self.meter = row(maths("{{L:l}} ="), v.number("loss")).move_to(at(0.1, -1.9))
        super().__init__(net, *self.names, *self.values, *self.ws, *self.bs, self.meter)

    def on_edges(self, v: Passes, name: str, **look: Any) -> list[VGroup]:
        """The quantities NAME1 and NAME2. The first layer's sit clear of where its edges cross."""
        places = enumerate([(f"{name}1", 0.72), (f"{name}2", 0.5)])
        return [
            self.net.weight_labels(k, getattr(v, n), n, along, **look) for k, (n, along) in places
        ]

    def under_neurons(self, v: Passes, name: str) -> list[VGroup]:
        layers = [VGroup(), VGroup()]
        for k, layer in enumerate(layers, start=1):
            for i, circle in enumerate(self.net.neurons[k]):
                layer.add(v.number(f"{name}{k}", i, size=SMALL).next_to(circle, DOWN, 0.1))
        return layers

    def weigh(self, v: Passes) -> Any:
        """An animation that gives the edges their weights' thickness."""
        first = self.net.animate.set_weights(0, v.w1, full=THICKEST_WEIGHT)
        return first.set_weights(1, v.w2, full=THICKEST_WEIGHT)

    def display(self, v: Passes) -> Self:
        for k, (w, b, a) in enumerate([(v.w1, v.b1, v.a1), (v.w2, v.b2, v.pred)]):
            self.net.set_weights(k, w, full=THICKEST_WEIGHT).set_values(k + 1, a)
            labels = [*(label[1] for label in self.ws[k]), *self.bs[k], *self.values[k + 1]]
            for label, value in zip(labels, [*w.flat, *b.flat, *a.flat], strict=True):
                label.set_value(value)
        self.meter[1].set_value(v.loss)
        return self
