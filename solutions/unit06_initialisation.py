# %% [markdown]
# # Unit 6: Initialisation
#
# Gradient descent improves the weights that it is given, but which weights do we give it first?
# For a deep network this choice decides whether it learns at all. The answer takes one line of
# code, and follows from a rule that you know from portfolio theory: the variances of independent
# terms add up.

# %%
import math

import numpy as np

from lab_tools import ACTIVATION, panels, show
from unit02_activations import relu, tanh, tanh_grad

# %% [markdown]
# ## Breaking the symmetry
#
# Zero looks like a neutral start, but it is a trap. If two neurons of a layer have the same
# incoming and outgoing weights, they compute the same output, receive the same gradient and take
# the same step. They stay twins for ever, and a layer of 500 such neurons can do no more than one.
# Any other constant has the same fault.
#
# So we draw every weight at random, independently of the others. The draws are centred on zero,
# since we have no reason to expect an input to push one way rather than the other. The *biases* can
# safely start at zero, because the weights already make the neurons differ.
#
# The obvious first try is the **unit Gaussian**: the normal distribution with mean 0 and standard
# deviation 1. About 68% of its draws lie between $-1$ and $1$, and 95% between $-2$ and $2$.
#
# Draw from the generator `rng` that you are handed, as in unit 5. Then each layer gets new numbers,
# and one seed reproduces the whole network. The checks in this unit judge the *distribution* of
# thousands of your draws, with margins so wide that a right answer fails less than once in a
# million runs.


# %%
def gaussian_init(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """An array of this shape of independent normal draws with mean 0 and standard deviation 1.

    The shape has any number of axes. Use rng as the only source of randomness, in any way you like.
    The result is judged by its distribution.

    >>> w = gaussian_init((400, 100), np.random.default_rng(0))
    >>> print(w.shape, f"{w.std():.1f}")
    (400, 100) 1.0
    """
    ### BEGIN SOLUTION
    return rng.standard_normal(shape)
    ### END SOLUTION


# %% [markdown]
# ## Fan-in
#
# A neuron adds up one term for each of its inputs. Their number is its **fan-in**,
# $n_\text{in}$. (Books often call it $N$, which we keep for the batch size.) If the weights are
# independent of each other and of the inputs, and have mean zero, then the terms of
# $z = \sum_i x_i w_i$ are uncorrelated, and their variances add:
#
# $$\operatorname{Var}(z) = n_\text{in} \cdot \operatorname{Var}(w) \cdot \operatorname{E}[x^2].$$
#
# **Worked example.** With 400 inputs of variance 1 and unit Gaussian weights, $z$ has variance 400
# and standard deviation 20. A tanh is flat beyond about $\pm 2$, so nine in ten such neurons are
# **saturated**: their output is stuck near $\pm 1$, their slope is almost zero, and they barely
# learn. Making all weights tiny is no cure. With a standard deviation of 0.01, each such layer
# shrinks the signal to a fifth, and after ten layers a ten-millionth is left.
#
# The right scale therefore depends on the fan-in, which we can read from the weights' shape:
#
# - Dense weights are `(in, out)`. Each column is a neuron, so the fan-in is `in`.
# - The filters that you will meet in unit 8 are `(F, C, KH, KW)`. Each of the `F` filters is a
#   neuron that reads a patch of `KH` by `KW` pixels in all `C` channels. So a 5 by 5 filter on a
#   colour image has the fan-in $3 \times 5 \times 5 = 75$, however many filters there are.


# %%
def fan_in(shape: tuple[int, ...]) -> int:
    """The number of inputs that one neuron adds up, for weights of this shape.

    shape is (in, out) for a dense layer, or (F, C, KH, KW) for F filters that each read C channels
    of KH by KW pixels.

    >>> print(fan_in((784, 128)), fan_in((8, 3, 5, 5)))
    784 75
    """
    ### BEGIN SOLUTION
    return shape[0] if len(shape) == 2 else math.prod(shape[1:])
    ### END SOLUTION


# %% [markdown]
# ## Xavier initialisation
#
# Each layer multiplies the signal's variance by $n_\text{in} \operatorname{Var}(w)$, and such
# factors compound like interest. The only one that is safe at any depth is 1, which requires
#
# $$\operatorname{Var}(w) = \frac{1}{n_\text{in}}.$$
#
# This is **Xavier initialisation**, after Xavier Glorot. It suits tanh, which passes small values
# on almost unchanged. (Glorot and Bengio's paper averages fan-in and fan-out to serve the backward
# pass as well, and some libraries follow it. We use the fan-in alone.)
#
# Mind the difference between variance and standard deviation. Multiplying a random number by $c$
# multiplies its variance by $c^2$, and NumPy's `scale` is the standard deviation.
#
# **Worked example.** For 400 inputs the variance is $1/400$, so the standard deviation is
# $1/20 = 0.05$. Then $\operatorname{Var}(z) = 400 \times 0.05^2 \times 1 = 1$, just like the input.


# %%
def xavier_init(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """An array of this shape of independent normal draws with mean 0 and variance 1 / fan-in.

    shape is (in, out) or (F, C, KH, KW), as for `fan_in`. Use rng as the only source of randomness,
    in any way you like. The result is judged by its distribution.

    >>> w = xavier_init((400, 100), np.random.default_rng(0))
    >>> print(w.shape, f"{w.std():.2f}")
    (400, 100) 0.05
    """
    ### BEGIN SOLUTION
    return gaussian_init(shape, rng) * math.sqrt(1 / fan_in(shape))
    ### END SOLUTION


# %% [markdown]
# ## He initialisation
#
# A ReLU does not pass its input on unchanged: it sets the negative half to zero. Since $z$ is
# symmetric around zero, each half contributes equally to $\operatorname{E}[z^2]$, and so
#
# $$\operatorname{E}[a^2] = \tfrac12 \operatorname{Var}(z), \qquad
# \operatorname{Var}(z_\text{next}) = n_\text{in} \operatorname{Var}(w) \cdot
# \tfrac12 \operatorname{Var}(z).$$
#
# With Xavier's weights the variance would halve at every layer, and after ten layers a thousandth
# would be left. To make the factor 1 again, double the weights' variance:
#
# $$\operatorname{Var}(w) = \frac{2}{n_\text{in}}.$$
#
# This is **He initialisation**, after Kaiming He. It is the standard start for ReLU networks, and
# the one that you will use on MNIST.
#
# **Worked example.** For 200 inputs the variance is $2/200 = 0.01$, so the standard deviation is
# 0.1. For filters of shape (16, 8, 5, 5) the fan-in is also 200, and the answer is the same.


# %%
def he_init(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """An array of this shape of independent normal draws with mean 0 and variance 2 / fan-in.

    shape is (in, out) or (F, C, KH, KW), as for `fan_in`. Use rng as the only source of randomness,
    in any way you like. The result is judged by its distribution, which must be normal: neither
    uniform nor cut off.

    >>> w = he_init((200, 300), np.random.default_rng(0))
    >>> print(w.shape, f"{w.std():.2f}")
    (200, 300) 0.10
    """
    ### BEGIN SOLUTION
    return gaussian_init(shape, rng) * math.sqrt(2 / fan_in(shape))
    ### END SOLUTION


# %% [markdown]
# ## Activations by depth
#
# The theory is easy to test. Send random inputs through ten untrained layers of 256 neurons, and
# look at the values that come out of each.


# %%
def lab_histograms(quick: bool = False) -> None:
    """Histograms of the activations after 1, 4 and 10 layers, for four ways to start."""
    rng = np.random.default_rng(0)
    setups = [
        ("Unit Gaussian, tanh", gaussian_init, tanh, (-1, 1)),
        ("Xavier, tanh", xavier_init, tanh, (-1, 1)),
        ("Xavier, ReLU", xavier_init, relu, (0, 3)),
        ("He, ReLU", he_init, relu, (0, 3)),
    ]
    depths = (1, 4, 10)
    axes = panels(len(setups), len(depths), size=2.1, sharex="col")
    for column, (name, init, activation, span) in zip(axes.T, setups, strict=True):
        signals = [rng.normal(size=(20 if quick else 500, 256))]
        for _ in range(max(depths)):
            signals.append(activation(signals[-1] @ init((256, 256), rng)))
        for ax, depth in zip(column, depths, strict=True):
            values = signals[depth]
            ax.stairs(*np.histogram(values[values != 0], 40, span), fill=True, color=ACTIVATION)
            ax.set_title(f"{name}\nlayer {depth}: spread {values.std():.2f}", size=10)
            ax.set_yticks([])


if __name__ == "__main__":
    show(lab_histograms)

# %% [markdown]
# Read each column downwards; "spread" is the standard deviation. Unit Gaussian weights drive almost
# every tanh to $\pm 1$. With Xavier's, the values stay in the range where tanh responds, and narrow
# only slowly. The same weights let a ReLU network fade towards zero, while He's keep its spread
# about the same from the first layer to the tenth. (The ReLU histograms leave out the half of the
# values that are exactly zero.)
#
# ## Saturation
#
# The backward pass multiplies by the activation's slope at every neuron, so a saturated neuron
# passes almost no gradient to its weights. The next lab shows where on the tanh curve the neurons
# of one layer land, and what slope they find there.


# %%
def lab_saturation(quick: bool = False) -> None:
    """Where 256-input neurons land on the tanh curve, for two ways to start."""
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(100, 256))
    starts = {"Unit Gaussian": gaussian_init, "Xavier": xavier_init}
    for ax, (name, init) in zip(panels(2), starts.items(), strict=True):
        sums = (samples @ init((256, 256), rng)).ravel()
        grid = np.linspace(sums.min(), sums.max(), 600)
        counts, edges = np.histogram(sums, 60)
        ax.stairs(counts / counts.max(), edges, fill=True, color=ACTIVATION, label="values of z")
        ax.plot(grid, tanh_grad(grid), color="black", label="slope of tanh")
        stuck = np.mean(tanh_grad(sums) < 0.05)
        ax.set(title=f"{name}: {stuck:.0%} saturated", xlabel="z", ylim=(0, 1.25))
        ax.legend(ncols=2, loc="upper center", frameon=False)


if __name__ == "__main__":
    show(lab_saturation)

# %% [markdown]
# Note the two horizontal scales. A neuron counts as saturated here when its slope is below 0.05. On
# the left, the sums are spread so widely that few fall under the narrow peak where learning
# happens. On the right, nearly all do.
#
# The rule to keep: **He for ReLU and its relatives, Xavier for tanh and the sigmoid, zero for the
# biases.** The derivation assumed inputs of about unit size, so scale your data too: a revenue in
# euros saturates any network.

# %% [markdown]
# **Written question (equal_weights), marked by staff.** A colleague starts a network with one
# hidden layer of 500 ReLUs by setting every weight to 0.01 and every bias to 0. Use the formulas of
# backpropagation to show that the 500 neurons are still identical after any number of gradient
# steps. Would Adam, or a larger batch, change that? Would dropout, which the next unit introduces
# and which switches off neurons at random?

# %% [markdown]
# **Your answer (equal_weights):**
#
# ### BEGIN SOLUTION
# Suppose that before a step all hidden neurons have the same incoming weights, the same bias and
# the same outgoing weights, as they do at the start. Then all columns of $z_1$ are equal, and so
# are those of $a_1$.
#
# The rows of $\partial L / \partial W_2 = a_1^\top \delta_2$ are therefore equal. The rows of $W_2$
# are equal too, so $\delta_1 = (\delta_2 W_2^\top) \odot [z_1 > 0]$ has equal columns. Hence so has
# $\partial L / \partial W_1 = x^\top \delta_1$, and the entries of $\partial L / \partial b_1$ are
# equal. Every neuron takes the same step, and by induction they stay identical.
#
# Adam computes each weight's step from that weight's own past gradients, which are the same for all
# the neurons. The argument holds for any batch. So neither helps. Dropout does break the symmetry,
# since it gives different neurons different gradients, but random weights do so at once.
# ### END SOLUTION
