"""`gradkit check`, except that it calls no answer wrong for what only a browser lacks."""

from collections.abc import Iterable

from msgspec.structs import replace

from gradkit.course import Course
from gradkit.judge.verdict import held_result
from gradkit.learner.checker import Checker, Trials
from gradkit.records import ExerciseResult, Hold, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.site.browser import wide_integers
from gradkit.site.browser.alarm import Alarm
from gradkit.site.browser.runner import BrowserRunner

SHORT_OF_BITS = (
    "In a browser, NumPy's own integers have only 32 bits. Your code needs more, so it cannot "
    "be checked here, though it may well be right. It is graded as usual when you hand it in, "
    "because the grader has 64 bits."
)


class BrowserChecker(Checker):
    def __init__(self, course: Course, alarm: Alarm) -> None:
        self._runner = BrowserRunner(course, alarm)
        super().__init__(course, self._runner)
        wide_integers.install()

    def check(
        self, work: Submission, exercises: Iterable[str], trials: Trials = "recall"
    ) -> SubmissionResult:
        self._runner.short_of_bits.clear()
        found = super().check(work, exercises, trials)
        short = set(self._runner.short_of_bits)
        wrong = [each for each in found.exercises if each.status in ("failed", "error")]
        refused = {each.id for each in wrong if short & {each.id, *each.fix_first}}
        unfair = refused | self._right_with_64_bits([e.id for e in wrong if e.id not in refused])
        results = [self._held(each) if each.id in unfair else each for each in found.exercises]
        return SubmissionResult.of(found.learner, results, found.written, found.notes)

    def _right_with_64_bits(self, exercises: list[str]) -> set[str]:
        """They are not called passed, since the rewriting only imitates the grader's NumPy."""
        if not exercises:
            return set()
        files = {name: wide_integers.widened(data) for name, data in self._latest.files.items()}
        again = self._judge.judge(replace(self._latest, files=files), exercises)
        return {each.id for each in again.exercises if each.status == "passed"}

    def _held(self, result: ExerciseResult) -> ExerciseResult:
        held = held_result(self.suites[result.id], Hold("environment", result.file), SHORT_OF_BITS)
        held.file, held.ideas = result.file, []
        return held
