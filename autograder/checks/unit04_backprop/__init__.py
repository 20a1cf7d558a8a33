"""Checks for unit 4. Some modules only add to the exercises, as they are imported."""

from . import network_mistakes, network_start
from .activations import relu_backward, sigmoid_backward
from .dense import dense_forward
from .dense_gradients import dense_backward
from .network import mlp_forward
from .network_gradients import mlp_backprop
from .numerical import numerical_gradient
from .tiny import tiny_backprop, tiny_forward

__all__ = [
    "dense_backward",
    "dense_forward",
    "mlp_backprop",
    "mlp_forward",
    "network_mistakes",
    "network_start",
    "numerical_gradient",
    "relu_backward",
    "sigmoid_backward",
    "tiny_backprop",
    "tiny_forward",
]
