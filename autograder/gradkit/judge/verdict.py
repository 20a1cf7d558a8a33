"""Turns an exercise's findings into its result: the marks, the diagnoses and the message."""

import hashlib
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from gradkit.diagnosis.failures import Explainer, status_of
from gradkit.diagnosis.sketches import Predictor, sketches_of
from gradkit.diagnosis.wording import add_remark, explain
from gradkit.judge.compare import Finding
from gradkit.judge.scoring import judged_ideas, least_for_a_slip, may_be_near_miss, share_earned
from gradkit.records import ExerciseResult, Explanation, Hold, IdeaResult, Status
from gradkit.records.messages import Raised, Returned, Stopped
from gradkit.records.suite import UNCHANGED, Case, Suite, Varied

if TYPE_CHECKING:  # a right answer need not load the diagnosis
    from gradkit.diagnosis.dependence import RunCases
    from gradkit.diagnosis.observations import Tools


def marks(points: float, share: float) -> float:
    """Rounded down, so that only a right answer gets full marks."""
    return points if share >= 1 else math.floor(points * share * 100 + 1e-9) / 100


def blank_result(suite: Suite, status: Status, message: str) -> ExerciseResult:
    """A result with no cases behind it."""
    return ExerciseResult(
        id=suite.id,
        status=status,
        score=None if status == "could_not_grade" else 0,
        max_score=suite.points,
        message=message,
        version=suite.version,
        ideas=[IdeaResult(idea, False, message) for idea in suite.ideas],
    )


def held_result(suite: Suite, hold: Hold, message: str) -> ExerciseResult:
    """No score, until staff have looked."""
    result = blank_result(suite, "could_not_grade", message)
    result.hold = hold
    return result


def fix_first_text(prerequisites: list[str], exercise: str) -> str:
    *others, last = (f"`{name}`" for name in prerequisites)
    names = f"{', '.join(others)} and {last}" if others else last
    return f"Fix {names} first: `{exercise}` uses {'them' if others else 'it'}."


def conclude(
    suite: Suite,
    findings: list[Finding],
    explainer: Explainer,
    predictor: Callable[[Suite], Predictor],
    vary: Callable[[Case], Varied],
    run: "RunCases",
    near_miss: Callable[[], str] = lambda: "",
    has_right_method: Callable[[], bool] = lambda: False,
) -> ExerciseResult:
    share, merit = share_earned(suite, findings, predictor), ""
    if may_be_near_miss(suite, findings, share, predictor):
        merit = near_miss()
        share = least_for_a_slip(findings) if merit or has_right_method() else share
    result = ExerciseResult(
        id=suite.id,
        status="passed",
        score=marks(suite.points, share),
        max_score=suite.points,
        ideas=judged_ideas(suite, findings),
        version=suite.version,
    )
    if share < 1:
        from gradkit.diagnosis.observations import Tools

        _explain(result, suite, findings, Tools(explainer, predictor(suite), vary, run))
        if merit:
            add_remark(result, merit)
    elif any("overflow" in _float_errors(finding) for finding in findings):
        result.message = "Right, though NumPy warned of an overflow on the way."
    return result


def _explain(result: ExerciseResult, suite: Suite, findings: list[Finding], tools: "Tools") -> None:
    from gradkit.diagnosis.points import explanation_of

    wrong = [finding for finding in findings if not finding.passed]
    explanation, result.example = explanation_of(suite, findings, tools)
    result.status = _status(wrong)
    result.diagnoses = [each for point in explanation.points for each in point.diagnoses]
    result.mistakes = list(
        dict.fromkeys(each.id for each in suite.mistakes if each in result.diagnoses)
    )
    result.behaviour = _fingerprint(findings, tools.explainer)
    result.stalled = any(
        isinstance(each.outcome, Stopped) and each.outcome.cause == "idle" for each in wrong
    )
    explain(result, explanation)
    for idea in result.ideas:
        if not idea.passed:
            idea.message = _idea_message(idea.idea, wrong, explanation, tools.explainer)


def _idea_message(
    idea: str, wrong: list[Finding], explanation: Explanation, explainer: Explainer
) -> str:
    """The short form, for a list of ideas. The exercise's message has the explanations."""
    points = [point for point in explanation.points if idea in point.ideas]
    if idea == UNCHANGED:
        return points[0].diagnoses[0].title if points else "This counts once another idea is right."
    if titles := [point.diagnoses[0].title for point in points if point.is_named]:
        return "\n".join(titles)
    for finding in wrong:
        if finding.case.idea == idea and not isinstance(finding.outcome, Returned):
            return explainer.explain(finding.outcome, finding.case.hidden)
    return "Wrong values."


def _status(wrong: list[Finding]) -> Status:
    statuses = {
        "failed" if isinstance(each.outcome, Returned) else status_of(each.outcome)
        for each in wrong
    }
    if "timeout" in statuses:
        return "timeout"
    return "error" if statuses == {"error"} else "failed"


def _float_errors(finding: Finding) -> list[str]:
    return finding.outcome.float_errors if isinstance(finding.outcome, Returned) else []


@np.errstate(all="ignore")
def _fingerprint(findings: list[Finding], explainer: Explainer) -> str:
    """Six digits of each wrong value, so that the order of rounding does not split a group."""
    digest = hashlib.sha256()
    for finding in findings:
        digest.update(repr((finding.changed, list(finding.wrong))).encode())
        if isinstance(raised := finding.outcome, Raised):
            line = "".join(explainer.source_line(raised.place).split())
            digest.update(repr((raised.text, line)).encode())
        for label, got in sketches_of(finding).items():
            if isinstance(got, str):
                digest.update(got.encode())
            elif label in finding.case.tolerances:  # no two samples agree any closer
                digest.update(f"{sum(got[1]):.0e}".encode())
            else:
                digest.update(repr(got[0]).encode() + (np.array(got[1]).round(6) + 0.0).tobytes())
    return digest.hexdigest()[:16]
