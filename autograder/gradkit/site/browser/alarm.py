"""Stops code that runs too long, where there is no thread or process to watch it."""

import math
import signal
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from types import FrameType


class OutOfTime(BaseException):
    """Not an `Exception`, so that a learner's `except` does not swallow it."""


class Alarm:
    """`signal_in` makes Python receive SIGINT after that many seconds, and then repeatedly."""

    def __init__(self, signal_in: Callable[[float], None]) -> None:
        self.has_rung = False
        self.signal_in = signal_in
        self._files: Container[str] = ()
        signal.signal(signal.SIGINT, self._ring)

    @contextmanager
    def limiting(self, files: Container[str], seconds: float) -> Iterator[None]:
        """Only code of `files` is interrupted, so that the engine can always tidy up."""
        self._files, self.has_rung = files, False
        self.signal_in(seconds)
        try:
            yield
        finally:
            self.signal_in(math.inf)

    def _ring(self, number: int, frame: FrameType | None) -> None:
        while frame:
            if frame.f_code.co_filename in self._files:
                self.has_rung = True
                raise OutOfTime
            frame = frame.f_back
