"""The trial behind `train_mlp`: the learner's own loop on all of MNIST, scored on the test set."""

from typing import Any

import numpy as np

from gradkit.authoring import Mistake, seeded
from gradkit.trial import CallFailed, Followed, Session, Verdict
from public.dense_networks import Layers
from public.mnist import as_images, read_mnist
from public.training import (
    BARELY_MOVED,
    DIVERGED,
    NOT_FROM_THE_START,
    ONE_DIGIT,
    checked_array,
    descends_from,
    is_mostly_one_digit,
    predicted_digits,
    renamed_digits,
)

FULL_MARKS_ACCURACY = 0.97
HALF_MARKS_ACCURACY = 0.95
CPU_SECONDS = 120
_STARTING_WEIGHTS = (((784, 256), 0.0505), ((256, 10), 0.0884))  # shape and spread
_SCORING_BATCHES = 10

UNCHANGED = Mistake(
    "weights-returned-unchanged",
    "The starting weights come back unchanged",
    "An update makes new arrays, and leaves the old ones as they were. Collect the new ones, use "
    "them in the next step, and return them. Assigning to a loop's variable stores nothing.",
)
LAYER_UNCHANGED = Mistake(
    "layer-never-updated",
    "One layer's weights are never updated",
    "They come back exactly as they started, so that part of the network stays random. Every layer "
    "needs its update in every step: check the range of the loop over layers, and its indentation.",
)
SYMPTOMS = (UNCHANGED, LAYER_UNCHANGED, BARELY_MOVED, DIVERGED, ONE_DIGIT)


def judge_training(session: Session) -> Verdict:
    start = [
        (spread * session.rng.standard_normal(shape, np.float32), np.zeros(shape[1], np.float32))
        for shape, spread in _STARTING_WEIGHTS
    ]
    pixels, labels = read_mnist(session.root, "train")
    names = renamed_digits(session.rng)
    arguments = (start, _as_rows(pixels), names[labels], seeded(session.rng))
    reply = session.call(
        "train_mlp",
        *arguments,
        cpu_seconds=CPU_SECONDS,
        label="Training",
        follow=Followed("mlp_backprop", "loss"),
    )
    trained = _layers_like(reply.value, start)
    if not all(np.isfinite(array).all() for layer in trained for array in layer):
        return Verdict(0, "The returned weights are not all finite.", mistakes=(DIVERGED.id,))
    if not session.has_reference and not session.passes("mlp_forward"):
        return Verdict(0, "Fix `mlp_forward` first: on your computer, it scores the weights.")

    pixels, labels = read_mnist(session.root, "test")
    predicted = np.concatenate(
        [_predict(session, trained, part) for part in np.split(pixels, _SCORING_BATCHES)]
    )
    score = float(np.mean(predicted == names[labels]))
    metrics = {"accuracy": score, "train_seconds": reply.cpu_seconds}
    message = (
        f"{score:.2%} of the test digits are right. {FULL_MARKS_ACCURACY:.0%} earns all the "
        f"points, and {HALF_MARKS_ACCURACY:.0%} half of them."
    )
    if score >= HALF_MARKS_ACCURACY and not descends_from(
        *([w for w, _ in each] for each in (start, trained))
    ):
        return Verdict(0, NOT_FROM_THE_START)
    if score >= FULL_MARKS_ACCURACY:
        return Verdict(1, message, metrics)
    share = 0.5 if score >= HALF_MARKS_ACCURACY else 0
    if symptom := _symptom(start, trained, predicted):
        return Verdict(share, message, metrics, mistakes=(symptom.id,))
    advice = 'Compare your settings with the recipes under "The training loop".'
    return Verdict(share, f"{message} {advice}", metrics)


def _as_rows(pixels: np.ndarray) -> np.ndarray:
    return as_images(pixels).reshape(-1, 784)


def _layers_like(value: Any, start: Layers) -> Layers:
    """`value` as layers, or `CallFailed` unless it has the form and shapes of `start`."""
    is_pairs = isinstance(value, list | tuple) and all(
        isinstance(layer, list | tuple) and len(layer) == 2 for layer in value
    )
    if not is_pairs or len(value) != len(start):
        raise CallFailed("failed", f"The result should be a list of {len(start)} pairs (w, b).")

    def checked(index: int, part: int) -> np.ndarray:
        name = f"In layer {index}, `{'wb'[part]}`"
        return checked_array(value[index][part], start[index][part].shape, name).astype(float)

    return [(checked(index, 0), checked(index, 1)) for index in range(len(start))]


def _predict(session: Session, layers: Layers, pixels: np.ndarray) -> np.ndarray:
    """Only images leave the judge, never their labels."""
    if session.has_reference:
        reply = session.reference("mlp_forward", layers, _as_rows(pixels))
    else:
        reply = session.call("mlp_forward", layers, _as_rows(pixels), cpu_seconds=CPU_SECONDS)
    return predicted_digits(reply.value, len(pixels), "mlp_forward")


def _symptom(start: Layers, trained: Layers, predicted: np.ndarray) -> Mistake | None:
    with np.errstate(over="ignore"):
        moved = [
            np.abs(new - old).mean() / np.abs(old).mean()
            for (old, _), (new, _) in zip(start, trained, strict=True)
        ]
    if min(moved) == 0:
        return LAYER_UNCHANGED if any(moved) else UNCHANGED
    if max(moved) < 0.03:
        return BARELY_MOVED
    return ONE_DIGIT if is_mostly_one_digit(predicted) else None
