"""What the checks of random functions share: error margins, and misuses of the generator."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gradkit.authoring import Call, Exercise, Measure, Mistake, Near

# A normal statistic strays this far with probability 8e-11, so even a hundred of them in one
# exercise stay far below one false alarm in a million.
SIGMAS = 6.5
_REPEATS = 10  # so many counts of 200 fair draws are all equal once in 100 billion tries


def near(target: float, standard_error: float) -> Near:
    return Near(target, SIGMAS * standard_error)


def near_share(share: float, count: int) -> Near:
    return near(share, math.sqrt(share * (1 - share) / count))


def add_two_call_ideas(
    exercise: Exercise,
    moving_on: str,
    starting_again: str,
    measure: Measure,
    draw: Callable[[np.random.Generator], Call],
) -> None:
    """The two named ideas: one generator gives two different arrays, and one seed the same."""

    def twice(rng: np.random.Generator, afresh: bool) -> Call:
        expect = {"the two calls give the same array": afresh}
        return replace(draw(rng), times=2, afresh=afresh, expect=expect)

    exercise.idea(moving_on, measure=measure)(partial(twice, afresh=False))
    exercise.idea(starting_again, measure=measure)(partial(twice, afresh=True))


def add_independence_idea(
    exercise: Exercise, measure: Measure, draw: Callable[[np.random.Generator], Call]
) -> None:
    """Draws that are forced to an exact count or spread look right in any single sample."""
    example = replace(draw(np.random.default_rng(0)), times=_REPEATS)

    def once_more(rng: np.random.Generator) -> Call:
        return replace(draw(rng), times=_REPEATS + 1)

    exercise.idea(
        "totals that are left to chance", example=example, measure=measure, hidden=1, role="edge"
    )(once_more)


IGNORES_RNG = Mistake(
    "random-ignores-rng",
    "The random numbers do not come from rng",
    "Functions such as `np.random.rand`, or a new generator of your own, know nothing of the "
    "caller's seed, so an experiment cannot be repeated. Call the methods of the rng that you are "
    "given.",
    severity="slip",
)
RESEEDS = Mistake(
    "random-same-every-call",
    "Every call gives the same random numbers",
    "A fixed seed inside the function restarts the sequence each time. Seeding is the caller's "
    "job, done once; the rng that you are given then supplies new numbers on every call.",
    severity="slip",
)
