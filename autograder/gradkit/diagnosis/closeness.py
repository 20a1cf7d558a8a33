"""How near a result is to the right one. It steers the search for edits, and proves nothing."""

import numpy as np

from gradkit.diagnosis.factors import ratio_of
from gradkit.diagnosis.sketches import Predictor, alike, is_finite, is_telling, sketch
from gradkit.judge.compare import Finding, Mismatch, close, expected_leaves
from gradkit.records.messages import Returned
from gradkit.records.suite import Suite

RETURNS = 0.1  # the least that any returned value gets
_WRONG_SHAPE = 0.2
_NOT_FINITE = 0.3
_RIGHT_SHAPE = 0.4  # and up to `_PROPORTIONAL`, by the share of entries that are right
_PROPORTIONAL = 0.7  # or right but for its shape
_KNOWN_MISTAKE = 0.8
_FOR_CHANGED_ARGUMENT = 0.05


@np.errstate(all="ignore")
def closeness(suite: Suite, finding: Finding, predict: Predictor) -> float:
    """From 0 for a crash to 1 for a right result."""
    if not isinstance(finding.outcome, Returned):
        return 0
    lost = sum(1 - _of_part(suite, finding, label, predict) for label in finding.wrong)
    share = 1 - lost / len(expected_leaves(suite, finding.case)) if lost else 1
    return round(share - _FOR_CHANGED_ARGUMENT * bool(finding.changed), 6)


def _of_part(suite: Suite, finding: Finding, label: str, predict: Predictor) -> float:
    case, mismatch = finding.case, finding.wrong[label]
    got = sketch(mismatch.got)
    if is_finite(got) and (case.measure or is_telling(case, label, got)):
        singles = (predict(case, (each,)) or {} for family in suite.families for each in family)
        if any(alike(suite, case, label, got, known.get(label)) for known in singles):
            return _KNOWN_MISTAKE
    return _of_values(suite, mismatch)


def _of_values(suite: Suite, mismatch: Mismatch) -> float:
    got, expected = mismatch.got, mismatch.expected
    if isinstance(got, str) or isinstance(expected, str):
        return RETURNS
    if got.shape != expected.shape:
        fits = got.size == expected.size > 1
        is_right = fits and close(got.ravel(), expected.ravel(), suite.rtol, suite.atol).all()
        return _PROPORTIONAL if is_right else _WRONG_SHAPE
    if not np.isfinite(got).all():
        return _NOT_FINITE
    telling = expected != 0  # an array that was never filled has the zeros right
    if np.count_nonzero(telling) > 1 and ratio_of(suite, got.astype(float), expected.astype(float)):
        return _PROPORTIONAL
    right = close(got, expected, suite.rtol, suite.atol) & telling
    share = np.count_nonzero(right) / (np.count_nonzero(telling) + 1)
    return float(_RIGHT_SHAPE + (_PROPORTIONAL - _RIGHT_SHAPE) * share)
