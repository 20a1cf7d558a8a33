"""The ideas and mistakes that Xavier and He initialisation share."""

from gradkit.authoring import Exercise, Mistake
from unit06_initialisation import fan_in

from .cases import (
    add_randomness_ideas,
    add_spread_idea,
    around,
)


def add_ideas(exercise: Exercise, gain: int) -> None:
    """Small fan-ins tell the wrong formulas apart; with large ones they all give nearly zero."""
    shapes = {
        "a square layer": lambda rng: (around(rng, 80),) * 2,
        "more inputs than outputs": lambda rng: (around(rng, 600), 8),
        "very few inputs": lambda rng: (3, around(rng, 2000)),
        "square filters": lambda rng: (12, around(rng, 48), 3, 3),
        "oblong filters": lambda rng: (around(rng, 150), 4, 2, 5),
    }
    for name, draw_shape in shapes.items():
        add_spread_idea(exercise, name, draw_shape, lambda shape: gain / fan_in(shape))
    add_randomness_ideas(exercise)


VARIANCE_AS_SPREAD = Mistake(
    "init-variance-as-deviation",
    "The variance is used as the standard deviation",
    "Multiplying draws by a number, or passing it as `scale`, sets their standard deviation. The "
    "formula gives the variance, which is its square.",
    section="Xavier initialisation",
)
UNSCALED = Mistake(
    "init-not-scaled",
    "The weights keep a standard deviation of 1",
    "Each layer then multiplies the signal's variance by its fan-in. The more inputs a neuron "
    "has, the smaller its weights must be.",
    section="Fan-in",
)
FIXED_SCALE = Mistake(
    "init-fixed-small-scale",
    "The weights are scaled by a fixed small number, such as 0.01",
    "No one scale suits all layers. The right one depends on how many inputs a neuron adds up.",
    section="Fan-in",
)
INVERTED = Mistake(
    "init-scale-inverted",
    "The weights grow with the fan-in",
    "The fraction is upside down, or the draws are divided by the standard deviation. More inputs "
    "call for smaller weights.",
    section="Xavier initialisation",
)
BOTH_FANS = Mistake(
    "init-uses-both-fans",
    "The variance is 2 / (fan-in + fan-out)",
    "That is Glorot and Bengio's compromise between the forward and the backward pass. Our "
    "formula uses the fan-in alone.",
    section="Xavier initialisation",
)
SCALE_AS_MEAN = Mistake(
    "init-scale-as-mean",
    "The standard deviation is used as the mean",
    "The first argument of `rng.normal` is the centre, and the second is the spread. Adding a "
    "number to the draws also moves them without scaling them.",
    section="Xavier initialisation",
)
