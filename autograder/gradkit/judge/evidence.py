"""A verdict together with the raw values behind it, for a replay to draw."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gradkit.diagnosis.parts import some_parts
from gradkit.diagnosis.patterns import find_patterns
from gradkit.judge.compare import Aligner, Finding, Leaf, close
from gradkit.judge.judge import Judge
from gradkit.judge.kinds import KINDS, CasesAnswer
from gradkit.judge.submission import Judging
from gradkit.records import Diagnosis, ExerciseResult
from gradkit.records.messages import Returned
from gradkit.records.submission import Submission
from gradkit.records.suite import Suite
from gradkit.support.printable import excerpt


@dataclass(frozen=True)
class Part:
    """One array of a result, beside the recorded one."""

    label: str
    got: Leaf
    expected: np.ndarray
    wrong: np.ndarray | None  # per entry; None if `got` is not an array of the right shape

    @property
    def errors(self) -> int:
        return self.expected.size if self.wrong is None else int(self.wrong.sum())


@dataclass(frozen=True)
class Evidence:
    """The smallest public case on which an answer returns something wrong."""

    idea: str
    arguments: dict[str, Any]  # without those that the case leaves at their defaults
    parts: list[Part]
    misfit: str  # why the result does not even have the right structure
    has_alternatives: bool  # several results are right, and `parts` holds the nearest
    diagnoses: list[Diagnosis]


Judged = tuple[ExerciseResult, Evidence | None]


def judge_with_evidence(judge: Judge, work: Submission, exercises: Iterable[str]) -> list[Judged]:
    """What `Judge.judge` finds. There is no evidence if no public case returned a wrong value."""
    judging = Judging(judge, work, list(exercises), KINDS)
    return [(result, _evidence(judging, result)) for result in judging.results()]


def _evidence(judging: Judging, result: ExerciseResult) -> Evidence | None:
    answer = judging.answers.get((result.id, result.file))
    if not isinstance(answer, CasesAnswer) or result.status == "could_not_grade":
        return None
    wrong = [
        each
        for each in answer.cases.findings
        if isinstance(each.outcome, Returned)
        and not (each.passed or each.case.hidden or each.case.measure)
    ]
    if not wrong:
        return None
    finding = min(wrong, key=lambda each: len(each.case.invocation.arguments))
    suite, case = answer.suite, finding.case
    options = [_parts(suite, finding, right) for right in case.right_results]
    return Evidence(
        case.idea,
        suite.arguments_of(case),
        min(options, key=lambda parts: sum(part.errors for part in parts)),
        excerpt(finding.misfit),
        len(options) > 1,
        _diagnoses_of(result, suite, finding),
    )


def _parts(suite: Suite, finding: Finding, right: Any) -> list[Part]:
    parts = []
    for label, got, expected in Aligner(suite, finding.case).leaves(finding.result, right):
        assert isinstance(expected, np.ndarray), f"{suite.id} must return numbers to be replayed"
        wrong = None
        if isinstance(got, str):
            got = excerpt(got)
        elif got.shape == expected.shape:
            with np.errstate(all="ignore"):
                wrong = np.asarray(~close(got, expected, suite.rtol, suite.atol))
        parts.append(Part(label, got, expected, wrong))
    return parts


def _diagnoses_of(result: ExerciseResult, suite: Suite, finding: Finding) -> list[Diagnosis]:
    """Those of the verdict that show on this case, with this case's shapes and numbers."""
    points = result.explanation.points if result.explanation else []
    showing = [point for point in points if finding.case.idea in point.ideas]
    named = [point.diagnoses[0] for point in showing if point.is_named]
    found = {each.id for each in result.diagnoses}
    patterns = find_patterns(suite, [finding], {(0, label) for label in finding.wrong})
    patterns += some_parts(suite, [finding])
    return named or [each for each in patterns if each.id in found]
