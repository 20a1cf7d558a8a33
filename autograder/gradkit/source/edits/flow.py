"""Follows a function's data back from what it returns."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gradkit.source.edits.names import names_in
from gradkit.source.edits.waste import is_placeholder, is_read_in

_ALLOCATIONS = ("zeros", "ones", "empty", "full")
_PLAIN = (ast.Assign, ast.AugAssign, ast.For, ast.While, ast.If, ast.Expr, ast.Return)
_IDLE = (ast.Pass, ast.Assert, ast.Import, ast.ImportFrom)


class Size(NamedTuple):
    """A variable that gives a returned array one of its lengths."""

    name: str
    line: int  # that works it out
    axis: int | None  # None if the axes are moved afterwards


class Slice(NamedTuple):
    lines: list[int]  # all that bear on one returned value; none if some lie in other functions
    lengths: list[Size]
    is_never_filled: bool


def unread_parameters(function: ast.FunctionDef) -> list[int]:
    """The positions of those whose value is ignored, or replaced before anything reads it."""
    if {"locals", "vars", "eval", "exec"} & {*names_in(function)}:
        return []
    parameters = enumerate([*function.args.posonlyargs, *function.args.args])
    return [position for position, each in parameters if not is_read_in(each.arg, function.body)]


def slices(function: ast.FunctionDef, own_names: Collection[str]) -> list[Slice]:
    """One for each value of its only `return`. `own_names` are the file's other definitions."""
    statements = [x for x in ast.walk(function) if isinstance(x, ast.stmt) and x is not function]
    last = function.body[-1]
    returns = [each for each in statements if isinstance(each, ast.Return)]
    if returns != [last] or not all(isinstance(each, _PLAIN + _IDLE) for each in statements):
        return []
    value = returns[0].value
    values = value.elts if isinstance(value, ast.Tuple) else [value] if value else []
    return [_slice(each, statements, own_names) for each in values]


def _slice(value: ast.expr, statements: list[ast.stmt], own_names: Collection[str]) -> Slice:
    is_never_filled = isinstance(value, ast.Name) and _is_only_set_up(value, statements)
    statements = [each for each in statements if not is_placeholder(each)]
    needed, chosen = set(names_in(value)), list[ast.stmt]()
    while more := [x for x in statements if x not in chosen and _written(x) & needed]:
        chosen += more
        needed.update(name for each in more for part in _own_parts(each) for name in names_in(part))
    lines = {each.lineno for each in chosen}
    lines |= set() if isinstance(value, ast.Name) else {value.lineno}
    if not lines:  # it hands back an argument or a placeholder
        lines = {value.lineno}
    is_whole = needed.isdisjoint(own_names)
    return Slice(
        sorted(lines) if is_whole else [], list(_lengths(value, statements)), is_never_filled
    )


def _is_only_set_up(returned: ast.Name, statements: list[ast.stmt]) -> bool:
    """Nothing mentions it, but to give it None or an empty array and to return it."""

    def sets_up(statement: ast.stmt) -> bool:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(attr=maker))):
                return name == returned.id and maker.removesuffix("_like") in _ALLOCATIONS
        return is_placeholder(statement)

    others = (each for each in statements if not isinstance(each, ast.Return))
    mentions = [x for x in others if any(returned.id in names_in(p) for p in _own_parts(x))]
    return bool(mentions) and all(map(sets_up, mentions))


def _written(statement: ast.stmt) -> set[str]:
    """The names that it, or a block of its own, may change. A call may change all that it gets."""
    match statement:
        case ast.Assign(targets):
            return {name for target in targets for name in _roots(target)}
        case ast.AugAssign(target):
            return set(_roots(target))
        case ast.Expr(ast.Call(ast.Name("print"))):
            return set()
        case ast.Expr(value):
            return set(names_in(value)) - {"np", "numpy"}
    inner = [*getattr(statement, "body", ()), *getattr(statement, "orelse", ())]
    counters = _roots(statement.target) if isinstance(statement, ast.For) else ()
    return set(counters).union(*map(_written, inner))


def _roots(target: ast.expr) -> Iterator[str]:
    match target:
        case ast.Name(name):
            yield name
        case ast.Subscript(inner) | ast.Attribute(inner) | ast.Starred(inner):
            yield from _roots(inner)
        case ast.Tuple(parts) | ast.List(parts):
            for part in parts:
                yield from _roots(part)


def _own_parts(statement: ast.stmt) -> Iterator[ast.AST]:
    return (each for each in ast.iter_child_nodes(statement) if not isinstance(each, ast.stmt))


def _lengths(value: ast.expr, statements: list[ast.stmt]) -> Iterator[Size]:
    """Of an array that is made empty, filled, and returned whole."""
    match value:
        case ast.Name(array) | ast.Call(ast.Attribute(ast.Name(array), "transpose")):
            made = _only_assignment(array, statements)
        case _:
            return
    match made and made.value:
        case ast.Call(ast.Attribute(attr=maker), arguments, keywords) if maker in _ALLOCATIONS:
            shape = next(iter([*arguments, *(each.value for each in keywords)]), None)
            for axis, length in enumerate(getattr(shape, "elts", ())):
                name = length.id if isinstance(length, ast.Name) else ""
                formula = _only_assignment(name, statements)
                if formula and any(isinstance(x, ast.BinOp) for x in ast.walk(formula)):
                    yield Size(name, formula.lineno, axis if isinstance(value, ast.Name) else None)


def _only_assignment(name: str, statements: list[ast.stmt]) -> ast.Assign | None:
    def binds(statement: ast.stmt) -> bool:
        nodes = (node for part in _own_parts(statement) for node in ast.walk(part))
        stored = (x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
        return name in stored

    match list(filter(binds, statements)):
        case [ast.Assign([ast.Name()]) as only]:
            return only
    return None


def is_stuck(statement: ast.stmt) -> bool:
    """Whether it is a `while` loop that changes nothing in its condition, and has no way out."""
    if not isinstance(statement, ast.While):
        return False
    has_exit = any(isinstance(x, ast.Break | ast.Return | ast.Raise) for x in ast.walk(statement))
    return not has_exit and _written(statement).isdisjoint(names_in(statement.test))
