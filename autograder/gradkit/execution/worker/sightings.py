"""Watches a wrong answer's failing calls: the lines that they run, and what happens there."""

import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from gradkit.execution.worker import calling
from gradkit.execution.worker.stepping import Stepper
from gradkit.records import Place
from gradkit.records.messages import Invocation, Returned
from gradkit.records.search import Symptom, SymptomKind
from gradkit.source.edits.piece import WHOLE_NUMBER

_OUTPUT_BYTES = 2**20


class Sightings:
    """It adds each cell's variables to `namespaces` as it meets them."""

    def __init__(self, cells: calling.Cells, namespaces: dict[str, dict[str, Any]]) -> None:
        self.cells = cells
        self.namespaces = namespaces
        self.types: dict[str, str] = {}  # of each variable, in a word
        self.crashes: set[Place | None] = set()
        self.symptoms: list[Symptom] = []
        self.lines: list[set[tuple[str, int]]] = []  # of each call
        self.whole_numbers: list[dict[str, int]] = []  # in each call's outermost function

    def add(self, function: Callable[..., Any], invocation: Invocation, max_steps: int) -> None:
        fresh_surroundings()
        self.whole_numbers.append({})
        stepper = Stepper(self.cells, max_steps, self._note)
        try:
            with stepper:
                reply = calling.invoke(function, invocation, True)
        except BaseException as error:
            if isinstance(error, Exception):
                self.crashes.add(place_of(error, self.cells))
        else:
            self._find_symptoms(function, invocation, max_steps, reply)
        self.lines.append(set(stepper.trace.lines))

    def _note(self, frame: FrameType) -> None:
        self.namespaces[frame.f_code.co_filename] = frame.f_globals
        read = {name: frame.f_globals.get(name) for name in frame.f_code.co_names}
        data = {name: value for name, value in read.items() if _is_data(value)}
        own = dict(frame.f_locals)
        for name, value in (data | own).items():
            self.types.setdefault(name, _type_of(value))
        # The outermost function is the last to end.
        whole = {name: int(x) for name, x in own.items() if _type_of(x) == WHOLE_NUMBER}
        self.whole_numbers[-1] = {name: x for name, x in whole.items() if abs(x) < 2**63}

    def _find_symptoms(
        self, function: Callable[..., Any], invocation: Invocation, max_steps: int, reply: Returned
    ) -> None:
        """NumPy is told to raise where it would go on, so that the traceback shows the line."""

        def locked(*arguments: Any) -> Any:
            for position in reply.changed:
                if isinstance(arguments[position], np.ndarray):
                    arguments[position].flags.writeable = False
            return function(*arguments)

        def trap(kind: SymptomKind, called: Callable[..., Any], **modes: Any) -> None:
            try:
                with np.errstate(**modes), Stepper(self.cells, max_steps):
                    calling.invoke(called, invocation, False)
            except BaseException as error:
                is_trapped = isinstance(error, FloatingPointError if modes else ValueError)
                if is_trapped and (place := place_of(error, self.cells)):
                    self.symptoms.append(Symptom(kind, len(self.lines), place))

        if reply.changed and not invocation.steps:
            trap("changes an argument", locked)
        if "overflow" in reply.float_errors:
            trap("overflows", function, over="raise")
        elif "divide by zero" in reply.float_errors:
            trap("divides by zero", function, divide="raise")


def fresh_surroundings() -> None:
    calling.fresh_surroundings(_OUTPUT_BYTES)


def place_of(error: BaseException, cells: calling.Cells) -> Place | None:
    """The innermost line of the learner's own code."""
    place = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename in cells:
            place = cells[frame.f_code.co_filename][0].at(line)
    return place


def _is_data(value: Any) -> bool:
    return isinstance(value, int | float | np.ndarray | np.number | list | tuple)


def _type_of(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"array{value.ndim}"
    if isinstance(value, int | np.integer):
        return WHOLE_NUMBER
    return "float" if isinstance(value, float | np.floating) else type(value).__name__
