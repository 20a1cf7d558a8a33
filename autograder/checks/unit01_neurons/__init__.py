"""Checks for unit 1."""

from checks.unit01_neurons.layers import COLLAPSE_LAYERS
from checks.unit01_neurons.neurons import LOGISTIC_REGRESSION, PERCEPTRON
from checks.unit01_neurons.sigmoid import SIGMOID
from checks.unit01_neurons.sigmoid_grad import SIGMOID_GRAD

__all__ = ["COLLAPSE_LAYERS", "LOGISTIC_REGRESSION", "PERCEPTRON", "SIGMOID", "SIGMOID_GRAD"]
