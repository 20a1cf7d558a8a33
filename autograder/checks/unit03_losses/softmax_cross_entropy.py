"""Softmax and cross-entropy in one step, from the logits."""

import math

import numpy as np
from numpy.random import Generator

from checks.small_arrays import numbers
from gradkit.authoring import Call, Exercise, call
from unit02_activations import softmax

from . import common

SOFTMAX_CROSS_ENTROPY = Exercise(
    "softmax_cross_entropy",
    section="Softmax and cross-entropy together",
    hints=[
        "Start with the gradient: it needs only your softmax, your one_hot, and N.",
        "For the loss, shift each row by its maximum, and never take the log of a probability.",
        "A sample's loss is the log of its total of exponentials, minus its true class's logit. "
        "Use the shifted logits in both places.",
    ],
    needs=["as_column", "pick_by_label", "softmax", "softmax_backward", "one_hot", "cross_entropy"],
    parts=["loss", "dlogits"],
    rtol=common.LOG_RTOL,
    atol=common.LOG_ATOL,
    may_change_arguments=True,
    derivative=True,
)


def ordinary_logits(rng: Generator, n: int, classes: int) -> np.ndarray:
    """Close enough together that no probability is small enough for an epsilon to matter."""
    return numbers(rng, n, classes) / 2


SOFTMAX_CROSS_ENTROPY.idea("a single sample", role="simple")(
    lambda rng: call(ordinary_logits(rng, 1, 3), np.array([2]))
)
SOFTMAX_CROSS_ENTROPY.idea("as many samples as classes")(
    lambda rng: call(ordinary_logits(rng, 3, 3), np.roll(np.arange(3), rng.integers(1, 3)))
)
SOFTMAX_CROSS_ENTROPY.idea("labels that repeat")(
    lambda rng: call(ordinary_logits(rng, 5, 3), rng.permutation([0, 0, 1, 2, 2]))
)
SOFTMAX_CROSS_ENTROPY.idea("classes that no sample has")(
    lambda rng: call(ordinary_logits(rng, 2, 4), rng.choice(3, 2, replace=False))
)
SOFTMAX_CROSS_ENTROPY.idea("huge logits", role="edge")(
    lambda rng: call(ordinary_logits(rng, 1, 3) + 1000, np.array([2]))
)


@SOFTMAX_CROSS_ENTROPY.idea("rows of very different size", role="edge")
def rows_far_apart(rng: Generator) -> Call:
    return call(ordinary_logits(rng, 2, 3) + np.array([[1000], [-1000]]), rng.permutation([1, 2]))


@SOFTMAX_CROSS_ENTROPY.idea("a true class whose probability rounds to 0", role="edge")
def hopeless_prediction(rng: Generator) -> Call:
    lead = rng.integers(900, 1500)
    return call(ordinary_logits(rng, 1, 3) + np.array([lead, lead, -lead]), np.array([2]))


@SOFTMAX_CROSS_ENTROPY.idea("many classes", role="edge", hidden=1)
def many_classes(rng: Generator) -> Call:
    return call(rng.uniform(-0.5, 0.5, (2, 100)).round(2), rng.choice(range(70, 100), 2, False))


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


@SOFTMAX_CROSS_ENTROPY.variant
def with_loops(logits: np.ndarray, labels: np.ndarray) -> tuple[float, list[list[float]]]:
    n, loss, dlogits = len(labels), 0.0, []
    for row, label in zip(logits, labels, strict=True):
        log_total = max(row) + math.log(sum(math.exp(z - max(row)) for z in row))
        loss += (log_total - row[label]) / n
        dlogits.append([(math.exp(z - log_total) - (k == label)) / n for k, z in enumerate(row)])
    return loss, dlogits


@SOFTMAX_CROSS_ENTROPY.variant
def from_log_probabilities(logits: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    logs, targets = log_softmax(logits), np.eye(logits.shape[1])[labels]
    return -np.einsum("nk,nk", targets, logs) / len(logs), (np.exp(logs) - targets) / len(logs)


@SOFTMAX_CROSS_ENTROPY.variant
def from_margins(logits: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    margins = logits - np.take_along_axis(logits, labels[:, None], axis=1)
    dlogits = softmax(margins)
    dlogits[range(len(labels)), labels] -= 1
    return [np.logaddexp.reduce(margins, axis=1).mean(), dlogits / len(labels)]
