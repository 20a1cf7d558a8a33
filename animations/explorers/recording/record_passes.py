"""Every setting of the three controls."""

from itertools import product
from typing import Any

import numpy as np
import passes
from recorded import key, write


def record(work: Any) -> None:
    replies = {}
    for x1, x2 in product(range(-2, 3), repeat=2):
        replies[key("forward", x1, x2)] = passes.forward(work, x1=x1, x2=x2)
        for y in (0, 1):
            replies[key("backward", x1, x2, y)] = passes.backward(work, x1=x1, x2=x2, target=y)
    weights = {
        f"{name}{list(index)}": value
        for name, values in passes.WEIGHTS.items()
        for index, value in np.ndenumerate(values)
    }
    write(work, "passes", replies, weights=weights)
