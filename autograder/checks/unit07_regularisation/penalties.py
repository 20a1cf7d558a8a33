"""The L2 and L1 penalties and their gradients."""

import numpy as np
from mixed_values import mixed, rate

from gradkit.authoring import Call, Exercise, Mistake, call
from public.penalties import slopes_around_zero


def add_ideas(exercise: Exercise) -> None:
    @exercise.idea("positive weights")
    def positive(rng: np.random.Generator) -> Call:
        return call(np.abs(mixed(rng, 3)), rate(rng))

    @exercise.idea("weights of both signs")
    def both_signs(rng: np.random.Generator) -> Call:
        return call(mixed(rng, 5), rate(rng))

    @exercise.idea("a matrix of weights")
    def matrix(rng: np.random.Generator) -> Call:
        return call(mixed(rng, 3, 3), rate(rng))

    @exercise.idea("filters with four axes")
    def filters(rng: np.random.Generator) -> Call:
        return call(mixed(rng, 4, 1, 1, 2), rate(rng))


NO_STRENGTH = Mistake(
    "penalty-strength-missing",
    "lam is not used",
    "The strength sets how much the size of the weights counts against the fit to the data.",
)
AVERAGED = Mistake(
    "penalty-averaged",
    "The result is divided by the number of weights",
    "The penalty is a sum, so each weight pays the same price however large its layer is.",
)
UNSUMMED = Mistake(
    "penalty-not-summed",
    "The penalty is left as one value per weight",
    "It is added to the loss, so it must be a single number: the total over all weights.",
)
FIRST_AXIS = Mistake(
    "penalty-sums-one-axis",
    "Only the first axis is summed",
    "Python's own `sum` adds up the rows of an array and leaves the other axes. The penalty is "
    "one number for all the weights.",
)
WRONG_SIGN = Mistake(
    "penalty-gradient-sign",
    "The gradient points towards zero",
    "A gradient points to where the penalty grows, which is away from zero. The update subtracts "
    "it, and that is what shrinks the weights.",
)
VALUE_FOR_GRADIENT = Mistake(
    "penalty-value-for-gradient",
    "The penalty itself is returned in place of its gradient",
    "The gradient has one entry for each weight, saying how the penalty responds to that weight.",
)
SUMMED_GRADIENT = Mistake(
    "penalty-gradient-summed",
    "The gradient is summed into one number",
    "Each weight appears in just one term of the penalty, so the sum disappears when you "
    "differentiate. The gradient has the shape of w.",
)

l2_penalty = Exercise(
    "l2_penalty",
    section="The L2 penalty",
    hints=[
        "Square first, and add up afterwards.",
        "`np.sum` without an axis adds up all entries, whatever the shape. Then apply lam once.",
    ],
)
add_ideas(l2_penalty)


@l2_penalty.mistakes(
    no_strength=NO_STRENGTH,
    averaged=AVERAGED,
    unsummed=UNSUMMED,
    first_axis=FIRST_AXIS,
    halved=Mistake(
        "l2-halved",
        "The penalty has a factor 1/2",
        "Some books include it to tidy the gradient. Ours has none, and penalty and gradient must "
        "agree.",
    ),
    norm=Mistake(
        "l2-norm-not-squared",
        "The square root of the sum is taken",
        "That is the length of w. The L2 penalty is the square of that length.",
    ),
    sum_first=Mistake(
        "l2-squares-the-sum",
        "The weights are summed before they are squared",
        "Then large positive and negative weights cancel and go free.",
    ),
    absolute=Mistake(
        "l2-absolute-values",
        "Absolute values are summed in place of squares",
        "That is the L1 penalty. L2 squares, so that large weights cost far more than small ones.",
    ),
    strength_squared=Mistake(
        "l2-strength-squared",
        "lam is squared along with the weights",
        "The strength multiplies the finished sum, so twice the lam is twice the penalty.",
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
    if norm:
        total = np.sqrt(total)
    if halved:
        total = total / 2
    if no_strength:
        return total
    return lam**2 * total if strength_squared else lam * total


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
)
add_ideas(l2_grad)


@l2_grad.mistakes(
    no_strength=NO_STRENGTH,
    averaged=AVERAGED,
    wrong_sign=WRONG_SIGN,
    value=VALUE_FOR_GRADIENT,
    summed=SUMMED_GRADIENT,
    no_two=Mistake(
        "l2-grad-factor-two-missing",
        "The factor 2 is missing",
        "Differentiating a square brings down a 2. It cancels only in books whose penalty has a "
        "1/2 in front, and ours has none.",
    ),
    absolute=Mistake(
        "l2-grad-loses-sign",
        "The gradient is positive for negative weights too",
        "A negative weight lowers the penalty by rising, so its slope is negative. As it is, the "
        "update would push it further from zero.",
    ),
    still_squared=Mistake(
        "l2-grad-still-squared",
        "The weights are still squared",
        "Differentiating lowers the power by one.",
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
    if absolute:
        w = np.abs(w)
    elif still_squared:
        w = w * w
    grad = w if no_two else 2 * w
    grad = grad if no_strength else lam * grad
    if averaged:
        grad = grad / w.size
    elif summed:
        grad = grad.sum()
    return -grad if wrong_sign else grad


@l2_grad.variant
def by_the_product_rule(w: np.ndarray, lam: float) -> np.ndarray:
    return lam * w + w * lam


l1_penalty = Exercise(
    "l1_penalty",
    section="The L1 penalty",
    hints=[
        "It is built like the L2 penalty, with another measure of each weight's size.",
        "Take absolute values first, so that weights of opposite sign cannot cancel.",
    ],
)
add_ideas(l1_penalty)


@l1_penalty.mistakes(
    no_strength=NO_STRENGTH,
    averaged=AVERAGED,
    unsummed=UNSUMMED,
    first_axis=FIRST_AXIS,
    signed=Mistake(
        "l1-absolute-missing",
        "The weights are summed with their signs",
        "Then a large negative weight earns a reward. The penalty charges for size, whatever the "
        "sign.",
    ),
    sum_first=Mistake(
        "l1-absolute-of-the-sum",
        "The absolute value is taken after summing",
        "Then large positive and negative weights cancel and go free.",
    ),
    euclidean=Mistake(
        "l1-euclidean-norm",
        "The Euclidean length of w is used",
        "That is the root of the summed squares, and what `np.linalg.norm` gives by default. L1 "
        "adds up absolute values.",
    ),
    matrix_norm=Mistake(
        "l1-matrix-norm",
        "For a matrix, only the largest column is counted",
        "For a matrix, `np.linalg.norm` of order 1 means the largest column sum. The penalty "
        "counts every entry.",
    ),
    squared=Mistake(
        "l1-squares",
        "Squares are summed in place of absolute values",
        "That is the L2 penalty, whose pull fades near zero.",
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
    if signed:
        terms = w
    elif squared:
        terms = w * w
    else:
        terms = abs(w)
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
)
add_ideas(l1_grad)


@l1_grad.idea("a weight of exactly zero", measure=slopes_around_zero)
def at_the_kink(rng: np.random.Generator) -> Call:
    return call(rng.permutation([0, *mixed(rng, 4)]), round(float(rng.uniform(0.1, 0.4)), 3))


@l1_grad.mistakes(
    no_strength=NO_STRENGTH,
    averaged=AVERAGED,
    wrong_sign=WRONG_SIGN,
    value=VALUE_FOR_GRADIENT,
    summed=SUMMED_GRADIENT,
    proportional=Mistake(
        "l1-grad-proportional",
        "The gradient grows with the weight",
        "That is how L2 pulls. The absolute value has the same steepness everywhere, so only the "
        "weight's sign matters.",
    ),
    absolute=Mistake(
        "l1-grad-absolute-value",
        "The absolute value is used in place of its slope",
        "The gradient says how the absolute value changes, not how large it is.",
    ),
    always_positive=Mistake(
        "l1-grad-loses-sign",
        "The slope is positive for negative weights too",
        "Left of zero the absolute value falls. As it is, the update would push negative weights "
        "further from zero.",
    ),
    one_sided=Mistake(
        "l1-grad-zero-for-negatives",
        "The slope is zero for negative weights",
        "That is the ReLU's slope. The absolute value is not flat left of zero: it falls.",
    ),
    by_division=Mistake(
        "l1-grad-divides-by-zero",
        "The sign is found by division, which gives NaN at zero",
        "L1 drives weights to zero, so this case does arise, and one NaN spreads through the whole "
        "network.",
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
    if averaged:
        grad = grad / w.size
    elif summed:
        grad = grad.sum()
    return -grad if wrong_sign else grad


@l1_grad.variant
def zero_counts_as_positive(w: np.ndarray, lam: float) -> np.ndarray:
    return np.where(w >= 0, lam, -lam)


@l1_grad.variant
def zero_counts_as_negative(w: np.ndarray, lam: float) -> np.ndarray:
    return lam * (2 * (w > 0) - 1)
