"""Rewrites a learner's code to compute with 64-bit integers, as NumPy does outside a browser.

NumPy's own integers have 32 bits here, and they overflow without any sign.
"""

import ast
import builtins
from functools import lru_cache
from typing import Any

import numpy as np

from gradkit.source.parsing import parse_cell

# Given Python's integers, these can overflow before they return an array to widen.
_ARITHMETIC = (
    *("add", "subtract", "multiply", "power", "pow", "square", "left_shift", "lcm", "sum", "prod"),
    *("cumsum", "cumprod", "dot", "vdot", "inner", "outer", "matmul"),
)
_NARROW_NAMES = ("int_", "long", "intp")
_NUMPY = ("np", "numpy")
_RESULT, _OPERAND, _TYPE = "_gradkit_wide_result", "_gradkit_wide_operand", "_gradkit_wide_type"


@lru_cache(maxsize=32)
def widened(script: bytes) -> bytes:
    """It only serves to tell whether an answer passes, since its lines move."""
    statements, _ = parse_cell(script.decode(errors="replace"), in_notebook=False)
    try:
        return "\n".join(ast.unparse(_Widener().visit(each)) for each in statements).encode()
    except RecursionError:
        return script


def install() -> None:
    """Gives rewritten code the names that it uses."""
    vars(builtins).update({_RESULT: _wide_result, _OPERAND: _wide_operand, _TYPE: np.int64})


def _wide_result(value: Any) -> Any:
    if type(value) is tuple:  # as from `np.nonzero`
        return tuple(map(_wide_result, value))
    is_narrow = isinstance(value, np.ndarray | np.generic) and value.dtype == np.int32
    return value.astype(np.int64) if is_narrow else value


def _wide_operand(value: Any) -> Any:
    return _wide_result(np.asarray(value)) if type(value) in (int, list, tuple, range) else value


class _Widener(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return _call(_RESULT, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if _is_numpys(node) and node.attr in _NARROW_NAMES:
            node.attr = "int64"
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(function := node.func, ast.Attribute):  # so not `isinstance(x, int)`
            node.args = list(map(_wide_type, node.args))
            for keyword in node.keywords:
                keyword.value = _wide_type(keyword.value)
            is_arithmetic = _is_numpys(function) and function.attr in _ARITHMETIC
            if is_arithmetic and node.args and not isinstance(node.args[0], ast.Starred):
                node.args[0] = _call(_OPERAND, node.args[0])
        return _call(_RESULT, node)


def _wide_type(node: ast.expr) -> ast.expr:
    match node:
        case ast.Name("int") | ast.Constant("int"):
            return ast.Name(_TYPE)
    return node


def _is_numpys(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id in _NUMPY


def _call(name: str, argument: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), [argument], [])
