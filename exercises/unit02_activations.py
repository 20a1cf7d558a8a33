# %% [markdown]
# # Unit 2: Activations
#
# Without an activation, a deep network collapses into one layer. Almost any bend prevents that, but
# the choice decides whether the network can *learn*. Learning sends a signal backwards through the
# layers, and each activation multiplies that signal by its slope. So we study each function
# together with its gradient.
#
# As in unit 1, every `..._grad` function takes $z$, the value **before** the activation.

# %%
import numpy as np

from lab_tools import ACTIVATION, GRADIENT, panels, show
from unit01_neurons import sigmoid, sigmoid_grad

# %% [markdown]
# ## Tanh
#
# The sigmoid's outputs are all positive. The *hyperbolic tangent* is the same S, stretched to run
# from $-1$ to 1, so that its outputs are centred on zero:
#
# $$\tanh z = \frac{e^z - e^{-z}}{e^z + e^{-z}} = 2\sigma(2z) - 1.$$
#
# Call the numerator $u$ and the denominator $v$. Each is the other's derivative, so the quotient
# rule gives
#
# $$\tanh' z = \frac{v^2 - u^2}{v^2} = 1 - (\tanh z)^2.$$
#
# **Worked example.** $\tanh 1 = 2.350 / 3.086 = 0.7616$, and the slope there is
# $1 - 0.7616^2 = 0.42$. At 0 the slope is 1, four times the sigmoid's. Both tails are still flat.


# %%
def tanh(z: np.ndarray) -> np.ndarray:
    """The hyperbolic tangent of every entry. You may use any NumPy function.

    z: floats of any shape. Returns the same shape.
    The values must be right for z from -1000 to 1000, where e^z overflows.

    >>> tanh(np.array([-1., 0., 1.])).round(4)
    array([-0.7616,  0.    ,  0.7616])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def tanh_grad(z: np.ndarray) -> np.ndarray:
    """The slope of tanh at every entry: 1 minus the square of tanh(z).

    z: floats of any shape, the values *before* tanh. Returns the same shape.
    The values must be right for z from -50 to 50.
    Use a formula: finite differences earn at most half of the points.

    >>> tanh_grad(np.array([0., 1.])).round(2)
    array([1.  , 0.42])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# A neuron's $z$ changes with weight $w_j$ at the rate $x_j$. So for one sample, the gradients of
# all its weights are one shared number times its inputs. If those inputs come from sigmoids they
# are all positive, and the weights must all rise together or all fall together.


# %%
def lab_zero_centred(quick: bool = False) -> None:
    """The directions in which two weights can move, when fed by sigmoids and by tanh."""
    rng = np.random.default_rng(0)
    before, shared = rng.normal(size=(400, 2)), rng.normal(size=(400, 1))
    for axes, activation in zip(panels(2), (sigmoid, tanh), strict=True):
        inputs = activation(before)
        axes.scatter(*(shared * inputs).T, s=8, color=GRADIENT)
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.set(xlabel="gradient of $w_1$", ylabel="gradient of $w_2$", xlim=(-2, 2), ylim=(-2, 2))
        axes.set_title(f"Inputs from {activation.__name__}: mean {inputs.mean():.2f}")


if __name__ == "__main__":
    show(lab_zero_centred)

# %% [markdown]
# After sigmoids, two of the four quadrants are empty. To raise $w_1$ and lower $w_2$, the neuron
# has to zigzag. After tanh, every direction is open. That is why zero-centred outputs help.
#
# ## ReLU
#
# The *rectified linear unit* passes positive values and blocks the others. It is the payoff of a
# call option with strike 0. Each half is a straight line, so its slope can be read off:
#
# $$\text{relu}(z) = \max(0, z), \qquad
#   \text{relu}'(z) = \begin{cases} 1 & z > 0 \\ 0 & z < 0. \end{cases}$$
#
# It is cheap, and it never saturates on the right: however large $z$ is, the signal passes at full
# strength. At the kink there is no derivative. We use 0, and in practice the choice is unimportant.
#
# **Worked example.** $(-2, 0.5, 3)$ becomes $(0, 0.5, 3)$, with slopes $(0, 1, 1)$.
#
# In NumPy, `np.max` finds the largest entry *of* an array, whereas `np.maximum` compares two things
# entry by entry. A comparison gives an array of `True` and `False`, and `.astype` converts these to
# numbers. Python's `if` and `max` do not work entry by entry.


# %%
def relu(z: np.ndarray) -> np.ndarray:
    """The larger of 0 and z, for every entry.

    z: floats of any shape. Returns a new array of the same shape.

    >>> relu(np.array([-2., 0.5, 3.]))
    array([0. , 0.5, 3. ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def relu_grad(z: np.ndarray) -> np.ndarray:
    """The slope of ReLU at every entry: 1 where z is positive, 0 where it is negative.

    z: floats of any shape. Returns a new array of the same shape.
    Where z is exactly 0, a slope of 0, 1/2 or 1 is accepted.
    Use a formula: finite differences earn at most half of the points.

    >>> relu_grad(np.array([-2., 0.5, 3.]))
    array([0., 1., 1.])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Leaky ReLU
#
# A ReLU neuron whose $z$ is negative for *every* sample has slope 0 everywhere. No signal reaches
# its weights, so they never change, and it stays that way: it is *dead*. One over-large update can
# do this. The *leaky* ReLU keeps a small slope $\alpha$ on the left, as a way back:
#
# $$f(z) = \begin{cases} z & z > 0 \\ \alpha z & z \le 0, \end{cases} \qquad
#   f'(z) = \begin{cases} 1 & z > 0 \\ \alpha & z < 0. \end{cases}$$
#
# **Worked example.** With $\alpha = 0.1$, $(-2, 3)$ becomes $(-0.2, 3)$, with slopes $(0.1, 1)$.


# %%
def leaky_relu(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    """z where z is positive, and slope times z elsewhere.

    z: floats of any shape. slope: between 0 and 1. Returns the shape of z.

    >>> leaky_relu(np.array([-2., 3.]), 0.1)
    array([-0.2,  3. ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def leaky_relu_grad(z: np.ndarray, slope: float = 0.01) -> np.ndarray:
    """The slope of the leaky ReLU at every entry: 1 where z is positive, `slope` where negative.

    z: floats of any shape. slope: between 0 and 1. Returns the shape of z.
    Where z is exactly 0, either of the two is accepted, or their mean.
    Use a formula: finite differences earn at most half of the points.

    >>> leaky_relu_grad(np.array([-2., 3.]), 0.1)
    array([0.1, 1. ])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def lab_dead_relus(quick: bool = False) -> None:
    """Push a layer's biases down, as a bad update might, and count the neurons that are cut off."""
    rng = np.random.default_rng(0)
    sums = rng.normal(size=(200, 5)) @ rng.normal(0, 0.45, size=(5, 100))  # samples by neurons
    biases = np.linspace(0, -5, 26)
    left, right = panels(2)
    left.imshow(relu_grad(sums - 2.5), cmap="Greys", aspect="auto", interpolation="nearest")
    left.set(xlabel="neuron", ylabel="sample", title="Bias -2.5: black where ReLU has slope 1")
    for name, slope_of in {"ReLU": relu_grad, "leaky ReLU": leaky_relu_grad}.items():
        dead = [np.all(slope_of(sums + bias) == 0, axis=0).sum() for bias in biases]
        right.plot(biases, dead, linewidth=2.5, label=name)
    right.set(xlabel="bias", ylabel="dead neurons, of 100", title="Slope 0 on every sample")
    right.legend()


if __name__ == "__main__":
    show(lab_dead_relus)

# %% [markdown]
# On the left, a wholly white column is a dead neuron. On the right, nearly the whole ReLU layer
# dies as the bias falls. No leaky neuron does, although its signal is a hundred times weaker.
#
# ## Softplus
#
# *Softplus* rounds off ReLU's corner, much as an option's price before expiry rounds off its
# payoff. It is always positive, which suits an output such as a volatility. By the chain rule its
# slope is a function that you know:
#
# $$f(z) = \ln(1 + e^z), \qquad f'(z) = \frac{e^z}{1 + e^z}.$$
#
# **Worked example.** $f(0) = \ln 2 = 0.6931$, with slope 0.5, and $f(3) = 3.0486$, close to ReLU.
#
# $f(1000)$ is 1000 to any precision that matters, yet the formula overflows on the way there. For
# positive $z$, take the large factor out first: $1 + e^z = e^z (e^{-z} + 1)$, and so
# $f(z) = z + \ln(1 + e^{-z})$. Can you write one expression that is safe for both signs?


# %%
def softplus(z: np.ndarray) -> np.ndarray:
    """ln(1 + e^z) for every entry.

    z: floats of any shape. Returns the same shape.
    The values must be right for z from -1000 to 1000, where e^z overflows.

    >>> softplus(np.array([0., 3.])).round(4)
    array([0.6931, 3.0486])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def softplus_grad(z: np.ndarray) -> np.ndarray:
    """The slope of softplus at every entry: e^z / (1 + e^z).

    z: floats of any shape. Returns the same shape.
    The values must be right for z from -1000 to 1000, where e^z overflows.
    Use a formula: finite differences earn at most half of the points.

    >>> softplus_grad(np.array([0., 3.])).round(4)
    array([0.5   , 0.9526])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## SELU
#
# The *scaled exponential linear unit* is a line on the right, and levels off below zero on the
# left, so that its outputs can average zero. Differentiate each piece:
#
# $$f(z) = \begin{cases} s\,z & z > 0 \\ s\,\alpha\,(e^z - 1) & z \le 0, \end{cases} \qquad
#   f'(z) = \begin{cases} s & z > 0 \\ s\,\alpha\,e^z & z < 0. \end{cases}$$
#
# The constants $s \approx 1.0507$ and $\alpha \approx 1.6733$ solve two equations: if $z$ is
# standard normal, then $f(z)$ again has mean 0 and variance 1. With suitable starting weights, a
# deep stack of such layers keeps its values at a steady size by itself.
#
# **Worked example.** $f(2) = 2.1014$. $f(-1) = 1.7581 \times (0.3679 - 1) = -1.1113$, and the slope
# there is $1.7581 \times 0.3679 = 0.6468$.

# %%
SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772


# %%
def selu(z: np.ndarray) -> np.ndarray:
    """SELU_SCALE times: z where z is positive, and SELU_ALPHA (e^z - 1) elsewhere.

    z: floats of any shape. Returns the same shape.
    The values must be right for z from -1000 to 1000, to a relative 1e-4.

    >>> selu(np.array([-1., 2.])).round(4)
    array([-1.1113,  2.1014])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def selu_grad(z: np.ndarray) -> np.ndarray:
    """The slope of SELU. SELU_SCALE times: 1 where z is positive, SELU_ALPHA e^z where negative.

    z: floats of any shape. Returns the same shape.
    The values must be right for z from -1000 to 1000, to a relative 1e-4.
    Where z is exactly 0, the slope of either side is accepted, or their mean.
    Use a formula: finite differences earn at most half of the points.

    >>> selu_grad(np.array([-1., 2.])).round(4)
    array([0.6468, 1.0507])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Vanishing gradients
#
# Chain some neurons, each feeding the next. By the chain rule, the effect of the first on the last
# is a *product*, with one weight and one slope for each layer on the way. It compounds, like
# interest. The sigmoid's slope is at most 0.25, so ten layers with weights near 1 pass on at most
# $0.25^{10}$, about a millionth. The early layers then hardly learn: their gradient has *vanished*.
# The lab measures this in a random network with 100 neurons per layer.


# %%
def lab_vanishing_gradients(quick: bool = False) -> None:
    """Each activation, its slope, and how much gradient survives a trip back through 20 layers."""
    activations = {  # with the variance, times the width, of the weights that suit each (unit 6)
        "sigmoid": (sigmoid, sigmoid_grad, 1),
        "tanh": (tanh, tanh_grad, 1),
        "ReLU": (relu, relu_grad, 2),
        "leaky ReLU": (leaky_relu, leaky_relu_grad, 2),
        "softplus": (softplus, softplus_grad, 2),
        "SELU": (selu, selu_grad, 1),
    }
    grid, width, depth = np.linspace(-3, 3, 300), 100, 20
    values, slopes, survival = panels(3)
    for name, (activation, slope_of, variance) in activations.items():
        rng = np.random.default_rng(0)
        matrices = rng.normal(0, np.sqrt(variance / width), size=(depth, width, width))
        signal, local_slopes = rng.normal(size=(32, width)), []
        for matrix in matrices:
            local_slopes.append(slope_of(signal @ matrix))
            signal = activation(signal @ matrix)
        gradients = [rng.normal(size=signal.shape)]
        for matrix, local in zip(matrices[::-1], local_slopes[::-1], strict=True):
            gradients.append((gradients[-1] * local) @ matrix.T)

        style = "--" if name == "leaky ReLU" else "-"  # it would hide ReLU
        values.plot(grid, activation(grid), style, label=name)
        slopes.plot(grid, slope_of(grid), style)
        survival.semilogy(np.std(gradients, axis=(1, 2)), style)
    survival.semilogy(0.25 ** np.arange(depth + 1), "k:", label="0.25 per layer")
    values.set(xlabel="z", title="Activation")
    slopes.set(xlabel="z", title="Slope")
    survival.set(xlabel="layers travelled back", xticks=range(0, 21, 5), title="Size of gradient")
    values.legend()
    survival.legend()


if __name__ == "__main__":
    show(lab_vanishing_gradients)

# %% [markdown]
# The right-hand scale is logarithmic. The sigmoid's gradient follows the dotted line down, and is
# about a million million times smaller after 20 layers. The activations whose slope reaches 1 keep
# theirs at a usable size. This is a large part of why deep networks use ReLU and its relatives.
#
# ## Softmax
#
# To choose among $C$ classes, such as credit ratings, the last layer gives $C$ scores, called
# *logits*. We want probabilities: all positive, adding up to 1, and in the same order as the
# scores. The exponential makes them positive and keeps the order. Dividing by the total does the
# rest:
#
# $$p_k = \frac{e^{z_k}}{\sum_j e^{z_j}}.$$
#
# Economists know this as the multinomial logit. Unlike the activations above, it works on a whole
# row at once. Each row is one sample with its own total, and samples never affect each other.
#
# **Worked example.** The logits $(1, 2, 3)$ have exponentials $(2.718, 7.389, 20.086)$, with total
# 30.193, so $p = (0.090, 0.245, 0.665)$.
#
# Only differences between logits matter. Subtract any $c$ from a whole row, and the factor $e^{-c}$
# cancels:
#
# $$\frac{e^{z_k - c}}{\sum_j e^{z_j - c}} = \frac{e^{-c}\, e^{z_k}}{e^{-c} \sum_j e^{z_j}} = p_k.$$
#
# This saves us from overflow. The logits $(1001, 1002, 1003)$ would give `inf / inf`, but with $c$
# as **that row's largest logit** they become $(-2, -1, 0)$. No exponential then exceeds 1, and one
# of them equals 1, so the total can be neither infinite nor zero.


# %%
def softmax(z: np.ndarray) -> np.ndarray:
    """Turn logits into probabilities that add up to 1 over the last axis.

    z: floats or integers, of shape (C,), (N, C) or with more axes. Returns floats of that shape.
    The values must be right for logits in the thousands, of either sign, even when one row is
    huge and another is not.

    >>> softmax(np.array([[1., 2., 3.], [1000., 1000., 1000.]])).round(3)
    array([[0.09 , 0.245, 0.665],
           [0.333, 0.333, 0.333]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %%
def lab_softmax(quick: bool = False) -> None:
    """What shifting and scaling the logits do to the probabilities."""
    scores = np.array([1.0, 2.0, 3.0])
    changes = {"z = (1, 2, 3)": scores, "z + 1000": scores + 1000, "z / 4": scores / 4}
    changes["4 z"] = 4 * scores
    for axes, (name, row) in zip(panels(4, size=2.4, sharey=True), changes.items(), strict=True):
        axes.bar_label(axes.bar(["0", "1", "2"], softmax(row), color=ACTIVATION), fmt="%.2f")
        axes.set(title=name, xlabel="class", ylim=(0, 1.1))


if __name__ == "__main__":
    show(lab_softmax)

# %% [markdown]
# A shift changes nothing. Small logits give nearly equal probabilities, and large ones give nearly
# everything to the winner: softmax is a soft version of picking the maximum.
#
# ## The backward pass of softmax
#
# A network is trained to lower one number, the loss $L$ of unit 3. Suppose that we know
# $g_k = \partial L / \partial p_k$, how the loss responds to each probability. In code this is
# `dout`, the gradient that arrives from above. A *backward pass* turns it into
# $\partial L / \partial z_j$, how the loss responds to each logit.
#
# For ReLU or the sigmoid, we would just multiply each $g_j$ by the slope at $z_j$. But the
# probabilities are like market shares: one can rise only if the others fall. By the quotient rule,
#
# $$\frac{\partial p_j}{\partial z_j} = p_j - p_j^2, \qquad
#   \frac{\partial p_k}{\partial z_j} = -p_k\, p_j \quad (k \ne j).$$
#
# The table of all these slopes is the *Jacobian*, and each sample has its own. The chain rule adds
# up the routes through every $p_k$:
#
# $$\frac{\partial L}{\partial z_j} = \sum_k g_k \frac{\partial p_k}{\partial z_j}
#   = g_j p_j - p_j \sum_k g_k p_k = p_j \Bigl(g_j - \sum_k p_k g_k\Bigr).$$
#
# So we never need to build the Jacobian. The sum is the expected value of $g$ under $p$, one number
# per row.
#
# **Worked example.** For $z = (0, 0)$ and $g = (1, 0)$ we have $p = (0.5, 0.5)$. The expected value
# is 0.5, and the gradient is $(0.25, -0.25)$. Every row of the gradient adds up to 0, because
# raising all the logits together changes nothing.


# %%
def softmax_backward(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The gradient of the loss with respect to the logits, given that for the probabilities.

    dout: dL/dp, shape (N, C). z: the logits, *before* softmax, shape (N, C).
    Returns dL/dz, shape (N, C). With p = softmax(z), entry j of a row is
    p_j (dout_j - sum over k of p_k dout_k). Logits may be in the thousands.
    Use a formula: finite differences earn at most half of the points.

    >>> softmax_backward(np.array([[1., 0.]]), np.array([[0., 0.]]))
    array([[ 0.25, -0.25]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Which activation where
#
# In hidden layers, choose for the sake of the gradient. In the output layer, choose by what the
# answer has to mean.
#
# | Place | Use | Because |
# |---|---|---|
# | hidden layers, first choice | ReLU | cheap, with slope 1 when active |
# | hidden layers, if many neurons die | leaky ReLU | its slope is never 0 |
# | a deep stack of dense layers | SELU | keeps the mean near 0 and the variance near 1 |
# | hidden values that must be bounded | tanh | zero-centred, and steeper than the sigmoid |
# | output: any number, such as a return | none | nothing should limit it |
# | output: a positive number | softplus | positive, and never dead |
# | output: yes or no, once or several times | sigmoid | one probability per question |
# | output: exactly one of $C$ classes | softmax | probabilities that add up to 1 |
