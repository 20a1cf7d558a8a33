"""Mechanical mutations of a reference: an operator, an axis, a constant or an index changed."""

import ast
import copy
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}
_PAIRS = (("max", "min"), ("maximum", "minimum"), ("sum", "mean"), ("argmax", "argmin"))
_OTHER_METHOD = {a: b for pair in _PAIRS for a, b in (pair, pair[::-1])}


class Mutant(NamedTuple):
    change: str
    source: str


def mutants(module: ast.Module, spared: Collection[str]) -> Iterator[Mutant]:
    """One change each, in every function but the `spared` ones."""
    lines = ast.unparse(module).splitlines()
    for function in module.body:
        if not isinstance(function, ast.FunctionDef | ast.ClassDef) or function.name in spared:
            continue
        for original in list(ast.walk(function)):
            for changed in _alternatives(original):
                source = ast.unparse(copy.deepcopy(module, {id(original): changed}))
                for before, after in zip(lines, source.splitlines(), strict=True):
                    if before != after:
                        yield Mutant(f"{before.strip()}  ->  {after.strip()}", source)


def _with(node: Any, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _alternatives(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(op=op):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(op), ()))
        case ast.AugAssign(op=op, target=target, value=value):
            yield from (_with(node, op=other()) for other in _OPERATORS.get(type(op), ()))
            yield ast.copy_location(ast.Assign([target], value), node)
        case ast.Compare(ops=[op]):
            yield from (_with(node, ops=[other()]) for other in _OPERATORS.get(type(op), ()))
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert(), operand=operand):
            yield operand
        case ast.Constant(value=bool(flag)):
            yield ast.Constant(not flag)
        case ast.Constant(value=int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Constant(value=float(number)):
            yield ast.Constant(2 * number or 1.0)
        case ast.Attribute(attr="T", value=value):
            yield value
        case ast.Attribute(attr=name) if name in _OTHER_METHOD:
            yield _with(node, attr=_OTHER_METHOD[name])
        case ast.Subscript(slice=ast.Tuple(elts=[*others, row, column])):
            yield _with(node, slice=ast.Tuple([*others, column, row], ast.Load()))
        case ast.Call(keywords=keywords) if any(each.arg == "axis" for each in keywords):
            yield _with(node, keywords=[each for each in keywords if each.arg != "axis"])
