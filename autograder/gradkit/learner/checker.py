"""Checks a learner's own work, through the one judge, doing no more than it must."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec.structs import replace

from gradkit.course import Course
from gradkit.course.settings import Unit
from gradkit.execution.runner import Runner
from gradkit.judge.judge import Judge
from gradkit.learner.work import edited, module_of, with_imports
from gradkit.records import ExerciseResult, Remark, SubmissionResult, WrittenAnswer
from gradkit.records.submission import CODE_SUFFIXES, Submission
from gradkit.suite_store import SuiteStore

Trials = Literal["recall", "rerun", "skip"]


class Checker:
    def __init__(self, course: Course, runner: Runner | None = None) -> None:
        self.course = course
        self.suites = SuiteStore(course)
        self._judge = Judge(self.suites, runner, show_progress=True)
        self._latest = Submission("", {})

    def check(
        self,
        work: Submission,
        exercises: Iterable[str],
        trials: Trials = "recall",
    ) -> SubmissionResult:
        """A slow trial gives its last result while its code is unchanged, unless it is "rerun".

        With "skip", one that would have to run is left out of the result.
        """
        course, own = self.course, edited(self.course, work.files)
        files = with_imports(course, work.files, map(module_of, own), own)
        touched = replace(work, files=files, attachments=work.attachments if files else {})
        self._latest = touched
        stubs, code = self._untouched_stubs(work, own), b"".join(touched.files.values())
        # Much of a course is not begun, and there is no need to load its suites.
        unbegun = [unit for unit in stubs if not _is_mentioned(unit, code)]
        chosen = {name: course.unit_of[name] for name in exercises}
        judged = self._judged(touched, [n for n in chosen if chosen[n] not in unbegun], trials)
        found, results = {each.id: each for each in judged.exercises}, []
        for name, unit in chosen.items():
            result = found.get(name)
            is_unwritten = result and result.status == "not_attempted" and result.file not in own
            if unit in unbegun or (is_unwritten and unit in stubs):
                results.append(_unwritten(name, course.points[name], stubs[unit]))
            elif result:
                results.append(result)
        texts = {answer.id: answer.text for answer in judged.written}
        written = [
            WrittenAnswer(question.id, texts.get(question.id, ""), question.points)
            for unit in dict.fromkeys(chosen.values())
            for question in unit.written
            if unit in unbegun or question.id in texts
        ]
        return SubmissionResult.of(work.learner, results, written, judged.notes)

    def suspects(self, result: ExerciseResult) -> list[Remark]:
        """Where its fault lies in the work last checked. That takes longer than the verdict."""
        if not result.may_be_located:
            return []
        from gradkit.judge.locating import find_suspects

        return find_suspects(self._judge, self._latest, result)

    def _judged(self, work: Submission, exercises: list[str], trials: Trials) -> SubmissionResult:
        slow = [suite for name in exercises if (suite := self.suites[name]).is_slow]
        if not slow:
            return self._judge.judge(work, exercises)
        from gradkit.learner.trial_memory import TrialMemory

        memory = TrialMemory(self.course, work)
        recalled = {} if trials == "rerun" else memory.recall(slow)
        skipped = {suite.id for suite in slow if trials == "skip" and memory.is_written(suite)}
        judged = self._judge.judge(work, [n for n in exercises if n not in {*recalled, *skipped}])
        memory.keep(self._judge.kept, judged.exercises)
        memory.remember(slow, judged.exercises)
        results = [*judged.exercises, *recalled.values()]
        return SubmissionResult.of(work.learner, results, judged.written, judged.notes)

    def _untouched_stubs(self, work: Submission, own: list[str]) -> dict[Unit, str]:
        """For each unit with no edited file, the one of the kind that the learner works in."""
        prefers_notebooks = 2 * sum(name.endswith(".ipynb") for name in own) > len(own)
        suffixes = CODE_SUFFIXES[::-1] if prefers_notebooks else CODE_SUFFIXES
        stubs = {}
        for unit in self.course.settings.units:
            twins = [name for suffix in suffixes if (name := unit.id + suffix) in work.files]
            if twins and set(own).isdisjoint(twins):
                stubs[unit] = twins[0]
        return stubs

    def close(self) -> None:
        self._judge.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _unwritten(exercise: str, points: float, file: str) -> ExerciseResult:
    return ExerciseResult(
        id=exercise,
        status="not_attempted",
        score=0,
        max_score=points,
        message="Not written yet.",
        file=file,
    )


def _is_mentioned(unit: Unit, code: bytes) -> bool:
    return any(item.id.encode() in code for item in unit.exercises + unit.written)


def next_to_fix(results: list[ExerciseResult]) -> ExerciseResult | None:
    """The first wrong answer, or what it is waiting for; else the first that is not written."""
    unfinished = {result.id: result for result in results if not result.is_done}
    ranked = sorted(unfinished.values(), key=lambda result: result.status == "not_attempted")
    if not ranked:
        return None
    blockers = (unfinished[name] for name in ranked[0].fix_first if name in unfinished)
    return next(blockers, ranked[0])
