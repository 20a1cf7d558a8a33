"""Reads what the learner's function held in its variables when it returned or crashed."""

import sys
from collections.abc import Collection
from contextlib import suppress
from types import FrameType
from typing import Any

import numpy as np

from gradkit.records import wire
from gradkit.records.messages import MAX_VARIABLES


class VariableReader:
    """A frame that is still referred to keeps its variables, so no line has to be traced."""

    def __init__(self, cells: Collection[str]) -> None:
        self.cells = cells
        self.frame: FrameType | None = None

    def __enter__(self) -> None:
        self._earlier = sys.getprofile()
        sys.setprofile(self._keep_first_frame)

    def __exit__(self, *error: object) -> None:
        sys.setprofile(self._earlier)

    def _keep_first_frame(self, frame: FrameType, event: str, value: Any) -> None:
        if event == "call" and frame.f_code.co_filename in self.cells:
            self.frame = frame
            sys.setprofile(self._earlier)

    def packed(self, max_bytes: int) -> dict[str, bytes]:
        """As many as fit in `max_bytes`, the latest first."""
        found: dict[str, bytes] = {}
        variables = list(self.frame.f_locals.items()) if self.frame else []
        for name, value in variables[::-1][:MAX_VARIABLES]:
            if isinstance(value, np.ndarray | np.number | int | float | list | tuple):
                with suppress(Exception):  # too large, or a subclass that does as it likes
                    found[name] = wire.pack(value, max_bytes)
                    max_bytes -= len(found[name])
        return found
