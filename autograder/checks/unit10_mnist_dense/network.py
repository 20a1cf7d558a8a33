"""Building and training the dense network."""

from itertools import pairwise

import numpy as np

from checks import new_layers as slips
from checks.ideas import add_measured_idea
from checks.new_layers import add_randomness_ideas, he_traits
from gradkit.authoring import Call, Exercise, Metric, Mistake, call, seeded
from public.dense_networks import Layers, fresh_layers
from public.mlp_training import SYMPTOMS, judge_training

init_mlp = Exercise(
    "init_mlp",
    section="Building the network",
    needs=["he_init", "gaussian_init", "fan_in"],
    hints=[
        "A list of four sizes describes three layers. Which two sizes does each of them join?",
        "For each pair of neighbours, your `he_init` makes the weights. The bias has one zero for "
        "each of the layer's outputs.",
    ],
    may_change_arguments=True,
)


def network_of(rng: np.random.Generator, *sizes: int) -> Call:
    expect: dict[str, object] = {}
    for index, shape in enumerate(pairwise(sizes)):
        expect |= he_traits(f"layer {index}", *shape)
    return call(list(sizes), seeded(rng), expect=expect)


def one_layer(rng: np.random.Generator, inputs: int) -> Call:
    return network_of(rng, inputs, 30)


def three_layers(rng: np.random.Generator, width: int) -> Call:
    return network_of(rng, 30, width, 45, 100)


add_measured_idea(init_mlp, "a single layer", fresh_layers, one_layer, 150)
add_measured_idea(init_mlp, "several layers", fresh_layers, three_layers, 120)
add_randomness_ideas(
    init_mlp, lambda rng, inputs, outputs: call([inputs, inputs, outputs], seeded(rng))
)


@init_mlp.mistakes(
    unscaled=slips.UNSCALED,
    fixed_spread=slips.FIXED_SPREAD,
    fan_out=slips.FAN_OUT,
    xavier=slips.XAVIER,
    zero_weights=slips.ZERO_WEIGHTS,
    random_biases=slips.RANDOM_BIASES,
    global_generator=slips.GLOBAL_GENERATOR,
    fixed_seed=slips.FIXED_SEED,
    transposed=slips.TRANSPOSED,
    bias_per_input=Mistake(
        "one-bias-per-input",
        "A layer has as many biases as inputs",
        "A bias belongs to a neuron, and a layer has one neuron for each output.",
        severity="slip",
    ),
    no_last=Mistake(
        "last-layer-missing",
        "The network has one layer too few",
        "Every pair of neighbours in `sizes` is a layer, the last pair included.",
        severity="slip",
    ),
)
def wrong_network(
    sizes: list[int],
    rng: np.random.Generator,
    *,
    unscaled: bool = False,
    fixed_spread: bool = False,
    fan_out: bool = False,
    xavier: bool = False,
    zero_weights: bool = False,
    random_biases: bool = False,
    global_generator: bool = False,
    fixed_seed: bool = False,
    transposed: bool = False,
    bias_per_input: bool = False,
    no_last: bool = False,
) -> Layers:
    rng = np.random.default_rng(0) if fixed_seed else rng
    draw = np.random.standard_normal if global_generator else rng.standard_normal
    layers = []
    for rows, cols in pairwise(sizes[:-1] if no_last else sizes):
        variance = 1 if unscaled else (1 if xavier else 2) / (cols if fan_out else rows)
        spread = 0.01 if fixed_spread else np.sqrt(variance)
        w = np.zeros((rows, cols)) if zero_weights else draw((rows, cols)) * spread
        b = (draw if random_biases else np.zeros)(rows if bias_per_input else cols)
        layers.append((w.T if transposed else w, b))
    return layers


@init_mlp.variant
def last_layer_first(sizes: list[int], rng: np.random.Generator) -> list[list[np.ndarray]]:
    layers = []
    for k in range(len(sizes) - 1, 0, -1):
        w = rng.normal(0, (2 / sizes[k - 1]) ** 0.5, (sizes[k], sizes[k - 1])).T
        layers.append([w.astype(np.float32), np.zeros(sizes[k], np.float32)])
    return layers[::-1]


train_mlp = Exercise(
    "train_mlp",
    section="The training loop",
    trial=judge_training,
    leaderboard=[Metric("accuracy", "accuracy", percent=True)],
    explains=SYMPTOMS,
    needs=[
        "softmax",
        "softmax_cross_entropy",
        "mlp_forward",
        "mlp_backprop",
        "gradient_step",
        "minibatches",
        "momentum_step",
        "adam_step",
        "step_decay",
        "l2_grad",
        "train_val_split",
        "accuracy",
    ],
    hints=[
        "Start with plain gradient descent, which needs no memory: a loop over epochs, and inside "
        "it a loop over `minibatches`.",
        "For each batch, `mlp_backprop` gives one (dw, db) per layer. Build a new list of layers "
        "from the updated arrays, and use that list for the next batch.",
        "The lesson's table has settings that work. If you fall short, print the loss every "
        "hundred steps, and look up what you see in the table of symptoms.",
    ],
)
