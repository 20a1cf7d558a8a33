"""Runs a learner's real files, with Python's own import machinery."""

import ast
import builtins
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

import msgspec

from gradkit.execution.loading import shell
from gradkit.execution.loading.execution import Borrowed, Execution, Site, Unwritten, unwritten
from gradkit.execution.loading.finder import ROOT_PACKAGE, Finder
from gradkit.execution.loading.library import Library, Plan, module_name
from gradkit.execution.loading.restraint import Unfinished
from gradkit.records.messages import Source
from gradkit.source.needs import reached_names
from gradkit.source.script import Script
from gradkit.source.statement import Statement

_WAITING = frozenset({"sleep", "input", "pause", "get_ipython"})  # no time limit can stop these


class RealRun(Execution):
    """Statements outside the plan are demos: they share a little time, and load no library."""

    def __init__(
        self,
        library: Library,
        site: Site,
        borrowed: Borrowed,
        script: Script,
        plan: Plan,
        as_main: bool,
    ) -> None:
        super().__init__(library, site, borrowed)
        self.script = script
        self.plan = plan
        self.is_in_demo = False
        self._needed = {each for needs in plan.values() for each in needs.statements}
        self._root = Path(site.folder).resolve()
        self._folder = (self._root / script.name).parent
        self._finder = Finder(self, self._root, self._folder)
        self._main = ModuleType("__main__" if as_main else _private_name(script.name))
        self._modules = {self._main.__name__: self._main}  # its part of sys.modules
        self._of_file: dict[str, ModuleType] = {}
        self._statements: list[Statement] = []  # those now running, outermost first
        self._path, self._shadowing = self._search_path()
        if site.is_scratch:
            self._write_files()

    def _search_path(self) -> tuple[list[str], set[str]]:
        """A script's folder comes first, and a notebook's or package's after the library."""
        folders = [self._folder, *self._folder.parents]
        own = [str(each) for each in folders if each.is_relative_to(self._root)]
        here = PurePosixPath(self.script.name).parent
        beside = [file for file in self.library.sources if PurePosixPath(file).parent == here]
        is_notebook = any(place.cell for place, _ in self.script.source.cells)
        if is_notebook or str(here / "__init__.py") in beside:
            return [*sys.path, *own], set()
        names = {module_name(file) for file in beside if file.endswith(".py")} - {"gradkit"}
        return [own[0], *sys.path, *own[1:]], names - {module_name(self.script.name)}

    def _write_files(self) -> None:
        code = {file: _file_bytes(source) for file, source in self.library.sources.items()}
        here = PurePosixPath(self.script.name).parent
        given = {str(here / name): data for name, data in self.library.course_data.items()}
        for file, data in (self.library.data_files | code | given).items():
            path = Path(os.path.normpath(self._root / file))
            with suppress(OSError, ValueError):  # the finder then takes the code from memory
                if path.is_relative_to(self._root):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data)

    @contextmanager
    def active(self) -> Iterator[None]:
        def is_shadowed(name: str) -> bool:
            return name.partition(".")[0] in self._shadowing or name in self._modules

        aside = {name: sys.modules.pop(name) for name in list(sys.modules) if is_shadowed(name)}
        outer_path, outer_folder = sys.path, os.getcwd()  # noqa: PTH109
        sys.modules.update(self._modules)
        sys.path = self._path
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self._finder)
        with suppress(OSError):
            os.chdir(self._folder)
        try:
            with super().active(), shell.offered(self._main):
                files_run = len(self._of_file)
                yield
                if len(self._of_file) > files_run:  # also by an import inside a function
                    self.keep_settings()
        finally:
            sys.meta_path.remove(self._finder)
            self._path, sys.path = sys.path, outer_path
            with suppress(OSError):
                self._folder = Path.cwd()
                os.chdir(outer_folder)
            own = (self._finder.found | self._modules.keys()) & sys.modules.keys()
            self._modules = {name: sys.modules.pop(name) for name in own}
            sys.modules.update(aside)

    def start(self) -> None:
        self.import_libraries(self.plan)
        if any(each.reads(name) for each in self._needed for name in shell.SHELL_NAMES):
            with suppress(Exception):  # the statement itself will meet that error
                builtins.get_ipython()  # type: ignore[attr-defined]
        self.run_module(self.script.name, self._main)
        for file in self.plan:  # now, and not on the time of the call that first asks for a name
            if file in self.library.providers:
                self._scope_of(file)

    def _scope_of(self, file: str) -> dict[str, Any]:
        if file not in self._of_file:
            module = ModuleType(_private_name(file))
            sys.modules[module.__name__] = self._modules[module.__name__] = module
            self.run_module(file, module)
        return vars(self._of_file[file])

    def value(self, file: str, name: str) -> Any:
        scope = self._scope_of(file)
        if name not in scope:
            raise self.failures.get(name) or Unwritten(name)
        return scope[name]

    def from_unit(self, unit: str, name: str) -> Any:
        if name == "__all__":
            used = set().union(*(needs.mentioned for needs in self.plan.values()))
            return [n for n in sorted(used) if n in self.borrowed or self._is_in_unit(unit, n)]
        if name in self.borrowed:
            return self.borrowed[name]
        provider = self.library.provider(unit, name)
        for file in [provider] if provider else self.library.files_of.get(unit, ()):
            with suppress(Unwritten):  # or the import is circular
                return self.value(file, name)
        return unwritten(name)

    def _is_in_unit(self, unit: str, name: str) -> bool:
        file = self.library.provider(unit, name)
        is_its_own = file is not None and (unit in file or name in self.library.wanted)
        return is_its_own and file != self.script.name and not name.startswith("_")

    def run_module(self, file: str, module: ModuleType) -> None:
        script = self._script(file, module)
        self._of_file[file] = module
        scope = vars(module)
        scope["__file__"] = str(self._root / file)
        if not scope.get("__package__"):
            scope["__package__"] = ".".join([ROOT_PACKAGE, *file.split("/")[:-1]])
            scope["__spec__"] = scope["__spec__"] if "__path__" in scope else None
        self._note_lost_folders(script)
        chosen = [each for each in script.statements if not each.is_guarded or each in self._needed]
        self.run_file(script, chosen, scope)

    def _script(self, file: str, module: ModuleType) -> Script:
        if module is self._main:
            return self.script
        known = self.library.sources.get(file)
        with suppress(OSError):
            data = (self._root / file).read_bytes()
            if known is None or (self.site.is_scratch and data != _file_bytes(known)):
                written = Script(Source.of_script(file, data.decode(errors="replace")))
                self._needed.update(written.statements)  # by a cell, so no plan has seen it
                return written
        return self.library.script(file)

    def _note_lost_folders(self, script: Script) -> None:
        for imported in (one for each in script.statements for one in each.import_list):
            parts = imported.parts
            if imported.name in self.library.units:
                parts = (*parts, imported.name)
            if parts[-1] in self.library.units or parts[-1] in self.library.files_of:
                self._finder.lost_folders |= {".".join(parts[:n]) for n in range(1, len(parts))}

    def run_statement(self, script: Script, statement: Statement, scope: dict[str, Any]) -> None:
        was_in_demo = self.is_in_demo
        is_needed = statement in self._needed or (statement.is_import and self._is_being_tried())
        self.is_in_demo = not is_needed
        self._statements.append(statement)
        try:
            if is_needed or statement.is_passive or statement.is_definition:
                self.execute(statement, scope, self.site.statement_seconds)
            else:
                self.cut_off.append((script, statement))
                if self.site.demo_seconds > 0 and not reached_names(script, statement) & _WAITING:
                    self.execute_demo(statement, scope)
                    self.cut_off.remove((script, statement))
        finally:
            self._statements.pop()
            self.is_in_demo = was_in_demo

    def passes_on(self, statement: Statement, error: BaseException) -> bool:
        is_awaited = self._is_being_tried() and not isinstance(error, Unfinished)
        return (is_awaited and statement.is_import) or super().passes_on(statement, error)

    def _is_being_tried(self) -> bool:
        """Whether a `try` that matters is importing this file, and so must see its import fail."""
        return any(isinstance(s.node, ast.Try) and s in self._needed for s in self._statements)


def _private_name(file: str) -> str:
    return f"{ROOT_PACKAGE}:{file}"


def _file_bytes(source: Source) -> bytes:
    if not source.name.lower().endswith(".ipynb"):
        return "\n".join(code for _, code in source.cells).encode(errors="replace")
    blank: dict[str, Any] = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    cells = [blank | {"source": code} for _, code in source.cells]
    return msgspec.json.encode({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
