"""Known mistakes of `conv2d_backward`, in answers that loop over the output's positions."""

import numpy as np

from checks import sliding_windows as slips
from checks.sliding_windows import Gradients, window_count
from gradkit.authoring import Mistake

from .cases import backward
from .steps import framed, unframed

EMPTY_AT_PAD_0 = Mistake(
    "unpadding-fails-at-zero",
    "Cutting off the padding leaves nothing when `pad` is 0",
    "A slice that ends at `-pad` ends at 0 when there is no padding, because -0 is 0, and so it is "
    "empty. Count the end of the slice from the front, or treat that case apart.",
    severity="edge",
)
DX_OVERWRITTEN = Mistake(
    "dx-overwritten",
    "Each window's gradient replaces what was in `dx`",
    "A pixel is used by every filter and by every window that covers it. The chain rule adds all "
    "those paths, whereas an assignment keeps only the last.",
    severity="slip",
)
DW_OVERWRITTEN = Mistake(
    "dw-overwritten",
    "`dw` keeps only the last of its contributions",
    "A filter is shared by all positions of all images, so its gradient is the sum over all of "
    "them. An assignment, or zeros made inside a loop, throws the earlier ones away.",
    severity="slip",
)
DB_OVERWRITTEN = Mistake(
    "db-overwritten",
    "`db` keeps only the last of its contributions",
    "A bias is added at every position of every image, so its gradient is the sum over all of "
    "them. An assignment, or zeros made inside a loop, throws the earlier ones away.",
    severity="slip",
)
STILL_PADDED = Mistake(
    "dx-still-padded",
    "`dx` still has its frame of padding",
    "The frame of zeros is not part of `x`, and a gradient has the shape of the array that it "
    "belongs to. Cut the frame off before you return it.",
    severity="edge",
)
WRONG_CROP = Mistake(
    "dx-cropped-wrongly",
    "The wrong part of the padded gradient is kept",
    "The image lies in the middle of the padded array: it starts `pad` entries in, and is as high "
    "and as wide as `x`. Check both ends of both slices.",
    severity="edge",
)


@backward.mistakes(
    empty_slice=EMPTY_AT_PAD_0,
    assigns_empty_slice=EMPTY_AT_PAD_0,
    unit_steps=slips.START_IGNORES_STRIDE,
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    dx_assigned=DX_OVERWRITTEN,
    dw_assigned=DW_OVERWRITTEN,
    db_assigned=DB_OVERWRITTEN,
    uncropped=STILL_PADDED,
    corner_crop=WRONG_CROP,
    square_output=slips.SQUARE_OUTPUT,
    flipped=Mistake(
        "filter-flipped-in-dx",
        "The filter is turned by 180 degrees on its way into `dx`",
        "The turn belongs to another method, which convolves `dout` with the filter. When you add "
        "to each window, every pixel's slope is the very weight that multiplied it.",
        severity="slip",
    ),
    averaged=slips.AVERAGED_OVER_BATCH,
)
def common_slips(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    empty_slice: bool = False,
    assigns_empty_slice: bool = False,
    unit_steps: bool = False,
    rows_only: bool = False,
    dx_assigned: bool = False,
    dw_assigned: bool = False,
    db_assigned: bool = False,
    uncropped: bool = False,
    corner_crop: bool = False,
    square_output: bool = False,
    flipped: bool = False,
    averaged: bool = False,
) -> Gradients:
    big, step = framed(x, pad), 1 if unit_steps else stride
    kh, kw = w.shape[2:]
    kernels = w[:, :, ::-1, ::-1] if flipped else w
    dbig, dw = np.zeros(big.shape), np.zeros(w.shape)
    for i in range(dout.shape[2]):
        for j in range(dout.shape[2 if square_output else 3]):
            top, left = i * step, j if rows_only else j * step
            window = np.s_[:, :, top : top + kh, left : left + kw]
            pixels = big[window]
            delta = dout[:, :, i, j, None, None, None]
            to_pixels, to_weights = delta * kernels, delta * pixels[:, None]
            dbig[window] = to_pixels[:, -1] if dx_assigned else dbig[window] + to_pixels.sum(axis=1)
            dw[:] = to_weights[-1] if dw_assigned else dw + to_weights.sum(axis=0)
    db = dout[-1, :, -1, -1] if db_assigned else dout.sum(axis=(0, 2, 3))
    start = 0 if corner_crop else pad
    dx = dbig if uncropped else dbig[:, :, start : start + x.shape[2], start : start + x.shape[3]]
    if empty_slice:
        dx = dbig[:, :, pad:-pad, pad:-pad]
    if assigns_empty_slice:
        dx = np.zeros(x.shape)
        dx[:] = dbig[:, :, pad:-pad, pad:-pad]
    return (dx, dw / len(x), db / len(x)) if averaged else (dx, dw, db)


@backward.mistakes(
    assigns_empty_slice=EMPTY_AT_PAD_0,
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    columns_only=slips.STRIDE_ON_ONE_AXIS,
    skips_outputs=slips.STRIDE_TWICE,
    corner_swapped=slips.CORNER_SWAPPED,
    width_for_both=slips.SQUARE_OUTPUT,
    one_short=slips.LAST_WINDOWS_SKIPPED,
    over_input=Mistake(
        "loops-over-input-size",
        "The loops run over the image's size instead of the output's",
        "There is one window per entry of `dout`. The image has as many pixels only at stride 1, "
        "and only when the padding happens to keep the size.",
        severity="slip",
    ),
    count_without_pad=Mistake(
        "window-count-ignores-padding",
        "The loops leave out the windows that the padding adds",
        "Every entry of `dout` has a window, so its shape tells you how far to count.",
        severity="edge",
    ),
)
def misplaced_windows(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    assigns_empty_slice: bool = False,
    rows_only: bool = False,
    columns_only: bool = False,
    skips_outputs: bool = False,
    corner_swapped: bool = False,
    width_for_both: bool = False,
    one_short: bool = False,
    over_input: bool = False,
    count_without_pad: bool = False,
) -> Gradients:
    big, (kh, kw) = framed(x, pad), w.shape[2:]
    out_h, out_w = x.shape[2:] if over_input else dout.shape[2:]
    if count_without_pad:
        out_h, out_w = window_count(x.shape[2], kh, stride), window_count(x.shape[3], kw, stride)
    out_h = out_w if width_for_both else out_h
    dbig, dw, db = np.zeros(big.shape), np.zeros(w.shape), np.zeros(len(w))
    for i in range(0, out_h - (1 if one_short else 0), stride if skips_outputs else 1):
        for j in range(0, out_w - (1 if one_short else 0), stride if skips_outputs else 1):
            top = i if columns_only or skips_outputs else i * stride
            left = j if rows_only or skips_outputs else j * stride
            top, left = (left, top) if corner_swapped else (top, left)
            window = np.s_[:, :, top : top + kh, left : left + kw]
            delta = dout[:, :, i, j, None, None, None]
            dbig[window] += (delta * w).sum(axis=1)
            dw += (delta * big[window][:, None]).sum(axis=0)
            db += dout[:, :, i, j].sum(axis=0)
    dx = unframed(dbig, pad)
    if assigns_empty_slice:
        dx[:] = dbig[:, :, pad:-pad, pad:-pad]
    return dx, dw, db
