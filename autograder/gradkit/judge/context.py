"""What the judging of every submission draws on."""

from typing import Any, Protocol

from gradkit.course import Course
from gradkit.diagnosis.sketches import Predictor
from gradkit.execution.reference import TrustedCode
from gradkit.execution.runner import Runner
from gradkit.records.suite import Case, Suite, Varied


class SuiteSource(Protocol):
    """All that the judge asks of a course's content. `SuiteStore` provides it."""

    course: Course
    has_hidden_cases: bool

    def __getitem__(self, exercise: str) -> Suite: ...

    def predictor(self, suite: Suite) -> Predictor: ...

    def varied(self, suite: Suite, case: Case) -> Varied: ...

    def public_check(self, address: str) -> Any: ...


class Context:
    def __init__(self, suites: SuiteSource, runner: Runner, show_progress: bool) -> None:
        self.suites = suites
        self.course = suites.course
        self.runner = runner
        self.show_progress = show_progress
        self.trusted = TrustedCode(self.course, runner)
        may_lend = suites.has_hidden_cases and not self.course.is_kit
        self.lender = self.trusted.lend if may_lend else None
