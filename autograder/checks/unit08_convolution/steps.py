"""Right steps of a convolution, from which its variants and mistakes are put together."""

import numpy as np

from checks.sliding_windows import all_windows, scattered


def framed(x: np.ndarray, pad: int) -> np.ndarray:
    """Padded images. Recording calls this thousands of times, and `np.pad` is slow to start."""
    big = np.zeros((*x.shape[:2], x.shape[2] + 2 * pad, x.shape[3] + 2 * pad))
    big[:, :, pad : pad + x.shape[2], pad : pad + x.shape[3]] = x
    return big


def unframed(big: np.ndarray, pad: int) -> np.ndarray:
    return big[:, :, pad : big.shape[2] - pad, pad : big.shape[3] - pad]


def filter_windows(x: np.ndarray, w: np.ndarray, stride: int, pad: int) -> np.ndarray:
    return all_windows(framed(x, pad), w.shape[2], w.shape[3], stride)


def weighted_windows(x: np.ndarray, w: np.ndarray, stride: int, pad: int) -> np.ndarray:
    """The forward pass without its bias."""
    return np.einsum("ncijuv,fcuv->nfij", filter_windows(x, w, stride, pad), w)


def pixel_gradient(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int, pad: int
) -> np.ndarray:
    pieces = np.einsum("nfij,fcuv->ncijuv", dout, w)
    return unframed(scattered(pieces, framed(x, pad), stride), pad)


def filter_gradient(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int, pad: int
) -> np.ndarray:
    return np.einsum("nfij,ncijuv->fcuv", dout, filter_windows(x, w, stride, pad))
