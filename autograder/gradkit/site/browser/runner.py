"""The runner for a browser. A worker shares the judge's interpreter, so it is only for `check`."""

import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from typing import Any

import numpy as np
from msgspec import msgpack

from gradkit.course import Course
from gradkit.execution import scratch
from gradkit.execution.policy import Policy
from gradkit.execution.runner import Lender, Watch, WorkerLost
from gradkit.execution.worker import calling
from gradkit.execution.worker.serve import Server
from gradkit.records.messages import (
    Answer,
    CallResult,
    Definitions,
    Load,
    Message,
    Raised,
    Ready,
    Response,
    Run,
    Stopped,
)
from gradkit.site.browser.alarm import Alarm, OutOfTime

SLOWDOWN = 2  # WebAssembly is slower, and a right answer must not run out of time for that
# NumPy's own integers have 32 bits here, and 64 where work is graded.
_NARROW_INTEGERS = re.compile(
    r"out of bounds for int32|too large to convert to C long"
    r"|from dtype\('int64'\) to dtype\('int32'\) according to the rule 'safe'"
)
_DECODER = msgpack.Decoder(Response)


class BrowserRunner:
    def __init__(self, course: Course, alarm: Alarm) -> None:
        limits = course.settings.limits
        self.alarm = alarm
        self.idle_seconds = limits.idle_seconds
        self.short_of_bits: set[str] = set()  # functions that met the limit of 32-bit integers
        self.policy = Policy(
            sandboxed=False,
            scratch=tempfile.mkdtemp(),
            memory_bytes=limits.memory_mb * 2**20,
            output_bytes=limits.output_mb * 2**20,
            scratch_bytes=limits.scratch_mb * 2**20,
            cpu_seconds=SLOWDOWN * limits.cpu_seconds,
            packages=limits.packages,
        )
        calling.seed_default_generators()
        calling.stand_in_for_notebook_tools()

    def worker(self, load: Load) -> "BrowserWorker":
        return BrowserWorker(load, self)

    def close(self) -> None:
        scratch.empty(self.policy.scratch)


class BrowserWorker:
    """It is also its server's line to the judge. A kit lends nothing and follows no call."""

    def __init__(self, load: Load, runner: BrowserRunner) -> None:
        self.load = load
        self.runner = runner
        self.policy = runner.policy
        self.alarm = runner.alarm
        self.ready: Ready | None = None
        self._server: Server | None = None
        self._replies: list[Any] = []
        self._seconds = self._idle = 0.0  # for each call of the current request

    def start(self) -> Definitions:
        scratch.empty(self.policy.scratch)
        self._server = Server(self, self.policy)
        watch = Watch(self.policy.cpu_seconds, self.runner.idle_seconds)
        (reply,) = self._exchange(self._server, self.load, watch)
        if isinstance(reply, Stopped):
            raise WorkerLost(reply)
        return reply

    def run(
        self, request: Run, allowance: Callable[[], Watch], lender: Lender | None = None
    ) -> Iterator[CallResult]:
        if self._server is None:
            self.start()
        assert self._server
        replies = self._exchange(self._server, request, allowance())
        if any(is_short_of_bits(each) for each in replies):
            self.runner.short_of_bits.add(request.target.function)
        self.ready = replies.pop(0) if isinstance(replies[0], Ready) else None
        yield from replies

    def run_timed(
        self, request: Run, watch: Watch, lender: Lender | None = None
    ) -> tuple[CallResult, float]:
        started = time.monotonic()
        (outcome,) = self.run(request, lambda: watch, lender)
        return outcome, time.monotonic() - started

    def close(self) -> None:
        self._server = None

    def send(self, message: Message) -> None:
        if self.alarm.rung_for:  # the server has taken the alarm for the answer's own exception
            raise OutOfTime
        self._replies.append(_DECODER.decode(msgpack.encode(message)))
        self.alarm.allow(SLOWDOWN * self._seconds, self._idle)

    def receive(self) -> Answer:
        return Answer(None)

    def _exchange(self, server: Server, request: Load | Run, watch: Watch) -> list[Any]:
        seconds, idle = watch.cpu_seconds, watch.idle_seconds
        self._replies, self._seconds, self._idle = [], seconds, idle
        loading = SLOWDOWN * seconds + 4 * self.policy.cpu_seconds  # it limits statements itself
        try:
            own_files = server.loader.library.cells
            with restoring(self.policy.scratch), self.alarm.limiting(own_files, loading, idle):
                server.answer(request)
        except OutOfTime:
            self.close()
            is_idle = self.alarm.rung_for == "idle"
            self._replies.append(Stopped("idle", idle) if is_idle else Stopped("cpu", seconds))
        return self._replies


def is_short_of_bits(reply: object) -> bool:
    return isinstance(reply, Raised) and bool(_NARROW_INTEGERS.search(reply.text))


@contextmanager
def restoring(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Runs the block in `folder`, and undoes the settings that learners' code often changes."""
    streams, limit = (sys.stdin, sys.stdout, sys.stderr), sys.getrecursionlimit()
    try:
        with chdir(folder), np.printoptions(), np.errstate():
            yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
        sys.setrecursionlimit(limit)
