"""SELU and its gradient."""

import numpy as np

from checks.ideas import add_huge_values_idea, add_shape_ideas
from checks.small_arrays import among_numbers
from gradkit.authoring import Call, Exercise, Mistake, call
from unit02_activations import selu

SCALE, ALPHA = 1.050701, 1.673263
ROUNDED_CONSTANTS = 1e-4  # a relative tolerance that accepts the lesson's four decimals

SELU = Exercise(
    "selu",
    section="SELU",
    hints=[
        "Work out each side's formula for the whole array, and let the sign of z choose.",
        "SELU_SCALE multiplies both sides. SELU_ALPHA multiplies all of e^z - 1, on the left only.",
    ],
    needs=["relu", "relu_grad", "leaky_relu"],
    rtol=ROUNDED_CONSTANTS,
    may_change_arguments=True,
)
SELU_GRAD = Exercise(
    "selu_grad",
    section="SELU",
    hints=[
        "Differentiate each side separately. What happens to the constant -1?",
        "The right side has a constant slope, which is not quite 1.",
    ],
    needs=["relu", "relu_grad", "leaky_relu", "leaky_relu_grad", "selu"],
    rtol=ROUNDED_CONSTANTS,
    may_change_arguments=True,
    derivative=True,
)
for exercise in (SELU, SELU_GRAD):
    add_shape_ideas(exercise)
    add_huge_values_idea(exercise)


@SELU_GRAD.idea("values at and near zero", role="edge")
def around_the_kink(rng: np.random.Generator) -> Call:
    z = among_numbers(rng, 0, -0.001, 0.001)
    slopes = SCALE * np.where(z > 0, 1, ALPHA * np.exp(z))
    at_zero = (SCALE, SCALE * (1 + ALPHA) / 2)
    return call(z, also=[np.where(z == 0, slope, slopes) for slope in at_zero])


LEFT_UNSCALED = Mistake(
    "selu-left-not-scaled",
    "The negative side is not multiplied by the scale",
    "SELU_SCALE multiplies both sides. The negative side has SELU_ALPHA as well.",
    severity="slip",
)
RIGHT_UNSCALED = Mistake(
    "selu-right-not-scaled",
    "The positive side is not multiplied by the scale",
    "Unlike ReLU, SELU rises slightly faster than z does. That is what keeps the variance at 1.",
    severity="slip",
)
NO_ALPHA = Mistake(
    "selu-alpha-missing",
    "The negative side is not multiplied by alpha",
    "Alpha deepens the negative side until it balances the positive one, for a mean of 0.",
    severity="slip",
)
MASKED = Mistake(
    "selu-zero-times-infinity",
    "An overflowed exponential is multiplied by 0, which gives nan",
    "Multiplying by a mask does not remove an infinite value. Choose between the sides instead, or "
    "keep positive values out of the exponential.",
    severity="edge",
)


@SELU.mistakes(
    left_unscaled=LEFT_UNSCALED,
    right_unscaled=RIGHT_UNSCALED,
    no_alpha=NO_ALPHA,
    masked=MASKED,
    no_one=Mistake(
        "selu-one-not-subtracted",
        "1 is not subtracted from the exponential",
        "The two sides must meet at 0, and the left one must be negative. An exponential never is.",
        severity="slip",
    ),
    no_brackets=Mistake(
        "selu-missing-brackets",
        "Alpha multiplies the exponential but not the -1",
        "The two sides then do not meet at 0. Check the brackets.",
        severity="slip",
    ),
)
def selu_with_slips(
    z: np.ndarray,
    *,
    left_unscaled: bool = False,
    right_unscaled: bool = False,
    no_alpha: bool = False,
    masked: bool = False,
    no_one: bool = False,
    no_brackets: bool = False,
) -> np.ndarray:
    alpha = 1 if no_alpha else ALPHA
    left = alpha * np.exp(z) - (0 if no_one else 1 if no_brackets else alpha)
    left = left if left_unscaled else SCALE * left
    right = z if right_unscaled else SCALE * z
    return (z > 0) * right + (z <= 0) * left if masked else np.where(z > 0, right, left)


@SELU.variant
def selu_with_rounded_constants(z: np.ndarray) -> np.ndarray:
    return 1.0507 * np.where(z < 0, 1.6733 * (np.exp(z) - 1), z)


@SELU_GRAD.mistakes(
    left_unscaled=LEFT_UNSCALED,
    right_unscaled=RIGHT_UNSCALED,
    no_alpha=NO_ALPHA,
    masked=MASKED,
    keeps_one=Mistake(
        "selu-grad-keeps-minus-one",
        "The -1 survives on the negative side",
        "A constant has slope 0, so it drops out. SELU always rises, so no slope is negative.",
        severity="slip",
    ),
    keeps_z=Mistake(
        "selu-grad-value-on-right",
        "The positive side returns the function's value, not its slope",
        "A straight line has the same slope all along it, so z should not appear in it.",
        severity="slip",
    ),
)
def selu_slope_with_slips(
    z: np.ndarray,
    *,
    left_unscaled: bool = False,
    right_unscaled: bool = False,
    no_alpha: bool = False,
    masked: bool = False,
    keeps_one: bool = False,
    keeps_z: bool = False,
) -> np.ndarray:
    left = (1 if no_alpha else ALPHA) * (np.exp(z) - 1 if keeps_one else np.exp(z))
    left = left if left_unscaled else SCALE * left
    right = (1 if right_unscaled else SCALE) * (z if keeps_z else 1)
    return (z > 0) * right + (z <= 0) * left if masked else np.where(z > 0, right, left)


@SELU_GRAD.variant
def slope_from_the_output(z: np.ndarray) -> np.ndarray:
    return np.where(z >= 0, SCALE, selu(z) + 1.0507009873554805 * 1.6732632423543772)
