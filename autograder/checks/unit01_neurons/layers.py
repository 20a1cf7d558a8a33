"""Two layers with no activation between them."""

import numpy as np

from checks.small_arrays import numbers
from gradkit.authoring import Exercise, Mistake, call

COLLAPSE_LAYERS = Exercise(
    "collapse_layers",
    section="Layers, and why they need an activation",
    hints=[
        "Multiply out the brackets on paper, keeping the factors in their order.",
        "Whatever multiplies x is the new weight matrix. The terms without x are the new bias.",
        "Check with shapes: the first bias has H entries, and must end up with K.",
    ],
    needs=["as_column", "scale_columns", "weighted_sums"],
    parts=["w", "b"],
    may_change_arguments=True,
)
COLLAPSE_LAYERS.idea("biases of zero", role="simple")(
    lambda rng: call(numbers(rng, 2, 2), np.zeros(2), numbers(rng, 2, 2), np.zeros(2))
)
COLLAPSE_LAYERS.idea("layers of equal width, with biases")(
    lambda rng: call(numbers(rng, 2, 2), numbers(rng, 2), numbers(rng, 2, 2), numbers(rng, 2))
)
COLLAPSE_LAYERS.idea("layers of different widths")(
    lambda rng: call(numbers(rng, 4, 3), numbers(rng, 3), numbers(rng, 3, 2), numbers(rng, 2))
)


@COLLAPSE_LAYERS.mistakes(
    reversed_order=Mistake(
        "collapse-weights-reversed",
        "The weight matrices are multiplied in the wrong order",
        "Samples are rows, so x meets the first layer's weights first, from the left. Books that "
        "write samples as columns have the opposite order.",
        severity="slip",
    ),
    elementwise=Mistake(
        "collapse-weights-elementwise",
        "The weights are multiplied entry by entry",
        "An input reaches an output through every hidden neuron, and those routes add up. That is "
        "a matrix product.",
        severity="slip",
    ),
    bias_unweighted=Mistake(
        "collapse-biases-just-added",
        "The first bias does not pass through the second layer's weights",
        "The first bias is part of the hidden values, so the second layer weights it too.",
        severity="slip",
    ),
    bias_from_right=Mistake(
        "collapse-bias-on-wrong-side",
        "The first bias multiplies the second weights from the wrong side",
        "The bias is part of a row of hidden values, and meets the weights as that row does.",
        severity="slip",
    ),
    no_first_bias=Mistake(
        "collapse-first-bias-lost",
        "The first bias is left out",
        "It shifts every hidden value, and so it shifts the output too.",
        severity="slip",
    ),
    no_second_bias=Mistake(
        "collapse-second-bias-lost",
        "The second bias is left out",
        "Two of the terms do not contain x, and the new bias is both of them together.",
        severity="slip",
    ),
)
def collapse_with_slips(
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    *,
    reversed_order: bool = False,
    elementwise: bool = False,
    bias_unweighted: bool = False,
    bias_from_right: bool = False,
    no_first_bias: bool = False,
    no_second_bias: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    w = w1 * w2 if elementwise else w2 @ w1 if reversed_order else w1 @ w2
    if no_first_bias:
        return w, b2
    carried = b1 if bias_unweighted else w2 @ b1 if bias_from_right else b1 @ w2
    return w, carried if no_second_bias else carried + b2


@COLLAPSE_LAYERS.variant
def collapse_by_probing(
    w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> list[np.ndarray]:
    probes = np.vstack([np.zeros(len(w1)), np.eye(len(w1))])
    outputs = (probes @ w1 + b1) @ w2 + b2
    return [outputs[1:] - outputs[0], outputs[0]]
