# %% [markdown]
# # Unit 4: Backpropagation
#
# You can now build a prediction from neurons and score it with a loss. To *improve* the prediction
# you need to know, for every weight, how the loss responds when that weight moves a little. In
# finance these would be called sensitivities; here they are called the **gradient**.
#
# Backpropagation finds all of them, be they thirteen or a billion, for about the cost of two more
# predictions. It is the chain rule with good bookkeeping, and by the end of this unit you will have
# written it for a network of any depth.

# %%
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from lab_tools import ACTIVATION, GRADIENT, SERIES, panels, show
from unit01_neurons import sigmoid, sigmoid_grad
from unit02_activations import relu, relu_grad
from unit03_losses import softmax_cross_entropy, squared_error

Layers = list[tuple[np.ndarray, np.ndarray]]  # one (w, b) pair per layer, first layer first

# %% [markdown]
# ## The chain rule
#
# Suppose that a rise of 1 in the oil price raises an airline's costs by 3, and a rise of 1 in costs
# lowers its profit by 0.8. Then a rise of 1 in the oil price changes profit by $3 \times -0.8$.
# **Along a path, sensitivities multiply.** If oil also reaches profit by a second route, say
# through a hedge, the two effects are summed. **Across paths, sensitivities add.**
#
# A network is a long chain of simple steps, $x \to z \to a \to \dots \to L$, so these two rules are
# all we need. We go through it twice:
#
# 1. The **forward pass** computes each value from the one before, and remembers it.
# 2. The **backward pass** starts at the loss. Each step receives the gradient of the loss with
#    respect to its *output*, multiplies by its own local slope, and hands on the gradient with
#    respect to its *input*.
#
# Why backwards? There is one loss and there are many weights. Working back from the loss, each
# partial product is computed once and then serves every weight that lies before it.
#
# In code, `dw` means $\partial L / \partial W$, `dx` means $\partial L / \partial x$, and `dout` is
# the gradient that arrives from the step above. **A gradient has the shape of the thing that it
# belongs to**: one sensitivity for each entry.
#
# ## The dense layer
#
# A **dense** (or fully connected) layer is several neurons side by side that all read the same
# inputs. Column $j$ of $W$ holds the weights of neuron $j$, and $b_j$ is its bias. For sample $n$,
#
# $$z_{nj} = \sum_i x_{ni} W_{ij} + b_j, \qquad \text{or for the whole batch} \qquad z = xW + b.$$
#
# The shapes are $(N, \text{in}) \cdot (\text{in}, \text{out}) \to (N, \text{out})$, and
# broadcasting adds the same $b$ to every row. Many books write $Wx$ with samples as columns; here
# samples are rows, as in a spreadsheet. The activation is a separate step, so $z$ is the value
# *before* it.
#
# **Worked example.** With $x = (1, 2)$, $W = \begin{pmatrix} 1 & 0 & -1 \\ 2 & 1 & 0 \end{pmatrix}$
# and $b = (0, 1, 0)$, the three neurons give $1 + 4 + 0 = 5$, $0 + 2 + 1 = 3$ and
# $-1 + 0 + 0 = -1$.


# %%
def dense_forward(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The output z = xW + b of a dense layer, with no activation.

    x: (N, in), w: (in, out), b: (out,). Returns (N, out), to a relative 1e-5 (absolute 1e-7).
    Leave the arguments unchanged.

    >>> w = np.array([[1.0, 0.0, -1.0], [2.0, 1.0, 0.0]])
    >>> dense_forward(np.array([[1.0, 2.0]]), w, np.array([0.0, 1.0, 0.0]))
    array([[ 5.,  3., -1.]])
    """
    ### BEGIN SOLUTION
    return x @ w + b
    ### END SOLUTION


# %% [markdown]
# ## Backward through a dense layer
#
# The layer is told $\partial L / \partial z$, one number for each sample and neuron. For each of
# its three arguments, ask which outputs it touched and with what slope, then add up the paths.
#
# - The weight $W_{ij}$ touched neuron $j$ in *every sample*, with slope $x_{ni}$:
#   $$\frac{\partial L}{\partial W_{ij}} = \sum_n x_{ni} \frac{\partial L}{\partial z_{nj}}
#   \qquad \Longrightarrow \qquad
#   \frac{\partial L}{\partial W} = x^\top \frac{\partial L}{\partial z}.$$
# - The bias $b_j$ touched the same outputs, with slope 1:
#   $$\frac{\partial L}{\partial b_j} = \sum_n \frac{\partial L}{\partial z_{nj}}.$$
# - The input $x_{ni}$ touched *every neuron* in its own sample, with slope $W_{ij}$:
#   $$\frac{\partial L}{\partial x_{ni}} = \sum_j \frac{\partial L}{\partial z_{nj}} W_{ij}
#   \qquad \Longrightarrow \qquad
#   \frac{\partial L}{\partial x} = \frac{\partial L}{\partial z} W^\top.$$
#
# We cannot change the inputs, but they are the outputs of the layer below, which needs this third
# gradient as its own `dout`.
#
# These are sums, not means. Our losses are means over the batch, so the factor $1/N$ is already
# inside `dout`. Courses whose losses leave it out divide here instead; doing both divides twice.
#
# **Worked example.** In the layer above, let $\partial L / \partial z = (1, 0, 2)$ arrive. Then
# $\partial L / \partial W = \begin{pmatrix} 1 & 0 & 2 \\ 2 & 0 & 4 \end{pmatrix}$: the second input
# was twice as large, so its weights matter twice as much. The bias gets $(1, 0, 2)$, and the inputs
# get $(1 + 0 - 2,\; 2 + 0 + 0) = (-1, 2)$.


# %%
def dense_backward(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dx, dw, db) of the loss with respect to a dense layer's x, w and b.

    dout: (N, out), the gradient with respect to the layer's output. x: (N, in), w: (in, out).
    Returns dx (N, in), dw (in, out) and db (out,), to a relative 1e-5 (absolute 1e-7).
    dw and db are sums over the batch: do not divide by N. Leave the arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> w = np.array([[1.0, 0.0, -1.0], [2.0, 1.0, 0.0]])
    >>> dx, dw, db = dense_backward(np.array([[1.0, 0.0, 2.0]]), np.array([[1.0, 2.0]]), w)
    >>> dx.tolist(), dw.tolist(), db.tolist()
    ([[-1.0, 2.0]], [[1.0, 0.0, 2.0], [2.0, 0.0, 4.0]], [1.0, 0.0, 2.0])
    """
    ### BEGIN SOLUTION
    dx = dout @ w.T
    dw = x.T @ dout  # the product sums over the batch, since every sample used the same weights
    db = dout.sum(axis=0)
    return dx, dw, db
    ### END SOLUTION


# %% [markdown]
# ## Backward through an activation
#
# An activation $a = g(z)$ treats each entry on its own, so there is one path per entry and nothing
# to add up:
#
# $$\frac{\partial L}{\partial z} = \frac{\partial L}{\partial a} \odot g'(z),$$
#
# where $\odot$ multiplies entry by entry. You wrote the slopes $g'$ in units 1 and 2. They take
# $z$, the value *before* the activation, which is why the forward pass has to remember it.
#
# **Worked example.** A gradient of 2 arrives at a sigmoid whose input was $z = 0$. The slope there
# is 0.25, so 0.5 goes on. A ReLU is a gate: where $z$ was positive the 2 passes unchanged, and
# where $z$ was negative nothing passes. The gate depends on the sign of $z$, never on the sign of
# the gradient.


# %%
def sigmoid_backward(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The gradient with respect to z, given the gradient dout with respect to sigmoid(z).

    z is the value before the activation. dout, z and the result share one shape, of any number of
    axes. The result is right to a relative 1e-5 (absolute 1e-7), also for z as large as ±1000.
    Leave the arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> sigmoid_backward(np.array([2.0, -4.0]), np.array([0.0, 0.0]))
    array([ 0.5, -1. ])
    """
    ### BEGIN SOLUTION
    return dout * sigmoid_grad(z)
    ### END SOLUTION


# %%
def relu_backward(dout: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The gradient with respect to z, given the gradient dout with respect to relu(z).

    dout, z and the result share one shape, of any number of axes. Any slope is accepted at exactly
    z = 0. The result is right to a relative 1e-5 (absolute 1e-7). Leave the arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> relu_backward(np.array([2.0, -3.0, 4.0]), np.array([1.5, 0.5, -1.0]))
    array([ 2., -3.,  0.])
    """
    ### BEGIN SOLUTION
    return dout * relu_grad(z)
    ### END SOLUTION


# %% [markdown]
# ## Checking a gradient numerically
#
# A wrong gradient raises no error: the network just learns badly. So it pays to have a second way
# to get the same numbers. Nudge one entry, recompute, and see how far the result moved, as a risk
# desk does when it bumps one input and reprices.
#
# Taylor's formula shows how best to nudge:
#
# $$f(x \pm h) = f(x) \pm h f'(x) + \tfrac12 h^2 f''(x) \pm \tfrac16 h^3 f'''(x) + \dots$$
#
# Subtract the lower version from the upper, and the $h^2$ term cancels. That gives the **central
# difference**
#
# $$f'(x) \approx \frac{f(x + h) - f(x - h)}{2h},$$
#
# whose error shrinks like $h^2$, while that of the one-sided $(f(x + h) - f(x)) / h$ shrinks only
# like $h$. A tiny $h$ drowns the difference in rounding error; about $10^{-5}$ suits 64-bit floats.
#
# **Worked example.** For $f(x) = x^3$ at $x = 2$ the slope is 12. With $h = 0.1$ the one-sided
# difference gives $(9.261 - 8) / 0.1 = 12.61$, and the central one $(9.261 - 6.859) / 0.2 = 12.01$.
#
# For an array, do this for one entry at a time while all others stay where they were. That takes
# two forward passes *per weight*, which is why it is used for checking and never for training.


# %%
def numerical_gradient(
    f: Callable[[np.ndarray], float], x: np.ndarray, h: float = 1e-5
) -> np.ndarray:
    """The gradient of f at x by central differences with step h, one entry at a time.

    f takes an array shaped like x and returns a number. x has any shape, and may hold integers.
    Returns floats shaped like x, to a relative 1e-5 (absolute 1e-7). Leave x unchanged: nudge a
    copy.

    >>> numerical_gradient(lambda v: np.sum(v**3), np.array([2.0, 1.0]), h=0.1).round(2)
    array([12.01,  3.01])
    """
    ### BEGIN SOLUTION
    slopes = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        nudge = np.zeros(x.shape)
        nudge[index] = h
        slopes[index] = (f(x + nudge) - f(x - nudge)) / (2 * h)
    return slopes
    ### END SOLUTION


# %% [markdown]
# ## The 2-3-1 network
#
# Now put the pieces together in a network small enough to follow with a pencil: two inputs, three
# **hidden** neurons (so called because the data never says what they should be) and one output,
# with a sigmoid $\sigma$ after both layers.
#
# $$z_1 = x W_1 + b_1, \quad a_1 = \sigma(z_1), \quad z_2 = a_1 W_2 + b_2, \quad
# \hat y = \sigma(z_2).$$
#
# $W_1$ has shape (2, 3) and $W_2$ has shape (3, 1). With the four biases, that is 13 parameters.
#
# **Worked example.** Take $x = (1, 2)$ and
#
# $$W_1 = \begin{pmatrix} 0.5 & -0.5 & 1 \\ 0.25 & 0.75 & -1 \end{pmatrix}, \quad
# b_1 = (-1, 0, 0), \quad W_2 = \begin{pmatrix} 1 \\ -1 \\ 2 \end{pmatrix}, \quad b_2 = -0.5.$$
#
# | Step | Value |
# |---|---|
# | $z_1$ | $(0,\ 1,\ -1)$ |
# | $a_1$ | $(0.500,\ 0.731,\ 0.269)$ |
# | $z_2$ | $0.500 - 0.731 + 0.538 - 0.5 = -0.193$ |
# | $\hat y$ | $0.452$ |

# %%
EXAMPLE_X = np.array([[1.0, 2.0]])
EXAMPLE_TARGETS = np.array([[1.0]])
EXAMPLE_WEIGHTS = (  # w1, b1, w2, b2
    np.array([[0.5, -0.5, 1.0], [0.25, 0.75, -1.0]]),
    np.array([-1.0, 0.0, 0.0]),
    np.array([[1.0], [-1.0], [2.0]]),
    np.array([-0.5]),
)


# %%
def tiny_forward(
    x: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The hidden activations and predictions (a1, pred) of the 2-3-1 network.

    Both layers end in a sigmoid. x: (N, 2), w1: (2, 3), b1: (3,), w2: (3, 1), b2: (1,).
    Returns a1 (N, 3) and pred (N, 1), to a relative 1e-5 (absolute 1e-7).
    Leave the arguments unchanged.

    >>> a1, pred = tiny_forward(EXAMPLE_X, *EXAMPLE_WEIGHTS)
    >>> a1.round(3), pred.round(3)
    (array([[0.5  , 0.731, 0.269]]), array([[0.452]]))
    """
    ### BEGIN SOLUTION
    a1 = sigmoid(dense_forward(x, w1, b1))
    pred = sigmoid(dense_forward(a1, w2, b2))
    return a1, pred
    ### END SOLUTION


# %% [markdown]
# ## Backward through the 2-3-1 network
#
# Score the prediction with unit 3's squared error, $L = \frac{1}{2N} \sum (\hat y - y)^2$. Its
# slope starts the backward pass, and is the only place where $N$ enters:
#
# $$\frac{\partial L}{\partial \hat y} = \frac{\hat y - y}{N}.$$
#
# Then undo the four forward steps in reverse order: sigmoid, layer 2, sigmoid, layer 1. If you have
# kept $a = \sigma(z)$ rather than $z$, the sigmoid's slope is simply $a(1 - a)$.
#
# **Worked example.** The target is $y = 1$, so $L = \frac12 (0.452 - 1)^2 = 0.150$.
#
# | Gradient of $L$ for | How | Value |
# |---|---|---|
# | $\hat y$ | $\hat y - y$ | $-0.548$ |
# | $z_2$, and so $b_2$ | times the slope $0.452 \times 0.548$ | $-0.136$ |
# | $W_2$ | $-0.136$ times $a_1$ | $(-0.068,\ -0.099,\ -0.037)^\top$ |
# | $a_1$ | $-0.136$ times $W_2^\top$ | $(-0.136,\ 0.136,\ -0.272)$ |
# | $z_1$, and so $b_1$ | times the slopes $(0.25, 0.197, 0.197)$ | $(-0.034,\ 0.027,\ -0.053)$ |
# | $W_1$, first row | times the first input, 1 | $(-0.034,\ 0.027,\ -0.053)$ |
# | $W_1$, second row | times the second input, 2 | $(-0.068,\ 0.053,\ -0.107)$ |
#
# Read the signs. The prediction is too low, so raising any weight in $W_2$ would lower the loss.
# The middle hidden neuron reaches the output through a negative weight, so its gradients have the
# opposite sign: it should become *less* active.


# %%
def tiny_backprop(
    x: np.ndarray,
    targets: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The loss of the 2-3-1 network and its gradients: (loss, dw1, db1, dw2, db2).

    The loss is the sum of the squared errors divided by 2N. targets: (N, 1); the other shapes are
    those of `tiny_forward`. Each gradient has the shape of its parameter. All are right to a
    relative 1e-5 (absolute 1e-7). Leave the arguments unchanged.
    Use a formula: finite differences earn at most half of the points.

    >>> loss, dw1, db1, dw2, db2 = tiny_backprop(EXAMPLE_X, EXAMPLE_TARGETS, *EXAMPLE_WEIGHTS)
    >>> print(f"{loss:.3f}", db1.round(3), db2.round(3))
    0.150 [-0.034  0.027 -0.053] [-0.136]
    """
    ### BEGIN SOLUTION
    a1, pred = tiny_forward(x, w1, b1, w2, b2)
    dpred = (pred - targets) / len(x)
    dz2 = dpred * pred * (1 - pred)  # the sigmoid's slope, from its output
    da1, dw2, db2 = dense_backward(dz2, a1, w2)
    dz1 = da1 * a1 * (1 - a1)
    _, dw1, db1 = dense_backward(dz1, x, w1)
    return squared_error(pred, targets), dw1, db1, dw2, db2
    ### END SOLUTION


# %%
def lab_two_passes(quick: bool = False) -> None:
    """Draw the worked example with your numbers, and check one gradient numerically."""
    w1, b1, w2, b2 = EXAMPLE_WEIGHTS
    hidden, output = tiny_forward(EXAMPLE_X, w1, b1, w2, b2)
    loss, dw1, db1, dw2, db2 = tiny_backprop(EXAMPLE_X, EXAMPLE_TARGETS, w1, b1, w2, b2)
    nudged = numerical_gradient(
        lambda w: tiny_backprop(EXAMPLE_X, EXAMPLE_TARGETS, w, b1, w2, b2)[0], w1
    )
    print(f"Backpropagation and nudging differ by at most {np.abs(dw1 - nudged).max():.0e}.")

    heights = [(0.7, -0.7), (1.1, 0.0, -1.1), (0.0,)]
    passes = [
        (f"Forward: loss {loss:.3f}", ACTIVATION, (EXAMPLE_X[0], hidden[0], output[0]), (w1, w2)),
        ("Backward: gradients", GRADIENT, ((), db1, db2), (dw1, dw2)),
    ]
    for ax, (title, colour, nodes, edges) in zip(panels(2, size=4.2), passes, strict=True):
        for column, matrix in enumerate(edges):
            for (i, j), value in np.ndenumerate(matrix):
                start, end = heights[column][i], heights[column + 1][j]
                ax.plot([column, column + 1], [start, end], color="0.75", zorder=0)
                place = (column + 0.28, start + 0.28 * (end - start))
                box = {"color": "white", "pad": 1}
                ax.text(*place, f"{value:.3f}", ha="center", va="center", size=9, bbox=box)
        for column, values in enumerate(nodes):
            ax.scatter([column] * len(heights[column]), heights[column], s=1700, color=colour)
            for height, value in zip(heights[column], values, strict=False):
                ax.text(column, height, f"{value:.3f}", ha="center", va="center")
        ax.set(title=title, xlim=(-0.25, 2.25), ylim=(-1.4, 1.4))
        ax.axis("off")


if __name__ == "__main__":
    show(lab_two_passes)

# %% [markdown]
# On the left, the circles hold the activations and the lines hold the weights. On the right, the
# circles hold $\partial L / \partial z$ and the lines hold the weights' gradients. Pick any line:
# its gradient is the blue number at its start times the pink number at its end.
#
# ## Networks of any depth
#
# A **multilayer perceptron** (MLP) repeats the pattern "dense layer, then activation" as often as
# you like. We use ReLU between the layers, since its slope of 1 does not shrink the gradient on the
# way back. Starting from $a_0 = x$, a network of $K$ layers computes
#
# $$z_k = a_{k-1} W_k + b_k, \qquad a_k = \max(0, z_k) \quad \text{for } k < K.$$
#
# The last layer has **no activation**. Its output $z_K$ holds the logits, one per class, which must
# be free to go negative; the softmax is part of the loss.
#
# **Worked example.** Feed $x = 2$ to a first layer with weights $(1, -1)$ and no bias:
# $z_1 = (2, -2)$ and $a_1 = (2, 0)$. A second layer with the weights $(-3, 5)^\top$ and bias 1 then
# gives $-6 + 0 + 1 = -5$.


# %%
def mlp_forward(layers: Layers, x: np.ndarray) -> np.ndarray:
    """The logits of a network with ReLU between its dense layers, and nothing after the last.

    layers: one or more (w, b) pairs, first layer first. x: (N, in).
    Returns (N, classes), to a relative 1e-5 (absolute 1e-7). Leave the arguments unchanged.

    >>> first = (np.array([[1.0, -1.0]]), np.zeros(2))
    >>> second = (np.array([[-3.0], [5.0]]), np.ones(1))
    >>> mlp_forward([first, second], np.array([[2.0]]))
    array([[-5.]])
    """
    ### BEGIN SOLUTION
    activations = x
    for w, b in layers[:-1]:
        activations = relu(dense_forward(activations, w, b))
    return dense_forward(activations, *layers[-1])
    ### END SOLUTION


# %% [markdown]
# ## Backpropagation through any depth
#
# Nothing new is needed, only a loop. Write $\delta_k$ for $\partial L / \partial z_k$.
#
# 1. Go forward, and keep the input $a_{k-1}$ of every layer.
# 2. Unit 3's softmax cross-entropy gives the loss and $\delta_K = (p - y) / N$, with $y$ one-hot.
# 3. For $k = K$ down to 1, go back through dense layer $k$ and then through the ReLU below it:
#
# $$\frac{\partial L}{\partial W_k} = a_{k-1}^\top \delta_k, \qquad
# \frac{\partial L}{\partial b_k} = \sum_{\text{rows}} \delta_k, \qquad
# \delta_{k-1} = (\delta_k W_k^\top) \odot [z_{k-1} > 0].$$
#
# The bracket is 1 where its condition holds and 0 elsewhere. A ReLU's output is positive exactly
# where its input is, so the stored $a_{k-1}$ tells you as much as $z_{k-1}$ would. No weight
# changes during the pass: all gradients describe the same network, and unit 5 does the updating.
#
# **Worked example.** Again let $x = 2$ and $W_1 = (1, -1)$, so $a_1 = (2, 0)$. Let
# $W_2 = \begin{pmatrix} 1 & 1 \\ 3 & 0 \end{pmatrix}$, with no biases, and let the label be 0. The
# logits are $(2, 2)$, so $p = (0.5, 0.5)$, $L = \ln 2$ and $\delta_2 = (-0.5, 0.5)$. Then
# $\partial L / \partial W_2 = \begin{pmatrix} -1 & 1 \\ 0 & 0 \end{pmatrix}$. Back through $W_2$
# comes $(0, -1.5)$, but the second hidden neuron was off, so $\delta_1 = (0, 0)$: this sample
# teaches the first layer nothing.


# %%
def mlp_backprop(layers: Layers, x: np.ndarray, labels: np.ndarray) -> tuple[float, Layers]:
    """The mean softmax cross-entropy of `mlp_forward`'s network, and its gradients.

    layers: one or more (w, b) pairs. x: (N, in). labels: (N,) integer classes.
    Returns (loss, [(dw, db), ...]), first layer first, each gradient shaped like its parameter.
    All are right to a relative 1e-5 (absolute 1e-6), also when all the logits are near 1000.
    Leave the arguments unchanged, the list included.
    Use a formula: finite differences earn at most half of the points.

    >>> first = (np.array([[1.0, -1.0]]), np.zeros(2))
    >>> second = (np.array([[1.0, 1.0], [3.0, 0.0]]), np.zeros(2))
    >>> loss, grads = mlp_backprop([first, second], np.array([[2.0]]), np.array([0]))
    >>> print(f"{loss:.3f}", grads[1][0][0], grads[1][1])
    0.693 [-1.  1.] [-0.5  0.5]
    """
    ### BEGIN SOLUTION
    inputs = [x]  # inputs[k] is what layer k reads
    for w, b in layers[:-1]:
        inputs.append(relu(dense_forward(inputs[-1], w, b)))
    loss, dz = softmax_cross_entropy(dense_forward(inputs[-1], *layers[-1]), labels)

    last_first = []
    for k in reversed(range(len(layers))):
        da, dw, db = dense_backward(dz, inputs[k], layers[k][0])
        last_first.append((dw, db))
        if k > 0:
            dz = relu_backward(da, inputs[k])  # a ReLU's output is positive where its input was
    return loss, last_first[::-1]
    ### END SOLUTION


# %% [markdown]
# ## What a network can represent
#
# The hidden neuron $\max(0, x - K)$ is the payoff of a call option with strike $K$. A portfolio of
# calls has a payoff made of straight pieces, with a kink at each strike, and with enough strikes it
# follows any continuous curve as closely as you wish. A network with one hidden layer is such a
# portfolio: the hidden biases set the strikes, and the output weights are the positions.
#
# This is the **universal approximation theorem**, and it holds for any number of inputs: on a
# bounded region, one wide enough hidden layer comes as close as you like to any continuous
# function. The lab builds the weights directly, with no training.


# %%
def lab_universal_approximation(quick: bool = False) -> None:
    """Follow a curve with one hidden layer of 3, 8 and 30 ReLUs."""

    def curve(x: np.ndarray) -> np.ndarray:
        return np.sin(2 * x) + 0.4 * x

    grid = np.linspace(0, 6, 400)
    axes = panels(3, size=3.0, sharey=True)
    for ax, width in zip(axes, (3, 8, 30), strict=True):
        knots = np.linspace(0, 6, width + 1)
        slopes = np.diff(curve(knots)) / np.diff(knots)
        positions = np.diff(slopes, prepend=0)  # each neuron adds the change of slope at its kink
        network = [(np.ones((1, width)), -knots[:-1]), (positions[:, None], curve(knots[:1]))]
        fitted = mlp_forward(network, grid[:, None])[:, 0]
        ax.plot(grid, curve(grid), "--", color="0.4", label="target")
        ax.plot(grid, fitted, label="network")
        worst = np.abs(fitted - curve(grid)).max()
        ax.set(title=f"{width} neurons: off by up to {worst:.2f}", xlabel="x")
    axes[0].legend()


if __name__ == "__main__":
    show(lab_universal_approximation)

# %% [markdown]
# Each neuron adds one kink, and the error falls quickly as they multiply. But the theorem only says
# that good weights *exist*. It does not say that training finds them, or that the number of neurons
# is affordable.
#
# ## Deep against wide
#
# In one wide layer every neuron works on the raw inputs and adds one kink. In a deep network each
# layer bends what the layer before has already bent, so the number of straight pieces can
# *multiply* from layer to layer, and later layers reuse what earlier ones have found.
#
# A fair comparison gives both the same budget. A layer has $(\text{in} + 1) \times \text{out}$
# parameters, so the wide network 2-74-2 has $222 + 150 = 372$, and the deep network 2-12-12-12-2
# has $36 + 156 + 156 + 26 = 374$. The lab trains both on two spirals with your gradients, by moving
# every parameter a little against its gradient again and again. Units 5 and 6 explain the steps and
# the starting weights.


# %%
def lab_deep_against_wide(quick: bool = False) -> None:
    """Train a wide and a deep network of the same size to tell two spirals apart."""
    rng = np.random.default_rng(0)
    arms = np.arange(300) % 2
    radius = rng.uniform(0.15, 2, len(arms))
    angle = 5 * radius + np.pi * arms + rng.normal(0, 0.15, len(arms))
    points = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    grid = np.stack(np.meshgrid(*[np.linspace(-2.2, 2.2, 120)] * 2), axis=-1)

    *maps, curves = panels(3, size=3.2)
    for ax, sizes in zip(maps, [(2, 74, 2), (2, 12, 12, 12, 2)], strict=True):
        network = [
            (rng.normal(0, (2 / m) ** 0.5, (m, n)), rng.normal(0, 0.3, n))
            for m, n in pairwise(sizes)
        ]
        history = []
        for _ in range(100 if quick else 5000):
            value, gradients = mlp_backprop(network, points, arms)
            history.append(value)
            pairs = zip(network, gradients, strict=True)
            network = [(w - 0.05 * dw, b - 0.05 * db) for (w, b), (dw, db) in pairs]

        name = "-".join(map(str, sizes))
        verdicts = mlp_forward(network, grid.reshape(-1, 2)).argmax(axis=1).reshape(120, 120)
        ax.contourf(*grid.transpose(2, 0, 1), verdicts, [-1, 0.5, 2], colors=SERIES, alpha=0.2)
        ax.scatter(*points.T, s=8, color=np.take(SERIES, arms))
        count = sum(w.size + b.size for w, b in network)
        ax.set(title=f"{name}: {count} parameters", aspect="equal")
        curves.plot(history, label=name, color="0.6" if len(network) == 2 else "black")
    curves.set(title="Training loss", xlabel="step", ylim=(0, 0.8))
    curves.legend()


if __name__ == "__main__":
    show(lab_deep_against_wide)

# %% [markdown]
# Both networks can represent the spirals, but the deep one finds them much sooner: its loss after
# 1,000 steps is about what the wide one reaches after 5,000. Depth does not win on every problem,
# and it has a price: the gradient must survive the trip through many layers. The next two units
# deal with that.
