"""Finds a learner's modules for Python's import machinery."""

import os
import posixpath
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from gradkit.execution.loading.library import Library, module_name

ROOT_PACKAGE = "_submission"  # gives relative imports a parent


class Host(Protocol):
    library: Library
    is_in_demo: bool

    def run_module(self, file: str, module: ModuleType) -> None: ...

    def from_unit(self, unit: str, name: str) -> Any: ...


class Filler:
    """A loader that leaves a new module to a function."""

    def __init__(self, fill: Callable[[ModuleType], None]) -> None:
        self.exec_module = fill

    def create_module(self, spec: ModuleSpec) -> None:
        return None


def unit_spec(name: str, fetch: Callable[[str, str], Any]) -> ModuleSpec:
    """A unit's name stands for the learner's answers to it, whichever files hold them."""

    def attribute(wanted: str) -> Any:
        if wanted.startswith("__") and wanted != "__all__":
            raise AttributeError(wanted)
        return fetch(name.rpartition(".")[2], wanted)

    loader: Any = Filler(lambda module: vars(module).update(__getattr__=attribute))
    return ModuleSpec(name, loader)


class Finder:
    """Python looks first. Beyond that, it finds notebooks, and files that lost their folder."""

    def __init__(self, host: Host, root: Path, home: Path) -> None:
        self.host = host
        self.library = host.library
        self.root = root
        self.home = home  # the folder of the answer's file
        self.found: set[str] = set()
        self.lost_folders: set[str] = set()  # `a`, of `from a.helpers import ...`

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
        if path is not None and not any(map(self._inside, path)):
            return None
        spec = self._own_spec(name, path)
        if spec:
            self.found.add(name)
        elif self.host.is_in_demo and path is None and name not in sys.stdlib_module_names:
            refusing: Any = Filler(_refuse)
            return ModuleSpec(name, refusing) if _is_installed(name) else None
        return spec

    def _own_spec(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        last = name.rpartition(".")[2]
        if name == ROOT_PACKAGE:
            return _folder_spec(name, self.root)
        if last in self.library.units:
            return unit_spec(name, self.host.from_unit)
        last_resort = None
        for entry in sys.path if path is None else path:
            if not self._inside(entry):
                if (other := PathFinder.find_spec(name, [entry])) and other.loader:
                    return None
            elif spec := self._in_folder(name, Path(entry).absolute()):
                if spec.loader:
                    return spec
                last_resort = last_resort or spec
        if not last_resort and len(files := self.library.files_of.get(last, [])) == 1:
            last_resort = self._file_spec(name, files[0])
        if not last_resort and name in self.lost_folders:
            last_resort = _folder_spec(name, self.home)
        return None if last_resort and path is None and _is_installed(name) else last_resort

    def _in_folder(self, name: str, folder: Path) -> ModuleSpec | None:
        sys.path_importer_cache.pop(str(folder), None)  # a cell may just have written the file
        spec = PathFinder.find_spec(name, [str(folder)])
        if spec and spec.origin:
            return self._file_spec(name, self._relative(spec.origin))
        # Where nothing may be written, scripts too are only in memory.
        stem = self._relative(folder / name.rpartition(".")[2])
        for file in (f"{stem}/__init__.py", f"{stem}.py", f"{stem}.ipynb"):
            if file in self.library.sources:
                return self._file_spec(name, file)
        is_folder = spec is not None or stem in self.library.folders
        return _folder_spec(name, self.root / stem) if is_folder else None

    def _file_spec(self, name: str, file: str) -> ModuleSpec:
        loader: Any = Filler(lambda module: self.host.run_module(file, module))
        spec = ModuleSpec(name, loader, origin=str(self.root / file))
        spec.has_location = True
        if module_name(file) != Path(file).stem:
            spec.submodule_search_locations = [str(self.root / posixpath.dirname(file))]
        return spec

    def _inside(self, entry: str) -> bool:
        return Path(os.path.normpath(Path(entry).absolute())).is_relative_to(self.root)

    def _relative(self, path: str | Path) -> str:
        return Path(os.path.normpath(path)).relative_to(self.root).as_posix()


def _refuse(module: ModuleType) -> None:
    raise ModuleNotFoundError(f"{module.__name__} is not loaded for a demo", name=module.__name__)


def _folder_spec(name: str, folder: Path) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    return spec


def _is_installed(name: str) -> bool:
    later = sys.meta_path[sys.meta_path.index(PathFinder) + 1 :]
    return any(finder.find_spec(name, None) for finder in later)
