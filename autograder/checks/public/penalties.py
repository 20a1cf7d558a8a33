"""The measure for a penalty's slope, which has a range of right values at its kink."""

from typing import Any

import numpy as np


def slopes_around_zero(grad: np.ndarray, w: np.ndarray, lam: float) -> dict[str, Any]:
    at_zero = grad[w == 0]
    return {
        "the slopes of the other weights": grad[w != 0],
        "the slope at zero is a number": bool(np.isfinite(at_zero).all()),
        "the slope at zero is at most lam in size": not np.any(np.abs(at_zero) > lam * (1 + 1e-5)),
    }
