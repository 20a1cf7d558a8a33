"""One neuron: the perceptron and logistic regression."""

import math

import numpy as np
from numpy.random import Generator

from checks.small_arrays import numbers
from gradkit.authoring import Call, Exercise, Mistake, call
from unit01_neurons import sigmoid

ARRAY_TOOLS = ["as_column", "scale_columns", "weighted_sums"]
BIAS_IGNORED = Mistake(
    "neuron-bias-ignored",
    "The bias is left out",
    "Without the bias, the neuron always changes its mind at a weighted sum of 0. The bias is what "
    "moves that threshold.",
    severity="slip",
)
BIAS_SUBTRACTED = Mistake(
    "neuron-bias-subtracted",
    "The bias is subtracted, as if it were the threshold",
    "The bias is the negative of the threshold. A larger bias should raise the output.",
    severity="slip",
)
BIAS_PER_FEATURE = Mistake(
    "neuron-bias-per-feature",
    "The bias is added once for every feature",
    "Inside the sum, the bias is counted D times. A neuron adds it once, to the finished sum.",
    severity="slip",
)

PERCEPTRON = Exercise(
    "perceptron",
    section="The perceptron",
    hints=[
        "First compute z for every sample. You wrote the weighted sum in unit 0.",
        "Comparing an array with a number gives True or False for each entry. Mind the case z = 0.",
    ],
    needs=ARRAY_TOOLS,
    may_change_arguments=True,
)


def samples_with_sums(rng: Generator, sums: list[float], b: float) -> Call:
    """A case whose values of z include these, exactly: eighths are exact in binary."""
    z = rng.permutation([*sums, *rng.choice([-5, -4, 4, 5], rng.integers(2, 5))])
    w = np.array([rng.choice([-2.0, 2.0]), rng.integers(1, 4), -rng.integers(1, 4)])
    others = rng.integers(-3, 4, (len(z), 2))
    first = (z - b - others @ w[1:]) / w[0]
    return call(np.column_stack([first, others]), w, b)


PERCEPTRON.idea("a bias of zero", role="simple")(
    lambda rng: samples_with_sums(rng, [-1.5, -0.25, 0.25, 1.5], 0.0)
)


@PERCEPTRON.idea("a bias that changes the decision")
def firing_with_bias(rng: Generator) -> Call:
    b = float(rng.choice([-3, -2, 2, 3]))
    return samples_with_sums(rng, [-1.5 * b, -0.25, 0.25, 1.5 * b], b)


PERCEPTRON.idea("a sum of exactly zero", role="edge")(
    lambda rng: samples_with_sums(rng, [-1.5, 0, 0, 1.5], 0.0)
)


@PERCEPTRON.mistakes(
    no_bias=BIAS_IGNORED,
    minus_bias=BIAS_SUBTRACTED,
    bias_per_feature=BIAS_PER_FEATURE,
    strict=Mistake(
        "perceptron-silent-at-zero",
        "It does not fire when the sum is exactly 0",
        "Reaching the threshold is enough, so the boundary itself belongs to the side that fires.",
        severity="edge",
    ),
    at_half=Mistake(
        "perceptron-threshold-half",
        "It does not fire until the sum is some way above 0",
        "The threshold is 0. A probability changes sides at 0.5, but the sum z is no probability.",
        severity="slip",
    ),
    signs=Mistake(
        "perceptron-outputs-minus-one",
        "It outputs -1 where it does not fire",
        "Some books use -1 and 1. This course's perceptron outputs 0 and 1.",
        severity="slip",
    ),
)
def perceptron_with_slips(
    x: np.ndarray,
    w: np.ndarray,
    b: float,
    *,
    no_bias: bool = False,
    minus_bias: bool = False,
    bias_per_feature: bool = False,
    strict: bool = False,
    at_half: bool = False,
    signs: bool = False,
) -> np.ndarray:
    bias = 0 if no_bias else -b if minus_bias else b
    z = np.sum(x * w + bias, axis=1) if bias_per_feature else x @ w + bias
    threshold = 0.5 if at_half else 0
    fires = z > threshold if strict else z >= threshold
    return np.where(fires, 1, -1 if signs else 0)


@PERCEPTRON.mistake(
    "perceptron-no-step",
    "It returns the sum itself, with no decision",
    "z is only the evidence. The perceptron goes on to turn it into a 0 or a 1.",
    severity="central",
)
def sum_without_step(x: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    return x @ w + b


@PERCEPTRON.variant
def perceptron_with_threshold(x: np.ndarray, w: np.ndarray, b: float) -> list[bool]:
    return [bool(np.dot(row, w) >= -b) for row in x]


LOGISTIC_REGRESSION = Exercise(
    "logistic_regression",
    section="Logistic regression",
    hints=[
        "It is the perceptron with another last step.",
        "Compute z for every sample, bias included, and only then apply your sigmoid.",
    ],
    needs=[*ARRAY_TOOLS, "sigmoid"],
    may_change_arguments=True,
)
LOGISTIC_REGRESSION.idea("a bias of zero", role="simple")(
    lambda rng: call(numbers(rng, 3, 2), numbers(rng, 2), 0.0)
)
LOGISTIC_REGRESSION.idea("a single sample with a bias", role="simple")(
    lambda rng: call(numbers(rng, 1, 2), numbers(rng, 2), round(rng.uniform(0.3, 0.9), 2))
)
LOGISTIC_REGRESSION.idea("several samples with a bias")(
    lambda rng: call(numbers(rng, 4, 3), numbers(rng, 3), round(rng.uniform(-1.9, -1.1), 2))
)


@LOGISTIC_REGRESSION.mistakes(
    no_bias=BIAS_IGNORED,
    minus_bias=BIAS_SUBTRACTED,
    bias_per_feature=BIAS_PER_FEATURE,
    no_sum=Mistake(
        "logistic-products-not-added",
        "The weighted features are never added up",
        "The star multiplies entry by entry, which leaves one value per feature. A neuron adds "
        "them into one z per sample.",
        severity="slip",
    ),
    no_sigmoid=Mistake(
        "logistic-no-sigmoid",
        "It returns the log-odds instead of the probability",
        "z can be any number. The sigmoid is what brings it between 0 and 1.",
        severity="central",
    ),
)
def logistic_with_slips(
    x: np.ndarray,
    w: np.ndarray,
    b: float,
    *,
    no_bias: bool = False,
    minus_bias: bool = False,
    bias_per_feature: bool = False,
    no_sum: bool = False,
    no_sigmoid: bool = False,
) -> np.ndarray:
    bias = 0 if no_bias else -b if minus_bias else b
    z = x * w + bias if no_sum else x @ w + (len(w) * bias if bias_per_feature else bias)
    return z if no_sigmoid else sigmoid(z)


@LOGISTIC_REGRESSION.mistake(
    "logistic-bias-after-sigmoid",
    "The bias is added after the sigmoid",
    "The bias is part of z. Added afterwards, it can push a probability below 0 or above 1.",
    severity="slip",
)
def bias_outside(x: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    return sigmoid(x @ w) + b


@LOGISTIC_REGRESSION.mistake(
    "logistic-returns-decision",
    "It returns a decision of 0 or 1 instead of a probability",
    "Rounding throws away how sure the model is, which is what this function is for.",
    severity="slip",
)
def rounded_risk(x: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    return sigmoid(x @ w + b) >= 0.5


@LOGISTIC_REGRESSION.variant
def logistic_from_odds(x: np.ndarray, w: np.ndarray, b: float) -> list[float]:
    odds = [math.exp(b + sum(row * w)) for row in x]
    return [each / (1 + each) for each in odds]
