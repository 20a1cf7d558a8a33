"""The backward pass of softmax."""

import numpy as np

from checks.small_arrays import numbers
from gradkit.authoring import Exercise, Mistake, call
from unit02_activations import softmax

SOFTMAX_BACKWARD = Exercise(
    "softmax_backward",
    section="The backward pass of softmax",
    hints=[
        "The second argument holds logits, so start by turning them into probabilities.",
        "Each row needs one number: the mean of its dout, weighted by its probabilities.",
        "Keep that number's axis so that it broadcasts. Each row of the result should add up to 0.",
    ],
    needs=["as_column", "weighted_sums", "softmax"],
    may_change_arguments=True,
    derivative=True,
)
SOFTMAX_BACKWARD.idea("a single row", role="simple")(
    lambda rng: call(numbers(rng, 1, 3), numbers(rng, 1, 3))
)
SOFTMAX_BACKWARD.idea("several rows at once")(
    lambda rng: call(numbers(rng, 2, 4), numbers(rng, 2, 4))
)
SOFTMAX_BACKWARD.idea("as many rows as classes")(
    lambda rng: call(numbers(rng, 3, 3), numbers(rng, 3, 3))
)
SOFTMAX_BACKWARD.idea("huge logits", role="edge")(
    lambda rng: call(numbers(rng, 2, 3), numbers(rng, 2, 3) + np.array([[1000], [-1000]]))
)


@SOFTMAX_BACKWARD.mistakes(
    no_softmax=Mistake(
        "softmax-backward-logits-as-probs",
        "It treats the logits as if they were the probabilities",
        "The formula is written in terms of softmax's output. This function receives its input.",
        severity="slip",
    ),
    diagonal=Mistake(
        "softmax-backward-diagonal-only",
        "It keeps only the Jacobian's diagonal, as if softmax were a sigmoid",
        "Raising one logit also lowers every other probability in its row, and each of those "
        "changes reaches the loss too.",
        severity="central",
    ),
    whole_batch=Mistake(
        "softmax-backward-over-whole-batch",
        "It treats the whole batch as one long row",
        "Samples do not affect each other, so each has its own Jacobian. The weighted sum must "
        "stay within a row.",
        severity="slip",
    ),
    across_samples=Mistake(
        "softmax-backward-across-samples",
        "The weighted sum runs down the columns, across the samples",
        "It is the classes of one sample that affect each other, and they lie along the last axis.",
        severity="slip",
    ),
    drops_axis=Mistake(
        "softmax-backward-without-keepdims",
        "The rows' weighted sums lose their axis, and are lined up with the columns",
        "Shapes align on the right, so a vector with one value per row is spread across the "
        "columns. That raises an error, or on a square batch uses another row's value.",
        severity="slip",
    ),
    unweighted=Mistake(
        "softmax-backward-sum-not-weighted",
        "The sum of dout is not weighted by the probabilities",
        "A class gives up probability in proportion to what it has, so its dout counts in that "
        "proportion.",
        severity="slip",
    ),
    plus=Mistake(
        "softmax-backward-plus-for-minus",
        "The weighted sum is added instead of subtracted",
        "Raising one logit lowers the other probabilities, so their slopes are negative.",
        severity="slip",
    ),
    averaged=Mistake(
        "softmax-backward-divides-by-n",
        "The gradient is divided by the number of samples",
        "Any averaging belongs to the loss, and is already in dout. A backward pass only applies "
        "the chain rule.",
        severity="slip",
    ),
)
def backward_with_slips(
    dout: np.ndarray,
    z: np.ndarray,
    *,
    no_softmax: bool = False,
    diagonal: bool = False,
    whole_batch: bool = False,
    across_samples: bool = False,
    drops_axis: bool = False,
    unweighted: bool = False,
    plus: bool = False,
    averaged: bool = False,
) -> np.ndarray:
    probs = z if no_softmax else softmax(z)
    terms = dout if unweighted else probs * dout
    axis = None if whole_batch else 0 if across_samples else 1
    shared = terms if diagonal else terms.sum(axis, keepdims=not drops_axis)
    dz = probs * (dout + shared if plus else dout - shared)
    return dz / len(z) if averaged else dz


@SOFTMAX_BACKWARD.mistake(
    "softmax-backward-over-whole-batch",
    "It treats the whole batch as one long row",
    "Samples do not affect each other, so each has its own probabilities and its own Jacobian.",
    severity="slip",
)
def one_flat_jacobian(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    probs = softmax(z.ravel())
    return ((np.diag(probs) - np.outer(probs, probs)) @ dout.ravel()).reshape(z.shape)


@SOFTMAX_BACKWARD.mistake(
    "softmax-backward-ignores-dout",
    "It returns a local slope, and never uses dout",
    "The chain rule combines how the probabilities respond to the logits with how the loss "
    "responds to the probabilities. dout is that second part.",
    severity="central",
)
def local_slope_only(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    return softmax(z) * (1 - softmax(z))


@SOFTMAX_BACKWARD.mistake(
    "softmax-backward-total-held-fixed",
    "It only multiplies dout by the probabilities",
    "That differentiates only the top of the fraction. The total also depends on every logit.",
    severity="central",
)
def numerator_only(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    return softmax(z) * dout


@SOFTMAX_BACKWARD.mistake(
    "softmax-backward-missing-brackets",
    "The probability multiplies dout, but not the weighted sum",
    "Both terms of the chain rule contain that probability. Check the brackets.",
    severity="slip",
)
def no_brackets(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    return softmax(z) * dout - np.sum(softmax(z) * dout, axis=1, keepdims=True)


@SOFTMAX_BACKWARD.mistake(
    "softmax-backward-dout-as-targets",
    "It subtracts dout from the probabilities, as if dout held the targets",
    "That shortcut is for softmax together with cross-entropy. Here dout can come from any loss.",
    severity="central",
)
def cross_entropy_shortcut(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    return softmax(z) - dout


@SOFTMAX_BACKWARD.variant
def backward_by_jacobians(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    pairs = zip(softmax(z), dout, strict=True)
    return np.array([(np.diag(p) - np.outer(p, p)) @ arriving for p, arriving in pairs])


@SOFTMAX_BACKWARD.variant
def backward_by_einsum(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    probs = softmax(z)
    return probs * dout - np.einsum("nj,nk,nk->nj", probs, probs, dout)
