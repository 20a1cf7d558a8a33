"""Tells a failure that may come from the grader, or from something absent, from a mistake."""

import ast
import os
import re
import sys
import traceback
from contextlib import suppress
from functools import lru_cache
from types import FrameType, ModuleType

import numpy as np

from gradkit.execution.loading.restraint import Unfinished
from gradkit.execution.worker.changed_names import CHANGED
from gradkit.records import Place
from gradkit.records.messages import Obstacle
from gradkit.source.parsing import parse_cell

_VERSION_NOTICE = re.compile(r"NumPy \d\.|Python integer .* out of bounds for")
_KEYWORD = re.compile(r"(\w+)\(\) (?:got an unexpected keyword argument '(\w+)'|takes no keyword)")
_KERNEL_HISTORY = re.compile(r"_{1,3}|_i?\d+|In|Out")
# What is read through these is not in the hand-in, and differs from one machine to the next.
_SURROUNDINGS = re.compile(r"\b(?:environ|getenv|__version__|version_info|getuser|getlogin)\b")
_SURROUNDINGS_OF_A_FILE = re.compile(r"\b(?:input|argv|r?glob|listdir|iterdir)\b")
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
    if _arose_as_a_library_loaded(error):
        return Obstacle("refused", place=place)
    line = "".join(code.split("\n")[place.line - 1 : place.line]) if place else ""
    if isinstance(error, SyntaxError):
        is_for_a_kernel = bool(place and place.cell) and "'await' outside function" in str(
            error.msg
        )
        may_run = is_for_a_kernel or _may_be_newer(error, line)
        return Obstacle("syntax", place=place) if may_run else None
    if place and _is_from_surroundings(error, place, line):
        return Obstacle("refused", place=place)
    name = _changed_in_library(error) or _one_number_array(error, place, code)
    return Obstacle("library", name, place) if name else None


def _arose_as_a_library_loaded(error: BaseException) -> bool:
    codes = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(x.co_name == "<module>" and f"-packages{os.sep}" in x.co_filename for x in codes)


def _may_be_newer(error: SyntaxError, line: str) -> bool:
    if sys.version_info < (3, 12) and "f-string" in str(error.msg):
        return True
    patterns = (each for version, each in _NEWER_SYNTAX.items() if sys.version_info < version)
    return any(re.search(each, line[:500]) for each in patterns)


def _is_from_surroundings(error: BaseException, place: Place, line: str) -> bool:
    if isinstance(error, NameError):
        return bool(place.cell and _KERNEL_HISTORY.fullmatch(error.name or ""))
    if isinstance(error, AttributeError) and error.obj is os:  # each system has its own functions
        return True
    frame = _frame_at(error, place)
    is_top_level = frame is not None and frame.f_code.co_name == "<module>"
    return bool(
        _SURROUNDINGS.search(line) or (is_top_level and _SURROUNDINGS_OF_A_FILE.search(line))
    )


def _frame_at(error: BaseException, place: Place) -> FrameType | None:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return next((f for f in reversed(frames) if f.f_code.co_filename == place.cell_name), None)


def _changed_in_library(error: BaseException) -> str:
    """What another version of Python or NumPy has, if the error is that this one lacks it."""
    kinds = AttributeError | ImportError | TypeError | ValueError | OverflowError | NameError
    text = str(error.args[0])[:1000] if isinstance(error, kinds) and error.args else ""
    owners, name = ["builtins"], getattr(error, "name", None) or ""
    if _VERSION_NOTICE.search(text):
        return name or "NumPy"
    if isinstance(error, AttributeError):
        owners = [each.__name__ for each in type(error.obj).__mro__]
        owners += [error.obj.__name__] if isinstance(error.obj, ModuleType) else []
    elif isinstance(error, ImportError):
        missing = re.match(r"cannot import name '(\w+)'", text)
        if not missing:  # a library that is there, but does not load
            return name or "an import"
        owners, name = [name], missing[1]
    elif keyword := _KEYWORD.search(text):
        found = (each for each in _changed("keyword") if each.startswith(f"{keyword[1]}:"))
        return next((each for each in found if keyword[2] in (None, each.split(":")[1])), "")
    elif dtype := re.match(r"data type '(\w+)' not understood", text):
        owners, name = ["numpy"], dtype[1]
    return name if any(name in _changed(owner) for owner in owners) else ""


@lru_cache(maxsize=256)
def _changed(owner: str) -> list[str]:
    rows = (line.split() for line in CHANGED.split("\n") if line.startswith(f"{owner} "))
    return [name for row in rows for name in row[1:]]


def _one_number_array(error: BaseException, place: Place | None, code: str) -> str:
    """Before 2.4, NumPy took an array of one entry for a number. A longer one fails alike."""
    is_refusal = isinstance(error, TypeError | ValueError)
    if not (place and is_refusal and any(each in str(error) for each in _NO_LONGER_A_NUMBER)):
        return ""
    frame = _frame_at(error, place)
    for node in (each for statement in parse_cell(code)[0] for each in ast.walk(statement)):
        match node:
            case (
                ast.Call(ast.Name("int" | "float") | ast.Attribute(ast.Name("math")), [value])
                | ast.Assign([ast.Subscript()], value)
                | ast.AugAssign(ast.Subscript(), _, value)
            ) if node.lineno <= place.line <= (node.end_lineno or 0):
                if frame and _is_one_number_array(value, frame):
                    return "an array of one entry as a number"
    return ""


def _is_one_number_array(expression: ast.expr, frame: FrameType) -> bool:
    with suppress(Exception):
        code = compile(ast.Expression(expression), "<failed line>", "eval")
        value = eval(code, {**frame.f_globals, **frame.f_locals})
        return isinstance(value, np.ndarray) and value.ndim > 0 and value.size == 1
    return False
