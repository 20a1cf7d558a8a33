"""Known mistakes of `conv2d_forward`: the commonest ones, and those of windows and padding."""

import math

import numpy as np

from checks import sliding_windows as slips
from checks.sliding_windows import window_count
from gradkit.authoring import Mistake

from .cases import forward
from .sizes import PAD_COUNTED_ONCE, SIZE_IGNORES_PAD, SIZE_SECTION
from .steps import framed

BIAS_PER_WEIGHT = Mistake(
    "bias-inside-window-sum",
    "The bias is added once for every weight of the filter",
    "Added before the sum, the bias is broadcast to every product in the window and counted that "
    "many times. An output is one neuron, which adds its bias once, after summing.",
    severity="slip",
)
NO_BIAS = Mistake(
    "bias-left-out",
    "The bias is never added",
    "Each filter has a bias, which raises or lowers its whole feature map.",
    severity="slip",
)
FLIPPED = Mistake(
    "filter-flipped",
    "The filter is turned by 180 degrees",
    "That is the mathematician's convolution, which `np.convolve` also computes. A network's layer "
    "pairs the filter's top left weight with the window's top left pixel.",
    "Sliding a filter",
    severity="slip",
)
PAD_IGNORED = Mistake(
    "padding-ignored",
    "`pad` has no effect",
    "The filter must slide over the images after a frame of zeros has been added. `np.pad` "
    "returns a new array, so the sizes and the windows have to come from that one.",
    SIZE_SECTION,
    severity="edge",
)


@forward.mistakes(
    unit_steps=slips.START_IGNORES_STRIDE,
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    one_short=slips.NO_FIRST_WINDOW,
    pad_once=PAD_COUNTED_ONCE,
    size_without_pad=SIZE_IGNORES_PAD,
    no_pad=PAD_IGNORED,
    square_output=slips.SQUARE_OUTPUT,
    square_loops=slips.SQUARE_OUTPUT,
    flipped=FLIPPED,
    bias_inside=BIAS_PER_WEIGHT,
    no_bias=NO_BIAS,
    last_channel=Mistake(
        "channels-overwrite",
        "Only the last channel reaches the result",
        "Each channel's result replaces that of the channel before. A filter reaches through all "
        "the channels, and their results are added up to one number.",
        "Channels and parameter sharing",
        severity="slip",
    ),
    edge_pad=Mistake(
        "padding-repeats-edge",
        "The padding repeats the image's edge instead of holding zeros",
        "A frame of zeros adds nothing to a window's sum. Copies of the border pixels do, so "
        "every window that touches the frame is off. Check the mode of your padding.",
        SIZE_SECTION,
        severity="edge",
    ),
)
def common_slips(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    unit_steps: bool = False,
    rows_only: bool = False,
    one_short: bool = False,
    pad_once: bool = False,
    size_without_pad: bool = False,
    no_pad: bool = False,
    square_output: bool = False,
    square_loops: bool = False,
    flipped: bool = False,
    bias_inside: bool = False,
    no_bias: bool = False,
    last_channel: bool = False,
    edge_pad: bool = False,
) -> np.ndarray:
    kh, kw = w.shape[2:]
    pad = 0 if no_pad else pad
    extra = 0 if size_without_pad else pad if pad_once else 2 * pad
    out_h = (x.shape[2] + extra - kh) // stride + (0 if one_short else 1)
    out_w = (x.shape[3] + extra - kw) // stride + (0 if one_short else 1)
    out_w = out_h if square_output else out_w
    big = np.pad(x, [(0,), (0,), (pad,), (pad,)], "edge") if edge_pad else framed(x, pad)
    w = w[:, :, ::-1, ::-1] if flipped else w
    step = 1 if unit_steps else stride
    out = np.zeros((len(x), len(w), out_h, out_w))
    for i in range(out_h):
        for j in range(out_h if square_loops else out_w):
            top, left = i * step, j if rows_only else j * step
            products = big[:, None, :, top : top + kh, left : left + kw] * w
            products = products[:, :, -1:] if last_channel else products
            if bias_inside:
                out[:, :, i, j] = (products + b[:, None, None, None]).sum(axis=(2, 3, 4))
            else:
                out[:, :, i, j] = products.sum(axis=(2, 3, 4)) + (0 if no_bias else b)
    return out


@forward.mistakes(
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    columns_only=slips.STRIDE_ON_ONE_AXIS,
    no_stride=Mistake(
        "stride-ignored",
        "`stride` has no effect",
        "Your filter stops at every pixel. With a larger stride it skips positions, so the "
        "windows lie further apart and the output is smaller.",
        SIZE_SECTION,
        severity="edge",
    ),
    skips_outputs=slips.STRIDE_TWICE,
    rounds_up=slips.ROUNDS_UP,
    one_inside=slips.ONE_INSIDE_DIVISION,
    sides_swapped=slips.SIDES_SWAPPED,
    corner_swapped=slips.CORNER_SWAPPED,
    width_for_both=slips.SQUARE_OUTPUT,
    square_image=slips.SQUARE_OUTPUT,
)
def misplaced_windows(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    rows_only: bool = False,
    columns_only: bool = False,
    no_stride: bool = False,
    skips_outputs: bool = False,
    rounds_up: bool = False,
    one_inside: bool = False,
    sides_swapped: bool = False,
    corner_swapped: bool = False,
    width_for_both: bool = False,
    square_image: bool = False,
) -> np.ndarray:
    big = framed(x, pad)
    stride = 1 if no_stride else stride
    height, width = big.shape[:1:-1] if sides_swapped else big.shape[2:]
    kh, kw = w.shape[2:]
    spares = [height - kh, (height if square_image else width) - kw]
    counts = [(spare + 1) / stride if one_inside else spare / stride + 1 for spare in spares]
    out_h, out_w = (math.ceil(count) if rounds_up else int(count) for count in counts)
    out_h = out_w if width_for_both else out_h
    out = np.zeros((len(x), len(w), out_h, out_w))
    for i in range(0, out_h, stride if skips_outputs else 1):
        for j in range(0, out_w, stride if skips_outputs else 1):
            top = i if columns_only or skips_outputs else i * stride
            left = j if rows_only or skips_outputs else j * stride
            top, left = (left, top) if corner_swapped else (top, left)
            window = big[:, None, :, top : top + kh, left : left + kw]
            out[:, :, i, j] = (window * w).sum(axis=(2, 3, 4)) + b
    return out


@forward.mistakes(
    one_end=Mistake(
        "padding-off-centre",
        "All the padding lies below and to the right of the image",
        "The padded image has the right size, but the pixels sit in its corner. They belong in "
        "the middle, with `pad` zeros on each of the four sides.",
        SIZE_SECTION,
        severity="edge",
    ),
    filled_with_pad=Mistake(
        "padding-not-zero",
        "The padding is filled with something other than zeros",
        "`pad` is the frame's width. Its entries are zeros, so that they add nothing to a sum.",
        SIZE_SECTION,
        severity="edge",
    ),
    reflected=Mistake(
        "padding-mirrors-image",
        "The padding mirrors the image instead of holding zeros",
        "A frame of zeros adds nothing to a window's sum. Mirrored pixels do, so every window "
        "that touches the frame is off. Check the mode of your padding.",
        SIZE_SECTION,
        severity="edge",
    ),
    keeps_size=Mistake(
        "assumes-same-size-output",
        "The windows are counted as if the padding always kept the image's size",
        "That holds only when the padding is half the filter. In general the number of windows "
        "depends on the padded size, the filter's size and the stride.",
        SIZE_SECTION,
        severity="edge",
    ),
)
def misplaced_padding(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    one_end: bool = False,
    filled_with_pad: bool = False,
    reflected: bool = False,
    keeps_size: bool = False,
) -> np.ndarray:
    kh, kw = w.shape[2:]
    ends = (0, 2 * pad) if one_end else (pad, pad)
    widths = [(0, 0), (0, 0), ends, ends]
    big = np.pad(x, widths, constant_values=pad if filled_with_pad else 0)
    big = np.pad(x, widths, "reflect") if reflected else big
    out_h, out_w = window_count(big.shape[2], kh, stride), window_count(big.shape[3], kw, stride)
    if keeps_size:
        out_h, out_w = math.ceil(x.shape[2] / stride), math.ceil(x.shape[3] / stride)
    out = np.zeros((len(x), len(w), out_h, out_w))
    for i, j in np.ndindex(out_h, out_w):
        window = big[: len(x), None, :, i * stride : i * stride + kh, j * stride : j * stride + kw]
        out[:, :, i, j] = (window * w).sum(axis=(2, 3, 4)) + b
    return out
