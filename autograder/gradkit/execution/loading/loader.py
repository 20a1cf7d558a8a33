"""Chooses how a function is loaded: by the shortcut, or by a real run of its file."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct

from gradkit.execution.loading.execution import Borrowed, Execution, Site
from gradkit.execution.loading.library import Library, Plan, module_name
from gradkit.execution.loading.real_run import RealRun
from gradkit.execution.loading.restraint import Unfinished
from gradkit.execution.loading.shortcut import HandOver, Shortcut
from gradkit.records.messages import Obstacle, Target
from gradkit.source.needs import SETTINGS, changed_by, needs_of, reached_names
from gradkit.source.parsing import magic_call
from gradkit.source.script import Script
from gradkit.source.statement import Import, Statement

_MAX_REPORTED = 20


class Loaded(Struct, dict=True):
    execution: Execution
    plan: Plan
    value: Any = None
    error: BaseException | None = None  # why there is no value

    def uses(self, name: str) -> bool:
        """Whether the code may call `name`. `np.tanh` is no use of the learner's `tanh`."""
        statements, own = self._statements, self._own_imports
        if any(each.name == name for each in own) or any(each.reads(name) for each in statements):
            return True
        takes_module = any(each.name in ("", *self.execution.library.own_names) for each in own)
        return takes_module and any(name in needs.mentioned for needs in self.plan.values())

    @cached_property
    def _statements(self) -> list[Statement]:
        return [each for needs in self.plan.values() for each in needs.statements]

    @cached_property
    def _own_imports(self) -> list[Import]:
        imports = (one for each in self._statements for one in each.import_list)
        return list(filter(self.execution.library.may_be_own, imports))

    @cached_property
    def modules(self) -> list[str]:
        """The learner's own that it may import."""
        return sorted(set(map(module_name, list(self.plan)[1:])))

    def failed_statements(self) -> list[tuple[Statement, BaseException]]:
        """Those that would have made or changed something that it uses."""
        errors = self.execution.hidden_errors | self.execution.errors
        failed = [
            (each, errors[each])
            for needs in self.plan.values()
            for each in needs.statements
            if each in errors and each in needs.direct and "*" not in each.binds
        ]
        return failed + [(each, Unfinished()) for each in self._cut_off_in_helpers()]

    def _cut_off_in_helpers(self) -> Iterator[Statement]:
        """Demos that may have set up a helper which it uses. No plan follows that across files."""
        library = self.execution.library
        if not set(self.modules) - library.provided:
            return
        for script, demo in self.execution.cut_off:
            names = reached_names(script, demo)
            binders = (each for name in names for each in script.sources_of.get(name, ()))
            imports = [one for each in binders for one in each.import_list]
            modules = {name for each in imports for name in (*each.parts, each.name)}
            files = (file for name in modules for file in library.files_of.get(name, ()))
            changed = set().union(*(changed_by(library.script(file), names) for file in files))
            if any(changed & needs.names for needs in self.plan.values()):
                yield demo


class Loader:
    """`lend` gives what stands in for a borrowed prerequisite."""

    def __init__(
        self, library: Library, site: Site, lend: Callable[[str], Any] | None = None
    ) -> None:
        self.library = library
        self.site = site
        self.lend = lend
        self._loaded: dict[Target, Loaded] = {}
        self._runs: dict[tuple[Any, ...], RealRun] = {}

    def load(self, target: Target) -> Loaded:
        """With `whole_file`, the same object as without means that there is no more to run."""
        if target not in self._loaded:
            self._loaded[target] = self._load(target)
        return self._loaded[target]

    def _load(self, target: Target) -> Loaded:
        script = self.library.script(target.file)
        if target.before_cell is not None:
            return self._really(target, script.before_cell(target.before_cell), as_main=False)
        if not target.whole_file:
            try:
                return self._by_shortcut(target, script)
            except HandOver:
                return self._really(target, script, as_main=False)
        first = self.load(Target(target.function, target.file, target.borrowed))
        needed = needs_of(script.as_main, [target.function], target.borrowed).statements
        if any(each.is_guarded or each.reads("__name__") for each in needed):
            return self._really(target, script.as_main, as_main=True)
        if isinstance(first.execution, Shortcut) and not first.execution.has_run_everything():
            return self._really(target, script, as_main=False)
        return first

    def _borrowed(self, target: Target) -> Borrowed:
        return {name: self.lend(name) for name in target.borrowed} if self.lend else {}

    def _by_shortcut(self, target: Target, script: Script) -> Loaded:
        plan = self.library.plan(script, [target.function], target.borrowed)
        shortcut = Shortcut(self.library, self.site, self._borrowed(target), plan)
        with shortcut.active():
            shortcut.import_libraries(plan)
            loaded = _fetch(shortcut, plan, target)
            shortcut.keep_settings()
        return loaded

    def _really(self, target: Target, script: Script, as_main: bool) -> Loaded:
        """One run of a file serves all its exercises."""
        wanted = frozenset({target.function, *self.library.wanted})
        key = (target.file, wanted, target.borrowed, as_main, target.before_cell)
        if key not in self._runs:
            plan = self.library.plan(script, wanted, target.borrowed)
            run = RealRun(self.library, self.site, self._borrowed(target), script, plan, as_main)
            with run.active():
                run.start()
            self._runs[key] = run
        own_plan = self.library.plan(script, [target.function], target.borrowed)
        return _fetch(self._runs[key], own_plan, target)

    def rebindings(self, target: Target) -> list[Obstacle]:
        """The cells that change something which it uses: later ones, and superseded ones."""
        script = self.library.script(target.file)
        last = max((each.cell for each in script.sources_of.get(target.function, ())), default=0)
        if not last:
            return []
        needs = needs_of(script, [target.function], target.borrowed)
        earlier = {name for each in script.statements if each.cell <= last for name in each.binds}
        found: dict[int, Obstacle] = {}
        for each in script.superseded:
            if names := each.binds & needs.names:  # one try leaves them all out
                found[each.cell] = Obstacle("rebound", min(names), each.place)
                break
        for each in needs.statements:
            touched = each.binds | each.changes | each.calls_method_of
            names = touched & needs.names & earlier if each in needs.direct else set()
            names |= each.mentions & SETTINGS if not each.is_definition else set()
            if magic_call(getattr(each.node, "value", each.node)):  # such as `%reset`
                names = names or {"*"}
            if each.is_import:  # one that is merely repeated changes nothing
                names = each.binds & {"*"}
            if each.cell > last and names:
                found.setdefault(each.cell, Obstacle("rebound", min(names).strip("*"), each.place))
            earlier |= each.binds
        return list(found.values())[:_MAX_REPORTED]


def _fetch(execution: Shortcut | RealRun, plan: Plan, target: Target) -> Loaded:
    try:
        return Loaded(execution, plan, execution.value(target.file, target.function))
    except HandOver:
        raise
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and error not in execution.errors.values():
            raise
        return Loaded(execution, plan, error=error)
