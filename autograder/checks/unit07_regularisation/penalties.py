"""The ideas and mistakes that the L2 and L1 penalties share."""

import numpy as np

from checks.small_arrays import mixed, rate
from gradkit.authoring import Exercise, Mistake, call


def add_ideas(exercise: Exercise) -> None:
    exercise.idea("positive weights", role="simple")(
        lambda rng: call(np.abs(mixed(rng, 3)), rate(rng))
    )
    exercise.idea("weights of both signs")(lambda rng: call(mixed(rng, 5), rate(rng)))
    exercise.idea("a matrix of weights")(lambda rng: call(mixed(rng, 3, 3), rate(rng)))
    exercise.idea("filters with four axes")(lambda rng: call(mixed(rng, 4, 1, 1, 2), rate(rng)))


NO_STRENGTH = Mistake(
    "penalty-strength-missing",
    "lam is not used",
    "The strength sets how much the size of the weights counts against the fit to the data.",
    severity="slip",
)
AVERAGED = Mistake(
    "penalty-averaged",
    "The result is divided by the number of weights",
    "The penalty is a sum, so each weight pays the same price however large its layer is.",
    severity="slip",
)
UNSUMMED = Mistake(
    "penalty-not-summed",
    "The penalty is left as one value per weight",
    "It is added to the loss, so it must be a single number: the total over all weights.",
    severity="slip",
)
FIRST_AXIS = Mistake(
    "penalty-sums-one-axis",
    "Only the first axis is summed",
    "Python's own `sum` adds up the rows of an array and leaves the other axes. The penalty is "
    "one number for all the weights.",
    severity="slip",
)
WRONG_SIGN = Mistake(
    "penalty-gradient-sign",
    "The gradient points towards zero",
    "A gradient points to where the penalty grows, which is away from zero. The update subtracts "
    "it, and that is what shrinks the weights.",
    severity="slip",
)
VALUE_FOR_GRADIENT = Mistake(
    "penalty-value-for-gradient",
    "The penalty itself is returned in place of its gradient",
    "The gradient has one entry for each weight, saying how the penalty responds to that weight.",
    severity="central",
)
SUMMED_GRADIENT = Mistake(
    "penalty-gradient-summed",
    "The gradient is summed into one number",
    "Each weight appears in just one term of the penalty, so the sum disappears when you "
    "differentiate. The gradient has the shape of w.",
    severity="slip",
)
