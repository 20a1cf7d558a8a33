"""The forward pass of a network of any depth."""

from itertools import pairwise

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Exercise, Mistake, call
from public.dense_networks import Layers
from unit01_neurons import sigmoid
from unit02_activations import softmax

mlp_forward = Exercise(
    "mlp_forward",
    section="Networks of any depth",
    hints=[
        "Keep one variable for the current activations, and pass it through the layers in a loop.",
        "Every layer but the last is followed by a ReLU. Slicing the list lets you treat the last "
        "one on its own.",
    ],
    needs=["relu", "dense_forward"],
)


def draw_network(
    rng: np.random.Generator, samples: int, sizes: tuple[int, ...], all_active: bool = False
) -> tuple[Layers, np.ndarray]:
    """Layers and inputs whose values are modest, and clear of the ReLU's kink.

    In every layer, each sample has positive and negative values, so that gradients get through and
    a missing or extra ReLU shows. With `all_active`, the hidden values are all positive instead.
    """
    layers = []
    a = x = mixed(rng, samples, sizes[0])
    for depth, (inputs, outputs) in enumerate(pairwise(sizes), start=2):
        lifted = all_active and depth < len(sizes)
        while True:
            w, b = (
                np.round(mixed(rng, *shape) / 2, 2) for shape in [(inputs, outputs), (outputs,)]
            )
            b = np.abs(b) if lifted else b
            z = a @ w + b
            signs_suit = z.min() > 0 if lifted else np.all(z.max(axis=1) * z.min(axis=1) < 0)
            if signs_suit and np.abs(z).min() > 0.05 and np.abs(z).max() < 2:
                break
        layers.append((w, b))
        a = np.maximum(z, 0)
    return layers, x


mlp_forward.idea("a network without hidden layers", role="simple")(
    lambda rng: call(*draw_network(rng, 2, (4, 3)))
)
mlp_forward.idea("one hidden layer")(lambda rng: call(*draw_network(rng, 3, (2, 4, 2))))
mlp_forward.idea("several hidden layers")(lambda rng: call(*draw_network(rng, 1, (2, 4, 3, 5, 2))))
mlp_forward.idea("layers of equal width")(lambda rng: call(*draw_network(rng, 2, (3, 3, 3, 3))))


RELU_ON_LOGITS = Mistake(
    "mlp-relu-on-logits",
    "A ReLU follows the last layer too",
    "Logits must be free to go negative. With a ReLU on top, all unlikely classes get the same "
    "score of zero.",
    section="Networks of any depth",
    severity="slip",
)
NO_RELU = Mistake(
    "mlp-relu-missing",
    "The forward pass has no ReLU between the layers",
    "Without an activation between them, any number of layers collapses into one linear map.",
    section="Networks of any depth",
    severity="central",
)
NO_BIAS = Mistake(
    "mlp-bias-missing",
    "The forward pass leaves out the biases",
    "Each layer is a pair (w, b), and every neuron adds its bias to its weighted sum.",
    section="Networks of any depth",
    severity="slip",
)


@mlp_forward.mistakes(
    relu_on_logits=RELU_ON_LOGITS,
    no_relu=NO_RELU,
    no_bias=NO_BIAS,
    probabilities=Mistake(
        "mlp-returns-probabilities",
        "The softmax is applied to the logits",
        "The loss applies the softmax itself, in a way that cannot overflow. Given probabilities, "
        "it would apply it twice.",
        severity="slip",
    ),
    sigmoid_between=Mistake(
        "mlp-sigmoid-between",
        "The hidden layers use the sigmoid",
        "The 2-3-1 network did, but this one uses ReLU, whose slope does not shrink the gradient.",
        severity="slip",
    ),
    relu_on_input=Mistake(
        "mlp-relu-on-input",
        "A ReLU is applied to the input",
        "That erases every negative feature before the network sees it. The ReLUs belong between "
        "the layers.",
        severity="slip",
    ),
    rereads_input=Mistake(
        "mlp-layers-not-chained",
        "The result is the last layer applied to the original input",
        "The earlier layers have no effect. Each must run, and must read what the layer before it "
        "produced.",
        severity="slip",
    ),
    last_skipped=Mistake(
        "mlp-last-layer-skipped",
        "The last layer is never applied",
        "The last layer goes without a ReLU, but it still has to turn the hidden activations into "
        "one logit per class.",
        severity="slip",
    ),
)
def layer_by_layer(
    layers: Layers,
    x: np.ndarray,
    *,
    relu_on_logits: bool = False,
    no_relu: bool = False,
    no_bias: bool = False,
    probabilities: bool = False,
    sigmoid_between: bool = False,
    relu_on_input: bool = False,
    rereads_input: bool = False,
    last_skipped: bool = False,
) -> np.ndarray:
    a = z = np.maximum(x, 0) if relu_on_input else x
    for weights, bias in layers[:-1] if last_skipped else layers:
        z = x @ weights if rereads_input else a @ weights
        z = z if no_bias else z + bias
        if no_relu:
            a = z
        elif sigmoid_between:
            a = sigmoid(z)
        else:
            a = np.maximum(z, 0)
    if last_skipped:
        z = a
    if relu_on_logits:
        z = np.maximum(z, 0)
    return softmax(z) if probabilities else z


@mlp_forward.variant
def relu_before_later_layers(layers: Layers, x: np.ndarray) -> np.ndarray:
    for depth, (weights, bias) in enumerate(layers):
        x = (x.clip(min=0) if depth else x).dot(weights) + bias
    return x
