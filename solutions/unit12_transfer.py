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

from unit04_backprop import mlp_backprop
from unit05_optimisation import gradient_step
from unit06_initialisation import he_init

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

    The samples keep their order. A new label is the old label's position in `classes`, which has
    no repeats but may be unsorted, have gaps, or name a class that does not occur. Leave the
    arguments unchanged.

    >>> select_classes(np.array([10, 11, 12, 13, 14]), np.array([5, 0, 7, 5, 9]), [7, 5])
    (array([10, 12, 13]), array([1, 0, 1]))
    """
    ### BEGIN SOLUTION
    wanted = np.isin(labels, classes)
    position = {label: index for index, label in enumerate(classes)}
    return x[wanted], np.array([position[label] for label in labels[wanted]], dtype=int)
    ### END SOLUTION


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
    It is judged by its distribution. The new `b` is (num_classes,) and zero. Leave the list that
    you were given unchanged.

    >>> rng = np.random.default_rng(0)
    >>> [w.shape for w, b in replace_head(init_mlp([784, 64, 5], rng), 3, rng)]
    [(784, 64), (64, 3)]
    """
    ### BEGIN SOLUTION
    *body, (old_w, _) = layers
    head_w = he_init((len(old_w), num_classes), rng).astype(old_w.dtype)
    return [*body, (head_w, np.zeros(num_classes, dtype=old_w.dtype))]
    ### END SOLUTION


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
    ### BEGIN SOLUTION
    stepped = [
        (gradient_step(w, dw, lr), gradient_step(b, db, lr))
        for (w, b), (dw, db) in zip(layers[frozen:], grads[frozen:], strict=True)
    ]
    return [*layers[:frozen], *stepped]
    ### END SOLUTION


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
    ### BEGIN SOLUTION
    for _ in range(steps):
        _, current_grads = mlp_backprop(layers, x, labels)
        layers = update_unfrozen(layers, current_grads, frozen, lr)
    return layers
    ### END SOLUTION
