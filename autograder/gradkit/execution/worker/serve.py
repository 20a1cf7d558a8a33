"""A worker's life: answer the judge's requests until the channel closes."""

import math
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from gradkit.execution.channel import Line
from gradkit.execution.loading.execution import Site, Unwritten
from gradkit.execution.loading.library import Library
from gradkit.execution.loading.loader import Loaded, Loader
from gradkit.execution.policy import Policy
from gradkit.execution.worker import calling
from gradkit.execution.worker.commentary import following
from gradkit.execution.worker.variables import VariableReader
from gradkit.execution.worker.watching import Watcher
from gradkit.records import wire
from gradkit.records.messages import (
    Ask,
    Invocation,
    Load,
    Obstacle,
    Printed,
    Raised,
    Ready,
    Returned,
    Run,
    RunCell,
    Search,
)
from gradkit.support.printable import printable

if TYPE_CHECKING:
    from gradkit.execution.worker.editing import Editor

_DEMO_SECONDS = 0.25  # for all of a submission's demos together
_TRACING_SLOWDOWN = 2


class Server:
    def __init__(self, channel: Line, policy: Policy) -> None:
        self.channel = channel
        self.policy = policy
        self.loader = self._loader_for(Load([], [], []))
        self.editor: Editor | None = None
        self.watcher: Watcher | None = None  # of the call that is running, if it is watched

    def serve(self) -> None:
        while True:
            request = self.channel.receive()
            if isinstance(request, RunCell):
                from gradkit.execution.worker.notebook.kernel import run_cell

                self.channel.send(run_cell(request))
            else:
                self.answer(request)

    def answer(self, request: Load | Run) -> None:
        calling.fresh_surroundings(math.inf)  # what a file prints as it loads is dropped
        calling.seed_everything()
        if isinstance(request, Load):
            self.loader = self._loader_for(request)
            library = self.loader.library
            found = library.look_for(request.wanted)
            for group, functions in request.fingerprinted.items():
                from gradkit.execution.loading.fingerprint import fingerprint

                found.fingerprints[group] = fingerprint(library, functions)
            self.channel.send(found)
        else:
            self.run(request)

    def _loader_for(self, load: Load) -> Loader:
        site = Site(
            folder=os.devnull if load.is_private else self.policy.scratch,
            is_scratch=not load.is_private,
            statement_seconds=_TRACING_SLOWDOWN * self.policy.cpu_seconds,
            demo_seconds=_DEMO_SECONDS if load.runs_demos else 0,
        )
        return Loader(Library(load), site, partial(self._lent, load))

    def _lent(self, load: Load, name: str) -> Any:
        if name not in load.lent_code:
            return partial(self.ask, name)
        scope: dict[str, Any] = {"__name__": __name__}  # dataclasses look their module up
        exec(load.lent_code[name], scope)
        return scope[name]

    def run(self, request: Run) -> None:
        target = request.target
        if target.file in self.loader.library.units:
            file = self.loader.library.provider(target.file, target.function)
            target = replace(target, file=file or next(iter(self.loader.library.sources)))
        loaded = self.loader.load(target)
        if request.search:
            self.search(loaded, request, request.search)
            return
        uses = [name for name in request.prerequisites if loaded.uses(name)]
        ready = Ready(uses, loaded.modules, self._obstacle(loaded))
        if target.whole_file:
            ready.is_nothing_new = loaded is self.loader.load(replace(target, whole_file=False))
            ready.rebindings = self.loader.rebindings(target)
        self.channel.send(ready)
        with loaded.execution.active():
            for invocation in request.invocations:
                self.channel.send(self.call(loaded, invocation, request))

    def _obstacle(self, loaded: Loaded) -> Obstacle | None:
        for statement, error in loaded.failed_statements():
            if found := calling.describe(error, self.loader.library.cells).obstacle:
                return replace(found, place=found.place or statement.place)
        return None

    def search(self, loaded: Loaded, request: Run, search: Search) -> None:
        from gradkit.execution.worker.editing import Editor

        function, cells = loaded.value, self.loader.library.cells
        with loaded.execution.active():
            if not (self.editor and self.editor.function is function and self.editor.parts):
                self.editor = Editor(function, cells, search.failing, request.prerequisites)
            editor = self.editor.after(search.kept)
            self.channel.send(Ready([], [], survey=editor.survey(search)))
            for call in zip(request.invocations, search.edits, search.max_steps, strict=True):
                self.channel.send(editor.call(*call))

    def call(self, loaded: Loaded, invocation: Invocation, request: Run) -> Returned | Raised:
        cells = self.loader.library.cells
        output = calling.fresh_surroundings(self.policy.output_bytes)
        if request.live:
            output.listener = lambda text: self.channel.send(Printed(printable(text)))
        self.watcher = None
        reader = VariableReader(cells) if invocation.reports_variables else None
        reply: Returned | Raised
        try:
            if not callable(loaded.value):
                raise loaded.error or Unwritten(request.target.function)
            function = partial(_spread, loaded.value) if request.spread else loaded.value
            if request.profile:
                reply = calling.invoke_profiled(function, invocation, cells)
            elif request.followed or invocation.watched or reader:
                watcher = self.watcher = Watcher(cells, request.prerequisites)
                with (
                    following(function, request.followed),
                    watcher.watching(invocation.watched),
                    reader or nullcontext(),
                ):
                    reply = calling.invoke(function, invocation, request.watch_arguments)
                reply.called = watcher.seen
            else:
                reply = calling.invoke(function, invocation, request.watch_arguments)
        except BaseException as error:
            reply = calling.describe(loaded.execution.cause_of(error), cells)
        output.listener = None
        if reader:
            reply.variables = reader.packed(invocation.max_bytes // 2)
        reply.printed = printable(output.start)
        return reply

    def ask(self, function: str, /, *args: Any, **kwargs: Any) -> Any:
        def sendable(value: Any) -> Any:
            is_generator = isinstance(value, np.random.Generator)
            return wire.Rng(int(value.integers(2**62))) if is_generator else value

        if self.watcher:
            self.watcher.note(function, sys._getframe(1))
        named = {name: sendable(value) for name, value in kwargs.items()}
        self.channel.send(Ask(function, wire.pack([list(map(sendable, args)), named])))
        answer = self.channel.receive()
        if answer.value is None:
            raise ValueError(f"{function} does not accept these arguments")
        return wire.unpack_real(answer.value)


def _spread(function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    """A learner may have chosen these, so a `wire.Code` among them is never run."""

    def real(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: real(item) for key, item in value.items()}
        return np.random.default_rng(value.seed) if isinstance(value, wire.Rng) else value

    return function(*map(real, args), **real(kwargs))
