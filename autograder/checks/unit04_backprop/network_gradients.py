"""Backpropagation through a network of any depth: its cases, and right answers in other styles."""

import numpy as np

from gradkit.authoring import Call, Exercise, call
from public.dense_networks import Layers

from .network import draw_network

mlp_backprop = Exercise(
    "mlp_backprop",
    section="Backpropagation through any depth",
    hints=[
        "Write the forward loop again, and this time keep every layer's input in a list. "
        "`softmax_cross_entropy` then gives the loss and the first gradient.",
        "Loop over the layers from last to first. `dense_backward` gives a layer's dw and db, and "
        "a dx that belongs to the activations below it.",
        "Before that dx can serve the layer below, it must pass back through the ReLU between the "
        "two. At the end, put the gradients in the order of the layers.",
    ],
    needs=[
        "pick_by_label",
        "relu",
        "relu_grad",
        "softmax",
        "softmax_backward",
        "one_hot",
        "cross_entropy",
        "softmax_cross_entropy",
        "dense_forward",
        "dense_backward",
        "relu_backward",
        "mlp_forward",
    ],
    parts=["loss", "grads"],
    atol=1e-6,
    weights=[1, 4],
    derivative=True,
)


def network_case(
    rng: np.random.Generator, samples: int, sizes: tuple[int, ...], all_active: bool = False
) -> Call:
    """The labels include the last class and, in a batch, at least one other."""
    last = sizes[-1] - 1
    labels = rng.permutation([last, *rng.integers(last, size=samples - 1)])
    return call(*draw_network(rng, samples, sizes, all_active), labels)


mlp_backprop.idea("a network without hidden layers", role="simple")(
    lambda rng: network_case(rng, 2, (4, 3))
)
mlp_backprop.idea("hidden neurons that are all active", role="simple")(
    lambda rng: network_case(rng, 1, (2, 3, 2), all_active=True)
)
mlp_backprop.idea("hidden neurons that are switched off")(
    lambda rng: network_case(rng, 1, (2, 4, 3))
)
mlp_backprop.idea("several samples at once")(lambda rng: network_case(rng, 4, (2, 3, 2)))
mlp_backprop.idea("several hidden layers")(lambda rng: network_case(rng, 2, (2, 4, 3, 2)))
mlp_backprop.idea("layers of equal width")(lambda rng: network_case(rng, 2, (3, 3, 3, 3, 3)))
mlp_backprop.idea("a class that is missing from the batch", role="edge")(
    lambda rng: call(*draw_network(rng, 2, (2, 3, 4)), rng.permutation(2))
)
mlp_backprop.idea("many classes", role="edge", hidden=1)(
    lambda rng: call(
        [(rng.uniform(-0.5, 0.5, (1, 70)).round(2), np.zeros(70))],
        np.array([[0.5], [-1.0]]),
        np.array([69, rng.integers(69)]),
    )
)


@mlp_backprop.idea("huge logits", role="edge")
def huge_logits(rng: np.random.Generator) -> Call:
    (hidden, (w, b)), x, labels = network_case(rng, 2, (2, 3, 3)).args
    return call([hidden, (w, b + 1000)], x, labels)


@mlp_backprop.variant
def averaged_at_the_end(
    layers: Layers, x: np.ndarray, labels: np.ndarray
) -> tuple[float, list[list[np.ndarray]]]:
    activations, sums = [x], []
    for w, b in layers:
        sums.append(activations[-1].dot(w) + b)
        activations.append(np.where(sums[-1] > 0, sums[-1], 0))
    probs = np.exp(sums[-1] - sums[-1].max())
    probs /= probs.sum(axis=1)[:, None]
    targets = np.eye(probs.shape[1])[labels]
    delta = probs - targets
    grads: list[list[np.ndarray]] = []
    for i in range(len(layers) - 1, -1, -1):
        grads.insert(0, [activations[i].T.dot(delta) / len(x), delta.mean(axis=0)])
        if i:
            delta = delta.dot(layers[i][0].T) * (sums[i - 1] >= 0)
    return -np.sum(targets * np.log(probs + 1e-7)) / len(x), grads


def loss_and_gradients_from(
    layers: Layers, a: np.ndarray, labels: np.ndarray
) -> tuple[float, Layers, np.ndarray]:
    """The loss, these layers' gradients, and the gradient for their input `a`."""
    w, b = layers[0]
    z = a @ w + b
    if len(layers) > 1:
        loss, above, delta = loss_and_gradients_from(layers[1:], z.clip(min=0), labels)
        delta[z <= 0] = 0
    else:
        log_probs = z - np.logaddexp.reduce(z, axis=1, keepdims=True)
        chosen = np.arange(z.shape[1]) == labels[:, None]
        loss, above, delta = -log_probs[chosen].mean(), [], (np.exp(log_probs) - chosen) / len(z)
    return loss, [(a.T @ delta, delta.sum(0)), *above], delta @ w.T


@mlp_backprop.variant
def by_recursion(layers: Layers, x: np.ndarray, labels: np.ndarray) -> tuple[float, Layers]:
    return loss_and_gradients_from(layers, x, labels)[:2]


@mlp_backprop.variant
def sample_by_sample(layers: Layers, x: np.ndarray, labels: np.ndarray) -> tuple[float, Layers]:
    total = 0.0
    dws, dbs = [np.zeros_like(w) for w, _ in layers], [np.zeros_like(b) for _, b in layers]
    for row, label in zip(x, labels, strict=True):
        seen = []
        for w, b in layers:
            seen.append(row)
            z = row @ w + b
            row = np.maximum(z, 0)
        delta = np.exp(z - max(z)) / sum(np.exp(z - max(z)))
        total -= np.log(delta[label])
        delta[label] -= 1
        for i in range(-1, -len(layers) - 1, -1):
            dws[i] += np.outer(seen[i], delta) / len(x)
            dbs[i] += delta / len(x)
            delta = (layers[i][0] @ delta) * (seen[i] > 0)
    return total / len(x), list(zip(dws, dbs, strict=True))
