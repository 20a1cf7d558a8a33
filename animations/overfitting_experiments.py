"""The three experiments of unit 7's labs, run on the course's functions."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from course_functions import solutions

regularisation = solutions("unit07_regularisation")
descent = solutions("unit05_optimisation")
backprop = solutions("unit04_backprop")
losses = solutions("unit03_losses")
he_init = solutions("unit06_initialisation").he_init

Data = tuple[np.ndarray, np.ndarray]


def noisy_wave(seen: int, unseen: int) -> list[Data]:
    """A training and a validation set of generated points."""
    rng = np.random.default_rng(3)
    inputs = np.linspace(-1, 1, seen), rng.uniform(-1, 1, unseen)
    return [(x, np.sin(3 * x) + rng.normal(0, 0.25, len(x))) for x in inputs]


@cache
def sparse_fit(pull: Any, lam: float, signals: int, truth: tuple[float, ...]) -> np.ndarray:
    """Regress a generated return on signals, of which only the first few matter."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(signals * 4 // 3, signals))
    y = x[:, : len(truth)] @ truth + rng.normal(0, 0.8, len(x))

    def gradient(w: np.ndarray) -> np.ndarray:
        return x.T @ (x @ w - y) / len(y) + pull(w, lam)

    return descent.gradient_descent(gradient, np.zeros(signals), 0.02, 4000)


class Training(NamedTuple):
    curves: np.ndarray  # the training and the validation loss after each epoch
    best: int  # epochs count from 1
    stopped: int


def train_on_noisy_digits(count: int, epochs: int, patience: int) -> Training:
    """Train for all the epochs, and then ask `early_stopping` where it would have ended."""
    rng = np.random.default_rng(0)
    sets = regularisation.noisy_digits(count, rng)
    net = [(he_init(shape, rng), np.zeros(shape[1])) for shape in ((196, 64), (64, 10))]
    curves = []
    for _ in range(epochs):
        for batch in descent.minibatches(*sets[0], 32, rng):
            layers = zip(net, backprop.mlp_backprop(net, *batch)[1], strict=True)
            step = descent.gradient_step
            net = [(step(w, dw, 0.1), step(b, db, 0.1)) for (w, b), (dw, db) in layers]
        logits = [(backprop.mlp_forward(net, x), y) for x, y in sets]
        curves.append([losses.softmax_cross_entropy(*each)[0] for each in logits])
    best, stopped = regularisation.early_stopping(
        lambda epoch: epoch + 1, lambda epoch: curves[epoch - 1][1], 0, patience, epochs
    )
    return Training(np.array(curves), best, stopped)
