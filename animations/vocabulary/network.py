"""A diagram of dense layers: neurons filled by their values, edges as thick as their weights."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from manim import Circle, Dot, VGroup, VMobject, normalize

from vocabulary import style
from vocabulary.text import Number, backed


class Network(VGroup):
    """Layer 0 is the input, and `edges[k]` joins layer k to layer k + 1.

    A layer of more than `most` neurons shows its first and last few, around an ellipsis.
    `neurons[k][i]` and `edge(k, i, j)` count those that are drawn, and `drawn[k]` says which.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        width: float = 6.0,
        height: float = 4.4,
        radius: float = 0.42,
        most: int = 12,
    ) -> None:
        super().__init__()
        half = most // 2
        self.drawn: list[Any] = [
            np.arange(size) if size <= most else np.r_[:half, size - half : size] for size in sizes
        ]
        slots = [len(each) + (size > most) for each, size in zip(self.drawn, sizes, strict=True)]
        radius = min(radius, 0.4 * height / max(slots))
        spacing = (height - 2 * radius) / max(max(slots) - 1, 1)
        self.neurons, self.ellipses = VGroup(), VGroup()
        columns = np.linspace(radius - width / 2, width / 2 - radius, len(sizes))
        for x, count, size in zip(columns, slots, sizes, strict=True):
            ys = list(((count - 1) / 2 - np.arange(count)) * spacing)
            if size > most:
                gap = ys.pop(half)
                dots = (Dot(style.at(x, gap + k * spacing / 4), 0.022) for k in (-1, 0, 1))
                self.ellipses.add(*dots)
            self.neurons.add(VGroup(*(neuron(radius).move_to(style.at(x, y)) for y in ys)))
        self.edges = VGroup(*(_join(*pair, radius) for pair in pairwise(self.neurons)))
        self.add(self.edges, self.neurons, self.ellipses)

    def edge(self, layer: int, source: int, target: int) -> VMobject:
        return self.edges[layer][source * len(self.drawn[layer + 1]) + target]

    def edges_into(self, layer: int, target: int) -> VGroup:
        """The edges that end at neuron `target` of `layer`."""
        return self.edges[layer - 1][target :: len(self.drawn[layer])]

    def set_values(
        self, layer: int, values: Any, colour: str = style.ACTIVATION, full: float = 1.0
    ) -> Self:
        """Fill a layer's neurons, brightest at a magnitude of `full`."""
        strengths = np.minimum(np.abs(np.ravel(values)[self.drawn[layer]]) / full, 1)
        for circle, strength in zip(self.neurons[layer], strengths, strict=True):
            # Large neurons stay dark enough for a white number on top.
            brightest = 0.6 if circle.width > 0.5 else 1.0
            circle.set_fill(style.shade(colour, brightest * strength))
        return self

    def set_weights(self, layer: int, w: Any, colour: str = style.WEIGHT, full: float = 1) -> Self:
        """Draw `edges[layer]` thickest at a magnitude of `full`."""
        drawn = np.asarray(w)[np.ix_(self.drawn[layer], self.drawn[layer + 1])].ravel()
        thickest = 7.0 if drawn.size <= 24 else 2.0
        for line, weight in zip(self.edges[layer], drawn, strict=True):
            strength = min(abs(weight) / full, 1)
            tint = style.shade(colour, 0.45 + 0.55 * strength)
            line.set_stroke(tint, thickest * (0.2 + 0.8 * strength))
        return self

    def value_labels(self, layer: int, values: Any, quantity: str, **look: Any) -> VGroup:
        """A number in each neuron, recorded as `quantity[i]`. `look` goes to `Number`."""
        look = {"size": style.SMALL, **look}
        places = zip(self.drawn[layer], self.neurons[layer], strict=True)
        flat = np.ravel(values)
        return VGroup(*(Number(flat[i], quantity, (i,), **look).move_to(at) for i, at in places))

    def weight_labels(
        self, layer: int, w: Any, quantity: str, along: float = 0.5, **look: Any
    ) -> VGroup:
        """A backed number on each edge, in the edges' order, recorded as `quantity[i, j]`."""
        look = {"size": style.SMALL, "colour": style.WEIGHT, **look}
        pairs = [(i, j) for i in self.drawn[layer] for j in self.drawn[layer + 1]]
        labels = VGroup()
        for pair, line in zip(pairs, self.edges[layer], strict=True):
            place = (1 - along) * line.points[0] + along * line.points[-1]
            labels.add(backed(Number(w[pair], quantity, pair, **look)).move_to(place))
        return labels


def neuron(radius: float = 0.42, colour: str = style.INK) -> VMobject:
    circle = Circle(radius, color=colour, stroke_width=2.5 if radius > 0.25 else 1.5)
    return circle.set_fill(style.BACKGROUND, 1).set_z_index(style.NEURON_DEPTH)


def _join(sources: VGroup, targets: VGroup, radius: float) -> VGroup:
    width = 2.5 if len(sources) * len(targets) <= 24 else 0.8
    ends = [circle.get_center() for circle in targets]
    lines = []
    for start in (circle.get_center() for circle in sources):
        for end in ends:
            inset = radius * normalize(end - start)
            line = VMobject(stroke_color=style.FAINT, stroke_width=width)
            lines.append(line.set_points(np.linspace(start + inset, end - inset, 4)))
    return VGroup(*lines)
