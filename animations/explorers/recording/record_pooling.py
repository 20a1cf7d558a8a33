"""Every setting of the controls."""

from itertools import product
from typing import Any

import pooling
from recorded import key, sample_digits, write


def record(work: Any) -> None:
    every = sample_digits()
    digits = {digit: every[digit] for digit in (2, 3, 4, 7)}
    replies = {
        key("slide", digit, size, stride): pooling.slide(
            work, image=digits[digit], size=size, stride=stride
        )
        for digit, size, stride in product(digits, (2, 3, 4), (1, 2, 3, 4))
    }
    write(work, "pooling", replies, digits=digits)
