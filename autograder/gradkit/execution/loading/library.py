"""A submission's files, and which of them a name or an import may mean."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from gradkit.records.messages import Definition, Definitions, Load, Source
from gradkit.source.needs import Needs, needs_of
from gradkit.source.script import Script
from gradkit.source.statement import Import, Statement

Plan = dict[str, Needs]  # by file

_IMPORTS_BY_NAME = ("import_module", "__import__", "spec_from_file_location", "get_ipython")
_PREFERENCE = ("function", "broken", "assignment", "stub")


class Library:
    """Each file is parsed when it is first needed."""

    def __init__(self, load: Load) -> None:
        self.handed_in = {source.name: source for source in load.sources}
        self.provided = {module_name(source.name) for source in load.provided}
        missing = self.provided - set(map(module_name, self.handed_in))
        extra = {each.name: each for each in load.provided if module_name(each.name) in missing}
        self.sources = self.handed_in | extra
        self.data_files = load.data_files
        self.course_data = load.course_data
        self.wanted = load.wanted
        self.units = load.units
        self.cells = {cell[0].cell_name: cell for s in self.sources.values() for cell in s.cells}
        self.providers: set[str] = set()  # files that a plan has taken for a unit
        self._scripts: dict[str, Script] = {}
        self._definitions: dict[str, list[Definition]] = {}

    @cached_property
    def files_of(self) -> dict[str, list[str]]:
        """The files that go by each module name, in whichever folder."""
        found: dict[str, list[str]] = {}
        for file in self.sources:
            found.setdefault(module_name(file), []).append(file)
        return found

    @cached_property
    def folders(self) -> set[str]:
        paths = [file.split("/")[:-1] for file in self.sources]
        return {"/".join(parts[: end + 1]) for parts in paths for end in range(len(parts))}

    @cached_property
    def own_names(self) -> set[str]:
        return {*self.files_of, *self.units, *map(posixpath.basename, self.folders)}

    def is_supplied(self, module: str) -> bool:
        """Whether the course's copy stands in, because none was handed in."""
        return any(file not in self.handed_in for file in self.files_of.get(module, ()))

    def may_be_own(self, imported: Import) -> bool:
        is_named = not self.own_names.isdisjoint(imported.parts)
        return is_named or imported.is_relative or imported.name in self.units

    def script(self, file: str) -> Script:
        if file not in self._scripts:
            self._scripts[file] = Script(self.sources[file])
        return self._scripts[file]

    def definitions(self, name: str) -> list[Definition]:
        if name not in self._definitions:
            files = [file for file, source in self.handed_in.items() if _contains(source, name)]
            kinds = {file: self.script(file).kind_of(name, self.units) for file in files}
            self._definitions[name] = [Definition(f, kind) for f, kind in kinds.items() if kind]
        return self._definitions[name]

    def look_for(self, wanted: list[str]) -> Definitions:
        found = {name: self.definitions(name) for name in wanted}
        return Definitions(found, [p for script in self._scripts.values() for p in script.problems])

    def provider(self, unit: str, name: str) -> str | None:
        """The file that `from unit import name` means, whatever that file is now called."""
        homes = self.files_of.get(unit, [])
        found = [d for d in self.definitions(name) if d.kind != "stub" or unit in d.file]
        at_home = [each for each in found if each.file in homes and each.kind != "stub"]

        def rank(each: Definition) -> tuple[bool, int, bool, int]:
            is_elsewhere = each.kind == "stub" or unit not in each.file
            kind = _PREFERENCE.index(each.kind)
            return is_elsewhere, kind, each not in at_home, each.file.count("/")

        if found:
            return min(found, key=rank).file
        return next((file for file in homes if name in self.script(file).sources_of), None)

    def plan(self, script: Script, wanted: Collection[str], given: Collection[str]) -> Plan:
        """What is needed of `script`, and of every file that those statements may import."""
        plan: Plan = {}
        demands = {script.name: set(wanted)}
        pending = [script.name]
        while pending:
            file = pending.pop()
            current = script if file == script.name else self.script(file)
            plan[file] = needs = needs_of(current, demands[file], given)
            in_use = needs.mentioned | demands[file]
            for imported in (each for one in needs.statements for each in self._imports(one)):
                for other, names in self._asked_of(imported, in_use, given):
                    if other not in demands or names - demands[other]:
                        demands.setdefault(other, set()).update(names)
                        pending.append(other)
        return plan

    def _imports(self, statement: Statement) -> list[Import]:
        """With the files that it names in a string, as for `importlib` or `%run`."""
        if statement.mentions.isdisjoint(_IMPORTS_BY_NAME):
            return statement.import_list
        texts = (getattr(node, "value", None) for node in statement.nodes)
        words = {w for text in texts if isinstance(text, str) for w in re.findall(r"\w+", text)}
        return [*statement.import_list, *(Import((w,)) for w in sorted(words & self.own_names))]

    def _asked_of(
        self, imported: Import, in_use: set[str], given: Collection[str]
    ) -> Iterator[tuple[str, set[str]]]:
        takes_module = imported.name in ("", "*") or imported.name in self.own_names
        names = (in_use if takes_module else set()) | {imported.name}
        names = names - {"", "*", *given}
        for module in (*imported.parts, imported.name):
            if module in self.units:
                for name in sorted(names):
                    if file := self.provider(module, name):
                        self.providers.add(file)
                        yield file, {name}
            elif imported.name not in given:
                yield from ((file, names) for file in self.files_of.get(module, ()))


def module_name(file: str) -> str:
    folder, name = posixpath.split(posixpath.splitext(file)[0])
    return posixpath.basename(folder) if name == "__init__" else name


def _contains(source: Source, name: str) -> bool:
    return any(name in code for _, code in source.cells)
