"""The judge's handle on a worker that runs a notebook. Nothing that comes back is trusted."""

import os
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gradkit.execution.client import WorkerProcess
from gradkit.execution.processes import ProcessRunner
from gradkit.execution.runner import Watch
from gradkit.execution.watchdog import seconds_queued
from gradkit.records.messages import CellRan, Load, RunCell
from gradkit.support.parallel import available_cores

_SECONDS_TO_STOP = 5  # after an interrupt, before it is killed
_MAX_REPLY_BYTES = 2**26


class Timed(NamedTuple):
    reply: CellRan
    seconds: float
    was_interrupted: bool


class NotebookProcess(WorkerProcess):
    """Fill `folder` after `start`, and read it before `close`, which empties it."""

    def __init__(self, runner: ProcessRunner, name: str, environment: dict[str, str]) -> None:
        super().__init__(runner.launcher, runner.watchdog, Load([], [], []))
        self.folder = Path(runner.launcher.policy.scratch).resolve() / name
        self._environment = environment

    def run_cell(self, code: str, watched: Sequence[str], seconds: float) -> Timed:
        """Past `seconds` it is interrupted, as Jupyter would. Raises `WorkerLost`.

        A cell is sent only when its turn comes, so earlier code cannot read it.
        """
        assert self._process
        pid, began = self._process.pid, time.monotonic()
        queued_at_first: float | None = None
        was_interrupted = False

        def on_tick(cpu_seconds: float) -> None:
            nonlocal queued_at_first, was_interrupted
            queued = seconds_queued(pid)  # waiting for a core is the machine's fault
            queued_at_first = queued if queued_at_first is None else queued_at_first
            spent = time.monotonic() - began - (queued - queued_at_first)
            if spent > seconds and not was_interrupted:
                was_interrupted = True
                os.kill(pid, signal.SIGINT)

        most = seconds + _SECONDS_TO_STOP
        watch = Watch(most * available_cores(), most, on_tick)
        request = RunCell(code, list(watched), str(self.folder), self._environment)
        reply = self._exchange(request, CellRan, watch, _MAX_REPLY_BYTES)
        return Timed(reply, time.monotonic() - began, was_interrupted)
