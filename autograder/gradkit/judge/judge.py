"""The one judge behind every interface."""

from collections.abc import Iterable

from gradkit.judge.court import Court
from gradkit.judge.hearing import Hearing
from gradkit.judge.trials import run_trial
from gradkit.records import SubmissionResult, WrittenAnswer
from gradkit.submission import Submission


class Judge(Court):
    """Judges submissions one at a time, on one thread."""

    def judge(self, submission: Submission, exercises: Iterable[str]) -> SubmissionResult:
        """Results in the order given. Written answers come from the same exercises' units."""
        chosen = list(exercises)
        hearing = Hearing(self, submission, chosen, run_trial)
        results = hearing.hear()
        units = {
            self.course.unit_of[exercise].id: self.course.unit_of[exercise] for exercise in chosen
        }
        written = [
            WrittenAnswer(question.id, hearing.written.get(question.id, ""), question.points)
            for unit in units.values()
            for question in unit.written
        ]
        notes = [*submission.notes, *hearing.unreadable, *hearing.notes]
        return SubmissionResult.of(submission.learner, results, written, notes)
