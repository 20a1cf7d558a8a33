"""One-hot targets."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from checks.unit00_arrays import COUNTS_FROM_ONE
from gradkit.authoring import Call, Exercise, Mistake, call

ONE_HOT = Exercise(
    "one_hot",
    section="One-hot targets",
    hints=[
        "Start from a table of zeros. Its width comes from num_classes, not from the labels.",
        "The pairs of indices that read one entry per row in unit 0 can also be assigned to.",
    ],
    needs=["as_column", "pick_by_label"],
    may_change_arguments=True,
)


@ONE_HOT.idea("each class once")
def each_class_once(rng: Generator) -> Call:
    num_classes = int(rng.integers(3, 6))
    return call(np.roll(np.arange(num_classes), rng.choice([-1, 1])), num_classes)


@ONE_HOT.idea("labels that repeat")
def repeated_labels(rng: Generator) -> Call:
    return call(rng.permutation([0, 1, 2, *rng.integers(0, 3, 2)]), 3)


@ONE_HOT.idea("classes that no sample has", example=call(np.array([4, 3, 2, 6]), 10))
def absent_classes(rng: Generator) -> Call:
    return call(rng.choice(np.arange(1, 6), 3, replace=False), 7)


@ONE_HOT.idea("many classes", role="edge", hidden=1)
def many_classes(rng: Generator) -> Call:
    return call(np.array([rng.integers(256, 299), 299]), 300)


@ONE_HOT.mistakes(
    width_from_labels=Mistake(
        "one-hot-width-from-labels",
        "The number of columns comes from the largest label",
        "A batch need not contain the last class. The width must match the network's output for "
        "every batch, which is why it is an argument.",
        severity="edge",
    ),
    from_one=replace(COUNTS_FROM_ONE, id="one-hot-counts-from-one"),
    whole_columns=Mistake(
        "one-hot-fills-columns",
        "Each label's whole column is set to 1",
        "A colon means every row. Each label should mark its own row only.",
        severity="slip",
    ),
    transposed=Mistake(
        "one-hot-samples-as-columns",
        "Each sample is a column instead of a row",
        "Some books lay data out that way. In this course, rows are samples.",
        severity="slip",
    ),
)
def one_hot_with_slips(
    labels: np.ndarray,
    num_classes: int,
    *,
    width_from_labels: bool = False,
    from_one: bool = False,
    whole_columns: bool = False,
    transposed: bool = False,
) -> np.ndarray:
    table = np.zeros((len(labels), labels.max() + 1 if width_from_labels else num_classes))
    columns = labels - 1 if from_one else labels
    if whole_columns:
        table[:, columns] = 1
    else:
        table[np.arange(len(labels)), columns] = 1
    return table.T if transposed else table


@ONE_HOT.mistake(
    "one-hot-only-classes-present",
    "There are columns only for the classes in this batch",
    "A column's meaning would then change from batch to batch. Column k always stands for class k.",
    severity="edge",
)
def dummies_for_present_classes(labels: np.ndarray, num_classes: int) -> np.ndarray:
    return labels[:, None] == np.unique(labels)


@ONE_HOT.variant
def rows_of_identity(labels: np.ndarray, num_classes: int) -> np.ndarray:
    return np.eye(num_classes, dtype=int)[labels]
