"""Known mistakes in Adam."""

import numpy as np

from gradkit.authoring import Mistake

from .adam import adam_step

UNCORRECTED = Mistake(
    "adam-no-bias-correction",
    "The step uses m and v without their bias correction",
    "Both averages start at zero, so at first they are too small, v far more so than m. With the "
    "usual betas the first step comes out 3.16 times too long.",
)
EPS_INSIDE = Mistake(
    "adam-eps-inside-root",
    "eps is added inside the square root",
    "Under the root, an eps of 1e-8 acts like 1e-4, and stalls every weight whose gradient is "
    "smaller than that. It belongs after the root.",
)
UPHILL = Mistake(
    "adam-goes-uphill",
    "The step is added to the weights",
    "m is an average of gradients, so it points uphill. Unlike momentum's velocity, it has no "
    "minus sign inside.",
)


@adam_step.mistakes(
    uncorrected=UNCORRECTED,
    eps_inside=EPS_INSIDE,
    uphill=UPHILL,
    m_uncorrected=Mistake(
        "adam-m-not-corrected",
        "v gets its bias correction, but m does not",
        "m starts at zero too, so without its correction the early steps are too short.",
    ),
    v_uncorrected=Mistake(
        "adam-v-not-corrected",
        "m gets its bias correction, but v does not",
        "v starts at zero too and fills up more slowly. It is the divisor, so without its "
        "correction the early steps are far too long.",
    ),
    no_power=Mistake(
        "adam-correction-without-power",
        "The bias correction does not raise beta to the power t",
        "That is right on the first step only. The averages fill up as steps go by, so the "
        "correction has to fade.",
    ),
    times_t=Mistake(
        "adam-correction-times-t",
        "The bias correction multiplies beta by t",
        "The weight left on the starting zero shrinks by a factor beta at every step, which makes "
        "a power. In Python that is `**`.",
    ),
    power_outside=Mistake(
        "adam-correction-power-misplaced",
        "The bias correction raises all of 1 - beta to the power t",
        "That divisor heads for 0, when it should head for 1. Only beta takes the power.",
    ),
    counts_on=Mistake(
        "adam-t-advanced-again",
        "The bias correction uses t + 1",
        "t already counts from 1, and the caller advances it once per batch.",
    ),
    counts_back=Mistake(
        "adam-t-counted-from-zero",
        "The bias correction uses t - 1",
        "t is the number of gradients that the averages hold, this one included. With t - 1, the "
        "first step divides by zero.",
    ),
    one_correction=Mistake(
        "adam-v-corrected-with-beta1",
        "v is corrected with beta1",
        "Each average fills up at the pace of its own beta, so each needs its own correction.",
    ),
    multiplied=Mistake(
        "adam-correction-multiplied",
        "The averages are multiplied by their correction factors",
        "They are already too small by these factors. To undo that, divide.",
    ),
    returns_corrected=Mistake(
        "adam-returns-corrected-averages",
        "The corrected m and v are returned",
        "The correction serves this step only. Fed into the next step, it would be applied again "
        "and again, and the averages would blow up.",
    ),
    eps_rescaled=Mistake(
        "adam-eps-before-correction",
        "eps is added to the root of the uncorrected v",
        "Folding both corrections into the learning rate is a known shortcut, but it magnifies eps "
        "in the early steps. Here eps is added to the root of the corrected v.",
    ),
    no_eps=Mistake(
        "adam-eps-missing",
        "eps is missing from the divisor",
        "A weight whose gradients have all been zero then gets 0 / 0, which is NaN. Dead ReLUs "
        "make such weights common.",
    ),
    eps_outside=Mistake(
        "adam-eps-outside-divisor",
        "eps is added after the division",
        "Without brackets round the whole divisor, eps no longer protects against dividing by "
        "zero.",
    ),
    fixed_eps=Mistake(
        "adam-eps-fixed",
        "eps is fixed at 1e-8",
        "That is the usual value, but the caller chooses it.",
    ),
)
def miscorrected_adam(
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
    uphill: bool = False,
    m_uncorrected: bool = False,
    v_uncorrected: bool = False,
    no_power: bool = False,
    times_t: bool = False,
    power_outside: bool = False,
    counts_on: bool = False,
    counts_back: bool = False,
    one_correction: bool = False,
    multiplied: bool = False,
    returns_corrected: bool = False,
    eps_rescaled: bool = False,
    no_eps: bool = False,
    eps_outside: bool = False,
    fixed_eps: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    m = beta1 * m + (1 - beta1) * grad
    v = beta2 * v + (1 - beta2) * grad * grad
    if counts_on:
        t = t + 1
    elif counts_back:
        t = t - 1
    if uncorrected:
        m_hat, v_hat = m, v
    elif m_uncorrected:
        m_hat, v_hat = m, v / (1 - beta2**t)
    elif v_uncorrected:
        m_hat, v_hat = m / (1 - beta1**t), v
    elif no_power:
        m_hat, v_hat = m / (1 - beta1), v / (1 - beta2)
    elif times_t:
        m_hat, v_hat = m / (1 - beta1 * t), v / (1 - beta2 * t)
    elif power_outside:
        m_hat, v_hat = m / (1 - beta1) ** t, v / (1 - beta2) ** t
    elif one_correction:
        m_hat, v_hat = m / (1 - beta1**t), v / (1 - beta1**t)
    elif multiplied:
        m_hat, v_hat = m * (1 - beta1**t), v * (1 - beta2**t)
    else:
        m_hat, v_hat = m / (1 - beta1**t), v / (1 - beta2**t)
    if fixed_eps:
        eps = 1e-8
    if eps_inside:
        step = lr * m_hat / np.sqrt(v_hat + eps)
    elif eps_rescaled:
        step = lr * np.sqrt(1 - beta2**t) * m_hat / (np.sqrt(v) + eps)
    elif no_eps:
        step = lr * m_hat / np.sqrt(v_hat)
    elif eps_outside:
        step = lr * m_hat / np.sqrt(v_hat) + eps
    else:
        step = lr * m_hat / (np.sqrt(v_hat) + eps)
    if returns_corrected:
        m, v = m_hat, v_hat
    return (w + step if uphill else w - step), m, v


@adam_step.mistakes(
    uncorrected=UNCORRECTED,
    eps_inside=EPS_INSIDE,
    uphill=UPHILL,
    unsquared=Mistake(
        "adam-gradient-not-squared",
        "v averages the gradient instead of its square",
        "v measures the size of the gradients whatever their sign. Unsquared, it can go negative, "
        "and then has no square root.",
    ),
    absolute=Mistake(
        "adam-absolute-for-square",
        "v averages the gradient's absolute value",
        "The step divides by the root of v, so v must hold squares for the units to cancel.",
    ),
    squares_m=Mistake(
        "adam-v-squares-m",
        "v averages the square of m",
        "Noise cancels within m, and v is there to measure that very noise. It needs the raw "
        "gradient.",
    ),
    one_norm=Mistake(
        "adam-v-shared-by-all-weights",
        "v uses the sum of all the squared gradients",
        "The point of Adam is that each weight has a scale of its own, so square entry by entry.",
    ),
    betas_swapped=Mistake(
        "adam-betas-swapped",
        "beta1 and beta2 have changed places",
        "beta1 belongs to m, the average of the gradient, and beta2 to v, that of its square.",
    ),
    one_beta=Mistake(
        "adam-v-updated-with-beta1",
        "v is updated with beta1",
        "v has a longer memory of its own, set by beta2.",
    ),
    fixed_betas=Mistake(
        "adam-betas-fixed",
        "The betas are fixed at 0.9 and 0.999",
        "Those are the usual values, but the caller chooses them.",
    ),
    weights_swapped=Mistake(
        "adam-old-and-new-swapped",
        "The averages weight the new gradient by beta, and the past by 1 - beta",
        "Beta is the share of the old average that is kept. Near 1, it means a long memory.",
    ),
    sums=Mistake(
        "adam-sums-not-averages",
        "The new gradient enters m and v without the factor 1 - beta",
        "That makes discounted sums, as in momentum. Adam keeps averages, whose two weights add up "
        "to 1.",
    ),
    forgets=Mistake(
        "adam-averages-restarted",
        "The old m and v are ignored",
        "They carry the memory of all earlier steps. The caller sets them to zero once, before the "
        "first.",
    ),
    stale=Mistake(
        "adam-steps-with-old-averages",
        "The step uses m and v from before their update",
        "Then the newest gradient has no say, and the first step goes nowhere.",
    ),
    returns_old=Mistake(
        "adam-returns-old-averages",
        "The old m and v are returned",
        "The caller hands them to the next step. If they never change, Adam has no memory.",
    ),
    returns_swapped=Mistake(
        "adam-m-and-v-swapped",
        "m and v are returned in each other's place",
        "The caller expects the weights, then the average of the gradient, then that of its "
        "square.",
    ),
    no_root=Mistake(
        "adam-root-missing",
        "The step divides by v instead of its square root",
        "v holds squared gradients. Only its root has the units of m, so that their ratio does not "
        "depend on the gradient's scale.",
    ),
    raw_gradient=Mistake(
        "adam-steps-with-raw-gradient",
        "The step uses the gradient in place of m",
        "That is RMSProp. Adam smooths the direction too, by using the corrected average.",
    ),
    no_rate=Mistake(
        "adam-learning-rate-missing",
        "The learning rate is not used",
        "The ratio of the averages is about 1 in size. The learning rate says how far that moves a "
        "weight.",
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
    uphill: bool = False,
    unsquared: bool = False,
    absolute: bool = False,
    squares_m: bool = False,
    one_norm: bool = False,
    betas_swapped: bool = False,
    one_beta: bool = False,
    fixed_betas: bool = False,
    weights_swapped: bool = False,
    sums: bool = False,
    forgets: bool = False,
    stale: bool = False,
    returns_old: bool = False,
    returns_swapped: bool = False,
    no_root: bool = False,
    raw_gradient: bool = False,
    no_rate: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
    m_hat, v_hat = (m, v) if stale else (first, second)
    if not uncorrected:
        m_hat, v_hat = m_hat / (1 - beta1**t), v_hat / (1 - beta2**t)
    if no_root:
        divisor = v_hat + eps
    elif eps_inside:
        divisor = np.sqrt(v_hat + eps)
    else:
        divisor = np.sqrt(v_hat) + eps
    step = grad / divisor if raw_gradient else m_hat / divisor
    step = step if no_rate else lr * step
    if returns_old:
        first, second = m, v
    elif returns_swapped:
        first, second = second, first
    return (w + step if uphill else w - step), first, second
