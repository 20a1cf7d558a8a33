"""What the trials share: checking the arrays that come back, and symptoms of failed training."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gradkit.authoring import Mistake
from gradkit.judge.compare import as_leaf
from gradkit.trial import CallFailed

BARELY_MOVED = Mistake(
    "weights-barely-moved",
    "The weights have hardly moved from their start",
    "Either few updates survive or each is tiny. Does every step start from the last step's "
    "weights? Is the `return` outside the loops? Is the learning rate large enough?",
)
DIVERGED = Mistake(
    "training-diverged",
    "The weights have become NaN or infinite",
    "Steps that are too large, or that go up the gradient, feed on themselves until the numbers "
    "overflow. Adam also gives NaN if its step count starts at 0, where it divides by zero.",
)
ONE_DIGIT = Mistake(
    "one-digit-for-every-image",
    "The trained network gives nearly every image the same digit",
    "Its scores no longer depend on the image. That follows from steps that go up the gradient, "
    "from a rate so high that the ReLUs die, or from labels shuffled apart from their images.",
)
NOT_FROM_THE_START = (
    "The returned weights show no trace of the starting weights that were passed in, so they earn "
    "nothing. Train the network that you are given: do not make or load another."
)
_STANDARD_ERRORS = 6  # unrelated weights get this far once in a billion tries


def renamed_digits(rng: np.random.Generator) -> np.ndarray:
    """The label that stands for each digit in this run, which no earlier training can know."""
    return rng.permutation(10)


def descends_from(start: Iterable[np.ndarray], trained: Iterable[np.ndarray]) -> bool:
    """Training leaves weights correlated with their random start, as no others can be."""
    for old, new in zip(start, trained, strict=True):
        overlap = np.vdot(old.astype(float), new)
        if old.any() and overlap > _STANDARD_ERRORS * old.std() * np.linalg.norm(new):
            return True
    return False


def checked_array(value: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    array = as_leaf(value)
    if isinstance(array, str) or array.shape != shape:
        raise CallFailed("failed", f"{name} should be an array of numbers of shape {shape}.")
    return array


def predicted_digits(logits: Any, images: int, function: str) -> np.ndarray:
    return checked_array(logits, (images, 10), f"The result of `{function}`").argmax(axis=1)


def is_mostly_one_digit(predicted: np.ndarray) -> bool:
    return np.bincount(predicted).max() > 0.8 * len(predicted)
