"""Adam: its cases, and right answers in other styles."""

import numpy as np

from checks.small_arrays import mixed, rate
from gradkit.authoring import Call, Exercise, call

adam_step = Exercise(
    "adam_step",
    section="Adam",
    hints=[
        "There are three stages: update the two averages, correct them, and move the weights.",
        "Give the corrected averages names of their own. The move uses those, but you return the "
        "uncorrected ones.",
        "Each correction divides by one minus its own beta to the power t. Add eps after taking "
        "the square root.",
    ],
    needs=["gradient_step", "momentum_step"],
    parts=["w", "m", "v"],
    weights=[2, 1, 1],
)

Pair = tuple[np.ndarray, np.ndarray]  # m, v
Step = tuple[np.ndarray, np.ndarray, np.ndarray]  # w, m, v

USUAL = (0.9, 0.999, 1e-8)  # beta1, beta2, eps


def under_way(rng: np.random.Generator, *shape: int) -> list[np.ndarray]:
    """w, grad, m and v after some steps."""
    return [mixed(rng, *shape), mixed(rng, *shape), mixed(rng, *shape), np.abs(mixed(rng, *shape))]


adam_step.idea("the first step")(
    lambda rng: call(mixed(rng, 3), mixed(rng, 3), np.zeros(3), np.zeros(3), 1, rate(rng), *USUAL)
)
adam_step.idea("the next few steps")(
    lambda rng: call(*under_way(rng, 3), int(rng.integers(3, 7)), rate(rng), *USUAL)
)
adam_step.idea("a late step, where the corrections have faded", role="simple")(
    lambda rng: call(*under_way(rng, 3), int(rng.integers(40_000, 50_000)), rate(rng), *USUAL)
)


@adam_step.idea("a matrix of weights, with other betas")
def other_betas(rng: np.random.Generator) -> Call:
    betas = rate(rng, 0.55, 0.7), rate(rng, 0.75, 0.85)
    return call(*under_way(rng, 2, 3), 2, rate(rng), *betas, 1e-8)


@adam_step.idea("gradients that are zero or tiny", role="edge")
def tiny_gradients(rng: np.random.Generator) -> Call:
    grad = rng.permutation([0, *mixed(rng, 3)]) / 1e8
    return call(mixed(rng, 4), grad, np.zeros(4), np.zeros(4), 1, rate(rng), *USUAL)


@adam_step.idea("a large eps")
def large_eps(rng: np.random.Generator) -> Call:
    return call(*under_way(rng, 3), 20, rate(rng, 0.2), 0.9, 0.99, rate(rng, 0.1))


def averages(m: np.ndarray, v: np.ndarray, grad: np.ndarray, beta1: float, beta2: float) -> Pair:
    return beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad * grad


def corrected(m: np.ndarray, v: np.ndarray, t: int, beta1: float, beta2: float) -> Pair:
    return m / (1 - beta1**t), v / (1 - beta2**t)


@adam_step.variant
def as_in_the_paper(
    w: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> Step:
    m, v = averages(m, v, grad, beta1, beta2)
    m_hat, v_hat = corrected(m, v, t, beta1, beta2)
    return w - lr * m_hat / (v_hat**0.5 + eps), m, v


@adam_step.variant
def with_corrections_folded_in(
    w: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> list[np.ndarray]:
    m = m + (1 - beta1) * (grad - m)
    v = v + (1 - beta2) * (grad * grad - v)
    root = np.sqrt(1 - beta2**t)
    return [w - lr * root / (1 - beta1**t) * m / (np.sqrt(v) + eps * root), m, v]


@adam_step.variant
def weight_by_weight(
    w: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> Step:
    w, m, v = w.copy(), m.copy(), v.copy()
    for i, g in np.ndenumerate(grad):
        m[i] = m[i] * beta1 + g - g * beta1
        v[i] = v[i] * beta2 + g * g * (1 - beta2)
        w[i] -= m[i] / (1 - beta1**t) / (eps + (v[i] / (1 - beta2**t)) ** 0.5) * lr
    return w, m, v
