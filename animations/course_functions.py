"""The course's own functions, from which a lecture takes every number that it shows."""

from functools import cache
from pathlib import Path
from types import ModuleType

from gradkit.content import solution_module
from gradkit.course import find_course


@cache
def solutions(name: str) -> ModuleType:
    """The module `solutions/NAME.py`. A plain import would find the scene of the same name."""
    return solution_module(find_course(Path(__file__).parent), name)
