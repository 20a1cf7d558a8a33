"""What the convolution and the pooling explorers show of a layer's result."""

from typing import Any

import numpy as np
from answers import Shown, Unusable, numbers

_LONGEST_SIDE = 100


def as_batch(rows: list[list[float]]) -> np.ndarray:
    return np.array([[rows]], float)


def show_map(shown: Shown, result: Any, function: str, expected: list[list[float]] | None) -> None:
    """Whatever its size. `expected` is the recorded map, and is absent while that is being made."""
    array = numbers(result, f"The result of `{function}`")
    right = array if expected is None else as_batch(expected)
    if array.ndim >= 2 and array.size and max(array.shape) <= _LONGEST_SIDE:
        plane = np.squeeze(array) if np.squeeze(array).ndim == 2 else array
        shown["map"] = plane.reshape(-1, *plane.shape[-2:])[0].round(2)
    numbers(array, f"The result of `{function}`", right.shape)
    wrong = np.argwhere(~np.isclose(array[0, 0], right[0, 0], rtol=0, atol=0.006))
    if len(wrong):
        shown["wrong"] = wrong
        raise Unusable(f"{len(wrong)} of the {array.size} outputs differ from the recorded ones.")
