"""Tells derivatives that were estimated by finite differences from ones that were worked out.

An estimate subtracts two nearly equal numbers, which magnifies their rounding errors. So it jumps
about between inputs that differ only in their last digits, and it breaks down on an input so large
that the nudge is lost. A formula does neither: not in loops, nor in single precision, nor with an
epsilon or a rounded constant. Nothing is timed, and the probes are the same for everyone.
"""

from collections.abc import Callable

import numpy as np

from gradkit.judge.compare import Aligner, Finding
from gradkit.judge.verdict import marks
from gradkit.records import ExerciseResult
from gradkit.records.suite import Case, Suite

MOST_FOR_AN_ESTIMATE = 0.5
_ROUNDING = 2e-14  # of the largest value; a formula in double precision stays 10 times below it
_LEAST_SCALE = 0.1  # small results still come from terms of about this size
_LEAST_JUMPS = 4
_MOST_PLACES = 14  # to which an answer might round its result
_LEAST_SHARE_OF_JUMPS = 1 / 4
_ESTIMATED = (
    "This gradient is estimated by finite differences, which earns at most half of the points. "
    "That is a good way to check a gradient, but far too slow to train with. Work it out with the "
    "chain rule."
)

Run = Callable[[list[Case]], list[Finding]]


def is_estimated(suite: Suite, run: Run) -> bool:
    """An exact answer is called only once or twice."""
    if not suite.neighbours:
        return False
    first, *magnified = run([suite.neighbours[0], *suite.magnified])
    right = _values(suite, first, first.case.right_results[0])
    got = _values(suite, first, first.value)
    labels = [label for label in right if label not in first.wrong]
    if not labels:
        return False
    noise = _ROUNDING * max(_LEAST_SCALE, *(abs(right[label]).max() for label in labels))
    is_inexact = any(abs(got[label] - right[label]).max() > noise / 2 for label in labels)
    if any(_loses_its_nudge(each, right, labels, is_inexact) for each in magnified):
        return True
    if not is_inexact:
        return False
    rest = run(suite.neighbours[1:])
    if any(label in each.wrong for each in rest for label in labels):
        return False
    values = [got, *(_values(suite, each, each.value) for each in rest)]
    return any(_jumps(np.array([each[label] for each in values]), noise) for label in labels)


def _values(suite: Suite, finding: Finding, result: object) -> dict[str, np.ndarray]:
    right = finding.case.right_results[0]
    if finding.case.invocation.steps and isinstance(result, dict):  # a later step may have crashed
        right = {label: value for label, value in right.items() if label in result}
    leaves = Aligner(suite, finding.case).leaves(result, right)
    return {
        label: got.astype(float).ravel() for label, got, _ in leaves if not isinstance(got, str)
    }


def _loses_its_nudge(
    magnified: Finding, right: dict[str, np.ndarray], labels: list[str], is_inexact: bool
) -> bool:
    """Whether a part that does not depend on the argument's size has turned to zeros or noise."""
    for label in magnified.wrong.keys() & labels:
        got, expected = magnified.wrong[label].got, magnified.wrong[label].expected
        if isinstance(got, str) or got.shape != np.shape(expected) or not np.isfinite(got).all():
            continue
        # Zeros alone can also come from a comparison with a small fixed tolerance.
        is_noise = not np.all((got == 0) | np.isclose(got, expected))
        if np.array_equal(np.ravel(expected), right[label]) and (is_inexact or is_noise):
            return True
    return False


def _jumps(values: np.ndarray, noise: float) -> bool:
    """`values` has a row for each of six equally spaced inputs. One rounding spoils only three."""
    if np.array_equal(values, values.round(_MOST_PLACES)):  # then it jumps between decimals
        return False
    jumps = abs(values[0::3] - 2 * values[1::3] + values[2::3]) > noise
    enough = max(_LEAST_JUMPS, _LEAST_SHARE_OF_JUMPS * 2 * np.count_nonzero(values[0]))
    return bool(jumps.any(axis=1).all() and jumps.sum() >= enough)


def mark_as_estimated(result: ExerciseResult) -> None:
    """Any other diagnosis would blame the answer for what is only the estimate's error."""
    result.status, result.message = "failed", _ESTIMATED
    result.score = min(result.score or 0, marks(result.max_score, MOST_FOR_AN_ESTIMATE))
    result.mistakes, result.diagnoses, result.example, result.places = [], [], None, []
    result.explanation, result.behaviour = None, "estimated"
    for idea in result.ideas:
        idea.passed, idea.message = False, "Estimated by finite differences."
