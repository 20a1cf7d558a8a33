"""Layer norm, forward and backward."""

import numpy as np

from checks.small_arrays import mixed, rate
from gradkit.authoring import Call, Exercise, Mistake, call

from .spreads import EPS_OUTSIDE, TOLERANCE, nearly_constant_rows, varied_rows

Gradients = tuple[np.ndarray, np.ndarray, np.ndarray]

layer_norm_forward = Exercise(
    "layer_norm_forward",
    section="Layer normalisation",
    hints=[
        "Each row needs a mean and a variance of its own. Which axis runs along a row, whether x "
        "has two axes or three?",
        "Keep that axis when you reduce it, as in unit 0's center_rows, so that the statistics "
        "broadcast back. gamma and beta then broadcast as they are.",
    ],
    needs=["center_rows", "scale_columns"],
    rtol=TOLERANCE,
    atol=TOLERANCE,
)


def forward_case(rng: np.random.Generator, x: np.ndarray, *eps: float) -> Call:
    return call(x, mixed(rng, x.shape[-1]), mixed(rng, x.shape[-1]), *eps)


layer_norm_forward.idea("one row, neither scaled nor shifted", role="simple")(
    lambda rng: call(varied_rows(rng, 1, 4), np.ones(4), np.zeros(4))
)
layer_norm_forward.idea("several rows")(lambda rng: forward_case(rng, varied_rows(rng, 3, 4)))
layer_norm_forward.idea("sequences")(lambda rng: forward_case(rng, varied_rows(rng, 2, 3, 4)))
layer_norm_forward.idea("rows that hardly vary", role="edge")(
    lambda rng: forward_case(rng, nearly_constant_rows(rng, 3, 4))
)
layer_norm_forward.idea("a large eps", role="edge")(
    lambda rng: forward_case(rng, varied_rows(rng, 2, 5), rate(rng))
)


@layer_norm_forward.mistakes(
    whole_array=Mistake(
        "layer-norm-over-whole-array",
        "One mean and one variance are taken over the whole array",
        "Then a sample's output depends on the rest of the batch, which is just what layer norm "
        "avoids. Each row has its own statistics.",
        severity="slip",
    ),
    unscaled=Mistake(
        "layer-norm-unscaled",
        "gamma and beta are not used",
        "Without them every row is held to mean 0 and spread 1, and the layer has nothing to "
        "learn. Each feature is scaled and shifted afterwards.",
        severity="slip",
    ),
    eps_outside=Mistake(
        "layer-norm-eps-outside-root", "eps is added after the root", EPS_OUTSIDE, severity="edge"
    ),
)
def normalised_rows(
    x: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    eps: float = 1e-5,
    *,
    whole_array: bool = False,
    unscaled: bool = False,
    eps_outside: bool = False,
) -> np.ndarray:
    axis = None if whole_array else -1
    var = np.var(x, axis, keepdims=True)
    divisor = np.sqrt(var) + eps if eps_outside else np.sqrt(var + eps)
    z = (x - np.mean(x, axis, keepdims=True)) / divisor
    return z if unscaled else z * gamma + beta


@layer_norm_forward.variant
def row_by_row(x: np.ndarray, gamma: np.ndarray, beta: np.ndarray, eps: float = 1e-5) -> np.ndarray:
    out = np.empty(x.shape)
    for at in np.ndindex(x.shape[:-1]):
        out[at] = beta + gamma * (x[at] - x[at].mean()) / (x[at].var() + eps) ** 0.5
    return out


@layer_norm_forward.variant
def as_batch_norm_of_the_transpose(
    x: np.ndarray, gamma: np.ndarray, beta: np.ndarray, eps: float = 1e-5
) -> np.ndarray:
    centred = x.T - x.T.mean(axis=0)
    return (centred / np.sqrt(np.mean(centred**2, axis=0) + eps)).T * gamma + beta


layer_norm_backward = Exercise(
    "layer_norm_backward",
    section="Backward through layer norm",
    hints=[
        "Compute the root and the normalised values again, as the forward pass did. Then dgamma "
        "and dbeta are sums over every axis but the last.",
        "For dx, multiply dout by gamma first. Both means of the formula then run along the last "
        "axis, and must keep it.",
    ],
    needs=["layer_norm_forward"],
    parts=["dx", "dgamma", "dbeta"],
    weights=[3, 1, 1],
    derivative=True,
    rtol=TOLERANCE,
    atol=TOLERANCE,
)


def backward_case(rng: np.random.Generator, x: np.ndarray, *eps: float) -> Call:
    return call(mixed(rng, *x.shape), x, mixed(rng, x.shape[-1]), *eps)


layer_norm_backward.idea("one row with a scale of 1", role="simple")(
    lambda rng: call(mixed(rng, 1, 4), varied_rows(rng, 1, 4), np.ones(4))
)
layer_norm_backward.idea("several rows")(lambda rng: backward_case(rng, varied_rows(rng, 3, 4)))
layer_norm_backward.idea("sequences")(lambda rng: backward_case(rng, varied_rows(rng, 2, 3, 4)))
layer_norm_backward.idea("rows that hardly vary", role="edge")(
    lambda rng: backward_case(rng, nearly_constant_rows(rng, 3, 4))
)
layer_norm_backward.idea("a large eps", role="edge")(
    lambda rng: backward_case(rng, varied_rows(rng, 2, 5), rate(rng))
)


@layer_norm_backward.mistakes(
    fixed_statistics=Mistake(
        "layer-norm-statistics-held-fixed",
        "dx treats the mean and the variance as constants",
        "Both are computed from x, so an input also reaches the loss through each of them. Only "
        "the direct one of the three paths is counted.",
        severity="slip",
    ),
    gamma_last=Mistake(
        "layer-norm-gamma-outside-means",
        "dx is multiplied by gamma only after the means are taken",
        "That works in batch norm, where one column has one gamma. Along a row gamma varies, so it "
        "belongs inside both means.",
        severity="slip",
    ),
    first_axis_only=Mistake(
        "layer-norm-sums-first-axis",
        "dgamma and dbeta are summed over the first axis only",
        "In a batch of sequences, every position used the same gamma and beta too. Their gradients "
        "add up over all axes but the last.",
        severity="slip",
    ),
)
def row_gradients(
    dout: np.ndarray,
    x: np.ndarray,
    gamma: np.ndarray,
    eps: float = 1e-5,
    *,
    fixed_statistics: bool = False,
    gamma_last: bool = False,
    first_axis_only: bool = False,
) -> Gradients:
    s = np.sqrt(np.var(x, -1, keepdims=True) + eps)
    z = (x - np.mean(x, -1, keepdims=True)) / s
    g = dout if gamma_last else dout * gamma
    if not fixed_statistics:
        g = g - np.mean(g, -1, keepdims=True) - z * np.mean(g * z, -1, keepdims=True)
    axes = 0 if first_axis_only else tuple(range(x.ndim - 1))
    return (g * gamma if gamma_last else g) / s, np.sum(dout * z, axes), np.sum(dout, axes)


@layer_norm_backward.variant
def with_a_matrix_of_slopes(
    dout: np.ndarray, x: np.ndarray, gamma: np.ndarray, eps: float = 1e-5
) -> Gradients:
    d = len(gamma)
    dx, dgamma, dbeta = np.empty(x.shape), np.zeros(d), np.zeros(d)
    for at in np.ndindex(x.shape[:-1]):
        s = np.sqrt(x[at].var() + eps)
        z = (x[at] - x[at].mean()) / s
        dx[at] = (np.eye(d) - (1 + np.outer(z, z)) / d) @ (gamma * dout[at]) / s
        dgamma += z * dout[at]
        dbeta += dout[at]
    return dx, dgamma, dbeta


@layer_norm_backward.variant
def through_the_variance(
    dout: np.ndarray, x: np.ndarray, gamma: np.ndarray, eps: float = 1e-5
) -> Gradients:
    d = x.shape[-1]
    rows, drows = x.reshape(-1, d), dout.reshape(-1, d)
    centred, var = rows - rows.mean(1)[:, None], rows.var(1)[:, None] + eps
    dvar = -0.5 * var**-1.5 * (drows * gamma * centred).sum(1)[:, None]
    dcentred = drows * gamma / np.sqrt(var) + 2 / d * centred * dvar
    dx = dcentred - dcentred.mean(1)[:, None]
    return dx.reshape(x.shape), (drows * centred / np.sqrt(var)).sum(0), drows.sum(0)
