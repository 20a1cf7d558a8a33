"""The numerical gradient."""

from collections.abc import Callable

import numpy as np

from checks.small_arrays import mixed, rate
from gradkit.authoring import Code, Exercise, Mistake, call

numerical_gradient = Exercise(
    "numerical_gradient",
    section="Checking a gradient numerically",
    hints=[
        "Start with an array of float zeros shaped like x, and fill in one entry at a time. "
        "`np.ndindex` visits every position of an array of any shape.",
        "For each position, make two float copies of x: one with that entry raised by h, and one "
        "with it lowered by h.",
        "Call f on both copies, and divide the difference by the distance between them.",
    ],
)

CUBES = Code("lambda x: np.sum(x**3)")
# Every slope depends on the other entries, so a nudge that is not undone shows.
COUPLED = Code("lambda x: np.sum(x**3) + np.sum(x**2) ** 2")
numerical_gradient.idea("a vector")(lambda rng: call(CUBES, mixed(rng, 3)))
numerical_gradient.idea("a matrix")(lambda rng: call(COUPLED, mixed(rng, 2, 3)))
numerical_gradient.idea("an array with three axes")(lambda rng: call(CUBES, mixed(rng, 2, 1, 2)))
numerical_gradient.idea("a large step h")(lambda rng: call(COUPLED, mixed(rng, 3), rate(rng, 0.1)))
numerical_gradient.idea("an array of integers", role="edge")(
    lambda rng: call(Code("lambda x: np.sum(np.sqrt(x))"), rng.choice(np.arange(2, 60), 3, False))
)


@numerical_gradient.mistakes(
    one_sided=Mistake(
        "numerical-one-sided",
        "The difference is one-sided",
        "Comparing f(x + h) with f(x) leaves an error in proportion to h. Nudging both ways "
        "cancels that error.",
        severity="slip",
    ),
    half_distance=Mistake(
        "numerical-divides-by-h",
        "The central difference is divided by h",
        "The two points lie h above and h below x. A slope is the rise over the whole distance "
        "between them.",
        severity="slip",
    ),
    precedence=Mistake(
        "numerical-multiplies-by-h",
        "The difference is halved and then multiplied by h",
        "Python works through `/` and `*` from left to right, so a denominator of two factors "
        "needs brackets.",
        severity="slip",
    ),
    fixed_step=Mistake(
        "numerical-ignores-h",
        "The step is fixed, whatever h is",
        "The caller chooses the step, since the best one depends on the function and on the "
        "precision of its numbers.",
        severity="edge",
    ),
    not_restored=Mistake(
        "numerical-nudge-not-undone",
        "An entry stays nudged while the next ones are measured",
        "Each partial derivative belongs to the original point. Here the point drifts further "
        "with every entry.",
        severity="slip",
    ),
    integer_copy=Mistake(
        "numerical-integer-copy",
        "The nudge is lost in an array of integers",
        "A copy of an integer array holds integers too, so a value with a small h added or taken "
        "away is cut back to a whole number.",
        severity="edge",
    ),
)
def nudged_slopes(
    f: Callable[[np.ndarray], float],
    x: np.ndarray,
    h: float = 1e-5,
    *,
    one_sided: bool = False,
    half_distance: bool = False,
    precedence: bool = False,
    fixed_step: bool = False,
    not_restored: bool = False,
    integer_copy: bool = False,
) -> np.ndarray:
    if fixed_step:
        h = 1e-5
    point = x.copy() if integer_copy else x.astype(float)
    grad = np.zeros(x.shape)
    for position in np.ndindex(*x.shape):
        original = point[position]
        point[position] = original + h
        above = f(point)
        point[position] = original if one_sided else original - h
        below = f(point)
        point[position] = point[position] if not_restored else original
        distance = h if one_sided or half_distance else 2 * h
        grad[position] = (above - below) / 2 * h if precedence else (above - below) / distance
    return grad


@numerical_gradient.mistake(
    "numerical-nudges-all-at-once",
    "All entries are nudged at once",
    "That measures the sum of all the slopes. To tell them apart, move one entry while the others "
    "stay where they are.",
    severity="central",
)
def all_at_once(f: Callable[[np.ndarray], float], x: np.ndarray, h: float = 1e-5) -> float:
    return (f(x + h) - f(x - h)) / (2 * h)


@numerical_gradient.variant
def along_unit_vectors(
    f: Callable[[np.ndarray], float], x: np.ndarray, h: float = 1e-5
) -> np.ndarray:
    steps = h * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([f(x + step) - f(x - step) for step in steps], x.shape) / h / 2
