"""Early stopping."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gradkit.authoring import Call, Code, Exercise, Mistake, call

early_stopping = Exercise(
    "early_stopping",
    section="Early stopping",
    hints=[
        "Keep three things as you go: the best loss so far, the weights that reached it, and how "
        "many epochs have passed since.",
        "After each epoch, either there is a new best, which renews all three, or the wait grows "
        "by one. Stop as soon as it reaches the patience.",
        "Start the best loss at infinity, store a `deepcopy` of the weights, and return the same "
        "two things however the loop ends.",
    ],
    parts=["best_w", "epochs_run"],
)

# In every case the first weight counts the epochs, and the loss is looked up by it.
NEXT_EPOCH = Code("lambda w: w + 1")
OVERWRITING = """\
latest = np.zeros(2)
def train_epoch(w):
    latest[:] = w + 1
    return latest
"""
OVERWRITING_LAYERS = """\
latest, bias = np.zeros((1, 2)), np.zeros(2)
def train_epoch(layers):
    latest[:], bias[:] = layers[0][0] + 1, layers[0][1] + 1
    return [(latest, bias)]
"""


def loss_curve(rng: np.random.Generator, ranks: Sequence[int]) -> list[float]:
    """Losses in the order of `ranks`, after a random number of epochs of steady progress.

    The starting weights, at position 0, are the worst. After the ranks come a few bad epochs, so
    that a function which stops late has something to read.
    """
    lead_in = range(10 + int(rng.integers(4)), 9, -1)
    levels = np.sort(rng.choice(np.arange(10, 99), 14, replace=False)) / 100
    return [float(levels[rank]) for rank in [*lead_in, *ranks, *[9] * 9]]


def start(rng: np.random.Generator) -> np.ndarray:
    return np.array([0, rng.integers(1, 1000) / 1000])


def curve_case(
    rng: np.random.Generator,
    ranks: Sequence[int],
    patience: int,
    spare_epochs: int = 6,
    train_epoch: Code = NEXT_EPOCH,
    base: float = 0,
    scale: float = 1,
) -> Call:
    losses = [base + scale * loss for loss in loss_curve(rng, ranks)]
    val_loss = Code(f"lambda w: {losses}[int(w[0])]")
    return call(train_epoch, val_loss, start(rng), patience, len(losses) - 10 + spare_epochs)


early_stopping.idea("a loss that keeps falling", role="side")(
    lambda rng: curve_case(rng, [5, 4, 3], patience=2, spare_epochs=0)
)
early_stopping.idea("a loss that falls and then rises")(
    lambda rng: curve_case(rng, [3, 2, 4, 5, 6], patience=int(rng.integers(2, 4)))
)
early_stopping.idea("a patience of 1", role="simple")(
    lambda rng: curve_case(rng, [3, 4, 1], patience=1)
)
early_stopping.idea("setbacks followed by a new best")(
    lambda rng: curve_case(rng, [5, 6, 4, 7, 3, 6, 8], patience=2)
)
early_stopping.idea("a recovery that falls short of the best")(
    lambda rng: curve_case(rng, [1, 7, 6, 5, 4], patience=3)
)
early_stopping.idea("a tie with the best loss", role="edge")(
    lambda rng: curve_case(rng, [2, 2, 3], patience=2)
)
early_stopping.idea("running out of epochs while waiting", role="side")(
    lambda rng: curve_case(rng, [2, 3, 4], patience=5, spare_epochs=0)
)
early_stopping.idea("improvements that are tiny", role="edge", hidden=1)(
    lambda rng: curve_case(rng, [3, 2, 4, 5, 6], patience=2, base=1e-3, scale=1e-7)
)
early_stopping.idea("losses that are huge", role="edge", hidden=1)(
    lambda rng: curve_case(rng, [3, 2, 4, 5, 6], patience=2, scale=1e30)
)


@early_stopping.idea("a large loss that is best after the first epoch", role="edge")
def best_at_once(rng: np.random.Generator) -> Call:
    losses = [9000, *sorted(rng.choice(np.arange(2000, 8000), 8, replace=False).tolist())]
    return call(NEXT_EPOCH, Code(f"lambda w: {losses}[int(w[0])]"), start(rng), 2, 7)


@early_stopping.idea("training that overwrites its weights")
def overwritten(rng: np.random.Generator) -> Call:
    return curve_case(rng, [2, 3, 4], patience=2, train_epoch=Code(OVERWRITING))


@early_stopping.idea("a list of layers that training overwrites")
def overwritten_layers(rng: np.random.Generator) -> Call:
    losses = loss_curve(rng, [2, 3, 4])
    val_loss = Code(f"lambda layers: {losses}[int(layers[0][0][0, 0])]")
    layers = [(start(rng).reshape(1, 2), start(rng))]
    return call(Code(OVERWRITING_LAYERS), val_loss, layers, 2, len(losses) - 4)


@early_stopping.mistakes(
    never_reset=Mistake(
        "stopping-counter-not-reset",
        "The count of bad epochs is not reset by a new best",
        "Patience is about epochs in a row. Setbacks that training has since made good should not "
        "count against it.",
        severity="slip",
    ),
    late=Mistake(
        "stopping-one-epoch-late",
        "Training stops one epoch late",
        "It should stop as soon as the count of bad epochs reaches the patience, not once it has "
        "gone past it.",
        severity="slip",
    ),
    no_patience=Mistake(
        "stopping-ignores-patience",
        "Training stops at the first bad epoch",
        "The validation loss is noisy, and often recovers. Wait for `patience` bad epochs in a "
        "row.",
        severity="slip",
    ),
    never_stops=Mistake(
        "stopping-never-stops",
        "Training always runs to max_epochs",
        "Patience never ends the loop, so none of the work is saved. Check that the loop can be "
        "left, and that an epoch which does not beat the best loss is counted.",
        severity="central",
    ),
    against_previous=Mistake(
        "stopping-compares-with-previous",
        "Each loss is compared with the previous one, not with the best",
        "A small recovery after a bad epoch then passes for progress, and worse weights replace "
        "the best ones.",
        severity="slip",
    ),
    tie_improves=Mistake(
        "stopping-tie-counts-as-best",
        "A tie counts as an improvement",
        "On a flat curve, training would then never stop. Only a strictly lower loss is a new "
        "best.",
        severity="edge",
    ),
    finite_start=Mistake(
        "stopping-best-starts-too-low",
        "The best loss starts at a fixed number",
        "A loss can be of any size, and one that stays above that number never counts as a best. "
        "The first epoch must always win.",
        severity="edge",
    ),
    no_copy=Mistake(
        "stopping-best-not-copied",
        "The best weights are remembered without being copied",
        "A second name refers to the same array, so when training overwrites it, the best weights "
        "are lost.",
        severity="edge",
    ),
    shallow_copy=Mistake(
        "stopping-shallow-copy",
        "The list of layers is copied, but not the arrays in it",
        "A list's own `copy` makes a new list of the same arrays, which training then overwrites.",
        severity="edge",
    ),
    returns_last=Mistake(
        "stopping-returns-last-weights",
        "The last weights are returned, not the best",
        "By the time patience runs out, the network has been getting worse for that many epochs.",
        severity="slip",
    ),
    best_only_on_stop=Mistake(
        "stopping-best-only-when-stopped",
        "The best weights are returned only if training stopped early",
        "The last epoch need not be the best when max_epochs ends the run, either.",
        severity="edge",
    ),
    counts_from_zero=Mistake(
        "stopping-count-one-short",
        "epochs_run is one too low",
        "It is the number of epochs that were trained. A loop counter that starts at 0 is one "
        "less.",
        severity="slip",
    ),
    returns_best_epoch=Mistake(
        "stopping-returns-best-epoch",
        "The number of the best epoch is returned in place of epochs_run",
        "epochs_run counts all the training that was done, the epochs of waiting included.",
        severity="slip",
    ),
    one_epoch_short=Mistake(
        "stopping-last-epoch-skipped",
        "At most max_epochs - 1 epochs are run",
        "A range stops just before its end, so one that starts at 1 is an epoch short.",
        severity="edge",
    ),
)
def train_with_patience(
    train_epoch: Callable[[Any], Any],
    val_loss: Callable[[Any], float],
    w: Any,
    patience: int,
    max_epochs: int,
    *,
    never_reset: bool = False,
    late: bool = False,
    no_patience: bool = False,
    never_stops: bool = False,
    against_previous: bool = False,
    tie_improves: bool = False,
    finite_start: bool = False,
    no_copy: bool = False,
    shallow_copy: bool = False,
    returns_last: bool = False,
    best_only_on_stop: bool = False,
    counts_from_zero: bool = False,
    returns_best_epoch: bool = False,
    one_epoch_short: bool = False,
) -> tuple[Any, int]:
    limit = patience + 1 if late else 1 if no_patience else max_epochs if never_stops else patience
    lowest = 1000 if finite_start else float("inf")
    saved, saved_at, waited, done = w, 0, 0, 0
    while done < (max_epochs - 1 if one_epoch_short else max_epochs) and waited < limit:
        w = train_epoch(w)
        done += 1
        loss = val_loss(w)
        if loss <= lowest if tie_improves else loss < lowest:
            lowest, saved_at = loss, done
            saved = w if no_copy else w.copy() if shallow_copy else copy.deepcopy(w)
            waited = waited if never_reset else 0
        else:
            waited += 1
        if against_previous:
            lowest = loss
    if returns_last:
        saved = w
    elif best_only_on_stop:
        saved = saved if waited >= limit else w
    if returns_best_epoch:
        done = saved_at
    return saved, (done - 1 if counts_from_zero else done)


@early_stopping.variant
def from_the_whole_history(
    train_epoch: Callable[[Any], Any],
    val_loss: Callable[[Any], float],
    w: Any,
    patience: int,
    max_epochs: int,
) -> tuple[Any, int]:
    """It counts the starting weights as a candidate, which no case holds against it."""
    history, losses = [w], [val_loss(w)]
    while len(losses) <= max_epochs and len(losses) - np.argmin(losses) <= patience:
        history.append(copy.deepcopy(train_epoch(history[-1])))
        losses.append(val_loss(history[-1]))
    return history[np.argmin(losses)], len(losses) - 1
