"""From feature maps to rows."""

import numpy as np

from checks.ideas import add_layout_ideas
from checks.small_arrays import distinct
from gradkit.authoring import Exercise, Mistake, call

flatten = Exercise(
    "flatten",
    section="From feature maps to a dense layer",
    hints=[
        "No value changes, and NumPy already stores them in the order that you need.",
        "`reshape` gives the same entries a new shape, and works out one length that you give as "
        "-1. Which axis must stay as it is?",
    ],
)

add_layout_ideas(
    flatten,
    {
        "one image": [(1, 1, 2, 2), (1, 1, 3, 3)],
        "several images": [(3, 1, 2, 2), (2, 1, 3, 3), (4, 1, 2, 2)],
        "several channels": [(1, 2, 3, 3), (1, 3, 2, 2)],
        "a batch of non-square maps": [(2, 3, 2, 4), (3, 2, 4, 3)],
    },
    lambda rng, shape: call(distinct(rng, *shape)),
    {"one image": "simple"},
)


@flatten.mistakes(
    one_line=Mistake(
        "batch-flattened-too",
        "The whole batch becomes one long vector",
        "A dense layer needs one row per image, so the first axis has to stay.",
        severity="slip",
    ),
    row_per_channel=Mistake(
        "one-row-per-channel",
        "Each channel becomes a row of its own",
        "All the channels of an image describe the same sample, so they share one row.",
        severity="slip",
    ),
    keeps_channels=Mistake(
        "channel-axis-kept",
        "Only the rows and columns are merged",
        "A dense layer takes two axes, samples and features. The channels are features too.",
        severity="slip",
    ),
    samples_in_columns=Mistake(
        "batch-axis-last",
        "The batch is reshaped to N columns instead of N rows",
        "Rows are samples. The other shape also mixes the images, as `reshape` fills row by row.",
        severity="slip",
    ),
    channels_last=Mistake(
        "channels-interleaved",
        "The channels are interleaved, pixel by pixel",
        "A row holds all of the first channel before any of the second. No axis needs moving.",
        severity="slip",
    ),
)
def wrongly_reshaped(
    x: np.ndarray,
    *,
    one_line: bool = False,
    row_per_channel: bool = False,
    keeps_channels: bool = False,
    samples_in_columns: bool = False,
    channels_last: bool = False,
) -> np.ndarray:
    n, c, h, w = x.shape
    x = x.transpose(0, 2, 3, 1) if channels_last else x
    if one_line:
        return x.flatten()
    if keeps_channels:
        return x.reshape(n, c, h * w)
    return x.reshape((-1, n) if samples_in_columns else (-1, h * w) if row_per_channel else (n, -1))


@flatten.variant
def stacked_rows(x: np.ndarray) -> np.ndarray:
    return np.array([image.ravel() for image in x])
