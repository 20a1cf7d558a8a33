"""The ideas and mistakes that all three initialisers share."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from checks.random_cases import near, near_share, two_draws
from gradkit.authoring import Call, Exercise, Mistake, call, seeded
from public.randomness import bell_shape, second_draw, spread, variety

Shape = tuple[int, ...]


def around(rng: np.random.Generator, size: int) -> int:
    """A length up to a quarter above `size`, so that no two cases need share a shape."""
    return size + int(rng.integers(size // 4))


def add_spread_idea(
    exercise: Exercise,
    name: str,
    draw_shape: Callable[[np.random.Generator], Shape],
    variance: Callable[[Shape], float],
) -> None:
    @exercise.idea(name, measure=spread)
    def draw(rng: np.random.Generator) -> Call:
        shape = draw_shape(rng)
        deviation, precision = math.sqrt(variance(shape)), 1 / variance(shape)
        relative_error = 1 / math.sqrt(2 * math.prod(shape))  # of a sample's standard deviation
        expected = {
            "standard deviation": near(deviation, deviation * relative_error),
            # Squaring doubles a relative error, and the reciprocal skews it a little further.
            "1 / variance": near(precision, precision * 2.2 * relative_error),
        }
        return call(shape, seeded(rng), expect=expected)


def add_randomness_ideas(exercise: Exercise) -> None:
    @exercise.idea("a bell curve centred on zero", measure=bell_shape)
    def bell_curve(rng: np.random.Generator) -> Call:
        shape = (around(rng, 100), around(rng, 100))
        count, below = math.prod(shape), NormalDist().cdf
        # Measuring in the sample's own spread only makes the two middle shares less noisy.
        expected = {
            "share of negative entries": near_share(0.5, count),
            "share within 1 standard deviation of the mean": near_share(1 - 2 * below(-1), count),
            "share beyond 2.3 standard deviations": near_share(2 * below(-2.3), count),
            "mean, in standard deviations": near(0, 1 / math.sqrt(count)),
        }
        return call(shape, seeded(rng), expect=expected)

    @exercise.idea("a draw of its own for every weight", measure=variety)
    def independent(rng: np.random.Generator) -> Call:
        return call((around(rng, 40), around(rng, 40)), seeded(rng))

    @exercise.idea("new weights on every call", measure=second_draw)
    def next_call(rng: np.random.Generator) -> Call:
        return call((around(rng, 80), 3), seeded(rng), times=2, expect=two_draws(same=False))

    @exercise.idea("the same weights from the same seed", measure=second_draw)
    def same_seed(rng: np.random.Generator) -> Call:
        shape = (around(rng, 80), 3)
        return call(shape, seeded(rng), times=2, afresh=True, expect=two_draws(same=True))


def _misdraw(id: str, title: str, explanation: str) -> Mistake:
    return Mistake(id, title, explanation, section="Breaking the symmetry")


ALL_POSITIVE = _misdraw(
    "init-uniform-positive",
    "The draws are uniform between 0 and 1, so every weight is positive",
    "`random` does not draw from a bell curve. With weights of one sign, all neurons respond "
    "alike, and their sums grow with every input instead of cancelling.",
)
UNIFORM = _misdraw(
    "init-uniform",
    "The draws are uniform, not normal",
    "Uniform weights with the right variance do work, and some libraries use them. This exercise "
    "asks for the bell curve of the normal distribution.",
)
NARROW_UNIFORM = _misdraw(
    "init-uniform-within-one-deviation",
    "The draws are uniform, between minus and plus the standard deviation",
    "A standard deviation is not a limit: a third of all normal draws lie beyond it. These weights "
    "have the wrong shape, and only a third of the variance.",
)
CUT_OFF = _misdraw(
    "init-tails-cut-off",
    "The tails of the bell curve are cut off",
    "Some libraries limit their draws to two standard deviations, but that lowers the variance. "
    "Use the whole normal distribution.",
)
ONE_ROW = _misdraw(
    "init-rows-repeated",
    "One row of draws is repeated down the array",
    "Then a neuron gives all its inputs the same weight, and can see only their total. Every "
    "weight needs a draw of its own.",
)
ONE_COLUMN = _misdraw(
    "init-columns-repeated",
    "One column of draws is repeated across the array",
    "Neurons with equal weights compute the same thing. Every weight needs a draw of its own.",
)
CONSTANT = _misdraw(
    "init-all-weights-equal",
    "All weights start at the same value",
    "Neurons that start equal get equal gradients and stay equal for ever. Zero is fine for "
    "biases, but weights must be random. If you did draw them, check that `//` has not rounded "
    "their scale down to 0.",
)
