"""Checks for unit 3."""

from checks.unit03_losses.binary_cross_entropy import BINARY_CROSS_ENTROPY
from checks.unit03_losses.cross_entropy import CROSS_ENTROPY
from checks.unit03_losses.one_hot import ONE_HOT
from checks.unit03_losses.regression import ABSOLUTE_ERROR, HUBER_LOSS, SQUARED_ERROR
from checks.unit03_losses.softmax_cross_entropy_mistakes import SOFTMAX_CROSS_ENTROPY

__all__ = [
    "ABSOLUTE_ERROR",
    "BINARY_CROSS_ENTROPY",
    "CROSS_ENTROPY",
    "HUBER_LOSS",
    "ONE_HOT",
    "SOFTMAX_CROSS_ENTROPY",
    "SQUARED_ERROR",
]
