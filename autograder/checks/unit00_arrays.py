"""Checks for unit 0: shapes, axes, broadcasting, products and indexing."""

import numpy as np
from numpy.random import Generator

from checks.small_arrays import whole_numbers
from gradkit.authoring import Call, Exercise, Mistake, call

AS_COLUMN = Exercise(
    "as_column",
    section="Shapes",
    hints=[
        "Print the shape of your result. It needs two axes, and the second has length 1.",
        "Either reshape the vector, or index it so that a new axis comes after the existing one.",
    ],
    may_change_arguments=True,
)
AS_COLUMN.idea("a short vector")(lambda rng: call(whole_numbers(rng, 2)))
AS_COLUMN.idea("a longer vector")(lambda rng: call(whole_numbers(rng, int(rng.integers(4, 8)))))


@AS_COLUMN.mistake(
    "column-still-a-vector",
    "The result is still a plain vector",
    "Transposing swaps axes, and a vector has only one, so nothing happens. An axis must be added. "
    "Note also that reshape returns a new array, and leaves the old one as it was.",
    severity="central",
)
def transposed_vector(v: np.ndarray) -> np.ndarray:
    return v.T


@AS_COLUMN.mistake(
    "column-is-a-row",
    "The new axis comes first, which makes a row",
    "A shape lists rows first and columns second. A column has many rows, with one entry in each.",
    severity="slip",
)
def row_for_column(v: np.ndarray) -> np.ndarray:
    return v.reshape(1, -1)


@AS_COLUMN.variant
def column_from_lists(v: np.ndarray) -> np.ndarray:
    return np.array([[value] for value in v])


COLUMN_MEANS = Exercise(
    "column_means",
    section="Axes",
    hints=[
        "The input has shape (N, D) and the result (D,). Which axis has disappeared?",
        "The mean method takes an axis argument. Name the axis that counts the samples.",
    ],
    may_change_arguments=True,
)
COLUMN_MEANS.idea("a square table")(lambda rng: call(whole_numbers(rng, 2, 2)))
COLUMN_MEANS.idea("more rows than columns")(
    lambda rng: call(whole_numbers(rng, int(rng.integers(4, 6)), 3))
)


@COLUMN_MEANS.mistakes(
    wrong_axis=Mistake(
        "means-along-rows",
        "It works along each row instead of down each column",
        "The axis that you name is the one that disappears. One value per feature should remain, "
        "so it is the samples that must disappear.",
        severity="slip",
    ),
    sums=Mistake(
        "means-not-divided",
        "It adds the values up without dividing",
        "A mean is the total divided by the number of values in it.",
        severity="slip",
    ),
    keeps_axis=Mistake(
        "means-keep-the-axis",
        "The averaged axis is kept, with length 1",
        "keepdims helps when a result is to be broadcast back. Here a plain vector is asked for.",
        severity="slip",
    ),
)
def means_with_slips(
    x: np.ndarray, *, wrong_axis: bool = False, sums: bool = False, keeps_axis: bool = False
) -> np.ndarray:
    axis = 1 if wrong_axis else 0
    result = x.sum(axis) if sums else x.mean(axis)
    return np.expand_dims(result, axis) if keeps_axis else result


@COLUMN_MEANS.mistake(
    "means-of-whole-table",
    "It takes one mean of the whole table",
    "With no axis, every entry goes into a single number. Each column needs a mean of its own.",
    severity="slip",
)
def mean_of_everything(x: np.ndarray) -> float:
    return x.mean()


@COLUMN_MEANS.variant
def means_by_loop(x: np.ndarray) -> list[float]:
    return [sum(column) / len(column) for column in x.T]


CENTER_ROWS = Exercise(
    "center_rows",
    section="Broadcasting and keepdims",
    hints=[
        "First find one mean per row. What shape does that have?",
        "To be repeated along each row, the means must form a column of shape (N, 1).",
    ],
    needs=["as_column", "column_means"],
    may_change_arguments=True,
)
CENTER_ROWS.idea("a single row", role="simple")(lambda rng: call(whole_numbers(rng, 1, 4)))


@CENTER_ROWS.idea("a square table")
def center_square(rng: Generator) -> Call:
    return call(np.sort(whole_numbers(rng, 4)).reshape(2, 2))  # sorted, so the row means differ


@CENTER_ROWS.idea("more columns than rows")
def center_wide(rng: Generator) -> Call:
    return call(whole_numbers(rng, 2, 4) + np.array([[0], [30]]))


@CENTER_ROWS.mistakes(
    drops_axis=Mistake(
        "center-without-keepdims",
        "The row means are lined up with the columns",
        "Shapes align on the right, so a vector of N means is spread across the columns: column j "
        "loses the mean of row j. That fails unless the table is square, and is then wrong.",
        severity="slip",
    ),
    sums=Mistake(
        "center-subtracts-sum",
        "It subtracts each row's total instead of its mean",
        "Each of the D entries should give up only its share of the total.",
        severity="slip",
    ),
)
def centering_with_slips(
    x: np.ndarray, *, drops_axis: bool = False, sums: bool = False
) -> np.ndarray:
    centres = x.sum(axis=1) if sums else x.mean(axis=1)
    return x - (centres if drops_axis else centres[:, None])


@CENTER_ROWS.mistake(
    "center-columns",
    "It centres the columns instead of the rows",
    "Averaging over axis 0 mixes the samples. A row's own mean runs across its features.",
    section="Axes",
    severity="slip",
)
def centres_columns(x: np.ndarray) -> np.ndarray:
    return x - x.mean(axis=0)


@CENTER_ROWS.mistake(
    "center-whole-table",
    "It subtracts one mean, that of the whole table",
    "The table then averages 0, but its rows do not. Each row needs its own mean.",
    section="Axes",
    severity="slip",
)
def centres_table(x: np.ndarray) -> np.ndarray:
    return x - x.mean()


@CENTER_ROWS.variant
def center_by_transposing(x: np.ndarray) -> np.ndarray:
    return (x.T - x.sum(axis=1) / x.shape[1]).T


PRODUCTS = "Elementwise and matrix products"
SCALE_COLUMNS = Exercise(
    "scale_columns",
    section=PRODUCTS,
    hints=[
        "The result has the shape of x, so nothing is added up. Which product is that?",
        "Align (N, D) and (D,) on the right. Broadcasting already does what you need.",
    ],
    needs=["as_column"],
    may_change_arguments=True,
)
WEIGHTED_SUMS = Exercise(
    "weighted_sums",
    section=PRODUCTS,
    hints=[
        "Each sample gives one number: multiply, then add up across the features.",
        "One of the two products does both steps. Its inner sizes, here D, must meet.",
    ],
    needs=["as_column", "scale_columns"],
    may_change_arguments=True,
)


@SCALE_COLUMNS.idea("a square table")
@WEIGHTED_SUMS.idea("a square table")
def square_and_weights(rng: Generator) -> Call:
    return call(whole_numbers(rng, 2, 2), whole_numbers(rng, 2) / 2)


@SCALE_COLUMNS.idea("more rows than columns")
@WEIGHTED_SUMS.idea("more rows than columns")
def tall_and_weights(rng: Generator) -> Call:
    return call(whole_numbers(rng, 4, 3), whole_numbers(rng, 3) * [0.5, -0.5, 0.5])


@SCALE_COLUMNS.mistake(
    "scale-with-matrix-product",
    "It uses the matrix product, which adds the columns up",
    "The matrix product multiplies and then sums, so the columns disappear. Here every entry "
    "should stay in its place.",
    severity="slip",
)
def scaling_by_matmul(x: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return x @ scales


@SCALE_COLUMNS.mistake(
    "scale-rows",
    "It scales the rows instead of the columns",
    "A column of shape (D, 1) gives each row one factor. A plain vector already lines up with the "
    "last axis, which holds the columns.",
    section="Broadcasting and keepdims",
    severity="slip",
)
def scales_rows(x: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return x * scales[:, None]


@SCALE_COLUMNS.variant
def scale_by_diagonal_matrix(x: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return x @ np.diag(scales)


@WEIGHTED_SUMS.mistake(
    "sums-not-added",
    "It multiplies entry by entry and never adds up",
    "The star keeps every product separate. A weighted sum goes on to add a sample's products.",
    severity="central",
)
def products_only(x: np.ndarray, w: np.ndarray) -> np.ndarray:
    return x * w


@WEIGHTED_SUMS.mistake(
    "sums-of-whole-table",
    "It adds all the samples into one number",
    "A sum with no axis runs over the whole table. Each sample needs a sum of its own.",
    section="Axes",
    severity="slip",
)
def one_grand_total(x: np.ndarray, w: np.ndarray) -> float:
    return np.sum(x * w)


@WEIGHTED_SUMS.mistake(
    "sums-down-columns",
    "It adds over the samples instead of the features",
    "The axis that you sum disappears. One value per sample should remain.",
    section="Axes",
    severity="slip",
)
def totals_by_feature(x: np.ndarray, w: np.ndarray) -> np.ndarray:
    return np.sum(x * w, axis=0)


@WEIGHTED_SUMS.mistake(
    "sums-factors-swapped",
    "The two factors are in the wrong order",
    "A matrix product pairs the last axis of the left factor with the first of the right. With the "
    "weights on the left, they meet the samples instead of the features.",
    severity="slip",
)
def weights_on_the_left(x: np.ndarray, w: np.ndarray) -> np.ndarray:
    return w @ x


@WEIGHTED_SUMS.variant
def sums_by_loop(x: np.ndarray, w: np.ndarray) -> list[float]:
    return [sum(value * weight for value, weight in zip(row, w, strict=True)) for row in x]


PICK_BY_LABEL = Exercise(
    "pick_by_label",
    section="Indexing by label",
    hints=[
        "Write down the (row, column) pairs that the docstring's example picks.",
        "The labels are the column numbers. You also need an array of the row numbers.",
    ],
    needs=["as_column"],
    may_change_arguments=True,
)


@PICK_BY_LABEL.idea("a square table")
def pick_from_square(rng: Generator) -> Call:
    labels = np.roll(np.arange(3), rng.integers(1, 3))  # no pick is its own mirror image
    return call(whole_numbers(rng, 3, 3), labels)


@PICK_BY_LABEL.idea("labels that repeat")
def pick_with_repeats(rng: Generator) -> Call:
    return call(whole_numbers(rng, 5, 3), rng.permutation([0, 0, 1, 2, 2]))


@PICK_BY_LABEL.idea("many classes", role="edge", hidden=1)
def pick_among_many(rng: Generator) -> Call:
    return call(rng.permutation(200).reshape(2, 100) + 2.0, rng.choice(range(70, 100), 2, False))


COUNTS_FROM_ONE = Mistake(
    "pick-counts-from-one",
    "It treats the labels as counting from 1",
    "Labels count from 0, as NumPy's columns do. Index -1 wraps round to the last column.",
    severity="slip",
)


@PICK_BY_LABEL.mistakes(
    swapped=Mistake(
        "pick-indices-swapped",
        "The labels choose the rows instead of the columns",
        "The first index is the row, which is the sample. The label says which column to read.",
        severity="slip",
    ),
    from_one=COUNTS_FROM_ONE,
)
def picking_with_slips(
    scores: np.ndarray, labels: np.ndarray, *, swapped: bool = False, from_one: bool = False
) -> np.ndarray:
    rows, columns = np.arange(len(labels)), labels - 1 if from_one else labels
    return scores[columns, rows] if swapped else scores[rows, columns]


@PICK_BY_LABEL.mistake(
    "pick-whole-columns",
    "It takes every label's column from every row",
    "A colon means all rows for each label, which gives an N by N table. Each row should be paired "
    "with its own label only.",
    severity="slip",
)
def picks_columns(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return scores[:, labels]


@PICK_BY_LABEL.mistake(
    "pick-whole-rows",
    "It uses the labels to select whole rows",
    "A single index array applies to the first axis. One entry needs both a row and a column.",
    severity="slip",
)
def picks_rows(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return scores[labels]


@PICK_BY_LABEL.variant
def pick_by_loop(scores: np.ndarray, labels: np.ndarray) -> list[float]:
    return [row[label] for row, label in zip(scores, labels, strict=True)]
