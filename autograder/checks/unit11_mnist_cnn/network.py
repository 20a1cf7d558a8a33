"""Checks of the whole network: its logits, and its loss and gradients.

The cases have the real shapes, which an answer may rely on, so each holds only a few images.
"""

import numpy as np

from gradkit.authoring import Call, Exercise, Mistake, call
from public.cnn_network import (
    Params,
    conv_gradients,
    dense_gradients,
    draw_mask,
    draw_params,
    the_loss,
)

from .ordinary import convolve, ordinary_im2col, pool

_LOOP_SECONDS = 15  # element-by-element loops take about a second for each image
_MARGIN = 2e-5  # well above the rounding of float32
_LEAST_PROBABILITY = 0.02  # so that log(p + eps) makes no difference

_FORWARD = [
    "relu",
    "dense_forward",
    "conv2d_forward",
    "max_pool_forward",
    "flatten",
    "fast_conv_forward",
    "fast_pool_forward",
]
_BACKWARD = [
    "relu_grad",
    "softmax",
    "one_hot",
    "cross_entropy",
    "softmax_cross_entropy",
    "dense_backward",
    "relu_backward",
    "dropout_backward",
    "conv2d_backward",
    "max_pool_backward",
    "fast_conv_backward",
    "fast_pool_backward",
]

logits = Exercise(
    "cnn_logits",
    section="The network",
    hints=[
        "Follow the table row by row, and print the shape after each step.",
        "There are three ReLUs: one after each convolution, and one after the first dense layer.",
        "Leave out dropout and softmax. The second dense layer's output is the answer.",
    ],
    needs=_FORWARD,
    rtol=1e-3,
    atol=1e-4,
    cpu_seconds=_LOOP_SECONDS,
)
loss_and_grads = Exercise(
    "cnn_loss_and_grads",
    section="Backpropagation through the network",
    hints=[
        "Get the loss right first: the forward pass of cnn_logits, with the mask after the hidden "
        "layer's ReLU. Give every intermediate array its own name.",
        "Go back one step at a time. The first wrong gradient, counted from fc2, shows the place.",
        "Each backward function needs the input of its forward step: the pool's is the ReLU's "
        "output, and the ReLU's is the convolution's output. The mask applies on the way back too.",
    ],
    needs=[*_FORWARD, *_BACKWARD, "cnn_logits"],
    parts=["loss", "grads"],
    rtol=1e-3,
    atol=2e-5,
    cpu_seconds=_LOOP_SECONDS,
    weights=[1, 4],
)


def _draw(rng: np.random.Generator, n: int) -> tuple[Params, np.ndarray, np.ndarray, np.ndarray]:
    """Drawn again until no order of rounding can change a ReLU's sign or a pool's winner."""
    while True:
        params, mask = draw_params(rng), draw_mask(rng, n)
        x = rng.random((n, 1, 28, 28), np.float32) ** 2
        labels = rng.choice(10, n, replace=False)
        margins, a = [], x
        for layer in ("conv1", "conv2"):
            z = convolve(a, params[f"{layer}_w"], params[f"{layer}_b"])[0]
            corners = np.sort([z[:, :, i::2, j::2] for i, j in np.ndindex(2, 2)], axis=0)
            margins += [np.abs(corners[3]), corners[3] - corners[2]]
            a = np.maximum(corners[3], 0)
        z = a.reshape(n, -1) @ params["fc1_w"] + params["fc1_b"]
        odds = np.exp((np.maximum(z, 0) * mask) @ params["fc2_w"] + params["fc2_b"])
        chances = odds[np.arange(n), labels] / odds.sum(axis=1)
        is_clear = all(margin.min() > _MARGIN for margin in (*margins, np.abs(z)))
        if is_clear and (np.minimum(chances, 1 - chances) > _LEAST_PROBABILITY).all():
            return params, x, labels, mask


logits.idea("a single image", hidden=1, role="simple")(lambda rng: call(*_draw(rng, 1)[:2]))
logits.idea("a batch", hidden=1)(lambda rng: call(*_draw(rng, 2)[:2]))


@loss_and_grads.idea("the loss of a batch", measure=the_loss, hidden=1, role="simple")
@loss_and_grads.idea(
    "the dense layers' gradients", measure=dense_gradients, hidden=1, role="simple"
)
def pair(rng: np.random.Generator) -> Call:
    return call(*_draw(rng, 2))


loss_and_grads.idea("the convolutions' gradients", measure=conv_gradients, hidden=1)(
    lambda rng: call(*_draw(rng, 3))
)
loss_and_grads.idea("a single image", hidden=1, role="simple")(lambda rng: call(*_draw(rng, 1)))
loss_and_grads.variant(ordinary_im2col)


@logits.variant
def pool_before_relu(params: Params, x: np.ndarray) -> np.ndarray:
    for layer in ("conv1", "conv2"):
        x = pool(convolve(x, params[f"{layer}_w"], params[f"{layer}_b"])[0]).clip(0)
    hidden = (x.reshape(-1, 256) @ params["fc1_w"] + params["fc1_b"]).clip(0)
    return hidden @ params["fc2_w"] + params["fc2_b"]


CHANNELS_LAST = Mistake(
    "flattened-channels-last",
    "The feature maps are flattened with the channel changing fastest",
    "The rows of fc1_w expect all of feature map 0, then all of map 1, and so on: the order of an "
    "(N, C, H, W) array. Any other order meets the wrong weights.",
    "The network",
    severity="slip",
)


@logits.mistakes(
    no_conv_relu=Mistake(
        "no-relu-after-convolutions",
        "The convolutions have no ReLU",
        "The convolution layer is linear, and does not include its activation. The network "
        "applies a ReLU to the output of each convolution.",
        severity="slip",
    ),
    no_hidden_relu=Mistake(
        "no-relu-after-dense",
        "The first dense layer has no ReLU",
        "Two dense layers with nothing between them collapse into one, as unit 1 showed.",
        severity="slip",
    ),
    relu_on_logits=Mistake(
        "relu-on-logits",
        "A ReLU is applied to the logits",
        "The last layer has no activation. Logits may be negative: that is how the network says "
        "that a digit is unlikely.",
        severity="slip",
    ),
    channels_last=CHANNELS_LAST,
    no_conv_bias=Mistake(
        "convolution-bias-left-out",
        "The convolutions' biases are not added",
        "They start at zero, which hides the omission, but training changes them.",
        severity="slip",
    ),
    softmax=Mistake(
        "probabilities-for-logits",
        "It returns probabilities",
        "Logits are the scores before the softmax. The loss applies the softmax itself, and the "
        "largest logit already names the digit.",
        severity="slip",
    ),
    keep_rate=Mistake(
        "dropout-scaling-at-test-time",
        "The hidden layer is scaled by the keep rate",
        "This course's dropout rescales the survivors during training, so that outside training "
        "it does nothing at all.",
        severity="slip",
    ),
)
def logit_slips(
    params: Params,
    x: np.ndarray,
    *,
    no_conv_relu: bool = False,
    no_hidden_relu: bool = False,
    relu_on_logits: bool = False,
    channels_last: bool = False,
    no_conv_bias: bool = False,
    softmax: bool = False,
    keep_rate: bool = False,
) -> np.ndarray:
    for layer in ("conv1", "conv2"):
        bias = np.zeros(1) if no_conv_bias else params[f"{layer}_b"]
        z = convolve(x, params[f"{layer}_w"], bias)[0]
        x = pool(z if no_conv_relu else z.clip(0))
    features = (np.moveaxis(x, 1, 3) if channels_last else x).reshape(-1, 256)
    z = features @ params["fc1_w"] + params["fc1_b"]
    hidden = (z if no_hidden_relu else z.clip(0)) * (0.8 if keep_rate else 1)
    scores = hidden @ params["fc2_w"] + params["fc2_b"]
    scores = scores.clip(0) if relu_on_logits else scores
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True) if softmax else scores
