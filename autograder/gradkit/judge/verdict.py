"""Turns an exercise's findings into its result: the marks, the diagnoses and the message."""

import hashlib
import math
from collections.abc import Callable, Iterable

import numpy as np

from gradkit.diagnosis.examples import example_of
from gradkit.diagnosis.failures import UNREADABLE, UNWRITTEN, Explainer, status_of
from gradkit.diagnosis.naming import name_mistakes
from gradkit.diagnosis.patterns import find_patterns
from gradkit.diagnosis.sketches import Predictor, sketches_of
from gradkit.diagnosis.wording import explain
from gradkit.judge.compare import Finding
from gradkit.judge.scoring import judged_ideas, share_earned
from gradkit.records import Diagnosis, ExerciseResult, Explanation, Hold, IdeaResult, Point, Status
from gradkit.records.messages import Raised, Returned, Stopped
from gradkit.records.suite import UNCHANGED, Suite

_MAX_FAILURES_SHOWN = 2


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
) -> ExerciseResult:
    share = share_earned(suite, findings, predictor)
    result = ExerciseResult(
        id=suite.id,
        status="passed",
        score=marks(suite.points, share),
        max_score=suite.points,
        ideas=judged_ideas(suite, findings),
        version=suite.version,
    )
    if share < 1:
        _explain(result, suite, findings, explainer, predictor(suite))
    elif any("overflow" in _float_errors(finding) for finding in findings):
        result.message = "Right, though NumPy warned of an overflow on the way."
    return result


def _explain(
    result: ExerciseResult,
    suite: Suite,
    findings: list[Finding],
    explainer: Explainer,
    predict: Predictor,
) -> None:
    named = name_mistakes(suite, findings, predict)
    patterns = find_patterns(suite, findings, set().union(*named.values()))
    wrong = sorted((finding for finding in findings if not finding.passed), key=_size)
    result.status = _status(wrong)
    result.mistakes = list(dict.fromkeys(diagnosis.id for diagnosis in named))
    result.diagnoses = [*named, *patterns]
    result.behaviour = _fingerprint(findings)
    result.stalled = any(
        isinstance(each.outcome, Stopped) and each.outcome.cause == "idle" for each in wrong
    )
    public = [finding for finding in wrong if not finding.case.hidden]
    if public and _depends_on_input(public[0]):
        result.example = example_of(suite, public[0])
    points = [Point([diagnosis]) for diagnosis in named]
    points.append(Point(patterns, extent=_contrast(result, wrong)))
    explain(result, Explanation(points=points, remarks=_failures(wrong, explainer)))
    for idea in result.ideas:
        if not idea.passed:
            idea.message = _idea_message(idea.idea, findings, named, patterns, explainer)


def _idea_message(
    idea: str,
    findings: list[Finding],
    named: dict[Diagnosis, set[tuple[int, str]]],
    patterns: list[Diagnosis],
    explainer: Explainer,
) -> str:
    """The short form, for a list of ideas. The exercise's message has the explanations."""
    if idea == UNCHANGED:
        changed = [each.title for each in patterns if each.id == "argument-changed"]
        return changed[0] if changed else "This counts once another idea is right."
    titles = [
        diagnosis.title
        for diagnosis, spots in named.items()
        if any(findings[position].case.idea == idea for position, _ in spots)
    ]
    wrong = [each for each in findings if each.case.idea == idea and not each.passed]
    return "\n".join(titles or _failures(wrong, explainer)[:1] or ["Wrong values."])


def _status(wrong: list[Finding]) -> Status:
    statuses = {
        "failed" if isinstance(each.outcome, Returned) else status_of(each.outcome)
        for each in wrong
    }
    if "timeout" in statuses:
        return "timeout"
    return "error" if statuses == {"error"} else "failed"


def _failures(wrong: Iterable[Finding], explainer: Explainer) -> list[str]:
    """Each distinct exception or crash once, from a public case where there is one."""
    texts: dict[object, str] = {}
    for finding in wrong:
        outcome = finding.outcome
        if not isinstance(outcome, Returned):
            key = (outcome.kind, outcome.place) if isinstance(outcome, Raised) else outcome.cause
            if key not in texts:
                texts[key] = explainer.explain(outcome, finding.case.hidden)
    return list(texts.values())[:_MAX_FAILURES_SHOWN]


def _contrast(result: ExerciseResult, wrong: list[Finding]) -> str:
    ideas = [idea for idea in result.ideas if idea.idea != UNCHANGED]
    right = [idea.idea for idea in ideas if idea.passed]
    if not wrong:
        return "The returned values are right."
    if not right and result.status != "failed":
        return ""
    in_public = {finding.case.idea for finding in wrong if not finding.case.hidden}
    names = [
        idea.idea + " (a hidden case)" * (idea.idea not in in_public)
        for idea in ideas
        if not idea.passed
    ]
    return f"Right on: {'; '.join(right)}.\n" * bool(right) + f"Wrong on: {'; '.join(names)}."


def _size(finding: Finding) -> tuple[bool, int]:
    return finding.case.hidden, len(finding.case.invocation.arguments)


def _depends_on_input(finding: Finding) -> bool:
    outcome = finding.outcome
    return not (isinstance(outcome, Raised) and outcome.kind in (*UNREADABLE, *UNWRITTEN))


def _float_errors(finding: Finding) -> list[str]:
    return finding.outcome.float_errors if isinstance(finding.outcome, Returned) else []


def _fingerprint(findings: list[Finding]) -> str:
    """Six digits of each wrong value, so that the order of rounding does not split a group."""
    digest = hashlib.sha256()
    for finding in findings:
        digest.update(repr((finding.changed, list(finding.wrong))).encode())
        for label, got in sketches_of(finding).items():
            if isinstance(got, str):
                digest.update(got.encode())
            elif label in finding.case.tolerances:  # no two samples agree any closer
                digest.update(f"{sum(got[1]):.0e}".encode())
            else:
                with np.errstate(all="ignore"):
                    digest.update(repr(got[0]).encode() + (np.round(got[1], 6) + 0.0).tobytes())
    return digest.hexdigest()[:16]
