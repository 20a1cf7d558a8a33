"""Lets the learner's own kernel import from earlier units, without running their labs."""

import linecache
import sys
from collections.abc import Callable, Collection
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from gradkit.execution.loading.execution import Site
from gradkit.execution.loading.finder import unit_spec
from gradkit.execution.loading.library import Library
from gradkit.execution.loading.loader import Loader
from gradkit.records.messages import Load, Source, Target


def serve_units(units: Collection[str], folder: Path, read: Callable[[], list[Source]]) -> None:
    """`read` gives the files as they now are, so importing again brings in the latest fix."""
    sys.meta_path[:] = [each for each in sys.meta_path if not isinstance(each, _Units)]
    sys.meta_path.insert(0, _Units(list(units), folder, read))
    for unit in units:
        sys.modules.pop(unit, None)


class _Units:
    def __init__(self, units: list[str], folder: Path, read: Callable[[], list[Source]]) -> None:
        self.units = units
        self.folder = folder
        self.read = read
        self._loader = Loader(Library(Load([], [], units)), Site(str(folder)))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return unit_spec(name, self._fetch) if name in self.units else None

    def _fetch(self, unit: str, name: str) -> Any:
        library = self._current().library
        if name == "__all__":
            scripts = map(library.script, library.files_of.get(unit, ()))
            defined = {n for script in scripts for s in script.statements for n in s.functions}
            return sorted(each for each in defined if not each.startswith("_"))
        file = library.provider(unit, name)
        if file is None:
            raise AttributeError(f"module {unit!r} has no attribute {name!r}")
        loaded = self._loader.load(Target(name, file))
        if loaded.error:
            raise loaded.error
        return loaded.value

    def _current(self) -> Loader:
        sources = self.read()
        if sources != list(self._loader.library.handed_in.values()):
            self._loader = Loader(Library(Load(sources, [], self.units)), Site(str(self.folder)))
            for name, (_, code) in self._loader.library.cells.items():  # for tracebacks
                linecache.cache[name] = (len(code), None, code.splitlines(True), name)
        return self._loader
