"""Arrays on screen: a grid of numbers, the window that slides over it, and an image."""

from typing import Any, Self

import numpy as np
from manim import (
    RESAMPLING_ALGORITHMS,
    Animation,
    FadeIn,
    ImageMobject,
    ManimColor,
    Mobject,
    Rectangle,
    VGroup,
    VMobject,
)

from vocabulary import style
from vocabulary.motion import fly, tween
from vocabulary.text import Label, Number


class Grid(VGroup):
    """A matrix (a vector is one row), whose numbers are recorded as `quantity[row, column]`.

    `full` tints each cell, most at that magnitude. Without a `quantity` there are only tints.
    A `blank` grid starts empty, for `reveal` to fill. `pad` adds a ring of grey zeros, which
    `cell` and `block` count, and `number` and `reveal` do not.
    """

    def __init__(
        self,
        values: Any,
        quantity: str | None = None,
        colour: str = style.ACTIVATION,
        form: str = ".2f",
        cell: float | tuple[float, float] = 0.8,
        size: float = style.SMALL,
        full: float | None = None,
        blank: bool = False,
        pad: int = 0,
    ) -> None:
        super().__init__()
        self.values = np.atleast_2d(np.array(values, dtype=float))
        self.quantity, self.tint, self.form, self.full, self.pad = quantity, colour, form, full, pad
        self.rows, self.columns = (length + 2 * pad for length in self.values.shape)
        width, height = cell if isinstance(cell, tuple) else (cell, cell)
        self._size_per_width = size / width
        self.cells, self.numbers, self.padding = VGroup(), VGroup(), VGroup()
        self._numbers: dict[tuple[int, ...], Number] = {}
        corners = Rectangle(width=width, height=height).points
        for r, c in np.ndindex(self.rows, self.columns):
            box = VMobject(stroke_color=style.shade(colour, 0.7), stroke_width=1.5)
            box.set_points(corners + style.at(c * width, -r * height))
            self.cells.add(box.set_fill(style.BACKGROUND, 1))
            if not (pad <= r < self.rows - pad and pad <= c < self.columns - pad):
                box.set_stroke(style.FAINT)
                self.padding.add(Label("0", style.MUTED, size).move_to(box))
        self.add(self.cells, self.padding, self.numbers).center()
        if not blank:
            for r, c in np.ndindex(self.values.shape):
                self._fill(r, c)

    def cell(self, row: int, column: int) -> VMobject:
        return self.cells[row * self.columns + column]

    def block(self, row: int, column: int, rows: int, columns: int) -> VGroup:
        """The cells of a rectangle whose top left is (row, column)."""
        return VGroup(*(self.cell(row + r, column + c) for r, c in np.ndindex(rows, columns)))

    def number(self, row: int, column: int) -> Number:
        return self._numbers[row, column]

    def reveal(self, row: int, column: int, source: Mobject | None = None) -> Animation:
        """Fill one cell of a blank grid. Play it at once, alone or through `in_turn`."""
        self._fill(row, column)
        if self.quantity is None:
            return Animation(self.cell(row + self.pad, column + self.pad))
        number = self.number(row, column)
        return FadeIn(number, scale=1.4) if source is None else fly(source, number)

    def set_values(self, values: Any) -> Self:
        self.values = np.array(values, dtype=float).reshape(self.values.shape)
        for r, c in np.ndindex(self.values.shape):
            self._fill(r, c)
        return self

    def to(self, values: Any, **timing: Any) -> Animation:
        """Count every cell up or down to `values`."""
        end = np.reshape(values, self.values.shape)
        return tween(self, self.set_values, self.values, end, **timing)

    def _fill(self, row: int, column: int) -> None:
        box, value = self.cell(row + self.pad, column + self.pad), self.values[row, column]
        if self.full is not None:
            brightest = 0.6 if self.quantity else 1.0  # a white number must stay readable
            strength = np.clip(np.nan_to_num(value / self.full), -1, 1)
            box.set_fill(style.shade(self.tint, brightest * strength))
        if (row, column) in self._numbers:
            self.number(row, column).set_value(value)
        elif self.quantity:
            size = self._size_per_width * box.width
            colour = self.tint if self.full is None else style.INK
            number = Number(value, self.quantity, (row, column), self.form, colour, size)
            self._numbers[row, column] = number.move_to(box)
            self.numbers.add(number)


class Picture(ImageMobject):
    """A 2-D array as square pixels, brightest at `full`. Group it with `Group`, not `VGroup`."""

    def __init__(
        self, values: Any, height: float = 3.0, colour: str = style.INK, full: float | None = None
    ) -> None:
        values = np.asarray(values, dtype=float)
        self.rows, self.columns = values.shape
        strength = np.clip(values / (full or np.abs(values).max() or 1), -1, 1)[..., None]
        dark, bright, negative = (
            ManimColor(each).to_rgb() for each in (style.BAND, colour, style.NEGATIVE)
        )
        rgb = dark + np.abs(strength) * (np.where(strength < 0, negative, bright) - dark)
        super().__init__(np.round(255 * rgb).astype(np.uint8))
        self.set_resampling_algorithm(RESAMPLING_ALGORITHMS["nearest"])
        self.scale_to_fit_height(height)

    def block(self, row: int, column: int, rows: int, columns: int) -> VMobject:
        """An invisible rectangle over some pixels."""
        width, height = self.width / self.columns, self.height / self.rows
        offset = style.at((column + columns / 2) * width, -(row + rows / 2) * height)
        area = Rectangle(width=columns * width, height=rows * height, stroke_width=0)
        return area.move_to(self.points[0] + offset)


class Window(Rectangle):
    """A frame over a grid or picture. Its positions are the rows and columns of the output."""

    def __init__(
        self,
        over: Grid | Picture,
        size: int | tuple[int, int],
        stride: int = 1,
        colour: str = style.FOCUS,
    ) -> None:
        rows, columns = size if isinstance(size, tuple) else (size, size)
        # A closure, since Manim would deep-copy an attribute's whole grid with every animation.
        self.covered = lambda r, c: over.block(r * stride, c * stride, rows, columns)
        first = self.covered(0, 0)
        super().__init__(color=colour, width=first.width, height=first.height, stroke_width=5)
        self.set_fill(colour, 0.1).set_z_index(style.PLATE_DEPTH).move_to(first)

    def place(self, row: int, column: int) -> Self:
        return self.move_to(self.covered(row, column))

    def slide(self, row: int, column: int, **timing: Any) -> Animation:
        return self.animate(**timing).move_to(self.covered(row, column)).build()
