"""Gradient descent with momentum."""

import numpy as np

from checks.small_arrays import mixed, rate
from gradkit.authoring import Call, Exercise, Mistake, call

momentum_step = Exercise(
    "momentum_step",
    section="Momentum",
    hints=[
        "There are two updates, and the order matters: first the velocity, then the weights.",
        "The learning rate and the minus sign both go into the velocity, so the weights simply "
        "move by the new velocity.",
    ],
    needs=["gradient_step"],
    parts=["w", "velocity"],
)
momentum_step.idea("a start from rest", role="simple")(
    lambda rng: call(mixed(rng, 3), mixed(rng, 3), np.zeros(3), rate(rng), 0.9)
)
momentum_step.idea("coasting with no gradient", role="simple")(
    lambda rng: call(mixed(rng, 3), np.zeros(3), mixed(rng, 3), rate(rng), 0.9)
)
momentum_step.idea("velocity and gradient together")(
    lambda rng: call(mixed(rng, 3), mixed(rng, 3), mixed(rng, 3), rate(rng), 0.9)
)


@momentum_step.idea("a matrix of weights, with another beta")
def other_beta(rng: np.random.Generator) -> Call:
    arrays = (mixed(rng, 2, 3) for _ in range(3))
    return call(*arrays, rate(rng, 0.05, 0.15), rate(rng, 0.6, 0.8))


@momentum_step.mistakes(
    uphill=Mistake(
        "momentum-gradient-added",
        "The gradient pushes the velocity uphill",
        "In our form the velocity is the move itself, so it must point against the gradient. "
        "Libraries that add the gradient also subtract the velocity, and store its negative.",
        severity="slip",
    ),
    rate_outside=Mistake(
        "momentum-rate-outside-velocity",
        "The learning rate scales the move, not the gradient's push",
        "Some libraries do this, but their velocity is in other units than ours. Here the rate "
        "goes into the velocity, and the weights move by exactly that velocity.",
        severity="slip",
    ),
    rate_twice=Mistake(
        "momentum-rate-applied-twice",
        "The learning rate is applied twice",
        "The velocity already contains it, so the weights move by the velocity as it is.",
        severity="slip",
    ),
    averaged=Mistake(
        "momentum-gradient-damped",
        "The gradient is weighted by 1 - beta",
        "That is a moving average, as in Adam. Plain momentum is a discounted sum, in which the "
        "newest gradient counts in full.",
        severity="slip",
    ),
    subtracted=Mistake(
        "momentum-velocity-subtracted",
        "The velocity is subtracted from the weights",
        "Our velocity already points downhill, since the minus sign is inside it. It is the move "
        "to make.",
        severity="slip",
    ),
    old_move=Mistake(
        "momentum-moves-by-old-velocity",
        "The weights move by the old velocity",
        "Then each gradient takes effect one step late, and the first step goes nowhere. Update "
        "the velocity first.",
        severity="slip",
    ),
    nesterov=Mistake(
        "momentum-looks-ahead",
        "The gradient and beta are applied a second time in the move",
        "That is Nesterov's variant, which looks one step ahead. Plain momentum moves by the new "
        "velocity and nothing else.",
        severity="slip",
    ),
    returns_old=Mistake(
        "momentum-returns-old-velocity",
        "The old velocity is returned",
        "The caller hands the returned velocity to the next step. If it never changes, no speed "
        "builds up.",
        severity="slip",
    ),
    no_friction=Mistake(
        "momentum-beta-missing",
        "The old velocity is kept in full",
        "Beta is the friction that lets old gradients fade. Without it the ball never comes to "
        "rest.",
        severity="slip",
    ),
    forgets=Mistake(
        "momentum-velocity-forgotten",
        "The old velocity is ignored",
        "That is plain gradient descent. Momentum carries a share beta of the last move into this "
        "one.",
        severity="central",
    ),
    complement=Mistake(
        "momentum-beta-complemented",
        "The old velocity is multiplied by 1 - beta",
        "Beta is the share of the velocity that is kept, not the share that is lost.",
        severity="slip",
    ),
    fixed_beta=Mistake(
        "momentum-beta-fixed",
        "Beta is fixed at 0.9",
        "That is the usual value, but the caller chooses it.",
        severity="edge",
    ),
    beta_on_all=Mistake(
        "momentum-beta-on-gradient",
        "Beta multiplies the new gradient too",
        "Only the old velocity is discounted. From rest, the first step is a plain gradient step.",
        severity="slip",
    ),
)
def rolling_ball(
    w: np.ndarray,
    grad: np.ndarray,
    velocity: np.ndarray,
    lr: float,
    beta: float,
    *,
    uphill: bool = False,
    rate_outside: bool = False,
    rate_twice: bool = False,
    averaged: bool = False,
    subtracted: bool = False,
    old_move: bool = False,
    nesterov: bool = False,
    returns_old: bool = False,
    no_friction: bool = False,
    forgets: bool = False,
    complement: bool = False,
    fixed_beta: bool = False,
    beta_on_all: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    if no_friction:
        kept = velocity
    elif forgets:
        kept = np.zeros_like(velocity)
    elif complement:
        kept = (1 - beta) * velocity
    elif fixed_beta:
        kept = 0.9 * velocity
    else:
        kept = beta * velocity
    push = grad if rate_outside else lr * grad
    if averaged:
        push = (1 - beta) * push
    elif beta_on_all:
        push = beta * push
    updated = kept + push if uphill else kept - push
    if old_move:
        move = velocity
    elif nesterov:
        move = beta * updated - push
    else:
        move = updated
    if rate_outside or rate_twice:
        move = lr * move
    return (w - move if subtracted else w + move), (velocity if returns_old else updated)


@momentum_step.mistake(
    "momentum-library-convention",
    "The velocity sums raw gradients, and the weights move against it times the learning rate",
    "That is PyTorch's form. It takes the same path, but stores a velocity with another sign and "
    "scale. In ours, the learning rate and the minus sign are inside the velocity.",
    severity="slip",
)
def library_form(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    total = beta * velocity + grad
    return w - lr * total, total


@momentum_step.mistake(
    "momentum-opposite-sign-convention",
    "The velocity points uphill, and is subtracted from the weights",
    "Some books do this, and from rest it takes the same path. But the velocity that you are "
    "handed, and must hand back, is the move itself: the minus sign is inside it.",
    severity="slip",
)
def uphill_velocity(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    uphill = beta * velocity + lr * grad
    return w - uphill, uphill


@momentum_step.mistake(
    "momentum-moving-average",
    "The velocity is a moving average of the gradients",
    "Some courses teach this form, but its steps are 1 - beta times as long. In ours the newest "
    "gradient counts in full, and the learning rate and the minus sign are inside the velocity.",
    severity="slip",
)
def moving_average_form(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    average = beta * velocity + (1 - beta) * grad
    return w - lr * average, average


@momentum_step.mistake(
    "momentum-results-swapped",
    "The velocity is returned before the weights",
    "Both are right, but the caller expects the weights first.",
    severity="slip",
)
def velocity_first(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    move = beta * velocity - lr * grad
    return move, w + move


@momentum_step.variant
def updating_copies(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> list[np.ndarray]:
    w, velocity = w.copy(), velocity.copy()
    velocity *= beta
    velocity -= lr * grad
    w += velocity
    return [w, velocity]


@momentum_step.variant
def velocity_as_distance_moved(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    moved = (w - lr * grad) + beta * velocity
    return moved, moved - w


@momentum_step.variant
def weight_by_weight(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    moves = [-lr * g + u * beta for g, u in zip(grad.flat, velocity.flat, strict=True)]
    return w + np.reshape(moves, w.shape), np.reshape(moves, w.shape)
