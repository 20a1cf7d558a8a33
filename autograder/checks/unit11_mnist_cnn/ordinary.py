"""The ordinary im2col solution: what a good learner writes, and the yardstick of the time budget.

Like most first attempts it computes in float64, the default of `np.zeros`. Do not tune it. After
any change, measure `ORDINARY_COST` again with `python -m benchmarks.cnn_verdicts`.
"""

import numpy as np


def windows_to_rows(x: np.ndarray, k: int) -> np.ndarray:
    n, c, h, w = x.shape
    oh, ow = h - k + 1, w - k + 1
    cols = np.zeros((n, c, k, k, oh, ow))
    for i in range(k):
        for j in range(k):
            cols[:, :, i, j] = x[:, :, i : i + oh, j : j + ow]
    return cols.transpose(0, 4, 5, 1, 2, 3).reshape(n * oh * ow, c * k * k)


def rows_to_images(rows: np.ndarray, shape: tuple[int, ...], k: int) -> np.ndarray:
    n, c, h, w = shape
    oh, ow = h - k + 1, w - k + 1
    cols = rows.reshape(n, oh, ow, c, k, k).transpose(0, 3, 4, 5, 1, 2)
    x = np.zeros(shape)
    for i in range(k):
        for j in range(k):
            x[:, :, i : i + oh, j : j + ow] += cols[:, :, i, j]
    return x


def convolve(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    f, _, k, _ = w.shape
    rows = windows_to_rows(x, k)
    out = rows @ w.reshape(f, -1).T + b
    return out.reshape(len(x), x.shape[2] - k + 1, -1, f).transpose(0, 3, 1, 2), rows


def convolve_back(
    dout: np.ndarray, rows: np.ndarray, shape: tuple[int, ...], w: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    f, _, k, _ = w.shape
    d = dout.transpose(0, 2, 3, 1).reshape(-1, f)
    dx = rows_to_images(d @ w.reshape(f, -1), shape, k)
    return dx, (d.T @ rows).reshape(w.shape), d.sum(axis=0)


def pool(x: np.ndarray) -> np.ndarray:
    n, c, h, w = x.shape
    return x.reshape(n, c, h // 2, 2, w // 2, 2).max(axis=(3, 5))


def pool_back(dout: np.ndarray, x: np.ndarray, out: np.ndarray) -> np.ndarray:
    n, c, h, w = x.shape
    windows = x.reshape(n, c, h // 2, 2, w // 2, 2)
    winners = (windows == out[:, :, :, None, :, None]).astype(x.dtype)
    winners /= winners.sum(axis=(3, 5), keepdims=True)
    return (winners * dout[:, :, :, None, :, None]).reshape(x.shape)


def ordinary_im2col(
    params: dict[str, np.ndarray], x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, dict[str, np.ndarray]]:
    n = len(x)
    z1, rows1 = convolve(x, params["conv1_w"], params["conv1_b"])
    a1 = np.maximum(z1, 0)
    p1 = pool(a1)
    z2, rows2 = convolve(p1, params["conv2_w"], params["conv2_b"])
    a2 = np.maximum(z2, 0)
    p2 = pool(a2)
    flat = p2.reshape(n, -1)
    z3 = flat @ params["fc1_w"] + params["fc1_b"]
    h = np.maximum(z3, 0) * mask
    logits = h @ params["fc2_w"] + params["fc2_b"]
    probs = np.exp(logits - logits.max(axis=1, keepdims=True))
    probs /= probs.sum(axis=1, keepdims=True)
    loss = -np.log(probs[np.arange(n), labels] + 1e-12).mean()

    dlogits = probs.copy()
    dlogits[np.arange(n), labels] -= 1
    dlogits /= n
    grads = {"fc2_w": h.T @ dlogits, "fc2_b": dlogits.sum(axis=0)}
    dz3 = (dlogits @ params["fc2_w"].T) * mask * (z3 > 0)
    grads["fc1_w"], grads["fc1_b"] = flat.T @ dz3, dz3.sum(axis=0)
    dp2 = (dz3 @ params["fc1_w"].T).reshape(p2.shape)
    dz2 = pool_back(dp2, a2, p2) * (z2 > 0)
    dp1, grads["conv2_w"], grads["conv2_b"] = convolve_back(dz2, rows2, p1.shape, params["conv2_w"])
    dz1 = pool_back(dp1, a1, p1) * (z1 > 0)
    _, grads["conv1_w"], grads["conv1_b"] = convolve_back(dz1, rows1, x.shape, params["conv1_w"])
    return float(loss), grads
