"""Unit Gaussian weights."""

import numpy as np

from checks.random_cases import IGNORES_RNG, RESEEDS
from gradkit.authoring import Exercise, Mistake

from . import slips
from .cases import add_randomness_ideas, add_spread_idea, around

gaussian_init = Exercise(
    "gaussian_init",
    section="Breaking the symmetry",
    hints=[
        "The generator rng has a method for each distribution. `help(rng.normal)` describes one.",
        "Pass the shape as the size, so that every entry gets a draw of its own.",
    ],
)
add_spread_idea(gaussian_init, "a dense layer", lambda rng: (around(rng, 100), 50), lambda _: 1)
add_spread_idea(gaussian_init, "filters", lambda rng: (around(rng, 80), 4, 3, 5), lambda _: 1)
add_randomness_ideas(gaussian_init)


@gaussian_init.mistakes(
    ignores_rng=IGNORES_RNG,
    reseeds=RESEEDS,
    all_positive=slips.ALL_POSITIVE,
    narrow_uniform=slips.NARROW_UNIFORM,
    one_row=slips.ONE_ROW,
    one_column=slips.ONE_COLUMN,
    constant=slips.CONSTANT,
    shrunk=Mistake(
        "gaussian-scaled-down",
        "The draws are scaled down to a small spread",
        "Small weights are a common recipe, but this function is the plain starting point, with a "
        "standard deviation of 1. The next exercises choose the scale.",
        severity="slip",
    ),
)
def unit_draws(
    shape: tuple[int, ...],
    rng: np.random.Generator,
    *,
    ignores_rng: bool = False,
    reseeds: bool = False,
    all_positive: bool = False,
    narrow_uniform: bool = False,
    one_row: bool = False,
    one_column: bool = False,
    constant: bool = False,
    shrunk: bool = False,
) -> np.ndarray:
    if ignores_rng:
        rng = np.random.default_rng(np.random.randint(2**31))
    elif reseeds:
        rng = np.random.default_rng(0)
    if all_positive:
        weights = rng.random(shape)
    elif narrow_uniform:
        weights = rng.uniform(-1, 1, shape)
    elif one_row:
        weights = np.ones(shape) * rng.normal(size=shape[1:])
    elif one_column:
        weights = np.ones(shape) * rng.normal(size=(*shape[:-1], 1))
    elif constant:
        weights = np.zeros(shape)
    else:
        weights = rng.normal(size=shape)
    return 0.01 * weights if shrunk else weights


@gaussian_init.variant
def by_box_and_muller(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return np.sqrt(-2 * np.log(1 - rng.random(shape))) * np.cos(2 * np.pi * rng.random(shape))
