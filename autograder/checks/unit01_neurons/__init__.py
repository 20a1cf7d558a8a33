"""Checks for unit 1."""

from .layers import COLLAPSE_LAYERS
from .neurons import LOGISTIC_REGRESSION, PERCEPTRON
from .sigmoid import SIGMOID
from .sigmoid_grad import SIGMOID_GRAD

__all__ = ["COLLAPSE_LAYERS", "LOGISTIC_REGRESSION", "PERCEPTRON", "SIGMOID", "SIGMOID_GRAD"]
