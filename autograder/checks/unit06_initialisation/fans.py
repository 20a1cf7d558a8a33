"""The fan-in, and the ways to misread it from a shape."""

import math
from functools import partial

import numpy as np

from gradkit.authoring import Exercise, Mistake, call

fan_in = Exercise(
    "fan_in",
    section="Fan-in",
    hints=[
        "The length of the shape tells you which kind of layer it is.",
        "A dense neuron is one column. A filter is everything but the first axis, and `math.prod` "
        "multiplies the numbers in a tuple.",
    ],
)
fan_in.idea("a dense layer that narrows", example=call((784, 128)))(
    lambda rng: call((int(rng.integers(200, 700)), int(rng.integers(2, 100))))
)
fan_in.idea("a dense layer that widens", example=call((2, 300)))(
    lambda rng: call((int(rng.integers(3, 100)), int(rng.integers(200, 700))))
)
fan_in.idea("square filters", example=call((8, 3, 5, 5)))(
    lambda rng: call((int(rng.integers(65, 99)), int(rng.integers(4, 64)), 3, 3))
)
fan_in.idea("oblong filters", example=call((64, 4, 3, 5)))(
    lambda rng: call((int(rng.integers(65, 99)), int(rng.integers(8, 64)), 7, 2))
)


def fan_out(shape: tuple[int, ...]) -> int:
    return shape[1] if len(shape) == 2 else shape[0] * shape[2] * shape[3]


_misreading = partial(Mistake, section="Fan-in")
MISREADINGS = {
    "dense_fan_out": _misreading(
        "fan-out-for-dense",
        "A dense layer's outputs are counted in place of its inputs",
        "The variance of a neuron's sum grows with the number of terms in it. Our dense weights "
        "are (in, out), though some libraries store them the other way round.",
        severity="slip",
    ),
    "all_weights": _misreading(
        "fan-in-counts-all-weights",
        "All the weights of the layer are counted",
        "The fan-in is the number of weights of one neuron. How many neurons stand beside it makes "
        "no difference to its sum.",
        severity="slip",
    ),
    "first_axis": _misreading(
        "fan-in-counts-filters",
        "For filters, the first axis is taken as the fan-in",
        "That works for dense weights, but here the first axis counts the filters. One filter "
        "reads a patch of pixels in every channel.",
        severity="edge",
    ),
    "channels_only": _misreading(
        "fan-in-ignores-kernel",
        "For filters, only the channels are counted",
        "A filter reads a whole patch of pixels in each channel, and every one is a term in its "
        "sum.",
        severity="edge",
    ),
    "kernel_only": _misreading(
        "fan-in-ignores-channels",
        "For filters, the channels are not counted",
        "A filter reads its patch in all the channels, and adds everything into one sum.",
        severity="edge",
    ),
    "filter_fan_out": _misreading(
        "fan-out-for-filters",
        "For filters, the number of filters is counted in place of the channels",
        "That is the fan-out. In (F, C, KH, KW), it is C that counts what comes in.",
        severity="edge",
    ),
    "channels_last": _misreading(
        "fan-in-wrong-layout",
        "For filters, every axis but the last is counted",
        "That suits libraries that put the filters on the last axis. Ours are on the first.",
        severity="edge",
    ),
    "assumes_square": _misreading(
        "fan-in-assumes-square",
        "A filter's height is used for its width too",
        "Filters need not be square: the last two axes can differ.",
        severity="edge",
    ),
}


@fan_in.mistakes(**MISREADINGS)
def count_inputs(
    shape: tuple[int, ...],
    *,
    dense_fan_out: bool = False,
    all_weights: bool = False,
    first_axis: bool = False,
    channels_only: bool = False,
    kernel_only: bool = False,
    filter_fan_out: bool = False,
    channels_last: bool = False,
    assumes_square: bool = False,
) -> int:
    if all_weights:
        return math.prod(shape)
    if len(shape) == 2:
        return shape[1] if dense_fan_out else shape[0]
    filters, channels, height, width = shape
    if first_axis:
        return filters
    if channels_only:
        return channels
    if kernel_only:
        return height * width
    if filter_fan_out:
        return filters * height * width
    if channels_last:
        return filters * channels * height
    return channels * height * (height if assumes_square else width)


@fan_in.variant
def weights_per_neuron(shape: tuple[int, ...]) -> float:
    neurons = shape[0] if len(shape) == 4 else shape[1]
    return float(np.prod(shape) / neurons)
