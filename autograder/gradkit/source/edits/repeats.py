"""Makes one edit in every copy of an expression, since a slip is copied along with it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gradkit.source.edits.piece import Edit, Piece

_MAX_RARITY = 4.5
_FOR_REPEATING = 0.75


def edits(piece: Piece, single: Iterable[Edit]) -> Iterator[Edit]:
    starts = defaultdict(list)
    for node in piece.expressions:
        if isinstance(node, ast.Call | ast.BinOp | ast.Slice):
            starts[piece.source(node)].append(piece.start(node))
    copies = [(len(text), sorted(set(each))) for text, each in starts.items() if len(each) > 1]
    copies.sort()
    for edit in single if copies else ():
        if edit.rarity > _MAX_RARITY or len(edit.changes) > 1:
            continue
        [(start, end, new)] = edit.changes
        for length, places in copies:
            if (first := places[0]) <= start and end <= first + length:
                changes = tuple((start + at - first, end + at - first, new) for at in places)
                spans_lines = "\n" in piece.text[first : places[-1]]
                rarity = edit.rarity + _FOR_REPEATING
                yield edit._replace(rarity=rarity, changes=changes, is_repeated=spans_lines)
                break
