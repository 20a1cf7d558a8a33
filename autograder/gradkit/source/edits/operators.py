"""Edits of operators, signs, terms and their order."""

import ast
from collections.abc import Iterator
from itertools import combinations, pairwise

from gradkit.records.search import SlipKind
from gradkit.source.edits.piece import WHOLE_NUMBER, Edit, Piece

ARITHMETIC = ("+", "-", "*", "/", "//", "**", "@", "%")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_CONFUSED = [
    {*pair.split()}
    for pair in (
        *("+ -", "* /", "/ //", "* **", "* @", "+ *", "^ **", "% //", "& |", "and or", "and &"),
        *("or |", "< <=", "> >=", "< >", "<= >=", "== !=", "== is", "== >=", "== <="),
    )
]


def edits(piece: Piece) -> Iterator[Edit]:
    for node in piece.expressions:
        yield from _of_operator(piece, node)
        yield from _of_order(piece, node)
    for node in piece.values:
        yield from _missing_terms(piece, node)


def other_operators(old: str, others: tuple[str, ...]) -> Iterator[tuple[float, str]]:
    for new in others:
        if new != old:
            yield 2.5 if {old, new} in _CONFUSED else 3.75, new


def _of_operator(piece: Piece, node: ast.expr) -> Iterator[Edit]:
    def between(left: ast.expr, right: ast.expr, kind: SlipKind, *new: str) -> Iterator[Edit]:
        start, end = piece.operator_between(left, right)
        for rarity, other in other_operators(piece.text[start:end], new):
            yield piece.edit(rarity, kind, (start, end, f" {other} "))

    match node:
        case ast.BinOp(left, op, right):
            logical = ("&", "|") if isinstance(op, ast.BitAnd | ast.BitOr) else ()
            yield from between(left, right, "operator", *ARITHMETIC, *logical)
            for kept, dropped in ((left, right), (right, left)):
                rarity = 3.5 if isinstance(dropped, ast.Constant) else 4.5
                yield piece.replaced(rarity, "extra", node, piece.operand(kept))
            if isinstance(op, ast.Mult | ast.MatMult):
                yield from _products(piece, node, left, right)
        case ast.Compare(left, _, rest):
            for one, other in pairwise([left, *rest]):
                yield from between(one, other, "comparison", *_COMPARISONS)
        case ast.BoolOp(_, values):
            for one, other in pairwise(values):
                yield from between(one, other, "operator", "and", "or")
            for sign in "&|":
                yield piece.replaced(3, "operator", node, sign.join(map(piece.operand, values)))
        case ast.UnaryOp(op, operand):
            kind: SlipKind = "sign" if isinstance(op, ast.USub | ast.UAdd) else "comparison"
            start = piece.start(node)
            yield piece.edit(3, kind, (start, start + (3 if isinstance(op, ast.Not) else 1), ""))
            for sign in ("-", "~", "1 - "):
                yield piece.replaced(4, kind, node, f"({sign}{piece.operand(operand)})")
    match piece.parent[node]:
        case ast.If(test) | ast.While(test) | ast.IfExp(test) if test is node:
            yield piece.replaced(3.5, "comparison", node, f"not {piece.operand(node)}")


def _products(piece: Piece, node: ast.expr, left: ast.expr, right: ast.expr) -> Iterator[Edit]:
    if not piece.is_whole_number(node):
        both = f"{piece.source(left)}, {piece.source(right)}"
        for function in ("dot", "outer"):
            yield piece.replaced(4.5, "operator", node, f"{piece.numpy}.{function}({both})")


def _of_order(piece: Piece, node: ast.expr) -> Iterator[Edit]:
    parts: list[ast.expr] = []
    match node:
        case ast.BinOp(left, op, right) if not isinstance(op, ast.Add | ast.Mult):
            start, end = piece.operator_between(left, right)
            new = f"({piece.operand(right)} {piece.text[start:end]} {piece.operand(left)})"
            yield piece.replaced(3, "order", node, new)
        case ast.Tuple(parts) | ast.List(parts) | ast.Call(args=parts):
            pass
        case ast.Subscript(ast.Subscript(slice=first), second):
            parts = [first, second]
        case ast.IfExp(_, first, second) | ast.Slice(ast.expr() as first, ast.expr() as second):
            parts = [first, second]
    for one, other in combinations(parts[:6], 2):
        yield piece.swapped(2.75, "order", one, other)
    if 2 < len(parts) <= 6:
        for turned in ([*parts[1:], parts[0]], [parts[-1], *parts[:-1]], parts[::-1]):
            changes = map(piece.change, parts, map(piece.source, turned))
            yield piece.edit(4.5, "order", *changes)


def _missing_terms(piece: Piece, node: ast.expr) -> Iterator[Edit]:
    text, is_whole = piece.operand(node), piece.is_whole_number(node)

    def grown(rarity: float, new: str, kind: SlipKind = "missing") -> Edit:
        return piece.replaced(rarity, kind, node, f"({new})")

    yield grown(3.75, f"-{text}", "sign")
    is_number = isinstance(node, ast.Constant)
    if not is_number:
        for ending in ("+ 1", "- 1"):
            yield grown(4 if is_whole else 5, f"{text} {ending}")
        for ending in ("* 2", "/ 2") if not is_whole else ("* 2", "// 2"):
            yield grown(5, f"{text} {ending}")
        for new in (f"{text} ** 2", f"1 - {text}", f"1 / {text}"):
            yield grown(5 + 2 * is_whole, new)
    # Terms commute, so adding to each part of a sum would only repeat adding to the whole.
    parent = piece.parent[node]
    outer = type(parent.op) if isinstance(parent, ast.BinOp) else None
    signs = [*("+-" if outer is not ast.Add else ""), *("*/" if outer is not ast.Mult else "")]
    for name in piece.variables:
        is_whole_name = piece.types.get(name, WHOLE_NUMBER) == WHOLE_NUMBER
        if is_whole and piece.is_index(node) and not is_whole_name:
            continue
        rarity = 4.25 if name in piece.unread else 6 + 0.5 * (is_whole != is_whole_name) + is_number
        for sign in signs:
            whole_sign = "//" if sign == "/" and is_whole and piece.is_index(node) else sign
            yield grown(
                rarity - 0.5 * (sign == "/" and not is_whole), f"{text} {whole_sign} {name}"
            )
        if not is_whole and piece.types.get(name, "").startswith(("array", "list")):
            yield grown(6.5, f"{text} / len({name})")
