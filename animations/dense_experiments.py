"""Short runs of plain gradient descent, whose curves the lecture of unit 10 draws."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from course_functions import solutions
from digit_reader import Layers, single_precision

backprop = solutions("unit04_backprop")
descent = solutions("unit05_optimisation")
losses = solutions("unit03_losses")
mnist = solutions("unit10_mnist_dense")
update_unfrozen = solutions("unit12_transfer").update_unfrozen

Samples = tuple[np.ndarray, np.ndarray]
Function = Callable[[np.ndarray], np.ndarray]


def losses_of_descent(layers: Layers, batches: Iterable[Samples], lr: float) -> list[float]:
    """Each batch's loss, just before the step that it causes."""
    found = []
    for x, labels in batches:
        loss, grads = backprop.mlp_backprop(layers, x, labels)
        found.append(loss)
        layers = _stepped(layers, grads, lr)
    return found


def accuracy_by_epoch(
    activate: Function, slope: Function, training: Samples, validation: Samples, epochs: int
) -> np.ndarray:
    """Of one hidden layer, from the same start and on the same batches for every activation."""
    rng, scores = np.random.default_rng(1), []
    layers = single_precision(mnist.init_mlp([784, 64, 10], rng))

    def forward(x: np.ndarray) -> tuple[np.ndarray, ...]:
        a = activate(z := backprop.dense_forward(x, *layers[0]))
        return z, a, backprop.dense_forward(a, *layers[1])

    for _ in range(epochs):
        for x, labels in descent.minibatches(*training, 64, rng):
            z, a, logits = forward(x)
            dlogits = losses.softmax_cross_entropy(logits, labels)[1]
            da, *last = backprop.dense_backward(dlogits, a, layers[1][0])
            _, *first = backprop.dense_backward(da * slope(z), x, layers[0][0])
            layers = _stepped(layers, [first, last], 0.1)
        scores.append(mnist.accuracy(forward(validation[0])[-1], validation[1]))
    return np.array(scores)


def _stepped(layers: Layers, grads: Any, lr: float) -> Layers:
    return single_precision(update_unfrozen(layers, grads, 0, lr))
