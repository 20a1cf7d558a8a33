"""Sketches: enough of a wrong value to recognise it by."""

import math
from collections.abc import Callable

from gradkit.judge.compare import Finding, Leaf, arrays_in
from gradkit.records.suite import Case, Group, Sketch, Suite, Wrong

_SIZE = 128
_MANY_VALUES = 4
_STATISTIC_SLACK = 1.5  # both sides are samples

# What a group of known mistakes, made together, gets wrong on a case; None if that is not known.
Predictor = Callable[[Case, Group], Wrong | None]


def sketch(leaf: Leaf) -> Sketch:
    if isinstance(leaf, str):
        return leaf
    return leaf.shape, leaf.reshape(-1)[:: leaf.size // _SIZE | 1].astype(float).tolist()


def sketches_of(finding: Finding) -> Wrong:
    sketches = {}
    for label, mismatch in finding.wrong.items():
        sketches[label] = mismatch.sketch = mismatch.sketch or sketch(mismatch.got)
    return sketches


def alike(suite: Suite, case: Case, label: str, got: Sketch | None, known: Sketch | None) -> bool:
    """Whether two sketches show the same value. None stands for the right one."""
    if got is known:
        return True
    if not isinstance(got, tuple) or not isinstance(known, tuple):
        return got == known
    if got[0] != known[0]:
        return False
    rtol, atol = suite.rtol, suite.atol
    if label in case.tolerances:
        # A statistic that is ten times too large is also ten times as noisy.
        atol, target = _STATISTIC_SLACK * case.tolerances[label], abs(case.right_traits[label])
        rtol = atol / target if target > atol else 0
    for yours, theirs in zip(got[1], known[1], strict=True):
        if math.isfinite(theirs):
            if not abs(yours - theirs) <= max(atol, rtol * abs(theirs)):
                return False
        elif math.isfinite(yours):
            return False
    return True


def is_borderline(case: Case, label: str, known: Sketch) -> bool:
    """A statistic just outside its tolerance may fall inside it in the learner's own sample."""
    if label not in case.tolerances or isinstance(known, str):
        return False
    return all(abs(x - case.right_traits[label]) < 2 * case.tolerances[label] for x in known[1])


def is_telling(case: Case, label: str, got: Sketch) -> bool:
    """Zeros, counts, NaN, crashes and copies have many causes. Arbitrary numbers do not."""
    if isinstance(got, str) or label in case.tolerances or is_copy(case, got):
        return False
    values = {x for x in got[1] if x and math.isfinite(x)}
    is_empty = not got[1]
    return (
        is_empty or len(values) >= _MANY_VALUES or any(abs(x - round(x, 2)) > 1e-4 for x in values)
    )


def is_copy(case: Case, got: Sketch) -> bool:
    """Of one of the arguments."""
    return any(x.shape == got[0] and sketch(x) == got for x in arrays_in(case.arguments))


def has_no_numbers(got: Sketch) -> bool:
    if isinstance(got, str):
        return got.startswith(("raised", "stopped", "None"))
    return bool(got[1]) and not any(map(math.isfinite, got[1]))


def has_nan(got: Sketch | None) -> bool:
    return isinstance(got, tuple) and any(map(math.isnan, got[1]))


def is_blank(case: Case, got: Sketch) -> bool:
    """A crash, no result, or nothing but zeros: any number of mistakes give just the same."""
    if isinstance(got, str):
        return has_no_numbers(got)
    return bool(got[1]) and not any(got[1]) and not case.measure


def is_finite(got: Sketch) -> bool:
    return not isinstance(got, str) and all(map(math.isfinite, got[1]))
