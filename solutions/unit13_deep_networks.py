# %% [markdown]
# # Unit 13: Deep networks
#
# Depth compounds, like interest. If each layer passes on 70% of the signal that it gets, twenty
# layers pass on less than a thousandth, and the gradient fares the same on its way back. Unit 6
# chose the starting weights to make that factor 1, but nothing keeps it there once they change.
#
# This unit teaches the two remedies that nearly every deep network now uses.
# **Normalisation** resets the size of the signal at every layer. A **residual block** gives the
# signal, and its gradient, a way round the layers.

# %%
from collections.abc import Callable
from typing import Any

import numpy as np

from course_data import load_mnist
from lab_tools import panels, show
from unit02_activations import relu
from unit03_losses import softmax_cross_entropy
from unit04_backprop import dense_backward, dense_forward, relu_backward
from unit05_optimisation import minibatches
from unit06_initialisation import xavier_init
from unit09_pooling import flatten
from unit10_mnist_dense import accuracy

# %% [markdown]
# ## Batch normalisation
#
# Before you compare a revenue in euros with a margin in percent, you turn each into a z-score.
# **Batch normalisation**, or batch norm, does this inside the network. For each feature, which is a
# column of $x$, it takes the mean and the variance over the $N$ samples of the batch:
#
# $$\mu = \frac1N \sum_n x_n, \qquad \sigma^2 = \frac1N \sum_n (x_n - \mu)^2, \qquad
# \hat x_n = \frac{x_n - \mu}{\sqrt{\sigma^2 + \epsilon}}.$$
#
# Like `np.var`, we divide the variance by $N$, not by $N - 1$. The small $\epsilon$ prevents a
# division by zero when a feature is constant. Unlike Adam's, it stands *inside* the root.
#
# Mean 0 and spread 1 may not be what the next layer needs. So each feature gets a learned **scale**
# $\gamma$ and **shift** $\beta$, which start at 1 and 0:
#
# $$\text{out}_n = \gamma\, \hat x_n + \beta.$$
#
# The size of the output is now set by $\gamma$ alone, and not by the product of all earlier layers.
#
# **Worked example.** A feature has the values $(1, 7, 9, 15)$ in a batch of four. Then $\mu = 8$
# and $\sigma^2 = (49 + 1 + 1 + 49) / 4 = 25$, so $\hat x = (-1.4, -0.2, 0.2, 1.4)$. With
# $\gamma = 2$ and $\beta = 1$, the output is $(-1.8, 0.6, 1.4, 3.8)$.
#
# ## Running statistics
#
# A borrower's score must not depend on who else applied that day, and a batch of one has no spread
# at all. So a prediction uses a fixed mean and variance, collected during training. Every training
# batch moves two exponentially weighted averages, which start at 0 and 1:
#
# $$\mu_\text{run} \leftarrow m\, \mu_\text{run} + (1 - m)\, \mu, \qquad
# \sigma^2_\text{run} \leftarrow m\, \sigma^2_\text{run} + (1 - m)\, \sigma^2.$$
#
# A prediction puts them in the place of $\mu$ and $\sigma^2$, and leaves them as they are. The
# **momentum** $m$ is the share of the old value that is kept, usually 0.9. (PyTorch gives that name
# to $1 - m$, and its running variance divides by $N - 1$.)
#
# **Worked example.** After the batch above, $\mu_\text{run} = 0.9 \cdot 0 + 0.1 \cdot 8 = 0.8$ and
# $\sigma^2_\text{run} = 0.9 \cdot 1 + 0.1 \cdot 25 = 3.4$. After many such batches they reach 8 and
# 25. A single new value of 13 then becomes $2 \cdot (13 - 8) / 5 + 1 = 3$.
#
# ## Backward through batch norm
#
# Every sample used the same $\gamma$ and $\beta$, so their gradients are sums over the batch:
#
# $$\frac{\partial L}{\partial \gamma} = \sum_n \frac{\partial L}{\partial \text{out}_n}\, \hat x_n,
# \qquad \frac{\partial L}{\partial \beta} = \sum_n \frac{\partial L}{\partial \text{out}_n}.$$
#
# Write $g_n = \gamma \cdot \partial L / \partial \text{out}_n$ for the gradient at $\hat x_n$, and
# $s = \sqrt{\sigma^2 + \epsilon}$. An input $x_n$ reaches the loss along three paths.
#
# - Directly: it raises its own $\hat x_n$ with slope $1 / s$. That contributes $g_n / s$.
# - Through the mean: it raises $\mu$ with slope $1 / N$, which lowers *every* $\hat x_i$ with slope
#   $1 / s$. That contributes $-\operatorname{mean}(g) / s$.
# - Through the spread: it raises $s$ with slope $\hat x_n / N$, which lowers *every* $\hat x_i$
#   with slope $\hat x_i / s$. That contributes $-\hat x_n \operatorname{mean}(g \hat x) / s$.
#
# The means run over the batch. Adding the paths gives
#
# $$\frac{\partial L}{\partial x_n} = \frac{g_n - \operatorname{mean}(g)
# - \hat x_n \operatorname{mean}(g \hat x)}{s}.$$
#
# **Worked example.** The gradient $(1, 0, 0, 0)$ comes back to the batch above, so
# $\partial L / \partial \gamma = -1.4$ and $\partial L / \partial \beta = 1$. Here
# $g = (2, 0, 0, 0)$, its mean is 0.5, and the mean of $g \hat x$ is $-0.7$. So
#
# $$\frac{\partial L}{\partial x} = \frac{(2, 0, 0, 0) - 0.5 + 0.7 \cdot (-1.4, -0.2, 0.2, 1.4)}{5}
# = (0.104, -0.128, -0.072, 0.096).$$
#
# These add up to zero, as they must: raising all the inputs together changes no output.
#
# ## A layer as a class
#
# Batch norm has to remember things between calls, which a function cannot do. A **class** bundles
# functions, called its **methods**, with the data that they share. `layer = BatchNorm(3)` makes one
# such object and runs its `__init__`. In `layer.forward(x, True)`, the method receives the object
# as `self`. Whatever it stores as `self.something` is still there at the next call, while ordinary
# variables vanish. That is also how `forward` can leave for `backward` what it will need.


# %%
class BatchNorm:
    """Batch normalisation of inputs (N, features).

    gamma, beta, running_mean and running_var each have the shape (features,). Keep these names:
    training changes gamma and beta from outside, and the checks read and set all four. Results are
    right to a relative 1e-4 (absolute 1e-4), also for a constant feature. Leave the methods'
    arguments unchanged.

    >>> layer = BatchNorm(1)
    >>> layer.gamma, layer.beta = np.array([2.0]), np.array([1.0])
    >>> layer.forward(np.array([[1.0], [7.0], [9.0], [15.0]]), True).round(3).tolist()
    [[-1.8], [0.6], [1.4], [3.8]]
    >>> layer.running_mean.round(3), layer.running_var.round(3)
    (array([0.8]), array([3.4]))
    >>> layer.backward(np.array([[1.0], [0.0], [0.0], [0.0]]))[0].round(3).tolist()
    [[0.104], [-0.128], [-0.072], [0.096]]
    """

    def __init__(self, features: int, momentum: float = 0.9, eps: float = 1e-5) -> None:
        self.momentum, self.eps = momentum, eps
        self.gamma, self.beta = np.ones(features), np.zeros(features)
        self.running_mean, self.running_var = np.zeros(features), np.ones(features)

    def forward(self, x: np.ndarray, training: bool) -> np.ndarray:
        """Normalise, scale and shift each column of x.

        In training, use the batch's own mean and variance, and update the running ones with them.
        Otherwise use the running ones, and change nothing. Either way eps goes inside the root.
        """
        ### BEGIN SOLUTION
        if not training:
            x_hat = (x - self.running_mean) / np.sqrt(self.running_var + self.eps)
            return self.gamma * x_hat + self.beta
        mean, var = x.mean(axis=0), x.var(axis=0)
        self.running_mean = self.momentum * self.running_mean + (1 - self.momentum) * mean
        self.running_var = self.momentum * self.running_var + (1 - self.momentum) * var
        self.std = np.sqrt(var + self.eps)  # backward needs this, and x_hat
        self.x_hat = (x - mean) / self.std
        return self.gamma * self.x_hat + self.beta
        ### END SOLUTION

    def backward(self, dout: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The gradients (dx, dgamma, dbeta) for the latest call of forward, which was in training.

        dout and dx are shaped like that call's x. dgamma and dbeta are sums over the batch.
        Use a formula: finite differences earn at most half of the points.
        """
        ### BEGIN SOLUTION
        dx_hat = dout * self.gamma
        through_mean = dx_hat.mean(axis=0)
        through_std = self.x_hat * np.mean(dx_hat * self.x_hat, axis=0)
        dx = (dx_hat - through_mean - through_std) / self.std
        return dx, np.sum(dout * self.x_hat, axis=0), dout.sum(axis=0)
        ### END SOLUTION


# %%
def lab_running_statistics(quick: bool = False) -> None:
    """Follow the running mean of a generated feature, whose true mean is 8, at three momenta."""
    batches = np.random.default_rng(0).normal(8, 5, size=(200, 16, 1))
    ax = panels(size=4.2)
    ax.plot(batches.mean(axis=1), ".", color="0.75", label="each batch's mean")
    for momentum in (0.5, 0.9, 0.99):
        layer, path = BatchNorm(1, momentum), []
        for batch in batches:
            layer.forward(batch, True)
            path.append(layer.running_mean.item())
        ax.plot(path, label=f"momentum {momentum}")
    ax.set(xlabel="training batch", ylabel="running mean")
    ax.legend(frameon=False, loc="lower right")


if __name__ == "__main__":
    show(lab_running_statistics)

# %% [markdown]
# A low momentum follows the noise of the latest batches. A high one is smooth, but after 200
# batches it has still not forgotten its start at 0. Its predictions would be poor although the
# training loss looked fine, which is a common surprise with batch norm.
#
# ## Layer normalisation
#
# Batch norm needs a fair number of samples, and behaves differently in training and prediction.
# **Layer normalisation** avoids both by turning the table on its side. It takes the mean and the
# variance of each *sample*, over that sample's own $D$ features.
#
# | | Batch norm | Layer norm |
# |---|---|---|
# | $\mu$ and $\sigma^2$ of | each column | each row |
# | $\gamma$ and $\beta$ for | each column | each column |
# | Running statistics | yes | none |
# | Common in | convolutional networks | transformers |
#
# The formulas are the same. In unit 14 a sample is a sequence of $T$ vectors, so $x$ may also have
# the shape $(N, T, D)$. Each vector is then normalised by itself, along the last axis.
#
# **Worked example.** The row $(1, 7, 9, 15)$ gives $\hat x = (-1.4, -0.2, 0.2, 1.4)$, and so does
# the row $(10, 70, 90, 150)$. With $\gamma = (2, 1, 1, 1)$ and $\beta = (0, 0, 0, 1)$, both become
# $(-2.8, -0.2, 0.2, 2.4)$.


# %%
def layer_norm_forward(
    x: np.ndarray, gamma: np.ndarray, beta: np.ndarray, eps: float = 1e-5
) -> np.ndarray:
    """Normalise x along its last axis, then scale by gamma and shift by beta.

    x: (N, D) or (N, T, D). gamma and beta: (D,). The variance divides by D, and eps goes inside the
    root. The result is shaped like x, and right to a relative 1e-4 (absolute 1e-4), also for a
    constant row. Leave the arguments unchanged.

    >>> gamma, beta = np.array([2.0, 1.0, 1.0, 1.0]), np.array([0.0, 0.0, 0.0, 1.0])
    >>> layer_norm_forward(np.array([[1.0, 7.0, 9.0, 15.0]]), gamma, beta).round(3)
    array([[-2.8, -0.2,  0.2,  2.4]])
    """
    ### BEGIN SOLUTION
    std = np.sqrt(x.var(axis=-1, keepdims=True) + eps)
    x_hat = (x - x.mean(axis=-1, keepdims=True)) / std
    return gamma * x_hat + beta
    ### END SOLUTION


# %% [markdown]
# ## Backward through layer norm
#
# The three paths are those of batch norm, and so is the formula:
#
# $$g = \gamma \odot \frac{\partial L}{\partial \text{out}}, \qquad
# \frac{\partial L}{\partial x} = \frac{g - \operatorname{mean}(g)
# - \hat x \operatorname{mean}(g \hat x)}{s}.$$
#
# Mind the axes. These two means run along a *row*, as the statistics did. Within a row $\gamma$
# varies, so it cannot be taken out of them. But $\gamma$ and $\beta$ still belong to the columns,
# so their gradients are still sums over *all rows*, of every sequence.
#
# **Worked example.** Send $(1, 0, 0, 0)$ back to the row $(1, 7, 9, 15)$ above. Then
# $g = (2, 0, 0, 0)$, so $\partial L / \partial x = (0.104, -0.128, -0.072, 0.096)$ as before. The
# gradient of $\gamma$ is $(-1.4, 0, 0, 0)$, and that of $\beta$ is $(1, 0, 0, 0)$.


# %%
def layer_norm_backward(
    dout: np.ndarray, x: np.ndarray, gamma: np.ndarray, eps: float = 1e-5
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dx, dgamma, dbeta), given the gradient dout for layer norm's output.

    dout, x and dx: (N, D) or (N, T, D). gamma, dgamma and dbeta: (D,). All are right to a relative
    1e-4 (absolute 1e-4), also for a constant row. Leave the arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> x, gamma = np.array([[1.0, 7.0, 9.0, 15.0]]), np.array([2.0, 1.0, 1.0, 1.0])
    >>> layer_norm_backward(np.array([[1.0, 0.0, 0.0, 0.0]]), x, gamma)[0].round(3)
    array([[ 0.104, -0.128, -0.072,  0.096]])
    """
    ### BEGIN SOLUTION
    std = np.sqrt(x.var(axis=-1, keepdims=True) + eps)
    x_hat = (x - x.mean(axis=-1, keepdims=True)) / std
    dx_hat = dout * gamma
    through_mean = dx_hat.mean(axis=-1, keepdims=True)
    through_std = x_hat * np.mean(dx_hat * x_hat, axis=-1, keepdims=True)
    dx = (dx_hat - through_mean - through_std) / std
    leading_axes = tuple(range(x.ndim - 1))  # every row used the same gamma and beta
    return dx, np.sum(dout * x_hat, axis=leading_axes), dout.sum(axis=leading_axes)
    ### END SOLUTION


# %% [markdown]
# ## Residual blocks
#
# An extra layer should never hurt, since it could just hand its input on. But for a dense layer and
# a ReLU, that is hard to learn. A forecaster faces the same choice, and predicts tomorrow's
# *change* in price, not the price itself. A **residual block** computes only a correction $f(x)$,
# its **branch**, and adds it to the input, which comes by a **shortcut**:
#
# $$\text{out} = x + f(x), \qquad f(x) = \operatorname{relu}(x W_1 + b_1)\, W_2 + b_2.$$
#
# Small weights now mean "change little", where they used to mean "lose the signal". The branch ends
# without an activation, so that it can correct in both directions. The first residual networks put
# a ReLU after the sum. Like transformers, we do not, so that the shortcut stays untouched.
#
# **Worked example.** Let $x = (1, 2)$, with zero biases and
#
# $$W_1 = \begin{pmatrix} 1 & -1 \\ 1 & 0 \end{pmatrix}, \qquad
# W_2 = \begin{pmatrix} 0.1 & -0.1 \\ 0.5 & 0.5 \end{pmatrix}.$$
#
# Then $x W_1 = (3, -1)$, which the ReLU turns into $(3, 0)$. So $f(x) = (0.3, -0.3)$, and the
# output is $(1.3, 1.7)$.

# %%
EXAMPLE_X = np.array([[1.0, 2.0]])
EXAMPLE_W1, EXAMPLE_W2 = np.array([[1.0, -1.0], [1.0, 0.0]]), np.array([[0.1, -0.1], [0.5, 0.5]])


# %%
def residual_forward(
    x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> np.ndarray:
    """x plus a branch of a dense layer, a ReLU and a second dense layer. Nothing follows the sum.

    x: (N, D), w1: (D, H), b1: (H,), w2: (H, D), b2: (D,). Returns (N, D), to a relative 1e-5
    (absolute 1e-7). Leave the arguments unchanged.

    >>> residual_forward(EXAMPLE_X, EXAMPLE_W1, np.zeros(2), EXAMPLE_W2, np.zeros(2))
    array([[1.3, 1.7]])
    """
    ### BEGIN SOLUTION
    hidden = relu(dense_forward(x, w1, b1))
    return x + dense_forward(hidden, w2, b2)
    ### END SOLUTION


# %% [markdown]
# ## Backward through a residual block
#
# A sum hands its gradient to both of its terms. One copy goes back through the branch, just as in
# unit 4. The other takes the shortcut. They meet at $x$, and add up:
#
# $$\frac{\partial L}{\partial x} = \frac{\partial L}{\partial \text{out}}
# + \text{what comes back through the branch}.$$
#
# The first term has been multiplied by nothing. However many blocks you stack, it carries the
# loss's gradient all the way to the first.
#
# **Worked example.** Send $(1, 0)$ back into the block above. Through $W_2$ it becomes
# $(0.1, 0.5)$, through the ReLU $(0.1, 0)$, and through $W_1$ $(0.1, 0.1)$. The branch has shrunk
# it to a tenth, but with the shortcut $\partial L / \partial x = (1.1, 0.1)$.


# %%
def residual_backward(
    dout: np.ndarray, x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dx, dw1, db1, dw2, db2), given the gradient dout for the block's output.

    dout: (N, D). The other shapes are those of `residual_forward`, and each gradient has the shape
    of its array. Do not divide by N. All are right to a relative 1e-5 (absolute 1e-7). Leave the
    arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> dout = np.array([[1.0, 0.0]])
    >>> residual_backward(dout, EXAMPLE_X, EXAMPLE_W1, np.zeros(2), EXAMPLE_W2)[0]
    array([[1.1, 0.1]])
    """
    ### BEGIN SOLUTION
    z = dense_forward(x, w1, b1)
    dhidden, dw2, db2 = dense_backward(dout, relu(z), w2)
    through_branch, dw1, db1 = dense_backward(relu_backward(dhidden, z), x, w1)
    return dout + through_branch, dw1, db1, dw2, db2
    ### END SOLUTION


# %% [markdown]
# ## Activations and gradients by depth
#
# Once every layer is an object with `forward` and `backward`, a network is just a list of them.
# That is how libraries such as PyTorch are organised. The next cell wraps your functions in this
# way, and builds twenty dense layers of 64 neurons in four designs.
#
# All four start from Xavier's weights, which are somewhat too small for a ReLU: each layer passes
# on about 70% of its signal. A sound design should survive such a mistake.


# %%
class Layer:
    """Two of your functions and their parameters, as an object that is used like a BatchNorm."""

    def __init__(
        self, forward: Callable[..., Any], backward: Callable[..., Any], *params: Any
    ) -> None:
        self.functions, self.params = (forward, backward), params

    def forward(self, x: np.ndarray, training: bool) -> np.ndarray:
        self.x = x
        return self.functions[0](x, *self.params)

    def backward(self, dout: np.ndarray) -> tuple[np.ndarray, ...]:
        # The last parameter is a bias or a shift, on which no gradient depends.
        return self.functions[1](dout, self.x, *self.params[:-1])


def dense_layer(inputs: int, outputs: int, rng: np.random.Generator) -> Layer:
    start = xavier_init((inputs, outputs), rng), np.zeros(outputs)
    return Layer(dense_forward, dense_backward, *start)


def relu_layer() -> Layer:
    return Layer(relu, lambda dout, z: (relu_backward(dout, z),))


def layer_norm_layer(width: int) -> Layer:
    return Layer(layer_norm_forward, layer_norm_backward, np.ones(width), np.zeros(width))


def residual_layer(width: int, rng: np.random.Generator) -> Layer:
    first, second = dense_layer(width, width, rng), dense_layer(width, width, rng)
    return Layer(residual_forward, residual_backward, *first.params, *second.params)


DESIGNS = ("plain", "batch norm", "layer norm", "residual")


def twenty_layers(design: str, rng: np.random.Generator) -> list[Any]:
    """Twenty dense layers with what the design puts between them, or ten residual blocks."""
    if design == "residual":
        return [residual_layer(64, rng) for _ in range(10)]
    layers: list[Any] = []
    for _ in range(20):
        layers.append(dense_layer(64, 64, rng))
        if design != "plain":
            layers.append(BatchNorm(64) if design == "batch norm" else layer_norm_layer(64))
        layers.append(relu_layer())
    return layers


# %%
def spreads_by_depth(design: str) -> tuple[np.ndarray, np.ndarray]:
    """The spread of a random signal, and of a random gradient, after 0, 2, ..., 20 layers."""
    rng = np.random.default_rng(0)
    signals, gradients = [rng.normal(size=(100, 64))], [rng.normal(size=(100, 64))]
    layers = twenty_layers(design, rng)
    for layer in layers:
        signals.append(layer.forward(signals[-1], True))
    for layer in reversed(layers):
        gradients.insert(0, layer.backward(gradients[0])[0])
    step = len(layers) // 10
    return np.std(signals[::step], axis=(1, 2)), np.std(gradients[::step], axis=(1, 2))


def lab_depth(quick: bool = False) -> None:
    """Send a signal forward through each untrained design, and a gradient back."""
    axes = panels(2, sharey=True)
    for design in DESIGNS:
        for ax, spreads in zip(axes, spreads_by_depth(design), strict=True):
            ax.semilogy(range(0, 21, 2), spreads, "o-", markersize=3, label=design)
    for ax, title in zip(axes, ("Activations, going right", "Gradients, going left"), strict=True):
        ax.set(title=title, xlabel="layer", xticks=range(0, 21, 4))
    axes[0].set(ylabel="spread")
    axes[0].legend(frameon=False)


if __name__ == "__main__":
    show(lab_depth)

# %% [markdown]
# The scale is logarithmic. In the plain network, both the signal and the gradient lose about three
# powers of ten on their way. Either normalisation holds the signal level, and no gradient fades.
# With batch norm it even grows on its way back. Residual blocks lose nothing either, but each adds
# to what it gets, so both grow steadily. Very deep networks therefore use the two devices together.
#
# ## Training twenty layers
#
# The last lab puts each design between an input layer and an output layer, and trains it on 6,000
# digits by plain gradient descent, all at the same learning rate.


# %%
def validation_curve(design: str, count: int, epochs: int) -> list[float]:
    """The accuracy on other digits, before training on `count` of them and after each epoch."""
    rng = np.random.default_rng(0)
    images, digits = load_mnist("train", count + count // 4)
    pixels = flatten(images)
    layers = [dense_layer(784, 64, rng), *twenty_layers(design, rng), dense_layer(64, 10, rng)]

    def logits(values: np.ndarray, training: bool) -> np.ndarray:
        for layer in layers:
            values = layer.forward(values, training)
        return values

    scores = [accuracy(logits(pixels[count:], False), digits[count:])]
    for _ in range(epochs):
        for batch, truth in minibatches(pixels[:count], digits[:count], 50, rng):
            _, gradient = softmax_cross_entropy(logits(batch, True), truth)
            for layer in reversed(layers):
                gradient, *grads = layer.backward(gradient)
                params = layer.params if isinstance(layer, Layer) else (layer.gamma, layer.beta)
                for array, grad in zip(params, grads, strict=True):
                    array -= 0.01 * grad
        scores.append(accuracy(logits(pixels[count:], False), digits[count:]))
    return scores


def lab_twenty_layers(quick: bool = False) -> None:
    """Train the four designs on the same digits."""
    ax = panels(size=4.2)
    for design in DESIGNS:
        scores = validation_curve(design, 100 if quick else 6000, 1 if quick else 5)
        ax.plot(100 * np.array(scores), "o-", label=f"{design}: {scores[-1]:.0%}")
    ax.set(xlabel="epoch", ylabel="validation accuracy (%)", ylim=(0, 100))
    ax.legend(frameon=False)


if __name__ == "__main__":
    show(lab_twenty_layers)

# %% [markdown]
# The plain network never gets beyond guessing: its gradients are too small to move it. The other
# three learn, and the residual one learns fastest.
#
# Twenty layers are more than digits need, and at this depth He's weights would also get the plain
# network going: try them in `dense_layer`. What the two devices buy is that training no longer
# hinges on such choices. With both, networks of hundreds of layers train as a matter of routine.
