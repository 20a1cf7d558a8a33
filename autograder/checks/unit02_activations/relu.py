"""ReLU and its gradient."""

import numpy as np

from checks.ideas import add_shape_ideas
from checks.small_arrays import among_numbers
from gradkit.authoring import Call, Exercise, call
from unit02_activations import relu

RELU = Exercise(
    "relu",
    section="ReLU",
    hints=[
        "Each entry is compared with 0 on its own, so the result has the shape of z.",
        "The lesson names the NumPy function that compares entry by entry. It makes a new array.",
    ],
)
add_shape_ideas(RELU)


@RELU.idea("zero, tiny and large values", role="edge")
def extremes(rng: np.random.Generator) -> Call:
    return call(among_numbers(rng, 0, -0.001, 0.001, int(rng.integers(20, 90))))


@RELU.mistake(
    "relu-largest-entry",
    "It finds the largest entry instead of comparing each entry with 0",
    "np.max reduces an array, and takes its second argument as an axis. ReLU keeps the shape.",
    severity="central",
)
def maximum_along_axis(z: np.ndarray) -> np.ndarray:
    return np.max(z, 0)


@RELU.mistake(
    "relu-keeps-negatives",
    "It keeps the negative values and blocks the positive ones",
    "ReLU does the opposite: its output is never below 0.",
    severity="slip",
)
def minimum_for_maximum(z: np.ndarray) -> np.ndarray:
    return np.minimum(z, 0)


@RELU.mistake(
    "relu-absolute-value",
    "Negative values are made positive instead of 0",
    "That is the absolute value. ReLU is flat to the left of 0.",
    severity="central",
)
def absolute_value(z: np.ndarray) -> np.ndarray:
    return np.abs(z)


@RELU.mistake(
    "relu-returns-step",
    "It returns 1 for every positive value",
    "That is ReLU's slope. ReLU itself passes a positive value on unchanged.",
    severity="central",
)
def step_for_ramp(z: np.ndarray) -> np.ndarray:
    return z > 0


@RELU.mistake(
    "relu-capped",
    "Values above 1 are cut off",
    "Unlike the sigmoid, ReLU has no upper limit. That is why it does not saturate.",
    severity="slip",
)
def clipped_to_one(z: np.ndarray) -> np.ndarray:
    return np.clip(z, 0, 1)


@RELU.mistake(
    "relu-leaks",
    "Negative values are scaled down instead of set to 0",
    "That is the leaky ReLU, which comes next. The plain one blocks them completely.",
    severity="slip",
)
def leaking(z: np.ndarray) -> np.ndarray:
    return np.maximum(z, 0.01 * z)


@RELU.variant
def relu_by_mask(z: np.ndarray) -> np.ndarray:
    return z * (z > 0)


@RELU.variant
def relu_on_a_copy(z: np.ndarray) -> np.ndarray:
    result = z.copy()
    result[result < 0] = 0
    return result


@RELU.variant
def relu_by_averaging(z: np.ndarray) -> np.ndarray:
    return (z + np.abs(z)) / 2


RELU_GRAD = Exercise(
    "relu_grad",
    section="ReLU",
    hints=[
        "The slope depends only on the sign of z, and not on its size.",
        "A comparison gives a new array of True and False, which you can convert to numbers.",
    ],
    needs=["relu"],
    derivative=True,
)
add_shape_ideas(RELU_GRAD)


@RELU_GRAD.idea("values at and near zero", role="edge")
def around_the_kink(rng: np.random.Generator) -> Call:
    z = among_numbers(rng, 0, -0.001, 0.001)
    return call(z, also=[np.heaviside(z, 0.5), np.heaviside(z, 1)])


@RELU_GRAD.mistake(
    "relu-grad-returns-relu",
    "It returns ReLU's value, not its slope",
    "To the right of 0 the line rises by 1 for each unit of z, however large z is.",
    severity="central",
)
def height_for_slope(z: np.ndarray) -> np.ndarray:
    return relu(z)


@RELU_GRAD.mistake(
    "relu-grad-reversed",
    "The slope is 1 on the wrong side of 0",
    "ReLU is flat where z is negative, and rises where z is positive.",
    severity="slip",
)
def slope_on_the_left(z: np.ndarray) -> np.ndarray:
    return z < 0


@RELU_GRAD.mistake(
    "relu-grad-sign-function",
    "The slope is -1 for negative values",
    "That is the slope of the absolute value. ReLU is flat on the left.",
    severity="slip",
)
def sign_for_slope(z: np.ndarray) -> np.ndarray:
    return np.sign(z)


@RELU_GRAD.mistake(
    "relu-grad-always-one",
    "The slope is 1 everywhere",
    "Negative values must get 0. This happens if you test whether ReLU's output is at least 0, "
    "which it always is, or if a second assignment overwrites the zeros from the first.",
    severity="slip",
)
def tests_the_output(z: np.ndarray) -> np.ndarray:
    return relu(z) >= 0


@RELU_GRAD.mistake(
    "relu-grad-keeps-negatives",
    "Negative values are passed on instead of getting slope 0",
    "Only the positive entries have been replaced. The flat side needs its slope too.",
    severity="slip",
)
def positives_only(z: np.ndarray) -> np.ndarray:
    return np.where(z > 0, 1, z)


@RELU_GRAD.mistake(
    "relu-grad-clips",
    "Values between 0 and 1 are returned as their own slope",
    "Clipping is not a step. Even the smallest positive z has the full slope of 1.",
    severity="slip",
)
def clipped_input(z: np.ndarray) -> np.ndarray:
    return np.clip(z, 0, 1)


@RELU_GRAD.mistake(
    "relu-grad-threshold-one",
    "The slope does not switch on until z is some way above 0",
    "ReLU's kink is at z = 0. The 1 is the slope beyond the kink, not its place.",
    severity="slip",
)
def kink_at_one(z: np.ndarray) -> np.ndarray:
    return z > 1


@RELU_GRAD.mistake(
    "relu-grad-divides-by-zero",
    "It divides by z, which gives nan at 0",
    "Exact zeros are common in a network, and one nan spoils every weight. A comparison needs no "
    "division.",
    severity="edge",
)
def output_over_input(z: np.ndarray) -> np.ndarray:
    return relu(z) / z


@RELU_GRAD.variant
def slope_one_at_zero(z: np.ndarray) -> np.ndarray:
    return np.where(z < 0, 0.0, 1.0)


@RELU_GRAD.variant
def slope_half_at_zero(z: np.ndarray) -> np.ndarray:
    return (np.sign(z) + 1) / 2


@RELU_GRAD.variant
def slope_as_booleans(z: np.ndarray) -> np.ndarray:
    return relu(z) > 0
