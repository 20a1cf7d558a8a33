"""Plain gradient descent, and the decay of its learning rate."""

from collections.abc import Callable

import numpy as np

from checks.small_arrays import mixed, rate
from gradkit.authoring import Call, Code, Exercise, Mistake, call

UPHILL = Mistake(
    "step-goes-uphill",
    "The step follows the gradient instead of opposing it",
    "The gradient points to where the loss rises fastest. To lower the loss, move the other way.",
    severity="slip",
)
NO_RATE = Mistake(
    "step-ignores-learning-rate",
    "The learning rate is not used",
    "The gradient gives the direction, but holds only close to where it was taken. The learning "
    "rate keeps the step short.",
    severity="slip",
)

gradient_step = Exercise(
    "gradient_step",
    section="Gradient descent",
    hints=[
        "The gradient points uphill. Which way do you want to go, and what sets how far?",
        "Scale the gradient, take it away from the weights, and return the result as a new array.",
    ],
)
gradient_step.idea("a vector of weights")(lambda rng: call(mixed(rng, 3), mixed(rng, 3), rate(rng)))
gradient_step.idea("a matrix of weights")(
    lambda rng: call(mixed(rng, 2, 3), mixed(rng, 2, 3), rate(rng, 0.01, 0.04))
)


@gradient_step.mistakes(
    uphill=UPHILL,
    no_rate=NO_RATE,
    only_change=Mistake(
        "step-returns-only-the-change",
        "The change is returned in place of the new weights",
        "The caller replaces its weights with the result, so the old weights must be part of it.",
        severity="slip",
    ),
    rate_on_all=Mistake(
        "step-scales-the-weights-too",
        "The learning rate multiplies the weights as well",
        "Only the gradient is scaled. With a gradient of zero, the weights must stay as they are.",
        severity="slip",
    ),
    averaged=Mistake(
        "step-averages-gradient",
        "The gradient is divided by its length",
        "The gradient of our losses is already a mean over the batch, and its rows are not "
        "samples.",
        severity="slip",
    ),
)
def one_step(
    w: np.ndarray,
    grad: np.ndarray,
    lr: float,
    *,
    uphill: bool = False,
    no_rate: bool = False,
    only_change: bool = False,
    rate_on_all: bool = False,
    averaged: bool = False,
) -> np.ndarray:
    change = grad if no_rate else grad * lr
    if averaged:
        change = change / len(grad)
    change = change if uphill else -change
    if only_change:
        return change
    return lr * w + change if rate_on_all else w + change


@gradient_step.variant
def step_on_a_copy(w: np.ndarray, grad: np.ndarray, lr: float) -> np.ndarray:
    moved = w.copy()
    moved -= grad * lr
    return moved


gradient_descent = Exercise(
    "gradient_descent",
    section="Gradient descent",
    hints=[
        "Repeat one `gradient_step` in a loop, each time from where the last one ended.",
        "The slope changes as you move, so call grad_fn inside the loop, on the current weights.",
    ],
    needs=["gradient_step"],
)

BOWL = Code("lambda w: w - 3")
gradient_descent.idea("a single step", role="simple")(
    lambda rng: call(BOWL, mixed(rng, 3), rate(rng), 1)
)
gradient_descent.idea("several steps")(
    lambda rng: call(BOWL, mixed(rng, 3), rate(rng), int(rng.integers(3, 7)))
)
gradient_descent.idea("a matrix of weights on a wavy surface")(
    lambda rng: call(Code("lambda w: np.sin(w) + 0.1"), mixed(rng, 2, 2), rate(rng), 4)
)


@gradient_descent.mistakes(
    uphill=UPHILL,
    no_rate=NO_RATE,
    stale=Mistake(
        "descent-gradient-not-refreshed",
        "Every step uses the gradient of the starting point",
        "The slope changes as the weights move. Following the first one for ever walks straight "
        "past the minimum.",
        severity="slip",
    ),
    one_only=Mistake(
        "descent-takes-one-step",
        "Only one step takes effect",
        "Either the function returns from inside its loop, or every pass starts again from the "
        "original weights. Each step should continue from the one before.",
        severity="central",
    ),
    one_short=Mistake(
        "descent-one-step-short",
        "One step too few is taken",
        "A range stops just before its end, so one that starts at 1 is a step short.",
        severity="slip",
    ),
    one_extra=Mistake(
        "descent-one-step-extra",
        "One step too many is taken",
        "Counting from 0 up to and including `steps` makes one pass more than was asked for.",
        severity="slip",
    ),
)
def repeated_steps(
    grad_fn: Callable[[np.ndarray], np.ndarray],
    w: np.ndarray,
    lr: float,
    steps: int,
    *,
    uphill: bool = False,
    no_rate: bool = False,
    stale: bool = False,
    one_only: bool = False,
    one_short: bool = False,
    one_extra: bool = False,
) -> np.ndarray:
    count = 1 if one_only else steps - 1 if one_short else steps + 1 if one_extra else steps
    current = w
    for _ in range(count):
        slope = grad_fn(w) if stale else grad_fn(current)
        change = slope if no_rate else lr * slope
        current = current + change if uphill else current - change
    return current


@gradient_descent.variant
def counting_down(
    grad_fn: Callable[[np.ndarray], np.ndarray], w: np.ndarray, lr: float, steps: int
) -> np.ndarray:
    current = np.array(w)
    while steps > 0:
        current -= lr * grad_fn(current)
        steps -= 1
    return current


step_decay = Exercise(
    "step_decay",
    section="Step decay",
    hints=[
        "First count how many cuts have happened by this epoch. It is a whole number.",
        "`//` divides and rounds down. Each cut multiplies the rate once more, so they compound. "
        "A power is written `**`: in Python, `^` means something else.",
    ],
)


def decay_case(rng: np.random.Generator, cuts: int, position: int) -> Call:
    """`position` counts from the latest cut, or if negative, back from the next one."""
    every = int(rng.integers(5, 12))
    lr = round(float(rng.uniform(0.1, 0.9)), 4)
    return call(lr, cuts * every + position % every, rate(rng, 0.6, 0.9), every)


step_decay.idea("the epochs before the first cut", role="side")(lambda rng: decay_case(rng, 0, 2))
step_decay.idea("the epoch of a cut", role="simple")(lambda rng: decay_case(rng, 1, 0))
step_decay.idea("the last epoch before a cut")(lambda rng: decay_case(rng, 2, -1))
step_decay.idea("many cuts")(lambda rng: decay_case(rng, int(rng.integers(3, 6)), 1))


@step_decay.mistakes(
    smooth=Mistake(
        "decay-not-rounded",
        "The number of cuts is not rounded down",
        "That makes the rate slide a little in every epoch. Step decay holds it level between "
        "cuts.",
        severity="slip",
    ),
    early=Mistake(
        "decay-one-epoch-early",
        "Each cut comes one epoch early",
        "Epochs count from 0 here, so the epoch's number already says how many are finished.",
        severity="slip",
    ),
    late=Mistake(
        "decay-one-epoch-late",
        "Each cut comes one epoch late",
        "Epochs count from 0 here, so in epoch number `every`, that many are finished and the "
        "first cut is due.",
        severity="slip",
    ),
    once=Mistake(
        "decay-cuts-once",
        "The rate is cut only once",
        "The cuts repeat, and each applies to the rate that the one before left.",
        severity="slip",
    ),
    only_on_the_day=Mistake(
        "decay-only-in-epoch-of-cut",
        "The rate is lowered only in the epoch of a cut",
        "lr is always the starting rate, and the function remembers nothing. It has to account "
        "for all the cuts so far.",
        severity="slip",
    ),
    times_cuts=Mistake(
        "decay-multiplies-by-cuts",
        "The factor is multiplied by the number of cuts",
        "Cuts compound, like interest: two halvings leave a quarter. That calls for a power.",
        severity="slip",
    ),
    power_of_all=Mistake(
        "decay-power-includes-rate",
        "The starting rate is raised to the power too",
        "Only the factor repeats. Before the first cut, the result must be the starting rate.",
        severity="slip",
    ),
    complement=Mistake(
        "decay-factor-as-reduction",
        "The factor is read as the share to take away",
        "It is the share that remains: a factor of 0.9 lowers the rate by a tenth.",
        severity="slip",
    ),
)
def decayed_rate(
    lr: float,
    epoch: int,
    factor: float,
    every: int,
    *,
    smooth: bool = False,
    early: bool = False,
    late: bool = False,
    once: bool = False,
    only_on_the_day: bool = False,
    times_cuts: bool = False,
    power_of_all: bool = False,
    complement: bool = False,
) -> float:
    if smooth:
        cuts = epoch / every
    elif early:
        cuts = (epoch + 1) // every
    elif late:
        cuts = (epoch - 1) // every
    elif once:
        cuts = 1 if epoch >= every else 0
    elif only_on_the_day:
        cuts = 1 if epoch % every == 0 else 0
    else:
        cuts = epoch // every
    if complement:
        factor = 1 - factor
    if times_cuts:
        return lr * factor * cuts
    return (lr * factor) ** cuts if power_of_all else lr * factor**cuts


@step_decay.variant
def cut_by_cut(lr: float, epoch: int, factor: float, every: int) -> float:
    for _ in range(every, epoch + 1, every):
        lr *= factor
    return lr
