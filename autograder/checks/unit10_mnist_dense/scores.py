"""Accuracy and the confusion matrix."""

from itertools import product

import numpy as np

from gradkit.authoring import Call, Exercise, Mistake, call

accuracy = Exercise(
    "accuracy",
    section="Accuracy",
    needs=["softmax", "one_hot", "pick_by_label"],
    hints=[
        "First turn each row of logits into one predicted class. Along which axis do classes lie?",
        "`argmax` gives the position of the largest entry. Comparing two arrays gives True and "
        "False, which count as 1 and 0.",
    ],
)


def scored(
    rng: np.random.Generator, rows: int, classes: int, shift: float = 0, gap: float = 1 / 8
) -> Call:
    """Most rows are right, but not all. A wrong row's label has the second largest logit."""
    logits = rng.permutation(rows * classes).reshape(rows, classes) * gap + shift
    is_right = rng.permutation(rows) <= rng.integers(rows // 2, rows - 1)
    ranking = logits.argsort(axis=1)
    return call(logits, np.where(is_right, ranking[:, -1], ranking[:, -2]))


accuracy.idea("two classes")(lambda rng: scored(rng, int(rng.choice([7, 11, 13])), 2))
accuracy.idea("several classes")(
    lambda rng: scored(rng, int(rng.choice([7, 11, 13])), int(rng.integers(3, 6)))
)
accuracy.idea("negative logits")(
    lambda rng: scored(rng, int(rng.choice([7, 11, 13])), 4, shift=-10)
)
accuracy.idea("many classes", role="edge", hidden=1)(lambda rng: scored(rng, 7, 100))
accuracy.idea("logits that nearly tie", role="edge", hidden=1)(
    lambda rng: scored(rng, 11, 3, shift=1, gap=2.0**-21)
)
accuracy.idea("very low logits", role="edge", hidden=1)(
    lambda rng: scored(rng, 13, 3, shift=-(2.0**70), gap=2.0**60)
)


@accuracy.mistakes(
    percent=Mistake(
        "accuracy-in-percent",
        "The result is a percentage",
        "The task asks for a share from 0 to 1. Multiply only when you print it.",
        severity="slip",
    ),
    count=Mistake(
        "count-not-share",
        "The result is the number of right answers",
        "A count grows with the data set. Accuracy relates it to the number of samples.",
        severity="slip",
    ),
    errors=Mistake(
        "error-rate",
        "The result is the share of wrong answers",
        "Accuracy counts the rows where prediction and label agree.",
        severity="slip",
    ),
    by_entries=Mistake(
        "divided-by-all-logits",
        "The count is divided by the number of logits",
        "Each row is one sample and makes one prediction, however many classes there are.",
        severity="slip",
    ),
    smallest=Mistake(
        "smallest-logit-predicts",
        "The class with the smallest logit is predicted",
        "A larger logit means a higher probability, so the largest wins.",
        severity="slip",
    ),
)
def wrong_accuracy(
    logits: np.ndarray,
    labels: np.ndarray,
    *,
    percent: bool = False,
    count: bool = False,
    errors: bool = False,
    by_entries: bool = False,
    smallest: bool = False,
) -> float:
    predicted = logits.argmin(1) if smallest else logits.argmax(1)
    hits = np.sum(predicted != labels if errors else predicted == labels)
    share = hits if count else hits / (logits.size if by_entries else len(labels))
    return 100 * share if percent else share


@accuracy.variant
def row_by_row(logits: np.ndarray, labels: np.ndarray) -> float:
    return sum(row[k] == max(row) for row, k in zip(logits, labels, strict=True)) / len(labels)


confusion_matrix = Exercise(
    "confusion_matrix",
    section="The confusion matrix",
    needs=["one_hot"],
    hints=[
        "Start from a square of zeros. Each sample belongs to exactly one of its cells.",
        "Go through the samples one by one. The true class picks the row, the prediction picks the "
        "column, and that cell goes up by one.",
    ],
)


def pairs(rng: np.random.Generator, classes: int, repeats: int, unused: int = 0) -> Call:
    """Every class is taken for another, and some are also recognised. One pair is repeated."""
    cycle = rng.permutation(classes)
    recognised = rng.permutation(classes)[: rng.integers(1, classes)]
    true = np.concatenate([cycle, recognised, [cycle[0]] * repeats]).astype(int)
    guess = np.concatenate([np.roll(cycle, 1), recognised, [cycle[-1]] * repeats]).astype(int)
    order = rng.permutation(len(true))
    return call(guess[order], true[order], classes + unused)


confusion_matrix.idea("pairs that occur once")(lambda rng: pairs(rng, int(rng.integers(3, 6)), 0))
confusion_matrix.idea("pairs that occur several times")(
    lambda rng: pairs(rng, int(rng.integers(3, 6)), int(rng.integers(1, 4)))
)
confusion_matrix.idea("a class that never occurs")(
    lambda rng: pairs(rng, int(rng.integers(3, 5)), 0, unused=1)
)
confusion_matrix.idea("many classes, and a large count", role="edge", hidden=1)(
    lambda rng: pairs(rng, 20, int(rng.integers(260, 300)))
)


@confusion_matrix.idea("a class that is only ever predicted")
def never_true(rng: np.random.Generator) -> Call:
    predicted, labels, classes = pairs(rng, int(rng.integers(3, 6)), 0).args
    kept = labels != rng.integers(classes - 1)  # not the last class, which has an idea of its own
    return call(predicted[kept], labels[kept], classes)


@confusion_matrix.mistakes(
    transposed=Mistake(
        "rows-are-predictions",
        "The rows are the predicted classes",
        "Both conventions exist, and they swap the two kinds of error. Here a row is a true class. "
        "Note that `predicted` is the first argument.",
        severity="slip",
    ),
    once=Mistake(
        "repeats-counted-once",
        "A pair that occurs several times is counted once",
        "Assigning 1 does that, and so does `+=` with arrays of indices: NumPy reads all the cells "
        "first and then writes them, so repeats do not add up.",
        severity="slip",
    ),
    from_data=Mistake(
        "size-from-data",
        "The size of the matrix comes from the labels that occur",
        "A small sample may lack a class. `num_classes` says how many there are.",
        severity="edge",
    ),
    shares=Mistake(
        "rows-normalised",
        "The rows hold shares instead of counts",
        "Shares hide how many samples stand behind them. The task asks for the counts.",
        severity="slip",
    ),
)
def wrong_counts(
    predicted: np.ndarray,
    labels: np.ndarray,
    num_classes: int,
    *,
    transposed: bool = False,
    once: bool = False,
    from_data: bool = False,
    shares: bool = False,
) -> np.ndarray:
    side = labels.max() + 1 if from_data else num_classes
    table = np.zeros((side, side))
    for cell in zip(*((predicted, labels) if transposed else (labels, predicted)), strict=True):
        table[cell] = 1 if once else table[cell] + 1
    return table / table.sum(axis=1, keepdims=True) if shares else table


@confusion_matrix.mistake(
    "only-true-classes-counted",
    "Only the classes that occur among the labels are counted",
    "A network can predict a class that this sample lacks. Row and column k belong to class k, "
    "for every class below `num_classes`.",
    severity="edge",
)
def over_present_classes(predicted: np.ndarray, labels: np.ndarray, num_classes: int) -> np.ndarray:
    table = np.zeros((num_classes, num_classes))
    for true, guess in product(np.unique(labels), repeat=2):
        table[true, guess] = np.sum((labels == true) & (predicted == guess))
    return table


@confusion_matrix.variant
def product_of_one_hots(predicted: np.ndarray, labels: np.ndarray, num_classes: int) -> np.ndarray:
    return np.eye(num_classes)[labels].T @ np.eye(num_classes)[predicted]


@confusion_matrix.variant
def cell_by_cell(predicted: np.ndarray, labels: np.ndarray, num_classes: int) -> np.ndarray:
    table = np.zeros((num_classes, num_classes))
    for true, guess in product(range(num_classes), repeat=2):
        table[true, guess] = np.sum((labels == true) & (predicted == guess))
    return table
