"""Finds code that has no effect. A slip often makes some, and a true repair makes none."""

import ast
from collections import Counter
from collections.abc import Iterator

_LOOPS = (ast.For, ast.While)
_NEUTRAL = {ast.Add: 0, ast.Sub: 0, ast.Mult: 1, ast.Div: 1, ast.FloorDiv: 1, ast.Pow: 1}


def waste_in(tree: ast.AST) -> int:
    return len(unread_stores(tree)) + sum(map(_is_idle, ast.walk(tree))) + _fixed_at_0_or_1(tree)


def _fixed_at_0_or_1(tree: ast.AST) -> int:
    """Such a variable switches off the terms and factors that use it."""
    stores, fixed = Counter[str](), []
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                stores[name] += 1
            case ast.Assign([ast.Name(name)], ast.Constant(0 | 1)):
                fixed.append(name)
    return sum(stores[name] == 1 for name in fixed)


def unread_stores(tree: ast.AST) -> list[ast.Name | ast.arg]:
    """Parameters and assignments whose value nothing reads."""
    found: list[ast.Name | ast.arg] = []
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef):
            read = _reads(function)
            found += [each for each in function.args.args if each.arg not in read]
            found += _unread_in(function.body, [], set())
    return found


def _unread_in(
    block: list[ast.stmt], after: list[ast.stmt], looping: set[str]
) -> Iterator[ast.Name]:
    for index, statement in enumerate(block):
        later = [*block[index + 1 :], *after]
        if isinstance(statement, ast.Assign | ast.AugAssign):
            if is_placeholder(statement):
                continue
            for name in _targets(statement):
                if not _is_read(name.id, later, looping):
                    yield name
        elif not isinstance(statement, ast.FunctionDef):
            again = looping | _reads(statement) if isinstance(statement, _LOOPS) else looping
            for field in ("body", "orelse"):
                yield from _unread_in(getattr(statement, field, []), later, again)
        else:  # it may be called at any time
            looping = looping | _reads(statement)


def is_placeholder(statement: ast.stmt) -> bool:
    """Such as `dx, dw = None, None`."""
    if not isinstance(statement, ast.Assign):
        return False
    value = statement.value
    parts = value.elts if isinstance(value, ast.Tuple) else [value]
    return all(isinstance(each, ast.Constant) and each.value is None for each in parts)


def is_read_in(name: str, block: list[ast.stmt]) -> bool:
    """Whether the value that it has on entering the block is read there."""
    return _is_read(name, block, set())


def _is_read(name: str, later: list[ast.stmt], looping: set[str]) -> bool:
    for statement in later:
        if name in _reads(statement):
            return True
        if isinstance(statement, ast.Assign) and name in (x.id for x in _targets(statement)):
            return False
    return name in looping


def _targets(statement: ast.Assign | ast.AugAssign) -> list[ast.Name]:
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    names = (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
    return [name for name in names if isinstance(name.ctx, ast.Store)]


def _reads(tree: ast.AST) -> set[str]:
    found = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                found.add(name)
    return found


def _is_idle(node: ast.AST) -> bool:
    match node:
        case ast.Assign([target], value):
            return ast.unparse(target) == ast.unparse(value)
        case ast.Expr(ast.BinOp() | ast.Compare() | ast.Name() | ast.Subscript()):
            return True
        case ast.BinOp(ast.Constant(0 | 1), ast.Mult()) | ast.BinOp(_, ast.Mult(), ast.Constant(0)):
            return True
        case ast.BinOp(_, op, ast.Constant(number)) | ast.AugAssign(_, op, ast.Constant(number)):
            return type(number) is int and number == _NEUTRAL.get(type(op))
        case ast.BinOp(left, ast.Sub() | ast.Div(), right) | ast.Compare(left, _, [right]):
            return ast.unparse(left) == ast.unparse(right)
    return False
