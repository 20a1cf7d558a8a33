"""He initialisation."""

import math

import numpy as np

from checks.random_cases import IGNORES_RNG, RESEEDS
from gradkit.authoring import Exercise, Mistake
from unit06_initialisation import fan_in

from . import slips
from .cases import add_scaled_ideas
from .fans import MISREADINGS, fan_out

he_init = Exercise(
    "he_init",
    section="He initialisation",
    hints=[
        "It differs from Xavier initialisation in one number. `fan_in` handles both kinds of "
        "shape.",
        "The 2 doubles the variance, not the standard deviation, so it goes under the root too.",
    ],
    needs=["gaussian_init", "fan_in", "xavier_init"],
)
add_scaled_ideas(he_init, gain=2)

XAVIER = Mistake(
    "he-factor-two-missing",
    "The variance is 1 / fan-in",
    "That is Xavier initialisation. A ReLU removes half of the signal's mean square in every "
    "layer, and the weights have to make up for it.",
    severity="slip",
)
DENSE_ONLY = Mistake(
    "he-dense-shapes-only",
    "Only shapes with two axes are handled",
    "Filters have four axes, (F, C, KH, KW). They need an array of that whole shape, and a fan-in "
    "of their own.",
    section="Fan-in",
    severity="edge",
)
TWO_OUTSIDE = Mistake(
    "he-two-outside-root",
    "The 2 stands outside the square root",
    "That doubles the standard deviation, and so makes the variance four times Xavier's. It is "
    "the variance that should double.",
    severity="slip",
)


@he_init.mistakes(
    ignores_rng=IGNORES_RNG, reseeds=RESEEDS, one_row=slips.ONE_ROW, one_column=slips.ONE_COLUMN
)
def he_from_too_little_chance(
    shape: tuple[int, ...],
    rng: np.random.Generator,
    *,
    ignores_rng: bool = False,
    reseeds: bool = False,
    one_row: bool = False,
    one_column: bool = False,
) -> np.ndarray:
    size = shape[1:] if one_row else (*shape[:-1], 1) if one_column else shape
    if reseeds:
        rng = np.random.default_rng(0)
    draws = np.random.randn(*size) if ignores_rng else rng.normal(size=size)
    return np.ones(shape) * draws * np.sqrt(2 / fan_in(shape))


@he_init.mistakes(
    dense_fan_out=MISREADINGS["dense_fan_out"],
    first_axis=MISREADINGS["first_axis"],
    channels_only=MISREADINGS["channels_only"],
    channels_last=MISREADINGS["channels_last"],
    xavier=XAVIER,
    variance_as_spread=slips.VARIANCE_AS_SPREAD,
    two_outside=TWO_OUTSIDE,
    all_positive=slips.ALL_POSITIVE,
    uniform=slips.UNIFORM,
    narrow_uniform=slips.NARROW_UNIFORM,
    cut_off=slips.CUT_OFF,
    scale_as_mean=slips.SCALE_AS_MEAN,
)
def he_draws(
    shape: tuple[int, ...],
    rng: np.random.Generator,
    *,
    dense_fan_out: bool = False,
    first_axis: bool = False,
    channels_only: bool = False,
    channels_last: bool = False,
    xavier: bool = False,
    variance_as_spread: bool = False,
    two_outside: bool = False,
    all_positive: bool = False,
    uniform: bool = False,
    narrow_uniform: bool = False,
    cut_off: bool = False,
    scale_as_mean: bool = False,
) -> np.ndarray:
    if len(shape) == 2:
        n = shape[1] if dense_fan_out else shape[0]
    elif first_axis:
        n = shape[0]
    else:
        n = shape[1] if channels_only else math.prod(shape[:3] if channels_last else shape[1:])
    scale = np.sqrt(1 / n) if xavier else 2 / np.sqrt(n) if two_outside else np.sqrt(2 / n)
    if variance_as_spread:
        scale = scale**2
    if all_positive:
        return scale * rng.random(shape)
    if uniform:
        return rng.uniform(-np.sqrt(3) * scale, np.sqrt(3) * scale, shape)
    if narrow_uniform:
        return rng.uniform(-scale, scale, shape)
    if cut_off:
        return scale * np.clip(rng.normal(size=shape), -2, 2)
    return rng.normal(scale, size=shape) if scale_as_mean else rng.normal(0, scale, shape)


@he_init.mistakes(
    all_weights=MISREADINGS["all_weights"],
    kernel_only=MISREADINGS["kernel_only"],
    filter_fan_out=MISREADINGS["filter_fan_out"],
    assumes_square=MISREADINGS["assumes_square"],
)
def he_from_miscounted_weights(
    shape: tuple[int, ...],
    rng: np.random.Generator,
    *,
    all_weights: bool = False,
    kernel_only: bool = False,
    filter_fan_out: bool = False,
    assumes_square: bool = False,
) -> np.ndarray:
    if all_weights:
        n = math.prod(shape)
    elif len(shape) == 2:
        n = shape[0]
    else:
        depth = 1 if kernel_only else shape[0] if filter_fan_out else shape[1]
        n = depth * shape[2] * (shape[2] if assumes_square else shape[3])
    return rng.normal(0, np.sqrt(2 / n), shape)


@he_init.mistakes(
    unscaled=slips.UNSCALED,
    inverted=slips.INVERTED,
    both_fans=slips.BOTH_FANS,
    root_of_two=Mistake(
        "he-fan-in-outside-root",
        "The fan-in stands outside the square root",
        "The standard deviation is the root of the whole variance, denominator included.",
        severity="slip",
    ),
    counts_bias=Mistake(
        "he-fan-in-counts-bias",
        "The fan-in is one too large",
        "The bias starts at zero and adds no variance, so it does not count as an input.",
        severity="slip",
    ),
    constant=slips.CONSTANT,
)
def he_from_wrong_formula(
    shape: tuple[int, ...],
    rng: np.random.Generator,
    *,
    unscaled: bool = False,
    inverted: bool = False,
    both_fans: bool = False,
    root_of_two: bool = False,
    counts_bias: bool = False,
    constant: bool = False,
) -> np.ndarray:
    n = fan_in(shape)
    if unscaled:
        scale = 1.0
    elif inverted:
        scale = np.sqrt(n / 2)
    elif both_fans:
        scale = np.sqrt(2 / (n + fan_out(shape)))
    elif root_of_two:
        scale = np.sqrt(2) / n
    elif counts_bias:
        scale = np.sqrt(2 / (n + 1))
    elif constant:
        scale = 0
    else:
        scale = np.sqrt(2 / n)
    return scale * rng.normal(size=shape)


USUAL_SCALES = ["thousandth", "hundredth", "fiftieth", "twentieth", "tenth"]


@he_init.mistakes(**dict.fromkeys(USUAL_SCALES, slips.FIXED_SCALE))
def he_with_fixed_scale(
    shape: tuple[int, ...],
    rng: np.random.Generator,
    *,
    thousandth: bool = False,
    hundredth: bool = False,
    fiftieth: bool = False,
    twentieth: bool = False,
    tenth: bool = False,
) -> np.ndarray:
    if thousandth:
        scale = 0.001
    elif hundredth:
        scale = 0.01
    elif fiftieth:
        scale = 0.02
    elif twentieth:
        scale = 0.05
    elif tenth:
        scale = 0.1
    else:
        scale = np.sqrt(2 / fan_in(shape))
    return rng.normal(size=shape) * scale


@he_init.mistakes(two_axes=DENSE_ONLY)
def he_for_matrices(
    shape: tuple[int, ...], rng: np.random.Generator, *, two_axes: bool = False
) -> np.ndarray:
    shape = shape[:2] if two_axes else shape
    return rng.normal(0, np.sqrt(2 / fan_in(shape)), shape)


@he_init.variant
def with_scale_argument(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    inputs = shape[1] * shape[2] * shape[3] if len(shape) == 4 else shape[0]
    return rng.normal(loc=0.0, scale=(2.0 / inputs) ** 0.5, size=shape)


@he_init.variant
def in_single_precision(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    flat = rng.standard_normal(math.prod(shape), dtype=np.float32)
    return flat.reshape(shape, order="F") / np.float32(np.sqrt(fan_in(shape) / 2))


@he_init.variant
def from_a_child_generator(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    child = np.random.default_rng(rng.integers(2**63))
    return (child.normal(size=shape) + child.normal(size=shape)) / np.sqrt(fan_in(shape))
