"""The paths that unit 5's optimisers take, and the contours that they cross."""

from typing import Any

import numpy as np
from manim import VGroup

from course_functions import solutions
from vocabulary import LOSS, Plot, shade

descent = solutions("unit05_optimisation")
backprop = solutions("unit04_backprop")


def plain_path(curvature: Any, start: np.ndarray, lr: float, steps: int) -> np.ndarray:
    """Gradient descent on the bowl whose gradient is curvature times w."""
    path = [start]
    for _ in range(steps):
        path.append(descent.gradient_step(path[-1], curvature * path[-1], lr))
    return np.array(path)


def momentum_path(
    curvature: np.ndarray, start: np.ndarray, lr: float, beta: float, steps: int
) -> np.ndarray:
    path, velocity = [start], np.zeros_like(start)
    for _ in range(steps):
        w, velocity = descent.momentum_step(path[-1], curvature * path[-1], velocity, lr, beta)
        path.append(w)
    return np.array(path)


def adam_path(
    curvature: np.ndarray, start: np.ndarray, lr: float, beta: float, steps: int
) -> np.ndarray:
    path, averages = [start], [np.zeros_like(start)] * 2
    for t in range(1, steps + 1):
        grad = curvature * path[-1]
        w, *averages = descent.adam_step(path[-1], grad, *averages, t, lr, beta, 0.999, 1e-8)
        path.append(w)
    return np.array(path)


def contours(plot: Plot, curvature: Any, levels: np.ndarray) -> VGroup:
    """The ellipses on which a bowl around the origin has these losses, the lowest brightest."""
    around, rings = np.linspace(0, 2 * np.pi, 145), VGroup()
    for level, strength in zip(levels, np.linspace(0.75, 0.3, len(levels)), strict=True):
        across, up = np.sqrt(2 * level / np.asarray(curvature))
        ring = plot.curve(across * np.cos(around), up * np.sin(around), width=2)
        rings.add(ring.set_stroke(shade(LOSS, strength)))
    return rings.add(plot.dot(0, 0, LOSS, 0.06).set_z_index(0))


class Regression:
    """Generated samples whose squared error is a round bowl, lowest where both weights are zero."""

    def __init__(self, count: int, noise: float) -> None:
        self.rng = np.random.default_rng(0)
        columns = np.sqrt(count) * np.linalg.qr(self.rng.normal(size=(count, 3)))[0]
        self.x, self.y = columns[:, :2], noise * columns[:, 2:]

    def batches(self, size: int) -> Any:
        return descent.minibatches(self.x, self.y, size, self.rng)

    @staticmethod
    def gradient(w: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        errors = backprop.dense_forward(x, w[:, None], np.zeros(1)) - y
        return backprop.dense_backward(errors / len(x), x, w[:, None])[1].ravel()

    def path(self, start: np.ndarray, size: int, rates: list[float]) -> np.ndarray:
        """Stochastic gradient descent, with an epoch at each of the rates."""
        path = [start]
        for lr in rates:
            for batch in self.batches(size):
                path.append(descent.gradient_step(path[-1], self.gradient(path[-1], *batch), lr))
        return np.array(path)
