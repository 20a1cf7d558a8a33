"""Checks of im2col and col2im."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from checks.ideas import add_layout_ideas
from checks.sliding_windows import WHOLE_NUMBERS, all_windows
from checks.small_arrays import distinct
from gradkit.authoring import Call, Exercise, Mistake, Role, call


class Layout(NamedTuple):
    images: tuple[int, int, int, int]
    kh: int
    kw: int
    filters: int = 1
    dtype: str = "float64"

    @property
    def output(self) -> tuple[int, int, int, int]:
        n, _, height, width = self.images
        return n, self.filters, height - self.kh + 1, width - self.kw + 1


ROLES: dict[str, Role] = dict.fromkeys(
    ["one square image", "several channels", "several filters"], "simple"
)
LAYOUTS = {
    "one square image": [
        Layout((1, 1, 3, 3), 2, 2),
        Layout((1, 1, 4, 4), 2, 2),
        Layout((1, 1, 5, 5), 3, 3),
    ],
    "several channels": [
        Layout((1, 2, 4, 4), 3, 3),
        Layout((1, 3, 4, 4), 2, 2),
        Layout((1, 2, 5, 5), 3, 3),
    ],
    "a float32 batch": [
        Layout((2, 2, 4, 4), 2, 2, 3, "float32"),
        Layout((3, 2, 4, 4), 2, 2, 4, "float32"),
        Layout((2, 3, 5, 5), 3, 3, 4, "float32"),
    ],
    "images and windows that are not square": [
        Layout((1, 2, 3, 6), 2, 3, 2),
        Layout((2, 3, 7, 4), 3, 2, 4),
        Layout((2, 4, 4, 7), 2, 3, 3),
    ],
}

CHANNEL_LAST = Mistake(
    "row-ordered-channel-last",
    "Within a row, the channel changes fastest",
    "A row holds the whole window of one channel, then that of the next, because a flattened "
    "(C, KH, KW) filter is in that order. Look at the order of the axes at the reshape.",
    "Windows as rows",
    severity="slip",
)
WINDOW_TRANSPOSED = Mistake(
    "window-read-by-columns",
    "Each window is read column by column",
    "The rows and columns inside the window have changed places. A filter is flattened row by "
    "row, and the window must be too.",
    "Windows as rows",
    severity="slip",
)
WINDOWS_BY_COLUMNS = Mistake(
    "windows-listed-by-columns",
    "The windows are listed down the image first",
    "The table takes the windows in reading order: across first, then down. The axis that counts "
    "a window's row must come before the one that counts its column.",
    "Windows as rows",
    severity="slip",
)
NO_TRANSPOSE = Mistake(
    "channel-axis-not-moved",
    "The channel axis is left in front of the windows' positions",
    "`reshape` only reads the numbers off in order. The axes that choose a row of the table must "
    "come before all that run along it. One channel hides the fault.",
    "Windows as rows",
    severity="slip",
)
FILTER_POSITION_FIRST = Mistake(
    "window-axes-before-position-axes",
    "The axes inside a window come before those that choose the window",
    "Slicing by filter position gives the axes (N, C, KH, KW, OH, OW). Reshaped as they stand, "
    "they put parts of different windows into one row: they must be reordered first.",
    "Windows as rows",
    severity="slip",
)
OVERWRITES = Mistake(
    "overlaps-overwritten",
    "Where windows overlap, one entry replaces the others",
    "A pixel was copied into several windows, and is owed the gradient of every copy. Plain "
    "assignment keeps only the last. So does `+=` with an index array that repeats a pixel.",
    severity="central",
)

to_table = Exercise(
    "im2col",
    section="Windows as rows",
    hints=[
        "First get an array with six axes, and print its shape. Which axis means what?",
        "Three axes choose a row: the image and the window's place. Three run along the row.",
        "Transpose to (N, OH, OW, C, KH, KW). Only then merge the first three and the last three.",
    ],
    needs=["conv_output_size"],
)
from_table = Exercise(
    "col2im",
    section="Rows back to images",
    hints=[
        "A pixel lies in several windows. Its gradient is the sum over all of them.",
        "Reshape cols to (N, OH, OW, C, KH, KW), and loop over the last two axes only.",
        "Filter position (i, j) owns the OH x OW block that starts at pixel (i, j). Put its "
        "entries in the order (N, C, OH, OW), and add them there.",
    ],
    needs=["conv_output_size", "im2col"],
)


def _images(rng: np.random.Generator, layout: Layout) -> Call:
    return call(distinct(rng, *layout.images).astype(layout.dtype), layout.kh, layout.kw)


def _table(rng: np.random.Generator, layout: Layout) -> Call:
    n, _, oh, ow = layout.output
    cols = distinct(rng, n * oh * ow, layout.images[1] * layout.kh * layout.kw)
    return call(cols.astype(layout.dtype), layout.images, layout.kh, layout.kw)


add_layout_ideas(to_table, LAYOUTS, _images, ROLES)
add_layout_ideas(from_table, LAYOUTS, _table, ROLES)


@to_table.variant
def window_by_window(x: np.ndarray, kh: int, kw: int) -> np.ndarray:
    places = np.ndindex(len(x), x.shape[2] - kh + 1, x.shape[3] - kw + 1)
    return np.array([x[n, :, i : i + kh, j : j + kw].flatten() for n, i, j in places])


@to_table.variant
def slice_by_slice(x: np.ndarray, kh: int, kw: int) -> np.ndarray:
    _, c, h, w = x.shape
    slices = [x[:, :, i : h - kh + 1 + i, j : w - kw + 1 + j] for i, j in np.ndindex(kh, kw)]
    return np.moveaxis(np.stack(slices, axis=-1), 1, 3).reshape(-1, c * kh * kw)


@to_table.mistakes(
    channel_last=CHANNEL_LAST,
    window_transposed=WINDOW_TRANSPOSED,
    by_columns=WINDOWS_BY_COLUMNS,
    table_transposed=Mistake(
        "windows-as-columns",
        "Each window is a column of the table, not a row",
        "Some texts do it that way, as the name suggests. In this course rows are samples, and "
        "the windows are the samples of a dense layer.",
        severity="slip",
    ),
    batch_kept=Mistake(
        "one-table-per-image",
        "Each image has a table of its own",
        "The result has three axes. Stack the rows of all the images into one two-dimensional "
        "table, so that a single matrix product serves the whole batch.",
        severity="slip",
    ),
    whole_numbers=WHOLE_NUMBERS,
)
def table_slips(
    x: np.ndarray,
    kh: int,
    kw: int,
    *,
    channel_last: bool = False,
    window_transposed: bool = False,
    by_columns: bool = False,
    table_transposed: bool = False,
    batch_kept: bool = False,
    whole_numbers: bool = False,
) -> np.ndarray:
    six = np.moveaxis(all_windows(x, kh, kw), 1, 3)
    six = six.swapaxes(4, 5) if window_transposed else six
    six = six.swapaxes(1, 2) if by_columns else six
    six = np.moveaxis(six, 3, 5) if channel_last else six
    width = x.shape[1] * kh * kw
    table = six.reshape(len(x), -1, width) if batch_kept else six.reshape(-1, width)
    table = table.astype(int) if whole_numbers else table
    return table.swapaxes(-1, -2) if table_transposed else table


@to_table.mistakes(unmoved=NO_TRANSPOSE, position_last=FILTER_POSITION_FIRST)
def reshaped_too_soon(
    x: np.ndarray, kh: int, kw: int, *, unmoved: bool = False, position_last: bool = False
) -> np.ndarray:
    six = all_windows(x, kh, kw)
    if position_last:
        six = six.transpose(0, 1, 4, 5, 2, 3)
    elif not unmoved:
        six = np.moveaxis(six, 1, 3)
    return six.reshape(-1, x.shape[1] * kh * kw)


@to_table.mistake(
    "strides-assume-four-bytes",
    "The strides assume that every number takes 4 bytes",
    "`as_strided` counts in bytes, and a float64 takes 8. Use the array's own `strides`, or the "
    "safer `sliding_window_view`.",
    severity="edge",
)
def four_byte_strides(x: np.ndarray, kh: int, kw: int) -> np.ndarray:
    n, c, h, w = x.shape
    shape = (n, h - kh + 1, w - kw + 1, c, kh, kw)
    strides = [4 * step for step in (c * h * w, w, 1, h * w, w, 1)]
    return np.lib.stride_tricks.as_strided(x, shape, strides).reshape(-1, c * kh * kw)


@from_table.variant
def add_at(cols: np.ndarray, shape: tuple[int, ...], kh: int, kw: int) -> np.ndarray:
    pixels = np.arange(np.prod(shape)).reshape(shape)
    totals = np.zeros(pixels.size)
    np.add.at(totals, window_by_window(pixels, kh, kw), cols)
    return totals.reshape(shape)


@from_table.mistakes(
    overwrites=OVERWRITES,
    averages=Mistake(
        "overlaps-averaged",
        "Where windows overlap, their entries are averaged",
        "That would undo im2col, but this is its backward pass. A pixel that is used four times "
        "affects the loss four times, so the chain rule sums.",
        severity="slip",
    ),
    channel_last=CHANNEL_LAST,
    window_transposed=WINDOW_TRANSPOSED,
    by_columns=WINDOWS_BY_COLUMNS,
    unmoved=NO_TRANSPOSE,
    position_last=FILTER_POSITION_FIRST,
)
def image_slips(
    cols: np.ndarray,
    shape: tuple[int, ...],
    kh: int,
    kw: int,
    *,
    overwrites: bool = False,
    averages: bool = False,
    channel_last: bool = False,
    window_transposed: bool = False,
    by_columns: bool = False,
    unmoved: bool = False,
    position_last: bool = False,
) -> np.ndarray:
    pixels = np.arange(np.prod(shape)).reshape(shape)
    homes = np.moveaxis(all_windows(pixels, kh, kw), 1, 3)
    if unmoved:
        homes = np.moveaxis(homes, 3, 1)
    elif position_last:
        homes = homes.transpose(0, 3, 4, 5, 1, 2)
    else:
        homes = homes.swapaxes(4, 5) if window_transposed else homes
        homes = homes.swapaxes(1, 2) if by_columns else homes
        homes = np.moveaxis(homes, 3, 5) if channel_last else homes
    totals = np.bincount(homes.ravel(), cols.ravel())
    if overwrites:
        totals[homes.ravel()] = cols.ravel()
    elif averages:
        return (totals / np.bincount(homes.ravel())).reshape(shape)
    return totals.reshape(shape)


@from_table.mistake(*astuple(OVERWRITES))
def overwrites_by_filter_position(
    cols: np.ndarray, shape: tuple[int, ...], kh: int, kw: int
) -> np.ndarray:
    n, c, h, w = shape
    six = cols.reshape(n, h - kh + 1, w - kw + 1, c, kh, kw)
    images = np.zeros(shape)
    for i, j in np.ndindex(kh, kw):
        images[:, :, i : h - kh + 1 + i, j : w - kw + 1 + j] = np.moveaxis(six[..., i, j], 3, 1)
    return images
