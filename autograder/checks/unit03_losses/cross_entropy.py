"""Categorical cross-entropy."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gradkit.authoring import Call, Exercise, Mistake, call
from unit02_activations import softmax

from . import common

CROSS_ENTROPY = Exercise(
    "cross_entropy",
    section="Categorical cross-entropy",
    hints=[
        "In each row only one probability matters. The one-hot target says which.",
        "Add up within each row, and average over the rows only.",
        "Pick out the true class's probability before taking the logarithm, and no nan can arise.",
    ],
    needs=["as_column", "column_means", "pick_by_label", "softmax", "one_hot"],
    rtol=common.LOG_RTOL,
    atol=common.LOG_ATOL,
    may_change_arguments=True,
)


def predictions(rng: Generator, n: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of distinct probabilities. The first sample's true class is not its likeliest."""
    weights = np.array([rng.choice(np.arange(2, 20), classes, replace=False) for _ in range(n)])
    probs = (weights / weights.sum(axis=1, keepdims=True)).round(3)
    probs[:, -1] = (1 - probs[:, :-1].sum(axis=1)).round(3)
    labels = (probs[0].argmin() + np.arange(n)) % classes
    return probs, np.eye(classes)[labels]


# The likeliest class is not where a slip of indexing lands, so the two are never confused.
FIRST_EXAMPLE = call(np.array([[0.1, 0.2, 0.15, 0.5, 0.05]]), np.eye(5)[[1]])
CROSS_ENTROPY.idea("a single sample", example=FIRST_EXAMPLE, role="simple")(
    lambda rng: call(*predictions(rng, 1, 5))
)
CROSS_ENTROPY.idea("as many samples as classes")(lambda rng: call(*predictions(rng, 3, 3)))
CROSS_ENTROPY.idea("more samples than classes")(
    lambda rng: call(*predictions(rng, int(rng.integers(5, 8)), 4))
)


@CROSS_ENTROPY.idea("a confident wrong prediction", role="edge")
def confident_and_wrong(rng: Generator) -> Call:
    true_prob, order = round(rng.uniform(0.003, 0.008), 5), rng.permutation(3)
    return call(np.array([[true_prob, 0.1, 0.9 - true_prob]])[:, order], np.eye(3)[:1, order])


@CROSS_ENTROPY.idea("a wrong class with probability 0", role="edge")
def exact_zeros(rng: Generator) -> Call:
    probs, targets = predictions(rng, 2, 3)
    probs[1] = targets[1]
    return call(probs, targets)


@CROSS_ENTROPY.idea("many classes", role="edge", hidden=1)
def many_classes(rng: Generator) -> Call:
    weights = rng.uniform(1, 2, (2, 100))
    targets = np.eye(100)[rng.choice(range(70, 100), 2, replace=False)]
    return call(weights / weights.sum(axis=1, keepdims=True), targets)


@CROSS_ENTROPY.mistakes(
    unguarded=common.ZERO_TIMES_LOG_ZERO,
    summed=common.SUMMED,
    mean_of_entries=common.MEAN_OF_ENTRIES,
    by_columns=common.BY_COLUMNS,
    per_sample=common.PER_SAMPLE,
    no_minus=common.NO_MINUS,
    base_ten=common.BASE_TEN,
    base_two=common.BASE_TWO,
    binary=common.BINARY_FORMULA,
)
def cross_entropy_with_slips(
    probs: np.ndarray,
    targets: np.ndarray,
    *,
    unguarded: bool = False,
    summed: bool = False,
    mean_of_entries: bool = False,
    by_columns: bool = False,
    per_sample: bool = False,
    no_minus: bool = False,
    base_ten: bool = False,
    base_two: bool = False,
    binary: bool = False,
) -> np.ndarray:
    log = np.log10 if base_ten else np.log2 if base_two else np.log
    p = probs if unguarded else np.clip(probs, 1e-12, 1 - 1e-12)
    terms = targets * log(p) + (1 - targets) * log(1 - p) if binary else targets * log(p)
    losses = terms.sum(axis=1) if no_minus else -terms.sum(axis=1)
    if per_sample:
        return losses
    count = probs.size if mean_of_entries else probs.shape[1] if by_columns else len(probs)
    return losses.sum() if summed else losses.sum() / count


@CROSS_ENTROPY.mistakes(
    summed=common.SUMMED,
    mean_of_entries=common.MEAN_OF_ENTRIES,
    no_logarithm=common.NO_LOGARITHM,
    labels_as_targets=common.LABELS_AS_TARGETS,
    all_pairs=common.ALL_PAIRS,
    softmax_again=Mistake(
        "cross-entropy-softmax-again",
        "It applies softmax to values that are already probabilities",
        "This function receives softmax's output. A second softmax flattens it, so that even a "
        "perfect prediction has a large loss.",
        severity="slip",
    ),
    every_class=Mistake(
        "cross-entropy-targets-ignored",
        "Every class's logarithm is added, whatever the target",
        "The one-hot target should switch off all but the true class's term, entry by entry.",
        severity="central",
    ),
    likeliest=Mistake(
        "cross-entropy-scores-predicted-class",
        "It scores the likeliest class instead of the true one",
        "That rewards confidence whether it is right or wrong. The targets say which class counts.",
        severity="central",
    ),
    entropy=Mistake(
        "cross-entropy-is-entropy",
        "The logarithms are weighted by the probabilities instead of the targets",
        "That is the prediction's entropy: how unsure it is. It never looks at what happened.",
        severity="central",
    ),
)
def cross_entropy_of_wrong_terms(
    probs: np.ndarray,
    targets: np.ndarray,
    *,
    summed: bool = False,
    mean_of_entries: bool = False,
    no_logarithm: bool = False,
    labels_as_targets: bool = False,
    all_pairs: bool = False,
    softmax_again: bool = False,
    every_class: bool = False,
    likeliest: bool = False,
    entropy: bool = False,
) -> float:
    p = softmax(probs) if softmax_again else probs
    logs = p if no_logarithm else np.log(p + 1e-12)
    count = 1 if summed else probs.size if mean_of_entries else len(probs)
    if labels_as_targets:
        return -np.sum(targets.argmax(axis=1)[:, None] * logs) / count
    if all_pairs:
        return -np.sum(logs @ targets.T) / count
    if likeliest:
        return -np.sum(logs.max(axis=1)) / count
    return -np.sum(logs if every_class else p * logs if entropy else targets * logs) / count


@CROSS_ENTROPY.mistakes(all_pairs=common.ALL_PAIRS)
def mean_of_picked_columns(
    probs: np.ndarray, targets: np.ndarray, *, all_pairs: bool = False
) -> float:
    picked = probs[:, targets.argmax(axis=1)] if all_pairs else probs[targets == 1]
    return -np.mean(np.log(picked + 1e-12))


@CROSS_ENTROPY.mistakes(**common.FIXED_BATCH_SIZES)
def divided_by_constant(
    probs: np.ndarray,
    targets: np.ndarray,
    *,
    n2: bool = False,
    n10: bool = False,
    n32: bool = False,
    n64: bool = False,
    n100: bool = False,
    n128: bool = False,
) -> float:
    n = 2 if n2 else 10 if n10 else 32 if n32 else 64 if n64 else len(probs)
    return -np.sum(np.log(probs[targets == 1])) / (100 if n100 else 128 if n128 else n)


LARGE_EPSILON = Mistake(
    "cross-entropy-epsilon-too-large",
    "The epsilon that guards the logarithm is large enough to change the loss",
    "It only has to keep the argument above 0. A large one makes confident mistakes look cheaper "
    "than they are. The docstring says how small it must be.",
    severity="edge",
)


@CROSS_ENTROPY.mistakes(
    **dict.fromkeys(["plus_5", "clip_2"], LARGE_EPSILON),
    **dict.fromkeys(["plus_4", "plus_3"], replace(LARGE_EPSILON, severity="slip")),
)
def heavily_guarded(
    probs: np.ndarray,
    targets: np.ndarray,
    *,
    plus_5: bool = False,
    plus_4: bool = False,
    plus_3: bool = False,
    clip_2: bool = False,
) -> float:
    epsilon = 1e-5 if plus_5 else 1e-4 if plus_4 else 1e-3 if plus_3 else 0
    picked = probs[targets == 1] + epsilon
    return -np.mean(np.log(np.maximum(picked, 1e-2) if clip_2 else picked))


ARGUMENTS_SWAPPED = Mistake(
    "cross-entropy-arguments-swapped",
    "It takes the logarithm of the targets instead of the probabilities",
    "The targets only select a term. Their logarithms are 0 or minus infinity, whatever the "
    "network predicts.",
    severity="slip",
)


@CROSS_ENTROPY.mistakes(
    **dict.fromkeys(["eps_7", "eps_8", "eps_9", "eps_10", "eps_12", "eps_15"], ARGUMENTS_SWAPPED)
)
def logarithm_of_targets(
    probs: np.ndarray,
    targets: np.ndarray,
    *,
    eps_7: bool = False,
    eps_8: bool = False,
    eps_9: bool = False,
    eps_10: bool = False,
    eps_12: bool = False,
    eps_15: bool = False,
) -> float:
    if eps_7 or eps_8 or eps_9 or eps_10 or eps_12 or eps_15:
        digits = 7 if eps_7 else 8 if eps_8 else 9 if eps_9 else 10 if eps_10 else 12
        epsilon = 1e-15 if eps_15 else 10.0**-digits
        return -np.sum(probs * np.log(targets + epsilon)) / len(probs)
    return -np.mean(np.log(probs[targets == 1]))


@CROSS_ENTROPY.mistake(
    "cross-entropy-mean-before-log",
    "The probabilities are averaged before the logarithm is taken",
    "Good predictions then hide a terrible one. Likelihoods multiply, so it is their logarithms "
    "that are averaged.",
    severity="slip",
)
def logarithm_of_mean(probs: np.ndarray, targets: np.ndarray) -> float:
    return -np.log(np.mean(probs[targets == 1]))


@CROSS_ENTROPY.mistake(
    "cross-entropy-first-sample-only",
    "Only the first sample counts",
    "Check for a return inside your loop, or an index of 0 where every row is meant.",
    severity="slip",
)
def first_sample_only(probs: np.ndarray, targets: np.ndarray) -> float:
    return -np.log(probs[targets == 1][0])


@CROSS_ENTROPY.mistake(
    "cross-entropy-total-overwritten",
    "Only the last sample's loss is kept",
    "Your loop seems to replace the running total each time round, instead of adding to it.",
    severity="slip",
)
def last_sample_only(probs: np.ndarray, targets: np.ndarray) -> float:
    return -np.log(probs[targets == 1][-1]) / len(probs)


@CROSS_ENTROPY.variant
def cross_entropy_with_epsilon(probs: np.ndarray, targets: np.ndarray) -> float:
    return -np.sum(targets * np.log(probs + 1e-7)) / probs.shape[0]


@CROSS_ENTROPY.variant
def cross_entropy_with_clipping(probs: np.ndarray, targets: np.ndarray) -> float:
    logs = np.log(np.clip(probs, 1e-7, 1 - 1e-7))
    return -np.einsum("nk,nk->n", targets, logs).mean()


@CROSS_ENTROPY.variant
def cross_entropy_by_loop(probs: np.ndarray, targets: np.ndarray) -> float:
    total = 0.0
    for row, target in zip(probs, targets, strict=True):
        total -= math.log(row[list(target).index(1)])
    return total / len(probs)
