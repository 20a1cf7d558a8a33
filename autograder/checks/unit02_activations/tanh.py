"""The hyperbolic tangent and its gradient."""

import math

import numpy as np

from checks.ideas import add_flat_tails_idea, add_huge_values_idea, add_shape_ideas
from gradkit.authoring import Exercise, Mistake
from unit01_neurons import sigmoid

TANH = Exercise(
    "tanh",
    section="Tanh",
    hints=[
        "The quotient of exponentials is infinity over infinity for large z.",
        "The lesson gives a second form, built on your sigmoid. NumPy also has this function.",
    ],
    needs=["sigmoid"],
    may_change_arguments=True,
)
add_shape_ideas(TANH)
add_huge_values_idea(TANH)


@TANH.mistakes(
    overflows=Mistake(
        "tanh-overflows",
        "It divides one overflowed exponential by another",
        "The formula is right on paper, but for large z its top and bottom are both infinite, and "
        "their quotient is nan.",
        severity="edge",
    ),
    inverted=Mistake(
        "tanh-upside-down",
        "The fraction is upside down",
        "tanh is 0 at z = 0 and stays between -1 and 1, so the difference belongs on top.",
        severity="slip",
    ),
)
def tanh_with_slips(
    z: np.ndarray, *, overflows: bool = False, inverted: bool = False
) -> np.ndarray:
    value = (np.exp(z) - np.exp(-z)) / (np.exp(z) + np.exp(-z)) if overflows else np.tanh(z)
    return 1 / value if inverted else value


@TANH.mistake(
    "tanh-input-not-doubled",
    "The sigmoid's output is stretched, but its input is not doubled",
    "That has the right range, but rises only half as fast. tanh has slope 1 at z = 0.",
    severity="slip",
)
def stretched_sigmoid(z: np.ndarray) -> np.ndarray:
    return 2 * sigmoid(z) - 1


@TANH.mistake(
    "tanh-is-tan",
    "It computes the tangent of trigonometry",
    "The hyperbolic tangent is another function, which is built from exponentials and is bounded.",
    severity="central",
)
def circular_tangent(z: np.ndarray) -> np.ndarray:
    return np.tan(z)


@TANH.variant
def tanh_through_sigmoid(z: np.ndarray) -> np.ndarray:
    return 2 * sigmoid(2 * z) - 1


TANH_GRAD = Exercise(
    "tanh_grad",
    section="Tanh",
    hints=[
        "The argument is z, the value before tanh. The slope is 1 at z = 0, and 0 in both tails.",
        "Compute the activation first, and square that rather than z.",
    ],
    needs=["sigmoid", "sigmoid_grad", "tanh"],
    may_change_arguments=True,
    derivative=True,
)
add_shape_ideas(TANH_GRAD)
add_flat_tails_idea(TANH_GRAD)


@TANH_GRAD.mistakes(
    no_tanh=Mistake(
        "tanh-grad-input-as-activation",
        "It treats z as if tanh had already been applied",
        "The short formula is about tanh's output. This function receives z, the value before it.",
        severity="slip",
    ),
    twice=Mistake(
        "tanh-grad-tanh-twice",
        "tanh is applied twice",
        "Once you have the activation, the formula uses it as it is.",
        severity="slip",
    ),
    no_square=Mistake(
        "tanh-grad-not-squared",
        "The activation is not squared",
        "The curve is equally steep at z and at -z, and it is the square that makes the slope so.",
        severity="slip",
    ),
    plus=Mistake(
        "tanh-grad-plus-for-minus",
        "The term is added to 1 instead of being subtracted",
        "The curve flattens as its output approaches -1 or 1, so the slope must fall to 0 there.",
        severity="slip",
    ),
)
def tanh_slope_with_slips(
    z: np.ndarray,
    *,
    no_tanh: bool = False,
    twice: bool = False,
    no_square: bool = False,
    plus: bool = False,
) -> np.ndarray:
    a = z if no_tanh else np.tanh(np.tanh(z)) if twice else np.tanh(z)
    term = a if no_square else a**2
    return 1 + term if plus else 1 - term


@TANH_GRAD.mistake(
    "tanh-grad-returns-tanh",
    "It returns tanh itself, not its slope",
    "At z = 0 the curve's height is 0, but that is where it is steepest, with slope 1.",
    severity="central",
)
def height_for_slope(z: np.ndarray) -> np.ndarray:
    return np.tanh(z)


@TANH_GRAD.mistake(
    "tanh-grad-squares-input",
    "It squares z before applying tanh",
    "The square applies to tanh's output. Check where the bracket closes.",
    severity="slip",
)
def square_inside(z: np.ndarray) -> np.ndarray:
    return 1 - np.tanh(z**2)


@TANH_GRAD.mistake(
    "tanh-grad-squares-difference",
    "It squares the whole difference",
    "Only the activation is squared, before the subtraction. Check where the bracket closes.",
    severity="slip",
)
def square_outside(z: np.ndarray) -> np.ndarray:
    return (1 - np.tanh(z)) ** 2


@TANH_GRAD.mistake(
    "tanh-grad-sigmoid-formula",
    "It uses the sigmoid's rule, the output times 1 minus the output",
    "Each activation has its own derivative. This one would be negative wherever z is, although "
    "tanh always rises.",
    severity="slip",
)
def rule_of_sigmoid(z: np.ndarray) -> np.ndarray:
    return np.tanh(z) * (1 - np.tanh(z))


@TANH_GRAD.mistake(
    "tanh-grad-cosh-not-squared",
    "It divides by cosh(z) only once",
    "The quotient rule squares the denominator.",
    severity="slip",
)
def unsquared_secant(z: np.ndarray) -> np.ndarray:
    return 1 / np.cosh(z)


@TANH_GRAD.variant
def slope_by_loop(z: np.ndarray) -> np.ndarray:
    return np.reshape([math.cosh(value) ** -2 for value in z.flat], z.shape)


@TANH_GRAD.variant
def slope_from_exponentials(z: np.ndarray) -> np.ndarray:
    up, down = np.exp(z), np.exp(-z)
    return 1 - ((up - down) / (up + down)) ** 2


@TANH_GRAD.variant
def slope_through_sigmoid(z: np.ndarray) -> np.ndarray:
    return 4 * sigmoid(2 * z) * sigmoid(-2 * z)
