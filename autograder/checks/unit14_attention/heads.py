"""Splitting into heads, merging them, and attention with several."""

import numpy as np

from checks.small_arrays import distinct
from gradkit.authoring import Call, Exercise, Mistake, call

from .attention import sequences
from .attention_gradients import weights_of

ORDER_KEPT = (
    "A reshape keeps the numbers in their order, so it cannot exchange the tokens' axis with the "
    "heads'. The shape comes out right, but features end up with the wrong tokens."
)

split_heads = Exercise(
    "split_heads",
    section="Splitting into heads",
    hints=[
        "It takes two steps. First cut the last axis in two, which leaves every number in place.",
        "The heads' axis now stands after the tokens'. Exchange the two.",
    ],
)
split_heads.idea("one head", role="simple")(lambda rng: call(distinct(rng, 2, 3, 2), 1))
split_heads.idea("two heads")(lambda rng: call(distinct(rng, 1, 3, 4), 2))
split_heads.idea("a batch with three heads")(lambda rng: call(distinct(rng, 2, 4, 6), 3))


@split_heads.mistake("heads-split-by-reshape", "It only reshapes", ORDER_KEPT, severity="slip")
def split_by_reshape(x: np.ndarray, heads: int) -> np.ndarray:
    return x.reshape(x.shape[0], heads, x.shape[1], -1)


@split_heads.variant
def stacked_blocks(x: np.ndarray, heads: int) -> np.ndarray:
    return np.stack(np.split(x, heads, axis=2), axis=1)


@split_heads.variant
def sliced_blocks(x: np.ndarray, heads: int) -> np.ndarray:
    size = x.shape[2] // heads
    return np.array([[each[:, h * size : (h + 1) * size] for h in range(heads)] for each in x])


merge_heads = Exercise(
    "merge_heads",
    section="Splitting into heads",
    hints=[
        "Undo the two steps of split_heads, the last one first.",
        "Only neighbouring axes can be joined. Bring the heads' axis next to the features' first.",
    ],
)
merge_heads.idea("one head", role="simple")(lambda rng: call(distinct(rng, 2, 1, 3, 2)))
merge_heads.idea("two heads")(lambda rng: call(distinct(rng, 1, 2, 3, 2)))
merge_heads.idea("a batch with three heads")(lambda rng: call(distinct(rng, 2, 3, 4, 2)))


@merge_heads.mistake("heads-merged-by-reshape", "It only reshapes", ORDER_KEPT, severity="slip")
def merged_by_reshape(x: np.ndarray) -> np.ndarray:
    return x.reshape(x.shape[0], x.shape[2], -1)


@merge_heads.variant
def side_by_side(x: np.ndarray) -> np.ndarray:
    return np.concatenate([x[:, h] for h in range(x.shape[1])], axis=-1)


@merge_heads.variant
def merged_with_einsum(x: np.ndarray) -> np.ndarray:
    return np.einsum("nhte->nthe", x).reshape(len(x), x.shape[2], -1)


multi_head_attention = Exercise(
    "multi_head_attention",
    section="Attention with several heads",
    hints=[
        "You have all the pieces. To attention_forward, the heads are one more leading axis.",
        "Split all three arguments, attend once, and merge the output. The weights stay apart.",
    ],
    needs=["split_heads", "merge_heads", "attention_forward", "softmax", "dense_forward"],
    parts=["out", "weights"],
)


def heads_case(rng: np.random.Generator, shape: tuple[int, ...], heads: int, causal: bool) -> Call:
    return call(*sequences(rng, *shape, values=shape[-1]), heads, causal)


multi_head_attention.idea("one head", role="simple")(
    lambda rng: heads_case(rng, (1, 3, 2), 1, False)
)
multi_head_attention.idea("two heads")(lambda rng: heads_case(rng, (1, 3, 4), 2, False))
multi_head_attention.idea("a batch with a causal mask")(
    lambda rng: heads_case(rng, (2, 2, 6), 3, True)
)


@multi_head_attention.mistakes(
    whole_width=Mistake(
        "heads-scaled-by-whole-width",
        "The scores are divided by the root of all D features",
        "A head's dot product has only D / H terms, and it is their number that sets its spread.",
        severity="slip",
    ),
    split_reshapes=Mistake(
        "heads-split-mixes-tokens",
        "The heads are split by a reshape alone",
        ORDER_KEPT,
        "Splitting into heads",
        severity="slip",
    ),
    merge_reshapes=Mistake(
        "heads-merge-mixes-tokens",
        "The heads are merged by a reshape alone",
        ORDER_KEPT,
        "Splitting into heads",
        severity="slip",
    ),
)
def attended_by_heads(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    heads: int,
    causal: bool,
    *,
    whole_width: bool = False,
    split_reshapes: bool = False,
    merge_reshapes: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    n, t, d = q.shape
    if split_reshapes:
        q, k, v = (each.reshape(n, heads, t, -1) for each in (q, k, v))
    else:
        q, k, v = (each.reshape(n, t, heads, -1).transpose(0, 2, 1, 3) for each in (q, k, v))
    p = weights_of(q / heads**0.5 if whole_width else q, k, causal)
    out = p @ v if merge_reshapes else (p @ v).transpose(0, 2, 1, 3)
    return out.reshape(n, t, d), p


@multi_head_attention.variant
def head_by_head(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, heads: int, causal: bool
) -> tuple[np.ndarray, np.ndarray]:
    out, weights = np.empty(v.shape), []
    for own in np.split(np.arange(q.shape[2]), heads):
        weights.append(weights_of(q[..., own], k[..., own], causal))
        out[..., own] = weights[-1] @ v[..., own]
    return out, np.stack(weights, axis=1)


@multi_head_attention.variant
def heads_first(
    q: np.ndarray, k: np.ndarray, v: np.ndarray, heads: int, causal: bool
) -> tuple[np.ndarray, np.ndarray]:
    q, k, v = (np.array(np.split(each, heads, axis=-1)) for each in (q, k, v))
    p = weights_of(q, k, causal)
    return np.concatenate(list(p @ v), axis=-1), p.swapaxes(0, 1)
