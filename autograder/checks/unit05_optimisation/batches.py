"""Shuffled mini-batches."""

import random
from collections.abc import Iterator

import numpy as np

from checks.random_cases import IGNORES_RNG, RESEEDS
from gradkit.authoring import Call, Exercise, Mistake, call, seeded
from public.randomness import Batches, epoch, second_epoch, shuffled_epoch

minibatches = Exercise(
    "minibatches",
    section="Mini-batches and epochs",
    hints=[
        "Shuffle the row numbers, not the data. Then x and y stay as they are, and stay together.",
        "`rng.permutation` gives the numbers below N in random order. Walk through them in strides "
        "of batch_size.",
        "A slice that runs past the end just comes out shorter, which takes care of the last "
        "batch. Index both x and y with each slice of row numbers.",
    ],
)


def data(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """All values differ, so that a row in a batch can be traced to its origin."""
    values = rng.choice(1000, (count, 3), replace=False)
    return values[:, :2] / 10, values[:, 2]


minibatches.idea("a batch size that divides the data", measure=epoch)(
    lambda rng: call(*data(rng, 20), 4, seeded(rng))
)
minibatches.idea("a short last batch", measure=epoch)(
    lambda rng: call(*data(rng, 19), 6, seeded(rng))
)
minibatches.idea("fewer samples than one batch holds", measure=epoch, role="side")(
    lambda rng: call(*data(rng, 15), 32, seeded(rng))
)


@minibatches.idea("images with one-hot targets", measure=epoch)
def more_axes(rng: np.random.Generator) -> Call:
    images = rng.choice(256, (15, 1, 2, 2), replace=False) / 256
    return call(images, np.eye(15)[rng.permutation(15)], 5, seeded(rng))


@minibatches.idea("a shuffle of the whole data set", measure=shuffled_epoch)
def thorough_shuffle(rng: np.random.Generator) -> Call:
    # The likeliest false alarm is a last batch drawn wholly from the last ten rows: about 1e-11.
    return call(*data(rng, 99), 10, seeded(rng))


@minibatches.idea("a new order in every epoch", measure=second_epoch)
def next_epoch(rng: np.random.Generator) -> Call:
    return call(*data(rng, 16), 8, seeded(rng), times=2)


@minibatches.idea("the same order from the same seed", measure=second_epoch)
def same_seed(rng: np.random.Generator) -> Call:
    return call(*data(rng, 16), 8, seeded(rng), times=2, afresh=True)


@minibatches.mistakes(
    ignores_rng=IGNORES_RNG,
    reseeds=RESEEDS,
    unshuffled=Mistake(
        "batches-not-shuffled",
        "The rows stay in their original order",
        "Data is often sorted by date or class, so unshuffled batches give biased gradients. If "
        "you do draw a random order, check that the batches are cut from it.",
        severity="slip",
    ),
    blocks=Mistake(
        "batches-shuffled-within",
        "Rows are shuffled only within their batch",
        "The order inside a batch does not change its mean gradient. Shuffle first and cut "
        "afterwards, so that each epoch groups the samples differently.",
        severity="slip",
    ),
    whole_batches=Mistake(
        "batches-only-their-order-shuffled",
        "Only the order of the batches is shuffled",
        "Each batch still holds the same neighbouring rows in every epoch. Shuffle the rows first, "
        "and cut afterwards.",
        severity="slip",
    ),
    tail_fixed=Mistake(
        "batches-remainder-not-shuffled",
        "The rows at the end take no part in the shuffle",
        "The data is trimmed to whole batches before it is shuffled, so the same samples are "
        "always left over.",
        severity="edge",
    ),
    with_replacement=Mistake(
        "batches-drawn-with-replacement",
        "Rows are drawn with replacement",
        "Some samples then come twice and about a third never do. In an epoch, each is used "
        "exactly once.",
        severity="slip",
    ),
    separately=Mistake(
        "batches-labels-shuffled-apart",
        "x and y are not put in the same order",
        "Each sample then gets a stranger's label, and there is nothing left to learn. One random "
        "order must serve both arrays.",
        severity="slip",
    ),
    drops_last=Mistake(
        "batches-short-last-dropped",
        "The short last batch is dropped",
        "Rounding the number of batches down leaves out the remaining samples, and all of them if "
        "there are fewer than one batch.",
        severity="edge",
    ),
    empty_last=Mistake(
        "batches-empty-last",
        "An empty batch is added when the size divides exactly",
        "There is a further batch only if samples remain. The mean loss of an empty one is NaN.",
        severity="edge",
    ),
    loses_full_last=Mistake(
        "batches-full-last-dropped",
        "The last batch is dropped even when it is full",
        "The loop ends one batch early. A batch may start at any row before the end of the data.",
        severity="slip",
    ),
    wraps=Mistake(
        "batches-last-filled-up",
        "The last batch is filled up with rows that were already used",
        "Those samples would count twice in this epoch. The last batch may simply be shorter.",
        severity="edge",
    ),
    size_as_count=Mistake(
        "batches-size-as-count",
        "batch_size is used as the number of batches",
        "It is the number of rows in each batch. NumPy's splitting functions take the number of "
        "pieces instead.",
        severity="slip",
    ),
    evened_out=Mistake(
        "batches-evened-out",
        "The rows are spread evenly over the batches",
        "Every batch but the last should have exactly batch_size rows, and the last takes the "
        "rest.",
        severity="edge",
    ),
)
def cut_into_batches(
    x: np.ndarray,
    y: np.ndarray,
    batch_size: int,
    rng: np.random.Generator,
    *,
    ignores_rng: bool = False,
    reseeds: bool = False,
    unshuffled: bool = False,
    blocks: bool = False,
    whole_batches: bool = False,
    tail_fixed: bool = False,
    with_replacement: bool = False,
    separately: bool = False,
    drops_last: bool = False,
    empty_last: bool = False,
    loses_full_last: bool = False,
    wraps: bool = False,
    size_as_count: bool = False,
    evened_out: bool = False,
) -> Batches:
    n = len(x)
    whole = n - n % batch_size
    if ignores_rng:
        picks = np.random.permutation(n)
    elif reseeds:
        picks = np.random.default_rng(0).permutation(n)
    elif unshuffled:
        picks = np.arange(n)
    elif blocks:
        picks = np.argsort(np.arange(n) // batch_size + rng.random(n))
    elif whole_batches:
        picks = np.arange(n)
        picks[:whole] = rng.permutation(picks[:whole].reshape(-1, batch_size)).ravel()
    elif tail_fixed:
        picks = np.append(rng.permutation(whole), np.arange(whole, n))
    elif with_replacement:
        picks = rng.integers(n, size=n)
    else:
        picks = rng.permutation(n)
    xs, ys = x[picks], (y[rng.permutation(n)] if separately else y[picks])

    end = whole if drops_last else n + 1 if empty_last else n - batch_size if loses_full_last else n
    starts = range(0, end, batch_size)
    if size_as_count:
        groups = np.array_split(np.arange(n), batch_size)
    elif evened_out:
        groups = np.array_split(np.arange(n), len(starts))
    elif wraps:
        groups = [np.arange(i, i + batch_size) % n for i in starts]
    else:
        groups = [np.arange(i, min(i + batch_size, n)) for i in starts]
    return [(xs[group], ys[group]) for group in groups]


@minibatches.mistake(
    "batches-python-shuffle-on-array",
    "Python's own shuffle duplicates rows of the array",
    "`random.shuffle` swaps items, but a row of an array is a view, so the swap overwrites one row "
    "with the other. NumPy's generator knows how to shuffle arrays.",
    severity="slip",
)
def with_python_shuffle(
    x: np.ndarray, y: np.ndarray, batch_size: int, rng: np.random.Generator
) -> Batches:
    seed = int(rng.integers(2**32))
    xs, ys = x.copy(), y.copy()
    for array in (xs, ys):
        random.Random(seed).shuffle(array)  # type: ignore[arg-type]
    return [(xs[i : i + batch_size], ys[i : i + batch_size]) for i in range(0, len(x), batch_size)]


@minibatches.mistake(
    "batches-only-first",
    "Only the first batch is handed back",
    "A `return` inside the loop ends the function. An epoch is all the batches: collect them in a "
    "list, or yield each one.",
    severity="slip",
)
def first_batch_only(
    x: np.ndarray, y: np.ndarray, batch_size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    picks = rng.permutation(len(x))[:batch_size]
    return x[picks], y[picks]


@minibatches.mistake(
    "batches-indexed-with-none",
    "All the data comes back as one batch, inside an extra axis",
    "`rng.shuffle` reorders its argument and returns None, and an array indexed with None gains an "
    "axis of length 1. `rng.permutation` is the one that returns the new order.",
    severity="slip",
)
def indexed_with_none(
    x: np.ndarray, y: np.ndarray, batch_size: int, rng: np.random.Generator
) -> Batches:
    return [(x[None], y[None])]


@minibatches.variant
def split_after_sorting_by_chance(
    x: np.ndarray, y: np.ndarray, batch_size: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    picks = np.argsort(rng.random(len(x)))
    cuts = np.arange(batch_size, len(x), batch_size)
    return zip(np.split(x[picks], cuts), np.split(y[picks], cuts), strict=True)


@minibatches.variant
def dealt_from_a_list(
    x: np.ndarray, y: np.ndarray, batch_size: int, rng: np.random.Generator
) -> list[list[np.ndarray]]:
    deck = list(range(len(x)))
    rng.shuffle(deck)
    batches = []
    while deck:
        hand, deck = deck[-batch_size:], deck[:-batch_size]
        batches.append([np.array([x[i] for i in hand]), np.array([y[i] for i in hand])])
    return batches
