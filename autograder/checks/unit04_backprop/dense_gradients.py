"""The dense layer's backward pass."""

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Call, Exercise, Mistake, call

Gradients = tuple[np.ndarray, np.ndarray, np.ndarray]

dense_backward = Exercise(
    "dense_backward",
    section="Backward through a dense layer",
    hints=[
        "Each gradient has the shape of the thing that it belongs to. Write down the shapes of "
        "dout, x and w, and of the three results.",
        "dx combines dout with the weights, and dw combines dout with the inputs. In each case, "
        "only one order and one transpose give the right shape.",
        "Every sample used the same bias with slope 1, so db adds up dout over the samples.",
    ],
    needs=["dense_forward", "column_means"],
    parts=["dx", "dw", "db"],
    weights=[2, 2, 1],
    derivative=True,
)


def layer_case(rng: np.random.Generator, samples: int, inputs: int, outputs: int) -> Call:
    dout = mixed(rng, samples, outputs)
    while not dout.sum(axis=0).round(2).all():  # a db of zero would hide a wrong factor
        dout = mixed(rng, samples, outputs)
    return call(dout, mixed(rng, samples, inputs), mixed(rng, inputs, outputs))


dense_backward.idea("a single sample", role="simple")(lambda rng: layer_case(rng, 1, 3, 2))
dense_backward.idea("several samples at once")(lambda rng: layer_case(rng, 4, 3, 2))
dense_backward.idea("a single neuron", role="simple")(lambda rng: layer_case(rng, 3, 2, 1))
dense_backward.idea("more outputs than inputs")(lambda rng: layer_case(rng, 2, 3, 5))
dense_backward.idea("square arrays")(lambda rng: layer_case(rng, 3, 3, 3))


NOT_THE_BATCH = (
    "The second axis of dout counts neurons, not samples. And nothing needs dividing at all: "
    "dout already holds the factor 1/N."
)
ALREADY_AVERAGED = (
    "The loss is a mean over the batch, so dout already holds the factor 1/N. Dividing here as "
    "well divides twice."
)


@dense_backward.mistakes(
    dx_averaged=Mistake(
        "dense-dx-divided-by-batch",
        "dx is divided by the batch size",
        ALREADY_AVERAGED,
        severity="slip",
    ),
    dx_untransposed=Mistake(
        "dense-dx-weights-not-transposed",
        "dx uses the weights without transposing them",
        "Going forward, the weights lead from inputs to outputs. The gradient travels the other "
        "way, so each input must collect from all the outputs that it fed.",
        severity="slip",
    ),
    dx_transposed=Mistake(
        "dense-dx-transposed",
        "dx has its samples in columns",
        "The numbers are right but transposed. dx belongs to x, so it has one row per sample.",
        severity="slip",
    ),
    dx_reversed=Mistake(
        "dense-dx-product-reversed",
        "dx has the transposed weights on the left of the product",
        "That formula is for books that keep samples in columns. With samples in rows, it sums "
        "over the samples, when it should sum over the neurons.",
        severity="slip",
    ),
    dx_is_dout=Mistake(
        "dense-dx-skips-weights",
        "dout is handed on as dx, without passing through the weights",
        "An input affects the output only through its weights. If they are all zero, its gradient "
        "must be zero too.",
        severity="slip",
    ),
    dx_gated=Mistake(
        "dense-dx-includes-relu",
        "dx is set to zero where x is negative",
        "That is a ReLU's backward pass, which is a separate step. A dense layer is linear, and "
        "treats negative inputs like any others.",
        severity="slip",
    ),
    dw_averaged=Mistake(
        "dense-dw-divided-by-batch",
        "dw is divided by the batch size",
        ALREADY_AVERAGED,
        severity="slip",
    ),
    dw_per_neuron=Mistake(
        "dense-dw-divided-by-outputs",
        "dw is divided by the number of neurons",
        NOT_THE_BATCH,
        severity="slip",
    ),
    dw_per_input=Mistake(
        "dense-dw-divided-by-inputs",
        "dw is divided by the number of inputs",
        "The second axis of x counts inputs, not samples. And nothing needs dividing at all: dout "
        "already holds the factor 1/N.",
        severity="slip",
    ),
    dw_transposed=Mistake(
        "dense-dw-transposed",
        "dw is laid out as (out, in)",
        "The numbers are right but transposed. dw belongs to w, so it has one row per input and "
        "one column per neuron.",
        severity="slip",
    ),
)
def dense_gradients(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    *,
    dx_averaged: bool = False,
    dx_untransposed: bool = False,
    dx_transposed: bool = False,
    dx_reversed: bool = False,
    dx_is_dout: bool = False,
    dx_gated: bool = False,
    dw_averaged: bool = False,
    dw_per_neuron: bool = False,
    dw_per_input: bool = False,
    dw_transposed: bool = False,
) -> Gradients:
    if dx_untransposed:
        dx = np.dot(dout, w)
    elif dx_transposed:
        dx = np.dot(w, dout.T)
    elif dx_reversed:
        dx = np.dot(w.T, dout)
    elif dx_is_dout:
        dx = dout
    elif dx_gated:
        dx = np.dot(dout, w.T) * (x > 0)
    else:
        dx = np.dot(dout, w.T)
    if dx_averaged:
        dx = dx / x.shape[0]
    dw = np.dot(dout.T, x) if dw_transposed else np.dot(x.T, dout)
    if dw_averaged:
        dw = dw / x.shape[0]
    elif dw_per_neuron:
        dw = dw / dout.shape[1]
    elif dw_per_input:
        dw = dw / x.shape[1]
    return dx, dw, np.sum(dout, axis=0)


@dense_backward.mistakes(
    dw_untransposed=Mistake(
        "dense-dw-inputs-not-transposed",
        "dw uses the inputs without transposing them",
        "A weight's gradient adds up over the samples, so the batch must be the axis that the "
        "matrix product consumes.",
        severity="slip",
    ),
    dw_reversed=Mistake(
        "dense-dw-product-reversed",
        "dw has the transposed inputs on the right of the product",
        "That formula is for books that keep samples in columns. With samples in rows it compares "
        "samples with each other, when it should sum over them.",
        severity="slip",
    ),
    dw_last=Mistake(
        "dense-dw-last-sample",
        "dw keeps only the last sample",
        "Every sample used the same weights, so their contributions must add up. Here each one "
        "replaces the one before.",
        severity="slip",
    ),
    dw_first=Mistake(
        "dense-dw-first-sample",
        "dw takes only the first sample",
        "Every sample used the same weights, so every row of x and dout contributes.",
        severity="slip",
    ),
    dw_from_totals=Mistake(
        "dense-dw-sums-before-multiplying",
        "dw multiplies the totals of x and dout",
        "That pairs each sample's input with every other sample's gradient. Multiply within each "
        "sample first, and add up afterwards.",
        severity="slip",
    ),
)
def dw_from_wrong_pairs(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    *,
    dw_untransposed: bool = False,
    dw_reversed: bool = False,
    dw_last: bool = False,
    dw_first: bool = False,
    dw_from_totals: bool = False,
) -> Gradients:
    if dw_untransposed:
        dw = np.dot(x, dout)
    elif dw_reversed:
        dw = np.dot(dout, x.T)
    elif dw_last:
        dw = np.outer(x[-1], dout[-1])
    elif dw_first:
        dw = np.outer(x[0], dout[0])
    elif dw_from_totals:
        dw = np.outer(x.sum(axis=0), dout.sum(axis=0))
    else:
        dw = np.dot(x.T, dout)
    return np.dot(dout, w.T), dw, np.sum(dout, axis=0)


@dense_backward.mistakes(
    db_averaged=Mistake(
        "dense-db-divided-by-batch",
        "db is the mean over the batch, not the sum",
        ALREADY_AVERAGED,
        severity="slip",
    ),
    db_kept_axis=Mistake(
        "dense-db-keeps-batch-axis",
        "db keeps the summed axis, with length 1",
        "The bias has the shape (out,), and so must its gradient. "
        "Otherwise the first update would change the shape of the bias.",
        severity="slip",
    ),
    db_per_neuron=Mistake(
        "dense-db-divided-by-outputs",
        "db is divided by the number of neurons",
        NOT_THE_BATCH,
        severity="slip",
    ),
    db_unsummed=Mistake(
        "dense-db-not-summed",
        "db is not summed over the batch",
        "All samples share one bias, so their contributions add up to one number per neuron. As it "
        "is, the first update would give the bias a row for every sample.",
        severity="slip",
    ),
    db_across=Mistake(
        "dense-db-wrong-axis",
        "db sums over the neurons instead of the samples",
        "That leaves one number per sample, but there is one bias per neuron. The axis that you "
        "name in a sum is the one that disappears.",
        severity="slip",
    ),
    db_total=Mistake(
        "dense-db-sums-everything",
        "db is summed into a single number",
        "Each neuron has a bias of its own, which touches only its own column of the output. A sum "
        "without an axis merges them all.",
        severity="slip",
    ),
    db_first=Mistake(
        "dense-db-first-sample",
        "db takes only the first sample",
        "The bias was added to every sample, so every row of dout contributes.",
        severity="slip",
    ),
    db_last=Mistake(
        "dense-db-last-sample",
        "db keeps only the last sample",
        "The bias was added to every sample, so their contributions must add up. Here each one "
        "replaces the one before.",
        severity="slip",
    ),
    db_ones=Mistake(
        "dense-db-local-slope-only",
        "db is all ones",
        "One is the slope of the output with respect to the bias. The chain rule still has to "
        "multiply it by dout.",
        severity="slip",
    ),
    db_from_x=Mistake(
        "dense-db-sums-inputs",
        "db sums the inputs",
        "The bias is added whatever the input is, so x plays no part in its gradient. Only dout "
        "does.",
        severity="slip",
    ),
)
def db_misreduced(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    *,
    db_averaged: bool = False,
    db_kept_axis: bool = False,
    db_per_neuron: bool = False,
    db_unsummed: bool = False,
    db_across: bool = False,
    db_total: bool = False,
    db_first: bool = False,
    db_last: bool = False,
    db_ones: bool = False,
    db_from_x: bool = False,
) -> Gradients:
    reduce = np.mean if db_averaged else np.sum
    if db_unsummed:
        db = dout
    elif db_across:
        db = reduce(dout, axis=1, keepdims=db_kept_axis)
    elif db_total:
        db = reduce(dout, keepdims=db_kept_axis)
    elif db_first:
        db = dout[0]
    elif db_last:
        db = dout[-1]
    elif db_ones:
        db = np.ones(w.shape[1])
    elif db_from_x:
        db = np.sum(x, axis=0)
    else:
        db = reduce(dout, axis=0, keepdims=db_kept_axis)
    if db_per_neuron:
        db = db / dout.shape[1]
    return np.dot(dout, w.T), np.dot(x.T, dout), db


@dense_backward.mistake(
    "dense-gradients-in-wrong-order",
    "The gradients are returned as (dw, db, dx)",
    "All three are right, but the caller expects them in the order of the forward pass's "
    "arguments: x, w, b.",
    severity="slip",
)
def parameters_first(dout: np.ndarray, x: np.ndarray, w: np.ndarray) -> Gradients:
    return np.dot(x.T, dout), np.sum(dout, axis=0), np.dot(dout, w.T)


@dense_backward.mistake(
    "dense-dx-and-dw-swapped",
    "dx and dw are returned in each other's place",
    "Both are right, but the caller expects the gradients in the order of the forward pass's "
    "arguments: x, w, b.",
    severity="slip",
)
def weights_first(dout: np.ndarray, x: np.ndarray, w: np.ndarray) -> Gradients:
    return np.dot(x.T, dout), np.dot(dout, w.T), np.sum(dout, axis=0)


@dense_backward.variant
def one_sample_at_a_time(dout: np.ndarray, x: np.ndarray, w: np.ndarray) -> Gradients:
    dx, dw, db = np.zeros(x.shape), np.zeros(w.shape), np.zeros(w.shape[1])
    for n in range(len(x)):
        dx[n] = w.dot(dout[n])
        dw += np.outer(x[n], dout[n])
        db += dout[n]
    return dx, dw, db


@dense_backward.variant
def gradients_with_einsum(dout: np.ndarray, x: np.ndarray, w: np.ndarray) -> list[np.ndarray]:
    dx = np.einsum("no,io->ni", dout, w)
    return [dx, np.einsum("ni,no->io", x, dout), np.einsum("no->o", dout)]


@dense_backward.variant
def bias_as_a_weight(dout: np.ndarray, x: np.ndarray, w: np.ndarray) -> Gradients:
    both = np.vstack([x.T, np.ones(len(x))]) @ dout
    return (w @ dout.T).T, both[:-1], both[-1]
