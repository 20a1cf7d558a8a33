"""Holding out a validation set."""

import math
from dataclasses import replace

import numpy as np

from checks.ideas import add_measured_idea
from checks.new_layers import FIXED_SEED, GLOBAL_GENERATOR
from gradkit.authoring import Call, Exercise, Mistake, Near, call, seeded
from public.dense_networks import Split, holdout_chances, partition, same_split

train_val_split = Exercise(
    "train_val_split",
    section="Training, validation and test data",
    parts=["x_train", "labels_train", "x_val", "labels_val"],
    hints=[
        "Shuffle the row numbers, not the arrays. Then one order serves samples and labels alike.",
        "`rng.permutation` gives the numbers below N in a random order. Cut that list in two at "
        "the size of the validation set, and index both arrays with each piece.",
    ],
)


def samples(rng: np.random.Generator, count: int, fraction: float, *shape: int) -> Call:
    x = rng.permutation(count * math.prod(shape)).reshape(count, *shape) + 0.5
    return call(x, rng.permutation(count), fraction, seeded(rng))


train_val_split.idea("a table of samples", measure=partition)(
    lambda rng: samples(rng, 4 * int(rng.integers(8, 16)), 0.25, 2)
)
train_val_split.idea("images as samples", measure=partition)(
    lambda rng: samples(rng, 8 * int(rng.integers(2, 8)), 0.375, 1, 2, 2)
)
train_val_split.idea("a size that rounds up", measure=partition)(
    lambda rng: samples(rng, 10 * int(rng.integers(1, 6)) + 9, 0.2, 2)
)
train_val_split.idea("a size that rounds down", measure=partition)(
    lambda rng: samples(rng, 10 * int(rng.integers(1, 6)) + 1, 0.2, 2)
)
train_val_split.idea("an empty validation set", measure=partition, role="edge")(
    lambda rng: samples(rng, int(rng.integers(12, 20)), 0.0, 2)
)


@train_val_split.idea("an equal chance for every sample", measure=holdout_chances, hidden=1)
def many_splits(rng: np.random.Generator) -> Call:
    chance = Near(0.5, 0.305)  # six standard errors of 100 calls
    expect = {
        "the lowest chance of being held out": chance,
        "the highest chance of being held out": chance,
        "the samples are shuffled": True,
    }
    return replace(samples(rng, 2 * int(rng.integers(6, 12)), 0.5, 1), times=100, expect=expect)


def twice_from_one_seed(rng: np.random.Generator, half: int) -> Call:
    return replace(samples(rng, 2 * half, 0.5, 1), times=2, afresh=True)


add_measured_idea(
    train_val_split, "randomness from `rng` alone", same_split, twice_from_one_seed, 15
)


@train_val_split.mistakes(
    unshuffled=Mistake(
        "split-not-shuffled",
        "The data is cut in two without shuffling",
        "If the file is sorted by class or by date, the two sets are then unlike each other, and "
        "the validation score says little.",
        severity="slip",
    ),
    separately=Mistake(
        "labels-shuffled-apart",
        "Samples and labels are not shuffled in the same way",
        "Each sample ends up with some other sample's label, and there is nothing left to learn. "
        "One random order must serve both arrays.",
        severity="slip",
    ),
    with_replacement=Mistake(
        "drawn-with-replacement",
        "Some samples appear twice, and others not at all",
        "Independent draws can repeat a row. A sample that is in both sets makes the validation "
        "score too good. You need an order in which every row occurs once.",
        severity="slip",
    ),
    fraction_trains=Mistake(
        "fraction-goes-to-training",
        "The two sets have each other's sizes",
        "`val_fraction` is the share that is held out. The training set, which comes first in "
        "the result, gets the rest.",
        severity="slip",
    ),
    rounds_down=Mistake(
        "validation-size-rounded-down",
        "The size of the validation set is always rounded down",
        "`int` cuts off the fraction, so 3.8 becomes 3. The task asks for the nearest number.",
        severity="edge",
    ),
    rounds_up=Mistake(
        "validation-size-rounded-up",
        "The size of the validation set is always rounded up",
        "Cutting the fraction off the training set's size has this effect too. The task asks for "
        "the number nearest to N times the fraction.",
        severity="edge",
    ),
    negative_index=Mistake(
        "split-fails-at-zero",
        "With nothing to hold out, everything is held out",
        "Counting from the end fails at 0, because -0 is 0: the slice up to it is empty, and the "
        "slice from it is everything.",
        severity="edge",
    ),
    global_generator=GLOBAL_GENERATOR,
    fixed_seed=FIXED_SEED,
    samples_first=Mistake(
        "split-in-wrong-order",
        "Both sets of samples are returned before both sets of labels",
        "Some libraries use that order. Here each set of samples is followed by its own labels.",
        severity="slip",
    ),
    from_lists=Mistake(
        "empty-set-loses-axes",
        "An empty set of samples has lost its other axes",
        "An array that is made from an empty list knows nothing of a sample's shape. Indexing `x` "
        "with row numbers keeps that shape, even when there are none.",
        severity="edge",
    ),
)
def wrong_split(
    x: np.ndarray,
    labels: np.ndarray,
    val_fraction: float,
    rng: np.random.Generator,
    *,
    unshuffled: bool = False,
    separately: bool = False,
    with_replacement: bool = False,
    fraction_trains: bool = False,
    rounds_down: bool = False,
    rounds_up: bool = False,
    negative_index: bool = False,
    global_generator: bool = False,
    fixed_seed: bool = False,
    samples_first: bool = False,
    from_lists: bool = False,
) -> Split:
    n = len(x)
    rng = np.random.default_rng(0) if fixed_seed else rng
    order = np.random.permutation(n) if global_generator else rng.choice(n, n, with_replacement)
    order = np.arange(n) if unshuffled else order
    x, labels = x[order], labels[rng.permutation(n) if separately else order]
    exact = n * val_fraction
    held = math.floor(exact) if rounds_down else math.ceil(exact) if rounds_up else round(exact)
    cut = held if fraction_trains else -held if negative_index else n - held
    x_val = np.array(list(x[cut:])) if from_lists else x[cut:]
    if samples_first:
        return x[:cut], x_val, labels[:cut], labels[cut:]
    return x[:cut], labels[:cut], x_val, labels[cut:]


@train_val_split.variant
def mask_in_original_order(
    x: np.ndarray, labels: np.ndarray, val_fraction: float, rng: np.random.Generator
) -> Split:
    held = rng.random(len(x)).argsort() < int(len(x) * val_fraction + 0.5)
    return x[~held], labels[~held], x[held], labels[held]
