"""Says where each function that a test calls comes from, so that a replaced one shows."""

import builtins
import hashlib
import os
import sys
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from gradkit.records.messages import FROM_CELL, FROM_FOLDER


def origin_of(dotted: str, variables: dict[str, Any], folder: str) -> str:
    """Equal in any two runs that have the same function. Empty if it is not a tool of the test."""
    root, *attributes = dotted.split(".")
    try:
        found = variables[root] if root in variables else getattr(builtins, root)
        for name in attributes:
            found = getattr(found, name)
    except Exception:
        return ""
    if found is getattr(sys.modules["numpy"], dotted, None):  # `from numpy import *` has `abs`
        return dotted
    if isinstance(found, MethodType):
        found = found.__func__
    if isinstance(found, FunctionType):
        return _of_code(found.__code__, folder)
    kind = found if isinstance(found, type) else type(found)
    home: ModuleType | None = sys.modules.get(kind.__module__)
    if kind.__module__ == "__main__":
        return f"{FROM_CELL}{kind.__name__}"
    if str(getattr(home, "__file__", "")).startswith(folder + os.sep):
        return FROM_FOLDER
    return str(getattr(found, "__name__", kind.__name__))


def _of_code(code: CodeType, folder: str) -> str:
    if code.co_filename.startswith(folder + os.sep):
        return FROM_FOLDER
    if code.co_filename.startswith("<ipython-input"):
        return FROM_CELL + hashlib.sha256(repr(_shape(code)).encode()).hexdigest()[:16]
    return code.co_name


def _shape(code: CodeType) -> object:
    """Without line numbers, so that a comment changes nothing."""
    values = [_shape(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return code.co_code, code.co_names, values
