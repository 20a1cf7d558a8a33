"""Softmax."""

import math

import numpy as np

from checks.small_arrays import numbers
from gradkit.authoring import Exercise, Mistake, call
from unit01_neurons import sigmoid

SOFTMAX = Exercise(
    "softmax",
    section="Softmax",
    hints=[
        "Try a batch of two rows. Each row of the result must add up to 1 on its own.",
        "Take both the maximum and the total over the last axis, and keep that axis.",
        "In order: shift each row by its largest entry, exponentiate, divide by the row's total.",
    ],
    needs=["as_column", "center_rows", "sigmoid"],
    may_change_arguments=True,
)
SOFTMAX.idea("a single row", role="simple")(lambda rng: call(numbers(rng, 1, 3)))
SOFTMAX.idea("several rows at once")(lambda rng: call(numbers(rng, 2, 4)))
SOFTMAX.idea("as many rows as classes")(lambda rng: call(numbers(rng, 3, 3)))
SOFTMAX.idea("a plain vector", role="simple")(lambda rng: call(numbers(rng, 4)))
SOFTMAX.idea("an array with three axes")(lambda rng: call(numbers(rng, 2, 2, 3)))
SOFTMAX.idea("integer logits", role="edge")(
    lambda rng: call(rng.choice(np.arange(1, 8), (2, 3), replace=False))
)
SOFTMAX.idea("huge logits", role="edge")(lambda rng: call(numbers(rng, 1, 4) + 1000))
SOFTMAX.idea("logits far apart within a row", role="edge")(
    lambda rng: call(numbers(rng, 1, 4) + np.array([1000, 1000, 1000, -3000]))
)
SOFTMAX.idea("rows of very different size", role="edge")(
    lambda rng: call(numbers(rng, 3, 2) + rng.permutation([[-1000], [0], [1000]]))
)


WHOLE_BATCH = Mistake(
    "softmax-over-whole-batch",
    "It divides by the total of the whole batch instead of each row's own",
    "A sum with no axis adds up every sample. The whole array then adds up to 1, and each "
    "sample's probabilities depend on the others in its batch.",
    severity="slip",
)
ACROSS_SAMPLES = Mistake(
    "softmax-across-samples",
    "It normalises down the columns, across the samples",
    "Axis 0 counts the samples. It is the classes of one sample that compete, and they lie along "
    "the last axis.",
    severity="slip",
)
NO_SHIFT = Mistake(
    "softmax-no-max-subtracted",
    "The largest logit is not subtracted, so the exponentials overflow",
    "Beyond 709 an exponential is infinite, and infinity over infinity is nan. Shifting a row "
    "leaves its probabilities as they are, and can keep every exponent at or below 0.",
    severity="edge",
)
BATCH_MAXIMUM = Mistake(
    "softmax-max-of-whole-batch",
    "It subtracts the maximum of the whole batch instead of each row's own",
    "In a row far below that maximum, every exponential rounds to 0, and 0 over 0 is nan.",
    severity="edge",
)
NO_KEEPDIMS = Mistake(
    "softmax-without-keepdims",
    "A row's total or maximum loses its axis, and is lined up with the columns",
    "Shapes align on the right, so a vector with one value per row is spread across the columns. "
    "That raises an error, or on a square batch silently uses another row's value.",
    severity="slip",
)
AXIS_ONE = Mistake(
    "softmax-axis-fixed-at-one",
    "It works along axis 1 instead of the last axis",
    "They are the same axis only for a matrix. A plain vector has no axis 1, and with three axes "
    "it is the middle one.",
    severity="edge",
)


@SOFTMAX.mistakes(
    whole_batch=WHOLE_BATCH,
    across_samples=ACROSS_SAMPLES,
    axis_one=AXIS_ONE,
    no_shift=NO_SHIFT,
    batch_maximum=BATCH_MAXIMUM,
    total_drops_axis=NO_KEEPDIMS,
    negated=Mistake(
        "softmax-exponent-sign",
        "The exponent has the wrong sign, so the smallest logit wins",
        "Unlike the sigmoid's formula, softmax has no minus sign. Check also that you subtract "
        "the maximum from the logits, and not the logits from the maximum.",
        severity="slip",
    ),
)
def softmax_with_slips(
    z: np.ndarray,
    *,
    whole_batch: bool = False,
    across_samples: bool = False,
    axis_one: bool = False,
    no_shift: bool = False,
    batch_maximum: bool = False,
    total_drops_axis: bool = False,
    negated: bool = False,
) -> np.ndarray:
    axis = 0 if across_samples else 1 if axis_one else -1
    # These slips usually come with one shift for the whole array, or none. Either cancels, whereas
    # a shift per row would not: the next function has those.
    max_axis = None if batch_maximum or whole_batch or total_drops_axis else axis
    shift = 0 if no_shift else z.max(max_axis, keepdims=True)
    exps = np.exp(shift - z) if negated else np.exp(z - shift)
    return exps / (exps.sum() if whole_batch else exps.sum(axis, keepdims=not total_drops_axis))


@SOFTMAX.mistakes(
    max_drops_axis=NO_KEEPDIMS,
    total_drops_axis=NO_KEEPDIMS,
    total_across_samples=ACROSS_SAMPLES,
    total_of_batch=WHOLE_BATCH,
    axis_one=AXIS_ONE,
    max_across_samples=Mistake(
        "softmax-max-down-columns",
        "It subtracts each column's maximum instead of each row's",
        "A shift cancels only if it is the same for all the classes of a sample. Column maxima "
        "differ from class to class, and so change the probabilities.",
        severity="slip",
    ),
)
def softmax_with_axes_that_disagree(
    z: np.ndarray,
    *,
    max_drops_axis: bool = False,
    total_drops_axis: bool = False,
    total_across_samples: bool = False,
    total_of_batch: bool = False,
    axis_one: bool = False,
    max_across_samples: bool = False,
) -> np.ndarray:
    axis = 1 if axis_one else -1
    exps = np.exp(z - z.max(0 if max_across_samples else axis, keepdims=not max_drops_axis))
    total_axis = None if total_of_batch else 0 if total_across_samples else axis
    return exps / exps.sum(total_axis, keepdims=not total_drops_axis)


def row_shares(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=-1, keepdims=True)


def below_maximum(z: np.ndarray) -> np.ndarray:
    return z - z.max(axis=-1, keepdims=True)


@SOFTMAX.mistakes(no_shift=NO_SHIFT)
def with_epsilon_in_total(z: np.ndarray, *, no_shift: bool = False) -> np.ndarray:
    """Unshifted, a very negative row then gives zeros, where the plain formula gives nan."""
    exps = np.exp(z if no_shift else below_maximum(z))
    return exps / (exps.sum(axis=-1, keepdims=True) + 1e-12)


@SOFTMAX.mistake(
    "softmax-shift-not-by-max",
    "The logits are shifted by something other than their maximum",
    "Any shift cancels on paper. But after subtracting the mean or the minimum, some exponents "
    "are still positive, and can overflow.",
    severity="edge",
)
def shifted_by_mean(z: np.ndarray) -> np.ndarray:
    return row_shares(np.exp(z - z.mean(axis=-1, keepdims=True)))


@SOFTMAX.mistake(
    "softmax-clips-logits",
    "The logits are clipped instead of shifted",
    "Clipping avoids overflow, but makes all huge logits equal. Their differences are exactly "
    "what decides the probabilities.",
    severity="edge",
)
def clipped_logits(z: np.ndarray) -> np.ndarray:
    return row_shares(np.exp(np.clip(z, -500, 500)))


@SOFTMAX.mistake(
    "softmax-divides-by-max",
    "The logits are divided by their maximum instead of shifted by it",
    "Only a shift cancels between the top and the bottom. Scaling changes the probabilities.",
    severity="slip",
)
def scaled_by_maximum(z: np.ndarray) -> np.ndarray:
    return row_shares(np.exp(z / z.max(axis=-1, keepdims=True)))


@SOFTMAX.mistake(
    "softmax-shift-after-exp",
    "The maximum is subtracted after the exponential",
    "The shift cancels only inside the exponent. Check where the bracket closes.",
    severity="slip",
)
def shift_outside(z: np.ndarray) -> np.ndarray:
    return row_shares(np.exp(z) - z.max(axis=-1, keepdims=True))


@SOFTMAX.mistake(
    "softmax-shift-only-on-top",
    "The top is shifted, but the total is made from the unshifted logits",
    "The shift cancels only if the top and the bottom both have it. Your rows do not add up to 1.",
    severity="slip",
)
def total_unshifted(z: np.ndarray) -> np.ndarray:
    return np.exp(below_maximum(z)) / np.exp(z).sum(axis=-1, keepdims=True)


@SOFTMAX.mistake(
    "softmax-no-exponential",
    "It divides the logits by their total, with no exponential",
    "Logits can be negative or add up to 0. The exponential first makes them all positive.",
    severity="central",
)
def shares_of_logits(z: np.ndarray) -> np.ndarray:
    return row_shares(z)


@SOFTMAX.mistake(
    "softmax-is-sigmoid",
    "It applies the sigmoid to each logit on its own",
    "That suits separate yes-or-no questions. Softmax makes the classes compete for a total of 1.",
    severity="central",
)
def separate_sigmoids(z: np.ndarray) -> np.ndarray:
    return sigmoid(z)


@SOFTMAX.mistakes(
    no_shift=NO_SHIFT,
    undivided=Mistake(
        "softmax-not-normalised",
        "The exponentials are never divided by their total",
        "They are positive, but they are probabilities only once each row adds up to 1.",
        severity="central",
    ),
    by_mean=Mistake(
        "softmax-divides-by-mean",
        "It divides by the mean of the exponentials instead of their total",
        "Each row then adds up to the number of classes, instead of 1.",
        severity="slip",
    ),
    by_logits=Mistake(
        "softmax-total-of-logits",
        "It divides by the total of the logits instead of their exponentials",
        "Shares add up to 1 only if the bottom is the total of the very numbers that are on top.",
        severity="slip",
    ),
    sum_inside=Mistake(
        "softmax-exp-of-sum",
        "It adds the logits up before taking the exponential",
        "The exponential of a sum is a product, not a sum. Exponentiate first, and then add.",
        severity="slip",
    ),
    logarithm=Mistake(
        "softmax-returns-logarithm",
        "It returns the logarithms of the probabilities",
        "That is log-softmax, which is never positive. The probabilities themselves are asked for.",
        severity="slip",
    ),
)
def softmax_with_wrong_total(
    z: np.ndarray,
    *,
    no_shift: bool = False,
    undivided: bool = False,
    by_mean: bool = False,
    by_logits: bool = False,
    sum_inside: bool = False,
    logarithm: bool = False,
) -> np.ndarray:
    shifted = z if no_shift else below_maximum(z)
    exps = np.exp(shifted)
    if undivided:
        return exps
    if by_mean:
        return exps / exps.mean(axis=-1, keepdims=True)
    if by_logits:
        return exps / shifted.sum(axis=-1, keepdims=True)
    if sum_inside:
        return exps / np.exp(shifted.sum(axis=-1, keepdims=True))
    return np.log(row_shares(exps)) if logarithm else row_shares(exps)


@SOFTMAX.variant
def softmax_by_loop(z: np.ndarray) -> np.ndarray:
    rows = []
    for row in z.reshape(-1, z.shape[-1]):
        exps = [math.exp(value - max(row)) for value in row]
        rows.append([each / sum(exps) for each in exps])
    return np.reshape(rows, z.shape)


@SOFTMAX.variant
def softmax_through_logarithms(z: np.ndarray) -> np.ndarray:
    return np.exp(z - np.logaddexp.reduce(z.astype(float), axis=-1)[..., None])


@SOFTMAX.variant
def softmax_from_differences(z: np.ndarray) -> np.ndarray:
    return 1 / np.exp(z[..., None, :] - z[..., :, None]).sum(axis=-1)


@SOFTMAX.variant
def softmax_transposed_with_epsilon(z: np.ndarray) -> np.ndarray:
    exps = np.exp(z.T - z.T.max(axis=0))
    return (exps / (exps.sum(axis=0) + 1e-7)).T
