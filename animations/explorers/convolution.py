"""The learner's convolution, on one digit."""

import numpy as np
from answers import Answers, Shown, view
from feature_map import as_batch, show_map

Rows = list[list[float]]


@view
def slide(
    answers: Answers,
    shown: Shown,
    image: Rows,
    kernel: Rows,
    stride: int,
    pad: int,
    expected: Rows | None = None,
) -> None:
    (convolve,) = answers.need("conv2d_forward").values()
    result = convolve(as_batch(image), as_batch(kernel), np.zeros(1), stride, pad)
    show_map(shown, result, "conv2d_forward", expected)
