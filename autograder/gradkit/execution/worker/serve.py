"""A worker's life: answer the judge's requests until the channel closes."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gradkit.execution.channel import Channel
from gradkit.execution.policy import Policy
from gradkit.execution.worker import calling
from gradkit.execution.worker.commentary import following
from gradkit.execution.worker.loader import Library, Loader, Unwritten
from gradkit.records import wire
from gradkit.records.messages import (
    Ask,
    Invocation,
    Load,
    Printed,
    Raised,
    Ready,
    Request,
    Returned,
    Run,
    Search,
    Target,
)
from gradkit.support.printable import printable

if TYPE_CHECKING:
    from gradkit.execution.worker.editing import Editor


class _Loaded(NamedTuple):
    loader: Loader
    function: Callable[..., Any]


class Server:
    def __init__(self, read_fd: int, write_fd: int, policy: Policy) -> None:
        self.channel = Channel(read_fd, write_fd, Request)
        self.policy = policy
        self.library = Library(Load([], [], []), ())
        self.loaded: dict[Target, _Loaded] = {}
        self.editor: Editor | None = None

    def serve(self) -> None:
        while True:
            self.answer(self.channel.receive())

    def answer(self, request: Load | Run) -> None:
        calling.fresh_surroundings(self.policy.output_bytes)
        calling.seed_everything()
        if isinstance(request, Load):
            self.library = Library(request, self.policy.packages)
            self.channel.send(self.library.look_for(request.wanted))
        else:
            self.run(request)

    def run(self, request: Run) -> None:
        if request.target not in self.loaded:
            self.loaded[request.target] = self.load(request.target)
        loaded = self.loaded[request.target]
        if request.search:
            self.search(loaded.function, request, request.search)
            return
        uses = [name for name in request.prerequisites if loaded.loader.uses(name)]
        self.channel.send(Ready(uses, loaded.loader.skipped_state, sorted(loaded.loader.modules)))
        for invocation in request.invocations:
            self.channel.send(self.call(loaded, invocation, request))

    def search(self, function: Callable[..., Any], request: Run, search: Search) -> None:
        from gradkit.execution.worker.editing import Editor

        if not (self.editor and self.editor.function is function and self.editor.parts):
            self.editor = Editor(
                function, self.library.cells, search.failing, request.prerequisites
            )
        self.channel.send(Ready([], False, [], survey=self.editor.survey(search)))
        for call in zip(request.invocations, search.edits, search.max_steps, strict=True):
            self.channel.send(self.editor.call(*call))

    def load(self, target: Target) -> _Loaded:
        loader = Loader(self.library, {name: partial(self.ask, name) for name in target.borrowed})
        try:
            function = loader.value(target.file, target.function, target.whole_file)
            if not callable(function):
                raise Unwritten(target.function)
        except BaseException as error:
            function = partial(_raise, error)
        return _Loaded(loader, function)

    def call(self, loaded: _Loaded, invocation: Invocation, request: Run) -> Returned | Raised:
        output = calling.fresh_surroundings(self.policy.output_bytes)
        if request.live:
            output.listener = lambda text: self.channel.send(Printed(printable(text)))
        reply: Returned | Raised
        try:
            if request.profile:
                reply = calling.invoke_profiled(loaded.function, invocation, self.library.cells)
            else:
                with following(loaded.function, request.followed):
                    reply = calling.invoke(loaded.function, invocation, request.watch_arguments)
        except BaseException as error:
            # A name is undefined because its statement failed: that failure is the news.
            cause = isinstance(error, NameError) and loaded.loader.failures.get(error.name or "")
            reply = calling.describe(cause or error, self.library.cells)
        output.listener = None
        reply.printed = printable(output.start)
        return reply

    def ask(self, function: str, /, *args: Any, **kwargs: Any) -> Any:
        def sendable(value: Any) -> Any:
            is_generator = isinstance(value, np.random.Generator)
            return wire.Rng(int(value.integers(2**62))) if is_generator else value

        named = {name: sendable(value) for name, value in kwargs.items()}
        self.channel.send(Ask(function, wire.pack([list(map(sendable, args)), named])))
        answer = self.channel.receive()
        if answer.value is None:
            raise ValueError(f"{function} does not accept these arguments")
        return wire.unpack(answer.value)


def _raise(error: BaseException, *args: Any) -> None:
    raise error
