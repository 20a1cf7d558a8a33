"""Known mistakes of `max_pool_forward`."""

import math
from dataclasses import astuple

import numpy as np

from checks import sliding_windows as slips
from checks.sliding_windows import all_windows, window_count
from gradkit.authoring import Mistake

from .cases import forward

WINDOW_IS_STRIDE = Mistake(
    "window-size-is-stride",
    "The window is as large as the stride",
    "`stride` says where the next window starts, and `size` says how far each one reaches. They "
    "agree in the usual 2x2 pooling, but not when windows overlap or leave gaps.",
    "Max pooling",
    severity="edge",
)
STEPS_BY_SIZE = Mistake(
    "steps-by-window-size",
    "The window moves by its own size instead of the stride",
    "Your windows always lie edge to edge. With a smaller stride they overlap, and with a larger "
    "one they leave gaps.",
    "Max pooling",
    severity="edge",
)
STARTS_AT_ZERO = Mistake(
    "maximum-starts-at-zero",
    "The search for the maximum starts from 0",
    "When a whole window is negative, none of its values beats that start. The maximum must be "
    "one of the window's own values.",
    severity="edge",
)
ACROSS_CHANNELS = Mistake(
    "maximum-across-channels",
    "The maximum is taken over all channels at once",
    "Unlike a filter, pooling treats each channel on its own. A window is a square in one channel "
    "of one image.",
    "Max pooling",
    severity="slip",
)
ACROSS_IMAGES = Mistake(
    "maximum-across-images",
    "The maximum is taken over all images at once",
    "Images do not affect one another. Without an axis, `max` looks at everything in the slice; a "
    "window is a square in one channel of one image.",
    "Max pooling",
    severity="slip",
)
SMALLEST = Mistake(
    "minimum-for-maximum",
    "The smallest value of each window wins",
    "Max pooling keeps the strongest evidence for a feature, which is the largest value.",
    severity="slip",
)
BY_MAGNITUDE = Mistake(
    "largest-magnitude-wins",
    "The value furthest from zero wins",
    "The sign counts: -1 is larger than -5. Compare the values themselves, not their sizes.",
    severity="edge",
)
SHORT_WINDOW = Mistake(
    "window-one-short",
    "Each window lacks its last row and column",
    "A slice already stops just before its end index, so nothing needs to be subtracted from it.",
    severity="slip",
)
FIXED_WINDOW = Mistake(
    "window-fixed-at-two",
    "The window is 2x2 whatever `size` is",
    "2 is only the default. The window's reach must come from the argument.",
    severity="edge",
)
COUNT_BY_STRIDE = Mistake(
    "output-size-ignores-window",
    "The output size is the image's divided by the stride",
    "That holds only when the window is as large as the stride. In general the first window uses "
    "up `size` pixels, and each further one `stride` more, as in a convolution.",
    "Max pooling",
    severity="edge",
)
ONLY_TILES = Mistake(
    "reshape-needs-exact-tiles",
    "The method works only when the windows tile the image exactly",
    "Reshaping cuts an image into blocks that lie edge to edge and use every pixel. It cannot "
    "express overlap, gaps or a dropped edge; for those, place each window by the stride.",
    "Max pooling",
    severity="edge",
)


@forward.mistakes(
    unit_steps=slips.START_IGNORES_STRIDE,
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    window_is_stride=WINDOW_IS_STRIDE,
    steps_by_size=STEPS_BY_SIZE,
    count_by_stride=COUNT_BY_STRIDE,
    count_by_size=Mistake(
        "output-size-ignores-stride",
        "The output size is the image's divided by the window's",
        "That counts windows that lie edge to edge. How many fit also depends on the stride, by "
        "the same rule as in a convolution.",
        severity="slip",
    ),
    one_short=slips.NO_FIRST_WINDOW,
    rounds_up=slips.ROUNDS_UP,
    square_output=slips.SQUARE_OUTPUT,
    square_loops=slips.SQUARE_OUTPUT,
    all_channels=ACROSS_CHANNELS,
    all_images=ACROSS_IMAGES,
    averaged=Mistake(
        "average-for-maximum",
        "Each window is averaged",
        "That is average pooling, a different layer. Max pooling keeps the largest value alone.",
        severity="central",
    ),
    whole_numbers=slips.WHOLE_NUMBERS,
)
def common_slips(
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    unit_steps: bool = False,
    rows_only: bool = False,
    window_is_stride: bool = False,
    steps_by_size: bool = False,
    count_by_stride: bool = False,
    count_by_size: bool = False,
    one_short: bool = False,
    rounds_up: bool = False,
    square_output: bool = False,
    square_loops: bool = False,
    all_channels: bool = False,
    all_images: bool = False,
    averaged: bool = False,
    whole_numbers: bool = False,
) -> np.ndarray:
    counts = [(side - size) / stride + (0 if one_short else 1) for side in x.shape[2:]]
    counts = [side / stride for side in x.shape[2:]] if count_by_stride else counts
    counts = [side / size for side in x.shape[2:]] if count_by_size else counts
    out_h, out_w = (math.ceil(count) if rounds_up else int(count) for count in counts)
    out_w = out_h if square_output else out_w
    step = 1 if unit_steps else size if steps_by_size else stride
    reach = stride if window_is_stride else size
    axes = ((0,) if all_images else ()) + ((1,) if all_channels else ()) + (2, 3)
    out = np.zeros((*x.shape[:2], out_h, out_w), dtype=int if whole_numbers else float)
    for i in range(out_h):
        for j in range(out_h if square_loops else out_w):
            top, left = i * step, j if rows_only else j * step
            window = x[:, :, top : top + reach, left : left + reach]
            best = (np.mean if averaged else np.max)(window, axis=axes, keepdims=True)
            out[:, :, i, j] = best[:, :, 0, 0]
    return out


@forward.mistakes(
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    columns_only=slips.STRIDE_ON_ONE_AXIS,
    corner_swapped=slips.CORNER_SWAPPED,
    sides_swapped=slips.SIDES_SWAPPED,
    width_for_both=slips.SQUARE_OUTPUT,
    one_inside=slips.ONE_INSIDE_DIVISION,
    short_window=SHORT_WINDOW,
    fixed_window=FIXED_WINDOW,
    long_window=Mistake(
        "window-one-long",
        "Each window takes in one row and column too many",
        "A slice from `start` to `start + k` already holds k entries.",
        severity="slip",
    ),
    halved=Mistake(
        "output-always-halved",
        "The output is half the image's size, whatever the arguments",
        "Halving is what the default size and stride happen to do. In general the number of "
        "windows follows the same rule as in a convolution.",
        severity="edge",
    ),
)
def misplaced_windows(
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    rows_only: bool = False,
    columns_only: bool = False,
    corner_swapped: bool = False,
    sides_swapped: bool = False,
    width_for_both: bool = False,
    one_inside: bool = False,
    short_window: bool = False,
    fixed_window: bool = False,
    long_window: bool = False,
    halved: bool = False,
) -> np.ndarray:
    sides = x.shape[:1:-1] if sides_swapped else x.shape[2:]
    counts = [window_count(side, size, stride) for side in sides]
    counts = [(side - size + 1) // stride for side in sides] if one_inside else counts
    out_h, out_w = [side // 2 for side in sides] if halved else counts
    reach = 2 if fixed_window else size - 1 if short_window else size + 1 if long_window else size
    out = np.zeros((*x.shape[:2], out_w if width_for_both else out_h, out_w))
    for i, j in np.ndindex(out.shape[2:]):
        top, left = i if columns_only else i * stride, j if rows_only else j * stride
        top, left = (left, top) if corner_swapped else (top, left)
        out[:, :, i, j] = x[:, :, top : top + reach, left : left + reach].max(axis=(2, 3))
    return out


@forward.mistakes(
    stops_early=Mistake(
        "loop-misses-last-window",
        "The loops stop before the last window",
        "`range` leaves out its end. A window that ends exactly at the image's edge still fits, "
        "so its start must be inside the range.",
        severity="slip",
    ),
    skips_outputs=slips.STRIDE_TWICE,
    fills_blocks=slips.STRIDE_TWICE,
    index_by_size=STEPS_BY_SIZE,
    window_is_stride=WINDOW_IS_STRIDE,
    square_output=slips.SQUARE_OUTPUT,
)
def loops_over_pixels(
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    stops_early: bool = False,
    skips_outputs: bool = False,
    fills_blocks: bool = False,
    index_by_size: bool = False,
    window_is_stride: bool = False,
    square_output: bool = False,
) -> np.ndarray:
    stride = size if index_by_size else stride
    out_h, out_w = (window_count(side, size, stride) for side in x.shape[2:])
    out = np.zeros((*x.shape[:2], out_h, out_h if square_output else out_w))
    margin = size if stops_early else size - 1
    ends = out.shape[2:] if skips_outputs or fills_blocks else [n - margin for n in x.shape[2:]]
    reach = stride if window_is_stride else size
    for top in range(0, ends[0], stride):
        for left in range(0, ends[1], stride):
            best = x[:, :, top : top + reach, left : left + reach].max(axis=(2, 3))
            if fills_blocks:
                out[:, :, top : top + size, left : left + size] = best[:, :, None, None]
            elif skips_outputs:
                out[:, :, top, left] = best
            else:
                out[:, :, top // stride, left // stride] = best
    return out


@forward.mistakes(
    smallest=SMALLEST,
    by_magnitude=BY_MAGNITUDE,
    summed=Mistake(
        "sum-for-maximum",
        "Each window is summed",
        "Pooling is not a convolution with a filter of ones. It keeps the largest value alone.",
        severity="central",
    ),
    position=Mistake(
        "position-for-maximum",
        "The result holds where each maximum is, not what it is",
        "`argmax` gives a position, which the backward pass needs. The forward pass hands on the "
        "value.",
        severity="central",
    ),
    ties_added=Mistake(
        "tied-maxima-added",
        "Tied maxima are added together",
        "A mask of the winners can mark several entries. The maximum of (3, 3) is 3, not 6.",
        severity="edge",
    ),
    not_reset=Mistake(
        "maximum-not-reset",
        "The best value so far is carried from one window to the next",
        "Each window holds a contest of its own, so the search must start afresh in each.",
        severity="slip",
    ),
    from_minus_one=Mistake(
        "maximum-starts-at-minus-one",
        "The search for the maximum starts from -1",
        "A whole window can lie below any ordinary number. The maximum must be one of the "
        "window's own values.",
        severity="edge",
    ),
)
def wrong_winner(
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    smallest: bool = False,
    by_magnitude: bool = False,
    summed: bool = False,
    position: bool = False,
    ties_added: bool = False,
    not_reset: bool = False,
    from_minus_one: bool = False,
) -> np.ndarray:
    windows = all_windows(x, size, size, stride)
    flat = windows.reshape(*windows.shape[:4], -1)
    places = (-flat if smallest else np.abs(flat) if by_magnitude else flat).argmax(axis=-1)
    best = np.take_along_axis(flat, places[..., None], axis=-1)
    out = (flat if summed else flat * (flat == best) if ties_added else best).sum(axis=-1)
    if not_reset:
        out = np.maximum.accumulate(out.reshape(*x.shape[:2], -1), axis=2).reshape(out.shape)
    return places if position else np.maximum(out, -1) if from_minus_one else out


@forward.mistakes(
    first_image=slips.FIRST_IMAGE_ONLY,
    first_window=slips.FIRST_WINDOW_ONLY,
    first_channel=Mistake(
        "first-channel-only",
        "Only the first channel is pooled",
        "Every channel is pooled, each on its own, and each has its own map in the result.",
        severity="slip",
    ),
)
def unfinished(
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    first_image: bool = False,
    first_window: bool = False,
    first_channel: bool = False,
) -> np.ndarray:
    out = all_windows(x, size, size, stride).max(axis=(4, 5))
    if first_image:
        out[1:] = 0
    if first_channel:
        out[:, 1:] = 0
    if first_window:
        out.flat[1:] = 0
    return out


@forward.mistake(*astuple(ONLY_TILES))
def reshaped_into_tiles(x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    tiles = x.reshape(*x.shape[:2], x.shape[2] // size, size, x.shape[3] // size, size)
    return tiles.max(axis=(3, 5))


@forward.mistake(
    "reshape-groups-wrong-pixels",
    "Reshaping groups pixels that follow each other in a row, not squares",
    "`reshape` keeps the order of the entries, which is row by row. The rows of one window lie a "
    "whole image row apart, so they do not end up together in the last axes.",
    severity="slip",
)
def reshaped_into_runs(x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    runs = x.reshape(*x.shape[:2], x.shape[2] // size, x.shape[3] // size, size, size)
    return runs.max(axis=(4, 5))
