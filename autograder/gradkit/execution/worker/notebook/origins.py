"""Says where each function that a test calls comes from, so that a replaced one shows."""

import builtins
import hashlib
import os
import sys
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from gradkit.records.messages import FROM_CELL, FROM_FOLDER

_ASSERTIONS = "assert_allclose assert_equal assert_array_equal assert_almost_equal"
# What a test may reach without naming it, through a helper or another comparison.
_COMPARISONS = {
    "builtins": "abs all any isinstance len round sorted",
    "math": "isclose",
    "numpy": "allclose isclose array_equal array_equiv all abs",
    "numpy._core.numeric": "isclose",
    "numpy.testing": f"{_ASSERTIONS} assert_array_almost_equal assert_raises",
    "numpy.testing._private.utils": f"{_ASSERTIONS} assert_array_compare",
    "nose.tools": "assert_equal assert_almost_equal assert_true assert_raises",
    "pandas.testing": "assert_frame_equal assert_series_equal",
    "torch": "allclose isclose equal",
    "torch.testing": "assert_close",
    "unittest": "TestCase.assertEqual TestCase.assertAlmostEqual TestCase.assertTrue",
}


def origins_of(watched: list[str], variables: dict[str, Any], folder: str) -> dict[str, str]:
    """Of the names that a test calls, and of the comparisons in the libraries that are loaded."""
    found = {
        f"{module}.{name}": _origin_of(f"module.{name}", {"module": sys.modules[module]}, folder)
        for module, names in _COMPARISONS.items()
        if module in sys.modules
        for name in names.split()
    }
    return found | {name: _origin_of(name, variables, folder) for name in watched}


def _origin_of(dotted: str, variables: dict[str, Any], folder: str) -> str:
    """Equal in any two runs that have the same function. Empty if it is not a tool of the test."""
    root, *attributes = dotted.split(".")
    try:
        found = variables[root] if root in variables else getattr(builtins, root)
        for name in attributes:
            found = getattr(found, name)
    except Exception:
        return ""
    if found is vars(sys.modules["numpy"]).get(dotted):  # `from numpy import *` has its own `abs`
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
