"""Cutting a task out of a data set, and giving a network a head for it."""

from itertools import pairwise

import numpy as np

from checks import new_layers as slips
from checks.new_layers import add_randomness_ideas, he_traits
from checks.small_arrays import distinct
from gradkit.authoring import Call, Exercise, Mistake, call, seeded
from public.dense_networks import Layers, fresh_head
from public.edge_cases import labels_and_type

Samples = tuple[np.ndarray, np.ndarray]

select_classes = Exercise(
    "select_classes",
    section="Two tasks from one data set",
    parts=["x", "labels"],
    hints=[
        "There are two jobs: choose the rows, and then translate their labels.",
        "A mask of True and False from `np.isin` picks the same rows from both arrays. A list's "
        "`index` method, or a dictionary, tells you a class's position.",
    ],
)


def among_digits(
    rng: np.random.Generator, classes: list[int], absent: int = 0, shape: tuple[int, ...] = (2,)
) -> Call:
    """Each class but the first `absent` occurs twice, out of order, among two others."""
    present, others = classes[absent:], np.setdiff1d(range(10), classes)
    labels = np.array([*present[::-1], *rng.permutation([*present, others[0], others[-1]])])
    return call(distinct(rng, len(labels), *shape), labels, classes)


@select_classes.idea("classes that start at 0", role="simple")
def first_classes(rng: np.random.Generator) -> Call:
    return among_digits(rng, list(range(rng.integers(2, 5))))


@select_classes.idea("classes that start higher")
def later_classes(rng: np.random.Generator) -> Call:
    first = int(rng.integers(3, 7))
    return among_digits(rng, [first, first + 1])


@select_classes.idea("classes with gaps")
def gaps(rng: np.random.Generator) -> Call:
    return among_digits(rng, [int(rng.integers(low, low + 2)) for low in (1, 4, 7)])


@select_classes.idea("classes in any order")
def unsorted(rng: np.random.Generator) -> Call:
    return among_digits(rng, [int(rng.integers(3, 9)), 0, 1])


@select_classes.idea("images, and a class that does not occur")
def absent_class(rng: np.random.Generator) -> Call:
    first = int(rng.integers(3, 7))
    return among_digits(rng, [first, first + 1, first + 2], absent=1, shape=(1, 2, 2))


select_classes.idea("labels that can be used as indices", measure=labels_and_type, role="side")(
    later_classes
)


@select_classes.mistakes(
    as_floats=Mistake(
        "labels-are-floats",
        "The new labels are floats",
        "A label picks a column of the logits, and an index must be an integer. `np.zeros` and "
        "`np.empty` make floats unless you give them a dtype.",
        severity="slip",
    ),
    old_labels=Mistake(
        "labels-not-renumbered",
        "The samples keep their old labels",
        "The loss uses a label as a column of the logits, and the new head has only as many "
        "columns as there are kept classes.",
        severity="slip",
    ),
    shifted=Mistake(
        "labels-shifted",
        "The labels are only shifted down by the smallest class",
        "That works for a run of neighbouring classes in rising order. In general the new label "
        "is the class's position in the list.",
        severity="slip",
    ),
    by_rank=Mistake(
        "classes-sorted",
        "The classes are numbered in sorted order",
        "The caller's order decides: the first class in the list becomes 0, even if it is larger.",
        severity="edge",
    ),
    by_presence=Mistake(
        "numbered-from-data",
        "The new numbers come from the labels that occur",
        "A training set and a test set could then number the same class differently. The list "
        "`classes` alone decides.",
        severity="edge",
    ),
    one_by_one=Mistake(
        "renumbered-twice",
        "Some labels are renumbered more than once",
        "When you replace one class after another in the same array, a new label can be taken for "
        "an old one. Always compare with the original labels.",
        severity="edge",
    ),
    grouped=Mistake(
        "samples-grouped-by-class",
        "The samples come back grouped by class",
        "Collecting one class after another changes their order. Choose all the rows at once.",
        severity="slip",
    ),
    all_rows=Mistake(
        "samples-not-selected",
        "The labels are selected, but the samples are not",
        "Row n of `x` belongs to label n, so the same rows must be taken from both.",
        severity="slip",
    ),
)
def wrong_selection(
    x: np.ndarray,
    labels: np.ndarray,
    classes: list[int],
    *,
    as_floats: bool = False,
    old_labels: bool = False,
    shifted: bool = False,
    by_rank: bool = False,
    by_presence: bool = False,
    one_by_one: bool = False,
    grouped: bool = False,
    all_rows: bool = False,
) -> Samples:
    rows = np.concatenate([np.flatnonzero(labels == each) for each in classes])
    rows = rows if grouped else np.sort(rows)
    old, new = labels[rows], labels[rows].astype(float if as_floats else int)
    numbering = sorted(set(old)) if by_presence else sorted(classes) if by_rank else classes
    for number, each in enumerate(numbering):
        new[(new if one_by_one else old) == each] = number
    return x if all_rows else x[rows], old if old_labels else old - min(classes) if shifted else new


@select_classes.variant
def table_of_matches(x: np.ndarray, labels: np.ndarray, classes: list[int]) -> Samples:
    rows, positions = np.nonzero(labels[:, None] == np.array(classes))
    return x[rows], positions


replace_head = Exercise(
    "replace_head",
    section="Replacing the head",
    needs=["he_init", "gaussian_init", "fan_in", "init_mlp"],
    hints=[
        "The new head reads the same features as the old one. Which of the old head's two "
        "dimensions counts them?",
        "Make a new list from all the layers but the last, and add a pair of `he_init` weights "
        "and zero biases.",
    ],
)


def trained(rng: np.random.Generator, *sizes: int) -> Layers:
    """Weights far larger than fresh ones, so that any reuse of the old head shows."""
    return [
        (rng.normal(0, 3, (rows, cols)).round(2), distinct(rng, cols))
        for rows, cols in pairwise(sizes)
    ]


def new_head(rng: np.random.Generator, body: list[int], old_classes: int | None) -> Call:
    features, classes = int(rng.integers(120, 140)), int(rng.integers(20, 30))
    layers = trained(rng, *body, features, old_classes or classes)
    expect = {"the other layers keep their values": True} | he_traits("the head", features, classes)
    return call(layers, classes, seeded(rng), expect=expect)


replace_head.idea("a different number of classes", measure=fresh_head, hidden=1)(
    lambda rng: new_head(rng, [2], 5)
)
replace_head.idea("the same number of classes", measure=fresh_head, hidden=1)(
    lambda rng: new_head(rng, [2], None)
)
replace_head.idea("a deeper body", measure=fresh_head, hidden=1)(
    lambda rng: new_head(rng, [3, 4, 2], 5)
)
replace_head.idea("a head with no body", measure=fresh_head, hidden=1)(
    lambda rng: new_head(rng, [], 5)
)
add_randomness_ideas(
    replace_head,
    lambda rng, inputs, outputs: call(trained(rng, 2, inputs, 4), outputs, seeded(rng)),
)


@replace_head.mistakes(
    unscaled=slips.UNSCALED,
    fixed_spread=slips.FIXED_SPREAD,
    fan_out=slips.FAN_OUT,
    xavier=slips.XAVIER,
    zero_weights=slips.ZERO_WEIGHTS,
    random_biases=slips.RANDOM_BIASES,
    global_generator=slips.GLOBAL_GENERATOR,
    transposed=slips.TRANSPOSED,
    appended=Mistake(
        "head-appended",
        "The new head is added after the old one",
        "The old head squeezes the features into scores for the old classes, and loses the rest. "
        "It has to go, so that the new head reads the features themselves.",
        severity="slip",
    ),
    from_outputs=Mistake(
        "head-sized-by-old-classes",
        "The new head has one row for each old class",
        "A weight matrix is (inputs, outputs). The new head's inputs are the old head's inputs.",
        severity="slip",
    ),
    old_bias=Mistake(
        "old-bias-kept",
        "The old head's biases are kept",
        "They belong to the old classes, as the old weights do. The whole layer starts afresh.",
        severity="slip",
    ),
    new_body=Mistake(
        "body-initialised-again",
        "The body gets new weights too",
        "The body's trained weights are the very thing that is transferred.",
        severity="slip",
    ),
)
def wrong_head(
    layers: Layers,
    num_classes: int,
    rng: np.random.Generator,
    *,
    unscaled: bool = False,
    fixed_spread: bool = False,
    fan_out: bool = False,
    xavier: bool = False,
    zero_weights: bool = False,
    random_biases: bool = False,
    global_generator: bool = False,
    transposed: bool = False,
    appended: bool = False,
    from_outputs: bool = False,
    old_bias: bool = False,
    new_body: bool = False,
) -> Layers:
    rows = layers[-1][0].shape[1 if from_outputs or appended else 0]
    noise = (np.random if global_generator else rng).normal(size=(rows + 1, num_classes))
    scale = 1 if unscaled else np.sqrt((1 if xavier else 2) / (num_classes if fan_out else rows))
    w = noise[1:] * (0 if zero_weights else 0.01 if fixed_spread else scale)
    b = layers[-1][1] if old_bias else noise[0] if random_biases else np.zeros(num_classes)
    kept = layers if appended else layers[:-1]
    if new_body:
        kept = [(rng.normal(size=old.shape), 0 * bias) for old, bias in kept]
    return [*kept, (w.T if transposed else w, b)]


@replace_head.variant
def copied_body(layers: Layers, num_classes: int, rng: np.random.Generator) -> Layers:
    result = [(w.copy(), b.copy()) for w, b in layers]
    rows = result[-1][0].shape[0]
    result[-1] = (rng.normal(0, np.sqrt(2 / rows), (rows, num_classes)), np.zeros(num_classes))
    return result
