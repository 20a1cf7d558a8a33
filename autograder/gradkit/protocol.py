"""What the judge and a worker say to each other. Values inside are packed by `gradkit.wire`."""

import os
from typing import Any

from msgspec import Struct, msgpack


class Message(Struct, tag=True, array_like=True):
    pass


class Source(Struct, array_like=True):
    """A script or notebook. A cell is its place, as tracebacks show it, and its code."""

    name: str
    cells: list[tuple[str, str]]


class Load(Message):
    sources: list[Source]
    wanted: list[str]  # the functions to look for
    units: list[str]  # module names that stand for "wherever the learner defined it"


class Definition(Struct, array_like=True):
    file: str
    kind: str  # "function", "assignment", "stub" or "broken"


class SyntaxProblem(Struct, array_like=True):
    file: str
    place: str
    line: int
    text: str
    functions: list[str]  # those that it makes unreadable


class Survey(Message):
    definitions: dict[str, list[Definition]]
    problems: list[SyntaxProblem]


class Target(Struct, frozen=True, array_like=True):
    """A function, and the way to load it."""

    function: str
    file: str
    borrowed: tuple[str, ...] = ()  # prerequisites that the judge answers
    whole_file: bool = False


class Invocation(Struct, array_like=True):
    arguments: bytes
    max_bytes: int
    times: int = 1
    afresh: bool = False


class Run(Message):
    """Answered by `Ready`, then by a `Returned` or `Raised` for each invocation."""

    target: Target
    invocations: list[Invocation]
    prerequisites: tuple[str, ...] = ()
    watch_arguments: bool = True
    profile: bool = False


class Ready(Message):
    uses: list[str]  # the prerequisites that the function mentions
    skipped_state: bool  # a statement that did not run might have changed what it reads
    modules: list[str]  # the learner's own that it imported


class Returned(Message):
    values: list[bytes]
    changed: list[int] = []  # positions of the arguments that were changed in place
    float_errors: list[str] = []
    printed: str = ""
    profile: dict[str, float] = {}


class Raised(Message):
    kind: str  # a built-in exception's name, or one of the worker's own
    text: str = ""
    place: str = ""
    line: int = 0
    function: str = ""  # the learner's innermost one
    shapes: dict[str, list[int]] = {}
    printed: str = ""


class Ask(Message):
    """A call of a borrowed prerequisite."""

    function: str
    arguments: bytes  # (args, kwargs)


class Answer(Message):
    value: bytes | None  # None when the reference refused the arguments


Request = Load | Run | Answer
Response = Survey | Ready | Returned | Raised | Ask


class Oversized(Exception):
    """The other side announced a message larger than the limit."""


class Channel:
    """Length-prefixed messages over a pair of file descriptors."""

    def __init__(self, read_fd: int, write_fd: int, incoming: Any) -> None:
        self.reader = open(read_fd, "rb", closefd=False)  # noqa: SIM115
        self.write_fd = write_fd
        self.decoder = msgpack.Decoder(incoming)

    def send(self, message: Message) -> None:
        body = msgpack.encode(message)
        rest = memoryview(len(body).to_bytes(4, "big") + body)
        while rest:
            rest = rest[os.write(self.write_fd, rest) :]

    def receive(self, max_bytes: int = 2**32) -> Any:
        size = int.from_bytes(self._read(4), "big")
        if size > max_bytes:
            raise Oversized
        return self.decoder.decode(self._read(size))

    def _read(self, size: int) -> bytes:
        data = self.reader.read(size)
        if len(data) < size:
            raise EOFError
        return data
