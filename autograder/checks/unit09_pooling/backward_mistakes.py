"""Known mistakes of `max_pool_backward`."""

import numpy as np

from checks import sliding_windows as slips
from checks.sliding_windows import all_windows, scattered
from gradkit.authoring import Mistake

from . import forward_mistakes as shared
from .cases import backward

EVERY_TIE = Mistake(
    "every-tie-gets-full-gradient",
    "Every tied maximum receives the window's whole gradient",
    "Comparing a window with its maximum marks all the winners, so the gradient is multiplied by "
    "their number. A window passes its gradient on once: to one winner, or in equal shares. "
    "If you do divide, check the count: arrays of True and False added with `+` never exceed 1.",
    severity="edge",
)
OVERWRITES = Mistake(
    "overlap-overwritten",
    "A window's gradient replaces what earlier windows left in `dx`",
    "When windows overlap, one pixel can win several of them, and the chain rule adds those "
    "paths. An assignment keeps only the last, and so does `+=` with a list of repeated indices.",
    severity="edge",
)
NOT_ZEROS = Mistake(
    "gradient-starts-from-values",
    "`dx` starts as a copy of `x` instead of zeros",
    "A pixel that wins no window does not affect the loss, so its gradient is 0.",
    severity="slip",
)
NO_UPSTREAM = Mistake(
    "dout-left-out",
    "Each winner receives 1 instead of its window's entry of `dout`",
    "1 is only the local slope of the maximum. The chain rule multiplies it by the gradient that "
    "arrives from above.",
    severity="central",
)


def first_winner(window: np.ndarray) -> np.ndarray:
    """A mask of the first largest entry over the last two axes."""
    flat = window.reshape(*window.shape[:-2], -1)
    return (np.arange(flat.shape[-1]) == flat.argmax(axis=-1)[..., None]).reshape(window.shape)


@backward.mistakes(
    every_tie=EVERY_TIE,
    window_assigned=OVERWRITES,
    winner_assigned=OVERWRITES,
    unit_steps=slips.START_IGNORES_STRIDE,
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    window_is_stride=shared.WINDOW_IS_STRIDE,
    steps_by_size=shared.STEPS_BY_SIZE,
    square_output=slips.SQUARE_OUTPUT,
    all_channels=shared.ACROSS_CHANNELS,
    all_images=shared.ACROSS_IMAGES,
    no_dout=NO_UPSTREAM,
    times_value=Mistake(
        "gradient-times-maximum",
        "The gradient is multiplied by the winner's value",
        "The output equals the winner, so its slope with respect to the winner is 1, however "
        "large the winner is. `x` decides only where the gradient goes.",
        severity="slip",
    ),
    first_image=slips.FIRST_IMAGE_ONLY,
    from_x=NOT_ZEROS,
)
def common_slips(
    dout: np.ndarray,
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    every_tie: bool = False,
    window_assigned: bool = False,
    winner_assigned: bool = False,
    unit_steps: bool = False,
    rows_only: bool = False,
    window_is_stride: bool = False,
    steps_by_size: bool = False,
    square_output: bool = False,
    all_channels: bool = False,
    all_images: bool = False,
    no_dout: bool = False,
    times_value: bool = False,
    first_image: bool = False,
    from_x: bool = False,
) -> np.ndarray:
    step = 1 if unit_steps else size if steps_by_size else stride
    reach = stride if window_is_stride else size
    axes = ((0,) if all_images else ()) + ((1,) if all_channels else ()) + (2, 3)
    dx = x.copy() if from_x else np.zeros(x.shape)
    for i in range(dout.shape[2]):
        for j in range(dout.shape[2 if square_output else 3]):
            top, left = i * step, j if rows_only else j * step
            at = np.s_[:, :, top : top + reach, left : left + reach]
            mask = x[at] == x[at].max(axis=axes, keepdims=True)
            mask = mask if every_tie else mask & first_winner(x[at])
            piece = mask * (1 if no_dout else dout[:, :, i, j, None, None])
            piece = piece * x[at] if times_value else piece
            earlier = dx[at] * ~mask if winner_assigned else dx[at]
            dx[at] = piece if window_assigned else earlier + piece
    if first_image:
        dx[1:] = 0
    return dx


@backward.mistakes(
    every_tie=EVERY_TIE,
    window_assigned=OVERWRITES,
    rows_only=slips.STRIDE_ON_ONE_AXIS,
    columns_only=slips.STRIDE_ON_ONE_AXIS,
    skips_outputs=slips.STRIDE_TWICE,
    corner_swapped=slips.CORNER_SWAPPED,
    width_for_both=slips.SQUARE_OUTPUT,
    fixed_window=shared.FIXED_WINDOW,
    short_window=shared.SHORT_WINDOW,
    count_by_stride=shared.COUNT_BY_STRIDE,
    one_short=slips.LAST_WINDOWS_SKIPPED,
)
def misplaced_windows(
    dout: np.ndarray,
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    every_tie: bool = False,
    window_assigned: bool = False,
    rows_only: bool = False,
    columns_only: bool = False,
    skips_outputs: bool = False,
    corner_swapped: bool = False,
    width_for_both: bool = False,
    fixed_window: bool = False,
    short_window: bool = False,
    count_by_stride: bool = False,
    one_short: bool = False,
) -> np.ndarray:
    counts = [count - 1 if one_short else count for count in dout.shape[2:]]
    counts = [side // stride for side in x.shape[2:]] if count_by_stride else counts
    out_h, out_w = counts
    reach = 2 if fixed_window else size - 1 if short_window else size
    dx = np.zeros(x.shape)
    for i in range(0, out_w if width_for_both else out_h, stride if skips_outputs else 1):
        for j in range(0, out_w, stride if skips_outputs else 1):
            delta = dout[:, :, i, j, None, None]
            top = i if columns_only or skips_outputs else i * stride
            left = j if rows_only or skips_outputs else j * stride
            top, left = (left, top) if corner_swapped else (top, left)
            at = np.s_[:, :, top : top + reach, left : left + reach]
            ties = x[at] == x[at].max(axis=(2, 3), keepdims=True)
            piece = (ties if every_tie else first_winner(x[at])) * delta
            dx[at] = piece if window_assigned else dx[at] + piece
    return dx


WRONG_UNRAVEL = Mistake(
    "argmax-unravelled-wrongly",
    "The flat position of the maximum is turned into the wrong row and column",
    "`argmax` counts through the window row by row. The row is the number of whole rows passed, "
    "and the column is the remainder, both by the width of the window itself.",
    severity="slip",
)


@backward.mistakes(
    assigned=OVERWRITES,
    swapped=WRONG_UNRAVEL,
    by_image_width=WRONG_UNRAVEL,
    no_corner=Mistake(
        "winner-not-offset",
        "The winner's place in its window is used as its place in the image",
        "All the gradients pile up in the image's top left corner. `argmax` counts from the "
        "window's own corner, so that corner's row and column have to be added.",
        severity="slip",
    ),
    corner_without_stride=slips.START_IGNORES_STRIDE,
    from_zero=shared.STARTS_AT_ZERO,
    first_window=slips.FIRST_WINDOW_ONLY,
    separately=Mistake(
        "row-and-column-found-apart",
        "The winner's row and column are found separately",
        "In a tie, the first winning row and the first winning column can belong to different "
        "winners, and then they meet at a loser. Find one position, and split that.",
        severity="edge",
    ),
)
def misplaced_winner(
    dout: np.ndarray,
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    assigned: bool = False,
    swapped: bool = False,
    by_image_width: bool = False,
    no_corner: bool = False,
    corner_without_stride: bool = False,
    from_zero: bool = False,
    first_window: bool = False,
    separately: bool = False,
) -> np.ndarray:
    dx = np.zeros(x.shape)
    width = x.shape[3] if by_image_width else size
    step = 0 if no_corner else 1 if corner_without_stride else stride
    for (n, c, i, j), delta in np.ndenumerate(dout):
        window = x[n, c, i * stride : i * stride + size, j * stride : j * stride + size]
        u, v = divmod(0 if from_zero and window.max() <= 0 else int(window.argmax()), width)
        if separately:
            u, v = window.max(axis=1).argmax(), window.max(axis=0).argmax()
        u, v = (v, u) if swapped else (u, v)
        place = (n, c, i * step + u, j * step + v)
        dx[place] = delta if assigned else dx[place] + delta
        if first_window:
            return dx
    return dx


SPREAD = Mistake(
    "gradient-spread-over-window",
    "The gradient goes to every pixel of the window",
    "A small change in a loser does not move the maximum, so a loser's gradient is 0. Sharing "
    "among all the pixels belongs to average pooling.",
    severity="central",
)


@backward.mistakes(
    every_tie=EVERY_TIE,
    to_all=SPREAD,
    averaged=SPREAD,
    smallest=shared.SMALLEST,
    by_magnitude=shared.BY_MAGNITUDE,
    by_batch=slips.AVERAGED_OVER_BATCH,
    by_area=Mistake(
        "gradient-divided-by-window",
        "The winner's gradient is divided by the size of the window",
        "The winner alone makes the output, so it receives all of the gradient. Dividing by the "
        "number of pixels belongs to average pooling.",
        severity="slip",
    ),
    value_routed=Mistake(
        "maximum-for-gradient",
        "Each winner receives its own value instead of the gradient",
        "`x` decides only where the gradient goes. What goes there is the window's entry of "
        "`dout`.",
        severity="central",
    ),
    positive_only=Mistake(
        "negative-winners-ignored",
        "A window passes on no gradient unless its maximum is positive",
        "The largest value wins even when it is negative or 0. Blocking those is ReLU's job, in "
        "a step of its own.",
        severity="edge",
    ),
    whole_numbers=slips.WHOLE_NUMBERS,
    too_small=Mistake(
        "dx-misses-unused-edge",
        "`dx` ends where the last window ends",
        "The pixels of a dropped window still belong to `x`. Their gradient is 0, and `dx` must "
        "have the shape of `x`.",
        severity="edge",
    ),
)
def wrong_amounts(
    dout: np.ndarray,
    x: np.ndarray,
    size: int = 2,
    stride: int = 2,
    *,
    every_tie: bool = False,
    to_all: bool = False,
    averaged: bool = False,
    smallest: bool = False,
    by_magnitude: bool = False,
    by_batch: bool = False,
    by_area: bool = False,
    value_routed: bool = False,
    positive_only: bool = False,
    whole_numbers: bool = False,
    too_small: bool = False,
) -> np.ndarray:
    windows = all_windows(x, size, size, stride)
    ranks = -windows if smallest else np.abs(windows) if by_magnitude else windows
    mask = ranks == ranks.max(axis=(4, 5), keepdims=True) if every_tie else first_winner(ranks)
    mask = np.ones(mask.shape) if to_all or averaged else mask
    mask = mask * (windows > 0) if positive_only else mask
    pieces = mask * (windows if value_routed else dout[..., None, None])
    if too_small:
        x = x[:, :, : (dout.shape[2] - 1) * stride + size, : (dout.shape[3] - 1) * stride + size]
    dx = scattered(pieces.astype(int) if whole_numbers else pieces, x, stride)
    dx /= (size**2 if averaged or by_area else 1) * (len(x) if by_batch else 1)
    return dx


@backward.mistake(
    "winner-searched-in-whole-image",
    "The gradient goes to every pixel of the image that equals the window's maximum",
    "The same value can occur in other windows, where it may not even win. Look for the winner "
    "inside its own window only.",
    severity="edge",
)
def matched_by_value(dout: np.ndarray, x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    maxima = all_windows(x, size, size, stride).max(axis=(4, 5))
    return np.einsum("ncij,ncijhw->nchw", dout, x[:, :, None, None] == maxima[..., None, None])
