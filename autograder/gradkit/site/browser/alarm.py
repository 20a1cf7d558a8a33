"""Stops code that runs too long, where there is no thread or process to watch it."""

import math
import signal
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Literal

_NAP_SECONDS = 0.01  # Python hears no signal during a sleep, and the page takes it for stuck
_sleep = time.sleep


class OutOfTime(BaseException):
    """Not an `Exception`, so that a learner's `except` does not swallow it."""


class Overslept(OutOfTime):
    pass


class Alarm:
    """`signal_in` makes Python receive SIGINT after that many seconds, and then repeatedly."""

    def __init__(self, signal_in: Callable[[float], None]) -> None:
        self.rung_for: Literal["cpu", "idle"] | None = None
        self._signal_in = signal_in
        self._files: Container[str] = ()
        self._deadline = self._idle_left = math.inf
        signal.signal(signal.SIGINT, self._ring)
        time.sleep = self._sleep  # type: ignore[assignment]

    @contextmanager
    def limiting(self, files: Container[str], seconds: float, idle: float) -> Iterator[None]:
        """Only code of `files` is interrupted, so that the engine can always tidy up."""
        self._files, self.rung_for = files, None
        self.allow(seconds, idle)
        try:
            yield
        finally:
            self.allow(math.inf, math.inf)

    def allow(self, seconds: float, idle: float) -> None:
        """From now on. As in the kit, computing and sleeping each have a limit of their own."""
        self._deadline, self._idle_left = time.monotonic() + seconds, idle
        self._signal_in(seconds)

    def _sleep(self, seconds: float) -> None:
        _sleep(min(seconds, 0))  # refuses what is not a length of time
        if seconds > self._idle_left:
            self.rung_for = "idle"
            raise Overslept
        now = time.monotonic()
        self.allow(self._deadline - now + seconds, self._idle_left - seconds)
        while (left := now + seconds - time.monotonic()) > 0:
            _sleep(min(left, _NAP_SECONDS))

    def _ring(self, number: int, frame: FrameType | None) -> None:
        while frame:
            if frame.f_code.co_filename in self._files:
                self.rung_for = self.rung_for or "cpu"
                raise OutOfTime
            frame = frame.f_back
