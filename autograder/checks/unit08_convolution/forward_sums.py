"""Known mistakes of `conv2d_forward` that find the right windows, and then misuse them."""

import numpy as np

from checks import sliding_windows as slips
from gradkit.authoring import Mistake

from .cases import forward
from .forward_geometry import BIAS_PER_WEIGHT, NO_BIAS
from .steps import filter_windows, weighted_windows

CHANNELS = "Channels and parameter sharing"
BIAS_PER_CHANNEL = Mistake(
    "bias-once-per-channel",
    "The bias is added once for every input channel",
    "The channels' results are summed to one number, and the bias is added to that number once. "
    "Inside the loop over channels it is counted C times.",
    CHANNELS,
    severity="slip",
)
WRONG_BIAS = Mistake(
    "bias-of-another-filter",
    "A feature map does not get its own filter's bias",
    "`b` has one entry per filter, and map f gets entry f everywhere. Check the index that you "
    "use, and remember that broadcasting lines `b` up with the last axis, which is the columns.",
    severity="slip",
)


@forward.mistakes(
    bias_inside=BIAS_PER_WEIGHT,
    bias_per_channel=BIAS_PER_CHANNEL,
    no_bias=NO_BIAS,
    first_bias=WRONG_BIAS,
    first_channel=Mistake(
        "first-channel-only",
        "Only the first channel is used",
        "A window is a block that reaches through all the channels, as the filter does, and all "
        "of its products go into one sum.",
        CHANNELS,
        severity="slip",
    ),
    averaged=Mistake(
        "window-averaged",
        "The products are averaged instead of summed",
        "An output is a neuron's weighted sum. Nothing is divided by the size of the window.",
        severity="slip",
    ),
    channels_averaged=Mistake(
        "channels-averaged",
        "The channels are averaged instead of summed",
        "A filter treats all the pixels of all the channels as inputs of one weighted sum.",
        CHANNELS,
        severity="slip",
    ),
    whole_numbers=slips.WHOLE_NUMBERS,
    relu_applied=Mistake(
        "activation-included",
        "Negative results are replaced by zero",
        "This layer returns z, the value before the activation. ReLU is a separate step.",
        severity="slip",
    ),
    first_image=slips.FIRST_IMAGE_ONLY,
)
def wrong_sums(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    bias_inside: bool = False,
    bias_per_channel: bool = False,
    no_bias: bool = False,
    first_bias: bool = False,
    first_channel: bool = False,
    averaged: bool = False,
    channels_averaged: bool = False,
    whole_numbers: bool = False,
    relu_applied: bool = False,
    first_image: bool = False,
) -> np.ndarray:
    by_channel = np.einsum("ncijuv,fcuv->cnfij", filter_windows(x, w, stride, pad), w)
    out = by_channel[0] if first_channel else by_channel.sum(axis=0)
    out = out / (w[0].size if averaged else w.shape[1] if channels_averaged else 1)
    repeats = 0 if no_bias else w[0].size if bias_inside else w.shape[1] if bias_per_channel else 1
    out = out + repeats * (b[0] if first_bias else b[:, None, None])
    out = np.maximum(out, 0) if relu_applied else out
    if first_image:
        out[1:] = 0
    return out.astype(int) if whole_numbers else out


@forward.mistakes(
    bias_by_image=WRONG_BIAS,
    bias_along_columns=WRONG_BIAS,
    all_biases=WRONG_BIAS,
    bias_per_product=Mistake(
        "bias-added-to-weights",
        "The bias is added to the filter's weights",
        "Added to the weights, the bias is multiplied by the pixels. It belongs after the sum, "
        "where it shifts the result by the same amount whatever the image.",
        severity="slip",
    ),
    first_filter=Mistake(
        "first-filter-for-all",
        "Every feature map is made with the first filter",
        "Each of the F filters looks for its own pattern and fills its own map.",
        CHANNELS,
        severity="slip",
    ),
    shared_weights=Mistake(
        "one-kernel-for-all-channels",
        "The weights of the first channel are used for every channel",
        "A filter has a separate grid of weights for each input channel.",
        CHANNELS,
        severity="slip",
    ),
    batch_summed=Mistake(
        "images-summed",
        "The sum also runs over the images of the batch",
        "Images do not affect one another. A window's sum covers its channels, rows and columns, "
        "but not the batch axis.",
        severity="slip",
    ),
)
def wrong_partners(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    bias_by_image: bool = False,
    bias_along_columns: bool = False,
    all_biases: bool = False,
    bias_per_product: bool = False,
    first_filter: bool = False,
    shared_weights: bool = False,
    batch_summed: bool = False,
) -> np.ndarray:
    w = w[[0] * len(w)] if first_filter else w
    w = w[:, [0] * w.shape[1]] if shared_weights else w
    w = w + b[:, None, None, None] if bias_per_product else w
    out = weighted_windows(x, w, stride, pad)
    if batch_summed:
        out[:] = out.sum(axis=0)
    if bias_by_image:
        return out + b[np.arange(len(x)), None, None, None]
    if bias_along_columns:
        return out + b
    return out + (0 if bias_per_product else b.sum() if all_biases else b[:, None, None])


@forward.mistakes(
    patch_order=Mistake(
        "patch-order-differs-from-filter",
        "Windows and filters are flattened in different orders",
        "A flattened filter runs through channels, then rows, then columns. A window flattened "
        "with its channels last pairs each weight with another weight's pixel.",
        severity="slip",
    ),
    reshaped=Mistake(
        "reshaped-not-transposed",
        "The results are reshaped where their axes had to be moved",
        "The values are right, but stand in the wrong places. `reshape` keeps the order of the "
        "entries, so it cannot bring the filter axis in front of the rows and columns.",
        severity="slip",
    ),
    filters_first=Mistake(
        "images-and-filters-mixed",
        "Results ordered by filter are read as if ordered by image",
        "The values are right, but the maps stand in the wrong places. `reshape` keeps the order "
        "of the entries, so it cannot exchange the filter axis and the batch axis.",
        severity="slip",
    ),
    channels_last=Mistake(
        "filters-on-last-axis",
        "The filter axis comes last in the result",
        "The result is a batch of images for the next layer, so it is (N, F, OH, OW): its feature "
        "maps stand where the input's channels stood.",
        severity="slip",
    ),
    transposed=Mistake(
        "filter-transposed",
        "The filter's rows and columns are exchanged",
        "The weight in row u and column v of the filter meets the pixel in row u and column v of "
        "the window.",
        severity="slip",
    ),
    no_bias=NO_BIAS,
)
def wrong_order(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    patch_order: bool = False,
    reshaped: bool = False,
    filters_first: bool = False,
    channels_last: bool = False,
    transposed: bool = False,
    no_bias: bool = False,
) -> np.ndarray:
    windows = np.moveaxis(filter_windows(x, w, stride, pad), 1, 5 if patch_order else 3)
    w = w.swapaxes(2, 3) if transposed else w
    out = windows.reshape(*windows.shape[:3], -1) @ w.reshape(len(w), -1).T + (0 if no_bias else b)
    shape = (len(x), len(w), *windows.shape[1:3])
    if channels_last:
        return out
    return (out if reshaped else np.moveaxis(out, 3, 0 if filters_first else 1)).reshape(shape)


@forward.mistake(
    "matrix-product-with-filter",
    "The window and the filter are multiplied as matrices",
    "`@` and `np.dot` pair rows with columns. A filter pairs each weight with the one pixel "
    "beneath it, entry by entry.",
    "Sliding a filter",
    severity="slip",
)
def matrix_product(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: int = 1, pad: int = 0
) -> np.ndarray:
    products = filter_windows(x, w, stride, pad)[:, None] @ w[:, :, None, None]
    return products.sum(axis=(2, 5, 6)) + b[:, None, None]


@forward.mistake(
    "sum-not-reset",
    "The running sum is not reset between windows",
    "Each output also contains the outputs before it. Every window starts a sum of its own.",
    severity="slip",
)
def running_total(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: int = 1, pad: int = 0
) -> np.ndarray:
    sums = weighted_windows(x, w, stride, pad)
    totals = sums.reshape(len(x), len(w), -1).cumsum(axis=2)
    return totals.reshape(sums.shape) + b[:, None, None]
