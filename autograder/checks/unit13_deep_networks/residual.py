"""The residual block, forward and backward."""

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Call, Exercise, Mistake, call

Gradients = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]

residual_forward = Exercise(
    "residual_forward",
    section="Residual blocks",
    hints=[
        "The branch is a network of two layers, as in unit 4, with a ReLU only between them.",
        "Add the block's own input to the branch's output. Do not overwrite x on the way.",
    ],
    needs=["dense_forward", "relu"],
)


def block(rng: np.random.Generator, samples: int, width: int, hidden: int) -> list[np.ndarray]:
    """x and the parameters. Both signs occur wherever a ReLU might be put, and no z is near 0."""
    shapes = (samples, width), (width, hidden), (hidden,), (hidden, width), (width,)
    while True:
        x, w1, b1, w2, b2 = arrays = [mixed(rng, *shape) for shape in shapes]
        z = x @ w1 + b1
        branch = np.maximum(z, 0) @ w2 + b2
        if abs(z).min() > 0.05 and all(a.min() < 0 < a.max() for a in (z, branch, x + branch)):
            return arrays


residual_forward.idea("a single sample", role="simple")(lambda rng: call(*block(rng, 1, 3, 3)))
residual_forward.idea("square weights")(lambda rng: call(*block(rng, 2, 3, 3)))
residual_forward.idea("a wider branch")(lambda rng: call(*block(rng, 3, 2, 4)))


@residual_forward.mistakes(
    relu_on_branch=Mistake(
        "residual-relu-ends-branch",
        "The branch ends in a ReLU",
        "Then the block can only ever raise its input. A correction must be able to be negative.",
        severity="slip",
    ),
    relu_on_sum=Mistake(
        "residual-relu-after-sum",
        "A ReLU follows the sum",
        "The first residual networks did that, but our block does not. Its shortcut hands on the "
        "input untouched, negative entries included.",
        severity="slip",
    ),
)
def block_output(
    x: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    *,
    relu_on_branch: bool = False,
    relu_on_sum: bool = False,
) -> np.ndarray:
    branch = np.maximum(np.dot(x, w1) + b1, 0).dot(w2) + b2
    total = x + (np.maximum(branch, 0) if relu_on_branch else branch)
    return np.maximum(total, 0) if relu_on_sum else total


@residual_forward.variant
def neuron_by_neuron(
    x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> np.ndarray:
    out = x + b2
    for n, j in np.ndindex(len(x), len(b1)):
        out[n] += max(x[n] @ w1[:, j] + b1[j], 0) * w2[j]
    return out


@residual_forward.variant
def as_one_wide_layer(
    x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> np.ndarray:
    return np.hstack([x, (x @ w1 + b1).clip(0)]) @ np.vstack([np.eye(len(b2)), w2]) + b2


residual_backward = Exercise(
    "residual_backward",
    section="Backward through a residual block",
    hints=[
        "Compute the branch's hidden values again. dout is also the gradient at the branch's "
        "output, since a sum hands its gradient to both terms.",
        "Go back through the second layer, the ReLU and the first layer, with unit 4's functions. "
        "What arrives at x is only one of its two paths.",
    ],
    needs=[
        "dense_forward",
        "dense_backward",
        "relu",
        "relu_grad",
        "relu_backward",
        "residual_forward",
    ],
    parts=["dx", "dw1", "db1", "dw2", "db2"],
    weights=[4, 2, 1, 2, 1],
    derivative=True,
)


def backward_case(rng: np.random.Generator, samples: int, width: int, hidden: int) -> Call:
    return call(mixed(rng, samples, width), *block(rng, samples, width, hidden)[:-1])


residual_backward.idea("a single sample", role="simple")(lambda rng: backward_case(rng, 1, 3, 3))
residual_backward.idea("square arrays")(lambda rng: backward_case(rng, 3, 3, 3))
residual_backward.idea("a wider branch")(lambda rng: backward_case(rng, 3, 2, 4))


@residual_backward.mistakes(
    no_shortcut=Mistake(
        "residual-dx-without-shortcut",
        "dx holds only what comes back through the branch",
        "x also went straight to the output. That second path is the whole point of the block: "
        "without it, the gradient fades as in a plain network.",
        severity="slip",
    ),
    averaged=Mistake(
        "residual-divided-by-batch",
        "The parameters' gradients are divided by the batch size",
        "The loss is a mean over the batch, so dout already holds the factor 1/N.",
        severity="slip",
    ),
)
def block_gradients(
    dout: np.ndarray,
    x: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    *,
    no_shortcut: bool = False,
    averaged: bool = False,
) -> Gradients:
    a = np.maximum(np.dot(x, w1) + b1, 0)
    dz = np.dot(dout, w2.T) * (a > 0)
    dx = np.dot(dz, w1.T) if no_shortcut else np.dot(dz, w1.T) + dout
    n = len(x) if averaged else 1
    return dx, np.dot(x.T, dz) / n, dz.sum(0) / n, np.dot(a.T, dout) / n, dout.sum(0) / n


@residual_backward.variant
def sample_by_sample(
    dout: np.ndarray, x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray
) -> Gradients:
    dx, dw1, db1, dw2 = dout.copy(), 0 * w1, 0 * b1, 0 * w2
    for n, j in np.ndindex(len(x), len(b1)):
        z = x[n] @ w1[:, j] + b1[j]
        if z > 0:
            dz = dout[n] @ w2[j]
            dx[n] += dz * w1[:, j]
            dw1[:, j] += dz * x[n]
            db1[j] += dz
            dw2[j] += z * dout[n]
    return dx, dw1, db1, dw2, dout.sum(axis=0)


@residual_backward.variant
def with_einsum(
    dout: np.ndarray, x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray
) -> Gradients:
    z = np.einsum("nd,dh->nh", x, w1) + b1
    dz = np.where(z > 0, np.einsum("nd,hd->nh", dout, w2), 0)
    dw1, dw2 = np.einsum("nd,nh->dh", x, dz), np.einsum("nh,nd->hd", z.clip(0), dout)
    return np.einsum("nh,dh->nd", dz, w1) + dout, dw1, dz.sum(0), dw2, dout.sum(0)
