"""Small arrays in which no slip can hide behind a 0, a 1, a repeated value or a single sign."""

import math

import numpy as np

_SIZES = np.setdiff1d(np.arange(30, 200), np.arange(90, 111)) / 100


def mixed(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Two-decimal values of different sizes between 0.3 and 2, half of them negative."""
    count = math.prod(shape)
    signs = rng.permutation((-1) ** np.arange(count))
    return (signs * rng.choice(_SIZES, count, replace=False)).reshape(shape)


def rate(rng: np.random.Generator, low: float = 0.05, high: float = 0.45) -> float:
    """A two-decimal setting, such as a learning rate. By default it is never its own complement."""
    return round(float(rng.uniform(low, high)), 2)
