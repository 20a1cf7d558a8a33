"""Edits of calls, attributes and subscripts."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

import numpy as np

from gradkit.source.edits.piece import WHOLE_NUMBER, Edit, Piece

_REDUCTIONS = "sum mean max min argmax argmin prod cumsum std var any all"
_FAMILIES = [
    family.split()
    for family in (
        _REDUCTIONS,
        "max min maximum minimum argmax argmin",
        "exp log log2 log10 log1p exp2 expm1 sqrt square abs sign tanh",
        "tanh tan sinh cosh sin cos arctan arctanh",
        "zeros ones empty zeros_like ones_like empty_like full full_like eye array",
        "random normal standard_normal uniform rand randn integers randint",
        "permutation shuffle choice",
        "dot matmul multiply outer inner add subtract divide",
        "floor ceil round int float abs",
        "len sum max range enumerate reversed sorted list zip",
        "append extend insert",
        "shape size ndim T",
        "reshape transpose resize swapaxes flatten ravel squeeze copy",
        "array asarray copy deepcopy arange",
        "concatenate stack vstack hstack",
        "repeat tile",
        "sort argsort",
        "keys values items",
    )
]
_OF_ARRAYS = ("abs", "exp", "log", "sqrt", "sum", "mean", "max", "array", "sign")
_ENDINGS = (".T", ".copy()", ".flatten()", ".shape", ".size", ".astype(float)", ".shape[0]")
_PARTS = ("[0]", "[1]", "[-1]", "[::-1]", "[:-1]", "[1:]")
_AXES = ("axis=0", "axis=1", "axis=-1")


def edits(piece: Piece) -> Iterator[Edit]:
    for node in piece.expressions:
        match node:
            case ast.Call():
                yield from _of_call(piece, node)
                yield from _of_arguments(piece, node)
            case ast.Attribute():
                yield from _of_attribute(piece, node)
            case ast.Subscript():
                yield from _of_subscript(piece, node)
            case ast.Slice():
                yield from _of_slice(piece, node)
    for node in piece.values:
        if not isinstance(node, ast.Constant):
            yield from _missing_calls(piece, node)
    for node in piece.expressions:
        if isinstance(node, ast.Name | ast.Subscript):
            yield from _missing_indices(piece, node)


def _relatives(name: str) -> list[str]:
    found = (other for family in _FAMILIES if name in family for other in family)
    return [other for other in dict.fromkeys(found) if other != name]


@cache
def _respellings(name: str) -> list[str]:
    known = {each for kind in (np, np.ndarray, np.random.Generator, list) for each in dir(kind)}
    return [] if name in known else get_close_matches(name, sorted(known), 5)


def _of_attribute(piece: Piece, node: ast.Attribute) -> Iterator[Edit]:
    end = piece.end(node)
    start = end - len(node.attr)
    for name in (*_relatives(node.attr), *_respellings(node.attr)):
        yield piece.edit(3, "function", (start, end, name))
    parent = piece.parent[node]
    if not (isinstance(parent, ast.Call) and parent.func is node):
        yield piece.replaced(3, "extra", node, piece.operand(node.value))
        yield piece.edit(3, "bracket", (end, end, "()"))
        if node.attr in piece.variables:  # a full stop for a comma
            yield piece.edit(2, "operator", (piece.text.rindex(".", 0, start), start, ", "))
        if node.attr == "T":  # of a stack, only the last two axes
            yield piece.edit(3.5, "axis", (start, end, "swapaxes(-1, -2)"))
        if node.attr == "size":
            yield piece.replaced(3.5, "function", node, f"len({piece.source(node.value)})")
    elif piece.source(node.value) == "math":
        yield piece.replaced(2.5, "function", node.value, piece.numpy)


def _of_call(piece: Piece, node: ast.Call) -> Iterator[Edit]:
    function, inside = node.func, piece.text[piece.end(node.func) : piece.end(node)].strip()
    called = piece.source(function)
    if isinstance(function, ast.Name):
        for name in _relatives(called):
            yield piece.replaced(3, "function", function, name)
        for name in (called, *_relatives(called)):
            yield piece.replaced(3.25, "function", function, f"{piece.numpy}.{name}")
        for name in piece.outer if called in piece.outer else ():
            yield piece.replaced(3.5, "function", function, name)
    after = piece.end(node) - len(inside.lstrip(") "))
    yield piece.edit(3, "operator", (after, after, " * "))
    yield piece.replaced(3, "bracket", node, f"{called}[{inside[1:-1]}]")
    if isinstance(function, ast.Attribute) and piece.root(function) not in piece.outer:
        yield piece.replaced(4.25, "extra", node, piece.operand(function.value))
        if not node.args:
            yield piece.replaced(3, "bracket", node, called)
    elif node.args:
        yield piece.replaced(4.25, "extra", node, piece.operand(node.args[0]))
    match node:
        case ast.Call(ast.Name("len"), [counted]):
            for ending in (".size", ".shape[1]", ".shape[-1]", ".shape"):
                yield piece.replaced(3.5, "function", node, piece.operand(counted) + ending)
        case ast.Call(ast.Attribute(attr="mean"), [averaged]) if not node.keywords:
            source = piece.source(averaged)
            by_rows = f"({piece.numpy}.sum({source}) / len({source}))"
            yield piece.replaced(3.75, "function", node, by_rows)
    match node:
        case ast.Call(_, [ast.Call(inner, [_])]):
            yield piece.swapped(3.5, "order", function, inner)
        case ast.Call(ast.Attribute(attr="dot" | "matmul"), [left, right]):
            product = f"({piece.operand(left)} * {piece.operand(right)})"
            yield piece.replaced(3.5, "operator", node, product)
        case ast.Call(ast.Attribute(left, "dot"), [right]):
            yield piece.swapped(3, "order", left, right)


def _of_arguments(piece: Piece, node: ast.Call) -> Iterator[Edit]:
    given: list[ast.AST] = [*node.args, *node.keywords]
    texts = list(map(piece.source, given))
    called = piece.source(node.func)
    name = called.rpartition(".")[2]

    def with_arguments(rarity: float, arguments: list[str]) -> Edit:
        about_axis = any("axis" in each or "keepdims" in each for each in {*texts} ^ {*arguments})
        new = f"{piece.operand(node.func)}({', '.join(arguments)})"
        return piece.replaced(rarity, "axis" if about_axis else "argument", node, new)

    for index, each in enumerate(given):
        before, after = texts[:index], texts[index + 1 :]
        if len(given) > 1 or isinstance(each, ast.keyword):
            yield with_arguments(3.75, before + after)
        if isinstance(each, ast.keyword):
            for keyword in _respellings_of_keyword(each.arg or ""):
                yield with_arguments(3, [*before, f"{keyword}={piece.source(each.value)}", *after])
            for axis in _AXES if each.arg == "axis" else ():
                yield with_arguments(4.5, [*before, axis, *after, "keepdims=True"])
            if each.arg == "dtype":
                yield with_arguments(3, [*before, "dtype=float", *after])
        else:
            for keyword in ("axis", "size") if index == len(node.args) - 1 else ():
                yield with_arguments(4, [*before, f"{keyword}={texts[index]}", *after])
            yield with_arguments(4.5, [*before, f"*{texts[index]}", *after])
    if name in _REDUCTIONS.split() or name in ("concatenate", "stack", "repeat", "norm"):
        for more in (*_AXES, "keepdims=True"):
            yield with_arguments(3, [*texts, more])
        for more in _AXES:
            yield with_arguments(4.5, [*texts, more, "keepdims=True"])
    for more in ("dtype=float", "dtype=int", "replace=False"):
        if isinstance(node.func, ast.Attribute):
            yield with_arguments(4.5, [*texts, more])
    for at in range(len(node.args) + 1):
        for more in ("0", "1", "-1", *piece.variables):
            rarity = 3.5 if more in piece.unread else 5 if more[-1].isdigit() else 6
            yield with_arguments(rarity, [*texts[:at], more, *texts[at:]])


def _respellings_of_keyword(keyword: str) -> list[str]:
    return get_close_matches(keyword, ("axis", "axes", "keepdims", "dtype", "size", "shape"))


def _of_subscript(piece: Piece, node: ast.Subscript) -> Iterator[Edit]:
    whole, index = piece.operand(node.value), node.slice
    parts = list(map(piece.source, index.elts if isinstance(index, ast.Tuple) else [index]))
    yield piece.replaced(4, "index", node, whole)
    yield piece.replaced(3.5, "bracket", node, f"{whole}({piece.source(index)})")
    for at in range(len(parts) + 1):
        if at < len(parts) > 1:
            yield piece.replaced(4, "index", index, ", ".join(parts[:at] + parts[at + 1 :]))
        for more in (":", "None", *_counters(piece, node)):
            yield piece.replaced(4.5, "index", index, ", ".join([*parts[:at], more, *parts[at:]]))
    # An end that is counted from the back takes nothing when it is 0.
    ends = [each.upper for each in ast.walk(index) if isinstance(each, ast.Slice)]
    if negated := [end for end in ends if isinstance(end, ast.UnaryOp)]:
        changes = (piece.change(end, f"{piece.source(end)} or None") for end in negated)
        yield piece.edit(3.5, "index", *changes)
    if isinstance(node.value, ast.Subscript):
        both = f"{piece.source(node.value.slice)}, {piece.source(index)}"
        yield piece.replaced(3.5, "bracket", node, f"{piece.operand(node.value.value)}[{both}]")
    for at, part in enumerate(parts):
        others = [f"{part}:", f":{part}"] if ":" not in part else list(_counters(piece, node))
        for other in others:
            yield piece.replaced(
                4, "index", index, ", ".join([*parts[:at], other, *parts[at + 1 :]])
            )
        if at:
            joined = ", ".join(parts[:at]) + ":" + ", ".join(parts[at:])
            yield piece.replaced(4, "index", index, joined)


def _of_slice(piece: Piece, node: ast.Slice) -> Iterator[Edit]:
    lower, upper = (piece.source(each) if each else "" for each in (node.lower, node.upper))
    others = [f"{upper}:{lower}", f"{lower}:", f":{upper}", f"{lower}, {upper}", lower, upper]
    others += [f"{lower}:{lower} + {upper}", f":{lower}:{upper}"]
    if node.step:
        others.append(f"{lower}:{piece.source(node.step)}")
    for other in others:
        yield piece.replaced(3.75, "index", node, other)
    for name in piece.variables if not (lower and upper) else ():
        if piece.types.get(name) == WHOLE_NUMBER:
            yield piece.replaced(5, "index", node, f"{lower or name}:{upper or name}")


def _counters(piece: Piece, node: ast.AST) -> Iterator[str]:
    """The variables of the loops around it, outermost first."""
    for loop in reversed(list(piece.ancestors(node))):
        if isinstance(loop, ast.For):
            yield from (each.id for each in ast.walk(loop.target) if isinstance(each, ast.Name))


def _missing_indices(piece: Piece, node: ast.Name | ast.Subscript) -> Iterator[Edit]:
    if piece.root(node) in piece.variables and not piece.is_whole_number(node):
        counters, end = list(_counters(piece, node)), piece.end(node)
        for index in (*counters, *(", ".join(counters[:n]) for n in range(2, len(counters) + 1))):
            yield piece.edit(4, "index", (end, end, f"[{index}]"))
        for name in piece.variables:
            if name not in counters:
                yield piece.edit(
                    4.5 if name in piece.unread else 7, "index", (end, end, f"[{name}]")
                )


def _missing_calls(piece: Piece, node: ast.expr) -> Iterator[Edit]:
    source, operand = piece.source(node), piece.operand(node)

    def wrapped(rarity: float, new: str) -> Edit:
        return piece.replaced(rarity, "call", node, new)

    parent = piece.parent[node]
    if isinstance(parent, ast.For | ast.comprehension):
        for function in ("range", "enumerate", "reversed"):
            yield wrapped(3.5, f"{function}({source})")
        yield wrapped(3.5, f"range(len({source}))")
    if piece.is_whole_number(node):
        yield wrapped(5.5, f"{piece.numpy}.sqrt({source})")
        yield wrapped(5.5, f"{piece.numpy}.arange({source})")
        return
    if isinstance(node, ast.Attribute) and node.attr == "shape":
        yield from (piece.replaced(3.5, "index", node, source + x) for x in _PARTS)
        yield from (wrapped(4.5, f"{x}({source})") for x in ("len", f"{piece.numpy}.prod"))
        return
    if isinstance(parent, ast.Attribute) and parent.attr == "shape":
        yield wrapped(4.5, f"{piece.numpy}.array({source})")
        return  # a reshaped array's lengths would only be constants in disguise
    for function in ("len", "int", "list"):
        yield wrapped(4.75, f"{function}({source})")
    for function in _OF_ARRAYS:
        yield wrapped(4.75, f"{piece.numpy}.{function}({source})")
    yield wrapped(5, f"__import__('copy').deepcopy({source})")
    for ending in _ENDINGS:
        yield wrapped(3.5 if ending in (".T", ".copy()") else 4.5, operand + ending)
    for ending in (*_PARTS, "[:, None]"):
        yield piece.replaced(5.25, "index", node, operand + ending)
    for axis in _AXES[:2]:
        yield wrapped(5.25, f"{operand}.sum({axis})")
    if isinstance(parent, ast.Return | ast.Assign):  # a total for each row, averaged
        for name in [x for x in piece.variables if piece.types.get(x, "").startswith("array")][:1]:
            yield wrapped(5.5, f"{piece.numpy}.sum({source}) / len({name})")
    for function in piece.outer:
        yield wrapped(6, f"{function}({source})")
