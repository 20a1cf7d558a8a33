"""The runner for a browser. A worker shares the judge's interpreter, so it is only for `check`."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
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
    Ready,
    Response,
    Run,
    Stopped,
)
from gradkit.site.browser.alarm import Alarm, OutOfTime

SLOWDOWN = 2  # WebAssembly is slower, and a right answer must not run out of time for that
_DECODER = msgpack.Decoder(Response)


class BrowserRunner:
    def __init__(self, course: Course, alarm: Alarm) -> None:
        limits = course.settings.limits
        self.alarm = alarm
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
        return BrowserWorker(load, self.policy, self.alarm)

    def close(self) -> None:
        scratch.empty(Path(self.policy.scratch))


class BrowserWorker:
    """It is also its server's line to the judge. A kit lends nothing and follows no call."""

    def __init__(self, load: Load, policy: Policy, alarm: Alarm) -> None:
        self.load = load
        self.policy = policy
        self.alarm = alarm
        self.ready: Ready | None = None
        self._server: Server | None = None
        self._replies: list[Any] = []
        self._seconds = 0.0  # for each call of the current request

    def start(self) -> Definitions:
        scratch.empty(Path(self.policy.scratch))
        self._server = Server(self, self.policy)
        (reply,) = self._exchange(self._server, self.load, self.policy.cpu_seconds)
        if isinstance(reply, Stopped):
            raise WorkerLost(reply)
        return reply

    def run(
        self, request: Run, allowance: Callable[[], Watch], lender: Lender | None = None
    ) -> Iterator[CallResult]:
        if self._server is None:
            self.start()
        assert self._server
        replies = self._exchange(self._server, request, allowance().cpu_seconds)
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
        if self.alarm.has_rung:  # the server has taken the alarm for the answer's own exception
            raise OutOfTime
        self._replies.append(_DECODER.decode(msgpack.encode(message)))
        self.alarm.signal_in(SLOWDOWN * self._seconds)

    def receive(self) -> Answer:
        return Answer(None)

    def _exchange(self, server: Server, request: Load | Run, seconds: float) -> list[Any]:
        self._replies, self._seconds = [], seconds
        loading = SLOWDOWN * seconds + 4 * self.policy.cpu_seconds  # it limits statements itself
        try:
            own_files = server.loader.library.cells
            with restoring(self.policy.scratch), self.alarm.limiting(own_files, loading):
                server.answer(request)
        except OutOfTime:
            self.close()
            self._replies.append(Stopped("cpu", seconds))
        return self._replies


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
