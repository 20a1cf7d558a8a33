"""Attention's backward pass."""

import numpy as np

from gradkit.authoring import Exercise, Mistake

from .attention import add_sequence_ideas

Gradients = tuple[np.ndarray, np.ndarray, np.ndarray]

attention_backward = Exercise(
    "attention_backward",
    section="Backward through attention",
    hints=[
        "Get the weights from your forward pass. dv needs nothing else, so check that one first.",
        "The weights' gradient goes back through the softmax row by row, along the last axis. "
        "Unit 2's formula needs only the weights, not the scores.",
        "Divide by the root of D once more. dq then combines the scores' gradient with the keys, "
        "and dk its transpose with the queries.",
    ],
    needs=["attention_forward", "softmax", "softmax_backward", "dense_backward"],
    parts=["dq", "dk", "dv"],
    derivative=True,
)
add_sequence_ideas(attention_backward, is_backward=True)


def weights_of(q: np.ndarray, k: np.ndarray, causal: bool) -> np.ndarray:
    s = np.einsum("...id,...jd->...ij", q, k) / q.shape[-1] ** 0.5
    s = s + np.triu(np.full(s.shape[-2:], -np.inf), 1) if causal else s
    e = np.exp(s - s.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


@attention_backward.mistakes(
    entrywise=Mistake(
        "attention-softmax-as-sigmoid",
        "The softmax's slope is taken as p(1 - p), entry by entry",
        "That is only a score's effect on its own weight. The weights of a row add up to 1, so "
        "each score also lowers all the others.",
        severity="slip",
    ),
    unscaled=Mistake(
        "attention-gradient-unscaled",
        "dq and dk are not divided by the root of D",
        "The forward pass multiplied the dot products by a constant, so the chain rule multiplies "
        "their gradient by the same constant.",
        severity="slip",
    ),
    crossed=Mistake(
        "attention-transposes-exchanged",
        "The scores' gradient is transposed for dq, and not for dk",
        "It is the other way round: a query touched its row of the scores, and a key its column. "
        "The table is square, so no error shows the mix-up.",
        severity="slip",
    ),
)
def attention_gradients(
    dout: np.ndarray,
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    causal: bool,
    *,
    entrywise: bool = False,
    unscaled: bool = False,
    crossed: bool = False,
) -> Gradients:
    p, dp = weights_of(q, k, causal), np.einsum("...ie,...je->...ij", dout, v)
    ds = dp * p * (1 - p) if entrywise else p * dp - p * (p * dp).sum(-1, keepdims=True)
    if not unscaled:
        ds = ds / q.shape[-1] ** 0.5
    if crossed:
        ds = np.swapaxes(ds, -1, -2)
    return ds @ k, np.swapaxes(ds, -1, -2) @ q, np.swapaxes(p, -1, -2) @ dout


@attention_backward.variant
def with_a_matrix_for_each_row(
    dout: np.ndarray, q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool
) -> Gradients:
    p = weights_of(q, k, causal)
    dq, dk, dv = np.zeros(q.shape), np.zeros(k.shape), np.zeros(v.shape)
    for at in np.ndindex(q.shape[:-1]):
        row, sequence = p[at], at[:-1]
        ds = (np.diag(row) - np.outer(row, row)) @ v[sequence] @ dout[at] / len(q[at]) ** 0.5
        dq[at] = ds @ k[sequence]
        dk[sequence] += np.outer(ds, q[at])
        dv[sequence] += np.outer(row, dout[at])
    return dq, dk, dv


@attention_backward.variant
def from_the_output(
    dout: np.ndarray, q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool
) -> Gradients:
    p = weights_of(q, k, causal)
    excess = v[..., None, :, :] - (p @ v)[..., :, None, :]
    ds = np.einsum("...ij,...ije,...ie->...ij", p, excess, dout) * q.shape[-1] ** -0.5
    by_column = "...ij,...id->...jd"
    return ds @ k, np.einsum(by_column, ds, q), np.einsum(by_column, p, dout)
