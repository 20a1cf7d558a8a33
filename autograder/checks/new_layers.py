"""What `init_mlp` and `replace_head` share: what fresh layers look like, and how they go wrong."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from checks.ideas import add_measured_idea
from gradkit.authoring import Call, Exercise, Mistake, Near
from public.dense_networks import all_different, bell_shape, same_again

_STANDARD_ERRORS = 6  # a right answer strays further twice in a billion tries
_WITHIN_ONE_SD = math.erf(1 / math.sqrt(2))


def he_traits(name: str, inputs: int, outputs: int) -> dict[str, Any]:
    spread = math.sqrt(2 / inputs)
    error = _STANDARD_ERRORS * spread / math.sqrt(inputs * outputs)
    return {
        f"mean of the weights of {name}": Near(0, error),
        f"standard deviation of the weights of {name}": Near(spread, error / math.sqrt(2)),
        f"the biases of {name} are zero": True,
    }


def add_randomness_ideas(
    exercise: Exercise, ending_in: Callable[[np.random.Generator, int, int], Call]
) -> None:
    """`ending_in(rng, inputs, outputs)` is a call whose result has such a last layer."""

    def large(rng: np.random.Generator, inputs: int) -> Call:
        error = math.sqrt(_WITHIN_ONE_SD * (1 - _WITHIN_ONE_SD) / (inputs * 70))
        share = Near(_WITHIN_ONE_SD, _STANDARD_ERRORS * error)
        expect = {"share of the weights within one standard deviation": share}
        return replace(ending_in(rng, inputs, 70), expect=expect)

    def twice(rng: np.random.Generator, side: int) -> Call:
        return replace(ending_in(rng, side, side), times=2)

    def twice_from_one_seed(rng: np.random.Generator, side: int) -> Call:
        return replace(twice(rng, side), afresh=True)

    add_measured_idea(exercise, "a normal distribution", bell_shape, large, 100, "side")
    add_measured_idea(exercise, "fresh draws each time", all_different, twice, 3)
    add_measured_idea(exercise, "randomness from `rng` alone", same_again, twice_from_one_seed, 3)


UNSCALED = Mistake(
    "weights-not-scaled",
    "The weights have standard deviation 1",
    "A neuron adds up all its inputs, so with unit weights its output grows with their number. "
    "He's rule shrinks the weights to make up for that.",
    severity="central",
)
FIXED_SPREAD = Mistake(
    "fixed-small-spread",
    "The weights have standard deviation 0.01, whatever the layer's size",
    "No one number suits every layer. He's rule fits the spread to the number of inputs, so that "
    "the signal neither fades nor grows.",
    severity="central",
)
FAN_OUT = Mistake(
    "scaled-by-outputs",
    "The weights are scaled by the number of outputs",
    "What makes a neuron's sum large is the number of its inputs, which is the number of rows.",
    severity="slip",
)
XAVIER = Mistake(
    "xavier-for-he",
    "The weights have variance 1 / inputs",
    "That is Xavier's rule. ReLU discards half of the signal, and He's rule doubles the variance "
    "to make up for it.",
    severity="slip",
)
ZERO_WEIGHTS = Mistake(
    "weights-all-zero",
    "The new weights are all zero",
    "Zero weights pass no gradient down, and leave neurons alike. Only the biases start at 0.",
    severity="central",
)
RANDOM_BIASES = Mistake(
    "biases-not-zero",
    "The new biases are not zero",
    "Random weights already tell the neurons apart. A bias at the start only favours some of them "
    "for no reason.",
    severity="slip",
)
GLOBAL_GENERATOR = Mistake(
    "ignores-rng",
    "The random numbers do not come from `rng`",
    "The caller passes a generator so that an experiment can be repeated. NumPy's global "
    "functions, or a new generator, ignore its seed.",
    severity="slip",
)
FIXED_SEED = Mistake(
    "fixed-seed",
    "Every call makes the same random choices",
    "A generator that is seeded inside the function starts again each time. Draw from `rng`, "
    "which moves on.",
    severity="slip",
)
TRANSPOSED = Mistake(
    "weights-outputs-by-inputs",
    "The new weights are (outputs, inputs)",
    "Rows are samples and a layer computes xW + b, so W has one row for each input.",
    severity="slip",
)
