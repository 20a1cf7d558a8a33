"""Checks for unit 2."""

from checks.unit02_activations.leaky_relu import LEAKY_RELU, LEAKY_RELU_GRAD
from checks.unit02_activations.relu import RELU, RELU_GRAD
from checks.unit02_activations.selu import SELU, SELU_GRAD
from checks.unit02_activations.softmax import SOFTMAX
from checks.unit02_activations.softmax_backward import SOFTMAX_BACKWARD
from checks.unit02_activations.softplus import SOFTPLUS, SOFTPLUS_GRAD
from checks.unit02_activations.tanh import TANH, TANH_GRAD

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
