"""Known mistakes in how Adam updates its averages and the weights."""

import numpy as np

from gradkit.authoring import Mistake

from .adam import Step, adam_step, averages, corrected
from .adam_corrections import EPS_INSIDE, UNCORRECTED, UPHILL


@adam_step.mistakes(
    uncorrected=UNCORRECTED,
    eps_inside=EPS_INSIDE,
    unsquared=Mistake(
        "adam-gradient-not-squared",
        "v averages the gradient instead of its square",
        "v measures the size of the gradients whatever their sign. Unsquared, it can go negative, "
        "and then has no square root.",
        severity="slip",
    ),
    absolute=Mistake(
        "adam-absolute-for-square",
        "v averages the gradient's absolute value",
        "The step divides by the root of v, so v must hold squares for the units to cancel.",
        severity="slip",
    ),
    squares_m=Mistake(
        "adam-v-squares-m",
        "v averages the square of m",
        "Noise cancels within m, and v is there to measure that very noise. It needs the raw "
        "gradient.",
        severity="slip",
    ),
    squares_weight=Mistake(
        "adam-square-includes-factor",
        "The factor 1 - beta2 is squared along with the gradient",
        "Only the gradient is squared. The two weights of an average must add up to 1.",
        severity="slip",
    ),
    one_norm=Mistake(
        "adam-v-shared-by-all-weights",
        "v uses the sum of all the squared gradients",
        "The point of Adam is that each weight has a scale of its own, so square entry by entry.",
        severity="slip",
    ),
    betas_swapped=Mistake(
        "adam-betas-swapped",
        "beta1 and beta2 have changed places",
        "beta1 belongs to m, the average of the gradient, and beta2 to v, that of its square.",
        severity="slip",
    ),
    one_beta=Mistake(
        "adam-v-updated-with-beta1",
        "v is updated with beta1",
        "v has a longer memory of its own, set by beta2.",
        severity="slip",
    ),
    fixed_betas=Mistake(
        "adam-betas-fixed",
        "The betas are fixed at 0.9 and 0.999",
        "Those are the usual values, but the caller chooses them.",
        severity="edge",
    ),
    weights_swapped=Mistake(
        "adam-old-and-new-swapped",
        "The averages weight the new gradient by beta, and the past by 1 - beta",
        "Beta is the share of the old average that is kept. Near 1, it means a long memory.",
        severity="slip",
    ),
    sums=Mistake(
        "adam-sums-not-averages",
        "The new gradient enters m and v without the factor 1 - beta",
        "That makes discounted sums, as in momentum. Adam keeps averages, whose two weights add up "
        "to 1.",
        severity="slip",
    ),
    forgets=Mistake(
        "adam-averages-restarted",
        "The old m and v are ignored",
        "They carry the memory of all earlier steps. The caller sets them to zero once, before the "
        "first.",
        severity="central",
    ),
)
def misaveraged_adam(
    w: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    *,
    uncorrected: bool = False,
    eps_inside: bool = False,
    unsquared: bool = False,
    absolute: bool = False,
    squares_m: bool = False,
    squares_weight: bool = False,
    one_norm: bool = False,
    betas_swapped: bool = False,
    one_beta: bool = False,
    fixed_betas: bool = False,
    weights_swapped: bool = False,
    sums: bool = False,
    forgets: bool = False,
) -> Step:
    if betas_swapped:
        beta1, beta2 = beta2, beta1
    elif fixed_betas:
        beta1, beta2 = 0.9, 0.999
    if unsquared:
        size = grad
    elif absolute:
        size = np.abs(grad)
    elif squares_m:
        size = (beta1 * m + (1 - beta1) * grad) ** 2
    elif squares_weight:
        size = (1 - beta2) * grad * grad
    elif one_norm:
        size = np.sum(grad * grad)
    else:
        size = grad * grad
    memory = beta1 if one_beta else beta2
    if weights_swapped:
        first, second = (1 - beta1) * m + beta1 * grad, (1 - memory) * v + memory * size
    elif sums:
        first, second = beta1 * m + grad, memory * v + size
    elif forgets:
        first, second = (1 - beta1) * grad, (1 - memory) * size
    else:
        first, second = beta1 * m + (1 - beta1) * grad, memory * v + (1 - memory) * size
    m_hat, v_hat = (first, second) if uncorrected else corrected(first, second, t, beta1, beta2)
    divisor = np.sqrt(v_hat + eps) if eps_inside else np.sqrt(v_hat) + eps
    return w - lr * m_hat / divisor, first, second


@adam_step.mistakes(
    uncorrected=UNCORRECTED,
    uphill=UPHILL,
    stale=Mistake(
        "adam-steps-with-old-averages",
        "The step uses m and v from before their update",
        "Then the newest gradient has no say, and the first step goes nowhere.",
        severity="slip",
    ),
    returns_old=Mistake(
        "adam-returns-old-averages",
        "The old m and v are returned",
        "The caller hands them to the next step. If they never change, Adam has no memory.",
        severity="slip",
    ),
    returns_swapped=Mistake(
        "adam-m-and-v-swapped",
        "m and v are returned in each other's place",
        "The caller expects the weights, then the average of the gradient, then that of its "
        "square.",
        severity="slip",
    ),
    no_root=Mistake(
        "adam-root-missing",
        "The step divides by v instead of its square root",
        "v holds squared gradients. Only its root has the units of m, so that their ratio does not "
        "depend on the gradient's scale.",
        severity="slip",
    ),
    raw_gradient=Mistake(
        "adam-steps-with-raw-gradient",
        "The step uses the gradient in place of m",
        "That is RMSProp. Adam smooths the direction too, by using the corrected average.",
        severity="slip",
    ),
    no_rate=Mistake(
        "adam-learning-rate-missing",
        "The learning rate is not used",
        "The ratio of the averages is about 1 in size. The learning rate says how far that moves a "
        "weight.",
        severity="slip",
    ),
)
def misapplied_adam(
    w: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    *,
    uncorrected: bool = False,
    uphill: bool = False,
    stale: bool = False,
    returns_old: bool = False,
    returns_swapped: bool = False,
    no_root: bool = False,
    raw_gradient: bool = False,
    no_rate: bool = False,
) -> Step:
    first, second = averages(m, v, grad, beta1, beta2)
    m_hat, v_hat = (m, v) if stale else (first, second)
    if not uncorrected:
        m_hat, v_hat = corrected(m_hat, v_hat, t, beta1, beta2)
    divisor = v_hat + eps if no_root else np.sqrt(v_hat) + eps
    step = grad / divisor if raw_gradient else m_hat / divisor
    step = step if no_rate else lr * step
    if returns_old:
        first, second = m, v
    elif returns_swapped:
        first, second = second, first
    return (w + step if uphill else w - step), first, second
