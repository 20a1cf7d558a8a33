"""Measures for what no one expected value can judge: a slope at a kink, and a number's type."""

from typing import Any

import numpy as np


def slopes_around_zero(grad: np.ndarray, w: np.ndarray, lam: float) -> dict[str, Any]:
    at_zero = grad[w == 0]
    return {
        "the slopes of the other weights": grad[w != 0],
        "the slope at zero is a number": bool(np.isfinite(at_zero).all()),
        "the slope at zero is at most lam in size": not np.any(np.abs(at_zero) > lam * (1 + 1e-5)),
    }


def gradient_around_zero(dz: np.ndarray, dout: np.ndarray, z: np.ndarray) -> dict[str, Any]:
    return {
        "the gradient of the other entries": dz[z != 0],
        "the gradient at zero is a number": bool(np.isfinite(dz[z == 0]).all()),
    }


def value_and_type(size: float, *_: Any) -> dict[str, Any]:
    return {"the size": size, "the size is an int": np.asarray(size).dtype.kind in "iu"}


def labels_and_type(samples: tuple[np.ndarray, np.ndarray], *_: Any) -> dict[str, Any]:
    labels = samples[1]
    return {"the labels": labels, "the labels are integers": labels.dtype.kind in "iu"}
