"""The inputs on which `judge/differences.py` tells an estimated derivative from a formula."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gradkit.judge.compare import arrays_in

_SPACING = 2.0**-44  # a few hundred times the last digit of a double
_MAGNIFICATION = 2.0**40  # a power of two, so that it changes no digit


def neighbours(arguments: list[Any]) -> list[list[Any]]:
    """Six equally spaced inputs close to these. Round values would hide an estimate's errors."""

    def neighbour(steps: int) -> list[Any]:
        rng = np.random.default_rng(0)

        def move(array: np.ndarray) -> np.ndarray:
            size, direction = rng.uniform(0.99, 1, array.shape), rng.uniform(0.5, 1, array.shape)
            return array * size + steps * _SPACING * array * direction

        return _changed(arguments, move)

    return [neighbour(steps) for steps in range(6)]


def magnified(arguments: list[Any], reference: Callable[[list[Any]], Any]) -> list[list[Any]]:
    """The arguments with one array made huge, if part of the result then stays the same."""
    before = list(arrays_in(reference(arguments)))
    for position, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray) and argument.dtype == float:
            huge = [*arguments[:position], argument * _MAGNIFICATION, *arguments[position + 1 :]]
            after = list(arrays_in(reference(huge)))
            is_same = [a.any() and np.array_equal(a, b) for a, b in zip(before, after, strict=True)]
            if any(is_same) and all(np.isfinite(array).all() for array in after):
                return [huge]
    return []


def _changed(value: Any, change: Callable[[np.ndarray], np.ndarray]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_changed(item, change) for item in value)
    return change(value) if isinstance(value, np.ndarray) and value.dtype == float else value
