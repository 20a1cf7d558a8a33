"""Imports a course's own modules by path, without leaving them importable."""

import importlib
import sys
import threading
from collections import defaultdict
from pathlib import Path
from types import ModuleType
from typing import Any

from gradkit.course import Course
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_loaded: dict[Path, dict[str, ModuleType]] = defaultdict(dict)
_importing = threading.RLock()


def solution_module(course: Course, unit_id: str) -> ModuleType:
    return _import(course, unit_id)


def checks_module(course: Course, unit_id: str) -> ModuleType:
    return _import(course, f"checks.{unit_id}")


def public_check(course: Course, address: str) -> Any:
    """The measure or trial recorded as `public.module:function`."""
    module, _, name = address.partition(":")
    return getattr(_import(course, module), name)


def forget(course: Course) -> None:
    """Make the next import read the course's files again."""
    with _importing:
        _loaded.pop(course.root, None)


def _import(course: Course, name: str) -> ModuleType:
    """Two courses may use the same module names, so each has its own view of `sys.modules`."""
    if module := _loaded[course.root].get(name):
        return module
    checks = course.root / (layout.KIT if course.is_kit else layout.CHECKS)
    folders = [checks] if course.is_kit else [course.root / layout.SOLUTIONS, checks]
    ours = {"checks", "public"} | {path.stem for path in folders[0].glob("*.py")}

    def take_out() -> dict[str, ModuleType]:
        names = [each for each in list(sys.modules) if each.partition(".")[0] in ours]
        return {each: sys.modules.pop(each) for each in names}

    with _importing:
        others, search_path = take_out(), sys.path
        package = ModuleType("checks")
        package.__path__ = [str(checks)]
        sys.modules.update({"checks": package, **_loaded[course.root]})
        sys.path = [*map(str, folders), *search_path]
        try:
            importlib.invalidate_caches()
            return importlib.import_module(name)
        except Exception as error:
            raise GradkitError(describe_fault(course, error)) from error
        finally:
            sys.path = search_path
            _loaded[course.root] = take_out()
            sys.modules.update(others)


def describe_fault(course: Course, error: Exception) -> str:
    """An exception in the course's own code, with the file and line that an author must fix."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    folders = (course.root / layout.SOLUTIONS, course.root / layout.CHECKS)
    own = [f for f in frames if any(Path(f.filename).is_relative_to(each) for each in folders)]
    place = f"{own[-1].filename}, line {own[-1].lineno}" if own else f"The course in {course.root}"
    return f"{place}: {type(error).__name__}: {error}"
