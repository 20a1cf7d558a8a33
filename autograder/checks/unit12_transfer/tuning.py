"""Updating some layers and sparing the others."""

from itertools import pairwise

import numpy as np

from checks.ideas import add_layout_ideas
from checks.small_arrays import distinct
from gradkit.authoring import Call, Exercise, Mistake, call
from public.dense_networks import Layers
from unit04_backprop import mlp_backprop

NOTHING_FROZEN = Mistake(
    "frozen-ignored",
    "Every layer is updated, frozen or not",
    "A frozen layer has a gradient like any other. Freezing means not applying it.",
    "Freezing layers",
    severity="central",
)
ONE_TOO_MANY = Mistake(
    "one-layer-too-many-frozen",
    "One layer too many is frozen",
    "`frozen` is a count, and layers are numbered from 0. Layer number `frozen` is therefore the "
    "first that learns.",
    "Freezing layers",
    severity="slip",
)
FROM_THE_END = Mistake(
    "last-layers-frozen",
    "The last layers are frozen instead of the first",
    "The general features, which are worth keeping, lie next to the input. The head is new, and "
    "has the most to learn.",
    "Freezing layers",
    severity="slip",
)
BIASES_FORGOTTEN = Mistake(
    "biases-not-updated",
    "The biases are never updated",
    "A layer that learns moves both its weights and its biases down their gradients.",
    "Freezing layers",
    severity="slip",
)
UPHILL = Mistake(
    "step-goes-uphill",
    "The step goes up the gradient",
    "The gradient points to where the loss grows, so descent moves against it.",
    "Freezing layers",
    severity="slip",
)

update_unfrozen = Exercise(
    "update_unfrozen",
    section="Freezing layers",
    needs=["gradient_step"],
    hints=[
        "The result has as many layers as the input. Go through them, and keep count of where you "
        "are, for instance with `enumerate`.",
        "A layer whose number is below `frozen` goes into the new list as it is. For any other, "
        "both arrays take a `gradient_step`.",
    ],
)


def update_case(rng: np.random.Generator, layout: tuple[int, int]) -> Call:
    depth, frozen = layout
    layers, grads = (
        [(distinct(rng, 2, 2), distinct(rng, 2)) for _ in range(depth)] for _ in range(2)
    )
    return call(layers, grads, frozen, float(rng.choice([0.1, 0.3, 0.7])))


add_layout_ideas(
    update_unfrozen,
    {  # layers in all, and frozen
        "nothing frozen": [(2, 0), (3, 0)],
        "everything but the head frozen": [(3, 2), (2, 1), (4, 3)],
        "several layers that learn": [(3, 1), (4, 1), (5, 2)],
        # The hidden case has a layer that learns, or doing nothing would earn this idea.
        "everything frozen, or nearly": [(2, 2), (3, 2), (4, 3)],
    },
    update_case,
    {"nothing frozen": "simple", "everything frozen, or nearly": "edge"},
)


@update_unfrozen.mistakes(
    nothing_frozen=NOTHING_FROZEN,
    one_too_many=ONE_TOO_MANY,
    from_the_end=FROM_THE_END,
    no_biases=BIASES_FORGOTTEN,
    uphill=UPHILL,
    inverted=Mistake(
        "only-frozen-layers-updated",
        "The frozen layers are updated, and the others are not",
        "`frozen` counts the layers that must stay as they are.",
        severity="slip",
    ),
    head_only=Mistake(
        "only-head-updated",
        "Only the last layer is updated, whatever `frozen` is",
        "Every layer after the frozen ones learns, and there may be several.",
        severity="slip",
    ),
    biases_thaw=Mistake(
        "frozen-biases-updated",
        "The biases of frozen layers still change",
        "A bias shifts a layer's features just as its weights shape them. Freezing covers both.",
        severity="slip",
    ),
    dropped=Mistake(
        "frozen-layers-dropped",
        "The frozen layers are missing from the result",
        "A frozen layer still takes part in the forward pass, so it stays in the network.",
        severity="slip",
    ),
    misaligned=Mistake(
        "gradients-of-other-layers",
        "The layers that learn get the gradients of earlier layers",
        "`grads` has an entry for every layer, frozen or not. If you skip layers, skip their "
        "gradients too.",
        severity="slip",
    ),
    head_too=Mistake(
        "frozen-head-updated",
        "The last layer is updated even when it is frozen",
        "`frozen` can cover the whole network. The head then stays as it is, like any other layer.",
        severity="edge",
    ),
)
def wrong_update(
    layers: Layers,
    grads: Layers,
    frozen: int,
    lr: float,
    *,
    nothing_frozen: bool = False,
    one_too_many: bool = False,
    from_the_end: bool = False,
    no_biases: bool = False,
    uphill: bool = False,
    inverted: bool = False,
    head_only: bool = False,
    biases_thaw: bool = False,
    dropped: bool = False,
    misaligned: bool = False,
    head_too: bool = False,
) -> Layers:
    first = 0 if nothing_frozen else len(layers) - 1 if head_only else frozen
    first = min(first, len(layers) - 1) if head_too else first
    rate = -lr if uphill else lr
    result = []
    for k, (w, b) in enumerate(layers):
        place = len(layers) - 1 - k if from_the_end else k
        learns = place > first if one_too_many else place >= first
        learns = not learns if inverted else learns
        dw, db = grads[k - frozen if misaligned else k]
        if learns:
            result.append((w - rate * dw, b if no_biases else b - rate * db))
        elif not dropped:
            result.append((w, b - rate * db if biases_thaw else b))
    return result


@update_unfrozen.variant
def rate_of_zero(layers: Layers, grads: Layers, frozen: int, lr: float) -> list[list[np.ndarray]]:
    return [
        [layers[k][part] - lr * (k >= frozen) * grads[k][part] for part in (0, 1)]
        for k in range(len(layers))
    ]


fine_tune = Exercise(
    "fine_tune",
    section="Fine-tuning",
    needs=["mlp_forward", "mlp_backprop", "gradient_step", "update_unfrozen"],
    hints=[
        "You have written both halves of a step already: one function finds the gradients, and "
        "another applies them to the layers that are not frozen.",
        "Repeat the two `steps` times. Each round must start from the layers that the round before "
        "produced. Remember that `mlp_backprop` also returns the loss.",
    ],
)


def tuning_case(rng: np.random.Generator, layout: tuple[int, int]) -> Call:
    """The biases keep most ReLUs alive, so that every layer has a gradient."""
    frozen, steps = layout
    layers = [
        (rng.uniform(-0.4, 0.4, shape).round(3), rng.uniform(1, 1.5, shape[1]).round(3))
        for shape in pairwise((2, 3, 3, 2))
    ]
    x, labels = rng.uniform(-1, 1, (3, 2)).round(3), rng.permutation([0, 1, int(rng.integers(2))])
    return call(layers, x, labels, frozen, float(rng.choice([0.2, 0.3, 0.4])), steps)


add_layout_ideas(
    fine_tune,
    {  # frozen layers, and steps
        "one step with nothing frozen": [(0, 1), (0, 1)],
        "one step on the head": [(2, 1), (2, 1)],
        "several steps": [(0, 3), (0, 2), (0, 4)],
        "several steps with a frozen layer": [(1, 3), (1, 2), (1, 4)],
        # The hidden case takes a step, or doing nothing would earn this idea.
        "no steps, or just one": [(1, 0), (1, 1)],
    },
    tuning_case,
    {
        "one step with nothing frozen": "simple",
        "one step on the head": "simple",
        "several steps": "simple",
        "no steps, or just one": "edge",
    },
)


@fine_tune.mistakes(
    nothing_frozen=NOTHING_FROZEN,
    one_too_many=ONE_TOO_MANY,
    no_biases=BIASES_FORGOTTEN,
    uphill=UPHILL,
    stale=Mistake(
        "gradients-computed-once",
        "Every step uses the gradients of the starting weights",
        "A gradient holds only where it was computed. After each step the slope is different, so "
        "it must be found again, from the updated layers.",
        severity="slip",
    ),
    one_step=Mistake(
        "only-one-step-survives",
        "Only one step takes effect",
        "Either the `return` is inside the loop, or each round starts from the original layers "
        "again instead of from the last round's result.",
        severity="slip",
    ),
    discarded=Mistake(
        "update-discarded",
        "The layers come back unchanged",
        "`update_unfrozen` does not change the list that it is given. It returns a new one, which "
        "you have to keep.",
        severity="slip",
    ),
    one_short=Mistake(
        "one-step-too-few",
        "One step too few is taken",
        "`range` leaves out its end, so a range that starts at 1 has one round fewer.",
        severity="slip",
    ),
    one_more=Mistake(
        "one-step-too-many",
        "One step too many is taken",
        "A count that starts at 0 is complete just before it reaches `steps`.",
        severity="slip",
    ),
)
def wrong_tuning(
    layers: Layers,
    x: np.ndarray,
    labels: np.ndarray,
    frozen: int,
    lr: float,
    steps: int,
    *,
    nothing_frozen: bool = False,
    one_too_many: bool = False,
    no_biases: bool = False,
    uphill: bool = False,
    stale: bool = False,
    one_step: bool = False,
    discarded: bool = False,
    one_short: bool = False,
    one_more: bool = False,
) -> Layers:
    first = 0 if nothing_frozen else frozen + 1 if one_too_many else frozen
    rate = -lr if uphill else lr
    tuned = list(layers)
    for _ in range(steps - 1 if one_short else steps + 1 if one_more else steps):
        grads = mlp_backprop(layers if stale else tuned, x, labels)[1]
        for k in range(first, len(layers)):
            (w, b), (dw, db) = tuned[k], grads[k]
            tuned[k] = (w - rate * dw, b if no_biases else b - rate * db)
        if one_step:
            break
    return layers if discarded else tuned


@fine_tune.variant
def features_computed_once(
    layers: Layers, x: np.ndarray, labels: np.ndarray, frozen: int, lr: float, steps: int
) -> Layers:
    for w, b in layers[:frozen]:
        x = np.maximum(x @ w + b, 0)
    top = [(w.copy(), b.copy()) for w, b in layers[frozen:]]
    for _ in range(steps):
        for (w, b), (dw, db) in zip(top, mlp_backprop(top, x, labels)[1], strict=True):
            w -= lr * dw
            b -= lr * db
    return layers[:frozen] + top
