"""Edits that add, remove or move a pair of round brackets."""

import ast
from collections.abc import Iterator

from gradkit.source.edits.piece import Change, Edit, Piece, expressions_of

_MAX_TERMS = 8
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}


def edits(piece: Piece) -> Iterator[Edit]:
    for statement in piece.statements:
        nodes = list(expressions_of(statement))
        starts = sorted(set(map(piece.start, nodes)))
        ends = sorted(set(map(piece.end, nodes)))
        for node in nodes:
            yield from _added(piece, node)
            yield from _factor_moved(piece, node)
            if pair := _pair_around(piece, node):
                left, right = ((at, at + 1, "") for at in pair)
                yield piece.edit(3.25, "bracket", left, right)
                yield from _moved(piece, left, "(", [at for at in starts if at < pair[1]])
                yield from _moved(piece, right, ")", _after(piece, ends, pair[0]))
            if isinstance(node, ast.Call) and node.args:
                end = piece.end(node)
                inside = piece.start(node.args[0])
                yield from _moved(piece, (end - 1, end, ""), ")", _after(piece, ends, inside))
                opening = (piece.start(node), piece.text.index("(", piece.end(node.func)) + 1, "")
                near = [at for at in starts if at < end]
                yield from _moved(piece, opening, piece.text[opening[0] : opening[1]], near)


def _after(piece: Piece, ends: list[int], start: int) -> list[int]:
    """An expression's span leaves out its own brackets, so the places after those are added."""
    later = [at for at in ends if at > start]
    return sorted({*later, *(at + 1 for at in later if piece.text[at : at + 1] == ")")})


def _moved(piece: Piece, removal: Change, text: str, places: list[int]) -> Iterator[Edit]:
    outside = [at for at in places if not removal[0] <= at <= removal[1]]
    for at in sorted(outside, key=lambda at: abs(at - removal[0]))[:_MAX_TERMS]:
        between = piece.text[min(at, removal[1]) : max(at, removal[0])]
        if between.count("[") == between.count("]"):
            yield piece.edit(3.25, "bracket", removal, (at, at, text))


def _pair_around(piece: Piece, node: ast.expr) -> tuple[int, int] | None:
    start, end, parent = piece.start(node), piece.end(node), piece.parent[node]
    if isinstance(node, ast.Tuple) and piece.text[start] + piece.text[end - 1] == "()":
        return start, end - 1
    before, after = piece.text[:start].rstrip(), piece.text[end:].lstrip()
    if before.endswith("(") and after.startswith(")") and not isinstance(parent, ast.Call):
        return len(before) - 1, len(piece.text) - len(after)
    return None


def _added(piece: Piece, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Call):
        spans = [(piece.start(each), piece.end(each)) for each in node.args]
    elif isinstance(node, ast.BinOp | ast.Compare | ast.BoolOp | ast.UnaryOp):
        spans = list(_terms(piece, node))
    else:
        return
    for index, (start, _) in enumerate(spans[:_MAX_TERMS]):
        for _, end in spans[index + 1 : _MAX_TERMS]:
            yield piece.edit(3, "bracket", (start, start, "("), (end, end, ")"))
    if isinstance(node, ast.UnaryOp) and spans:  # (-a) ** b
        start, end = piece.start(node), spans[0][1]
        yield piece.edit(3.5, "bracket", (start, start, "("), (end, end, ")"))
    match node:
        case ast.BinOp(_, _, ast.Attribute(last) | ast.Call(ast.Attribute(last))):  # (a * b).T
            start, end = (
                piece.start(node),
                (_pair_around(piece, last) or (0, piece.end(last) - 1))[1],
            )
            yield piece.edit(3.25, "bracket", (start, start, "("), (end + 1, end + 1, ")"))


def _factor_moved(piece: Piece, node: ast.expr) -> Iterator[Edit]:
    """A factor may belong to one term of a sum, to the other, or to both."""
    match node:
        case ast.BinOp(ast.BinOp(a, inner, b), outer, c):
            pass
        case _:
            return
    if type(inner) in _SIGNS and type(outer) in _SIGNS:
        first, second = _SIGNS[type(inner)], _SIGNS[type(outer)]
        if (first in "+-") != (second in "+-"):
            x, y, z = map(piece.operand, (a, b, c))
            for new in (f"{x} {second} {z} {first} {y}", f"({x} {second} {z}) {first} {y}"):
                yield piece.replaced(4, "bracket", node, f"({new})")


def _terms(piece: Piece, node: ast.expr) -> Iterator[tuple[int, int]]:
    """The spans of the operands in a run of operators."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            continue
        if pair := _pair_around(piece, child):
            yield pair[0], pair[1] + 1
        elif isinstance(child, ast.BinOp | ast.Compare | ast.BoolOp | ast.UnaryOp):
            yield from _terms(piece, child)
        else:
            yield piece.start(child), piece.end(child)
