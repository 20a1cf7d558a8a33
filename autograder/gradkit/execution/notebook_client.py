"""The judge's handle on a worker that runs a notebook. Nothing that comes back is trusted."""

import ast
import hashlib
import marshal
import os
import signal
import time
import warnings
from functools import lru_cache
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


@lru_cache(maxsize=4096)
def _compiled(code: str) -> bytes:
    """Nothing unless it is plain Python that gives no warning. One line may be a magic."""
    name = f"<ipython-input-0-{hashlib.sha256(code.encode()).hexdigest()[:12]}>"
    try:
        with warnings.catch_warnings(action="error"):
            body = ast.parse(code).body
            shown = [body.pop()] if body and isinstance(body[-1], ast.Expr) else []
            parts = [compile(ast.Module(body, []), name, "exec", dont_inherit=True, optimize=0)]
            if shown:
                last = ast.Interactive(shown)
                parts.append(compile(last, name, "single", dont_inherit=True, optimize=0))
    except (SyntaxError, ValueError, RecursionError, Warning):
        return b""
    return marshal.dumps(parts) if "\n" in code.strip() else b""


class NotebookProcess(WorkerProcess):
    """Fill `folder` after `start`, and read it before `close`, which empties it."""

    def __init__(self, runner: ProcessRunner, name: str, environment: dict[str, str]) -> None:
        super().__init__(runner.launcher, runner.watchdog, Load([], [], []))
        self.folder = Path(runner.launcher.policy.scratch).resolve() / name
        self._environment = environment

    def run_cell(
        self, code: str, watched: list[str] | None, seconds: float, is_ours: bool
    ) -> Timed:
        """Past `seconds` it is interrupted, as Jupyter would. Raises `WorkerLost`.

        A cell is sent only when its turn comes, so earlier code cannot read it. `is_ours`
        says that the instructor wrote it, so that it is compiled here, once for the class.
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
        compiled = _compiled(code) if is_ours else b""
        request = RunCell(code, watched, str(self.folder), self._environment, compiled)
        reply = self._exchange(request, CellRan, watch, _MAX_REPLY_BYTES)
        return Timed(reply, time.monotonic() - began, was_interrupted)
