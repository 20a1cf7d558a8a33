# %% [markdown]
# # Unit 7: Regularisation
#
# A trading rule with enough adjustable parts can be tuned to look perfect on past prices, and then
# lose money from its first day. A network has thousands of adjustable parts. What we want is a low
# loss on data that it has *not* seen, and **regularisation** is anything that gives up some fit on
# the training data to get it. This unit builds the three standard tools: dropout, weight penalties
# and early stopping.

# %%
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from course_data import load_mnist
from lab_tools import SERIES, panels, show
from unit02_activations import relu
from unit03_losses import softmax_cross_entropy
from unit04_backprop import (
    Layers,
    dense_backward,
    dense_forward,
    mlp_backprop,
    mlp_forward,
    relu_backward,
)
from unit05_optimisation import gradient_step, minibatches
from unit06_initialisation import he_init

# %% [markdown]
# ## Underfitting and overfitting
#
# Data is pattern plus noise. A model that is too rigid misses the pattern: it **underfits**. One
# that is too flexible also learns the noise, which will be different next time: it **overfits**.
#
# The training loss cannot reveal overfitting, since more flexibility only ever lowers it. So we
# hold back a **validation set**, which is never used for a gradient step, and compare:
#
# | Training loss | Validation loss | Diagnosis | Remedy |
# |---|---|---|---|
# | high | high | underfitting | a larger network, or longer training |
# | low | much higher | overfitting | more data, or regularisation |
# | low | low | a good fit | |
#
# Every choice that you make by looking at the validation set uses it up a little. That is why the
# final verdict comes from a third part of the data, the **test set**, which you look at only once.


# %%
def lab_overfitting(quick: bool = False) -> None:
    """Fit polynomials with 2, 4 and 13 coefficients to 15 noisy points."""
    rng = np.random.default_rng(3)
    seen, unseen = np.linspace(-1, 1, 15), rng.uniform(-1, 1, 60)
    seen_y, unseen_y = (np.sin(3 * x) + rng.normal(0, 0.25, len(x)) for x in (seen, unseen))
    grid = np.linspace(-1, 1, 300)
    degrees = {"Underfitting": 1, "A good fit": 3, "Overfitting": 12}
    axes = panels(3, size=3.2, sharey=True)
    for ax, (verdict, degree) in zip(axes, degrees.items(), strict=True):
        model = np.polynomial.Polynomial.fit(seen, seen_y, degree)
        for name, x, y, size in [
            ("training", seen, seen_y, 30),
            ("validation", unseen, unseen_y, 8),
        ]:
            ax.scatter(x, y, s=size, label=f"{name}: {np.mean((model(x) - y) ** 2) / 2:.3f}")
        ax.plot(grid, model(grid), color="black")
        ax.set(title=f"{verdict}: degree {degree}", xlabel="x", xticks=(-1, 0, 1), ylim=(-2.5, 2.5))
        ax.legend(title="squared error", loc="upper left", frameon=False)


if __name__ == "__main__":
    show(lab_overfitting)

# %% [markdown]
# From left to right the training error only falls. The validation error falls and then rises again,
# as the curve starts to swerve towards individual points.
#
# ## Dropout
#
# A firm in which anyone may be absent on any day cannot rely on one expert, so knowledge gets
# shared. **Dropout** does this to a layer. At every training step it switches off each neuron with
# probability $p$, independently and for each sample anew. No neuron can count on a particular other
# one, so each has to be useful by itself. You can also see it as diversification: every step trains
# a different thinned network, and the full network behaves like their average.
#
# We switch neurons off by multiplying the activations with a random **mask** $M$. If its entries
# were 0 or 1, the next layer would receive on average only $1 - p$ of the signal that it gets
# later, when all neurons are on. So we give the survivors the value $c$ that keeps the mean at 1:
#
# $$\operatorname{E}[M] = p \cdot 0 + (1 - p) \cdot c = 1 \qquad \Longrightarrow \qquad
# c = \frac{1}{1 - p}.$$
#
# This is called *inverted* dropout. Books often show the older form, with a mask of 0 and 1 and a
# correction at prediction time; we rescale the survivors instead.
#
# Here $p$ is the **drop rate**, usually 0.2 to 0.5. Some papers and libraries use the same letter
# for the **keep rate**, $1 - p$. A mix-up is invisible at 0.5 and ruinous at 0.1, so always check.
#
# **Worked example.** With $p = 0.2$, survivors are multiplied by $1 / 0.8 = 1.25$. One possible
# mask is $(1.25,\ 0,\ 1.25,\ 1.25,\ 1.25)$; another may drop two entries, or none. To make an event
# of probability $p$, recall that a uniform draw from $[0, 1)$ is below $p$ with just that
# probability.


# %%
def dropout_mask(shape: tuple[int, ...], drop_prob: float, rng: np.random.Generator) -> np.ndarray:
    """A random array of this shape: each entry is 0 with probability drop_prob, else 1 / (1 - it).

    The entries are independent. The shape has any number of axes, and 0 <= drop_prob < 1. Use rng
    as the only source of randomness, in any way you like. The zeros are judged by their
    distribution, and the other entries to a relative 1e-5. Any float type is accepted; float32
    keeps unit 11's network fast.

    >>> mask = dropout_mask((100, 100), 0.2, np.random.default_rng(0))
    >>> print(np.unique(mask).tolist(), f"{np.mean(mask == 0):.1f}")
    [0.0, 1.25] 0.2
    """
    ### BEGIN SOLUTION
    survives = rng.random(shape, dtype=np.float32) >= drop_prob
    # A float64 mask would turn float32 activations into float64, which is slower.
    return survives * np.float32(1 / (1 - drop_prob))
    ### END SOLUTION


# %% [markdown]
# ## Dropout in training and prediction
#
# Dropout is for training only. A prediction should use everything that the network knows, and the
# same borrower should get the same score twice. Since the mask has mean 1, nothing needs to be
# corrected: at prediction time the layer hands its input on as it is.
#
# In training, the layer computes $x \odot M$. Each output depends on one input, with that entry of
# the mask as its slope, so the chain rule gives
#
# $$\frac{\partial L}{\partial x} = \frac{\partial L}{\partial \text{out}} \odot M.$$
#
# This must be the *same* mask, so the forward pass returns it. A dropped neuron had no effect on
# the loss and gets no gradient; a survivor's effect was scaled up, and so is its gradient.
#
# **Worked example.** With $p = 0.5$, let $x = (3, 1, 4)$ meet the mask $(2, 0, 2)$. The output is
# $(6, 0, 8)$. If the gradient $(1, 5, -1)$ comes back, then $(2, 0, -2)$ goes on.


# %%
def dropout_forward(
    x: np.ndarray, drop_prob: float, rng: np.random.Generator, training: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Apply dropout to x, of any shape. Returns (out, mask), both shaped like x.

    In training, mask is a new `dropout_mask` and out is x times that mask. Otherwise out equals x
    and mask is all ones. Values are right to a relative 1e-5 (absolute 1e-7). Leave x unchanged.

    >>> dropout_forward(np.array([3.0, 1.0, 4.0]), 0.5, np.random.default_rng(0), False)
    (array([3., 1., 4.]), array([1., 1., 1.]))
    """
    ### BEGIN SOLUTION
    if not training:
        return x, np.ones_like(x)
    new_mask = dropout_mask(x.shape, drop_prob, rng)
    return x * new_mask, new_mask
    ### END SOLUTION


# %%
def dropout_backward(dout: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The gradient with respect to dropout's input, given the gradient dout for its output.

    mask is the one that `dropout_forward` returned, so it already holds the rescaling. All arrays
    share one shape. The result is right to a relative 1e-5 (absolute 1e-7). Leave the arguments
    unchanged.

    >>> dropout_backward(np.array([1.0, 5.0, -1.0]), np.array([2.0, 0.0, 2.0]))
    array([ 2.,  0., -2.])
    """
    ### BEGIN SOLUTION
    return dout * mask
    ### END SOLUTION


# %%
def noisy_digits(count: int, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """A training and a validation set of `count` digits each, made easy to overfit.

    Each image is a row of 196 pixels. A fifth of the training labels are replaced by random ones.
    """
    images, digits = load_mnist("test", 2 * count)
    pixels = images.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).reshape(-1, 196)
    spoilt = np.where(rng.random(count) < 0.2, rng.integers(10, size=count), digits[::2])
    return [(pixels[::2], spoilt), (pixels[1::2], digits[1::2])]


def lab_drop_rate(quick: bool = False) -> None:
    """Train one network on a few noisy digits at five drop rates."""
    rng = np.random.default_rng(0)
    training_set, validation_set = noisy_digits(64 if quick else 600, rng)
    rates = (0.0, 0.2, 0.5, 0.8, 0.95)
    scores = []
    for rate in rates:
        params = [he_init((196, 64), rng), np.zeros(64), he_init((64, 10), rng), np.zeros(10)]
        for _ in range(2 if quick else 150):
            for pixels, digits in minibatches(*training_set, 32, rng):
                sums = dense_forward(pixels, params[0], params[1])
                thinned, used = dropout_forward(relu(sums), rate, rng, True)
                outputs = dense_forward(thinned, params[2], params[3])
                _, doutputs = softmax_cross_entropy(outputs, digits)
                dthinned, *upper = dense_backward(doutputs, thinned, params[2])
                dsums = relu_backward(dropout_backward(dthinned, used), sums)
                _, *lower = dense_backward(dsums, pixels, params[0])
                params = [
                    gradient_step(p, g, 0.2) for p, g in zip(params, lower + upper, strict=True)
                ]
        network = [(params[0], params[1]), (params[2], params[3])]
        both = (training_set, validation_set)
        scores.append([softmax_cross_entropy(mlp_forward(network, x), y)[0] for x, y in both])

    ax = panels(size=4.2)
    ax.plot(rates, scores, "o-", label=["training", "validation"])
    ax.set(xlabel="drop rate", ylabel="loss after training", xticks=rates, ylim=(0, None))
    keep_axis = ax.secondary_xaxis("top", functions=(lambda p: 1 - p, lambda p: 1 - p))
    keep_axis.set(xlabel="keep rate", xticks=[1 - rate for rate in rates])
    ax.legend()


if __name__ == "__main__":
    show(lab_drop_rate)

# %% [markdown]
# The lab uses handwritten digits, which unit 10 introduces properly. Without dropout, the network
# learns its training set by heart, wrong labels included, and does badly on new digits. Dropout
# raises the training loss and lowers the validation loss. With too much of it, too few neurons are
# left and the network underfits. So small and noisy a data set bears a higher rate than most do.
#
# ## The L2 penalty
#
# The overfitted curve in the first lab needs huge coefficients that nearly cancel, like a portfolio
# of large long and short positions that only works on past data. So let us charge for size. The
# **L2 penalty** (ridge regression, to a statistician) adds the squared weights to the loss:
#
# $$L_\text{total} = L + \lambda \sum_i w_i^2, \qquad
# \frac{\partial}{\partial w_i} \lambda \sum_j w_j^2 = 2 \lambda w_i.$$
#
# The strength $\lambda$ is chosen on the validation set. A gradient step now becomes
#
# $$w \leftarrow w - \eta\, (g + 2 \lambda w) = (1 - 2 \eta \lambda)\, w - \eta\, g,$$
#
# so every weight shrinks by a fixed percentage per step unless the data holds it up. Hence the
# other name, **weight decay**. Biases only shift the output and are usually not penalised. Some
# books put $\frac12$ or $\frac1N$ in front of the sum. We do not, so our gradient keeps its 2.
#
# **Worked example.** For $w = (3, -4)$ and $\lambda = 0.1$, the penalty is $0.1 \times (9 + 16) =
# 2.5$, and its gradient is $(0.6, -0.8)$. The larger weight is pulled harder.


# %%
def l2_penalty(w: np.ndarray, lam: float) -> float:
    """One number: lam times the sum of the squares of all entries of w, with no factor 1/2.

    w has any shape. The result is right to a relative 1e-5 (absolute 1e-7). Leave w unchanged.

    >>> print(l2_penalty(np.array([3.0, -4.0]), 0.1))
    2.5
    """
    ### BEGIN SOLUTION
    return lam * float(np.sum(w**2))
    ### END SOLUTION


# %%
def l2_grad(w: np.ndarray, lam: float) -> np.ndarray:
    """The gradient of `l2_penalty` with respect to w.

    It has the shape of w, and is right to a relative 1e-5 (absolute 1e-7). Leave w unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> l2_grad(np.array([3.0, -4.0]), 0.1)
    array([ 0.6, -0.8])
    """
    ### BEGIN SOLUTION
    return 2 * lam * w
    ### END SOLUTION


# %% [markdown]
# ## The L1 penalty
#
# The pull of L2 fades as a weight nears zero, so it leaves many small weights. The **L1 penalty**
# (the lasso) charges for the absolute value instead:
#
# $$L_\text{total} = L + \lambda \sum_i |w_i|, \qquad
# \frac{\partial}{\partial w_i} \lambda \sum_j |w_j| = \lambda \operatorname{sign}(w_i).$$
#
# Its pull has the same strength however small the weight is. It acts like a proportional fee on a
# position: whatever does not earn its fee is closed altogether. So L1 gives **sparse** models,
# which use only some of their inputs. At exactly zero $|w|$ has a kink, and we take the slope as 0.
# To use both penalties, add both to the loss and both gradients to `dw`.
#
# **Worked example.** For $w = (3, -4)$ and $\lambda = 0.1$, the penalty is $0.1 \times (3 + 4) =
# 0.7$, and its gradient is $(0.1, -0.1)$. Both weights are pulled equally hard.


# %%
def l1_penalty(w: np.ndarray, lam: float) -> float:
    """One number: lam times the sum of the absolute values of all entries of w.

    w has any shape. The result is right to a relative 1e-5 (absolute 1e-7). Leave w unchanged.

    >>> print(f"{l1_penalty(np.array([3.0, -4.0]), 0.1):.1f}")
    0.7
    """
    ### BEGIN SOLUTION
    return lam * float(np.sum(np.abs(w)))
    ### END SOLUTION


# %%
def l1_grad(w: np.ndarray, lam: float) -> np.ndarray:
    """The gradient of `l1_penalty` with respect to w.

    It has the shape of w, and is right to a relative 1e-5 (absolute 1e-7). Where a weight is
    exactly zero, anything from -lam to lam is accepted, but not NaN. Leave w unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> l1_grad(np.array([3.0, -4.0]), 0.1)
    array([ 0.1, -0.1])
    """
    ### BEGIN SOLUTION
    return lam * np.sign(w)
    ### END SOLUTION


# %%
def lab_penalties(quick: bool = False) -> None:
    """Regress a generated return on 30 signals, of which only the first three matter."""
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(40, 30))
    truth = np.zeros(30)
    truth[:3] = 1.5, -1.0, 0.8
    returns = signals @ truth + rng.normal(0, 0.8, 40)

    setups = [("No penalty", l2_grad, 0.0), ("L2", l2_grad, 0.1), ("L1", l1_grad, 0.2)]
    axes = panels(3, size=3.0, sharey=True)
    for ax, (name, pull, strength) in zip(axes, setups, strict=True):
        fitted = np.zeros(30)
        for _ in range(200 if quick else 10_000):
            slope = signals.T @ (signals @ fitted - returns) / len(returns)
            fitted = gradient_step(fitted, slope + pull(fitted, strength), 0.01)
        ax.bar(range(1, 31), fitted, color=SERIES[1], label="fitted")
        ax.plot(range(1, 31), truth, "k.", label="true")
        miss = np.linalg.norm(fitted - truth)
        ax.set(title=f"{name}: {miss:.2f} from the truth", xlabel="signal")
    axes[0].set(ylabel="weight")
    axes[-1].legend()


if __name__ == "__main__":
    show(lab_penalties)

# %% [markdown]
# With only 40 observations, the unpenalised fit finds a use for all 27 worthless signals. L2
# shrinks every weight, the three real ones too. L1 pushes most of the worthless ones to zero, give
# or take the last small step.
#
# ## Early stopping
#
# A network tends to learn the broad pattern first and the noise later. So the validation loss
# typically falls, reaches a low point, and rises again while the training loss keeps falling.
# **Early stopping** measures it after every epoch and keeps the weights from the low point.
#
# The curve is noisy, so one bad epoch proves little. We stop once `patience` epochs *in a row* have
# failed to beat the best loss so far. A new best starts the count afresh; a tie is not a new best.
#
# **Worked example**, with a patience of 2:
#
# | Epoch | 1 | 2 | 3 | 4 | 5 |
# |---|---|---|---|---|---|
# | Validation loss | 0.9 | 1.0 | 0.6 | 0.8 | 0.7 |
# | Best so far | 0.9 | 0.9 | 0.6 | 0.6 | 0.6 |
# | Epochs since the best | 0 | 1 | 0 | 1 | 2: stop |
#
# Five epochs were run, and the weights of epoch 3 are returned. Epoch 5 was better than epoch 4,
# but that does not count.
#
# There is a trap in Python. Assigning an array to a second name does not copy it, so if training
# later overwrites the array, your "best" weights change with it. `deepcopy`, imported above, makes
# a true copy, even of a list of layers.


# %%
def early_stopping(
    train_epoch: Callable[[Any], Any],
    val_loss: Callable[[Any], float],
    w: Any,
    patience: int,
    max_epochs: int,
) -> tuple[Any, int]:
    """Train until the validation loss stops improving. Returns (best_w, epochs_run).

    w holds the starting weights: an array, or a list of (w, b) layers. train_epoch(weights) returns
    the weights after one more epoch, and may overwrite the arrays that it returned before.
    val_loss(weights) returns their validation loss, a number of any size.

    Stop when `patience` epochs in a row have not been strictly below the best loss so far, or after
    max_epochs. Both are at least 1. Either way, best_w holds the weights after the best epoch (the
    earliest, on a tie), and epochs_run counts all calls of train_epoch. Leave w unchanged.
    The first epoch always improves on the starting weights, so you need not score those.

    >>> losses = {1: 0.9, 2: 1.0, 3: 0.6, 4: 0.8, 5: 0.7, 6: 0.1}
    >>> early_stopping(lambda w: w + 1, lambda w: losses[w[0]], np.array([0]), 2, 6)
    (array([3]), 5)
    """
    ### BEGIN SOLUTION
    best_w, best_loss, best_epoch = w, np.inf, 0
    for epochs_run in range(1, max_epochs + 1):
        w = train_epoch(w)
        current_loss = val_loss(w)
        if current_loss < best_loss:
            best_w, best_loss, best_epoch = deepcopy(w), current_loss, epochs_run
        elif epochs_run - best_epoch >= patience:
            break
    return best_w, epochs_run
    ### END SOLUTION


# %%
def lab_early_stopping(quick: bool = False) -> None:
    """Stop a network early on the noisy digits, then see what more training would have done."""
    rng = np.random.default_rng(0)
    training_set, validation_set = noisy_digits(64 if quick else 600, rng)
    history: list[list[float]] = []
    snapshots = [[(he_init((196, 64), rng), np.zeros(64)), (he_init((64, 10), rng), np.zeros(10))]]

    def loss_on(data: tuple[np.ndarray, np.ndarray], network: Layers) -> float:
        return softmax_cross_entropy(mlp_forward(network, data[0]), data[1])[0]

    def one_epoch(network: Layers) -> Layers:
        for batch in minibatches(*training_set, 32, rng):
            pairs = zip(network, mlp_backprop(network, *batch)[1], strict=True)
            network = [
                (gradient_step(w, dw, 0.1), gradient_step(b, db, 0.1)) for (w, b), (dw, db) in pairs
            ]
        history.append([loss_on(training_set, network), loss_on(validation_set, network)])
        snapshots.append(network)
        return network

    limit = 15 if quick else 150
    kept, stop = early_stopping(
        one_epoch, lambda network: loss_on(validation_set, network), snapshots[0], 10, limit
    )
    while len(history) < limit:
        one_epoch(snapshots[-1])

    ax = panels(size=4.2)
    ax.plot(range(1, limit + 1), history, label=["training", "validation"])
    ax.axvline(stop, color="0.5", linestyle="--", label=f"stopped after epoch {stop}")
    ax.axhline(loss_on(validation_set, kept), color="0.5", linestyle=":", label="the weights kept")
    ax.set(title="Early stopping, patience 10", xlabel="epoch", ylabel="loss", ylim=(0, None))
    ax.legend()


if __name__ == "__main__":
    show(lab_early_stopping)

# %% [markdown]
# The training loss falls throughout, and would tell you to carry on. The validation loss turns
# round early. Your function stops ten epochs after the low point and returns the weights from
# there, which beat those at the far right for a fraction of the work. (At first the training loss
# is the higher one, since only the training labels were spoilt.)
#
# The three tools combine well. Use early stopping nearly always, and add dropout or a penalty when
# a wide gap opens between the two curves. None of them helps as much as more data.
