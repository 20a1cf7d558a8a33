"""The mistakes that the initialisers share: in their draws, and in their scale."""

from functools import partial

from gradkit.authoring import Mistake

_misdraw = partial(Mistake, section="Breaking the symmetry")

ALL_POSITIVE = _misdraw(
    "init-uniform-positive",
    "The draws are uniform between 0 and 1, so every weight is positive",
    "`random` does not draw from a bell curve. With weights of one sign, all neurons respond "
    "alike, and their sums grow with every input instead of cancelling.",
    severity="central",
)
UNIFORM = _misdraw(
    "init-uniform",
    "The draws are uniform, not normal",
    "Uniform weights with the right variance do work, and some libraries use them. This exercise "
    "asks for the bell curve of the normal distribution.",
    severity="slip",
)
NARROW_UNIFORM = _misdraw(
    "init-uniform-within-one-deviation",
    "The draws are uniform, between minus and plus the standard deviation",
    "A standard deviation is not a limit: a third of all normal draws lie beyond it. These weights "
    "have the wrong shape, and only a third of the variance.",
    severity="slip",
)
CUT_OFF = _misdraw(
    "init-tails-cut-off",
    "The tails of the bell curve are cut off",
    "Some libraries limit their draws to two standard deviations, but that lowers the variance. "
    "Use the whole normal distribution.",
    severity="slip",
)
ONE_ROW = _misdraw(
    "init-rows-repeated",
    "One row of draws is repeated down the array",
    "Then a neuron gives all its inputs the same weight, and can see only their total. Every "
    "weight needs a draw of its own.",
    severity="slip",
)
ONE_COLUMN = _misdraw(
    "init-columns-repeated",
    "One column of draws is repeated across the array",
    "Neurons with equal weights compute the same thing. Every weight needs a draw of its own.",
    severity="slip",
)
CONSTANT = _misdraw(
    "init-all-weights-equal",
    "All weights start at the same value",
    "Neurons that start equal get equal gradients and stay equal for ever. Zero is fine for "
    "biases, but weights must be random. If you did draw them, check that `//` has not rounded "
    "their scale down to 0.",
    severity="central",
)
VARIANCE_AS_SPREAD = Mistake(
    "init-variance-as-deviation",
    "The variance is used as the standard deviation",
    "Multiplying draws by a number, or passing it as `scale`, sets their standard deviation. The "
    "formula gives the variance, which is its square.",
    section="Xavier initialisation",
    severity="slip",
)
UNSCALED = Mistake(
    "init-not-scaled",
    "The weights keep a standard deviation of 1",
    "Each layer then multiplies the signal's variance by its fan-in. The more inputs a neuron "
    "has, the smaller its weights must be. If you did compute a scale, see where it goes: the "
    "first argument of `rng.normal` is the mean.",
    section="Fan-in",
    severity="central",
)
FIXED_SCALE = Mistake(
    "init-fixed-small-scale",
    "The weights are scaled by a fixed small number, such as 0.01",
    "No one scale suits all layers. The right one depends on how many inputs a neuron adds up.",
    section="Fan-in",
    severity="central",
)
INVERTED = Mistake(
    "init-scale-inverted",
    "The weights grow with the fan-in",
    "The fraction is upside down, or the draws are divided by the standard deviation. More inputs "
    "call for smaller weights.",
    section="Xavier initialisation",
    severity="slip",
)
BOTH_FANS = Mistake(
    "init-uses-both-fans",
    "The variance is 2 / (fan-in + fan-out)",
    "That is Glorot and Bengio's compromise between the forward and the backward pass. Our "
    "formula uses the fan-in alone.",
    section="Xavier initialisation",
    severity="slip",
)
SCALE_AS_MEAN = Mistake(
    "init-scale-as-mean",
    "The standard deviation is used as the mean",
    "The first argument of `rng.normal` is the centre, and the second is the spread. Adding a "
    "number to the draws also moves them without scaling them.",
    section="Xavier initialisation",
    severity="central",
)
