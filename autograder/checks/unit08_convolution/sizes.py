"""The size of a convolution's output, and the number of its parameters."""

import math

import numpy as np

from checks import sliding_windows as slips
from gradkit.authoring import Call, Exercise, Mistake, call
from public.edge_cases import value_and_type

SIZE_SECTION = "Stride, padding and output size"

PAD_COUNTED_ONCE = Mistake(
    "padding-counted-once",
    "The output size counts the padding on one side only",
    "Zeros are added at both ends of each row and column, so a side grows by twice `pad`.",
    SIZE_SECTION,
    severity="edge",
)
SIZE_IGNORES_PAD = Mistake(
    "output-size-ignores-padding",
    "The output size leaves out the padding",
    "The filter slides over the padded image, which is longer and so has room for more windows.",
    SIZE_SECTION,
    severity="edge",
)

output_size = Exercise(
    "conv_output_size",
    section=SIZE_SECTION,
    hints=[
        "Draw a row of 7 pixels, and mark where a filter of 3 can start at stride 2.",
        "How long is the padded side, and how much of it is left once the first window is placed?",
        "Count the whole steps that fit into that remainder (`//` rounds down), and the first "
        "window too.",
    ],
)


def side_with_room(rng: np.random.Generator, stride: int, pad: int, unused: int) -> Call:
    """A side with more windows than any public case has, and `unused` pixels after the last."""
    kernel, steps = int(rng.integers(4, 8)), int(rng.integers(12, 200))
    return call(kernel + steps * stride + unused - 2 * pad, kernel, stride, pad)


output_size.idea("stride 1 without padding", example=call(7, 3))(
    lambda rng: call(int(rng.integers(20, 200)), int(rng.integers(2, 8)))
)
output_size.idea("padding", example=call(7, 3, 1, 2))(
    lambda rng: side_with_room(rng, 1, int(rng.integers(1, 4)), 0)
)
output_size.idea("stride 2 and above", example=call(11, 3, 2, 0))(
    lambda rng: side_with_room(rng, int(rng.integers(2, 5)), 0, 0)
)


@output_size.idea("an incomplete last window", example=call(13, 2, 3, 0))
def side_with_leftover(rng: np.random.Generator) -> Call:
    stride = int(rng.integers(3, 6))
    return side_with_room(rng, stride, 0, stride - 1)


@output_size.idea("stride and padding together", example=call(20, 5, 4, 3))
def any_side(rng: np.random.Generator) -> Call:
    return side_with_room(rng, int(rng.integers(2, 5)), int(rng.integers(1, 4)), 1)


output_size.idea(
    "a result that can be used in a shape",
    example=call(9, 3, 2),
    measure=value_and_type,
    role="side",
)(lambda rng: side_with_room(rng, 2, 0, 0))


@output_size.mistakes(
    one_short=slips.NO_FIRST_WINDOW,
    pad_once=PAD_COUNTED_ONCE,
    no_pad=SIZE_IGNORES_PAD,
    rounds_up=slips.ROUNDS_UP,
    one_inside=slips.ONE_INSIDE_DIVISION,
    unrounded=Mistake(
        "output-size-not-rounded",
        "The result can be a fraction",
        "There is no such thing as half a window. A step that does not fit is not taken.",
        severity="slip",
    ),
    no_stride=Mistake(
        "output-size-ignores-stride",
        "The stride plays no part in the result",
        "A filter that moves several pixels at a time crosses the image in fewer steps.",
        severity="slip",
    ),
    as_float=Mistake(
        "output-size-is-float",
        "The result is a float, although its value is whole",
        "`np.zeros` and `range` refuse a length such as 24.0. Dividing with `/` gives a float, and "
        "NumPy's rounding functions leave it one.",
        severity="slip",
    ),
)
def miscounted_windows(
    size: int,
    kernel: int,
    stride: int = 1,
    pad: int = 0,
    *,
    one_short: bool = False,
    pad_once: bool = False,
    no_pad: bool = False,
    rounds_up: bool = False,
    one_inside: bool = False,
    unrounded: bool = False,
    no_stride: bool = False,
    as_float: bool = False,
) -> float:
    spare = size - kernel + (0 if no_pad else pad if pad_once else 2 * pad)
    step = 1 if no_stride else stride
    first = 0 if one_short else 1
    count = (spare + first) / step if one_inside else spare / step + first
    count = count if unrounded else math.ceil(count) if rounds_up else math.floor(count)
    return float(count) if as_float else count


@output_size.variant
def listed_starts(size: int, kernel: int, stride: int = 1, pad: int = 0) -> int:
    return len(range(-pad, size + pad - kernel + 1, stride))


param_count = Exercise(
    "conv_param_count",
    section="Channels and parameter sharing",
    hints=[
        "Start with one filter. How many channels does it reach through?",
        "A filter has a square of weights for each input channel, and a single bias.",
    ],
)
param_count.idea("one filter on one channel", example=call(1, 1, 3), role="simple")(
    lambda rng: call(1, 1, int(rng.integers(4, 30)))
)
param_count.idea("several channels", example=call(3, 1, 5))(
    lambda rng: call(int(rng.integers(9, 65)), 1, int(rng.integers(3, 8)))
)
param_count.idea("several filters", example=call(1, 8, 5))(
    lambda rng: call(1, int(rng.integers(21, 65)), int(rng.integers(3, 8)))
)
param_count.idea("several channels and filters", example=call(3, 10, 5))(
    lambda rng: call(int(rng.integers(4, 17)), int(rng.integers(21, 65)), int(rng.integers(3, 8)))
)


@param_count.mistakes(
    no_bias=Mistake(
        "biases-not-counted",
        "The biases are not counted",
        "Each filter has a bias, which is learned just as its weights are.",
        severity="slip",
    ),
    one_bias=Mistake(
        "one-bias-for-the-layer",
        "The whole layer is given a single bias",
        "Each filter is a neuron of its own, so there are as many biases as filters.",
        severity="slip",
    ),
    bias_per_channel=Mistake(
        "one-bias-per-channel",
        "Each filter is given a bias for every input channel",
        "A filter sums over all channels to one number, and adds one bias to that number.",
        severity="slip",
    ),
    no_channels=Mistake(
        "channels-not-counted",
        "The input channels are left out",
        "A filter reaches through all the channels, and has different weights for each.",
        severity="slip",
    ),
    one_side=Mistake(
        "kernel-not-squared",
        "Only one row of each filter is counted",
        "`kernel` is the length of the filter's side, and the filter is a square.",
        severity="slip",
    ),
)
def miscounted_parameters(
    in_channels: int,
    filters: int,
    kernel: int,
    *,
    no_bias: bool = False,
    one_bias: bool = False,
    bias_per_channel: bool = False,
    no_channels: bool = False,
    one_side: bool = False,
) -> int:
    weights = filters * (1 if no_channels else in_channels) * (kernel if one_side else kernel**2)
    biases = 1 if one_bias else filters * in_channels if bias_per_channel else filters
    return weights if no_bias else weights + biases


@param_count.variant
def sizes_of_arrays(in_channels: int, filters: int, kernel: int) -> int:
    return np.empty((filters, in_channels, kernel, kernel)).size + filters
