"""Known mistakes in the forward pass and the loss from which backpropagation starts."""

from dataclasses import replace

import numpy as np

from gradkit.authoring import Mistake
from public.dense_networks import Layers

from .network import NO_BIAS, NO_RELU, RELU_ON_LOGITS
from .network_gradients import mlp_backprop
from .network_mistakes import NOT_AVERAGED


@mlp_backprop.mistakes(
    not_averaged=NOT_AVERAGED,
    relu_on_logits=RELU_ON_LOGITS,
    no_relu=replace(NO_RELU, severity="slip"),
    no_bias=NO_BIAS,
    gate_on_logits=Mistake(
        "mlp-gate-on-logits",
        "The gradient of the logits is passed through a ReLU's gate",
        "The last layer has no ReLU, so a negative logit gets its gradient like any other.",
        severity="slip",
    ),
    unshifted=Mistake(
        "mlp-softmax-overflows",
        "The softmax exponentiates the logits as they are",
        "The exponential of a logit above about 709 is infinite. Shifting a row's logits changes "
        "none of its probabilities, as the lesson on softmax shows.",
        severity="edge",
    ),
    whole_batch=Mistake(
        "mlp-softmax-over-whole-batch",
        "The softmax is normalised over the whole batch",
        "Each sample's probabilities must add up to 1 on their own.",
        severity="slip",
    ),
    loss_summed=Mistake(
        "mlp-loss-summed",
        "The loss is summed over the batch",
        "It is a mean over the samples, so repeating every sample must leave it as it was.",
        severity="slip",
    ),
    loss_per_entry=Mistake(
        "mlp-loss-averaged-over-classes",
        "The loss is averaged over the classes as well as the samples",
        "Each sample contributes one term, that of its true class. A mean over the whole table "
        "also counts the zeros of the other classes.",
        severity="slip",
    ),
    reversed_error=Mistake(
        "mlp-error-reversed",
        "The first gradient is taken as target minus probability",
        "Raising the true class's logit lowers the loss, so its gradient is negative. The minus "
        "sign belongs in the update, not in the gradient.",
        severity="slip",
    ),
    no_target=Mistake(
        "mlp-target-not-subtracted",
        "The backward pass starts from the probabilities alone",
        "Then the labels play no part in the gradient. It is the gap between the probabilities and "
        "the one-hot targets that drives learning.",
        severity="slip",
    ),
    whole_columns=Mistake(
        "mlp-labels-pick-whole-columns",
        "Every sample's label is applied to all rows",
        "A colon in the row position selects whole columns. Each row has one true class, so row "
        "numbers and labels must be paired up.",
        severity="slip",
    ),
)
def backprop_from_wrong_start(
    layers: Layers,
    x: np.ndarray,
    labels: np.ndarray,
    *,
    not_averaged: bool = False,
    relu_on_logits: bool = False,
    no_relu: bool = False,
    no_bias: bool = False,
    gate_on_logits: bool = False,
    unshifted: bool = False,
    whole_batch: bool = False,
    loss_summed: bool = False,
    loss_per_entry: bool = False,
    reversed_error: bool = False,
    no_target: bool = False,
    whole_columns: bool = False,
) -> tuple[float, Layers]:
    seen = [x]
    for weights, bias in layers:
        z = seen[-1] @ weights if no_bias else seen[-1] @ weights + bias
        seen.append(z if no_relu else np.maximum(z, 0))
    if relu_on_logits:
        z = np.maximum(z, 0)
    exps = np.exp(z) if unshifted else np.exp(z - z.max())
    probs = exps / exps.sum() if whole_batch else exps / exps.sum(axis=1, keepdims=True)
    targets = np.eye(z.shape[1])[labels]
    terms = -targets * np.log(probs)
    if loss_summed:
        loss = terms.sum()
    elif loss_per_entry:
        loss = terms.mean()
    else:
        loss = terms.sum() / len(x)

    if reversed_error:
        delta = targets - probs
    elif no_target:
        delta = probs
    elif whole_columns:
        delta = probs.copy()
        delta[:, labels] -= 1
    else:
        delta = probs - targets
    delta = delta if not_averaged else delta / len(x)
    if gate_on_logits:
        delta = delta * (z > 0)
    grads = []
    for i in range(len(layers) - 1, -1, -1):
        grads.append((seen[i].T @ delta, delta.sum(axis=0)))
        delta = (delta @ layers[i][0].T) * (seen[i] > 0)
    return loss, grads[::-1]
