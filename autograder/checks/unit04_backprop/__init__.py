"""Checks of unit 4: backpropagation."""

from .activations import relu_backward, sigmoid_backward
from .dense import dense_forward
from .dense_gradients import dense_backward
from .network import mlp_forward
from .network_start import mlp_backprop  # with its mistakes attached
from .numerical import numerical_gradient
from .tiny import tiny_backprop, tiny_forward

__all__ = [
    "dense_backward",
    "dense_forward",
    "mlp_backprop",
    "mlp_forward",
    "numerical_gradient",
    "relu_backward",
    "sigmoid_backward",
    "tiny_backprop",
    "tiny_forward",
]
