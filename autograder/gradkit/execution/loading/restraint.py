"""Keeps a file's top-level statements short, and away from the machine's other files."""

import dis
import math
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import Any

_EMPTY_LOOP = bytes([dis.opmap["JUMP_BACKWARD"], 1])
_WRITING = os.O_WRONLY | os.O_RDWR
_FILE_EVENTS = ("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree", "os.rename")
_OUTSIDE_EVENTS = frozenset(
    {"os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.startfile"}
    | {"subprocess.Popen", "socket.connect", "socket.getaddrinfo", "webbrowser.open"}
)
_only_writable: list[str] = []  # while a statement runs


class Unfinished(BaseException):
    """A statement ran out of time."""


def trace_empty_loops(frame: FrameType) -> None:
    """In Python 3.11 `while True: pass` never starts a line, so it needs "opcode" events."""
    frame.f_trace_opcodes = _EMPTY_LOOP in frame.f_code.co_code


@contextmanager
def time_limit(seconds: float, own_files: Collection[str]) -> Iterator[None]:
    """Stops only between lines of the learner's code, so no library is left half imported."""
    if seconds == math.inf:
        yield
        return
    deadline = time.process_time() + seconds
    next_look = time.monotonic() + seconds  # that clock is much quicker to read

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal next_look
        if event in ("line", "opcode") and time.monotonic() > next_look:
            left = deadline - time.process_time()
            if left <= 0:
                sys.setprofile(trace_again)
                raise Unfinished
            next_look = time.monotonic() + left
        return on_line

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename not in own_files:
            return None
        trace_empty_loops(frame)
        return on_line

    def trace_again(frame: FrameType, event: str, argument: Any) -> None:
        """Raising ends the tracing, and a bare `except:` would then let the loop go on."""
        caller: FrameType | None = frame
        while caller:
            if caller.f_code.co_filename in own_files:
                sys.settrace(on_call)
                caller.f_trace = on_line
            caller = caller.f_back

    tracer, profiler = sys.gettrace(), sys.getprofile()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.setprofile(profiler)
        sys.settrace(tracer)


@contextmanager
def writing_only_in(folder: str) -> Iterator[None]:
    """`check` has no sandbox, and a demo that was cut short must not save over real results."""
    _listen()
    _only_writable.append(os.path.realpath(folder) + os.sep)
    try:
        yield
    finally:
        _only_writable.pop()


@cache
def _listen() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _only_writable:
        return
    if event in _OUTSIDE_EVENTS:
        raise PermissionError(f"{event} is not allowed while a file is loaded")
    if event in _FILE_EVENTS or (event == "open" and arguments[2] & _WRITING):
        for path in arguments[: 2 if event == "os.rename" else 1]:
            if isinstance(path, int) or path == os.devnull:
                continue
            if not (os.path.realpath(os.fsdecode(path)) + os.sep).startswith(_only_writable[-1]):
                raise PermissionError(f"{path} cannot be changed while a file is loaded")
