"""Checks for unit 3. Some modules only add to the exercises, as they are imported."""

from . import softmax_cross_entropy_mistakes
from .binary_cross_entropy import BINARY_CROSS_ENTROPY
from .cross_entropy import CROSS_ENTROPY
from .one_hot import ONE_HOT
from .regression import ABSOLUTE_ERROR, HUBER_LOSS, SQUARED_ERROR
from .softmax_cross_entropy import SOFTMAX_CROSS_ENTROPY

__all__ = [
    "ABSOLUTE_ERROR",
    "BINARY_CROSS_ENTROPY",
    "CROSS_ENTROPY",
    "HUBER_LOSS",
    "ONE_HOT",
    "SOFTMAX_CROSS_ENTROPY",
    "SQUARED_ERROR",
    "softmax_cross_entropy_mistakes",
]
