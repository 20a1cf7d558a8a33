"""Xavier initialisation."""

import math

import numpy as np

from checks.random_cases import IGNORES_RNG, RESEEDS
from gradkit.authoring import Exercise, Mistake
from unit06_initialisation import fan_in

from . import slips
from .cases import add_scaled_ideas
from .fans import MISREADINGS, fan_out

xavier_init = Exercise(
    "xavier_init",
    section="Xavier initialisation",
    hints=[
        "Start from unit Gaussian draws, and scale them by a number that depends on `fan_in`.",
        "The formula gives a variance, but scaling sets the standard deviation. How are the two "
        "related?",
    ],
    needs=["gaussian_init", "fan_in"],
)
add_scaled_ideas(xavier_init, gain=1)


@xavier_init.mistakes(
    dense_fan_out=MISREADINGS["dense_fan_out"],
    first_axis=MISREADINGS["first_axis"],
    all_weights=MISREADINGS["all_weights"],
    variance_as_spread=slips.VARIANCE_AS_SPREAD,
    unscaled=slips.UNSCALED,
    inverted=slips.INVERTED,
    both_fans=slips.BOTH_FANS,
    all_positive=slips.ALL_POSITIVE,
    uniform=slips.UNIFORM,
    ignores_rng=IGNORES_RNG,
    reseeds=RESEEDS,
    he=Mistake(
        "xavier-uses-he-variance",
        "The variance is 2 / fan-in",
        "That is He initialisation, whose 2 makes up for the half that a ReLU removes. Tanh "
        "removes nothing.",
        severity="slip",
    ),
)
def xavier_draws(
    shape: tuple[int, ...],
    rng: np.random.Generator,
    *,
    dense_fan_out: bool = False,
    first_axis: bool = False,
    all_weights: bool = False,
    variance_as_spread: bool = False,
    unscaled: bool = False,
    inverted: bool = False,
    both_fans: bool = False,
    all_positive: bool = False,
    uniform: bool = False,
    ignores_rng: bool = False,
    reseeds: bool = False,
    he: bool = False,
) -> np.ndarray:
    if ignores_rng:
        rng = np.random.default_rng(np.random.randint(2**31))
    elif reseeds:
        rng = np.random.default_rng(0)
    if all_weights:
        n = math.prod(shape)
    elif len(shape) == 2:
        n = shape[1] if dense_fan_out else shape[0]
    else:
        n = shape[0] if first_axis else math.prod(shape[1:])
    if unscaled:
        variance = 1.0
    elif inverted:
        variance = n
    elif both_fans:
        variance = 2 / (n + fan_out(shape))
    else:
        variance = 2 / n if he else 1 / n
    scale = variance if variance_as_spread else variance**0.5
    if all_positive:
        return scale * rng.random(shape)
    return scale * (rng.uniform(-(3**0.5), 3**0.5, shape) if uniform else rng.normal(size=shape))


@xavier_init.variant
def divided_by_root(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return rng.normal(size=shape[::-1]).T / np.sqrt(fan_in(shape))
