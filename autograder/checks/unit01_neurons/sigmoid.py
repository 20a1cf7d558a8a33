"""The sigmoid."""

import numpy as np

from checks.ideas import add_huge_values_idea, add_shape_ideas
from checks.small_arrays import among_numbers
from gradkit.authoring import Exercise, Mistake, call

SIGMOID = Exercise(
    "sigmoid",
    section="The sigmoid",
    hints=[
        "np.exp works on a whole array at once, so no loop is needed.",
        "Check the brackets and the sign: the result is 0.5 at z = 0, and rises towards 1.",
        "If you get nan for large z, use the form in which only the denominator can overflow.",
    ],
    may_change_arguments=True,
)
add_shape_ideas(SIGMOID)
SIGMOID.idea("a value of exactly zero", role="edge")(lambda rng: call(among_numbers(rng, 0)))
add_huge_values_idea(SIGMOID)


@SIGMOID.mistakes(
    mirrored=Mistake(
        "sigmoid-exponent-sign",
        "The exponent has the wrong sign, so the curve falls instead of rising",
        "For large z the exponential in the denominator must fade away, so that the result "
        "approaches 1. Yours is the probability of the opposite outcome.",
        severity="slip",
    ),
    minus=Mistake(
        "sigmoid-minus-in-denominator",
        "The exponential is subtracted in the denominator",
        "The denominator must stay above 1 to keep the result below 1. Yours is 0 at z = 0.",
        severity="slip",
    ),
    no_brackets=Mistake(
        "sigmoid-missing-brackets",
        "The denominator has no brackets round it",
        "Python divides before it adds, so only the 1 is in your denominator, and the exponential "
        "comes afterwards.",
        severity="slip",
    ),
)
def sigmoid_with_slips(
    z: np.ndarray, *, mirrored: bool = False, minus: bool = False, no_brackets: bool = False
) -> np.ndarray:
    power = np.exp(z) if mirrored else np.exp(-z)
    term = -power if minus else power
    return 1 / 1 + term if no_brackets else 1 / (1 + term)


@SIGMOID.mistake(
    "sigmoid-overflows",
    "It divides one overflowed exponential by another",
    "The formula is right on paper, but above z = 709 its top and bottom are both infinite, and "
    "their quotient is nan. The other form of the sigmoid has no such trouble.",
    severity="edge",
)
def quotient_of_exponentials(z: np.ndarray) -> np.ndarray:
    return np.exp(z) / (1 + np.exp(z))


@SIGMOID.mistake(
    "sigmoid-ignores-sign",
    "Negative values are treated as if they were positive",
    "Using the size of z avoids overflow, but the negative side then needs the other form of the "
    "sigmoid. Its results must lie below 0.5.",
    severity="slip",
)
def sigmoid_of_size(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.abs(z)))


@SIGMOID.mistake(
    "sigmoid-forms-mixed",
    "It has the top of one form of the sigmoid and the bottom of the other",
    "The second form comes from multiplying both top and bottom by e^z, so both must change.",
    severity="slip",
)
def mixed_forms(z: np.ndarray) -> np.ndarray:
    return np.exp(z) / (1 + np.exp(-z))


@SIGMOID.mistake(
    "sigmoid-one-in-exponent",
    "The 1 is added inside the exponential",
    "A bracket closes too late. The exponent is only minus z, and the 1 is added to the result.",
    severity="slip",
)
def one_inside_exponential(z: np.ndarray) -> np.ndarray:
    return 1 / np.exp(1 - z)


@SIGMOID.mistake(
    "sigmoid-is-tanh",
    "It computes tanh",
    "tanh has the same S shape, but runs from -1 to 1. The sigmoid runs from 0 to 1.",
    severity="central",
)
def tanh_for_sigmoid(z: np.ndarray) -> np.ndarray:
    return np.tanh(z)


@SIGMOID.variant
def textbook_sigmoid(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-z))


@SIGMOID.variant
def sigmoid_through_tanh(z: np.ndarray) -> np.ndarray:
    return 0.5 * (1 + np.tanh(z / 2))


@SIGMOID.variant
def clipped_sigmoid(z: np.ndarray) -> np.ndarray:
    return np.reciprocal(1 + np.e ** -np.clip(z, -30, 30))


@SIGMOID.variant
def sigmoid_by_masks(z: np.ndarray) -> np.ndarray:
    result, right = np.empty_like(z), z >= 0
    result[right] = 1 / (1 + np.exp(-z[right]))
    result[~right] = np.exp(z[~right]) / (1 + np.exp(z[~right]))
    return result
