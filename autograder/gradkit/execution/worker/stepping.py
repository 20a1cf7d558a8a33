"""Counts the lines that a call runs, so that an endless one is stopped without a clock."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any

from gradkit.execution.loading.restraint import trace_empty_loops
from gradkit.records.search import Trace

_STEPS = ("line", "opcode")


class TooManySteps(BaseException):
    """Not an `Exception`, so that a learner's `except` does not swallow it."""


class Stepper:
    """Follows the code of the named cells. `on_leave` sees each frame as its function ends."""

    def __init__(
        self,
        cells: Collection[str],
        max_steps: int,
        on_leave: Callable[[FrameType], None] | None = None,
    ) -> None:
        self.cells = cells
        self.max_steps = max_steps
        self.on_leave = on_leave
        self.steps = 0
        self.lines: dict[str, set[int]] = defaultdict(set)

    @property
    def trace(self) -> Trace:
        lines = [(cell, line) for cell, numbers in self.lines.items() for line in sorted(numbers)]
        return Trace(self.steps, lines, self.steps > self.max_steps)

    def __enter__(self) -> None:
        self._earlier = sys.gettrace()
        sys.settrace(self._enter_frame)

    def __exit__(self, *error: object) -> None:
        sys.settrace(self._earlier)

    def _enter_frame(self, frame: FrameType, event: str, value: Any) -> Any:
        if frame.f_code.co_filename not in self.cells:
            return None
        trace_empty_loops(frame)
        note = self.lines[frame.f_code.co_filename].add

        def step(frame: FrameType, event: str, value: Any) -> Any:
            if event in _STEPS:
                note(frame.f_lineno)
                self.steps += 1
                if self.steps <= self.max_steps:
                    return step
            if self.on_leave:
                self.on_leave(frame)
            if event in _STEPS:
                raise TooManySteps
            return step

        return step
