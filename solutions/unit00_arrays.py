# %% [markdown]
# # Unit 0: Arrays
#
# A neural network is arithmetic on tables of numbers, and NumPy does that arithmetic a whole table
# at a time. Most bugs in this course will not be bugs of calculus. They will be a table that has
# the wrong shape, or a sum that runs in the wrong direction. This warm-up teaches the six habits
# that prevent them.
#
# Each exercise is a function whose docstring says what it must do. Replace the line that raises
# `NotImplementedError` with your code, and check it. On the course's website, press Check. In the
# *kit*, which is the course as files on your own computer, save and run `gradkit check`. Three
# rules hold throughout the course:
#
# - **Return** the result. Printing it is not enough.
# - **Leave the arguments unchanged.** `x -= 1` and `x[0] = 1` write into the caller's array.
#   `x = x - 1` makes a new one, and is safe. It is a good habit everywhere, and is judged where
#   the docstring says so or asks for a new array.
# - **Rounding is forgiven.** Unless a docstring says otherwise, a number is right when it is within
#   a relative 1e-5, plus an absolute 1e-7, of the exact value. That allows an error of 0.00001
#   times the value, plus 0.0000001. So 100.0005 counts as 100, but do not round your results.

# %%
import numpy as np

from lab_tools import panels, show

# %% [markdown]
# ## Shapes
#
# Think of a spreadsheet with one row per firm and one column per figure. In NumPy that is an
# array, and its `shape` lists its size along each *axis*. In this course **rows are samples** and
# columns are their features, so a batch of $N$ samples with $D$ features has shape `(N, D)`.
#
# ```python
# sales = np.array([[1., 2., 6.],    # firm 0, in three regions
#                   [3., 4., 8.]])   # firm 1
# sales.shape      # (2, 3)
# sales[1]         # firm 1: [3., 4., 8.], shape (3,)
# sales[:, 2]      # region 2: [6., 8.], shape (2,). The colon means "all of this axis".
# sales.T          # the transpose, shape (3, 2)
# ```
#
# Three shapes hold the same three numbers, and NumPy treats them quite differently:
#
# | Shape | Axes | What it is |
# |---|---|---|
# | `(3,)` | 1 | a plain vector, neither row nor column; `.T` does nothing to it |
# | `(1, 3)` | 2 | a table with one row |
# | `(3, 1)` | 2 | a table with one column |
#
# `reshape` pours the same numbers, row by row, into another shape: `sales.reshape(6)` is
# `[1, 2, 6, 3, 4, 8]`. One size may be `-1`, for "whatever fits". Indexing with `np.newaxis` adds
# an axis of length 1 at the place where it stands: `sales[np.newaxis, :, :]` has shape `(1, 2, 3)`.


# %%
def as_column(v: np.ndarray) -> np.ndarray:
    """Turn a vector into a table with one column.

    v: shape (N,). Returns shape (N, 1), with the same values in the same order.

    >>> as_column(np.array([4, 7]))
    array([[4],
           [7]])
    """
    ### BEGIN SOLUTION
    return v[:, np.newaxis]
    ### END SOLUTION


# %% [markdown]
# ## Axes
#
# `sum`, `mean` and `max` boil many numbers down to one. With no argument they use the whole array.
# With `axis`, they run along that axis only, and **the axis that you name is the one that
# disappears**. For a table $x$ with entries $x_{ij}$, axis 0 is the index $i$ and axis 1 is $j$:
#
# $$\text{axis 0: } \sum_i x_{ij} \text{ (one per column)}, \qquad
#   \text{axis 1: } \sum_j x_{ij} \text{ (one per row)}.$$
#
# ```python
# sales.sum()          # 24.
# sales.sum(axis=0)    # (2, 3) -> (3,): the total of each region, [4., 6., 14.]
# sales.sum(axis=1)    # (2, 3) -> (2,): the total of each firm, [9., 15.]
# ```
#
# `axis=-1` is the last axis, however many there are. When you try out your own code, use a table
# that is not square: on a square one the wrong axis still gives the right shape.


# %%
def column_means(x: np.ndarray) -> np.ndarray:
    """The mean of each feature over the samples.

    x: shape (N, D). Returns shape (D,).

    >>> column_means(np.array([[1., 2., 6.], [3., 4., 8.]]))
    array([2., 3., 7.])
    """
    ### BEGIN SOLUTION
    return x.mean(axis=0)
    ### END SOLUTION


# %% [markdown]
# ## Broadcasting and keepdims
#
# `sales - 1` subtracts 1 from every entry: the single number is stretched to fit. NumPy stretches
# arrays too, which is called *broadcasting*. It writes the two shapes one above the other,
# **aligned on the right**. Two sizes fit if they are equal or if one of them is 1 or missing, and
# that one is then repeated.
#
# | Left | Right | Result |
# |---|---|---|
# | `(2, 3)` | `(3,)` | `(2, 3)`: one number per column, repeated for each row |
# | `(2, 3)` | `(2, 1)` | `(2, 3)`: one number per row, repeated for each column |
# | `(2, 3)` | `(2,)` | an error: 3 and 2 do not fit |
# | `(2, 1)` | `(2,)` | `(2, 2)`: every pair, which is rarely what you meant |
#
# Suppose that we want each region's share of its firm's sales. The firms' totals have shape `(2,)`,
# the third line of the table. We need the second line, and `keepdims=True` provides it: the summed
# axis stays, with length 1.
#
# ```python
# totals = sales.sum(axis=1, keepdims=True)   # [[9.], [15.]], shape (2, 1)
# sales / totals                              # [[0.11, 0.22, 0.67], [0.20, 0.27, 0.53]]
# ```
#
# With three firms and three regions, forgetting `keepdims` raises no error. It divides *column*
# $j$ by the total of *row* $j$, and returns nonsense of the right shape.


# %%
def center_rows(x: np.ndarray) -> np.ndarray:
    """Subtract from each row its own mean, so that every row of the result has mean 0.

    x: floats of shape (N, D). Returns shape (N, D).

    >>> center_rows(np.array([[1., 2., 6.], [3., 4., 8.]]))
    array([[-2., -1.,  3.],
           [-2., -1.,  3.]])
    """
    ### BEGIN SOLUTION
    return x - x.mean(axis=1, keepdims=True)
    ### END SOLUTION


# %% [markdown]
# ## Elementwise and matrix products
#
# NumPy has two products, and confusing them is the classic slip.
#
# `*` multiplies entry by entry, with broadcasting. Nothing is added up. If the three regions report
# in currencies worth 2, 1 and 0.5 euros, `*` converts every figure, and the table keeps its shape.
#
# `@` is the matrix product: it multiplies **and adds up**. For $A$ of shape `(N, D)` and $B$ of
# shape `(D, K)`,
#
# $$(AB)_{ik} = \sum_{j=1}^{D} A_{ij} B_{jk}.$$
#
# The inner sizes must be equal, and they disappear: `(N, D) @ (D, K)` gives `(N, K)`, and
# `(N, D) @ (D,)` gives `(N,)`. With the same exchange rates, `@` gives each firm's total in euros:
# $1 \cdot 2 + 2 \cdot 1 + 6 \cdot 0.5 = 7$ for firm 0, and 14 for firm 1. A weighted sum like this
# is most of what a neuron does.


# %%
def scale_columns(x: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Multiply column j of x by scales[j].

    x: floats of shape (N, D). scales: shape (D,). Returns shape (N, D).

    >>> scale_columns(np.array([[1., 2., 6.], [3., 4., 8.]]), np.array([2., 1., 0.5]))
    array([[2., 2., 3.],
           [6., 4., 4.]])
    """
    ### BEGIN SOLUTION
    return x * scales
    ### END SOLUTION


# %%
def weighted_sums(x: np.ndarray, w: np.ndarray) -> np.ndarray:
    """For each sample, the sum over j of feature j times weight j.

    x: shape (N, D). w: shape (D,). Returns shape (N,).

    >>> weighted_sums(np.array([[1., 2., 6.], [3., 4., 8.]]), np.array([2., 1., 0.5]))
    array([ 7., 14.])
    """
    ### BEGIN SOLUTION
    return x @ w
    ### END SOLUTION


# %% [markdown]
# ## Indexing by label
#
# A classifier gives each sample one score per class, in a table of shape `(N, C)`. The true classes
# are integers from 0 to $C - 1$, called *labels*. We will often want the score that each sample
# gave to its own true class: one entry from each row, each in a different column.
#
# Index with two integer arrays, and NumPy walks along both together, taking one entry per pair:
#
# ```python
# sales[[0, 1, 1], [2, 0, 1]]   # the entries (0, 2), (1, 0) and (1, 1): [6., 3., 4.]
# sales[:, [2, 0]]              # a colon does not pair up: columns 2 and 0 of *every* row
# np.arange(4)                  # [0, 1, 2, 3]
# ```


# %%
def pick_by_label(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """From each row of scores, the entry in the column that the row's label names.

    scores: shape (N, C). labels: integers from 0 to C - 1, shape (N,). Returns shape (N,).

    >>> pick_by_label(np.array([[1., 2., 6.], [3., 4., 8.]]), np.array([2, 0]))
    array([6., 3.])
    """
    ### BEGIN SOLUTION
    return scores[np.arange(len(labels)), labels]
    ### END SOLUTION


# %% [markdown]
# ## Reading a shape error
#
# Read an error from the bottom. The last line says what went wrong, and the lines above it say
# where. Two messages cover nearly every case:
#
# - `operands could not be broadcast together with shapes (2,3) (2,)` comes from `+`, `-`, `*` or
#   `/`. Align the two shapes on the right and find the pair that differs. The cause is usually a
#   missing `keepdims`, or a `*` where you meant `@`.
# - `matmul: Input operand 1 has a mismatch in its core dimension 0 ... (size 2 is different from
#   3)` comes from `@`. The inner sizes differ: the factors are in the wrong order, or one of them
#   needs transposing.
#
# Then print the `.shape` of everything on that line, and compare it with what you expected. The
# dangerous shape bugs are those that raise nothing. The lab below shows one. A *lab* is an
# experiment that is already written, and that calls the unit's functions to draw a picture.


# %%
def lab_shapes(quick: bool = False) -> None:
    """One shape bug that raises an error, and one that silently gives the wrong answer."""
    actual = np.array([1.0, 3.0, 4.0, 7.0])
    forecast = np.array([2.0, 3.0, 3.0, 8.0])
    try:
        np.ones((4, 3)) - actual
    except ValueError as error:
        print(f"(4, 3) minus (4,) raises ValueError: {error}")

    errors = {
        "(4, 1) minus (4, 1)": as_column(forecast) - as_column(actual),
        "(4, 1) minus (4,)": as_column(forecast) - actual,
    }
    for axes, (name, table) in zip(panels(2), errors.items(), strict=True):
        axes.imshow(table, cmap="PuOr", vmin=-12, vmax=12)
        for (row, column), value in np.ndenumerate(table):
            axes.text(column, row, f"{value:g}", ha="center", va="center")
        title = f"{name} gives {table.shape}\nmean absolute error {np.abs(table).mean():.2f}"
        axes.set(title=title, xticks=[], yticks=range(4), ylabel="forecast number")


if __name__ == "__main__":
    show(lab_shapes)

# %% [markdown]
# On the left are the four forecast errors. On the right a column met a plain vector, so every
# forecast was compared with every outcome. The errors that we wanted lie on the diagonal, the other
# twelve are meaningless, and the average is more than three times too large. NumPy raised nothing.
#
# ## Reading a check report
#
# A check calls your function on a few tiny inputs of different kinds, such as "a single row" or
# "a square table". Try it: make `column_means` average over the wrong axis, check it, and look for
# these in the report.
#
# 1. **The mistake.** If your code behaves like a known slip, the report names it, explains it, and
#    says which section of the lesson to read again.
# 2. **The line.** If one small change would make your code pass, the report shows you that line.
# 3. **When it is wrong.** The contrast is a clue: code that is right on a single row and wrong on
#    several is mixing up the samples.
# 4. **The smallest failing input**, with the expected result and yours. It is small enough to work
#    out on paper, and doing so is the quickest way to find a bug.
#
# You can also put a `print` into your function. The report shows what it printed on that input.
# Work in order, since later functions call earlier ones.
#
# Your marks come from the same kinds of input with other numbers, so a function that is right in
# general earns them, and one that is fitted to the examples does not.
