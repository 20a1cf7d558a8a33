"""The one judge behind every interface."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from gradkit.execution.runner import Runner
from gradkit.judge.context import Context, SuiteSource
from gradkit.judge.kinds import KINDS
from gradkit.judge.submission import Judging
from gradkit.records import ExerciseResult, SubmissionResult, WrittenAnswer
from gradkit.records.submission import Submission


class Judge(Context):
    """Judges submissions one at a time, on one thread. Close it, or use it in a `with`.

    With hidden cases it grades, and replaces wrong prerequisites. With public cases it checks.
    It closes its `runner`. Without one, code runs in child processes, which are sandboxed when
    grading; `protected` names more paths that they must be unable to read.
    """

    def __init__(
        self,
        suites: SuiteSource,
        runner: Runner | None = None,
        protected: Iterable[Path] = (),
        show_progress: bool = False,
    ) -> None:
        if runner is None:
            from gradkit.execution.processes import ProcessRunner

            runner = ProcessRunner(suites.course, suites.has_hidden_cases, protected)
        super().__init__(suites, runner, show_progress)

    def judge(
        self,
        submission: Submission,
        exercises: Iterable[str],
        trained: Mapping[str, ExerciseResult] | None = None,
    ) -> SubmissionResult:
        """Results in the order given. Written answers come from the same exercises' units.

        `trained` holds what trials have already given on the same code.
        """
        chosen, self.trained = list(exercises), trained or {}
        judging = Judging(self, submission, chosen, KINDS)
        results = judging.results()
        written = [
            WrittenAnswer(question.id, judging.written.get(question.id, ""), question.points)
            for unit in dict.fromkeys(self.course.unit_of[exercise] for exercise in chosen)
            for question in unit.written
        ]
        notes = [*submission.notes, *judging.unreadable, *judging.notes]
        return SubmissionResult.of(submission.learner, results, written, notes)

    def close(self) -> None:
        self.trusted.close()
        self.runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
