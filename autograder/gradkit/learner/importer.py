"""Lets a notebook import from earlier units, whether they were written as scripts or notebooks."""

import importlib.abc
import importlib.util
import linecache
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from gradkit.course import find_course
from gradkit.learner.work import prepared_folder
from gradkit.records.messages import Source
from gradkit.records.submission import CODE_SUFFIXES
from gradkit.source.cells import read_cells
from gradkit.source.script import Script, Statement


def import_my_work() -> None:
    """Make `from unit01_neurons import sigmoid` find your answer, as it was last saved.

    Only what the imported name needs is run, so an earlier notebook's labs and checks are not.
    """
    course = find_course()
    folder = prepared_folder(course)
    units = {unit.id for unit in course.settings.units}
    sys.meta_path[:] = [each for each in sys.meta_path if not isinstance(each, _Finder)]
    sys.meta_path.insert(0, _Finder(folder, units))
    for unit in units:
        sys.modules.pop(unit, None)
    if str(folder) not in sys.path:  # for lab_tools, where the notebook is not among the files
        sys.path.append(str(folder))


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, folder: Path, units: set[str]) -> None:
        self.folder = folder
        self.units = units
        self._saved: dict[Path, int] = {}
        self._loaded: dict[str, _SavedUnit] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in self.units else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: self._value(module.__name__, name)

    def _value(self, unit: str, name: str) -> Any:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        paths = (self.folder / f"{each}{suffix}" for each in self.units for suffix in CODE_SUFFIXES)
        saved = {path: path.stat().st_mtime_ns for path in paths if path.is_file()}
        if saved != self._saved:  # so running an import again brings in the latest fix
            self._saved, self._loaded = saved, {}
        if unit not in self._loaded:
            twins = sorted((path for path in saved if path.stem == unit), key=saved.__getitem__)
            self._loaded[unit] = _SavedUnit(unit, twins)
        return self._loaded[unit].value(name)


class _SavedUnit:
    """A unit's script and notebook as one. An answer beats a stub, and a later save an earlier."""

    def __init__(self, unit: str, paths: list[Path]) -> None:
        cells = []
        for path in paths:
            try:
                cells += read_cells(str(path), path.read_bytes())[0]
            except ValueError as error:
                raise ImportError(f"{path} cannot be read: {error}.") from None
        for place, code in cells:  # for tracebacks
            linecache.cache[place.cell_name] = (
                len(code),
                None,
                code.splitlines(True),
                place.cell_name,
            )
        self.script = Script(Source(unit, cells))
        self.namespace: dict[str, Any] = {"__name__": unit}
        self._done: set[Statement] = set()

    def value(self, name: str) -> Any:
        if name == "__all__":
            defined = {name for each in self.script.statements for name in each.functions}
            return sorted(name for name in defined if not name.startswith("_"))
        if self.script.kind_of(name) == "broken":
            problem = next(each for each in self.script.problems if name in each.functions)
            raise SyntaxError(problem.text, (problem.place.cell_name, problem.place.line, 0, None))
        if name not in self.script.sources_of:
            raise AttributeError(f"module {self.script.name!r} has no attribute {name!r}")
        pending = [each for each in self.script.needed_for(name, ())[0] if each not in self._done]
        self._done.update(pending)
        # A statement may come before what it needs, when that is answered in the other file.
        for statement in [each for each in pending if self._run(each)]:
            if error := self._run(statement):
                self._done.difference_update(pending)
                raise error
        return self.namespace[name]

    def _run(self, statement: Statement) -> Exception | None:
        if isinstance(statement.code, SyntaxError):
            return statement.code
        try:
            exec(statement.code, self.namespace)
        except Exception as error:
            return error
        return None
