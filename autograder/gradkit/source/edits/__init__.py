"""Small edits of a piece of code: those that undo the slips which beginners make."""

from collections.abc import Iterator

from gradkit.source.edits import brackets, calls, names, operators, repeats, statements
from gradkit.source.edits.piece import Edit, Piece

_MAKERS = (names.edits, operators.edits, calls.edits, brackets.edits, statements.edits)


def edits_of(piece: Piece) -> Iterator[Edit]:
    """In a fixed order. They are made on the text, as slips are, so some do not compile."""
    single = [edit for make in _MAKERS for edit in make(piece)]
    yield from single
    yield from repeats.edits(piece, single)
