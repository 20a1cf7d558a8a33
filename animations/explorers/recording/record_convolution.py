"""Every setting of the controls."""

from itertools import product
from typing import Any

import convolution
from recorded import key, sample_digits, write

KERNELS = {
    "Vertical": [[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]],
    "Horizontal": [[-1, -1, -1], [0, 0, 0], [1, 1, 1]],
    "Diagonal": [[-1, -1, 2], [-1, 2, -1], [2, -1, -1]],
    "Blur": [[1, 1, 1], [1, 1, 1], [1, 1, 1]],
}


def record(work: Any) -> None:
    every = sample_digits()
    digits = {digit: every[digit] for digit in (2, 3, 4, 7)}
    replies = {
        key("slide", digit, name, stride, pad): convolution.slide(
            work, image=digits[digit], kernel=KERNELS[name], stride=stride, pad=pad
        )
        for digit, name, stride, pad in product(digits, KERNELS, (1, 2, 3), (0, 1, 2))
    }
    write(work, "convolution", replies, digits=digits, kernels=KERNELS)
