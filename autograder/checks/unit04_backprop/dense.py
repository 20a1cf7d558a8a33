"""The dense layer's forward pass."""

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Call, Exercise, Mistake, call
from unit01_neurons import sigmoid

dense_forward = Exercise(
    "dense_forward",
    section="The dense layer",
    hints=[
        "Write down the shapes of x and w. Which product of the two has the shape (N, out)?",
        "It is a matrix product, with the samples on the left. Broadcasting then adds the bias to "
        "every row.",
    ],
    needs=["weighted_sums"],
)


def layer_case(rng: np.random.Generator, samples: int, inputs: int, outputs: int) -> Call:
    return call(mixed(rng, samples, inputs), mixed(rng, inputs, outputs), mixed(rng, outputs))


dense_forward.idea("a layer without bias", role="simple")(
    lambda rng: call(mixed(rng, 2, 3), mixed(rng, 3, 4), np.zeros(4))
)
dense_forward.idea("a single sample", role="simple")(lambda rng: layer_case(rng, 1, 2, 3))
dense_forward.idea("several samples at once")(lambda rng: layer_case(rng, 4, 3, 2))
dense_forward.idea("a single neuron", role="simple")(lambda rng: layer_case(rng, 3, 2, 1))
dense_forward.idea("square arrays")(lambda rng: layer_case(rng, 3, 3, 3))


@dense_forward.mistakes(
    transposed=Mistake(
        "dense-weights-transposed",
        "The weights are transposed",
        "Some libraries store weights as (out, in). Ours are (in, out): each column already is one "
        "neuron. With a square matrix this raises no error, but mixes up the neurons.",
        severity="slip",
    ),
    weights_first=Mistake(
        "dense-product-reversed",
        "The weights stand on the left of the product",
        "Books that write Wx keep each sample in a column. Here samples are rows, and the order of "
        "a matrix product matters.",
        severity="slip",
    ),
    entrywise=Mistake(
        "dense-entrywise-product",
        "Inputs and weights are multiplied entry by entry",
        "A neuron adds up the products of all its inputs and weights. `*` only pairs up entries, "
        "and adds nothing.",
        severity="slip",
    ),
    without_bias=Mistake(
        "dense-bias-missing",
        "The bias is left out",
        "Each neuron adds its own bias to its weighted sum. Without it, an input of zero could "
        "only ever give zero.",
        severity="slip",
    ),
    bias_subtracted=Mistake(
        "dense-bias-subtracted",
        "The bias is subtracted",
        "A threshold is subtracted, but a bias is the threshold's negative: a larger bias raises "
        "the output.",
        severity="slip",
    ),
    bias_per_sample=Mistake(
        "dense-bias-per-sample",
        "The bias is added as a column",
        "That gives each sample one bias. It is each neuron that has one, and the neurons are the "
        "columns of the output, so every row gets the same list of biases.",
        severity="slip",
    ),
    bias_per_input=Mistake(
        "dense-bias-inside-sum",
        "The bias is added once for every input",
        "The bias has slipped inside the sum over the inputs. A neuron adds it once, after that "
        "sum.",
        severity="slip",
    ),
    with_relu=Mistake(
        "dense-applies-relu",
        "A ReLU is applied to the output",
        "This layer returns z, the value before the activation. The activation is a separate step, "
        "and the last layer of a network has none.",
        severity="slip",
    ),
    with_sigmoid=Mistake(
        "dense-applies-sigmoid",
        "A sigmoid is applied to the output",
        "Unlike logistic regression, this layer returns z, the value before the activation. Which "
        "activation follows is the network's choice.",
        severity="slip",
    ),
)
def dense_output(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    *,
    transposed: bool = False,
    weights_first: bool = False,
    entrywise: bool = False,
    without_bias: bool = False,
    bias_subtracted: bool = False,
    bias_per_sample: bool = False,
    bias_per_input: bool = False,
    with_relu: bool = False,
    with_sigmoid: bool = False,
) -> np.ndarray:
    if transposed:
        product = np.dot(x, w.T)
    elif weights_first:
        product = np.dot(w, x)
    elif entrywise:
        product = x * w
    else:
        product = np.dot(x, w)
    if without_bias:
        z = product
    elif bias_subtracted:
        z = product - b
    elif bias_per_sample:
        z = product + b.reshape(-1, 1)
    elif bias_per_input:
        z = product + len(w) * b
    else:
        z = product + b
    if with_relu:
        z = np.maximum(z, 0)
    elif with_sigmoid:
        z = sigmoid(z)
    return z


@dense_forward.variant
def dense_with_loops(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> np.ndarray:
    z = np.zeros((x.shape[0], w.shape[1]))
    for n in range(x.shape[0]):
        for j in range(w.shape[1]):
            z[n, j] = b[j] + sum(x[n, i] * w[i, j] for i in range(w.shape[0]))
    return z


@dense_forward.variant
def dense_with_einsum(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ni,io->no", x, w) + b[np.newaxis, :]


@dense_forward.variant
def dense_with_column_of_ones(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.column_stack([x, np.ones(len(x))]).dot(np.vstack([w, b]))
