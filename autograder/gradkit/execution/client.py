"""The judge's handle on a worker. Nothing that comes back is trusted."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import DecodeError
from msgspec.structs import replace

from gradkit.execution.channel import Channel, Oversized
from gradkit.execution.launcher import Launcher, Process
from gradkit.execution.runner import Lender, Watch, WorkerLost
from gradkit.execution.watchdog import Watchdog, cpu_seconds
from gradkit.records.messages import (
    Answer,
    Ask,
    CallResult,
    Definitions,
    Load,
    Message,
    Printed,
    Raised,
    Ready,
    Response,
    Returned,
    Run,
    Stopped,
)

_OUTCOMES = (Returned, Raised)
_ENVELOPE_BYTES = 65_536
_DEFINITIONS_BYTES = 2**22
_PARSING_SECONDS = 20
_LOADING_SECONDS = 10  # for importing libraries, beyond the time of a call
_SETTLING_SECONDS = 0.0003  # the kernel adds up a process's time when it goes to sleep


class WorkerProcess:
    """One set of files in a process of their own, which is replaced whenever it is lost."""

    def __init__(self, launcher: Launcher, watchdog: Watchdog, load: Load) -> None:
        self.launcher = launcher
        self.watchdog = watchdog
        self.load = load
        self.ready: Ready | None = None  # of the latest run, if it got that far
        self._process: Process | None = None
        self._cpu_reading: float | None = None
        self._is_spent = False

    def start(self) -> Definitions:
        self.close()
        self._is_spent = False
        self._process = process = self.launcher.start()
        self._channel = Channel(process.read_fd, process.write_fd, Response)
        watch = Watch(_PARSING_SECONDS, _PARSING_SECONDS)
        return self._exchange(self.load, Definitions, watch, _DEFINITIONS_BYTES)

    def close(self) -> int:
        process, self._process, self._cpu_reading = self._process, None, None
        if process is None:
            return 0
        self.watchdog.release(process.pid)
        return process.end()

    def run(
        self, request: Run, allowance: Callable[[], Watch], lender: Lender | None = None
    ) -> Iterator[CallResult]:
        self.ready = self._cpu_reading = None
        try:
            self.ready = self._prepare(request, allowance(), lender)
            for invocation in request.invocations:
                size = invocation.max_bytes * invocation.times + _ENVELOPE_BYTES
                reply = self._exchange(None, _OUTCOMES, allowance(), size, lender)
                self._is_spent |= isinstance(reply, Raised) and reply.kind == "MemoryError"
                yield reply
        except WorkerLost as lost:
            yield lost.stopped

    def _prepare(self, request: Run, watch: Watch, lender: Lender | None) -> Ready:
        """The worker limits each statement itself. A demo that ends it is left out from then on."""
        self._ensure_running()
        if request.search:  # it calls the answer before it is ready
            return self._exchange(request, Ready, watch, _ENVELOPE_BYTES, lender)
        loading = Watch(watch.cpu_seconds + _LOADING_SECONDS, watch.idle_seconds)
        try:
            return self._exchange(request, Ready, loading, _ENVELOPE_BYTES, lender)
        except WorkerLost as lost:
            if not self.load.runs_demos:
                is_limit = lost.stopped.cause == "cpu"
                raise WorkerLost(Stopped("cpu", watch.cpu_seconds)) if is_limit else lost from None
        self.load = replace(self.load, runs_demos=False)
        return self._prepare(request, watch, lender)

    def run_timed(
        self, request: Run, watch: Watch, lender: Lender | None = None
    ) -> tuple[CallResult, float]:
        try:
            self._ensure_running()
        except WorkerLost as lost:
            return lost.stopped, 0
        assert self._process
        pid = self._process.pid
        before = self._cpu_reading or cpu_seconds(pid)
        (outcome,) = self.run(request, lambda: watch, lender)
        if isinstance(outcome, Stopped):
            return outcome, 0
        if self._process.pid != pid:  # it was replaced while loading
            pid, before = self._process.pid, 0
        time.sleep(_SETTLING_SECONDS)
        self._cpu_reading = cpu_seconds(pid)
        return outcome, self._cpu_reading - before

    def _ensure_running(self) -> None:
        # One exercise's leftover files or memory must not cost another.
        if self._process is None or self._is_spent or self.watchdog.scratch_is_full():
            self.start()

    def _exchange(
        self,
        request: Message | None,
        expected: Any,
        watch: Watch,
        max_bytes: int,
        lender: Lender | None = None,
    ) -> Any:
        assert self._process
        pid = self._process.pid
        self.watchdog.watches[pid] = watch
        if lender:  # a prerequisite may be handed all of the function's own arguments
            max_bytes = max(max_bytes, self.launcher.policy.memory_bytes // 8)
        try:
            if request:
                self._channel.send(request)
            reply = self._channel.receive(max_bytes)
            while True:
                if lender and isinstance(reply, Ask):
                    self._channel.send(Answer(lender(reply)))
                elif watch.on_print and isinstance(reply, Printed):
                    watch.on_print(reply.text)
                else:
                    break
                reply = self._channel.receive(max_bytes)
        except (EOFError, OSError):
            status = self.close()
            limit = watch.cpu_seconds if watch.overrun == "cpu" else watch.idle_seconds
            stopped = Stopped(watch.overrun, limit) if watch.overrun else Stopped("exit", status)
            raise WorkerLost(stopped) from None
        except (Oversized, DecodeError, UnicodeDecodeError, RecursionError):
            reply = None
        self.watchdog.release(pid)
        if watch.overrun or not isinstance(reply, expected):
            self.close()
            raise WorkerLost(Stopped(watch.overrun or "garbled", watch.cpu_seconds))
        return reply
