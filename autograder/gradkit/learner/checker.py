"""Checks a learner's own work, through the one judge, doing no more than it must."""

from collections.abc import Iterable
from typing import Literal, Self

from gradkit.course import Course
from gradkit.judge import Judge
from gradkit.learner.work import edited, module_of, with_imports
from gradkit.records import ExerciseResult, SubmissionResult
from gradkit.submission import Submission
from gradkit.suites import Suites


class Checker:
    def __init__(self, course: Course) -> None:
        self.course = course
        self.suites = Suites(course)
        self._judge = Judge(self.suites, show_progress=True)

    def check(
        self,
        work: Submission,
        exercises: Iterable[str],
        trials: Literal["recall", "rerun", "skip"] = "recall",
    ) -> SubmissionResult:
        """A slow trial gives its last result while its code is unchanged, unless it is "rerun".

        With "skip", one that would have to run is left out of the result.
        """
        chosen = list(exercises)
        own = edited(self.course, work.files)
        touched = Submission(
            work.learner, with_imports(self.course, work.files, map(module_of, own))
        )
        code = b"".join(touched.files.values())
        suites = (self.suites[name] for name in chosen)
        slow = [suite for suite in suites if suite.trial and suite.function.encode() in code]
        results: dict[str, ExerciseResult] = {}
        if slow:
            from gradkit.learner.trial_memory import TrialMemory

            memory = TrialMemory(self.course, touched)
            results = {} if trials == "rerun" else memory.recall(slow)
            if trials == "skip":
                skipped = {suite.id for suite in slow if memory.is_written(suite)} - {*results}
                chosen = [name for name in chosen if name not in skipped]
        judged = self._judge.judge(touched, [name for name in chosen if name not in results])
        if slow:
            memory.remember(slow, judged.exercises)
        for result in judged.exercises:
            results[result.id] = result
            if result.status == "not_attempted" and not result.file:
                self._point_to_stub(result, work, own)
        ordered = [results[name] for name in chosen]
        return SubmissionResult.of(work.learner, ordered, judged.written, judged.notes)

    def _point_to_stub(self, result: ExerciseResult, work: Submission, own: list[str]) -> None:
        """The judge saw no untouched file. Name the one of the kind that the learner works in."""
        prefers_notebooks = 2 * sum(name.endswith(".ipynb") for name in own) > len(own)
        unit = self.course.unit_of[result.id].id
        twins = [f"{unit}.py", f"{unit}.ipynb"]
        if not any(name in own for name in twins):
            for name in reversed(twins) if prefers_notebooks else twins:
                if name in work.files:
                    result.file, result.message = name, "Not written yet."
                    for idea in result.ideas:
                        idea.message = result.message
                    return

    def close(self) -> None:
        self._judge.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def next_to_fix(results: list[ExerciseResult]) -> ExerciseResult | None:
    """The first wrong answer, or what it is waiting for; else the first that is not written."""
    unfinished = {result.id: result for result in results if result.status != "passed"}
    ranked = sorted(unfinished.values(), key=lambda result: result.status == "not_attempted")
    if not ranked:
        return None
    blockers = (unfinished[name] for name in ranked[0].fix_first if name in unfinished)
    return next(blockers, ranked[0])
