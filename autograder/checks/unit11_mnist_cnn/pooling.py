"""Checks of 2x2 pooling without loops. Most of its mistakes are those of unit 9."""

from dataclasses import replace

import numpy as np

from checks.ideas import add_layout_ideas
from checks.sliding_windows import SIDES_SWAPPED
from checks.unit09_pooling import cases
from checks.unit09_pooling.backward_mistakes import EVERY_TIE, NO_UPSTREAM, SPREAD
from checks.unit09_pooling.cases import Layout
from checks.unit09_pooling.forward_mistakes import STARTS_AT_ZERO
from gradkit.authoring import Call, Exercise, Mistake, Role

pool_forward = Exercise(
    "fast_pool_forward",
    section="Pooling without loops",
    hints=[
        "Which slice of x holds the top right corner of every window?",
        "A slice start::2 takes every second entry. Rows and columns can each start at 0 or 1.",
        "np.maximum takes exactly two arrays, so combine the four corners two at a time.",
    ],
    needs=["conv_output_size", "im2col"],
    same_as="max_pool_forward",
)
pool_backward = Exercise(
    "fast_pool_backward",
    section="The pool's backward pass",
    hints=[
        "Pool x again, and compare each of the four corners' slices with the result.",
        "Write each corner's share of dout into the same slice of an array shaped like x.",
        "Keep an array of the windows that have no winner yet, and update it after each corner.",
    ],
    needs=["fast_pool_forward", "col2im", "one_hot"],
    same_as="max_pool_backward",
    derivative=True,
)

_LAYOUTS = {
    "one square image": [Layout(), Layout((6, 6))],
    "a batch that is not square": [
        Layout((4, 6), images=2, channels=3, values="mixed"),
        Layout((8, 4), images=3, channels=2, values="mixed"),
    ],
    "negative values": [Layout((6, 6), values="negative"), Layout(values="negative")],
    "a square batch": [Layout(images=2, channels=3), Layout(images=3, channels=2)],
    **cases.VERY_LOW,
}
_ROLES: dict[str, Role] = {**cases.ROLES, "one square image": "simple"}


def _two_by_two(case: Call) -> Call:
    """A case of unit 9, without its size and stride."""
    return replace(case, args=case.args[:-2])


add_layout_ideas(
    pool_forward, _LAYOUTS, lambda rng, it: _two_by_two(cases.forward_case(rng, it)), _ROLES
)
add_layout_ideas(
    pool_backward,
    _LAYOUTS | cases.NEAR_TIES,
    lambda rng, it: _two_by_two(cases.backward_case(rng, it)),
    _ROLES,
)
pool_backward.idea("tied maxima", hidden=1, role="edge")(
    lambda rng: _two_by_two(cases.tie_case(rng))
)

QUARTERS = Mistake(
    "image-cut-into-quarters",
    "The windows are made of pixels from four different quarters of the image",
    "When a reshape splits an axis, the last of the new axes holds the neighbours. So the axis of "
    "length 2 must come after the one that counts the windows, not before it.",
    severity="slip",
)


def _tiles(x: np.ndarray) -> np.ndarray:
    n, c, h, w = x.shape
    return x.reshape(n, c, h // 2, 2, w // 2, 2)


@pool_forward.variant
def two_axes_at_once(x: np.ndarray) -> np.ndarray:
    return _tiles(x).max(axis=(3, 5))


@pool_forward.mistakes(
    quarters=QUARTERS,
    runs_of_four=Mistake(
        "four-in-a-row",
        "Each window is four pixels in a row, not a 2x2 square",
        "A reshape keeps the reading order, and a window's two rows lie a whole image row apart. "
        "Split the rows and the columns each into pairs.",
        severity="slip",
    ),
    sides_swapped=SIDES_SWAPPED,
    from_zero=STARTS_AT_ZERO,
    averaged=Mistake(
        "average-for-maximum",
        "Each window is averaged",
        "That is average pooling. Max pooling keeps only the window's largest value.",
        severity="central",
    ),
    diagonal=Mistake(
        "only-diagonal-corners",
        "Only the top left and bottom right corners are compared",
        "Rows and columns start at 0 or 1 independently, which makes four slices, not two.",
        severity="slip",
    ),
)
def forward_slips(
    x: np.ndarray,
    *,
    quarters: bool = False,
    runs_of_four: bool = False,
    sides_swapped: bool = False,
    from_zero: bool = False,
    averaged: bool = False,
    diagonal: bool = False,
) -> np.ndarray:
    n, c, h, w = x.swapaxes(2, 3).shape if sides_swapped else x.shape
    if quarters:
        windows = x.reshape(n, c, 2, h // 2, 2, w // 2).transpose(0, 1, 3, 5, 2, 4)
    elif runs_of_four:
        windows = x
    else:
        windows = x.reshape(n, c, h // 2, 2, w // 2, 2).swapaxes(3, 4)
    corners = windows.reshape(n, c, h // 2, w // 2, 4)
    corners = corners[..., ::3] if diagonal else corners
    pooled = corners.mean(axis=4) if averaged else corners.max(axis=4)
    return pooled.clip(0) if from_zero else pooled


@pool_backward.variant
def last_winner(dout: np.ndarray, x: np.ndarray) -> np.ndarray:
    corners = [(1, 1), (1, 0), (0, 1), (0, 0)]
    winner = np.argmax([x[:, :, i::2, j::2] for i, j in corners], axis=0)
    dx = np.zeros_like(x)
    for number, (i, j) in enumerate(corners):
        dx[:, :, i::2, j::2] = np.where(winner == number, dout, 0)
    return dx


@pool_backward.mistakes(
    every_tie=EVERY_TIE,
    no_dout=NO_UPSTREAM,
    to_all=SPREAD,
    tiled=Mistake(
        "gradient-tiled-not-repeated",
        "dout is enlarged by copying the whole array, not each entry",
        "`np.tile` lays whole copies side by side, so a window meets another window's gradient. "
        "Each entry has to cover its own 2x2 square, as `np.repeat` makes it do.",
        severity="slip",
    ),
    corners_swapped=Mistake(
        "corners-swapped",
        "The top right and bottom left corners receive each other's gradients",
        "The slice that you compare and the slice that you write to must be the same. The first "
        "start is the row's, and the second the column's.",
        severity="slip",
    ),
)
def backward_slips(
    dout: np.ndarray,
    x: np.ndarray,
    *,
    every_tie: bool = False,
    no_dout: bool = False,
    to_all: bool = False,
    tiled: bool = False,
    corners_swapped: bool = False,
) -> np.ndarray:
    winners = _tiles(x) == _tiles(x).max(axis=(3, 5), keepdims=True)
    shares = winners / (1 if every_tie else winners.sum(axis=(3, 5), keepdims=True))
    shares = shares.swapaxes(3, 5) if corners_swapped else shares
    enlarged = np.tile(dout, (2, 2)) if tiled else dout.repeat(2, axis=2).repeat(2, axis=3)
    return (np.ones(x.shape) if to_all else shares.reshape(x.shape)) * (1 if no_dout else enlarged)
