"""Random inputs that are easy to read and never special by accident."""

import math

import numpy as np

# In hundredths: small and large values of each sign, and never 0 or 1.
_BANDS = (range(11, 90), range(-290, -110), range(-89, -10), range(111, 290))
_SIZES = np.setdiff1d(np.arange(30, 200), np.arange(90, 111)) / 100


def numbers(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Distinct values. Any four or more include a small and a large one of each sign."""
    count = math.prod(shape)
    columns = [rng.choice(band, math.ceil(count / 4), replace=False) for band in _BANDS]
    return rng.permutation(np.column_stack(columns).ravel()[:count]).reshape(shape) / 100


def mixed(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Two-decimal values of different sizes between 0.3 and 2, half of them negative."""
    count = math.prod(shape)
    signs = rng.permutation((-1) ** np.arange(count))
    return (signs * rng.choice(_SIZES, count, replace=False)).reshape(shape)


def distinct(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Different odd multiples of 1/8, of both signs.

    None is zero or whole, and their products add up exactly in any order, even in float32.
    """
    count = math.prod(shape)
    half = max(12, count // 2 + 1)
    return (rng.permutation(2 * half)[:count].reshape(shape) - half + 0.5) / 4


def rate(rng: np.random.Generator, low: float = 0.05, high: float = 0.45) -> float:
    """A two-decimal setting, such as a learning rate. By default it is never its own complement."""
    return round(float(rng.uniform(low, high)), 2)


def whole_numbers(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Distinct whole numbers from 2 up, as floats, for sums that can be done on paper."""
    return rng.choice(np.arange(2.0, 30.0), shape, replace=False)


def among_numbers(rng: np.random.Generator, *special: float) -> np.ndarray:
    """These values shuffled among ordinary ones, so that no constant answer is right."""
    return rng.permutation([*special, *numbers(rng, int(rng.integers(4, 7)))])
