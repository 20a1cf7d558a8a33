"""Runs only the statements that an answer needs, where it is plain what they mean."""

import posixpath
import sys
from typing import Any

from gradkit.execution.loading.execution import Borrowed, Execution, Site, Unwritten, unwritten
from gradkit.execution.loading.library import Library, Plan
from gradkit.execution.loading.shell import SHELL_NAMES
from gradkit.source.needs import FILE_USE
from gradkit.source.script import Script
from gradkit.source.statement import Import, Statement

REFLECTION = ("exec", "eval", "globals", "vars", "__import__", "__name__", "builtins")
IMPORTERS = frozenset({"importlib", "import_module", "runpy", "pickle", "inspect", "modules"})


class HandOver(BaseException):
    """The shortcut has met something that only a real run can settle."""


class Shortcut(Execution):
    def __init__(self, library: Library, site: Site, borrowed: Borrowed, plan: Plan) -> None:
        super().__init__(library, site, borrowed)
        self.plan = plan
        self._scopes: dict[str, dict[str, Any]] = {}
        self._running: list[str] = []

    def value(self, file: str, name: str) -> Any:
        if file in self._running or file not in self.plan:
            raise HandOver
        if file not in self._scopes:
            script = self.library.script(file)
            if not self._understands(script):
                raise HandOver
            self._running.append(file)
            self._scopes[file] = {"__name__": __name__}  # dataclasses look their module up
            self.run_file(script, self.plan[file].statements, self._scopes[file])
            self._running.pop()
        if name not in self._scopes[file]:
            raise self.failures.get(name) or Unwritten(name)
        return self._scopes[file][name]

    def passes_on(self, statement: Statement, error: BaseException) -> bool:
        if isinstance(error, HandOver) or super().passes_on(statement, error):
            return True
        if isinstance(error, SyntaxError):  # a real run could read no more of it
            return False
        raise HandOver from None

    def run_statement(self, script: Script, statement: Statement, scope: dict[str, Any]) -> None:
        if statement.is_import and self.library.may_be_own(statement.import_list[0]):
            (bound,) = statement.binds
            scope[bound] = self._imported(script, statement.import_list[0])
        else:
            super().run_statement(script, statement, scope)

    def _imported(self, script: Script, imported: Import) -> Any:
        module, name = imported.parts[-1], imported.name
        if name in ("", "*") or name in self.library.own_names:
            raise HandOver
        if name in self.borrowed:
            return self.borrowed[name]
        if module in self.library.units:
            file = self.library.provider(module, name)
            return self.value(file, name) if file else unwritten(name)
        beside = posixpath.join(posixpath.dirname(script.name), f"{module}.py")
        is_plain = len(imported.parts) == 1 and self.library.files_of.get(module) == [beside]
        if not is_plain or module in sys.stdlib_module_names:
            raise HandOver
        return self.value(beside, name)

    def _understands(self, script: Script) -> bool:
        needs = self.plan[script.name]
        if self.library.course_data:  # any library's function may be what opens it
            return False
        if needs.mentioned & (FILE_USE | IMPORTERS) or script.memo.get("imports act"):
            return False
        unbound = [name for name in SHELL_NAMES if name not in script.sources_of]
        suspects = needs.mentioned.intersection((*REFLECTION, *unbound))
        for each in needs.statements:
            if any(map(each.reads, suspects)):
                return False
            if not each.is_import and any(map(self.library.may_be_own, each.import_list)):
                return False
        if "imports act" not in script.memo:
            imports = (i for each in script.statements if each.is_import for i in each.import_list)
            script.memo["imports act"] = any(map(self._may_act, imports))
        return not script.memo["imports act"]

    def _may_act(self, imported: Import) -> bool:
        """Whether a helper, needed or not, may change or be changed by another file."""
        library = self.library
        modules = {*imported.parts, imported.name} - {*library.units, *library.provided}
        helpers = [library.script(f) for name in modules for f in library.files_of.get(name, ())]
        return bool(helpers) and (
            not imported.name
            or any(each.contains(["global "]) for each in helpers)
            or not all(one.is_passive for each in helpers for one in each.statements)
        )

    def has_run_everything(self) -> bool:
        """Whether the statements that it left out could only have bound names that go unused."""
        for file, needs in self.plan.items():
            for each in set(self.library.script(file).statements).difference(needs.statements):
                if not each.is_passive or (each.binds & needs.names and not each.is_import):
                    return False
                if each.is_import and _adds_a_submodule(each.import_list[0]):
                    return False
        return not self.library.data_files


def _adds_a_submodule(imported: Import) -> bool:
    return imported.parts[0] in sys.modules and ".".join(imported.parts) not in sys.modules
