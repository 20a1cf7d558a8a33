"""What the lectures on images share: maps that can be repainted, and ways to fill and name them."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from manim import DOWN, LEFT, RIGHT, UP, Animation, Arrow, Group, Mobject, Rectangle, VGroup, linear

from course_functions import solutions
from vocabulary import (
    ACTIVATION,
    FAINT,
    INK,
    MUTED,
    SMALL,
    Grid,
    Label,
    Number,
    Picture,
    Window,
    drive,
    joined,
    row,
    tween,
)

load_mnist = solutions("course_data").load_mnist

# The filters of unit 8's lab.
EDGE_FILTERS = {
    "vertical edges": [[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]],
    "horizontal edges": [[-1, -1, -1], [0, 0, 0], [1, 1, 1]],
    "diagonal strokes": [[-1, -1, 2], [-1, 2, -1], [2, -1, -1]],
}


class Map(Picture):
    """A framed picture whose values can change. A `blank` one starts dark, for `scan` to fill."""

    def __init__(
        self,
        values: Any,
        height: float,
        colour: str = ACTIVATION,
        full: float | None = None,
        blank: bool = False,
    ) -> None:
        self.values = np.asarray(values, dtype=float)
        self.tint, self.full = colour, full or np.abs(self.values).max() or 1
        super().__init__(self.values * (not blank), height, colour, self.full)
        self.add(Rectangle(FAINT, self.height, self.width, stroke_width=1.5))

    def paint(self, values: Any) -> Self:
        self.pixel_array = Picture(values, colour=self.tint, full=self.full).pixel_array
        return self

    def to(self, values: Any, **timing: Any) -> Animation:
        start, self.values = self.values, np.asarray(values, dtype=float)
        return tween(self, self.paint, start, self.values, **timing)

    def turn_into(self, other: "Map") -> Animation:
        """Fade over to another map's pixels, colour included."""

        def show(pixels: np.ndarray) -> None:
            self.pixel_array = np.round(pixels).astype(np.uint8)

        return tween(self, show, self.pixel_array.astype(float), other.pixel_array)


class Answers(VGroup):
    """Right of each output, a neuron or a point: its class, and its probability as a bar."""

    def __init__(self, outputs: Iterable[Any], classes: range, length: float) -> None:
        self.names, self.bars, self.numbers = VGroup(), VGroup(), VGroup()
        for k, (name, output) in enumerate(zip(classes, outputs, strict=True)):
            self.names.add(Label(str(name), INK, 26).next_to(output, RIGHT, 0.2).shift(0.03 * DOWN))
            bar = Rectangle(ACTIVATION, 0.28, length, stroke_width=0, fill_opacity=1)
            self.bars.add(bar.next_to(output, RIGHT, 0.55))
            self.numbers.add(Number(0, "probs", (k,), ".0%", MUTED, 22))
        super().__init__(self.names, self.bars, self.numbers)
        self.longest = length
        self.set_probs(np.zeros(len(classes)))

    def set_probs(self, probs: np.ndarray) -> None:
        self.probs = probs
        for bar, number, p in zip(self.bars, self.numbers, probs, strict=True):
            bar.stretch_to_fit_width(0.02 + self.longest * p, about_edge=LEFT)
            number.set_value(p).next_to(bar, RIGHT, 0.12)

    def to(self, probs: np.ndarray) -> Animation:
        return tween(self, self.set_probs, self.probs, probs)


def digit_map(image: np.ndarray, height: float) -> Map:
    """One MNIST image, flattened or not."""
    return Map(image.reshape(28, 28), height, INK, full=1)


def mosaic(images: np.ndarray, columns: int) -> np.ndarray:
    """MNIST images in rows of `columns`, as one image."""
    return images.reshape(-1, columns, 28, 28).swapaxes(1, 2).reshape(-1, columns * 28)


def landscape(side: int) -> np.ndarray:
    """A colour image (3, side, side): a house on a hill, under the sun."""
    down, across = np.mgrid[:side, :side] / side
    image = np.full((side, side, 3), (0.2, 0.5, 0.95))
    image[np.hypot(down - 0.22, across - 0.75) < 0.14] = (1, 0.9, 0.1)
    image[down > 0.72 + 0.06 * np.sin(6 * across)] = (0.1, 0.65, 0.15)
    image[(abs(across - 0.32) < 0.16) & (abs(down - 0.67) < 0.13)] = (0.95, 0.95, 0.9)
    image[(down < 0.55) & (abs(across - 0.32) < down - 0.3)] = (0.9, 0.15, 0.1)
    return image.transpose(2, 0, 1)


def scan(windows: list[Window], outputs: list[Map], run_time: float) -> Animation:
    """Move the windows over every position, and paint each output as far as they have come."""
    shape = outputs[0].values.shape
    order = np.arange(np.prod(shape)).reshape(shape)

    def update(t: float) -> None:
        reached = round(t * (order.size - 1))
        for window in windows:
            window.place(*divmod(reached, shape[1]))
        for output in outputs:
            output.paint(output.values * (order <= reached))

    return drive(Group(*outputs, *windows), update, run_time=run_time, rate_func=linear)


def whole_numbers(
    values: Any, quantity: str, colour: str = ACTIVATION, cell: Any = 0.9, **look: Any
) -> Grid:
    """A grid of integers, with type as large as its cells allow."""
    return Grid(values, quantity, colour, "d", cell, min(32, 40 * np.min(cell)), **look)


def count(value: Any, quantity: str, colour: str = INK, size: float = 30) -> Number:
    return Number(value, quantity, form=",d", colour=colour, size=size)


def reading(*parts: str | Number, size: float = 30) -> VGroup:
    """Words and numbers of one size, on one baseline."""
    items = [Label(part, MUTED, size) if isinstance(part, str) else part for part in parts]
    return VGroup(*items).arrange(RIGHT, buff=0.16, aligned_edge=UP)


def shape_of(shape: tuple[int, ...], quantity: str, size: float = SMALL) -> VGroup:
    """Such as 8 × 24 × 24."""
    sides = [Number(side, quantity, (k,), "d", MUTED, size) for k, side in enumerate(shape)]
    return row(*joined(Label("×", MUTED, size), sides), gap=0.06)


def above(mobject: Mobject, text: str, colour: str = MUTED, size: float = 26) -> Label:
    return Label(text, colour, size).next_to(mobject, UP, 0.15)


def below(mobject: Mobject, text: str, colour: str = MUTED, size: float = 26) -> Label:
    return Label(text, colour, size).next_to(mobject, DOWN, 0.15)


def arrow(start: Mobject, end: Mobject, colour: str = MUTED, gap: float = 0.2) -> Arrow:
    """A level arrow across the gap between two things that stand side by side."""
    forward = start.get_x() < end.get_x()
    tail, tip = (
        (start.get_right(), end.get_left()) if forward else (start.get_left(), end.get_right())
    )
    tip[1] = tail[1]
    return Arrow(
        tail, tip, buff=gap, color=colour, tip_length=0.2, max_tip_length_to_length_ratio=0.5
    )
