"""What the checks of both normalisations share."""

import numpy as np

from checks.small_arrays import numbers

# Wide enough that a misplaced eps of 1e-5 shows only on the cases that are meant to show it.
TOLERANCE = 1e-4

EPS_OUTSIDE = (
    "Unlike Adam's, this eps is added to the variance, before the root is taken. The two forms "
    "differ when the values hardly vary."
)


def varied_rows(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Rows of four or more values. Each has a mean of its own, and a spread of about 1 or more."""
    rows = [numbers(rng, shape[-1]) * rng.integers(1, 3) for _ in np.ndindex(shape[:-1])]
    return (np.reshape(rows, shape) + rng.integers(1, 5, (*shape[:-1], 1))).round(2)


def nearly_constant_rows(rng: np.random.Generator, rows: int, length: int) -> np.ndarray:
    """The first row is constant, and the second has a variance of about the default eps."""
    x = varied_rows(rng, rows, length)
    x[0], x[1] = x[0, 0], (x[1] / 500).round(5)
    return x
