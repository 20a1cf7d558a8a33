"""What the checks of convolution and pooling share: right steps, and slips of geometry."""

import numpy as np

from gradkit.authoring import Mistake

Gradients = tuple[np.ndarray, np.ndarray, np.ndarray]


def window_count(side: int, window: int, stride: int) -> int:
    return (side - window) // stride + 1


def all_windows(x: np.ndarray, kh: int, kw: int, stride: int = 1) -> np.ndarray:
    """A view (N, C, OH, OW, KH, KW)."""
    view = np.lib.stride_tricks.sliding_window_view(x, (kh, kw), axis=(-2, -1))
    return view[:, :, ::stride, ::stride]


def scattered(pieces: np.ndarray, x: np.ndarray, stride: int) -> np.ndarray:
    """Add the windows' gradients (N, C, OH, OW, KH, KW) into an array shaped like `x`."""
    total = np.zeros(x.shape)
    out_h, out_w = pieces.shape[2:4]
    for u, v in np.ndindex(pieces.shape[4:]):
        rows, cols = slice(u, u + out_h * stride, stride), slice(v, v + out_w * stride, stride)
        total[:, :, rows, cols] += pieces[..., u, v]
    return total


START_IGNORES_STRIDE = Mistake(
    "window-start-ignores-stride",
    "Each window starts one pixel after the last, whatever the stride",
    "The output index counts steps, not pixels. Used as a pixel position, it crowds all the "
    "windows into the top left of the image. How many pixels do i steps cover?",
    severity="slip",
)
STRIDE_ON_ONE_AXIS = Mistake(
    "stride-on-one-axis",
    "The stride moves the window in one direction only",
    "In the other direction your window advances by a single pixel. The stride applies both "
    "across and down, so the first row and the first column are found in the same way.",
    severity="slip",
)
STRIDE_TWICE = Mistake(
    "stride-applied-twice",
    "The loops skip output positions in steps of the stride",
    "The stride spaces the windows in the input. The output has no gaps: every one of its "
    "positions has a window. Decide whether your loop counts outputs or pixels, and convert.",
    severity="slip",
)
NO_FIRST_WINDOW = Mistake(
    "output-size-one-short",
    "The count of windows is one too small",
    "Dividing the spare pixels by the stride counts the moves that the window makes. It also "
    "stands somewhere before its first move, like the first post of a fence.",
    severity="slip",
)
ROUNDS_UP = Mistake(
    "output-size-rounded-up",
    "A last window that does not fit is counted",
    "When the stride does not divide the spare pixels, the last step would push the window over "
    "the edge. That step is not taken, so the division must round down.",
    severity="edge",
)
ONE_INSIDE_DIVISION = Mistake(
    "output-size-one-inside-division",
    "The first window is added before dividing by the stride",
    "Only the spare pixels are shared out in steps. The first window needs no step, so it counts "
    "in full, after the division. At stride 1 the two orders happen to agree.",
    severity="slip",
)
LAST_WINDOWS_SKIPPED = Mistake(
    "last-windows-skipped",
    "The last row and column of `dout` are never used",
    "Your loops stop one window early. Every entry of `dout` has a window, so its shape tells "
    "you how far to count.",
    severity="slip",
)
SQUARE_OUTPUT = Mistake(
    "assumes-square-output",
    "One count of windows serves for both height and width",
    "That holds only for square images and windows. Rows and columns each need their own count, "
    "from their own sizes: check the output's shape and the range of each loop.",
    severity="edge",
)
SIDES_SWAPPED = Mistake(
    "height-and-width-swapped",
    "The image's height and width are swapped",
    "Images are (N, C, H, W): axis 2 counts rows and axis 3 counts columns. A square image hides "
    "the swap, but any other gets the wrong number of windows in both directions.",
    severity="edge",
)
CORNER_SWAPPED = Mistake(
    "window-row-and-column-swapped",
    "The window's row comes from the output's column, and the reverse",
    "Output (i, j) is paired with the window that belongs to (j, i). In an image the first of the "
    "two indices goes down and the second goes across, unlike x and y in a chart.",
    severity="slip",
)
FIRST_IMAGE_ONLY = Mistake(
    "first-image-only",
    "Only the first image of the batch is processed",
    "The rest of the result keeps its starting zeros. Look for a `return` that is indented into "
    "the loop over images, or for an index 0 where the image's number belongs.",
    severity="slip",
)
FIRST_WINDOW_ONLY = Mistake(
    "returns-after-first-window",
    "The function returns after the first window",
    "A `return` inside a loop ends the whole function on the loop's first round, so the other "
    "windows are never visited. Check its indentation.",
    severity="slip",
)
WHOLE_NUMBERS = Mistake(
    "integer-result",
    "The result is stored in an array of integers",
    "An integer array silently cuts off the fraction of whatever is put into it. The array that "
    "collects your results needs a floating-point type.",
    severity="slip",
)
AVERAGED_OVER_BATCH = Mistake(
    "gradient-divided-by-batch",
    "A gradient is divided by the number of images",
    "The loss is already a mean over the batch, so `dout` arrives with the factor 1/N inside it. "
    "A layer only adds contributions up; dividing again shrinks them twice.",
    severity="slip",
)
