"""Binary cross-entropy, for one label or several."""

import math

import numpy as np
from numpy.random import Generator

from gradkit.authoring import Call, Exercise, Mistake, call

from . import common

BINARY_CROSS_ENTROPY = Exercise(
    "binary_cross_entropy",
    section="Binary cross-entropy",
    hints=[
        "For each entry, what probability did the prediction give to what really happened?",
        "Add up minus the logarithms of those, and divide by the number of rows.",
        "If you choose between p and 1 - p before taking the logarithm, no nan can arise.",
    ],
    needs=["as_column", "column_means", "one_hot"],
    rtol=common.LOG_RTOL,
    atol=common.LOG_ATOL,
    may_change_arguments=True,
)


def predictions(rng: Generator, *shape: int) -> tuple[np.ndarray, np.ndarray]:
    """Both outcomes occur, and all but one are predicted well, so that p and 1 - p differ."""
    count = math.prod(shape)
    targets = rng.permutation(np.arange(count) % 2).astype(float)
    outcome_probs = rng.uniform(0.6, 0.95, count)
    outcome_probs[rng.integers(count)] = rng.uniform(0.41, 0.47)
    probs = np.where(targets == 1, outcome_probs, 1 - outcome_probs).round(2)
    return probs.reshape(shape), targets.reshape(shape)


BINARY_CROSS_ENTROPY.idea("a single target of 1", role="simple")(
    lambda rng: call(rng.uniform(0.55, 0.95, 1).round(3), np.ones(1))
)
BINARY_CROSS_ENTROPY.idea("a single target of 0", role="simple")(
    lambda rng: call(rng.uniform(0.55, 0.95, 1).round(3), np.zeros(1))
)
BINARY_CROSS_ENTROPY.idea("several samples")(
    lambda rng: call(*predictions(rng, int(rng.integers(3, 6))))
)
BINARY_CROSS_ENTROPY.idea("several labels per sample")(lambda rng: call(*predictions(rng, 2, 3)))


@BINARY_CROSS_ENTROPY.idea("predictions of exactly 0 and 1", role="edge")
def perfect_predictions(rng: Generator) -> Call:
    probs, targets = predictions(rng, 2)
    return call(np.append(probs, [0, 1]), np.append(targets, [0, 1]))


@BINARY_CROSS_ENTROPY.mistakes(
    unguarded=common.ZERO_TIMES_LOG_ZERO,
    summed=common.SUMMED,
    mean_of_entries=common.MEAN_OF_ENTRIES,
    no_minus=common.NO_MINUS,
    base_ten=common.BASE_TEN,
    base_two=common.BASE_TWO,
    ones_only=Mistake(
        "binary-zeros-cost-nothing",
        "The term for targets of 0 is missing",
        "Predicting 1 for everything would then be perfect. A false alarm must cost something too.",
        severity="slip",
    ),
    terms_subtracted=Mistake(
        "binary-second-term-sign",
        "The term for targets of 0 has the wrong sign",
        "The minus sign in front applies to both terms. Check the brackets.",
        severity="slip",
    ),
    swapped=Mistake(
        "binary-outcomes-swapped",
        "p is taken as the probability of a 0",
        "p is the probability that the target is 1, so that is when a high p should cost little.",
        severity="slip",
    ),
)
def binary_with_slips(
    probs: np.ndarray,
    targets: np.ndarray,
    *,
    unguarded: bool = False,
    summed: bool = False,
    mean_of_entries: bool = False,
    no_minus: bool = False,
    base_ten: bool = False,
    base_two: bool = False,
    ones_only: bool = False,
    terms_subtracted: bool = False,
    swapped: bool = False,
) -> float:
    log = np.log10 if base_ten else np.log2 if base_two else np.log
    p = probs if unguarded else np.clip(probs, 1e-12, 1 - 1e-12)
    y = 1 - targets if swapped else targets
    zeros_term = 0 if ones_only else (1 - y) * log(1 - p)
    total = np.sum(y * log(p) + (-zeros_term if terms_subtracted else zeros_term))
    count = 1 if summed else probs.size if mean_of_entries else len(probs)
    return (total if no_minus else -total) / count


@BINARY_CROSS_ENTROPY.mistake(
    "binary-one-outside-logarithm",
    "It takes 1 minus the logarithm, instead of the logarithm of 1 - p",
    "The probability of a 0 is 1 - p, and the logarithm applies to all of that.",
    severity="slip",
)
def one_minus_logarithm(probs: np.ndarray, targets: np.ndarray) -> float:
    logs = np.log(probs + 1e-12)
    return -np.sum(targets * logs + (1 - targets) * (1 - logs)) / len(probs)


@BINARY_CROSS_ENTROPY.variant
def binary_with_clipping(probs: np.ndarray, targets: np.ndarray) -> float:
    p = np.clip(probs, 1e-7, 1 - 1e-7)
    return -np.sum(targets * np.log(p) + (1 - targets) * np.log(1 - p)) / len(p)


@BINARY_CROSS_ENTROPY.variant
def binary_from_likelihood(probs: np.ndarray, targets: np.ndarray) -> float:
    return -math.log(np.prod(probs**targets * (1 - probs) ** (1 - targets))) / len(probs)
