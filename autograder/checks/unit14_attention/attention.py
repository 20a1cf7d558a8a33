"""Attention's forward pass."""

import numpy as np

from checks.small_arrays import mixed
from gradkit.authoring import Call, Exercise, Mistake, call

Attended = tuple[np.ndarray, np.ndarray]

attention_forward = Exercise(
    "attention_forward",
    section="Queries, keys and values",
    hints=[
        "Start with one sequence and no mask. The scores have a row for each query and a column "
        "for each key, and each row of weights adds up to 1.",
        "Count axes from the end, so that leading ones do no harm: -1 is the features and -2 the "
        "tokens. `.T` would reverse them all.",
        "For the mask, set the scores above the diagonal to minus infinity, before the softmax.",
    ],
    needs=["softmax", "dense_forward"],
    parts=["out", "weights"],
)


def sequences(rng: np.random.Generator, *shape: int, values: int) -> list[np.ndarray]:
    """Queries and keys of this shape, and their values. No score is near 0."""
    while True:
        q, k = mixed(rng, *shape), mixed(rng, *shape)
        if abs(q @ k.swapaxes(-1, -2)).min() > 0.01:
            return [q, k, mixed(rng, *shape[:-1], values)]


def add_sequence_ideas(exercise: Exercise, is_backward: bool) -> None:
    """The shapes and masks on which both passes are judged."""

    def add(name: str, shape: tuple[int, ...], values: int, causal: bool) -> None:
        @exercise.idea(name)
        def draw(rng: np.random.Generator) -> Call:
            q, k, v = sequences(rng, *shape, values=values)
            return call(*[mixed(rng, *v.shape)] * is_backward, q, k, v, causal)

    add("one sequence", (3, 2), 4, False)
    add("a causal mask", (4, 3), 2, True)
    add("a batch", (2, 3, 4), 2, False)
    add("two leading axes, with a mask", (2, 2, 3, 2), 1, True)


attention_forward.idea("one feature", role="simple")(
    lambda rng: call(*sequences(rng, 3, 1, values=1), False)
)
add_sequence_ideas(attention_forward, is_backward=False)


@attention_forward.idea("scores in the thousands", role="edge")
def huge_scores(rng: np.random.Generator) -> Call:
    """A shared part moves a row's scores together: far down for one query, and far up for two."""
    q, k, v = sequences(rng, 3, 2, values=2)
    q[:, 0], k[:, 0] = rng.integers(60, 90, 3) * [-1, 1, 1], rng.integers(60, 90)
    return call(q, k, v, True)


@attention_forward.idea("a score of exactly 0", role="edge")
def zero_score(rng: np.random.Generator) -> Call:
    q, k, v = sequences(rng, 3, 2, values=2)
    q[2, 0] = k[0, 1] = 0
    return call(q, k, v, True)


@attention_forward.mistakes(
    unscaled=Mistake(
        "attention-unscaled",
        "The scores are not divided by the root of D",
        "A dot product of long vectors is large, and the softmax of large scores gives one key "
        "nearly all the weight.",
        severity="slip",
    ),
    second_axis=Mistake(
        "attention-softmax-second-axis",
        "The softmax runs over axis 1",
        "That is the keys' axis only for a single sequence. With leading axes it is another one, "
        "and a query's weights no longer add up to 1. The keys are always on the last axis.",
        severity="slip",
    ),
    unmasked=Mistake(
        "attention-mask-missing",
        "The causal mask is never applied",
        "Each token can then see the tokens that it is meant to predict. The model would do "
        "perfectly in training, and be useless afterwards.",
        "The causal mask",
        severity="slip",
    ),
    masks_zeros=Mistake(
        "attention-masks-zero-scores",
        "Every score of 0 is masked, wherever it stands",
        "The mask is read off the scores after the later ones were set to 0. But an allowed score "
        "can be 0 too. Only the positions decide what is masked.",
        "The causal mask",
        severity="edge",
    ),
    overflows=Mistake(
        "attention-softmax-overflows",
        "The softmax exponentiates the raw scores",
        "Scores in the thousands overflow, or all round to 0. Your softmax of unit 2 avoids that "
        "by shifting each row first.",
        severity="edge",
    ),
)
def attended(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    causal: bool,
    *,
    unscaled: bool = False,
    second_axis: bool = False,
    unmasked: bool = False,
    masks_zeros: bool = False,
    overflows: bool = False,
) -> Attended:
    s = np.einsum("...id,...jd->...ij", q, k)
    if not unscaled:
        s = s / q.shape[-1] ** 0.5
    if not unmasked:
        allowed = np.tril(s) != 0 if masks_zeros else np.tril(np.ones(s.shape, bool))
        s = np.where(allowed, s, -1e9) if causal else s
    axis = 1 if second_axis else -1
    e = np.exp(s) if overflows else np.exp(s - s.max(axis, keepdims=True))
    p = e / e.sum(axis, keepdims=True)
    return np.matmul(p, v), p


@attention_forward.variant
def query_by_query(q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool) -> Attended:
    length = q.shape[-2]
    out, p = np.zeros(v.shape), np.zeros((*q.shape[:-1], length))
    for at in np.ndindex(q.shape[:-1]):
        seen = at[-1] + 1 if causal else length
        s = k[at[:-1]][:seen] @ q[at] / len(q[at]) ** 0.5
        p[at][:seen] = np.exp(s - s.max()) / np.exp(s - s.max()).sum()
        out[at] = p[at] @ v[at[:-1]]
    return out, p


@attention_forward.variant
def with_a_large_penalty(q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool) -> Attended:
    s = np.matmul(q * q.shape[-1] ** -0.5, np.moveaxis(k, -1, -2))
    s -= 1e9 * causal * np.triu(np.ones(s.shape[-2:]), 1)
    p = np.exp(s - np.logaddexp.reduce(s, axis=-1, keepdims=True))
    return np.einsum("...ij,...je->...ie", p, v), p
