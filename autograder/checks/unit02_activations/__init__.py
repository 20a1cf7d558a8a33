"""Checks for unit 2."""

from .leaky_relu import LEAKY_RELU, LEAKY_RELU_GRAD
from .relu import RELU, RELU_GRAD
from .selu import SELU, SELU_GRAD
from .softmax import SOFTMAX
from .softmax_backward import SOFTMAX_BACKWARD
from .softplus import SOFTPLUS, SOFTPLUS_GRAD
from .tanh import TANH, TANH_GRAD

__all__ = [
    "LEAKY_RELU",
    "LEAKY_RELU_GRAD",
    "RELU",
    "RELU_GRAD",
    "SELU",
    "SELU_GRAD",
    "SOFTMAX",
    "SOFTMAX_BACKWARD",
    "SOFTPLUS",
    "SOFTPLUS_GRAD",
    "TANH",
    "TANH_GRAD",
]
