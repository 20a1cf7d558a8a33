"""Right convolutions in other styles than the reference's."""

import numpy as np

from checks.sliding_windows import Gradients
from unit08_convolution import conv2d_forward

from .cases import backward, forward
from .steps import filter_gradient, filter_windows, framed, unframed, weighted_windows


@forward.variant
def scalar_loops_without_padding(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: int = 1, pad: int = 0
) -> np.ndarray:
    out_h, out_w = ((x.shape[k] + 2 * pad - w.shape[k]) // stride + 1 for k in (2, 3))
    out = np.zeros((len(x), len(w), out_h, out_w), dtype=np.float32)
    for n, f, i, j in np.ndindex(out.shape):
        out[n, f, i, j] = b[f]
        for c, u, v in np.ndindex(w.shape[1:]):
            row, col = i * stride + u - pad, j * stride + v - pad
            if 0 <= row < x.shape[2] and 0 <= col < x.shape[3]:
                out[n, f, i, j] += x[n, c, row, col] * w[f, c, u, v]
    return out


@forward.variant
def einsum_over_window_view(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: int = 1, pad: int = 0
) -> np.ndarray:
    return weighted_windows(x, w, stride, pad) + b[:, None, None]


@forward.variant
def windows_as_matrix_rows(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: int = 1, pad: int = 0
) -> np.ndarray:
    windows = filter_windows(x, w, stride, pad).transpose(0, 2, 3, 1, 4, 5)
    rows = windows.reshape(-1, w[0].size) @ w.reshape(len(w), -1).T + b
    return np.moveaxis(rows.reshape(*windows.shape[:3], -1), 3, 1)


@forward.variant
def fourier_transform(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: int = 1, pad: int = 0
) -> np.ndarray:
    big = framed(x, pad)
    size = big.shape[2:]
    spectra = np.fft.fft2(big)[:, None] * np.fft.fft2(w[:, :, ::-1, ::-1], size)
    full = np.fft.ifft2(spectra.sum(axis=2)).real
    return full[:, :, w.shape[2] - 1 :: stride, w.shape[3] - 1 :: stride] + b[:, None, None]


@backward.variant
def scalar_loops_in_float32(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0
) -> Gradients:
    dx, dw, db = (np.zeros(shape, dtype=np.float32) for shape in (x.shape, w.shape, len(w)))
    for (n, f, i, j), delta in np.ndenumerate(dout):
        db[f] += delta
        for c, u, v in np.ndindex(w.shape[1:]):
            row, col = i * stride + u - pad, j * stride + v - pad
            if 0 <= row < x.shape[2] and 0 <= col < x.shape[3]:
                dx[n, c, row, col] += delta * w[f, c, u, v]
                dw[f, c, u, v] += delta * x[n, c, row, col]
    return dx, dw, db


@backward.variant
def loops_over_the_filter(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0
) -> list[np.ndarray]:
    big = framed(x, pad)
    dbig, dw = np.zeros_like(big), np.zeros_like(w)
    reach_h, reach_w = stride * dout.shape[2], stride * dout.shape[3]
    for u, v in np.ndindex(w.shape[2:]):
        touched = np.s_[:, :, u : u + reach_h : stride, v : v + reach_w : stride]
        dw[:, :, u, v] = np.einsum("nfij,ncij->fc", dout, big[touched])
        dbig[touched] += np.einsum("nfij,fc->ncij", dout, w[:, :, u, v])
    return [dbig[:, :, pad:-pad, pad:-pad] if pad else dbig, dw, np.einsum("nfij->f", dout)]


@backward.variant
def scatter_by_index(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0
) -> Gradients:
    numbered = np.arange(1, x.size + 1).reshape(x.shape)  # 0 is padding
    places = filter_windows(numbered, w, stride, pad)
    pieces = np.einsum("nfij,fcuv->ncijuv", dout, w)
    dx = np.bincount(places.astype(int).ravel(), pieces.ravel(), x.size + 1)[1:].reshape(x.shape)
    dw = filter_gradient(dout, x, w, stride, pad)
    return dx, dw, dout.sum(axis=0).sum(axis=(1, 2))


@backward.variant
def two_more_convolutions(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0
) -> Gradients:
    big = framed(x, pad)
    kh, kw = w.shape[2:]
    spread = np.zeros((*dout.shape[:2], big.shape[2] - kh + 1, big.shape[3] - kw + 1))
    spread[:, :, ::stride, ::stride] = dout
    dw = conv2d_forward(big.swapaxes(0, 1), spread.swapaxes(0, 1), np.zeros(len(w)), 1, 0)
    spread = np.pad(spread, ((0, 0), (0, 0), (kh - 1, kh - 1), (kw - 1, kw - 1)))
    turned = w[:, :, ::-1, ::-1].swapaxes(0, 1)
    dbig = conv2d_forward(spread, turned, np.zeros(x.shape[1]), 1, 0)
    return unframed(dbig, pad), dw.swapaxes(0, 1), dout.sum(axis=(0, 2, 3))
