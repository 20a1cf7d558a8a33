"""The 2-3-1 sigmoid network."""

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Call, Exercise, Mistake, call
from unit01_neurons import sigmoid, sigmoid_grad

FORWARD_NEEDS = ["sigmoid", "logistic_regression", "dense_forward"]

tiny_forward = Exercise(
    "tiny_forward",
    section="The 2-3-1 network",
    hints=[
        "The network is the same two steps, done twice: a dense layer, then a sigmoid.",
        "The second layer reads the first layer's activations. Return those and the prediction.",
    ],
    needs=FORWARD_NEEDS,
    parts=["a1", "pred"],
)


def tiny_weights(rng: np.random.Generator, bias: float = 1) -> list[np.ndarray]:
    """Small enough that no sigmoid is flat, which would hide what lies below it."""
    shapes = [(2, 3), (3,), (3, 1), (1,)]
    w1, b1, w2, b2 = (np.round(mixed(rng, *shape) / 2, 2) for shape in shapes)
    return [w1, bias * b1, w2, bias * b2]


tiny_forward.idea("a network without biases", role="simple")(
    lambda rng: call(mixed(rng, 2, 2), *tiny_weights(rng, bias=0))
)
tiny_forward.idea("a single sample", role="simple")(
    lambda rng: call(mixed(rng, 1, 2), *tiny_weights(rng))
)
tiny_forward.idea("several samples at once")(lambda rng: call(mixed(rng, 4, 2), *tiny_weights(rng)))


@tiny_forward.mistakes(
    returns_z1=Mistake(
        "tiny-returns-z1",
        "The hidden values are returned before their sigmoid",
        "a1 is the value after the activation. It is what the second layer reads, and what the "
        "backward pass will need.",
        severity="slip",
    ),
    reads_z1=Mistake(
        "tiny-hidden-sigmoid-skipped",
        "The second layer reads the hidden values before their sigmoid",
        "Without an activation between them, the two layers collapse into one linear map.",
        severity="slip",
    ),
    linear_output=Mistake(
        "tiny-output-sigmoid-missing",
        "The output has no sigmoid",
        "In this network both layers end in a sigmoid, so the prediction lies between 0 and 1.",
        severity="slip",
    ),
    no_first_bias=Mistake(
        "tiny-first-bias-missing",
        "The first layer's bias is left out",
        "Each hidden neuron adds its bias to its weighted sum before the sigmoid.",
        severity="slip",
    ),
    no_second_bias=Mistake(
        "tiny-second-bias-missing",
        "The second layer's bias is left out",
        "The output neuron adds its bias to its weighted sum before the sigmoid.",
        severity="slip",
    ),
    flat_output=Mistake(
        "tiny-prediction-flattened",
        "The prediction has lost its second axis",
        "It should be a column, like the targets. Subtracting an (N, 1) array from an (N,) array "
        "would silently broadcast to (N, N).",
        severity="slip",
    ),
)
def two_layers(
    x: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    *,
    returns_z1: bool = False,
    reads_z1: bool = False,
    linear_output: bool = False,
    no_first_bias: bool = False,
    no_second_bias: bool = False,
    flat_output: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    z1 = x @ w1 if no_first_bias else x @ w1 + b1
    hidden = z1 if reads_z1 else sigmoid(z1)
    z2 = hidden @ w2 if no_second_bias else hidden @ w2 + b2
    output = z2 if linear_output else sigmoid(z2)
    if flat_output:
        output = output.ravel()
    return (z1 if returns_z1 else sigmoid(z1)), output


@tiny_forward.variant
def layers_in_a_loop(
    x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> list[np.ndarray]:
    values = [x]
    for w, b in [(w1, b1), (w2, b2)]:
        values.append(1 / (1 + np.exp(-values[-1].dot(w) - b)))
    return values[1:]


tiny_backprop = Exercise(
    "tiny_backprop",
    section="Backward through the 2-3-1 network",
    hints=[
        "Run the forward pass first. The backward pass starts from the slope of the loss with "
        "respect to the prediction, which includes the 1/N.",
        "Go back through four steps in turn: the output's sigmoid, layer 2, the hidden sigmoid, "
        "layer 1. Compare each with the table in the lesson.",
        "`dense_backward` does both layers. The dx that it returns for layer 2 is the gradient "
        "for the hidden activations.",
    ],
    needs=[
        *FORWARD_NEEDS,
        "sigmoid_grad",
        "squared_error",
        "dense_backward",
        "sigmoid_backward",
        "tiny_forward",
    ],
    parts=["loss", "dw1", "db1", "dw2", "db2"],
    derivative=True,
)


@tiny_backprop.idea("a single sample", role="simple")
def one_target(rng: np.random.Generator) -> Call:
    return call(mixed(rng, 1, 2), rng.choice([0.0, 1.0], (1, 1)), *tiny_weights(rng))


@tiny_backprop.idea("several samples at once")
def several_targets(rng: np.random.Generator) -> Call:
    targets = rng.permutation([[0.0], [1.0], [1.0], [1.0], [1.0]])
    return call(mixed(rng, 5, 2), targets, *tiny_weights(rng))


@tiny_backprop.idea("targets between 0 and 1")
def soft_targets(rng: np.random.Generator) -> Call:
    return call(mixed(rng, 3, 2), rng.uniform(0.02, 0.1, (3, 1)).round(2), *tiny_weights(rng))


@tiny_backprop.mistakes(
    loss_not_halved=Mistake(
        "tiny-loss-not-halved",
        "The loss lacks its factor 1/2",
        "Our squared error divides by 2N, so that the 2 from differentiating the square cancels.",
        severity="slip",
    ),
    loss_summed=Mistake(
        "tiny-loss-summed",
        "The loss is not divided by the batch size",
        "It is a mean over the samples, so repeating every sample must leave it as it was.",
        severity="slip",
    ),
    summed=Mistake(
        "tiny-gradient-not-averaged",
        "The gradients are not divided by the batch size",
        "The loss is a mean, so its slope carries the same 1/N. Taking the mean of something that "
        "is already summed does not supply it.",
        severity="slip",
    ),
    doubled=Mistake(
        "tiny-gradient-doubled",
        "The gradients carry a factor of 2",
        "Differentiating the square does give a 2, but the 1/2 in our loss cancels it.",
        severity="slip",
    ),
    reversed_error=Mistake(
        "tiny-error-reversed",
        "The error is taken as target minus prediction",
        "A prediction that is too high raises the loss as it grows, so its gradient is positive. "
        "The minus sign belongs in the update, not in the gradient.",
        severity="slip",
    ),
    no_output_slope=Mistake(
        "tiny-output-slope-missing",
        "The slope of the output's sigmoid is left out",
        "That slope cancels under cross-entropy, but not under squared error. The gradient has to "
        "pass through the sigmoid like any other step.",
        severity="slip",
    ),
    no_hidden_slope=Mistake(
        "tiny-hidden-slope-missing",
        "The slope of the hidden sigmoid is left out",
        "What comes back through layer 2 is the gradient for a1. Layer 1 needs the gradient for "
        "z1, which lies one step further down.",
        severity="slip",
    ),
    sigmoid_twice=Mistake(
        "tiny-slope-at-activation",
        "The sigmoid's slope is taken at its output",
        "`sigmoid_grad` and `sigmoid_backward` take z, and apply the sigmoid themselves. Given an "
        "activation, they apply it a second time.",
        severity="slip",
    ),
    skips_w2=Mistake(
        "tiny-hidden-skips-weights",
        "The output's error reaches the hidden neurons without passing through w2",
        "A hidden neuron affects the loss only through its outgoing weight. If that weight is "
        "zero, its gradient must be zero too.",
        severity="slip",
    ),
    bias_mean=Mistake(
        "tiny-bias-averaged-twice",
        "The bias gradients are divided by the batch size twice",
        "The 1/N enters once, at the loss. From there on, the samples' contributions are summed.",
        severity="slip",
    ),
)
def tiny_gradients(
    x: np.ndarray,
    targets: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    *,
    loss_not_halved: bool = False,
    loss_summed: bool = False,
    summed: bool = False,
    doubled: bool = False,
    reversed_error: bool = False,
    no_output_slope: bool = False,
    no_hidden_slope: bool = False,
    sigmoid_twice: bool = False,
    skips_w2: bool = False,
    bias_mean: bool = False,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    hidden = sigmoid(x @ w1 + b1)
    output = sigmoid(hidden @ w2 + b2)
    error = targets - output if reversed_error else output - targets
    loss = np.sum(error**2) if loss_summed else np.mean(error**2)
    loss = loss if loss_not_halved else loss / 2

    if sigmoid_twice:
        hidden_slope, output_slope = sigmoid_grad(hidden), sigmoid_grad(output)
    else:
        hidden_slope, output_slope = hidden * (1 - hidden), output * (1 - output)
    delta2 = error if no_output_slope else error * output_slope
    delta2 = delta2 if summed else delta2 / len(x)
    if doubled:
        delta2 = 2 * delta2
    delta1 = np.tile(delta2, 3) if skips_w2 else delta2 @ w2.T
    delta1 = delta1 if no_hidden_slope else delta1 * hidden_slope
    db1, db2 = (d.mean(axis=0) if bias_mean else d.sum(axis=0) for d in (delta1, delta2))
    return loss, x.T @ delta1, db1, hidden.T @ delta2, db2


@tiny_backprop.variant
def averaged_over_samples(
    x: np.ndarray,
    targets: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
) -> list[np.ndarray]:
    results = []
    for row, target in zip(x, targets, strict=True):
        z1 = row @ w1 + b1
        z2 = sigmoid(z1) @ w2 + b2
        error = sigmoid(z2) - target
        top = error * sigmoid_grad(z2)
        below = (w2 @ top) * sigmoid_grad(z1)
        results.append(
            (error[0] ** 2 / 2, np.outer(row, below), below, np.outer(sigmoid(z1), top), top)
        )
    return [np.mean(part, axis=0) for part in zip(*results, strict=True)]
