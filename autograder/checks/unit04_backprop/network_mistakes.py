"""Known mistakes in the backward pass through a network of any depth."""

import numpy as np

from gradkit.authoring import Mistake
from public.dense_networks import Layers
from unit01_neurons import sigmoid_grad
from unit03_losses import softmax_cross_entropy

from .network_gradients import mlp_backprop

ONCE_AT_THE_LOSS = (
    "The 1/N of the mean enters once, in the gradient of the logits. From there on, the samples' "
    "contributions are summed."
)
NOT_AVERAGED = Mistake(
    "mlp-gradient-not-averaged",
    "The gradients are not divided by the batch size",
    "The loss is a mean over the batch, so its gradient carries the same 1/N. Repeating every "
    "sample must leave both as they were.",
    severity="slip",
)
NO_GATE = Mistake(
    "mlp-relu-backward-missing",
    "The gradient passes through ReLUs that were switched off",
    "A neuron whose z was negative had no effect on the loss, so no gradient may pass it. Either "
    "that step is missing, or it tests an activation for being at least zero, which it always is.",
    severity="slip",
)
DB_KEPT_AXIS = Mistake(
    "mlp-db-keeps-batch-axis",
    "The bias gradients keep a batch axis of length 1",
    "A bias has the shape (out,), and so must its gradient. Otherwise the first update would "
    "change the shape of the bias.",
    section="Backward through a dense layer",
    severity="slip",
)
LAST_FIRST = Mistake(
    "mlp-gradients-last-first",
    "The gradients are listed from the last layer to the first",
    "The backward pass finds them in that order, but the caller pairs them with the layers, first "
    "layer first.",
    severity="slip",
)


def forward_pass(layers: Layers, x: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """What each layer read, and what it put out before its activation."""
    seen, sums = [x], []
    for weights, bias in layers:
        sums.append(seen[-1] @ weights + bias)
        seen.append(np.maximum(sums[-1], 0))
    return seen, sums


@mlp_backprop.mistakes(
    not_averaged=NOT_AVERAGED,
    no_gate=NO_GATE,
    last_first=LAST_FIRST,
    db_kept_axis=DB_KEPT_AXIS,
    gate_from_gradient=Mistake(
        "mlp-relu-applied-to-gradient",
        "The ReLU's gate looks at the sign of the gradient",
        "Whether a neuron was on was settled by its z in the forward pass. An active neuron passes "
        "on gradients of either sign.",
        severity="slip",
    ),
    gate_inverted=Mistake(
        "mlp-relu-gate-inverted",
        "The gradient passes only the neurons that were switched off",
        "The ReLU is flat where z is negative, and has slope 1 where it is positive.",
        severity="slip",
    ),
    value_for_slope=Mistake(
        "mlp-relu-value-for-slope",
        "The gradient is multiplied by the ReLU's value, not its slope",
        "An active ReLU has slope 1, however large its output is.",
        severity="slip",
    ),
    sigmoid_slope=Mistake(
        "mlp-sigmoid-slope",
        "The backward pass uses the sigmoid's slope",
        "It must undo the steps that the forward pass took, and those were ReLUs.",
        severity="slip",
    ),
    gate_too_late=Mistake(
        "mlp-gate-after-weight-gradient",
        "A layer's dw and db are taken before the gradient has passed its ReLU",
        "Going forward, the dense layer comes first and the ReLU second. So going back, the "
        "gradient meets the ReLU first.",
        severity="slip",
    ),
    gate_from_above=Mistake(
        "mlp-gate-from-wrong-layer",
        "The ReLU's gate is read from the layer above",
        "After going back through a layer's weights, the gradient belongs to that layer's input. "
        "The gate to pass is the one that produced this input: an index is off by one.",
        severity="slip",
    ),
    dw_from_z=Mistake(
        "mlp-dw-from-pre-activation",
        "dw uses the layer's input as it was before the ReLU",
        "A weight's slope is the value that it was multiplied by, and that was the activation.",
        severity="slip",
    ),
    untransposed=Mistake(
        "mlp-weights-not-transposed",
        "The gradient goes back through weights that are not transposed",
        "The weights lead from inputs to outputs, and the gradient travels the other way. With "
        "square layers this raises no error, but sends it to the wrong neurons.",
        severity="slip",
    ),
    skips_weights=Mistake(
        "mlp-gradient-skips-weights",
        "The gradient is handed down without passing through the weights",
        "A hidden neuron affects the loss only through its outgoing weights. If those are zero, "
        "its gradient must be zero too.",
        severity="slip",
    ),
)
def misrouted_backprop(
    layers: Layers,
    x: np.ndarray,
    labels: np.ndarray,
    *,
    not_averaged: bool = False,
    no_gate: bool = False,
    last_first: bool = False,
    db_kept_axis: bool = False,
    gate_from_gradient: bool = False,
    gate_inverted: bool = False,
    value_for_slope: bool = False,
    sigmoid_slope: bool = False,
    gate_too_late: bool = False,
    gate_from_above: bool = False,
    dw_from_z: bool = False,
    untransposed: bool = False,
    skips_weights: bool = False,
) -> tuple[float, Layers]:
    seen, sums = forward_pass(layers, x)
    loss, delta = softmax_cross_entropy(sums[-1], labels)
    if not_averaged:
        delta = delta * len(x)
    if dw_from_z:
        seen = [x, *sums]
    grads = []
    back = delta
    for i in range(len(layers) - 1, -1, -1):
        used = back if gate_too_late else delta
        grads.append((seen[i].T @ used, used.sum(axis=0, keepdims=db_kept_axis)))
        if i == 0:
            break
        if untransposed:
            back = delta @ layers[i][0]
        elif skips_weights:
            back = delta
        else:
            back = delta @ layers[i][0].T
        if no_gate:
            delta = back
        elif gate_from_gradient:
            delta = back * (back > 0)
        elif gate_inverted:
            delta = back * (sums[i - 1] <= 0)
        elif value_for_slope:
            delta = back * np.maximum(sums[i - 1], 0)
        elif sigmoid_slope:
            delta = back * sigmoid_grad(sums[i - 1])
        elif gate_from_above:
            delta = back * (sums[i] > 0)
        else:
            delta = back * (sums[i - 1] > 0)
    return loss, (grads if last_first else grads[::-1])


@mlp_backprop.mistakes(
    no_gate=NO_GATE,
    averaged_twice=Mistake(
        "mlp-gradient-averaged-twice",
        "The gradients are divided by the batch size twice",
        ONCE_AT_THE_LOSS,
        severity="slip",
    ),
    db_averaged_twice=Mistake(
        "mlp-db-averaged-twice",
        "The bias gradients are divided by the batch size twice",
        ONCE_AT_THE_LOSS,
        severity="slip",
    ),
    dw_averaged_twice=Mistake(
        "mlp-dw-averaged-twice",
        "The weight gradients are divided by the batch size twice",
        ONCE_AT_THE_LOSS,
        severity="slip",
    ),
    db_not_averaged=Mistake(
        "mlp-db-not-averaged",
        "The weight gradients are divided by the batch size, but the bias gradients are not",
        "The loss is a mean, so every one of its gradients carries the 1/N. Putting it into the "
        "gradient of the logits serves them all at once.",
        severity="slip",
    ),
    averaged_per_layer=Mistake(
        "mlp-gradient-averaged-per-layer",
        "The gradient is divided by the batch size again in every layer",
        ONCE_AT_THE_LOSS,
        severity="slip",
    ),
    db_unsummed=Mistake(
        "mlp-db-not-summed",
        "The bias gradients are not summed over the batch",
        "All samples share one bias, so their contributions add up to one number per neuron.",
        section="Backward through a dense layer",
        severity="slip",
    ),
    db_kept_axis=DB_KEPT_AXIS,
    dw_transposed=Mistake(
        "mlp-dw-transposed",
        "The weight gradients are laid out as (out, in)",
        "A gradient has the shape of its parameter: one row per input and one column per neuron.",
        section="Backward through a dense layer",
        severity="slip",
    ),
    stops_early=Mistake(
        "mlp-first-layer-skipped",
        "The backward loop stops before the first layer",
        "The first layer hands no gradient further down, but its own weights still need theirs. A "
        "range ends just before its stop value.",
        severity="slip",
    ),
)
def misscaled_backprop(
    layers: Layers,
    x: np.ndarray,
    labels: np.ndarray,
    *,
    no_gate: bool = False,
    averaged_twice: bool = False,
    db_averaged_twice: bool = False,
    dw_averaged_twice: bool = False,
    db_not_averaged: bool = False,
    averaged_per_layer: bool = False,
    db_unsummed: bool = False,
    db_kept_axis: bool = False,
    dw_transposed: bool = False,
    stops_early: bool = False,
) -> tuple[float, Layers]:
    n = len(x)
    seen, sums = forward_pass(layers, x)
    loss, delta = softmax_cross_entropy(sums[-1], labels)
    grads = []
    for i in range(len(layers) - 1, 0 if stops_early else -1, -1):
        dw = delta.T @ seen[i] if dw_transposed else seen[i].T @ delta
        db = delta if db_unsummed else delta.sum(axis=0, keepdims=db_kept_axis)
        if averaged_twice:
            dw, db = dw / n, db / n
        elif db_averaged_twice:
            db = db / n
        elif dw_averaged_twice:
            dw = dw / n
        elif db_not_averaged:
            db = db * n
        elif averaged_per_layer:
            delta = delta / n
        grads.append((dw, db))
        delta = delta @ layers[i][0].T
        delta = delta if no_gate else delta * (seen[i] > 0)
    return loss, grads[::-1]


UPDATED_TOO_SOON = Mistake(
    "mlp-updates-before-passing-down",
    "A layer's weights are updated before the gradient has passed through them",
    "All the gradients must describe the network that made the prediction. This function only "
    "computes them; the updating is the optimiser's job, afterwards.",
    severity="slip",
)


@mlp_backprop.mistakes(
    by_1=UPDATED_TOO_SOON, by_tenth=UPDATED_TOO_SOON, by_hundredth=UPDATED_TOO_SOON
)
def updating_on_the_way(
    layers: Layers,
    x: np.ndarray,
    labels: np.ndarray,
    *,
    by_1: bool = False,
    by_tenth: bool = False,
    by_hundredth: bool = False,
) -> tuple[float, Layers]:
    lr = 1 if by_1 else 0.1 if by_tenth else 0.01 if by_hundredth else 0
    seen, sums = forward_pass(layers, x)
    loss, delta = softmax_cross_entropy(sums[-1], labels)
    grads = []
    for i in range(len(layers) - 1, -1, -1):
        dw = seen[i].T @ delta
        grads.append((dw, delta.sum(axis=0)))
        delta = (delta @ (layers[i][0] - lr * dw).T) * (seen[i] > 0)
    return loss, grads[::-1]
