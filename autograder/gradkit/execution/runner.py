"""All that the judge asks of whatever runs learners' code. `processes.py` provides it."""

from collections.abc import Callable, Iterator
from typing import Protocol

from msgspec import Struct

from gradkit.records.messages import (
    Ask,
    CallResult,
    Definitions,
    Load,
    Overrun,
    Ready,
    Run,
    Stopped,
)

Lender = Callable[[Ask], bytes | None]


class Watch(Struct):
    """The allowance for one call."""

    cpu_seconds: float
    idle_seconds: float
    on_tick: Callable[[float], None] | None = None  # gets the CPU seconds used so far
    on_print: Callable[[str], None] | None = None  # gets what a live call prints
    start: tuple[float, float] | None = None  # filled in at first sight, so quick calls are free
    overrun: Overrun | None = None


class WorkerLost(Exception):
    def __init__(self, stopped: Stopped) -> None:
        self.stopped = stopped


class Worker(Protocol):
    """One set of files, ready to be called. It starts again whenever it is lost or closed."""

    ready: Ready | None  # of the latest run, if it got that far

    def start(self) -> Definitions:
        """Raises `WorkerLost` if the files cannot even be looked through."""

    def run(
        self, request: Run, allowance: Callable[[], Watch], lender: Lender | None = None
    ) -> Iterator[CallResult]:
        """A result for each invocation, up to and including the one that loses the worker."""

    def run_timed(
        self, request: Run, watch: Watch, lender: Lender | None = None
    ) -> tuple[CallResult, float]:
        """One invocation and its CPU time. Work done between two such calls counts too."""

    def close(self) -> object: ...


class Runner(Protocol):
    def worker(self, load: Load) -> Worker: ...

    def close(self) -> None: ...
