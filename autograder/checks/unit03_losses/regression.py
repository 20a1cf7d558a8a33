"""Losses for amounts: squared, absolute and Huber."""

import numpy as np
from numpy.random import Generator

from checks.small_arrays import numbers
from gradkit.authoring import Call, Exercise, Mistake, call

from .common import MEAN_OF_ENTRIES, SUMMED

SQUARED_ERROR = Exercise(
    "squared_error",
    section="Squared error",
    hints=[
        "Square each error first, and then add them all up.",
        "N is the number of rows, whatever the number of columns. Mind the brackets round 2N.",
    ],
    needs=["as_column", "column_means"],
    may_change_arguments=True,
)
ABSOLUTE_ERROR = Exercise(
    "absolute_error",
    section="Absolute error",
    hints=[
        "Take each error's size before adding, so that errors of opposite sign cannot cancel.",
        "Divide by the number of rows, whatever the number of columns. There is no 2 here.",
    ],
    needs=["as_column", "column_means"],
    may_change_arguments=True,
)
HUBER_LOSS = Exercise(
    "huber_loss",
    section="Huber loss",
    hints=[
        "Start with the size of each error. Both the test and the straight part use it.",
        "Work out both costs for every entry, and let np.where choose. Only then add up.",
    ],
    needs=["as_column", "column_means", "relu", "squared_error", "absolute_error"],
    may_change_arguments=True,
)


def with_errors(rng: Generator, errors: np.ndarray, *settings: float) -> Call:
    targets = numbers(rng, *errors.shape)
    return call((targets + errors).round(2), targets, *settings)


@SQUARED_ERROR.idea("a single sample", role="simple")
@ABSOLUTE_ERROR.idea("a single sample", role="simple")
def single_sample(rng: Generator) -> Call:
    return with_errors(rng, rng.uniform(-3.9, -2.1, 1))


HUBER_LOSS.idea("small errors", role="simple")(
    lambda rng: with_errors(rng, rng.uniform(0.55, 0.9, 3) * [1, -1, 1])
)
HUBER_LOSS.idea("large errors", role="simple")(
    lambda rng: with_errors(rng, rng.uniform(1.2, 1.9, 3) * [1, -1, 2])
)


@SQUARED_ERROR.idea("several samples")
@ABSOLUTE_ERROR.idea("several samples")
@HUBER_LOSS.idea("small and large errors together")
def several_samples(rng: Generator) -> Call:
    return with_errors(rng, numbers(rng, int(rng.integers(4, 7))))


@SQUARED_ERROR.idea("several outputs per sample")
@ABSOLUTE_ERROR.idea("several outputs per sample")
@HUBER_LOSS.idea("several outputs per sample")
def several_outputs(rng: Generator) -> Call:
    return with_errors(rng, numbers(rng, 4, 3))


@HUBER_LOSS.idea("a delta other than 1")
def chosen_delta(rng: Generator) -> Call:
    errors = rng.uniform([1.1, -1.9, 3.1, -5], [1.9, -1.1, 5, -3.1])
    return with_errors(rng, errors, round(rng.uniform(2.1, 2.9), 1))


ERRORS_CANCEL = Mistake(
    "loss-errors-cancel",
    "The errors are added up first, so that opposite errors cancel",
    "Too high on one sample does not make up for too low on another. Each error gets its own "
    "cost before anything is added.",
    severity="slip",
)


@SQUARED_ERROR.mistakes(
    summed=SUMMED,
    mean_of_entries=MEAN_OF_ENTRIES,
    sum_first=ERRORS_CANCEL,
    no_half=Mistake(
        "squared-error-no-half",
        "The factor 1/2 is missing",
        "Many libraries leave it out. This course keeps it, to cancel the 2 in the gradient.",
        severity="slip",
    ),
    times_n=Mistake(
        "squared-error-times-n",
        "It multiplies by N instead of dividing by it",
        "Python works from left to right, so without brackets round 2N it divides by 2 and then "
        "multiplies by N.",
        severity="slip",
    ),
    not_squared=Mistake(
        "squared-error-not-squared",
        "The errors are not squared",
        "The loss could then be negative, and be lowered for ever by predicting less.",
        severity="central",
    ),
)
def squared_with_slips(
    pred: np.ndarray,
    targets: np.ndarray,
    *,
    summed: bool = False,
    mean_of_entries: bool = False,
    sum_first: bool = False,
    no_half: bool = False,
    times_n: bool = False,
    not_squared: bool = False,
) -> float:
    errors = np.sum(pred - targets) if sum_first else pred - targets
    total = np.sum(errors if not_squared else errors**2) / (1 if no_half else 2)
    count = 1 if summed else pred.size if mean_of_entries else len(pred)
    return total * count if times_n else total / count


@SQUARED_ERROR.mistake(
    "squared-error-difference-of-squares",
    "It subtracts the squares instead of squaring the difference",
    "The error comes first, and then its square. Check the brackets.",
    severity="slip",
)
def difference_of_squares(pred: np.ndarray, targets: np.ndarray) -> float:
    return np.sum(pred**2 - targets**2) / (2 * len(pred))


@SQUARED_ERROR.variant
def squared_by_norm(pred: np.ndarray, targets: np.ndarray) -> float:
    return float(0.5 * np.linalg.norm(targets - pred) ** 2 / targets.shape[0])


@ABSOLUTE_ERROR.mistakes(
    summed=SUMMED,
    mean_of_entries=MEAN_OF_ENTRIES,
    sum_first=ERRORS_CANCEL,
    halved=Mistake(
        "absolute-error-halved",
        "It has the squared error's factor 1/2",
        "That factor cancels the 2 from differentiating a square. There is no square here.",
        severity="slip",
    ),
    signed=Mistake(
        "absolute-error-keeps-signs",
        "The errors keep their signs",
        "Predicting too low would then lower the loss. Only an error's size should count.",
        severity="central",
    ),
)
def absolute_with_slips(
    pred: np.ndarray,
    targets: np.ndarray,
    *,
    summed: bool = False,
    mean_of_entries: bool = False,
    sum_first: bool = False,
    halved: bool = False,
    signed: bool = False,
) -> float:
    errors = np.sum(pred - targets) if sum_first else pred - targets
    total = np.sum(errors if signed else np.abs(errors)) / (2 if halved else 1)
    return total / (1 if summed else pred.size if mean_of_entries else len(pred))


@ABSOLUTE_ERROR.variant
def absolute_by_loop(pred: np.ndarray, targets: np.ndarray) -> float:
    pairs = zip(pred.flat, targets.flat, strict=True)
    return sum(max(a, b) - min(a, b) for a, b in pairs) / len(pred)


@HUBER_LOSS.mistakes(
    summed=SUMMED,
    mean_of_entries=MEAN_OF_ENTRIES,
    signed_test=Mistake(
        "huber-tests-signed-error",
        "The signed error is compared with delta",
        "Every negative error then counts as small, however large it is. Its size should decide.",
        severity="slip",
    ),
    no_half=Mistake(
        "huber-square-not-halved",
        "The square is not halved",
        "The two pieces then do not meet: the cost would drop as an error grows past delta.",
        severity="slip",
    ),
    no_offset=Mistake(
        "huber-line-not-lowered",
        "Half of delta is not subtracted in the straight part",
        "The line must start at the height where the square ends, or the cost jumps there.",
        severity="slip",
    ),
    unit_slope=Mistake(
        "huber-line-not-scaled",
        "The straight part is not multiplied by delta",
        "The line must carry on with the slope that the square has reached, which is delta. The "
        "default of 1 hides this.",
        severity="edge",
    ),
    fixed_delta=Mistake(
        "huber-delta-ignored",
        "It always uses a delta of 1",
        "1 is only the default. The caller can choose another through the argument.",
        severity="edge",
    ),
    swapped=Mistake(
        "huber-branches-swapped",
        "Large errors are squared, and small ones are not",
        "The point of this loss is to spare large errors the square, so that outliers count less.",
        severity="slip",
    ),
)
def huber_with_slips(
    pred: np.ndarray,
    targets: np.ndarray,
    delta: float = 1.0,
    *,
    summed: bool = False,
    mean_of_entries: bool = False,
    signed_test: bool = False,
    no_half: bool = False,
    no_offset: bool = False,
    unit_slope: bool = False,
    fixed_delta: bool = False,
    swapped: bool = False,
) -> float:
    errors, limit = pred - targets, 1 if fixed_delta else delta
    small = (errors if signed_test else np.abs(errors)) <= limit
    square = errors**2 if no_half else errors**2 / 2
    line = (1 if unit_slope else limit) * (np.abs(errors) - (0 if no_offset else limit / 2))
    costs = np.where(small, line, square) if swapped else np.where(small, square, line)
    return costs.sum() / (1 if summed else pred.size if mean_of_entries else len(pred))


@HUBER_LOSS.variant
def huber_by_clipping(pred: np.ndarray, targets: np.ndarray, delta: float = 1.0) -> float:
    errors = targets - pred
    clipped = np.clip(errors, -delta, delta)
    return np.sum(clipped * (errors - clipped / 2)) / len(pred)
