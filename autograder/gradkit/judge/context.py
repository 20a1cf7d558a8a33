"""What the judging of every submission draws on."""

from collections.abc import Mapping
from typing import Any, Protocol

from gradkit.course import Course
from gradkit.diagnosis.sketches import Predictor
from gradkit.execution.reference import TrustedCode
from gradkit.execution.runner import Runner
from gradkit.records import ExerciseResult
from gradkit.records.messages import Source
from gradkit.records.suite import Case, Suite, Varied
from gradkit.support import layout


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
        self.kept: dict[str, bytes] = {}  # by exercise: the latest `Verdict.kept`, as an .npz file
        self.trained: Mapping[str, ExerciseResult] = {}  # by exercise: trials that need not run
        self.provided = _provided_modules(self.course)
        self.trusted = TrustedCode(self.course, runner)
        may_lend = suites.has_hidden_cases and not self.course.is_kit
        self.lender = self.trusted.lend if may_lend else None


def _provided_modules(course: Course) -> list[Source]:
    """What learners were handed beside the units, which they need not hand back."""
    if course.is_kit:
        paths = sorted((course.root / layout.KIT_STUBS).glob("*.py"))
    else:
        names = (path.name for path in layout.solution_files(course.root))
        paths = [course.root / layout.EXERCISES / name for name in names]
    units = {unit.id for unit in course.settings.units}
    shared = (path for path in paths if path.stem not in units and path.is_file())
    return [Source.of_script(path.name, path.read_text("utf-8-sig")) for path in shared]
