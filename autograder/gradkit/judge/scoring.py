"""What share of its points an answer has earned, from how it behaved on the cases.

Each returned part is placed on one of a few levels by the kinds of input that it gets right. No
cases are counted, so one cause costs once, and hidden cases that show nothing new change nothing.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gradkit.diagnosis.remembering import once_per_behaviour
from gradkit.diagnosis.sketches import Predictor, alike, sketches_of
from gradkit.judge.compare import Finding, expected_leaves
from gradkit.judge.resemblance import is_effortless, is_informative, resembles
from gradkit.records import IdeaResult
from gradkit.records.suite import UNCHANGED, Severity, Suite


class Level(NamedTuple):
    credit: float  # of the part's own share
    ceiling: float  # of the whole exercise, however small the part


RIGHT = Level(1, 1)
WRONG_AT_AN_EDGE = Level(0.9, 0.95)
RIGHT_ON_ORDINARY_INPUT = Level(0.75, 0.85)
RIGHT_ON_SIMPLE_INPUT = Level(0.55, 0.8)
RESEMBLES = Level(0.45, 0.8)
UNRELATED = Level(0, 0.8)
_KEPT_IF_AN_ARGUMENT_CHANGES = 0.8

# The lowest and highest share for a mistake of each severity.
BANDS: dict[Severity, tuple[float, float]] = {
    "edge": (0.7, 0.95),
    "slip": (0.35, 0.85),
    "central": (0, 0.25),
}


def judged_ideas(suite: Suite, findings: list[Finding]) -> list[IdeaResult]:
    failed = {finding.case.idea for finding in findings if not finding.passed}
    # Leaving the arguments alone is no merit unless something was also computed.
    nothing_right = failed >= {finding.case.idea for finding in findings}
    if nothing_right or any(finding.changed for finding in findings):
        failed.add(UNCHANGED)
    return [IdeaResult(idea, idea not in failed) for idea in suite.ideas]


def share_earned(
    suite: Suite, findings: list[Finding], predictor: Callable[[Suite], Predictor]
) -> float:
    """From 0 to 1, and 1 only if every idea is right."""
    if all(finding.passed for finding in findings):
        return _kept(findings)
    return _share_of_wrong_answer(suite, findings, predictor)


def _kept(findings: list[Finding]) -> float:
    return _KEPT_IF_AN_ARGUMENT_CHANGES if any(each.changed for each in findings) else 1


@once_per_behaviour
def _share_of_wrong_answer(
    suite: Suite, findings: list[Finding], predictor: Callable[[Suite], Predictor]
) -> float:
    if is_effortless(findings):  # such answers look alike, whatever their cause
        return 0
    share = _kept(findings) * share_of_values(suite, findings)
    # Values alone cannot always tell a slip from a missing idea. The course may have said which.
    predict = predictor(suite)
    if _acts_like("central", suite, findings, predict):
        return min(share, BANDS["central"][1])
    if share < least_for_a_slip(findings) and _acts_like("slip", suite, findings, predict):
        return least_for_a_slip(findings)
    return share


def least_for_a_slip(findings: list[Finding]) -> float:
    """The same for every sign of the right computation, so it does not matter which is seen."""
    return _kept(findings) * RESEMBLES.credit


def may_be_near_miss(
    suite: Suite, findings: list[Finding], share: float, predictor: Callable[[Suite], Predictor]
) -> bool:
    """Whether signs of the right computation would raise this share to a slip's."""
    if share >= least_for_a_slip(findings):
        return False
    return is_effortless(findings) or not _acts_like("central", suite, findings, predictor(suite))


def share_of_values(suite: Suite, findings: list[Finding]) -> float:
    """What the returned values earn, with no reference to any known mistake."""
    parts = suite.parts or [""]
    levels = [_level(suite, findings, part) for part in parts]
    weights = suite.weights or [1] * len(parts)
    earned = sum(level.credit * weight for level, weight in zip(levels, weights, strict=True))
    return min(earned / sum(weights), *(level.ceiling for level in levels))


def _level(suite: Suite, findings: list[Finding], part: str) -> Level:
    def in_part(label: str) -> bool:
        owner = re.split(r"\W", label)[0]
        return owner == part or owner not in suite.parts

    failed = {each.case.idea: each.case.role for each in findings if any(map(in_part, each.wrong))}
    if not failed:
        return RIGHT
    core = [finding for finding in findings if finding.case.is_core]
    shown = {
        finding.case.role
        for finding in core
        if finding.case.idea not in failed
        for label, leaf in expected_leaves(suite, finding.case).items()
        if in_part(label) and is_informative(finding.case, leaf)
    }
    if "ordinary" in shown:
        return WRONG_AT_AN_EDGE if set(failed.values()) == {"edge"} else RIGHT_ON_ORDINARY_INPUT
    if shown:
        return RIGHT_ON_SIMPLE_INPUT
    return RESEMBLES if resembles(suite, core, in_part) else UNRELATED


def _acts_like(
    severity: Severity, suite: Suite, findings: list[Finding], predict: Predictor
) -> bool:
    """Whether the answer returns just what one such mistake does, on all but unusual inputs."""
    seen = [(each.case, sketches_of(each)) for each in findings if each.case.is_core]
    seen.sort(key=lambda pair: not pair[1])  # a wrong value rules most mistakes out at once
    if not any(wrong for _, wrong in seen):
        return False

    def agreements(mistake: int) -> Iterator[bool]:
        for case, wrong in seen:
            known = predict(case, (mistake,)) or {}
            for label in wrong.keys() | known.keys():
                yield alike(suite, case, label, wrong.get(label), known.get(label))

    rated = (at for at, each in enumerate(suite.severities) if each == severity)
    return any(all(agreements(mistake)) for mistake in rated)
