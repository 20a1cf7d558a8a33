# %% [markdown]
# # Unit 5: Optimisation
#
# Linear regression has a formula for its best weights. A neural network has none, so we search:
# start somewhere, use the gradient to find a slightly better place, and repeat. This unit builds
# that search, from plain gradient descent to Adam, which will train your networks in units 10
# to 12.

# %%
from collections.abc import Callable, Iterable

import numpy as np

from lab_tools import SERIES, panels, show
from unit04_backprop import mlp_backprop

# %% [markdown]
# ## Gradient descent
#
# Picture the loss as a landscape, with one direction for each weight. You stand on it in thick fog
# and can only feel the slope under your feet. The sensible move is a short step straight downhill.
#
# For a small change $\Delta w$, the loss changes by about $g \cdot \Delta w$, where
# $g = \partial L / \partial w$ is the gradient. Among all steps of one length, this is most
# negative when the step points exactly *against* $g$. So we update
#
# $$w \leftarrow w - \eta\, g,$$
#
# and the loss falls by about $\eta \lVert g \rVert^2$. The small positive number $\eta$ is the
# **learning rate**. The slope is different at the new place, so every step needs a new gradient.
#
# **Worked example.** $L = w^2$ has the gradient $2w$. From $w = 1$ with $\eta = 0.1$, the first
# step leads to $1 - 0.1 \times 2 = 0.8$, the second to $0.8 - 0.1 \times 1.6 = 0.64$, and the third
# to $0.512$. The steps shorten by themselves as the ground flattens.
#
# One trap in NumPy: `-=` overwrites an array, so the caller's old weights would be lost. Every
# function in this unit returns new arrays.


# %%
def gradient_step(w: np.ndarray, grad: np.ndarray, lr: float) -> np.ndarray:
    """The weights after one step against the gradient: w minus lr times grad.

    w, grad and the result share one shape. The result is right to a relative 1e-5 (absolute 1e-7).
    Leave the arguments unchanged.

    >>> gradient_step(np.array([1.0, -3.0]), np.array([2.0, -6.0]), 0.1)
    array([ 0.8, -2.4])
    """
    ### BEGIN SOLUTION
    return w - lr * grad
    ### END SOLUTION


# %%
def gradient_descent(
    grad_fn: Callable[[np.ndarray], np.ndarray], w: np.ndarray, lr: float, steps: int
) -> np.ndarray:
    """The weights after exactly `steps` gradient steps from w.

    grad_fn(weights) returns the gradient at those weights. The result has the shape of w, and is
    right to a relative 1e-5 (absolute 1e-7). Leave w unchanged.

    >>> gradient_descent(lambda w: 2 * w, np.array([1.0]), 0.1, 3)
    array([0.512])
    """
    ### BEGIN SOLUTION
    for _step in range(steps):
        w = gradient_step(w, grad_fn(w), lr)
    return w
    ### END SOLUTION


# %% [markdown]
# ## The learning rate
#
# The gradient describes the ground only near where you stand, so how far can you trust it? On the
# bowl $L = \frac12 c w^2$, whose curvature is $c$, one step gives
#
# $$w \leftarrow w - \eta c w = (1 - \eta c)\, w.$$
#
# Every step multiplies the distance from the minimum by $1 - \eta c$. If $\eta$ is far below $1/c$,
# that factor is almost 1 and progress is slow. Above $1/c$ it is negative: each step overshoots.
# Above $2/c$ each overshoot is larger than the last, and the loss explodes. For $L = w^2$ we have
# $c = 2$, so the limit is $\eta = 1$.


# %%
def lab_learning_rate(quick: bool = False) -> None:
    """Take eight steps down the bowl L = w², at three learning rates."""
    grid = np.linspace(-2.3, 2.3, 100)
    rates = {"Too low": 0.02, "About right": 0.3, "Too high": 1.05}
    axes = panels(3, size=3.0, sharey=True)
    for ax, (verdict, rate) in zip(axes, rates.items(), strict=True):
        later = [gradient_descent(lambda w: 2 * w, np.ones(1), rate, n)[0] for n in range(1, 9)]
        path = np.array([1.0, *later])
        ax.plot(grid, grid**2, color="0.7")
        ax.plot(path, path**2, "o-", markersize=4)
        ax.plot(1, 1, "ko")
        ax.set(title=f"{verdict}: η = {rate}", xlabel="w")
    axes[0].set(ylabel="loss")


if __name__ == "__main__":
    show(lab_learning_rate)

# %% [markdown]
# All three runs start at the black dot. The first crawls, the second arrives, and the third jumps
# from wall to wall and climbs out of the bowl. For a real network you do not know $c$, so try rates
# a factor of 3 to 10 apart and watch the loss: a slow, straight decline calls for a higher rate,
# and a loss that jumps about or becomes `nan` calls for a lower one.
#
# ## Mini-batches and epochs
#
# The loss is a mean over all samples, so its gradient is the mean of the samples' gradients. With
# 60,000 samples, that is a lot of work for one small step. A pollster does not ask every voter, and
# we need not ask every sample: the mean over a random **mini-batch** of $M$ samples is an unbiased
# estimate, with a standard error proportional to $1 / \sqrt M$. A hundred times the work buys only
# ten times the precision, so many rough steps beat a few exact ones. This is **stochastic gradient
# descent** (SGD), and $M$ is usually between 32 and 256.
#
# In practice we shuffle the data, cut it into batches, and take one step per batch. One such pass,
# in which every sample is used exactly once, is an **epoch**. Three details matter:
#
# - **Shuffle**, because files are often sorted by date or class, and a batch of one kind is a
#   biased poll. Shuffle anew in each epoch.
# - **Keep each sample with its label.** Draw one random order of the row numbers, and use it for
#   both arrays.
# - **Keep the short last batch.** Taking only `int(N / M)` batches would drop the rest.
#
# **Worked example.** Five samples in batches of two might be shuffled to the order 3, 0, 4, 1, 2.
# The batches are then rows (3, 0), rows (4, 1) and row (2): three steps in this epoch.
#
# Randomness comes from `rng`, a NumPy generator such as `np.random.default_rng(0)`. It gives new
# numbers every time you ask, yet the same seed replays the same experiment. Its methods include
# `permutation`, `random` and `normal`. Take care with `shuffle`: it reorders the array that you
# give it and returns `None`, whereas `permutation` returns a new array.


# %%
def minibatches(
    x: np.ndarray, y: np.ndarray, batch_size: int, rng: np.random.Generator
) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """One epoch of shuffled (x_batch, y_batch) pairs. Return a list, or yield them one by one.

    x and y each have N rows, and any further axes. Every row appears exactly once, beside its own
    row of y. Each batch has batch_size rows, except that the last holds whatever remains; none is
    empty. Shuffle the whole data set, with rng as the only source of randomness: any use of it is
    accepted. Leave x and y unchanged.

    >>> batches = minibatches(np.zeros((5, 3)), np.arange(5), 2, np.random.default_rng(0))
    >>> [(x_batch.shape, y_batch.shape) for x_batch, y_batch in batches]
    [((2, 3), (2,)), ((2, 3), (2,)), ((1, 3), (1,))]
    """
    ### BEGIN SOLUTION
    order = rng.permutation(len(x))
    for start in range(0, len(x), batch_size):
        rows = order[start : start + batch_size]  # a slice stops at the end by itself
        yield x[rows], y[rows]
    ### END SOLUTION


# %% [markdown]
# ## Momentum
#
# Real loss surfaces have ravines: steep across, nearly flat along. The steep direction caps the
# learning rate, so gradient descent zigzags between the walls and creeps along the floor.
#
# A heavy ball does better, because it remembers where it was going. Keep a **velocity** $u$, which
# starts at zero, and let the gradient push the velocity instead of the weights:
#
# $$u \leftarrow \beta u - \eta\, g, \qquad w \leftarrow w + u.$$
#
# The weights move by the *new* velocity. Unrolled, $u$ is $-\eta$ times
# $g_t + \beta g_{t-1} + \beta^2 g_{t-2} + \dots$, a discounted sum of all past gradients. Pushes
# that alternate in sign cancel, while a steady push builds up to $1 / (1 - \beta)$ times its size,
# like the value of a perpetuity. The usual $\beta = 0.9$ makes that ten times, and $\beta = 0$ is
# plain gradient descent. (Some libraries keep $\eta$ outside the velocity, or flip its sign. Use
# the form above.)
#
# **Worked example.** On $L = w^2$ from $w = 1$, with $\eta = 0.1$ and $\beta = 0.9$: first
# $u = -0.2$ and $w = 0.8$. Next $u = 0.9 \times -0.2 - 0.1 \times 1.6 = -0.34$ and $w = 0.46$,
# where plain descent had only reached 0.64.


# %%
def momentum_step(
    w: np.ndarray, grad: np.ndarray, velocity: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """One step with momentum. Returns the new (w, velocity).

    The new velocity is beta times the old one, minus lr times grad. It is then added to w.
    All arrays share one shape. The results are right to a relative 1e-5 (absolute 1e-7).
    Leave the arguments unchanged.

    >>> momentum_step(np.array([0.8]), np.array([1.6]), np.array([-0.2]), 0.1, 0.9)
    (array([0.46]), array([-0.34]))
    """
    ### BEGIN SOLUTION
    new_velocity = beta * velocity - lr * grad
    return w + new_velocity, new_velocity
    ### END SOLUTION


# %% [markdown]
# ## Adam
#
# One learning rate has to serve weights whose gradients differ a thousandfold. **Adam** gives each
# weight a step of its own, much as an investor scales each position by its volatility. It tracks
# two exponentially weighted averages per weight, of the gradient and of its square:
#
# $$m \leftarrow \beta_1 m + (1 - \beta_1)\, g, \qquad
# v \leftarrow \beta_2 v + (1 - \beta_2)\, g^2.$$
#
# Both start at zero, so at first they are too small. If the gradient were always $g$, then after
# $t$ steps the geometric series would give
# $m = (1 - \beta_1)(1 + \beta_1 + \dots + \beta_1^{t-1})\, g = (1 - \beta_1^t)\, g$. Dividing by
# that factor is the **bias correction**:
#
# $$\hat m = \frac{m}{1 - \beta_1^t}, \qquad \hat v = \frac{v}{1 - \beta_2^t}, \qquad
# w \leftarrow w - \eta\, \frac{\hat m}{\sqrt{\hat v} + \varepsilon}.$$
#
# The ratio has no units. It is near $\pm 1$ when the gradients agree, and near 0 when they are
# mostly noise, so a weight moves by up to about $\eta$ per step however large its gradient is. The
# tiny $\varepsilon$ prevents a division by zero. The usual settings are $\eta = 0.001$,
# $\beta_1 = 0.9$, $\beta_2 = 0.999$ and $\varepsilon = 10^{-8}$.
#
# The counter $t$ is 1 on the first step, and the training loop advances it once per batch, not once
# per array. The corrected values serve this step only: the next one continues from $m$ and $v$.
#
# **Worked example.** On the first step with $g = 2$, we get $m = 0.2$ and $v = 0.004$. Corrected,
# they are $\hat m = 2$ and $\hat v = 4$, so the weight moves by $-\eta \times 2 / \sqrt 4 = -\eta$.
# Without the correction it would move by $-3.16\, \eta$.


# %%
def adam_step(
    w: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Step number t of Adam, counting from 1. Returns the new (w, m, v).

    Update the averages m (of grad, with beta1) and v (of its square, with beta2). Divide each by
    1 - beta**t to get m̂ and v̂. Then w falls by lr * m̂ / (√v̂ + eps), with eps outside the root.
    Return the updated m and v without their correction. All arrays share one shape. The results
    are right to a relative 1e-5 (absolute 1e-7), also for gradients that are zero or as small as
    eps. Leave the arguments unchanged.

    >>> zero = np.zeros(1)
    >>> adam_step(np.array([1.0]), np.array([2.0]), zero, zero, 1, 0.1, 0.9, 0.999, 1e-8)
    (array([0.9]), array([0.2]), array([0.004]))
    """
    ### BEGIN SOLUTION
    new_m = beta1 * m + (1 - beta1) * grad
    new_v = beta2 * v + (1 - beta2) * grad**2
    corrected_lr = lr / (1 - beta1**t)  # correcting one number is cheaper than correcting all of m
    typical_size = np.sqrt(new_v / (1 - beta2**t)) + eps
    return w - corrected_lr * new_m / typical_size, new_m, new_v
    ### END SOLUTION


# %%
def lab_paths(quick: bool = False) -> None:
    """Send the three optimisers down a ravine that is 50 times more curved across than along."""
    curvature = np.array([1.0, 50.0])
    plain, heavy, adaptive = ([np.array([-4.0, 1.0])] for _ in range(3))
    speed, mean, square = np.zeros((3, 2))
    for t in range(1, 41):
        plain.append(gradient_step(plain[-1], curvature * plain[-1], 0.037))
        place, speed = momentum_step(heavy[-1], curvature * heavy[-1], speed, 0.037, 0.7)
        heavy.append(place)
        slope = curvature * adaptive[-1]
        place, mean, square = adam_step(adaptive[-1], slope, mean, square, t, 0.3, 0.7, 0.999, 1e-8)
        adaptive.append(place)

    grid = np.stack(np.meshgrid(np.linspace(-4.5, 1, 80), np.linspace(-1.3, 1.3, 80)), axis=-1)
    paths = {"Gradient descent": plain, "Momentum": heavy, "Adam": adaptive}
    axes = panels(3, size=3.2, sharey=True)
    for ax, colour, (name, path) in zip(axes, SERIES, paths.items(), strict=False):
        levels = np.geomspace(0.1, 40, 9)
        ax.contour(*grid.transpose(2, 0, 1), grid**2 @ curvature / 2, levels, colors="0.85")
        ax.plot(*np.transpose(path), "o-", color=colour, markersize=3, linewidth=1)
        ax.plot(0, 0, "k*")
        ax.set(title=f"{name}: loss {path[-1] ** 2 @ curvature / 2:.1g}", xlabel="first weight")
    axes[0].set(ylabel="second weight")


if __name__ == "__main__":
    show(lab_paths)

# %% [markdown]
# The grey lines join points of equal loss, and the star is the minimum. After 40 steps, gradient
# descent has spent its effort on zigzags and is still on its way. Momentum, at the same learning
# rate, gathers speed along the floor and arrives. Adam sets off diagonally, since it moves both
# weights equally fast however different their gradients are.
#
# ## Step decay
#
# Near the minimum the true gradient fades, but the sampling noise of the mini-batches does not. The
# weights keep jittering, by an amount that grows with $\eta$. So we want a high rate early, to
# travel, and a low rate late, to settle. **Step decay** multiplies the starting rate $\eta_0$ by a
# factor $\gamma$ after every $k$ epochs:
#
# $$\eta_{\text{epoch}} = \eta_0\, \gamma^{\lfloor \text{epoch} / k \rfloor},$$
#
# where $\lfloor \cdot \rfloor$ rounds down and the first epoch is number 0.
#
# **Worked example.** With $\eta_0 = 0.1$, $\gamma = 0.5$ and $k = 10$, epochs 0 to 9 use 0.1,
# epochs 10 to 19 use 0.05, and epoch 25 uses $0.1 \times 0.5^2 = 0.025$.


# %%
def step_decay(lr: float, epoch: int, factor: float, every: int) -> float:
    """The learning rate for this epoch: lr, multiplied by factor once per `every` finished epochs.

    Epochs count from 0, so the first cut comes at epoch number `every`. The result is right to a
    relative 1e-5 (absolute 1e-7).

    >>> [step_decay(0.1, epoch, 0.5, 10) for epoch in (0, 9, 10, 25)]
    [0.1, 0.1, 0.05, 0.025]
    """
    ### BEGIN SOLUTION
    return lr * factor ** (epoch // every)
    ### END SOLUTION


# %%
def lab_default_risk(quick: bool = False) -> None:
    """Fit a model of loan default in three ways. The 2,000 borrowers are generated, not real."""
    rng = np.random.default_rng(0)
    borrowers = rng.normal(size=(2000, 3))  # debt to income, missed payments, years in the job
    log_odds = borrowers @ np.array([1.5, 1.0, -0.8]) - 2
    defaulted = (log_odds + rng.logistic(size=2000) > 0).astype(int)

    plans = {  # batch size, and the factor by which the rate falls every five epochs
        "all 2,000 at once": (2000, 1.0),
        "batches of 16": (16, 1.0),
        "batches of 16, step decay": (16, 0.3),
    }
    ax = panels(size=4.4)
    for name, (size, cut) in plans.items():
        weights, bias = np.zeros((3, 2)), np.zeros(2)
        history = []
        for epoch in range(3 if quick else 25):
            rate = step_decay(0.6, epoch, cut, 5)
            for features, outcomes in minibatches(borrowers, defaulted, size, rng):
                _, [(dw, db)] = mlp_backprop([(weights, bias)], features, outcomes)
                weights, bias = gradient_step(weights, dw, rate), gradient_step(bias, db, rate)
            history.append(mlp_backprop([(weights, bias)], borrowers, defaulted)[0])
        ax.plot(range(1, len(history) + 1), history, "o-", markersize=3, label=name)
    ax.set(title="Default risk (generated data)", xlabel="epochs", ylabel="loss on all borrowers")
    ax.legend()


if __name__ == "__main__":
    show(lab_default_risk)

# %% [markdown]
# Every run reads each borrower once per epoch. With the whole data set as one batch, that buys one
# step, and the loss falls slowly. Batches of 16 take 125 steps per epoch and are near the bottom
# after the first, but then keep jittering above it. With step decay the jitter dies down, and the
# loss settles lowest.
