"""Checks for unit 11. Some modules only add to the exercises, as they are imported."""

from . import gradient_mistakes
from .convolution import conv_backward, conv_forward
from .network import logits, loss_and_grads
from .pooling import pool_backward, pool_forward
from .tables import from_table, to_table
from .timed import speed, training

__all__ = [
    "conv_backward",
    "conv_forward",
    "from_table",
    "gradient_mistakes",
    "logits",
    "loss_and_grads",
    "pool_backward",
    "pool_forward",
    "speed",
    "to_table",
    "training",
]
