"""Known mistakes in softmax_cross_entropy: in its softmax, its loss and its gradient."""

from dataclasses import replace

import numpy as np

from checks.unit00_arrays import COUNTS_FROM_ONE
from checks.unit02_activations import softmax as softmax_checks
from gradkit.authoring import Mistake
from unit00_arrays import pick_by_label
from unit02_activations import softmax
from unit03_losses import one_hot

from . import common
from .softmax_cross_entropy import SOFTMAX_CROSS_ENTROPY, log_softmax


def right_loss(logits: np.ndarray, labels: np.ndarray) -> float:
    return -pick_by_label(log_softmax(logits), labels).mean()


def right_gradient(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return (softmax(logits) - one_hot(labels, logits.shape[1])) / len(logits)


UNDIVIDED = Mistake(
    "dlogits-not-divided-by-n",
    "The gradient is not divided by the number of samples",
    "The loss is a mean, so each sample has only a share of 1/N in it. Its gradient has that "
    "factor too.",
    severity="slip",
)


@SOFTMAX_CROSS_ENTROPY.mistakes(
    no_shift=softmax_checks.NO_SHIFT,
    batch_maximum=softmax_checks.BATCH_MAXIMUM,
    whole_batch=softmax_checks.WHOLE_BATCH,
    total_of_batch=softmax_checks.WHOLE_BATCH,  # but with each row shifted by its own maximum
    across_samples=softmax_checks.ACROSS_SAMPLES,
    drops_axis=softmax_checks.NO_KEEPDIMS,
    summed=common.SUMMED,
    undivided=UNDIVIDED,
    log_of_zero=Mistake(
        "loss-log-of-zero-probability",
        "The loss is infinite when the true class's probability rounds to 0",
        "The true loss is large but finite. Once softmax has rounded to 0 it is lost, so the loss "
        "must be worked out from the logits, with each row's largest subtracted.",
        severity="edge",
    ),
    from_one=replace(COUNTS_FROM_ONE, id="labels-count-from-one"),
)
def with_slips_in_softmax(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    no_shift: bool = False,
    batch_maximum: bool = False,
    whole_batch: bool = False,
    total_of_batch: bool = False,
    across_samples: bool = False,
    drops_axis: bool = False,
    summed: bool = False,
    undivided: bool = False,
    log_of_zero: bool = False,
    from_one: bool = False,
) -> tuple[float, np.ndarray]:
    n, axis = len(logits), 0 if across_samples else 1
    true_class = np.arange(n), labels - 1 if from_one else labels
    max_axis = None if batch_maximum or whole_batch else axis
    shift = 0 if no_shift else logits.max(max_axis, keepdims=True)
    exps = np.exp(logits - shift)
    totals = exps.sum(None if whole_batch or total_of_batch else axis, keepdims=not drops_axis)
    probs = exps / totals
    logs = np.log(probs) if log_of_zero else logits - shift - np.log(totals)
    loss = -logs[true_class].sum() if summed else -logs[true_class].mean()
    probs[true_class] -= 1
    return loss, probs if undivided else probs / n


@SOFTMAX_CROSS_ENTROPY.mistakes(
    mean_of_entries=common.MEAN_OF_ENTRIES,
    by_columns=common.BY_COLUMNS,
    per_sample=common.PER_SAMPLE,
    no_minus=common.NO_MINUS,
    base_ten=common.BASE_TEN,
    base_two=common.BASE_TWO,
    all_pairs=common.ALL_PAIRS,
    no_logarithm=replace(common.NO_LOGARITHM, severity="slip"),
    summed=common.SUMMED,
)
def with_slips_in_loss(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    mean_of_entries: bool = False,
    by_columns: bool = False,
    per_sample: bool = False,
    no_minus: bool = False,
    base_ten: bool = False,
    base_two: bool = False,
    all_pairs: bool = False,
    no_logarithm: bool = False,
    summed: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    logs = softmax(logits) if no_logarithm else log_softmax(logits)
    picked = logs[:, labels].mean(axis=1) if all_pairs else pick_by_label(logs, labels)
    in_base = picked / np.log(10) if base_ten else picked / np.log(2) if base_two else picked
    losses = in_base if no_minus else -in_base
    count = logits.size if mean_of_entries else logits.shape[1] if by_columns else len(logits)
    loss = losses if per_sample else losses.sum() if summed else losses.sum() / count
    return loss, right_gradient(logits, labels)


@SOFTMAX_CROSS_ENTROPY.mistakes(
    binary=common.BINARY_FORMULA,
    labels_as_targets=common.LABELS_AS_TARGETS,
    half_shifted=Mistake(
        "loss-shift-in-one-term",
        "The maximum is subtracted in the total, but not from the true class's logit",
        "The shift cancels only if both terms have it. Your loss is out by the row's maximum.",
        severity="slip",
    ),
    no_softmax=Mistake(
        "loss-logits-as-probabilities",
        "It takes the logarithm of the logits themselves",
        "Logits are not probabilities, and can be negative. Softmax must be part of the loss.",
        severity="slip",
    ),
)
def with_wrong_loss_formula(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    binary: bool = False,
    labels_as_targets: bool = False,
    half_shifted: bool = False,
    no_softmax: bool = False,
) -> tuple[float, np.ndarray]:
    dlogits, loss = right_gradient(logits, labels), right_loss(logits, labels)
    if binary:
        wrong_classes = one_hot(labels, logits.shape[1]) == 0
        return loss - np.log(1 - softmax(logits)[wrong_classes]).sum() / len(logits), dlogits
    if labels_as_targets:
        return -np.sum(labels[:, None] * log_softmax(logits)) / len(logits), dlogits
    if half_shifted:
        return loss - logits.max(axis=1).mean(), dlogits
    if no_softmax:
        return -np.log(pick_by_label(logits, labels)).mean(), dlogits
    return loss, dlogits


@SOFTMAX_CROSS_ENTROPY.mistakes(**common.FIXED_BATCH_SIZES)
def divided_by_constant(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    n2: bool = False,
    n10: bool = False,
    n32: bool = False,
    n64: bool = False,
    n100: bool = False,
    n128: bool = False,
) -> tuple[float, np.ndarray]:
    n = 2 if n2 else 10 if n10 else 32 if n32 else 64 if n64 else len(logits)
    factor = len(logits) / (100 if n100 else 128 if n128 else n)
    return factor * right_loss(logits, labels), factor * right_gradient(logits, labels)


CAPPED = Mistake(
    "loss-capped-by-epsilon",
    "An epsilon in the logarithm caps the loss of a very wrong prediction",
    "The probability has rounded to 0, so you get the logarithm of your epsilon, however wrong "
    "the logits are. Work the loss out from the logits, and no epsilon is needed.",
    severity="edge",
)
# One flag for each usual epsilon, since each caps the loss at a different height.
EPSILONS = ["e7", "e8", "e9", "e10", "e12", "e15", "machine", "e300", "smallest"]


@SOFTMAX_CROSS_ENTROPY.mistakes(**dict.fromkeys(EPSILONS, CAPPED))
def with_epsilon(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    e7: bool = False,
    e8: bool = False,
    e9: bool = False,
    e10: bool = False,
    e12: bool = False,
    e15: bool = False,
    machine: bool = False,
    e300: bool = False,
    smallest: bool = False,
) -> tuple[float, np.ndarray]:
    usual = 1e-7 if e7 else 1e-8 if e8 else 1e-9 if e9 else 1e-10 if e10 else 1e-12 if e12 else 0
    tiny = 1e-15 if e15 else 2.0**-52 if machine else 1e-300 if e300 else 0
    floor = np.log(2.0**-1022 if smallest else max(usual, tiny))
    logs = np.maximum(pick_by_label(log_softmax(logits), labels), floor)
    return -logs.mean(), right_gradient(logits, labels)


@SOFTMAX_CROSS_ENTROPY.mistakes(
    undivided=UNDIVIDED,
    labels_as_targets=common.LABELS_AS_TARGETS,
    reversed_sign=Mistake(
        "dlogits-sign",
        "The gradient is observed minus predicted, which is the wrong way round",
        "A gradient points uphill. Raising the true class's logit lowers the loss, so that entry "
        "must be negative.",
        severity="slip",
    ),
    by_classes=Mistake(
        "dlogits-divided-by-classes",
        "The gradient is divided by the number of classes instead of samples",
        "The loss is a mean over the rows, so N is the size of the first axis.",
        severity="slip",
    ),
    by_entries=Mistake(
        "dlogits-divided-by-entries",
        "The gradient is divided by the number of entries instead of samples",
        "The loss is a mean over the samples only, and not over the classes as well.",
        severity="slip",
    ),
    divided_twice=Mistake(
        "dlogits-divided-twice",
        "The gradient is divided by the number of samples twice",
        "The loss is averaged once, so the factor 1/N appears once.",
        severity="slip",
    ),
    no_targets=Mistake(
        "dlogits-targets-not-subtracted",
        "The targets are not subtracted from the probabilities",
        "Your gradient does not depend on the labels. It lacks the derivative of the true class's "
        "logit, which is the loss's second term.",
        severity="slip",
    ),
    whole_columns=Mistake(
        "dlogits-whole-columns",
        "1 is subtracted from each label's whole column",
        "A colon means every row. Each label belongs to its own row only.",
        severity="slip",
    ),
    from_logits=Mistake(
        "dlogits-from-logits",
        "The targets are subtracted from the logits instead of the probabilities",
        "Predicted minus observed compares like with like: softmax's output with the one-hot row.",
        severity="slip",
    ),
)
def with_slips_in_gradient(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    undivided: bool = False,
    labels_as_targets: bool = False,
    reversed_sign: bool = False,
    by_classes: bool = False,
    by_entries: bool = False,
    divided_twice: bool = False,
    no_targets: bool = False,
    whole_columns: bool = False,
    from_logits: bool = False,
) -> tuple[float, np.ndarray]:
    n, classes = logits.shape
    predicted = logits if from_logits else softmax(logits)
    targets = labels[:, None] if labels_as_targets else one_hot(labels, classes)
    observed = 0 if no_targets else targets.max(axis=0) if whole_columns else targets
    errors = observed - predicted if reversed_sign else predicted - observed
    count = classes if by_classes else n * classes if by_entries else n * n if divided_twice else n
    return right_loss(logits, labels), errors if undivided else errors / count


@SOFTMAX_CROSS_ENTROPY.mistakes(
    undivided=UNDIVIDED,
    no_brackets=Mistake(
        "dlogits-missing-brackets",
        "Only the targets are divided by the number of samples",
        "Python divides before it subtracts. The factor 1/N applies to the whole difference.",
        severity="slip",
    ),
    of_probabilities=Mistake(
        "dlogits-with-respect-to-probabilities",
        "It returns the gradient with respect to the probabilities, not the logits",
        "That is only the first link of the chain. It has still to pass back through softmax.",
        severity="slip",
    ),
    extra_slope=Mistake(
        "dlogits-extra-slope",
        "The gradient is also multiplied by a slope of softmax",
        "Predicted minus observed is already the gradient with respect to the logits: the "
        "logarithm has cancelled softmax's slope.",
        severity="slip",
    ),
)
def with_wrong_gradient_formula(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    undivided: bool = False,
    no_brackets: bool = False,
    of_probabilities: bool = False,
    extra_slope: bool = False,
) -> tuple[float, np.ndarray]:
    loss, n = right_loss(logits, labels), 1 if undivided else len(logits)
    probs, targets = softmax(logits), one_hot(labels, logits.shape[1])
    if no_brackets:
        return loss, probs - targets / n
    if of_probabilities:
        return loss, -targets / probs / n
    return loss, (probs - targets) * (probs * (1 - probs) if extra_slope else 1) / n
