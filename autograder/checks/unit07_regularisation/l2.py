"""The L2 penalty and its gradient."""

import numpy as np

from gradkit.authoring import Exercise, Mistake

from . import penalties

l2_penalty = Exercise(
    "l2_penalty",
    section="The L2 penalty",
    hints=[
        "Square first, and add up afterwards.",
        "`np.sum` without an axis adds up all entries, whatever the shape. Then apply lam once.",
    ],
)
penalties.add_ideas(l2_penalty)


@l2_penalty.mistakes(
    no_strength=penalties.NO_STRENGTH,
    averaged=penalties.AVERAGED,
    unsummed=penalties.UNSUMMED,
    first_axis=penalties.FIRST_AXIS,
    halved=Mistake(
        "l2-halved",
        "The penalty has a factor 1/2",
        "Some books include it to tidy the gradient. Ours has none, and penalty and gradient must "
        "agree.",
        severity="slip",
    ),
    norm=Mistake(
        "l2-norm-not-squared",
        "The square root of the sum is taken",
        "That is the length of w. The L2 penalty is the square of that length.",
        severity="slip",
    ),
    sum_first=Mistake(
        "l2-squares-the-sum",
        "The weights are summed before they are squared",
        "Then large positive and negative weights cancel and go free.",
        severity="slip",
    ),
    absolute=Mistake(
        "l2-absolute-values",
        "Absolute values are summed in place of squares",
        "That is the L1 penalty. L2 squares, so that large weights cost far more than small ones.",
        severity="central",
    ),
    strength_squared=Mistake(
        "l2-strength-squared",
        "lam is squared along with the weights",
        "The strength multiplies the finished sum, so twice the lam is twice the penalty.",
        severity="slip",
    ),
)
def squared_size(
    w: np.ndarray,
    lam: float,
    *,
    no_strength: bool = False,
    averaged: bool = False,
    unsummed: bool = False,
    first_axis: bool = False,
    halved: bool = False,
    norm: bool = False,
    sum_first: bool = False,
    absolute: bool = False,
    strength_squared: bool = False,
) -> np.ndarray:
    terms = np.abs(w) if absolute else w * w
    if averaged:
        total = terms.mean()
    elif unsummed:
        total = terms
    elif first_axis:
        total = sum(terms)
    elif sum_first:
        total = w.sum() ** 2
    else:
        total = terms.sum()
    total = np.sqrt(total) if norm else total
    total = total / 2 if halved else total
    return total if no_strength else lam**2 * total if strength_squared else lam * total


@l2_penalty.variant
def as_dot_product(w: np.ndarray, lam: float) -> float:
    return w.ravel().dot(w.ravel()) * lam


l2_grad = Exercise(
    "l2_grad",
    section="The L2 penalty",
    hints=[
        "Pick one weight. Only one term of the sum depends on it.",
        "Differentiate lam times that weight's square. The same formula serves the whole array.",
    ],
    needs=["l2_penalty"],
    derivative=True,
)
penalties.add_ideas(l2_grad)


@l2_grad.mistakes(
    no_strength=penalties.NO_STRENGTH,
    averaged=penalties.AVERAGED,
    wrong_sign=penalties.WRONG_SIGN,
    value=penalties.VALUE_FOR_GRADIENT,
    summed=penalties.SUMMED_GRADIENT,
    no_two=Mistake(
        "l2-grad-factor-two-missing",
        "The factor 2 is missing",
        "Differentiating a square brings down a 2. It cancels only in books whose penalty has a "
        "1/2 in front, and ours has none.",
        severity="slip",
    ),
    absolute=Mistake(
        "l2-grad-loses-sign",
        "The gradient is positive for negative weights too",
        "A negative weight lowers the penalty by rising, so its slope is negative. As it is, the "
        "update would push it further from zero.",
        severity="slip",
    ),
    still_squared=Mistake(
        "l2-grad-still-squared",
        "The weights are still squared",
        "Differentiating lowers the power by one.",
        severity="slip",
    ),
)
def pull_of_squares(
    w: np.ndarray,
    lam: float,
    *,
    no_strength: bool = False,
    averaged: bool = False,
    wrong_sign: bool = False,
    value: bool = False,
    summed: bool = False,
    no_two: bool = False,
    absolute: bool = False,
    still_squared: bool = False,
) -> np.ndarray:
    if value:
        return lam * np.sum(w * w)
    w = np.abs(w) if absolute else w * w if still_squared else w
    grad = w if no_two else 2 * w
    grad = grad if no_strength else lam * grad
    grad = grad / w.size if averaged else grad.sum() if summed else grad
    return -grad if wrong_sign else grad


@l2_grad.variant
def by_the_product_rule(w: np.ndarray, lam: float) -> np.ndarray:
    return lam * w + w * lam
