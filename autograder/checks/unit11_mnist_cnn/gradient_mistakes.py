"""Known mistakes in joining the layers of `cnn_loss_and_grads`."""

import numpy as np

from gradkit.authoring import Mistake
from public.cnn_network import Params

from .network import CHANNELS_LAST, loss_and_grads
from .ordinary import convolve, convolve_back, pool, pool_back


@loss_and_grads.mistakes(
    mask_ignored=Mistake(
        "dropout-mask-ignored",
        "The dropout mask is not used",
        "This is a training step, so dropout is on. The mask multiplies the hidden layer after its "
        "ReLU, and the last dense layer sees the product.",
        severity="slip",
    ),
    mask_not_back=Mistake(
        "mask-missing-in-backward-pass",
        "The gradient goes back through dropout without the mask",
        "A dropped neuron had no effect on the loss, so it gets no gradient, and a survivor's is "
        "scaled as its output was. This spoils the gradients of every layer before fc2.",
        severity="slip",
    ),
    mask_rescaled=Mistake(
        "mask-scaled-twice",
        "The mask is divided by the keep rate again",
        "Its entries are already 0 or 1.25. Use it as it comes.",
        severity="slip",
    ),
    hidden_relu_not_back=Mistake(
        "hidden-relu-missing-in-backward-pass",
        "The gradient goes back through the hidden layer without its ReLU",
        "Where the ReLU's input was negative, a small change to it changes nothing, so the "
        "gradient must be zero there. Test the input: the ReLU's output is never below zero.",
        severity="slip",
    ),
    conv_relu_not_back=Mistake(
        "convolution-relu-missing-in-backward-pass",
        "The gradient reaches the convolutions without passing their ReLUs",
        "A window that was negative throughout is all zeros after the ReLU. The pool still names "
        "a winner in it, and only the ReLU's backward step stops that gradient.",
        severity="slip",
    ),
    averaged_twice=Mistake(
        "gradient-divided-by-batch-twice",
        "The gradients are divided by N twice",
        "The gradient of the logits already holds the factor 1/N of the mean. The layers only add "
        "up over the batch. A single image hides this.",
        severity="slip",
    ),
    not_averaged=Mistake(
        "gradient-not-divided-by-batch",
        "The gradients are those of the summed loss, not the mean",
        "The loss is divided by N, so its gradient must be too. A single image hides this.",
        severity="slip",
    ),
    channels_last=CHANNELS_LAST,
)
def joining_slips(
    params: Params,
    x: np.ndarray,
    labels: np.ndarray,
    mask: np.ndarray,
    *,
    mask_ignored: bool = False,
    mask_not_back: bool = False,
    mask_rescaled: bool = False,
    hidden_relu_not_back: bool = False,
    conv_relu_not_back: bool = False,
    averaged_twice: bool = False,
    not_averaged: bool = False,
    channels_last: bool = False,
) -> tuple[float, Params]:
    n, stages = len(x), []
    mask = mask / 0.8 if mask_rescaled else mask
    for layer in ("conv1", "conv2"):
        z, rows = convolve(x, params[f"{layer}_w"], params[f"{layer}_b"])
        shape, x = x.shape, pool(z.clip(0))
        stages.append((layer, shape, rows, z, x))
    features = (np.moveaxis(x, 1, 3) if channels_last else x).reshape(n, 256)
    before_relu = features @ params["fc1_w"] + params["fc1_b"]
    hidden = before_relu.clip(0) * (1 if mask_ignored else mask)
    odds = np.exp(hidden @ params["fc2_w"] + params["fc2_b"])
    probs, targets = odds / odds.sum(axis=1, keepdims=True), np.eye(10)[labels]

    d = (probs - targets) / (n * n if averaged_twice else 1 if not_averaged else n)
    grads = {"fc2_w": hidden.T @ d, "fc2_b": d.sum(axis=0)}
    d = (d @ params["fc2_w"].T) * (1 if mask_not_back or mask_ignored else mask)
    d = d if hidden_relu_not_back else d * (before_relu > 0)
    grads["fc1_w"], grads["fc1_b"] = features.T @ d, d.sum(axis=0)
    d = d @ params["fc1_w"].T
    d = np.moveaxis(d.reshape(n, 4, 4, 16), 3, 1) if channels_last else d.reshape(x.shape)
    for layer, shape, rows, z, pooled in reversed(stages):
        d = pool_back(d, z.clip(0), pooled) * (1 if conv_relu_not_back else z > 0)
        w = params[f"{layer}_w"]
        d, grads[f"{layer}_w"], grads[f"{layer}_b"] = convolve_back(d, rows, shape, w)
    return -np.log(probs[targets == 1]).mean(), grads
