"""Checks for unit 5. Some modules only add to the exercises, as they are imported."""

from . import adam_corrections, adam_updates
from .adam import adam_step
from .batches import minibatches
from .descent import gradient_descent, gradient_step, step_decay
from .momentum import momentum_step

__all__ = [
    "adam_corrections",
    "adam_step",
    "adam_updates",
    "gradient_descent",
    "gradient_step",
    "minibatches",
    "momentum_step",
    "step_decay",
]
