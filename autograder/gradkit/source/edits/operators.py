"""Edits of operators, signs, terms and their order."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from gradkit.records.search import SlipKind
from gradkit.source.edits.piece import Edit, Piece

ARITHMETIC = ("+", "-", "*", "/", "//", "**", "@", "%")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_DOWN_THEN_ACROSS = (("h", "w"), ("height", "width"), ("row", "col"), ("row", "column"))
_CONFUSED = [
    {*pair.split()}
    for pair in (
        *("+ -", "* /", "/ //", "* **", "* @", "+ *", "^ **", "% //", "& |", "and or", "and &"),
        *("or |", "< >", "<= >=", "== !=", "== is", "== >=", "== <="),
    )
]


def edits(piece: Piece) -> Iterator[Edit]:
    for node in piece.expressions:
        yield from _of_operator(piece, node)
        yield from _of_order(piece, node)
        yield from _of_commas(piece, node)
    terms = _terms_in(piece)
    for node in piece.values:
        yield from _missing_terms(piece, node, terms)


def other_operators(old: str, others: tuple[str, ...]) -> Iterator[tuple[float, str]]:
    for new in others:
        if new != old:
            is_boundary = {old, new} in ({"<", "<="}, {">", ">="})
            yield 2 if is_boundary else 2.5 if {old, new} in _CONFUSED else 3.75, new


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
            if isinstance(op, ast.UAdd):
                yield piece.edit(2.5, kind, (start, start + 1, "-"))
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
        if not _unpacks_in_order(one, other):
            yield piece.swapped(2.75, "order", one, other)
    if 2 < len(parts) <= 6:
        for turned in ([*parts[1:], parts[0]], [parts[-1], *parts[:-1]], parts[::-1]):
            changes = map(piece.change, parts, map(piece.source, turned))
            yield piece.edit(4.5, "order", *changes)


def _unpacks_in_order(first: ast.expr, second: ast.expr) -> bool:
    """A height that is unpacked before its width is right. A swap would only make up for a slip."""
    match first, second:
        case ast.Name(height, ast.Store()), ast.Name(width):
            across = {height.lower().replace(*words) for words in _DOWN_THEN_ACROSS}
            return width.lower() in across - {height.lower()}
    return False


def _of_commas(piece: Piece, node: ast.expr) -> Iterator[Edit]:
    match node:
        case ast.Tuple([only]):
            yield piece.replaced(3.5, "extra", node, piece.operand(only))
        case ast.Tuple(parts) | ast.List(parts) | ast.Call(args=parts):
            for one, other in pairwise(parts):
                gap = piece.end(one), piece.start(other)
                for sign in (".", "*", "+", "-") if piece.text[slice(*gap)].strip() == "," else ():
                    yield piece.edit(4 if sign == "." else 5, "operator", (*gap, sign))
        case ast.BinOp(left, _, right) if isinstance(piece.parent[node], ast.Call | ast.Tuple):
            yield piece.edit(5, "operator", (*piece.operator_between(left, right), ","))


def _terms_in(piece: Piece) -> list[str]:
    """Such as "* stride". What one line has, a line like it may have lost."""
    found = []
    for node in piece.nodes:
        if isinstance(node, ast.BinOp):
            sign = piece.text[slice(*piece.operator_between(node.left, node.right))]
            sides = [node.right, node.left] if sign in "+*" else [node.right]
            found += [f"{sign} {piece.operand(x)}" for x in sides if len(piece.source(x)) < 20]
    return list(dict.fromkeys(found))


def _missing_terms(piece: Piece, node: ast.expr, terms: list[str]) -> Iterator[Edit]:
    text, is_whole = piece.operand(node), piece.is_whole_number(node)

    parent = piece.parent[node]
    # A line that only copies a value has probably lost more than one that computes something.
    is_copy = isinstance(parent, ast.Assign) and isinstance(node, ast.Name)
    # A factor that a whole sum lacks could be put in each term, but seldom was.
    is_term = any(isinstance(each, ast.AugAssign) for each in piece.ancestors(node))

    def grown(rarity: float, new: str, kind: SlipKind = "missing") -> Edit:
        if kind == "missing":
            rarity += 0.5 * (is_term and new.startswith(f"{text} / ")) - 0.5 * is_copy
        return piece.replaced(rarity, kind, node, f"({new})")

    yield grown(3.75, f"-{text}", "sign")
    is_number = isinstance(node, ast.Constant)
    if not is_number:
        for ending in ("+ 1", "- 1"):
            yield grown(4 if is_whole else 5, f"{text} {ending}")
        for ending in ("* 2", "/ 2") if not is_whole else ("* 2", "// 2"):
            yield grown(5, f"{text} {ending}")
        if piece.types.get(text) == "float":  # a share may have been taken for the rest
            yield grown(4, f"1 - {text}")
        for new in (f"{text} ** 2", f"1 - {text}", f"1 / {text}"):
            yield grown(5 + 2 * is_whole, new)
    for term in terms:
        if not is_whole or all(map(piece.may_be_whole, re.findall(r"[^\W\d]\w*", term))):
            yield grown((4.75 if is_whole else 5.25) + 0.25 * is_number, f"{text} {term}")
    # Terms commute, so adding to each part of a sum would only repeat adding to the whole.
    outer = type(parent.op) if isinstance(parent, ast.BinOp) else None
    signs = [*("+-" if outer is not ast.Add else ""), *("*/" if outer is not ast.Mult else "")]
    for name in piece.variables:
        is_whole_name = piece.may_be_whole(name)
        if is_whole and piece.is_index(node) and not is_whole_name:
            continue
        is_idle = name in piece.unread or (name in piece.only_measured and not is_whole)
        rarity = 4.25 if is_idle else 6 + 0.5 * (is_whole != is_whole_name) + is_number
        for sign in signs:
            whole_sign = "//" if sign == "/" and is_whole and piece.is_index(node) else sign
            yield grown(
                rarity - 0.5 * (sign == "/" and not is_whole), f"{text} {whole_sign} {name}"
            )
        if not is_whole and piece.types.get(name) == "float":
            yield grown(6.5, f"{text} * (1 - {name})")
            yield grown(6.5, f"{text} / (1 - {name})")
            yield grown(6.5, f"{text} ** {name}")
        if not is_whole and is_whole_name and piece.types.get(piece.source(node)) == "float":
            yield grown(6, f"{text} ** {name}")
        if not is_whole and piece.types.get(name, "").startswith(("array", "list")):
            yield grown(6.5, f"{text} / len({name})")
