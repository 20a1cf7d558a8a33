"""Trials: exercises that the course judges by its own procedure, such as timed training.

A trial is a function `(session: Session) -> Verdict` in `autograder/checks/public/`. It runs in
the judge and ships in the learner kit, so it holds no answer.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from gradkit.records import Status
from gradkit.records.messages import Followed as Followed

T = TypeVar("T")


@dataclass(frozen=True)
class Reply:
    value: Any  # plain data, of any shape that the learner chose: validate it
    cpu_seconds: float  # the worker's, read by the judge
    profile: dict[str, float] = field(default_factory=dict)  # shares of time, by function name


class CallFailed(Exception):
    """The call gave no value. Left uncaught, it becomes the exercise's result, with no points."""

    def __init__(self, status: Status, message: str, stalled: bool = False) -> None:
        super().__init__(message)
        self.status = status  # error, timeout, failed or not_attempted
        self.stalled = stalled


@dataclass(frozen=True)
class Verdict:
    share: float  # of the points, from 0 to 1; the exercise has passed at 1
    message: str
    metrics: dict[str, float] = field(default_factory=dict)
    profile: dict[str, float] = field(default_factory=dict)
    timed_out: bool = False
    mistakes: tuple[str, ...] = ()  # ids declared with `Exercise.explains`
    kept: dict[str, np.ndarray] = field(default_factory=dict)  # for the learner, on a pass


class Session(Protocol):
    """What a trial can do."""

    root: Path  # of the course or kit, for its data
    rng: "np.random.Generator"  # from the secret when grading; quoted, since it is slow to import
    has_reference: bool  # False in the learner kit

    def call(
        self,
        function: str,
        *args: Any,
        cpu_seconds: float,
        profile: bool = False,
        label: str = "",
        follow: Followed | None = None,
    ) -> Reply:
        """Call the learner's function. With `label`, a bar shows time used against the cap.

        `profile` slows the call, and reports time by the learner's own functions. `follow` names
        a function that it uses, whose first result is shown as it runs. That, and what the call
        prints, is shown only in `check`: when grading, it could give hidden data away.
        """

    def reference(self, function: str, *args: Any) -> Reply:
        """Call a function of the course's solutions, in a worker of its own."""

    def run_own(self, source: str, function: str, *args: Any) -> Reply:
        """Call `function` of the trial's own `source`, in a worker like the learner's."""

    def passes(self, exercise: str) -> bool:
        """Whether the learner's answer to another exercise passes its public cases."""

    def progress(self, steps: Iterable[T], label: str) -> Iterator[T]:
        """Iterate with a progress bar, where there is a terminal to show it."""
