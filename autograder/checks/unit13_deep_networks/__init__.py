"""Checks for unit 13."""

from .batch_norm import batch_norm
from .layer_norm import layer_norm_backward, layer_norm_forward
from .residual import residual_backward, residual_forward

__all__ = [
    "batch_norm",
    "layer_norm_backward",
    "layer_norm_forward",
    "residual_backward",
    "residual_forward",
]
