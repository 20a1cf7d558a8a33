"""The sigmoid's gradient."""

import math

import numpy as np

from checks.ideas import add_flat_tails_idea, add_shape_ideas
from checks.small_arrays import among_numbers
from gradkit.authoring import Exercise, Mistake, call
from unit01_neurons import sigmoid

SIGMOID_GRAD = Exercise(
    "sigmoid_grad",
    section="The sigmoid's gradient",
    hints=[
        "The argument is z, the value before the sigmoid. At z = 0 the slope is 0.25.",
        "The slope is easiest to write in terms of the sigmoid's output, so compute that first.",
        "Multiply, entry by entry, the output by its distance from 1.",
    ],
    needs=["sigmoid"],
    may_change_arguments=True,
    derivative=True,
)
add_shape_ideas(SIGMOID_GRAD)
SIGMOID_GRAD.idea("a value of exactly zero", role="edge")(lambda rng: call(among_numbers(rng, 0)))
add_flat_tails_idea(SIGMOID_GRAD)


@SIGMOID_GRAD.mistakes(
    no_sigmoid=Mistake(
        "sigmoid-grad-input-as-activation",
        "It treats z as if the sigmoid had already been applied",
        "The short formula a(1 - a) is about the sigmoid's output a. This function receives z, the "
        "value before the sigmoid, which can be any number.",
        severity="slip",
    ),
    twice=Mistake(
        "sigmoid-grad-sigmoid-twice",
        "The sigmoid is applied twice",
        "Once you have the activation, the formula uses it as it is. Squashing it again gives the "
        "slope at the wrong place: 0.235 at z = 0, instead of 0.25.",
        severity="slip",
    ),
    broken_sigmoid=Mistake(
        "sigmoid-grad-minus-in-denominator",
        "The sigmoid inside it subtracts the exponential in its denominator",
        "That denominator is 0 at z = 0, and the values leave the range from 0 to 1.",
        section="The sigmoid",
        severity="slip",
    ),
    no_brackets=Mistake(
        "sigmoid-grad-denominator-brackets",
        "The sigmoid inside it has no brackets round its denominator",
        "Python divides before it adds, so only the 1 is in that denominator.",
        section="The sigmoid",
        severity="slip",
    ),
    plus=Mistake(
        "sigmoid-grad-plus-for-minus",
        "The second factor adds the activation to 1",
        "The slope must fade to 0 as the output approaches 1, so the second factor is the distance "
        "that is left to 1.",
        severity="slip",
    ),
    negated=Mistake(
        "sigmoid-grad-sign",
        "The slope has the wrong sign",
        "The sigmoid always rises, so its slope is positive. The chain rule gives two minus signs, "
        "which cancel. Check also the order of your subtraction.",
        severity="slip",
    ),
)
def slope_with_slips(
    z: np.ndarray,
    *,
    no_sigmoid: bool = False,
    twice: bool = False,
    broken_sigmoid: bool = False,
    no_brackets: bool = False,
    plus: bool = False,
    negated: bool = False,
) -> np.ndarray:
    a = z if no_sigmoid else 1 / (1 - np.exp(-z)) if broken_sigmoid else sigmoid(z)
    if no_brackets:
        a = 1 / 1 + np.exp(-z)
    if twice:
        a = sigmoid(sigmoid(z))
    slope = a * (1 + a) if plus else a * (1 - a)
    return -slope if negated else slope


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-returns-sigmoid",
    "It returns the sigmoid itself, not its slope",
    "The sigmoid's height approaches 1 for large z, where the curve is flat and the slope is 0.",
    severity="central",
)
def height_for_slope(z: np.ndarray) -> np.ndarray:
    return sigmoid(z)


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-factor-missing",
    "It returns only 1 minus the sigmoid",
    "That is one of the slope's two factors. In the form with exponentials, you get this when the "
    "denominator is not squared.",
    severity="slip",
)
def second_factor_only(z: np.ndarray) -> np.ndarray:
    return 1 - sigmoid(z)


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-z-in-second-factor",
    "The second factor uses z instead of the sigmoid of z",
    "Both factors are made from the sigmoid's output. With z itself, the slope turns negative "
    "beyond z = 1, although the curve never falls.",
    severity="slip",
)
def raw_second_factor(z: np.ndarray) -> np.ndarray:
    return sigmoid(z) * (1 - z)


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-z-in-first-factor",
    "The first factor is z instead of the sigmoid of z",
    "Both factors are made from the sigmoid's output. Yours gives 0 at z = 0, where the curve is "
    "steepest.",
    severity="slip",
)
def raw_first_factor(z: np.ndarray) -> np.ndarray:
    return z * (1 - sigmoid(z))


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-subtracts-inside",
    "It takes the sigmoid of 1 - z",
    "The subtraction from 1 comes after the sigmoid, not before it. Check where the brackets are.",
    severity="slip",
)
def subtraction_inside(z: np.ndarray) -> np.ndarray:
    return sigmoid(z) * sigmoid(1 - z)


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-sigmoid-last",
    "The sigmoid is applied after the product instead of before it",
    "The two factors are made from the activation, so the sigmoid must come first.",
    severity="slip",
)
def sigmoid_of_product(z: np.ndarray) -> np.ndarray:
    return sigmoid(z * (1 - z))


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-tanh-formula",
    "It uses tanh's rule, 1 minus the square of the output",
    "Each activation has its own derivative. The sigmoid's is never above 0.25, and is 0 in both "
    "tails.",
    severity="slip",
)
def rule_of_tanh(z: np.ndarray) -> np.ndarray:
    return 1 - sigmoid(z) ** 2


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-squares-sigmoid",
    "It returns the square of the sigmoid",
    "The two factors differ: one is the output, and the other is what is left to 1. In the form "
    "with exponentials, you get this when the inner derivative is missing from the top.",
    severity="slip",
)
def squared_sigmoid(z: np.ndarray) -> np.ndarray:
    return sigmoid(z) ** 2


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-no-inner-derivative",
    "It differentiates only the outer power",
    "The chain rule also multiplies by the derivative of what is inside the brackets, which brings "
    "an exponential and a second minus sign.",
    severity="slip",
)
def outer_derivative_only(z: np.ndarray) -> np.ndarray:
    return -1 / (1 + np.exp(-z)) ** 2


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-exponents-disagree",
    "The exponents above and below the line have opposite signs",
    "The top is the derivative of the exponential in the bottom, so it has the same exponent. The "
    "slope should be the same at z and at -z.",
    severity="slip",
)
def growing_numerator(z: np.ndarray) -> np.ndarray:
    return np.exp(z) / (1 + np.exp(-z)) ** 2


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-square-misplaced",
    "Only the exponential is squared, not the whole denominator",
    "The square of a sum is not the sum of the squares. Check where the bracket closes.",
    severity="slip",
)
def square_inside(z: np.ndarray) -> np.ndarray:
    return np.exp(-z) / (1 + np.exp(-z) ** 2)


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-divides",
    "It divides the two factors instead of multiplying them",
    "That quotient is the odds, which grow without limit. The slope is never above 0.25.",
    severity="slip",
)
def odds_for_slope(z: np.ndarray) -> np.ndarray:
    return sigmoid(z) / (1 - sigmoid(z))


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-times-z",
    "The slope is multiplied by z",
    "The chain rule multiplies by the derivative of the inner function, not by its value.",
    severity="slip",
)
def slope_times_input(z: np.ndarray) -> np.ndarray:
    return z * sigmoid(z) * (1 - sigmoid(z))


@SIGMOID_GRAD.mistake(
    "sigmoid-grad-adds-entries",
    "The slopes of different entries are added together",
    "Each entry has its own slope, so the result has the shape of z. A dot product, a matrix "
    "product or a sum merges them.",
    severity="slip",
)
def dot_product_of_factors(z: np.ndarray) -> np.ndarray:
    return np.dot(sigmoid(z), 1 - sigmoid(z))


@SIGMOID_GRAD.variant
def slope_from_exponentials(z: np.ndarray) -> np.ndarray:
    return np.exp(-z) / (1 + np.exp(-z)) ** 2


@SIGMOID_GRAD.variant
def slope_by_symmetry(z: np.ndarray) -> np.ndarray:
    return sigmoid(z) * sigmoid(-z)


@SIGMOID_GRAD.variant
def slope_by_loop(z: np.ndarray) -> np.ndarray:
    return np.reshape([0.25 / math.cosh(value / 2) ** 2 for value in z.flat], z.shape)
