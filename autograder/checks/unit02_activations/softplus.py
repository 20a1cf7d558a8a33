"""Softplus and its gradient."""

import numpy as np

from checks.ideas import add_huge_values_idea, add_shape_ideas
from gradkit.authoring import Exercise, Mistake
from unit01_neurons import sigmoid
from unit02_activations import relu, softplus

SOFTPLUS = Exercise(
    "softplus",
    section="Softplus",
    hints=[
        "Get the plain formula right first, and then try it on z = 1000.",
        "The plain formula is safe for negative z, and the lesson's second one for positive z.",
        "In both, the exponent is minus the size of z, and the term in front is ReLU.",
    ],
    needs=["relu", "sigmoid"],
    may_change_arguments=True,
)
add_shape_ideas(SOFTPLUS)
add_huge_values_idea(SOFTPLUS)

OVERFLOWS = Mistake(
    "softplus-overflows",
    "The exponential overflows before the logarithm can undo it",
    "Beyond 709 an exponential is infinite, although the answer is an ordinary number. Arrange "
    "the formula so that the exponent is never positive, whichever sign z has.",
    severity="edge",
)


@SOFTPLUS.mistakes(
    overflows=OVERFLOWS,
    mirrored=Mistake(
        "softplus-exponent-sign",
        "The exponent has the wrong sign, so the curve is mirrored",
        "Like ReLU, softplus is near 0 for negative z and near z for positive z.",
        severity="slip",
    ),
    base_ten=Mistake(
        "softplus-log-base-10",
        "It uses the logarithm to base 10",
        "Only the natural logarithm undoes the exponential. In NumPy, that is the plain log.",
        severity="slip",
    ),
)
def softplus_with_slips(
    z: np.ndarray, *, overflows: bool = False, mirrored: bool = False, base_ten: bool = False
) -> np.ndarray:
    exponent = -z if mirrored else z
    value = np.log(1 + np.exp(exponent)) if overflows else np.logaddexp(0, exponent)
    return value / np.log(10) if base_ten else value


@SOFTPLUS.mistakes(overflows=OVERFLOWS)
def form_for_positive_z(z: np.ndarray, *, overflows: bool = False) -> np.ndarray:
    return z + (np.log(1 + np.exp(-z)) if overflows else np.logaddexp(0, -z))


@SOFTPLUS.mistake(
    "softplus-large-part-lost",
    "The term that was taken out of the logarithm is never added back",
    "Yours is only the small gap between softplus and ReLU. Large z should give nearly z.",
    severity="slip",
)
def gap_only(z: np.ndarray) -> np.ndarray:
    return np.log1p(np.exp(-np.abs(z)))


@SOFTPLUS.mistake(
    "softplus-adds-negative-z",
    "z is added back even where it is negative",
    "The large factor is taken out only for positive z. Softplus is never below 0.",
    severity="slip",
)
def adds_z_everywhere(z: np.ndarray) -> np.ndarray:
    return z + np.log1p(np.exp(-np.abs(z)))


@SOFTPLUS.variant
def softplus_from_numpy(z: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, z)


@SOFTPLUS.variant
def softplus_with_cutoff(z: np.ndarray) -> np.ndarray:
    return np.where(z > 20, relu(z), np.log(1 + np.exp(z)))


SOFTPLUS_GRAD = Exercise(
    "softplus_grad",
    section="Softplus",
    hints=[
        "Divide the top and the bottom of the formula by e^z.",
        "You have met that function before, and already made it safe for large z.",
    ],
    needs=["relu", "softplus", "sigmoid"],
    may_change_arguments=True,
    derivative=True,
)
add_shape_ideas(SOFTPLUS_GRAD)
add_huge_values_idea(SOFTPLUS_GRAD)


@SOFTPLUS_GRAD.mistake(
    "softplus-grad-overflows",
    "It divides one overflowed exponential by another",
    "Above z = 709 the top and the bottom are both infinite, and their quotient is nan. The same "
    "function has another form, in unit 1.",
    severity="edge",
)
def quotient_of_exponentials(z: np.ndarray) -> np.ndarray:
    return np.exp(z) / (1 + np.exp(z))


@SOFTPLUS_GRAD.mistake(
    "softplus-grad-no-inner-derivative",
    "It differentiates only the logarithm, so the slope falls instead of rising",
    "The chain rule also multiplies by the derivative of what is inside the logarithm. If you did "
    "simplify the fraction, check the sign of your exponent.",
    severity="slip",
)
def outer_derivative_only(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(z))


@SOFTPLUS_GRAD.mistake(
    "softplus-grad-returns-softplus",
    "It returns softplus itself, not its slope",
    "The height grows without limit, but the slope only approaches 1.",
    severity="central",
)
def height_for_slope(z: np.ndarray) -> np.ndarray:
    return softplus(z)


@SOFTPLUS_GRAD.mistake(
    "softplus-grad-second-derivative",
    "It returns the sigmoid's slope",
    "That is one derivative too many. The slope of softplus approaches 1 for large z, not 0.",
    severity="slip",
)
def slope_of_sigmoid(z: np.ndarray) -> np.ndarray:
    return sigmoid(z) * (1 - sigmoid(z))


@SOFTPLUS_GRAD.variant
def slope_from_the_output(z: np.ndarray) -> np.ndarray:
    return 1 - np.exp(-softplus(z))
