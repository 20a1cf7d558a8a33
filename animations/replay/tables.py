"""Slices of arrays as titled grids, and a layout that shows them as large as they will fit."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from manim import DOWN, RIGHT, UP, Mobject, SurroundingRectangle, VGroup

from vocabulary import ACTIVATION, FOCUS, INK, MUTED, Grid, Label, Number, at, outline, style
from vocabulary.text import written

Index = tuple[int, ...]

SIZE = style.SMALLEST  # everything is built at the smallest type, and then enlarged together
LARGEST_SCALE = 2.0
ROW_HEIGHT, CHARACTER_WIDTH = 0.34, 0.105
TOO_LONG = 1e5  # to write out in full
WIDTH = style.STAGE_RIGHT - style.STAGE_LEFT - 0.3
HEIGHT = style.STAGE_TOP - style.STAGE_BOTTOM - 0.3


class Source(NamedTuple):
    """The entries of an argument that one value is made from: `rows` by `columns` of a plane.

    Where two sources are multiplied, their entries pair off in this order.
    """

    name: str
    plane: Index
    rows: Sequence[int]
    columns: Sequence[int]
    colour: str = ACTIVATION
    pad: int = 0  # `rows` and `columns` count this ring of zeros
    ringed: Index | None = None  # one entry to single out
    flows: bool = True  # False if the entries only decide where a value goes


class Table(VGroup):
    """One plane of `array`, or its chosen rows and columns. Numbers record their full index."""

    def __init__(
        self,
        array: np.ndarray,
        quantity: str,
        title: str,
        colour: str,
        decimals: int,
        plane: Index = (),
        crop: tuple[Sequence[int], Sequence[int]] | None = None,
        pad: int = 0,
    ) -> None:
        values = np.pad(np.atleast_2d(array)[plane].astype(float), pad)
        height, width = values.shape
        rows, columns = map(sorted, crop or (range(height), range(width)))
        values = values[np.ix_(rows, columns)]
        forms = np.reshape([form_for(value, decimals) for value in values.flat], values.shape)
        longest = max(map(len, map(written, values.flat, forms.flat)))
        cell = (0.2 + CHARACTER_WIDTH * max(longest, decimals + 3), ROW_HEIGHT)
        self.grid = Grid(values, colour=colour, cell=cell)
        self.places: dict[Index, Index] = {
            (rows[r], columns[c]): (r, c) for r, c in np.ndindex(values.shape)
        }
        self.numbers: dict[Index, Mobject] = {}
        for (row, column), place in self.places.items():
            box, index = self.grid.cell(*place), (*plane, row - pad, column - pad)
            if pad <= row < height - pad and pad <= column < width - pad:
                index = index[len(index) - array.ndim :]
                number = Number(values[place], quantity, index, str(forms[place]), INK, SIZE)
            else:
                number = Label("0", MUTED, SIZE)
                box.set_stroke(style.FAINT)
            self.numbers[row, column] = number.move_to(box)
        self.heading = Label(title, colour, SIZE).next_to(self.grid, UP, 0.1)
        self.frame = VGroup(self.grid, self.heading)
        super().__init__(self.frame, *self.numbers.values())

    def cell(self, row: int, column: int) -> Mobject:
        return self.grid.cell(*self.places[row, column])

    def marks(self, rows: Sequence[int], columns: Sequence[int]) -> VGroup:
        """A window over each unbroken block of these rows and columns."""
        marks = VGroup()
        for down in _runs(rows):
            for across in _runs(columns):
                block = VGroup(*(self.cell(row, column) for row in down for column in across))
                mark = SurroundingRectangle(block, color=FOCUS, buff=0, stroke_width=4)
                marks.add(mark.set_fill(FOCUS, 0.14).set_z_index(style.PLATE_DEPTH))
        return marks


def _runs(positions: Sequence[int]) -> list[np.ndarray]:
    ordered = np.sort(positions)
    return np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1) if len(ordered) else []


def form_for(value: float, decimals: int) -> str:
    """A bare 0 stands back, among a gradient's many zeros."""
    return "d" if value == 0 else f".{decimals}f" if abs(value) < TOO_LONG else ".2e"


def card(title: str, words: str, colour: str) -> VGroup:
    """Words in place of a table. They may be the learner's, of any length."""
    lines = textwrap.wrap(unbroken(words), 28, max_lines=4, placeholder="…")
    text = Label("\n".join(lines), INK, SIZE)
    box = outline(text, colour, 0.25)
    return VGroup(box, text, Label(title, colour, SIZE).next_to(box, UP, 0.1))


def unbroken(text: str) -> str:
    """Closes up a shape such as (2, 3), so that no line ends inside it."""
    return re.sub(r"(?<=\d,) (?=\d)", "", text)


def subscripted(name: str, index: Sequence[object]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def exact_decimals(array: np.ndarray, most: int = 3) -> int:
    return next((n for n in range(most) if np.allclose(array, array.round(n), 0, 1e-9)), most)


def lay_out(inputs: Sequence[Mobject], yours: Mobject, expected: Mobject) -> bool:
    """Put the inputs above the results, or else left of them. False if neither fits."""

    def arranged(input_rows: int, beside: bool) -> VGroup:
        given, results = VGroup(*inputs), VGroup(yours, expected)
        if inputs:  # in two rows, each source stands over its partner
            rows = min(input_rows, len(inputs))
            given.arrange_in_grid(rows=rows, buff=(0.45, 0.2), flow_order="dr")
        if beside:
            return VGroup(given, results.arrange(DOWN, 0.25)).arrange(RIGHT, 0.7)
        return VGroup(given, results.arrange(RIGHT, 0.5, aligned_edge=UP)).arrange(DOWN, 0.3)

    def scale(option: tuple[int, bool]) -> float:
        whole = arranged(*option)
        return min(WIDTH / whole.width, HEIGHT / whole.height, LARGEST_SCALE)

    scales = {option: scale(option) for option in ((1, False), (1, True), (2, False), (2, True))}
    # The plainest layout wins unless another is clearly larger.
    enough = max(1, 0.85 * max(scales.values()))
    for option, factor in scales.items():
        if factor >= enough:
            middle = (style.STAGE_TOP + style.STAGE_BOTTOM) / 2
            arranged(*option).scale(factor).move_to(at(0, middle))
            return True
    return False
