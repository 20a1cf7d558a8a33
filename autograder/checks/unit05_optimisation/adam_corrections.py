"""Known mistakes in Adam's bias correction and its eps."""

import numpy as np

from gradkit.authoring import Mistake

from .adam import Step, adam_step, averages, corrected

UNCORRECTED = Mistake(
    "adam-no-bias-correction",
    "The step uses m and v without their bias correction",
    "Both averages start at zero, so at first they are too small, v far more so than m. With the "
    "usual betas the first step comes out 3.16 times too long.",
    severity="slip",
)
EPS_INSIDE = Mistake(
    "adam-eps-inside-root",
    "eps is added inside the square root",
    "Under the root, an eps of 1e-8 acts like 1e-4, and stalls every weight whose gradient is "
    "smaller than that. It belongs after the root.",
    severity="edge",
)
UPHILL = Mistake(
    "adam-goes-uphill",
    "The step is added to the weights",
    "m is an average of gradients, so it points uphill. Unlike momentum's velocity, it has no "
    "minus sign inside.",
    severity="slip",
)


@adam_step.mistakes(
    uncorrected=UNCORRECTED,
    eps_inside=EPS_INSIDE,
    uphill=UPHILL,
    m_uncorrected=Mistake(
        "adam-m-not-corrected",
        "v gets its bias correction, but m does not",
        "m starts at zero too, so without its correction the early steps are too short.",
        severity="slip",
    ),
    v_uncorrected=Mistake(
        "adam-v-not-corrected",
        "m gets its bias correction, but v does not",
        "v starts at zero too and fills up more slowly. It is the divisor, so without its "
        "correction the early steps are far too long.",
        severity="slip",
    ),
    no_power=Mistake(
        "adam-correction-without-power",
        "The bias correction does not raise beta to the power t",
        "That is right on the first step only. The averages fill up as steps go by, so the "
        "correction has to fade.",
        severity="slip",
    ),
    times_t=Mistake(
        "adam-correction-times-t",
        "The bias correction multiplies beta by t",
        "The weight left on the starting zero shrinks by a factor beta at every step, which makes "
        "a power. In Python that is `**`.",
        severity="slip",
    ),
    power_outside=Mistake(
        "adam-correction-power-misplaced",
        "The bias correction raises all of 1 - beta to the power t",
        "That divisor heads for 0, when it should head for 1. Only beta takes the power.",
        severity="slip",
    ),
    counts_on=Mistake(
        "adam-t-advanced-again",
        "The bias correction uses t + 1",
        "t already counts from 1, and the caller advances it once per batch.",
        severity="slip",
    ),
    counts_back=Mistake(
        "adam-t-counted-from-zero",
        "The bias correction uses t - 1",
        "t is the number of gradients that the averages hold, this one included. With t - 1, the "
        "first step divides by zero.",
        severity="slip",
    ),
    root_first=Mistake(
        "adam-correction-after-root",
        "The root of v is corrected, not v itself",
        "It is v that is too small by the correction factor, so divide first and take the root "
        "afterwards.",
        severity="slip",
    ),
    one_correction=Mistake(
        "adam-v-corrected-with-beta1",
        "v is corrected with beta1",
        "Each average fills up at the pace of its own beta, so each needs its own correction.",
        severity="slip",
    ),
    multiplied=Mistake(
        "adam-correction-multiplied",
        "The averages are multiplied by their correction factors",
        "They are already too small by these factors. To undo that, divide.",
        severity="slip",
    ),
    returns_corrected=Mistake(
        "adam-returns-corrected-averages",
        "The corrected m and v are returned",
        "The correction serves this step only. Fed into the next step, it would be applied again "
        "and again, and the averages would blow up.",
        severity="slip",
    ),
    eps_rescaled=Mistake(
        "adam-eps-before-correction",
        "eps is added to the root of the uncorrected v",
        "Folding both corrections into the learning rate is a known shortcut, but it magnifies eps "
        "in the early steps. Here eps is added to the root of the corrected v.",
        severity="edge",
    ),
    no_eps=Mistake(
        "adam-eps-missing",
        "eps is missing from the divisor",
        "A weight whose gradients have all been zero then gets 0 / 0, which is NaN. Dead ReLUs "
        "make such weights common.",
        severity="edge",
    ),
    eps_outside=Mistake(
        "adam-eps-outside-divisor",
        "eps is added after the division",
        "Without brackets round the whole divisor, eps no longer protects against dividing by "
        "zero.",
        severity="edge",
    ),
    fixed_eps=Mistake(
        "adam-eps-fixed",
        "A tiny fixed number stands in the place of eps",
        "1e-8 is the usual value, but the caller chooses it.",
        severity="edge",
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
    root_first: bool = False,
    one_correction: bool = False,
    multiplied: bool = False,
    returns_corrected: bool = False,
    eps_rescaled: bool = False,
    no_eps: bool = False,
    eps_outside: bool = False,
    fixed_eps: bool = False,
) -> Step:
    m, v = averages(m, v, grad, beta1, beta2)
    t = t + 1 if counts_on else t - 1 if counts_back else t
    if one_correction:
        beta2 = beta1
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
    elif root_first:
        m_hat, v_hat = m / (1 - beta1**t), v / (1 - beta2**t) ** 2
    elif multiplied:
        m_hat, v_hat = m * (1 - beta1**t), v * (1 - beta2**t)
    else:
        m_hat, v_hat = corrected(m, v, t, beta1, beta2)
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
