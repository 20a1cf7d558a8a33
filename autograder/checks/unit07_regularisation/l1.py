"""The L1 penalty and its gradient."""

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Call, Exercise, Mistake, call
from public.edge_cases import slopes_around_zero

from . import penalties

l1_penalty = Exercise(
    "l1_penalty",
    section="The L1 penalty",
    hints=[
        "It is built like the L2 penalty, with another measure of each weight's size.",
        "Take absolute values first, so that weights of opposite sign cannot cancel.",
    ],
)
penalties.add_ideas(l1_penalty)


@l1_penalty.mistakes(
    no_strength=penalties.NO_STRENGTH,
    averaged=penalties.AVERAGED,
    unsummed=penalties.UNSUMMED,
    first_axis=penalties.FIRST_AXIS,
    signed=Mistake(
        "l1-absolute-missing",
        "The weights are summed with their signs",
        "Then a large negative weight earns a reward. The penalty charges for size, whatever the "
        "sign.",
        severity="slip",
    ),
    sum_first=Mistake(
        "l1-absolute-of-the-sum",
        "The absolute value is taken after summing",
        "Then large positive and negative weights cancel and go free.",
        severity="slip",
    ),
    euclidean=Mistake(
        "l1-euclidean-norm",
        "The Euclidean length of w is used",
        "That is the root of the summed squares, and what `np.linalg.norm` gives by default. L1 "
        "adds up absolute values.",
        severity="central",
    ),
    matrix_norm=Mistake(
        "l1-matrix-norm",
        "For a matrix, only the largest column is counted",
        "For a matrix, `np.linalg.norm` of order 1 means the largest column sum. The penalty "
        "counts every entry.",
        severity="slip",
    ),
    squared=Mistake(
        "l1-squares",
        "Squares are summed in place of absolute values",
        "That is the L2 penalty, whose pull fades near zero.",
        severity="central",
    ),
)
def absolute_size(
    w: np.ndarray,
    lam: float,
    *,
    no_strength: bool = False,
    averaged: bool = False,
    unsummed: bool = False,
    first_axis: bool = False,
    signed: bool = False,
    sum_first: bool = False,
    euclidean: bool = False,
    matrix_norm: bool = False,
    squared: bool = False,
) -> np.ndarray:
    terms = w if signed else w * w if squared else abs(w)
    if averaged:
        total = terms.mean()
    elif unsummed:
        total = terms
    elif first_axis:
        total = sum(terms)
    elif sum_first:
        total = abs(w.sum())
    elif euclidean:
        total = np.linalg.norm(w)
    elif matrix_norm:
        total = np.linalg.norm(w, 1)
    else:
        total = terms.sum()
    return total if no_strength else lam * total


@l1_penalty.variant
def as_vector_norm(w: np.ndarray, lam: float) -> float:
    return float(np.linalg.norm(lam * w.ravel(), ord=1))


l1_grad = Exercise(
    "l1_grad",
    section="The L1 penalty",
    hints=[
        "Sketch the absolute value. What is its slope on each side of zero?",
        "Only the sign of each weight matters, and NumPy has a function for that. Then apply lam.",
    ],
    needs=["l1_penalty"],
    derivative=True,
)
penalties.add_ideas(l1_grad)


@l1_grad.idea("a weight of exactly zero", measure=slopes_around_zero, role="edge")
def at_the_kink(rng: np.random.Generator) -> Call:
    return call(rng.permutation([0, *mixed(rng, 4)]), round(float(rng.uniform(0.1, 0.4)), 3))


@l1_grad.mistakes(
    no_strength=penalties.NO_STRENGTH,
    averaged=penalties.AVERAGED,
    wrong_sign=penalties.WRONG_SIGN,
    value=penalties.VALUE_FOR_GRADIENT,
    summed=penalties.SUMMED_GRADIENT,
    proportional=Mistake(
        "l1-grad-proportional",
        "The gradient grows with the weight",
        "That is how L2 pulls. The absolute value has the same steepness everywhere, so only the "
        "weight's sign matters.",
        severity="central",
    ),
    absolute=Mistake(
        "l1-grad-absolute-value",
        "The absolute value is used in place of its slope",
        "The gradient says how the absolute value changes, not how large it is.",
        severity="slip",
    ),
    always_positive=Mistake(
        "l1-grad-loses-sign",
        "The slope is positive for negative weights too",
        "Left of zero the absolute value falls. As it is, the update would push negative weights "
        "further from zero.",
        severity="central",
    ),
    one_sided=Mistake(
        "l1-grad-zero-for-negatives",
        "The slope is zero for negative weights",
        "That is the ReLU's slope. The absolute value is not flat left of zero: it falls.",
        severity="slip",
    ),
    by_division=Mistake(
        "l1-grad-divides-by-zero",
        "The sign is found by division, which gives NaN at zero",
        "L1 drives weights to zero, so this case does arise, and one NaN spreads through the whole "
        "network.",
        severity="edge",
    ),
)
def pull_of_absolute_values(
    w: np.ndarray,
    lam: float,
    *,
    no_strength: bool = False,
    averaged: bool = False,
    wrong_sign: bool = False,
    value: bool = False,
    summed: bool = False,
    proportional: bool = False,
    absolute: bool = False,
    always_positive: bool = False,
    one_sided: bool = False,
    by_division: bool = False,
) -> np.ndarray:
    if value:
        return lam * abs(w).sum()
    if proportional:
        slope = w
    elif absolute:
        slope = abs(w)
    elif always_positive:
        slope = np.ones(w.shape)
    elif one_sided:
        slope = 1.0 * (w > 0)
    elif by_division:
        slope = w / abs(w)
    else:
        slope = np.sign(w)
    grad = slope if no_strength else slope * lam
    grad = grad / w.size if averaged else grad.sum() if summed else grad
    return -grad if wrong_sign else grad


@l1_grad.variant
def zero_counts_as_positive(w: np.ndarray, lam: float) -> np.ndarray:
    return np.where(w >= 0, lam, -lam)


@l1_grad.variant
def zero_counts_as_negative(w: np.ndarray, lam: float) -> np.ndarray:
    return lam * (2 * (w > 0) - 1)
