"""Turns a notebook cell into Python, with IPython's own transformer."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from functools import cache

# IPython also takes a one-line cell as a magic when its `%` is left out.
_AUTOMAGICS = ("pip", "conda", "cd", "ls", "mkdir", "run", "pylab", "matplotlib", "time", "timeit")


def as_python(cell: str) -> str:
    """Lines keep their numbers. A cell that IPython cannot transform comes back unchanged."""
    if "\n" not in cell.strip() and cell.strip().partition(" ")[0] in _AUTOMAGICS:
        cell = "%" + cell.strip()
    blank_lines = cell[: len(cell) - len(cell.lstrip())].count("\n")
    try:
        return "\n" * blank_lines + _transformer()(cell)
    except Exception:  # a kit that was updated, but not installed again, may even lack IPython
        return cell


@cache
def _transformer() -> Callable[[str], str]:
    """Most notebooks have a magic, and all of IPython takes a hundred times as long to import."""
    name = "IPython.core.inputtransformer2"
    if "IPython" in sys.modules:
        return importlib.import_module(name).TransformerManager().transform_cell
    package = importlib.util.find_spec("IPython")
    if package is None:
        raise ModuleNotFoundError("Notebooks need IPython, which is not installed.", name="IPython")
    sys.modules["IPython"] = importlib.util.module_from_spec(package)  # without its __init__.py
    try:
        return importlib.import_module(name).TransformerManager().transform_cell
    finally:
        for loaded in [each for each in sys.modules if each.partition(".")[0] == "IPython"]:
            del sys.modules[loaded]
