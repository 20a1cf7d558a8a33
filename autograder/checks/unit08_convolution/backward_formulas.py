"""Known mistakes of `conv2d_backward` that lie in one gradient's own formula."""

from dataclasses import astuple

import numpy as np

from checks import sliding_windows as slips
from checks.sliding_windows import Gradients, all_windows, scattered
from gradkit.authoring import Mistake

from .backward_mistakes import DB_OVERWRITTEN, DW_OVERWRITTEN, DX_OVERWRITTEN, WRONG_CROP
from .cases import backward
from .steps import filter_gradient, filter_windows, framed, pixel_gradient, unframed

NO_UPSTREAM = Mistake(
    "dout-left-out",
    "A gradient is not multiplied by `dout`",
    "The window and the filter are only the local slopes of one output. The chain rule weights "
    "each by how much that output matters to the loss, which is its entry of `dout`.",
    severity="slip",
)
DB_AXES = Mistake(
    "db-over-wrong-axes",
    "`dout` is summed over the wrong axes for `db`",
    "There is one bias per filter, so only the filter axis of `dout` may remain. The bias is used "
    "in every image, row and column.",
    severity="slip",
)
DB_AVERAGED = Mistake(
    "db-averaged",
    "`db` is an average instead of a sum",
    "Raising a bias raises every output of its map, and the effects on the loss add up. The mean "
    "over the batch is already inside `dout`.",
    severity="slip",
)
NOT_ZEROS = Mistake(
    "gradient-starts-from-values",
    "A gradient starts from the array's own values instead of zeros",
    "A gradient is a sum of contributions and nothing else. Padding or copying an input gives the "
    "right shape, but its values then stay in the result.",
    severity="slip",
)


@backward.mistakes(
    dx_without_dout=NO_UPSTREAM,
    dx_from_x=NOT_ZEROS,
    last_filter=DX_OVERWRITTEN,
    dx_averaged=slips.AVERAGED_OVER_BATCH,
    unit_steps=slips.START_IGNORES_STRIDE,
    own_window=Mistake(
        "dx-uses-pixels",
        "`dx` is built from the window instead of the filter",
        "An output is a sum of pixels times weights. Its slope with respect to a pixel is the "
        "weight, not the pixel itself.",
        severity="slip",
    ),
)
def wrong_pixel_gradient(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    dx_without_dout: bool = False,
    dx_from_x: bool = False,
    last_filter: bool = False,
    dx_averaged: bool = False,
    unit_steps: bool = False,
    own_window: bool = False,
) -> Gradients:
    delta = np.ones(dout.shape) if dx_without_dout else dout
    by_filter = np.einsum("nfij,fcuv->fncijuv", delta, w)
    if own_window:
        by_filter = np.einsum("nfij,ncijuv->fncijuv", delta, filter_windows(x, w, stride, pad))
    pieces = by_filter[-1] if last_filter else by_filter.sum(axis=0)
    dx = unframed(scattered(pieces, framed(x, pad), 1 if unit_steps else stride), pad)
    dx = (dx + x if dx_from_x else dx) / (len(x) if dx_averaged else 1)
    return dx, filter_gradient(dout, x, w, stride, pad), dout.sum(axis=(0, 2, 3))


@backward.mistakes(
    fixed_crop=WRONG_CROP,
    short_crop=WRONG_CROP,
    front_only=WRONG_CROP,
    square_crop=WRONG_CROP,
    assigned=DX_OVERWRITTEN,
)
def wrong_way_back(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    fixed_crop: bool = False,
    short_crop: bool = False,
    front_only: bool = False,
    square_crop: bool = False,
    assigned: bool = False,
) -> Gradients:
    pieces = np.einsum("nfij,fcuv->ncijuv", dout, w)
    dbig = scattered(pieces, framed(x, pad), stride)
    (height, width), (kh, kw) = x.shape[2:], w.shape[2:]
    if assigned:
        for i, j in np.ndindex(dout.shape[2:]):
            top, left = i * stride, j * stride
            dbig[:, :, top : top + kh, left : left + kw] = pieces[:, :, i, j]
    dx = dbig[:, :, pad : pad + height, pad : pad + (height if square_crop else width)]
    dx = dbig[:, :, 1:-1, 1:-1] if fixed_crop else dx
    dx = dbig[:, :, pad:height, pad:width] if short_crop else dx
    dx = dbig[:, :, pad:, pad:] if front_only else dx
    return dx, filter_gradient(dout, x, w, stride, pad), dout.sum(axis=(0, 2, 3))


@backward.mistakes(
    not_spread=Mistake(
        "dout-not-spread-by-stride",
        "`dout` is convolved as if the stride were 1",
        "Neighbouring entries of `dout` come from windows that lie a stride apart. To get `dx` by "
        "a convolution, they must first be moved that far apart, with zeros between them.",
        severity="edge",
    ),
    too_small=Mistake(
        "dx-misses-unused-edge",
        "`dx` ends where the last window ends",
        "When the stride leaves pixels at the edge unused, they still belong to `x`. Their "
        "gradient is 0, and `dx` must have the shape of `x`.",
        severity="edge",
    ),
)
def full_convolution(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    not_spread: bool = False,
    too_small: bool = False,
) -> Gradients:
    step, (kh, kw) = 1 if not_spread else stride, w.shape[2:]
    spread = np.zeros((*dout.shape[:2], *((side - 1) * step + 1 for side in dout.shape[2:])))
    spread[:, :, ::step, ::step] = dout
    used_h, used_w = ((side - 1) * stride for side in dout.shape[2:])
    rest_h = 0 if too_small else x.shape[2] + 2 * pad - kh - used_h
    rest_w = 0 if too_small else x.shape[3] + 2 * pad - kw - used_w
    spread = np.pad(spread, ((0, 0), (0, 0), (kh - 1, kh - 1 + rest_h), (kw - 1, kw - 1 + rest_w)))
    dbig = np.einsum("nfijuv,fcuv->ncij", all_windows(spread, kh, kw), w[:, :, ::-1, ::-1])
    return unframed(dbig, pad), filter_gradient(dout, x, w, stride, pad), dout.sum(axis=(0, 2, 3))


@backward.mistakes(
    dw_without_dout=NO_UPSTREAM,
    dw_from_w=NOT_ZEROS,
    last_image=DW_OVERWRITTEN,
    last_position=DW_OVERWRITTEN,
    dw_averaged=slips.AVERAGED_OVER_BATCH,
    unit_steps=slips.START_IGNORES_STRIDE,
    flipped=Mistake(
        "dw-flipped",
        "`dw` is turned by 180 degrees",
        "The forward pass does not turn the filter, so a weight's slope is the pixel directly "
        "beneath it.",
        severity="slip",
    ),
    per_position=Mistake(
        "dw-averaged-over-positions",
        "`dw` is averaged over the output's positions",
        "A shared weight changes every output that uses it, and the effects on the loss add up.",
        severity="slip",
    ),
)
def wrong_filter_gradient(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    dw_without_dout: bool = False,
    dw_from_w: bool = False,
    last_image: bool = False,
    last_position: bool = False,
    dw_averaged: bool = False,
    unit_steps: bool = False,
    flipped: bool = False,
    per_position: bool = False,
) -> Gradients:
    big, step = framed(x, pad), 1 if unit_steps else stride
    reach_h, reach_w = (step * side for side in dout.shape[2:])
    delta = np.ones(dout.shape) if dw_without_dout else dout
    dw = w.copy() if dw_from_w else np.zeros(w.shape)
    for u, v in np.ndindex(w.shape[2:]):
        terms = delta[:, :, None] * big[:, None, :, u : u + reach_h : step, v : v + reach_w : step]
        terms = terms[-1:] if last_image else terms
        terms = terms[..., -1:, -1:] if last_position else terms
        dw[:, :, u, v] += terms.sum(axis=(0, 3, 4))
    dw /= (len(x) if dw_averaged else 1) * (dout[0, 0].size if per_position else 1)
    dw = dw[:, :, ::-1, ::-1] if flipped else dw
    return pixel_gradient(dout, x, w, stride, pad), dw, dout.sum(axis=(0, 2, 3))


@backward.mistakes(
    batch_only=DB_AXES,
    positions_only=DB_AXES,
    everything=DB_AXES,
    channels_last=DB_AXES,
    mean=DB_AVERAGED,
    db_averaged=slips.AVERAGED_OVER_BATCH,
    last_image=DB_OVERWRITTEN,
    counts=NO_UPSTREAM,
    per_channel=Mistake(
        "db-once-per-channel",
        "`dout` is added to `db` once for every input channel",
        "The forward pass adds the bias once per output, so each entry of `dout` counts once. "
        "Inside the loop over channels it is counted C times.",
        severity="slip",
    ),
    kept_axes=Mistake(
        "db-keeps-axes",
        "`db` has the right values, but extra axes of length 1",
        "A gradient has the shape of its parameter, and `b` is (F,). Any other shape would "
        "broadcast in the update, and change the shape of the bias.",
        severity="slip",
    ),
)
def wrong_bias_gradient(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    stride: int = 1,
    pad: int = 0,
    *,
    batch_only: bool = False,
    positions_only: bool = False,
    everything: bool = False,
    channels_last: bool = False,
    mean: bool = False,
    db_averaged: bool = False,
    last_image: bool = False,
    counts: bool = False,
    per_channel: bool = False,
    kept_axes: bool = False,
) -> Gradients:
    delta = np.ones(dout.shape) if counts else dout[-1:] if last_image else dout
    axes: tuple[int, ...] = (0,) if batch_only else (2, 3) if positions_only else (0, 2, 3)
    axes = (0, 1, 2, 3) if everything else (0, 1, 2) if channels_last else axes
    db = (np.mean if mean else np.sum)(delta, axis=axes, keepdims=kept_axes)
    db = db * (x.shape[1] if per_channel else 1) / (len(x) if db_averaged else 1)
    return pixel_gradient(dout, x, w, stride, pad), filter_gradient(dout, x, w, stride, pad), db


@backward.mistake(*astuple(slips.FIRST_IMAGE_ONLY))
def stops_after_one_image(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0
) -> Gradients:
    seen = dout * (np.arange(len(x)) == 0)[:, None, None, None]
    dx, dw = pixel_gradient(seen, x, w, stride, pad), filter_gradient(seen, x, w, stride, pad)
    return dx, dw, seen.sum(axis=(0, 2, 3))
