"""The one judge behind every interface."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from gradkit.course import Course
from gradkit.judge.hearing import Hearing
from gradkit.judge.reference import TrustedCode
from gradkit.judge.watchdog import Watchdog
from gradkit.launcher import Launcher
from gradkit.records import SubmissionResult, WrittenAnswer
from gradkit.sources import read_sources
from gradkit.submission import Submission
from gradkit.suites import Suites


class Judge:
    """Judges submissions one at a time, on one thread. Close it, or use it in a `with`.

    With hidden cases it grades: code runs in the sandbox, and wrong prerequisites are replaced.
    With public cases only it checks: code runs in a plain child process.

    launcher:  one that was started early, or with another choice of sandbox. The judge closes it.
    protected: more paths that the sandbox's probe must fail to read, such as the submissions.
    """

    def __init__(
        self,
        suites: Suites,
        launcher: Launcher | None = None,
        protected: Iterable[Path] = (),
        show_progress: bool = False,
    ) -> None:
        self.suites = suites
        self.course: Course = suites.course
        self.show_progress = show_progress
        grading = suites.has_hidden_cases
        self.launcher = launcher or Launcher(self.course.settings.limits, sandboxed=grading)
        self.watchdog = Watchdog(self.launcher.policy)
        self.trusted = TrustedCode(self.course, self.launcher, self.watchdog)
        self.lender = self.trusted.lend if grading and not self.course.is_kit else None
        if self.launcher.policy.sandboxed:
            from gradkit.judge.probe import require_sandbox

            try:
                require_sandbox(self.course, self.launcher, self.watchdog, protected)
            except BaseException:
                self.close()
                raise

    def judge(self, submission: Submission, exercises: Iterable[str]) -> SubmissionResult:
        """Results in the order given. Written answers come from the same exercises' units."""
        chosen = list(exercises)
        reading = read_sources(submission)
        hearing = Hearing(self, reading, chosen)
        results = hearing.hear()
        units = {
            self.course.unit_of[exercise].id: self.course.unit_of[exercise] for exercise in chosen
        }
        written = [
            WrittenAnswer(question.id, reading.written.get(question.id, ""), question.points)
            for unit in units.values()
            for question in unit.written
        ]
        notes = [*submission.notes, *hearing.unreadable, *hearing.notes]
        return SubmissionResult.of(submission.learner, results, written, notes)

    def close(self) -> None:
        self.trusted.close()
        self.watchdog.close()
        self.launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
