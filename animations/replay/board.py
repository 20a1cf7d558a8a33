"""The picture of a replay: the inputs, and the learner's result beside the expected one."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from manim import Mobject, VGroup

from gradkit.judge.evidence import Part
from replay.tables import Index, Source, Table, card, exact_decimals, lay_out, subscripted
from vocabulary import FOCUS, INK, outline
from vocabulary.text import written

MOST_DECIMALS = 9
# Tried in turn until the picture fits: whether to crop the inputs, and a result's longest side.
CUTS = ((False, 8), (False, 4), (True, 8), (True, 4), (True, 2))


class Board:
    """Shows the plane of `part` that holds the entry `index`."""

    def __init__(
        self,
        part: Part,
        index: Index,
        name: str,
        colour: str,
        arguments: Mapping[str, np.ndarray],
        sources: Sequence[Source],
        figure: Mobject | None,
        misfit: str,
    ) -> None:
        self.part, self.index, self.name, self.arguments = part, index, name, arguments
        self.plane, self.spot = index[:-2], (0, 0, *index)[-2:]
        self.decimals = _telling_decimals(part, index)
        self.figures = [] if figure is None else [figure]
        for self.cropped, side in CUTS:
            self.inputs = {s[:2]: self._input(s) for s in sources if self._has_table(s)}
            self.expected = self._result(part.expected, "expected", colour, side)
            self.yours = self._yours(misfit, side)
            if lay_out([*self.inputs.values(), *self.figures], self.yours, self.expected):
                return
        raise ValueError(f"The inputs of {subscripted(name, index)} do not fit on the stage.")

    def index_of(self, place: Index) -> Index:
        """A row and column of the expected table, as an index of the whole array."""
        index = (*self.plane, *place)
        return index[len(index) - self.part.expected.ndim :]

    def marks(self, sources: Sequence[Source]) -> list[VGroup]:
        """For each input, the windows over what these sources name."""
        marks = []
        for source in sources:
            if table := self.inputs.get(source[:2]):
                marks.append(table.marks(source.rows, source.columns))
                if source.ringed in table.places:
                    marks[-1].add(outline(table.cell(*source.ringed), INK, -0.04))
        return marks

    def terms(self, sources: Sequence[Source]) -> list[list[Mobject]]:
        """For each input, the numbers that these sources name, in their order."""
        return [
            [table.numbers[place] for place in product(source.rows, source.columns)]
            for source in sources
            if source.flows and (table := self.inputs.get(source[:2]))
        ]

    def cursor(self, place: Index, yours: str = FOCUS) -> VGroup:
        """A frame on this cell of each result. `yours` is the colour of the learner's."""
        tables = [(self.expected, FOCUS), *[(self.yours, yours)] * (self.part.wrong is not None)]
        frames = (outline(table.cell(*place), colour, 0) for table, colour in tables)
        return VGroup(*frames).set_stroke(width=5)

    def _has_table(self, source: Source) -> bool:
        return not self.cropped or bool(source.rows and source.columns)

    def _input(self, source: Source) -> Table:
        name, plane, rows, columns, colour, pad, *_ = source
        array = self.arguments[name]
        crop = (rows, columns) if self.cropped else None
        partial = self.cropped and len(rows) * len(columns) < np.atleast_2d(array)[plane].size
        title = "from " * partial + subscripted(name, plane)
        return Table(array, name, title, colour, exact_decimals(array), plane, crop, pad)

    def _yours(self, misfit: str, side: int) -> VGroup:
        got = self.part.got
        if misfit or isinstance(got, str):
            return card("yours", misfit or str(got), INK)
        if not got.size:
            return card("yours", f"an empty array of shape {got.shape}", INK)
        return self._result(got, "yours", INK, side)

    def _result(self, array: np.ndarray, whose: str, colour: str, side: int) -> Table:
        comparable = self.part.wrong is not None
        plane = self.plane if comparable else (0,) * (array.ndim - 2)
        shape = np.atleast_2d(array).shape[-2:]
        starts = [at - at % side for at in self.spot]
        rows, columns = (range(a, min(a + side, n)) for a, n in zip(starts, shape, strict=True))
        cut = [f"{each.start}:{each.stop}" for each in (rows, columns)][-array.ndim :]
        where = [*plane[:3], *(cut if (len(rows), len(columns)) != shape else [])]
        title = f"{whose}: {subscripted(self.name, where)}"
        if not comparable and not isinstance(self.part.got, str):
            title += "\nshape " + str(array.shape)[:40]
        quantity = f"{whose} {self.part.label}"
        return Table(array, quantity, title, colour, self.decimals, plane, (rows, columns))


def _telling_decimals(part: Part, index: Index) -> int:
    """Enough to read small values, and for the two that differ to look different."""
    fewest = 4 if 0 < abs(part.expected[index]) < 0.1 else 3
    if part.wrong is None:
        return fewest
    pair = float(np.asarray(part.got)[index]), float(part.expected[index])
    for decimals in range(fewest, MOST_DECIMALS):
        if len({written(value, f".{decimals}f") for value in pair}) == 2:
            return decimals
    return MOST_DECIMALS
