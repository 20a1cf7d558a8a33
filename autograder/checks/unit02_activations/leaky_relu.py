"""The leaky ReLU and its gradient."""

import numpy as np
from numpy.random import Generator

from checks.ideas import add_shape_ideas
from checks.small_arrays import among_numbers, numbers
from gradkit.authoring import Call, Exercise, Mistake, call
from unit02_activations import relu

LEAKY_RELU = Exercise(
    "leaky_relu",
    section="Leaky ReLU",
    hints=[
        "There are two formulas, and the sign of each entry chooses between them.",
        "np.where takes a condition, the values where it holds, and the values where it does not.",
    ],
    needs=["relu", "relu_grad"],
    may_change_arguments=True,
)
LEAKY_RELU_GRAD = Exercise(
    "leaky_relu_grad",
    section="Leaky ReLU",
    hints=[
        "Each side is a straight line, so the result holds only two different numbers.",
        "Choose between them by the sign of z, as you did for the function itself.",
    ],
    needs=["relu", "relu_grad", "leaky_relu"],
    may_change_arguments=True,
    derivative=True,
)
add_shape_ideas(LEAKY_RELU)
add_shape_ideas(LEAKY_RELU_GRAD)

SLOPE_IGNORED = Mistake(
    "leaky-slope-ignored",
    "It always uses 0.01, whatever slope is passed",
    "0.01 is only the default. The caller can choose another slope through the argument.",
    severity="slip",
)
SIDES_SWAPPED = Mistake(
    "leaky-sides-swapped",
    "The small slope is on the positive side",
    "Positive values pass at full strength, as in ReLU. It is the negative side that leaks.",
    severity="slip",
)


@LEAKY_RELU.idea("a slope other than the default")
@LEAKY_RELU_GRAD.idea("a slope other than the default")
def chosen_slope(rng: Generator) -> Call:
    return call(numbers(rng, 5), round(rng.uniform(0.05, 0.45), 2))


@LEAKY_RELU_GRAD.idea("values at and near zero", role="edge")
def around_the_kink(rng: Generator) -> Call:
    z = among_numbers(rng, 0, -0.001, 0.001)
    return call(z, also=[0.01 + 0.99 * np.heaviside(z, at_zero) for at_zero in (0.5, 1)])


@LEAKY_RELU.mistakes(
    fixed=SLOPE_IGNORED,
    swapped=SIDES_SWAPPED,
    constant=Mistake(
        "leaky-constant-on-left",
        "One side returns the slope itself, not the slope times z",
        "A constant is flat, so the neuron could still die. That side should be a line through 0.",
        severity="slip",
    ),
)
def leaky_with_slips(
    z: np.ndarray,
    slope: float = 0.01,
    *,
    fixed: bool = False,
    swapped: bool = False,
    constant: bool = False,
) -> np.ndarray:
    factor = 0.01 if fixed else slope
    leak = factor if constant else factor * z
    return np.where(z > 0, leak, z) if swapped else np.where(z > 0, z, leak)


@LEAKY_RELU.mistake(
    "leaky-sign-flipped",
    "Negative values come out positive",
    "z is already negative there, so a positive slope keeps it negative. No minus sign is needed.",
    severity="slip",
)
def leak_upwards(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    return np.where(z > 0, z, -slope * z)


@LEAKY_RELU.mistake(
    "leaky-does-not-leak",
    "Negative values become 0, as in the plain ReLU",
    "They should be scaled down, not blocked. Check that nothing sets them to 0 first.",
    severity="central",
)
def plain_relu(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    return relu(z)


@LEAKY_RELU.variant
def larger_of_two_lines(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    return np.maximum(z, slope * z)


@LEAKY_RELU_GRAD.mistakes(
    fixed=SLOPE_IGNORED,
    swapped=SIDES_SWAPPED,
    times_z=Mistake(
        "leaky-grad-value-on-left",
        "The leaking side returns the function's value, not its slope",
        "A straight line has the same slope all along it, so z should not appear in it.",
        severity="slip",
    ),
    keeps_z=Mistake(
        "leaky-grad-value-on-right",
        "The full-strength side returns z, not its slope",
        "That side rises by 1 for each unit of z, however large z is.",
        severity="slip",
    ),
)
def leaky_slope_with_slips(
    z: np.ndarray,
    slope: float = 0.01,
    *,
    fixed: bool = False,
    swapped: bool = False,
    times_z: bool = False,
    keeps_z: bool = False,
) -> np.ndarray:
    factor = 0.01 if fixed else slope
    leak, full = factor * z if times_z else factor, z if keeps_z else 1
    return np.where(z > 0, leak, full) if swapped else np.where(z > 0, full, leak)


@LEAKY_RELU_GRAD.mistake(
    "leaky-grad-zero-on-left",
    "The slope is 0 for negative values",
    "That is the plain ReLU's slope. If you did write the small slope into an array, check that "
    "the array holds floats: one of integers rounds it down to 0.",
    severity="central",
)
def slope_rounded_away(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    return np.where(z > 0, 1, slope).astype(int)


@LEAKY_RELU_GRAD.mistake(
    "leaky-grad-always-one",
    "The slope is 1 everywhere",
    "The small slope is lost. An array of True and False stores it as True, and a second "
    "assignment to all the positive entries overwrites it, since it is positive too.",
    severity="slip",
)
def slope_in_boolean_array(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    result = z > 0
    result[z <= 0] = slope
    return result


@LEAKY_RELU_GRAD.variant
def slope_one_at_zero(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    result = np.ones(z.shape)
    result[z < 0] = slope
    return result
