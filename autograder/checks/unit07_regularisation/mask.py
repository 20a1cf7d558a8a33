"""The dropout mask."""

import math
from typing import Any

import numpy as np

from checks.random_cases import (
    IGNORES_RNG,
    RESEEDS,
    add_independence_idea,
    add_two_call_ideas,
    near_share,
)
from checks.small_arrays import rate
from gradkit.authoring import Call, Exercise, Mistake, Rng, call, seeded
from public.randomness import second_draw, totals_vary, variety, zeros_and_survivors

dropout_mask = Exercise(
    "dropout_mask",
    section="Dropout",
    hints=[
        "There are two steps: decide at random which entries survive, then give them their value.",
        "Draw one uniform number per entry with `rng.random`, and compare it with drop_prob. Which "
        "side of the comparison has the probability of surviving?",
        "True and False count as 1 and 0 in arithmetic. Scale them so that the mask's mean is 1.",
    ],
)


def mask_traits(shape: tuple[int, ...], drop_prob: float) -> dict[str, Any]:
    return {
        "share of zeros": near_share(drop_prob, math.prod(shape)) if drop_prob else 0.0,
        "value of the other entries": 1 / (1 - drop_prob),
    }


def mask_case(rng: np.random.Generator, drop_prob: float, *axes: int) -> Call:
    """About 6,000 entries, in rows of this shape."""
    shape = (int(rng.integers(5000, 7000)) // math.prod(axes), *axes)
    return call(shape, drop_prob, seeded(rng), expect=mask_traits(shape, drop_prob))


dropout_mask.idea("a drop rate of one half", measure=zeros_and_survivors, role="side")(
    lambda rng: mask_case(rng, 0.5, 80)
)
dropout_mask.idea("a low drop rate", measure=zeros_and_survivors)(
    lambda rng: mask_case(rng, int(rng.choice([13, 17, 19, 21, 23])) / 100, 80)
)
dropout_mask.idea("a high drop rate", measure=zeros_and_survivors)(
    lambda rng: mask_case(rng, int(rng.choice([71, 73, 77, 79, 83])) / 100, 80)
)


@dropout_mask.idea(
    "a drop rate of zero, or a very low one",
    measure=zeros_and_survivors,
    example=call((30, 4), 0.0, Rng(0), expect=mask_traits((30, 4), 0)),
    role="edge",
)
def hardly_any_dropped(rng: np.random.Generator) -> Call:
    return mask_case(rng, rate(rng, 0.08, 0.11), 80)


dropout_mask.idea("a vector", measure=zeros_and_survivors)(
    lambda rng: mask_case(rng, rate(rng, 0.26, 0.34))
)
dropout_mask.idea("a draw of its own for every entry", measure=variety, role="side")(
    lambda rng: call(tuple(rng.integers(40, 60, 2).tolist()), 0.4, seeded(rng))
)
dropout_mask.idea("a stack of images", measure=variety, role="side")(
    lambda rng: call(tuple(rng.integers(5, 10, 4).tolist()), 0.4, seeded(rng))
)
add_two_call_ideas(
    dropout_mask,
    "a new mask on every call",
    "the same mask from the same seed",
    second_draw,
    lambda rng: call((int(rng.integers(30, 90)), 30), 0.4, seeded(rng)),
)
add_independence_idea(
    dropout_mask, totals_vary, lambda rng: call((int(rng.integers(20, 40)), 10), 0.4, seeded(rng))
)

KEEPS_WITH_DROP_RATE = Mistake(
    "dropout-keep-and-drop-swapped",
    "Entries survive with probability drop_prob",
    "drop_prob is the share that is switched off. The comparison is the wrong way round, which "
    "goes unnoticed only at a rate of one half.",
    section="Dropout",
    severity="slip",
)
TWO_AXES = Mistake(
    "dropout-two-axes-only",
    "Only shapes with two axes are handled",
    "A shape can have any number of axes: a stack of images has four. Hand the whole shape to "
    "the generator.",
    severity="edge",
)
NOT_RESCALED = Mistake(
    "dropout-not-rescaled",
    "The survivors are not scaled up",
    "With a mask of 0 and 1, the next layer gets a weaker signal in training than in prediction. "
    "The survivors must make up for those dropped, so that the mask's mean is 1.",
    section="Dropout",
    severity="slip",
)


@dropout_mask.mistakes(
    swapped=KEEPS_WITH_DROP_RATE,
    normal=Mistake(
        "dropout-normal-draws",
        "drop_prob is compared with normal draws",
        "Only a uniform draw from [0, 1) falls below a number with just that probability. Half of "
        "all normal draws are negative, so far too many entries are dropped.",
        severity="slip",
    ),
    coin=Mistake(
        "dropout-always-half",
        "Half of the entries are dropped, whatever drop_prob is",
        "A fair coin, or a choice between two values without probabilities, ignores the rate that "
        "the caller asked for.",
        severity="central",
    ),
    keeps_all=Mistake(
        "dropout-drops-nothing",
        "No entry is ever dropped",
        "The mask has to hold zeros, placed at random, in about the share drop_prob of its "
        "entries.",
        severity="central",
    ),
    not_rescaled=NOT_RESCALED,
    over_drop_rate=Mistake(
        "dropout-divides-by-drop-rate",
        "The survivors are divided by drop_prob",
        "They have to make up for being only part of the layer, so what counts is the share that "
        "is kept, not the share that is dropped.",
        severity="slip",
    ),
    times_keep_rate=Mistake(
        "dropout-multiplies-by-keep-rate",
        "The survivors are multiplied by the keep rate",
        "That weakens a signal that dropping has already weakened. The survivors must grow.",
        severity="slip",
    ),
    times_drop_rate=Mistake(
        "dropout-multiplies-by-drop-rate",
        "The survivors are multiplied by drop_prob",
        "That shrinks them. They must grow, by just enough to bring the mask's mean back to 1.",
        severity="slip",
    ),
    one_plus=Mistake(
        "dropout-scales-by-one-plus-rate",
        "The survivors are multiplied by 1 + drop_prob",
        "A loss of 20% takes a gain of 25% to make good, not one of 20%. The mask's mean stays "
        "below 1.",
        severity="slip",
    ),
    scaled_twice=Mistake(
        "dropout-rescaled-twice",
        "The survivors are scaled up twice",
        "One division by the keep rate brings the mask's mean to 1. A second overshoots.",
        severity="slip",
    ),
    no_brackets=Mistake(
        "dropout-brackets-missing",
        "The mask is shifted, so that no entry is zero",
        "Look for a number that is added to the mask or taken from it. Division comes before "
        "subtraction, so that also happens when the keep rate has no brackets round it.",
        severity="central",
    ),
    whole_numbers=Mistake(
        "dropout-scale-rounded-down",
        "The survivors' value is cut to a whole number",
        "An array of integers cannot hold a value such as 1.25, and `//` rounds it away too. The "
        "mask needs floats.",
        severity="slip",
    ),
    keeps_draws=Mistake(
        "dropout-keeps-random-values",
        "The survivors do not all get the same value",
        "The draws only decide who survives. All survivors then get one and the same value.",
        severity="slip",
    ),
)
def misweighted_mask(
    shape: tuple[int, ...],
    drop_prob: float,
    rng: np.random.Generator,
    *,
    swapped: bool = False,
    normal: bool = False,
    coin: bool = False,
    keeps_all: bool = False,
    not_rescaled: bool = False,
    over_drop_rate: bool = False,
    times_keep_rate: bool = False,
    times_drop_rate: bool = False,
    one_plus: bool = False,
    scaled_twice: bool = False,
    no_brackets: bool = False,
    whole_numbers: bool = False,
    keeps_draws: bool = False,
) -> np.ndarray:
    draws = rng.normal(size=shape) if normal else rng.random(shape)
    if coin:
        kept = draws < 0.5
    elif keeps_all:
        kept = np.ones(shape, bool)
    elif swapped:
        kept = draws < drop_prob
    else:
        kept = draws > drop_prob
    if not_rescaled:
        return kept.astype(float)
    if over_drop_rate:
        return kept / drop_prob
    if times_keep_rate:
        return kept * (1 - drop_prob)
    if times_drop_rate:
        return kept * drop_prob
    if one_plus:
        return kept * (1 + drop_prob)
    if scaled_twice:
        return kept / (1 - drop_prob) ** 2
    if no_brackets:
        return kept / 1 - drop_prob
    if whole_numbers:
        return (kept / (1 - drop_prob)).astype(int)
    return (kept * draws if keeps_draws else kept) / (1 - drop_prob)


@dropout_mask.mistakes(
    ignores_rng=IGNORES_RNG,
    reseeds=RESEEDS,
    one_row=Mistake(
        "dropout-same-mask-for-all-samples",
        "Every sample gets the same mask",
        "One row of draws is repeated down the batch. Each sample should meet a thinned network "
        "of its own, so every entry needs its own draw.",
        severity="slip",
    ),
    whole_rows=Mistake(
        "dropout-drops-whole-samples",
        "Whole samples are dropped",
        "One draw decides a whole row, which only makes the batch smaller. Dropout switches off "
        "single neurons, so every entry needs its own draw.",
        severity="slip",
    ),
    two_axes=TWO_AXES,
    normal_shifted=Mistake(
        "dropout-normal-draws-below-keep-rate",
        "The keep rate is compared with normal draws",
        "Only a uniform draw from [0, 1) falls below a number with just that probability. Normal "
        "draws have no such bounds, so some entries are dropped even at a rate of zero.",
        severity="slip",
    ),
)
def misdrawn_mask(
    shape: tuple[int, ...],
    drop_prob: float,
    rng: np.random.Generator,
    *,
    ignores_rng: bool = False,
    reseeds: bool = False,
    one_row: bool = False,
    whole_rows: bool = False,
    two_axes: bool = False,
    normal_shifted: bool = False,
) -> np.ndarray:
    if two_axes:
        shape = (shape[0], shape[1])
    if one_row:
        size = shape[-1:] if len(shape) == 1 else shape[1:]
    elif whole_rows:
        size = shape[:1] + (1,) * (len(shape) - 1)
    else:
        size = shape
    if ignores_rng:
        draws = np.random.rand(*size)
    elif reseeds:
        draws = np.random.default_rng(0).random(size)
    elif normal_shifted:
        draws = rng.normal(size=size)
    else:
        draws = rng.random(size)
    return np.ones(shape) * (draws < 1 - drop_prob) / (1 - drop_prob)


@dropout_mask.variant
def from_binomial_draws(
    shape: tuple[int, ...], drop_prob: float, rng: np.random.Generator
) -> np.ndarray:
    return rng.binomial(1, 1 - drop_prob, size=shape) / (1 - drop_prob)


@dropout_mask.variant
def by_weighted_choice(
    shape: tuple[int, ...], drop_prob: float, rng: np.random.Generator
) -> np.ndarray:
    return rng.choice([0, 1 / (1 - drop_prob)], size=shape, p=[drop_prob, 1 - drop_prob])


@dropout_mask.variant
def entry_by_entry(
    shape: tuple[int, ...], drop_prob: float, rng: np.random.Generator
) -> np.ndarray:
    mask = np.zeros(shape)
    for position in np.ndindex(shape):
        if rng.random() < 1 - drop_prob:
            mask[position] = (1 - drop_prob) ** -1
    return mask
