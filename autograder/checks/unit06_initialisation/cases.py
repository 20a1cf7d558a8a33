"""The ideas that the initialisers share."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from checks.random_cases import add_independence_idea, add_two_call_ideas, near, near_share
from gradkit.authoring import Call, Exercise, call, seeded
from public.randomness import bell_shape, second_draw, spread, totals_vary, variety
from unit06_initialisation import fan_in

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
    @exercise.idea("a bell curve centred on zero", measure=bell_shape, role="side")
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

    @exercise.idea("a draw of its own for every weight", measure=variety, role="side")
    def independent(rng: np.random.Generator) -> Call:
        return call((around(rng, 40), around(rng, 40)), seeded(rng))

    add_two_call_ideas(
        exercise,
        "new weights on every call",
        "the same weights from the same seed",
        second_draw,
        lambda rng: call((around(rng, 80), 3), seeded(rng)),
    )
    add_independence_idea(exercise, totals_vary, lambda rng: call((around(rng, 8), 5), seeded(rng)))


def add_scaled_ideas(exercise: Exercise, gain: int) -> None:
    """Small fan-ins tell the wrong formulas apart; with large ones they all give nearly zero."""
    shapes = {
        "a square layer": lambda rng: (around(rng, 80),) * 2,
        "more inputs than outputs": lambda rng: (around(rng, 600), 8),
        "very few inputs": lambda rng: (3, around(rng, 2000)),
        "square filters": lambda rng: (12, around(rng, 48), 3, 3),
        "oblong filters": lambda rng: (around(rng, 150), 4, 2, 5),
    }
    for name, draw_shape in shapes.items():
        add_spread_idea(exercise, name, draw_shape, lambda shape: gain / fan_in(shape))
    add_randomness_ideas(exercise)
