"""`gradkit check`, except that it calls no answer wrong for what only a browser lacks."""

from collections.abc import Iterable

from gradkit.course import Course
from gradkit.judge.verdict import held_result
from gradkit.learner.checker import Checker, Trials
from gradkit.records import ExerciseResult, Hold, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.site.browser.alarm import Alarm
from gradkit.site.browser.runner import BrowserRunner

SHORT_OF_BITS = (
    "In a browser, NumPy's own integers have only 32 bits. Your code needs more, so it cannot "
    "run here, though it may well be right. The kit and the grader have 64 bits."
)


class BrowserChecker(Checker):
    def __init__(self, course: Course, alarm: Alarm) -> None:
        self._runner = BrowserRunner(course, alarm)
        super().__init__(course, self._runner)

    def check(
        self, work: Submission, exercises: Iterable[str], trials: Trials = "recall"
    ) -> SubmissionResult:
        self._runner.short_of_bits.clear()
        found = super().check(work, exercises, trials)
        results = [self._fair(each) for each in found.exercises]
        return SubmissionResult.of(found.learner, results, found.written, found.notes)

    def _fair(self, result: ExerciseResult) -> ExerciseResult:
        short = self._runner.short_of_bits
        if result.is_done or not (result.id in short or short & set(result.fix_first)):
            return result
        held = held_result(self.suites[result.id], Hold("environment", result.file), SHORT_OF_BITS)
        held.file, held.ideas = result.file, []
        return held
