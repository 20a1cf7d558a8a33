"""What every hearing draws on: the course's checks, the workers and the clock."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol, Self

from gradkit.course import Course
from gradkit.judge.reference import TrustedCode
from gradkit.judge.sketches import Predictor
from gradkit.judge.watchdog import Watchdog
from gradkit.launcher import Launcher
from gradkit.suite import Suite


class Casebook(Protocol):
    """All that the judge asks of a course's content. `gradkit.suites.Suites` provides it."""

    course: Course
    has_hidden_cases: bool

    def __getitem__(self, exercise: str) -> Suite: ...

    def predictor(self, suite: Suite) -> Predictor: ...

    def public_check(self, address: str) -> Any: ...


class Court:
    """Close it, or use it in a `with`.

    With hidden cases it grades: code runs in the sandbox, and wrong prerequisites are replaced.
    With public cases only it checks: code runs in a plain child process.

    sandboxed: to depart from that choice.
    protected: more paths that the sandbox's probe must fail to read, such as the submissions.
    """

    def __init__(
        self,
        suites: Casebook,
        sandboxed: bool | None = None,
        protected: Iterable[Path] = (),
        show_progress: bool = False,
    ) -> None:
        self.suites = suites
        self.course = suites.course
        self.show_progress = show_progress
        grading = suites.has_hidden_cases
        sandboxed = grading if sandboxed is None else sandboxed
        self.launcher = Launcher(self.course.settings.limits, sandboxed)
        self.watchdog = Watchdog(self.launcher.policy)
        self.trusted = TrustedCode(self.course, self.launcher, self.watchdog)
        self.lender = self.trusted.lend if grading and not self.course.is_kit else None
        if sandboxed:
            from gradkit.judge.probe import require_sandbox

            try:
                require_sandbox(self.course, self.launcher, self.watchdog, protected)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self.trusted.close()
        self.watchdog.close()
        self.launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
