# %% [markdown]
# # Unit 12: Transfer learning
#
# MNIST has 60,000 labelled examples. Your own problem may have 200: a few scanned invoices, or the
# handful of frauds that were ever confirmed. That is too little to train a large network from
# random weights. **Transfer learning** starts instead from a network that was trained on a related
# task with plenty of data, much as an analyst who moves from banks to insurers does not learn
# accounting again.
#
# The recipe has three steps, and you write each: replace the last layer, freeze the early layers,
# and fine-tune the rest. We try it in miniature, by teaching the digits 5 to 9 to a network that
# has only ever seen 0 to 4.

# %%
from collections.abc import Sequence

import numpy as np

from course_data import load_mnist
from lab_tools import panels, show
from unit04_backprop import mlp_backprop, mlp_forward
from unit05_optimisation import gradient_step
from unit06_initialisation import he_init
from unit09_pooling import flatten
from unit10_mnist_dense import accuracy, init_mlp, train_mlp

Layers = list[tuple[np.ndarray, np.ndarray]]  # [(w, b), ...], as in unit 4

# %% [markdown]
# ## Two tasks from one data set
#
# The task with plenty of data is the **source**, and the one that we care about is the **target**.
# We cut both out of MNIST, by keeping only the samples of some classes.
#
# There is one catch. The loss uses a label as a column number of the logits. A network for five
# classes has the columns 0 to 4, so the label 7 would point past its end. The kept classes must be
# **renumbered** from 0: the new label is the class's position in our list.
#
# **Worked example.** Keep the classes `[7, 5]`, so that 7 becomes 0 and 5 becomes 1.
#
# | Row | 0 | 1 | 2 | 3 | 4 |
# |---|---|---|---|---|---|
# | Old label | 5 | 0 | 7 | 5 | 9 |
# | New label | 1 | dropped | 0 | 1 | dropped |
#
# `np.isin(values, allowed)` tells you, for each value, whether it is in a list.


# %%
def select_classes(
    x: np.ndarray, labels: np.ndarray, classes: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The samples of `x` (N, ...) whose label is in the list `classes`, and their new labels.

    The samples keep their order. A new label is the old label's position in `classes`, as an
    integer. `classes` has no repeats, but may be unsorted, have gaps, or name a class that does not
    occur. Leave the arguments unchanged.

    >>> select_classes(np.array([10, 11, 12, 13, 14]), np.array([5, 0, 7, 5, 9]), [7, 5])
    (array([10, 12, 13]), array([1, 0, 1]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Replacing the head
#
# Think of a trained network as two parts. The **body**, every layer but the last, turns pixels into
# features $a$. The **head**, the last layer, is a logistic regression on those features:
#
# $$a = \text{body}(x), \qquad z = a W_\text{head} + b_\text{head}.$$
#
# Early features tend to be general: strokes and curves occur in every digit. The head is the most
# specific part. Each of its columns stands for one class of the source task, and means nothing in
# the target task. So we keep the body, and give it a new head, even when the number of classes
# happens to be the same.
#
# **Worked example.** A network of sizes `[784, 256, 64, 5]` is to tell three new classes apart. The
# first two layers stay as they are. The head, `(64, 5)`, gives way to a fresh `(64, 3)` with three
# zero biases. Of 217,603 parameters, only $64 \cdot 3 + 3 = 195$ start from nothing.


# %%
def replace_head(layers: Layers, num_classes: int, rng: np.random.Generator) -> Layers:
    """A new list of layers, in which a fresh layer of `num_classes` outputs replaces the last.

    The other layers keep their values; you need not copy their arrays. The new `w` has as many rows
    as the old one, and is drawn from `rng` by He's rule: normal, with mean 0 and variance 2 / rows.
    It is judged by its distribution. The new `b` is (num_classes,) and zero. The old head may be
    the only layer. Leave the list that you were given unchanged.

    >>> rng = np.random.default_rng(0)
    >>> [w.shape for w, b in replace_head(init_mlp([784, 64, 5], rng), 3, rng)]
    [(784, 64), (64, 3)]
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Freezing layers
#
# A few dozen samples can pin down a few hundred parameters, but not 200,000. Given the freedom, the
# network may bend its good features to fit the accidents of a tiny sample. To **freeze** a layer is
# to leave its weights and its bias out of the update. It still takes part in the forward pass.
#
# We freeze from the input side, where the features are most general. With the layers numbered from
# 0, and the first $k$ of them frozen,
#
# $$W_\ell \leftarrow \begin{cases} W_\ell & \text{if } \ell < k \\
#   W_\ell - \eta \, \partial L / \partial W_\ell & \text{otherwise,} \end{cases}$$
#
# and likewise for $b_\ell$.
#
# **Worked example.** Three layers have one weight each, and $\eta = 0.1$.
#
# | | Layer 0 | Layer 1 | Layer 2 (head) |
# |---|---|---|---|
# | Weight | 1.0 | 2.0 | 3.0 |
# | Gradient | 5.0 | 5.0 | -10.0 |
# | After a step with $k = 2$ | 1.0 | 2.0 | **4.0** |
# | After a step with $k = 1$ | 1.0 | **1.5** | **4.0** |
# | After a step with $k = 0$ | **0.5** | **1.5** | **4.0** |


# %%
def update_unfrozen(layers: Layers, grads: Layers, frozen: int, lr: float) -> Layers:
    """All the layers, after one step of gradient descent on all but the first `frozen` of them.

    `grads` is [(dw, db), ...], with an entry for every layer, frozen or not. `frozen` is anything
    from 0 to len(layers). Return a new list [(w, b), ...], and leave the arguments, both lists and
    arrays, unchanged. Tolerance: relative 1e-5, absolute 1e-7.

    >>> layer, grad = (np.array([[1.0]]), np.array([0.0])), (np.array([[5.0]]), np.array([10.0]))
    >>> update_unfrozen([layer, layer], [grad, grad], 1, 0.1)
    [(array([[1.]]), array([0.])), (array([[0.5]]), array([-1.]))]
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Fine-tuning
#
# **Fine-tuning** is ordinary training that starts from the borrowed weights and skips the frozen
# layers. The target data is small, so we need no mini-batches: every step uses all of it. A step
# computes the gradients at the *current* weights, and then updates the unfrozen layers.
#
# **Worked example.** The frozen body turns our only sample into the single feature $a = 1$. Its
# label is 0. The head has two classes, with all weights and biases at 0, and $\eta = 1$. Recall
# from unit 3 that the gradient at the logits is the probabilities minus the one-hot target.
#
# | Step | Logits | Probabilities | Gradient of `w`, and of `b` | New `w`, and new `b` |
# |---|---|---|---|---|
# | 1 | (0, 0) | (0.5, 0.5) | (-0.5, 0.5) | (0.5, -0.5) |
# | 2 | (1, -1) | (0.881, 0.119) | (-0.119, 0.119) | (0.619, -0.619) |
#
# The second step is smaller, because the first has already repaired most of the error.
#
# In practice the rate is kept lower than in the first training, often a tenth, since the body is
# already close to a good solution. It is also common to train the head alone at first, so that the
# large gradients of a random head do not damage the body.


# %%
def fine_tune(
    layers: Layers, x: np.ndarray, labels: np.ndarray, frozen: int, lr: float, steps: int
) -> Layers:
    """The layers after `steps` >= 0 steps of gradient descent that spare the first `frozen` layers.

    Every step uses all of `x` (N, D) and `labels` (N,), with the network and the loss of
    `mlp_backprop`. The head has already been replaced. Return all the layers as [(w, b), ...], and
    leave the arguments unchanged. Tolerance: relative 1e-5, absolute 1e-7.

    >>> body, head = (np.ones((1, 1)), np.zeros(1)), (np.zeros((1, 2)), np.zeros(2))
    >>> tuned = fine_tune([body, head], np.array([[1.0]]), np.array([0]), 1, 1.0, 2)
    >>> tuned[1][0].round(3)
    array([[ 0.619, -0.619]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## How much to fine-tune
#
# Each layer that you unfreeze lets the network fit the target better, and lets it overfit more. So
# the usual advice depends on how much target data there is:
#
# | Target data | Train | Because |
# |---|---|---|
# | little | the head | there is evidence for only a few parameters |
# | some | the last layers | the late features are the most specific to the source |
# | much | everything | the borrowed weights are merely a good start |
#
# The lab puts this to the test. A network of sizes `[784, 128, 64, 5]` first learns the digits 0 to
# 4. Each of them appears three times, moved at random by up to two pixels. This **augmentation**
# makes the body learn features that are not tied to single pixels, and those travel better. Then
# the network gets 10, 100 or 1000 examples of the digits 5 to 9, and 100 steps of fine-tuning. The
# baseline is the same network from random weights, with the same examples and steps.


# %%
def pretrained_network(count: int | None, rng: np.random.Generator) -> Layers:
    """A network trained on the digits 0 to 4 among the first `count` images, moved at random."""
    images, digits = select_classes(*load_mnist("train", count), [0, 1, 2, 3, 4])
    moved = [
        np.roll(image, rng.integers(-2, 3, size=2), axis=(1, 2))
        for image in np.repeat(images, 3, axis=0)
    ]
    start = init_mlp([784, 128, 64, 5], rng)
    return train_mlp(start, flatten(np.array(moved)), np.repeat(digits, 3), rng)


def lab_transfer(quick: bool = False) -> None:
    """Draw the accuracy on the digits 5 to 9 of four ways to train, for three amounts of data."""
    rng = np.random.default_rng(0)
    source = pretrained_network(300 if quick else None, rng)
    images, digits = select_classes(*load_mnist("train", 4000), [5, 6, 7, 8, 9])
    test_images, truth = select_classes(
        *load_mnist("test", 200 if quick else None), [5, 6, 7, 8, 9]
    )
    plans = {"the head": 2, "the last two layers": 1, "everything": 0, "from scratch": 0}

    def test_accuracies(examples: int) -> list[float]:
        """Of each plan, on one random sample with equally many examples of each digit."""
        rows = np.concatenate(
            [rng.permutation(np.flatnonzero(digits == k))[: examples // 5] for k in range(5)]
        )
        starts = [replace_head(source, 5, rng)] * 3 + [init_mlp([784, 128, 64, 5], rng)]
        networks = [
            fine_tune(start, flatten(images[rows]), digits[rows], frozen, 0.1, 2 if quick else 100)
            for start, frozen in zip(starts, plans.values(), strict=True)
        ]
        return [100 * accuracy(mlp_forward(each, flatten(test_images)), truth) for each in networks]

    amounts = {"little": (10, 20), "some": (100, 5), "much": (1000, 1)}  # examples, and repeats
    axes = panels(3, size=2.8, sharex=True, sharey=True)
    for ax, (amount, (examples, repeats)) in zip(axes, amounts.items(), strict=True):
        # A small sample can be lucky or unlucky, so average over several.
        scores = np.mean(
            [test_accuracies(examples) for _ in range(1 if quick else repeats)], axis=0
        )
        bars = ax.barh(list(plans), scores, color=["C0", "C0", "C0", "0.6"])
        ax.bar_label(bars, fmt="%.0f", padding=3)
        ax.set(
            title=f"{amount} data: {examples} examples", xlabel="test accuracy (%)", xlim=(0, 100)
        )
    axes[0].invert_yaxis()


if __name__ == "__main__":
    show(lab_transfer)

# %% [markdown]
# Read each panel from top to bottom.
#
# - With **little** data, unfreezing buys nothing. The head alone, with 325 parameters, does about
#   as well as all 109,000, and features learned on other digits serve as well as any that ten
#   examples can teach.
# - With **some** data, the head alone falls behind. The last hidden layer has specialised in 0 to
#   4, and retraining it closes most of the gap.
# - With **much** data, training everything is best, and a frozen body is a handicap: the head alone
#   loses even to the network that started from nothing.
#
# The gain over starting from scratch is a few points at most. Our source is narrow, just five
# digits, and a dense body learns few general features. Transfer pays in proportion to what the
# source knows. In practice the body is a deep convolutional network trained on millions of
# photographs, or a language model trained on billions of words, and it takes the same three steps
# to turn it into a reader of invoices or of annual reports. Whatever you borrow, do as this lab
# did: keep a baseline, and let held-out data decide.
