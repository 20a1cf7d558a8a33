"""Follows a function's data back from what it returns."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gradkit.source.edits.names import names_in
from gradkit.source.edits.waste import is_placeholder, is_read_in

_ALLOCATIONS = ("zeros", "ones", "empty", "full")
_PLAIN = (ast.Assign, ast.AugAssign, ast.For, ast.While, ast.If, ast.Expr, ast.Return)
_IDLE = (ast.Pass, ast.Assert, ast.Import, ast.ImportFrom)


class Slice(NamedTuple):
    lines: list[int]  # all that bear on one returned value; none if some lie in other functions
    lengths: dict[str, int]  # the variables that size its array, with the lines that work them out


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
    needed, chosen = set(names_in(value)), list[ast.stmt]()
    while more := [x for x in statements if x not in chosen and _written(x) & needed]:
        chosen += more
        needed.update(name for each in more for part in _own_parts(each) for name in names_in(part))
    lines = {each.lineno for each in chosen if not is_placeholder(each)}
    lines |= set() if isinstance(value, ast.Name) else {value.lineno}
    if not lines:  # it hands back an argument or a placeholder
        lines = {value.lineno}
    is_whole = needed.isdisjoint(own_names)
    return Slice(sorted(lines) if is_whole else [], dict(_lengths(value, statements)))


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


def _lengths(value: ast.expr, statements: list[ast.stmt]) -> Iterator[tuple[str, int]]:
    """Of an array that is made empty and returned under the same name."""
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(array)], ast.Call(ast.Attribute(attr=maker)) as call):
                if maker in _ALLOCATIONS and array in names_in(value):
                    yield from _formulas(names_in(call), statements)


def _formulas(names: list[str], statements: list[ast.stmt]) -> Iterator[tuple[str, int]]:
    for name in names:
        match [each for each in statements if name in _written(each)]:
            case [ast.Assign([ast.Name()], value) as only]:
                if any(isinstance(each, ast.BinOp) for each in ast.walk(value)):
                    yield name, only.lineno
