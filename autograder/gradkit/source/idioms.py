"""Ways of writing that change which operation a piece of code stands for."""

import ast


def is_none(node: ast.expr) -> bool:
    is_alias = isinstance(node, ast.Attribute) and node.attr == "newaxis"
    return is_alias or (isinstance(node, ast.Constant) and node.value is None)


def is_guard(function: str, call: ast.Call) -> bool:
    """Clipping at both ends only keeps values in a safe range."""
    arguments = [*call.args, *(each.value for each in call.keywords)]
    return function == "clip" and len(arguments) > 1 and not any(map(is_none, arguments))


def added(target: ast.expr, source: ast.expr) -> ast.expr | None:
    """What `target = source` adds to the target, if it does."""
    match source:
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            for own, term in ((left, right), (right, left)):
                if ast.unparse(own) == ast.unparse(target):
                    return term
            return added(target, left) and source
        case ast.UnaryOp(ast.UAdd()) | ast.BinOp(ast.UnaryOp(ast.UAdd())):  # `=+`
            return source
    return None
