"""Runs a file's statements one by one, so that a broken one costs only what it would bind."""

import importlib
import math
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

import numpy as np
from msgspec import Struct

from gradkit.execution.loading.library import Library, Plan
from gradkit.execution.loading.restraint import Unfinished, time_limit, writing_only_in
from gradkit.source.script import Script, tried_imports
from gradkit.source.statement import Statement

Borrowed = Mapping[str, Callable[..., Any]]


class Unwritten(Exception):
    """A function that no file of the submission defines. Its text is the function's name."""


class Site(Struct):
    """Where one submission is loaded, and for how long. By default, in the learner's own kernel."""

    folder: str
    is_scratch: bool = False  # the files are to be written there
    statement_seconds: float = math.inf  # for each that may matter
    demo_seconds: float = 0  # what is left for all others together
    unfinished: set[Statement] = set()


class Execution:
    """The state that running some of a submission's statements has made."""

    def __init__(self, library: Library, site: Site, borrowed: Borrowed) -> None:
        self.library = library
        self.site = site
        self.borrowed = borrowed
        self.errors: dict[Statement, BaseException] = {}
        self.failures: dict[str, BaseException] = {}  # why a name was never bound
        self.hidden_errors: dict[Statement, BaseException] = {}  # that a function will catch
        self.cut_off: list[tuple[Script, Statement]] = []  # demos that did not run to their end
        self._settings: tuple[Any, list[Any], int] | None = None

    @contextmanager
    def active(self) -> Iterator[None]:
        """Its functions are loaded and called in here, under the settings that its files chose."""
        outer_limit = sys.getrecursionlimit()
        modes, filters, limit = self._settings or (np.geterr(), warnings.filters, outer_limit)
        with np.errstate(**modes), warnings.catch_warnings():
            warnings.filters[:] = filters  # type: ignore[index]
            sys.setrecursionlimit(limit)
            try:
                yield
            finally:
                sys.setrecursionlimit(outer_limit)

    def keep_settings(self) -> None:
        self._settings = np.geterr(), list(warnings.filters), sys.getrecursionlimit()

    def import_libraries(self, plan: Plan) -> None:
        """Now, or an import inside a function would count against its first call's time."""
        statements = (each for needs in plan.values() for each in needs.statements)
        mentioned = set[str]().union(*(needs.mentioned for needs in plan.values()))
        for statement, imported in ((each, one) for each in statements for one in each.import_list):
            is_standard = imported.parts[0] in sys.stdlib_module_names
            if not is_standard and not self.library.may_be_own(imported):
                try:
                    names = [imported.name] if imported.name else []
                    __import__(".".join(imported.parts), fromlist=names)
                    if self.site.statement_seconds < math.inf:
                        _import_lazy_parts(imported.parts[0], {*mentioned, *imported.parts, *names})
                except Exception as error:  # the statement itself will meet it, but may hide it
                    if statement.is_definition and statement.tries_to_import:
                        self.hidden_errors[statement] = error

    def run_file(self, script: Script, statements: list[Statement], scope: dict[str, Any]) -> None:
        exercises = script.sources_of.keys() & (self.library.wanted or script.sources_of)
        functions: dict[str, Any] = {}
        scope.update(self.borrowed)
        for statement in statements:
            self._attempt(script, statement, scope)
            for each in tried_imports(statement):
                if each.binds - scope.keys():
                    self._attempt(script, each, scope)
            functions |= {name: scope[name] for name in exercises if callable(scope.get(name))}
        for statement in statements:  # it may only have come before a cell that it depends on
            if isinstance(self.errors.get(statement), NameError) and statement.binds - scope.keys():
                self._attempt(script, statement, scope)
        for name, function in functions.items():
            if not callable(scope.get(name)):  # a demo's `accuracy = accuracy(...)`
                scope[name] = function
        for problem in script.problems:
            error = SyntaxError(problem.text, (problem.place.cell_name, problem.place.line, 0, ""))
            for name in problem.functions:
                if script.kind_of(name) == "broken" and name not in self.borrowed:
                    self.failures[name] = error
                    scope.pop(name, None)  # its stub

    def _attempt(self, script: Script, statement: Statement, scope: dict[str, Any]) -> None:
        self.errors.pop(statement, None)
        try:
            self.run_statement(script, statement, scope)
        except BaseException as error:
            if isinstance(error, Unfinished):
                self.site.unfinished.add(statement)
                error.__traceback__ = None
            if self.passes_on(statement, error):
                raise
            cause = self._cause(statement, error)
            self.errors[statement] = cause
            self.failures.update(dict.fromkeys(statement.binds, cause))
        finally:
            scope.update(self.borrowed)

    def _cause(self, statement: Statement, error: BaseException) -> BaseException:
        if type(error) is ImportError and statement.is_import:
            imported = statement.import_list[0]
            module = imported.parts[-1]
            if self.library.is_supplied(module):  # the learner's own copy may have had that name
                error = ModuleNotFoundError(str(error), name=module)
            return self.failures.get(imported.name, error)
        return self.cause_of(error)

    def cause_of(self, error: BaseException) -> BaseException:
        """A name is missing because its statement failed: that failure is the news."""
        if isinstance(error, NameError):
            return self.failures.get(error.name or "") or self.failures.get("*") or error
        if isinstance(error, AttributeError) and type(error.obj) is type(sys):
            module = error.obj.__name__.rpartition(".")[2]
            if self.library.is_supplied(module):
                return ModuleNotFoundError(str(error), name=module)
            is_own = module in self.library.own_names
            return self.failures.get(error.name or "", error) if is_own else error
        return error

    def passes_on(self, statement: Statement, error: BaseException) -> bool:
        """Whether the error ends the file, as it would in Python."""
        return isinstance(error, KeyboardInterrupt) and self.site.statement_seconds == math.inf

    def run_statement(self, script: Script, statement: Statement, scope: dict[str, Any]) -> None:
        self.execute(statement, scope, self.site.statement_seconds)

    def execute(self, statement: Statement, scope: dict[str, Any], seconds: float) -> None:
        if isinstance(statement.code, SyntaxError):
            raise statement.code
        if statement.is_passive:
            exec(statement.code, scope)
            return
        if statement in self.site.unfinished:
            raise Unfinished
        with ExitStack() as limits:
            if self.site.is_scratch:
                limits.enter_context(writing_only_in(self.site.folder))
            limits.enter_context(time_limit(seconds, self.library.cells))
            exec(statement.code, scope)

    def execute_demo(self, statement: Statement, scope: dict[str, Any]) -> None:
        started, left = time.process_time(), self.site.demo_seconds
        try:
            self.execute(statement, scope, left)
        finally:
            self.site.demo_seconds = left - (time.process_time() - started)


def _import_lazy_parts(library: str, mentioned: set[str]) -> None:
    """These load only when they are first used, which can take as long as a call may."""
    if library == "scipy":
        __import__(library, fromlist=sorted(mentioned.intersection(dir(sys.modules[library]))))
    if library == "torch" and "optim" in mentioned:
        # An optimiser imports the compiler, which insists on a folder that it may write in.
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.curdir
        importlib.import_module("torch._dynamo")


def unwritten(name: str) -> Callable[..., NoReturn]:
    def missing(*args: Any, **kwargs: Any) -> NoReturn:
        raise Unwritten(name)

    return missing
