"""Tells a failure that may come from the grader, or from something absent, from a mistake."""

import ast
import re
import sys
import traceback
from contextlib import suppress
from types import FrameType, ModuleType

import numpy as np

from gradkit.execution.loading.restraint import Unfinished
from gradkit.records import Place
from gradkit.records.messages import Obstacle
from gradkit.source.parsing import parse_cell

# What came or went between NumPy 1.26 and 2.6, or Python 3.11 and 3.14. NumPy lists 2.0's itself.
_CHANGED_NAMES = frozenset(
    {"trapz", "in1d", "row_stack", "trapezoid", "unstack", "cumulative_sum", "cumulative_prod"}
    | {"matvec", "vecmat", "product", "cumproduct", "alltrue", "sometrue", "math", "msort", "fix"}
    | {"sumprod", "fma", "batched", "binomialvariate", "override", "replace", "chararray"}
)
_CHANGED_METHODS = ("ptp", "itemset", "tostring", "newbyteorder")
_CHANGED_KEYWORDS = re.compile(r"argument '(newshape|interpolation|fix_imports|min|max|ndmax)'")
_NO_LONGER_A_NUMBER = ("converted to Python scalars", "setting an array element with a sequence")
_NEWER_SYNTAX = {
    (3, 12): r"^\s*type \w+.*=|^\s*(def|class) \w+\[|\bf[\"'][^\"']*\{[^}\"']*$",
    (3, 14): r"(?<![\w\\\"'%])t[\"'].*\{|^\s*except [\w.]+, *[A-Z]",
}


def obstacle_in(error: BaseException, place: Place | None, code: str) -> Obstacle | None:
    """`code` is that of the cell at `place`, where the error arose."""
    inner = getattr(error, "reason", error)  # urllib wraps what the socket raised
    if isinstance(inner, PermissionError) or type(inner).__name__ == "gaierror":
        return Obstacle("refused", place=place)
    if isinstance(error, Unfinished):
        return Obstacle("unfinished", place=place)
    if isinstance(error, FileNotFoundError):
        name = error.filename or str(error).removesuffix(" not found.")
        return Obstacle("file", str(name)[:200], place)
    if isinstance(error, ModuleNotFoundError):
        return Obstacle("module", str(error.name or "")[:200], place)
    line = "".join(code.split("\n")[place.line - 1 : place.line]) if place else ""
    if isinstance(error, SyntaxError):
        return Obstacle("syntax", place=place) if _may_be_newer(error, line) else None
    name = _changed_in_library(error) or _one_number_array(error, place, code)
    return Obstacle("library", name, place) if name else None


def _may_be_newer(error: SyntaxError, line: str) -> bool:
    if sys.version_info < (3, 12) and "f-string" in str(error.msg):
        return True
    patterns = (each for version, each in _NEWER_SYNTAX.items() if sys.version_info < version)
    return any(re.search(each, line[:500]) for each in patterns)


def _changed_in_library(error: BaseException) -> str:
    text = str(error)[:500] if isinstance(error, AttributeError | ImportError | TypeError) else ""
    if removed := re.match(r"`(?:np\.)?(\w+)` was removed", text):
        return removed[1]
    if isinstance(error, AttributeError):
        name = error.name or ""
        if isinstance(error.obj, np.ndarray | np.generic) and name in _CHANGED_METHODS:
            return name
        return name if _is_library(error.obj) and name in _CHANGED_NAMES else ""
    if isinstance(error, ImportError):
        missing = re.match(r"cannot import name '(\w+)'", text)
        if not missing:  # a library that is there, but does not load
            return error.name or "an import"
        changed = {*_CHANGED_NAMES, *getattr(np, "__expired_attributes__", ())}
        return missing[1] if missing[1] in changed else ""
    keyword = _CHANGED_KEYWORDS.search(text)
    return keyword[1] if keyword and "unexpected" in text else ""


def _is_library(owner: object) -> bool:
    top = owner.__name__.partition(".")[0] if isinstance(owner, ModuleType) else ""
    return top == "numpy" or top in sys.stdlib_module_names


def _one_number_array(error: BaseException, place: Place | None, code: str) -> str:
    """Before 2.4, NumPy took an array of one entry for a number. A longer one fails alike."""
    is_refusal = isinstance(error, TypeError | ValueError)
    if not (place and is_refusal and any(each in str(error) for each in _NO_LONGER_A_NUMBER)):
        return ""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    frame = [each for each in frames if each.f_code.co_filename == place.cell_name][-1]
    for node in (each for statement in parse_cell(code)[0] for each in ast.walk(statement)):
        match node:
            case (
                ast.Call(ast.Name("int" | "float") | ast.Attribute(ast.Name("math")), [value])
                | ast.Assign([ast.Subscript()], value)
                | ast.AugAssign(ast.Subscript(), _, value)
            ) if node.lineno <= place.line <= (node.end_lineno or 0):
                if _is_one_number_array(value, frame):
                    return "an array of one entry as a number"
    return ""


def _is_one_number_array(expression: ast.expr, frame: FrameType) -> bool:
    with suppress(Exception):
        code = compile(ast.Expression(expression), "<failed line>", "eval")
        value = eval(code, {**frame.f_globals, **frame.f_locals})
        return isinstance(value, np.ndarray) and value.ndim > 0 and value.size == 1
    return False
