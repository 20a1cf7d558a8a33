"""Checks of unit 5: optimisation."""

from .adam_updates import adam_step  # with its mistakes attached
from .batches import minibatches
from .descent import gradient_descent, gradient_step, step_decay
from .momentum import momentum_step

__all__ = [
    "adam_step",
    "gradient_descent",
    "gradient_step",
    "minibatches",
    "momentum_step",
    "step_decay",
]
