"""Builds a learner's function from just the statements that it needs."""

import builtins
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any, NoReturn

from gradkit.records.messages import Definition, Definitions, Load, Source
from gradkit.source.script import Script, Statement, imports_first

_PLOTTING = ("matplotlib", "seaborn", "IPython", "lab_tools")
_IMMUTABLE = (int, float, complex, str, bytes, tuple, frozenset, type(None), ModuleType)
_PREFERENCE = ("function", "broken", "assignment", "stub")


class Unwritten(Exception):
    """A function that no file of the submission defines. Its text is the function's name."""


class Unavailable(ImportError):
    """A package outside the course's list."""


class Library:
    """A submission's files, each parsed when it is first needed."""

    def __init__(self, load: Load, packages: Collection[str]) -> None:
        self.sources = {source.name: source for source in load.sources}
        self.by_module = {PurePosixPath(name).stem: name for name in self.sources}
        self.units = load.units
        self.packages = packages
        self.cells = {cell[0].cell_name: cell for source in load.sources for cell in source.cells}
        self._scripts: dict[str, Script] = {}

    def script(self, file: str) -> Script:
        if file not in self._scripts:
            self._scripts[file] = Script(self.sources[file])
        return self._scripts[file]

    def definitions(self, name: str) -> list[Definition]:
        files = [file for file, source in self.sources.items() if _contains(source, name)]
        kinds = {file: self.script(file).kind_of(name) for file in files}
        return [Definition(file, kind) for file, kind in kinds.items() if kind]

    def look_for(self, wanted: list[str]) -> Definitions:
        found = {name: self.definitions(name) for name in wanted}
        return Definitions(found, [p for script in self._scripts.values() for p in script.problems])

    def provider(self, module: str, name: str) -> str | None:
        """The file that `from module import name` means, whatever that file is now called."""
        found = self.definitions(name)
        if module in self.units and found:
            return min(found, key=lambda d: (_PREFERENCE.index(d.kind), module not in d.file)).file
        file = self.by_module.get(module)
        return file if file and name in self.script(file).sources_of else None


class Loader:
    """Loads one function, and whatever it imports from the submission's other files."""

    def __init__(self, library: Library, borrowed: Mapping[str, Callable[..., Any]]) -> None:
        self.library = library
        self.borrowed = borrowed
        self.mentioned: set[str] = set()
        self.modules: set[str] = set()  # the learner's own that were imported
        self.skipped_state = False
        self.failures: dict[str, BaseException] = {}  # why a name was never bound
        self._values: dict[tuple[str, str], Any] = {}
        self._namespaces: dict[str, dict[str, Any]] = {}
        self._done: set[Statement] = set()
        self._fetched: set[str] = set()
        self._imports_whole_modules = False

    def uses(self, name: str) -> bool:
        """Whether the loaded code may call `name`. `np.tanh` is no use of the learner's `tanh`."""
        if name in self._fetched:
            return True
        if name not in self.mentioned:
            return False
        readers = (name in each.mentions and each.reads(name) for each in self._done)
        return self._imports_whole_modules or any(readers)

    def value(self, file: str, name: str, whole_file: bool = False) -> Any:
        if (file, name) not in self._values:
            self._values[file, name] = _unwritten(name)  # what a circular import gets
            self._values[file, name] = self._build(self.library.script(file), name, whole_file)
        return self._values[file, name]

    def _build(self, script: Script, name: str, whole_file: bool) -> Any:
        statements, mentioned = script.needed_for(name, self.borrowed)
        self.mentioned |= mentioned
        if whole_file:
            statements = imports_first(script.statements)
        namespace = self._namespace(script)
        statements = [each for each in statements if each not in self._done]
        self._done.update(statements)
        function, failed = None, []
        for statement in statements:
            if not self._execute(statement, namespace):
                failed.append(statement)
            if callable(namespace.get(name)):
                function = namespace[name]  # a demo's `accuracy = accuracy(...)` does not undo it
        for statement in failed:  # it may only have come before a cell that it depends on
            if isinstance(self.failures.get(min(statement.binds, default="")), NameError):
                self._execute(statement, namespace)
        if function is not None and not callable(namespace.get(name)):
            namespace[name] = function
        self._note_broken(script, namespace)
        self.skipped_state |= self._skipped_state(script, mentioned, namespace)
        if name not in namespace:
            raise self.failures.get(name) or Unwritten(name)
        return namespace[name]

    def _namespace(self, script: Script) -> dict[str, Any]:
        tools = {**vars(builtins), "__import__": self._import, "exit": sys.exit, "quit": sys.exit}
        fresh = {"__name__": __name__, "__file__": script.name, "__builtins__": tools}
        return self._namespaces.setdefault(script.name, {**fresh, **self.borrowed})

    def _execute(self, statement: Statement, namespace: dict[str, Any]) -> bool:
        try:
            if isinstance(statement.code, SyntaxError):
                raise statement.code
            exec(statement.code, namespace)
        except BaseException as error:
            self.failures.update(dict.fromkeys(statement.binds, error))
            return False
        finally:
            namespace.update(self.borrowed)
        return True

    def _note_broken(self, script: Script, namespace: dict[str, Any]) -> None:
        for problem in script.problems:
            error = SyntaxError(problem.text, (problem.place.cell_name, problem.place.line, 0, ""))
            for name in problem.functions:
                if script.kind_of(name) == "broken" and name not in self.borrowed:
                    self.failures[name] = error
                    namespace.pop(name, None)  # its stub

    def _skipped_state(self, script: Script, names: set[str], namespace: dict[str, Any]) -> bool:
        inert = (s in self._done or s.is_import or s.is_definition for s in script.statements)
        if all(inert):
            return False
        if names & script.rebound:
            return True
        values = (namespace[name] for name in names if name in namespace)
        if any(not callable(value) and not isinstance(value, _IMMUTABLE) for value in values):
            return True
        return script.binds_indirectly

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        top, last = name.partition(".")[0], name.rpartition(".")[2]
        if not level and (top in sys.stdlib_module_names or top in self.library.packages):
            return __import__(name, globals, locals, fromlist)
        if top in _PLOTTING:
            return _Inert()
        own = {*self.library.by_module, *self.library.units}
        self._imports_whole_modules |= not (last in own and fromlist)
        if last in own and (fromlist or top == last):
            self.modules.add(last)
            return _OwnModule(self, last)
        if level or last in own or own.intersection(fromlist or ()):
            return _OwnFolder(self)
        raise Unavailable(top)

    def imported(self, module: str, name: str) -> Any:
        self._fetched.add(name)
        if name in self.borrowed:
            return self.borrowed[name]
        file = self.library.provider(module, name)
        if file is not None:
            return self.value(file, name)
        if module in self.library.units:
            return _unwritten(name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _OwnModule:
    """One of the learner's files, which loads each name when it is asked for."""

    def __init__(self, loader: Loader, module: str) -> None:
        self.__loader = loader
        self.__name__ = module

    def __getattr__(self, name: str) -> Any:
        loader, module = self.__loader, self.__name__
        if name == "__all__":
            return [each for each in loader.mentioned if loader.library.provider(module, each)]
        if name.startswith("__"):
            raise AttributeError(name)
        self.__dict__[name] = loader.imported(module, name)
        return self.__dict__[name]


class _OwnFolder:
    def __init__(self, loader: Loader) -> None:
        self.__loader = loader

    def __getattr__(self, name: str) -> _OwnModule:
        return _OwnModule(self.__loader, name)


class _Inert:
    """Stands in for a plotting library, so that a plot inside an answer costs nothing."""

    __all__: tuple[str, ...] = ()

    def _itself(self, *args: Any, **kwargs: Any) -> "_Inert":
        return self

    __getattr__ = __call__ = __getitem__ = __setitem__ = __enter__ = _itself

    def __exit__(self, *error: object) -> None:
        pass

    def __iter__(self) -> Iterator["_Inert"]:
        return iter((self, self))  # fig, ax = plt.subplots()


def _unwritten(name: str) -> Callable[..., NoReturn]:
    def missing(*args: Any, **kwargs: Any) -> NoReturn:
        raise Unwritten(name)

    return missing


def _contains(source: Source, name: str) -> bool:
    return any(name in code for _, code in source.cells)
