"""Checks for unit 7."""

from .dropout import dropout_backward, dropout_forward
from .l1 import l1_grad, l1_penalty
from .l2 import l2_grad, l2_penalty
from .mask import dropout_mask
from .stopping import early_stopping

__all__ = [
    "dropout_backward",
    "dropout_forward",
    "dropout_mask",
    "early_stopping",
    "l1_grad",
    "l1_penalty",
    "l2_grad",
    "l2_penalty",
]
