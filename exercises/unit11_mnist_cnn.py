# %% [markdown]
# # Unit 11: MNIST with a CNN
#
# You have written every layer that a convolutional network needs. In this unit you join them and
# train the result on all 60,000 MNIST digits. The dense network of unit 10 misreads two or three
# digits in a hundred. This one, with far fewer weights, can misread just one.
#
# One thing stands in the way. A convolution written as loops is right, but one pass over MNIST (an
# *epoch*) would take it many minutes or even hours. The same arithmetic, handed to NumPy in large
# pieces, takes seconds. So we first make the layers fast, and then build the network.
#
# The network earns three separate marks: it is **right** (`cnn_loss_and_grads`), it is **fast**
# (`cnn_speed`), and it **learns** (`train_cnn`).

# %%
import time
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from course_data import load_mnist
from lab_tools import ACTIVATION, WEIGHT, panels, show
from unit02_activations import relu
from unit03_losses import softmax_cross_entropy
from unit04_backprop import dense_backward, dense_forward, relu_backward
from unit05_optimisation import adam_step, minibatches
from unit07_regularisation import dropout_mask
from unit08_convolution import conv2d_backward, conv2d_forward
from unit09_pooling import flatten, max_pool_backward, max_pool_forward

Params = dict[str, np.ndarray]

# %% [markdown]
# ## Windows as rows
#
# Every trip round a Python loop costs about a microsecond of bookkeeping, and more when it calls
# NumPy. In that time a matrix product does tens of thousands of multiplications. It is like a
# broker's fixed fee per order: ruinous if you buy one share at a time, negligible on a block.
# *Vectorising* means placing a few large orders.
#
# One output of a convolution is a window times a filter, summed. Write the window's numbers in a
# row and the filter's in a column, in the same order, and that is a dot product. Stack *all* the
# windows as the rows of one table, and all the dot products become a single matrix product. The
# function that builds the table is traditionally called *im2col*, "image to columns".
#
# In this unit the stride is 1 and there is no padding, so an $H \times W$ image has
# $OH \times OW$ windows of size $KH \times KW$, with $OH = H - KH + 1$ and $OW = W - KW + 1$.
#
# **Worked example.** A 3x3 image has four 2x2 windows. Reading them left to right, top to bottom:
#
# $$x = \begin{pmatrix} 1&2&3 \\ 4&5&6 \\ 7&8&9 \end{pmatrix} \quad\longrightarrow\quad
# X = \begin{pmatrix} 1&2&4&5 \\ 2&3&5&6 \\ 4&5&7&8 \\ 5&6&8&9 \end{pmatrix}$$
#
# With several channels, a row holds the window of channel 0, then that of channel 1, and so on.
# With several images, all the rows of image 0 come first.
#
# There are two quick ways to build $X$:
#
# - Look at its *columns*. The first, 1 2 4 5, is the top left 2x2 block of $x$, and the second is
#   that block moved one step to the right. Each position in the filter gives one slice of $x$, for
#   all images and channels at once. A loop over 25 filter positions costs next to nothing.
# - `sliding_window_view(a, window_shape, axis)` shows every window without copying anything. On
#   the two image axes it gives the shape `(N, C, OH, OW, KH, KW)`.
#
# Either way, you end with six axes to merge into two. **`reshape` never reorders numbers**: it
# reads them off, last axis fastest, and starts a new row when one is full. So first `transpose`
# the axes into the order in which you want them read, and only then `reshape`. For example,
# `a.transpose(2, 0, 1)` turns the shape `(A, B, C)` into `(C, A, B)`. Skipping that step gives
# the right shape filled with the wrong numbers, and no error message.


# %%
def im2col(x: np.ndarray, kh: int, kw: int) -> np.ndarray:
    """Lay out every kh x kw window of the images x as one row (stride 1, no padding).

    x: (N, C, H, W), float32 or float64. Returns (N * OH * OW, C * kh * kw).
    Rows are ordered by image, then window row, then window column. Within a row, values are
    ordered by channel, then row in the window, then column in the window.
    Neither images nor windows need be square. Leave x unchanged.

    >>> im2col(np.array([[[[1.0, 2, 3], [4, 5, 6]]]]), 2, 2)
    array([[1., 2., 4., 5.],
           [2., 3., 5., 6.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Rows back to images
#
# The backward pass will give us a gradient for every entry of the table $X$. We want one for every
# pixel of $x$. A pixel was copied into each window that covers it, so it affects the loss through
# each copy, and the chain rule *adds* those effects:
#
# $$\frac{\partial L}{\partial x_\text{pixel}} = \sum_{\text{copies of the pixel}}
# \frac{\partial L}{\partial X_\text{copy}}$$
#
# So *col2im* is not the inverse of im2col. It is its backward pass.
#
# **Worked example.** Let every entry of the 4x4 table above have the gradient 1. The 5 appears
# four times in the table, the 2 twice and the 1 once, so the image's gradient is
#
# $$\begin{pmatrix} 1&2&1 \\ 2&4&2 \\ 1&2&1 \end{pmatrix}$$
#
# To do this quickly, split the table back into its six axes and start from an image of zeros. Loop
# over the positions in the *filter*, not over the windows. For one position, the entries of all
# the windows belong to one $OH \times OW$ block of the image, and can be added to it in one go.


# %%
def col2im(cols: np.ndarray, shape: tuple[int, ...], kh: int, kw: int) -> np.ndarray:
    """Add every entry of cols to the pixel that im2col would have copied it from.

    cols: (N * OH * OW, C * kh * kw), ordered as by im2col. shape: the images' (N, C, H, W).
    Returns an array of that shape. Neither images nor windows need be square.
    Leave cols unchanged. For speed, give the result the dtype of cols (this is not judged).

    >>> col2im(np.array([[1.0, 2], [10, 20]]), (1, 1, 1, 3), 1, 2)
    array([[[[ 1., 12., 20.]]]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Convolution as a matrix product
#
# Flatten each of the $F$ filters in the order of a row of $X$, and make it one column of a matrix
# $\tilde W$ of shape $(C \cdot KH \cdot KW,\ F)$. Then
#
# $$Z = X \tilde W + b$$
#
# This is the dense layer of unit 4, with windows as its samples. $Z$ has a row for each window
# and a column for each filter, so its numbers lie in the order `(N, OH, OW, F)`. The next layer
# expects `(N, F, OH, OW)`: split the rows first, then move the filter axis.
#
# **Worked example.** The filter $\begin{pmatrix} 1&0 \\ 0&2 \end{pmatrix}$ becomes the column
# $(1, 0, 0, 2)$. The table $X$ above times this column is $(11, 14, 20, 23)$, which folds into
# the feature map $\begin{pmatrix} 11&14 \\ 20&23 \end{pmatrix}$.


# %%
def fast_conv_forward(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The convolution of unit 8 at stride 1 without padding, as one matrix product.

    x: (N, C, H, W). w: (F, C, KH, KW). b: (F,). Returns (N, F, OH, OW).
    Neither images nor filters need be square. Leave the arguments unchanged.
    Values are judged here, to 1e-4. Speed is judged by cnn_speed.

    >>> x = np.arange(1.0, 10).reshape(1, 1, 3, 3)
    >>> fast_conv_forward(x, np.array([[[[1.0, 0], [0, 2]]]]), np.zeros(1))
    array([[[[11., 14.],
             [20., 23.]]]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## The convolution's backward pass
#
# The forward pass had three steps: make the table, apply a dense layer, fold the result into
# feature maps. Go back through them in reverse.
#
# 1. Unfold `dout` into a matrix $D$ that is laid out like $Z$: a row per window, a column per
#    filter.
# 2. Use the dense layer's gradients, which you already know:
#    $$\frac{\partial L}{\partial \tilde W} = X^\top D, \qquad
#    \frac{\partial L}{\partial b} = \text{the column sums of } D, \qquad
#    \frac{\partial L}{\partial X} = D \tilde W^\top$$
# 3. Turn each column of $\partial L / \partial \tilde W$ back into a filter, and
#    $\partial L / \partial X$ into images with col2im.
#
# **Worked example.** With the image and filter above and `dout` all ones, $D$ is a column of four
# ones. $X^\top D$ sums each column of $X$, giving $(12, 16, 24, 28)$, and the bias gets 4. Every
# row of $D \tilde W^\top$ is $(1, 0, 0, 2)$, and col2im adds these up to
#
# $$\frac{\partial L}{\partial x} = \begin{pmatrix} 1&1&0 \\ 1&3&2 \\ 0&2&2 \end{pmatrix}$$


# %%
def fast_conv_backward(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dx, dw, db) of fast_conv_forward, given dout of shape (N, F, OH, OW).

    dx has the shape of x, dw that of w, and db is (F,). Do not divide by N: the loss has done so.
    Neither images nor filters need be square. Leave the arguments unchanged.
    Values are judged here, to 1e-4. Speed is judged by cnn_speed.
    Use a formula: finite differences earn at most half of the points.

    >>> x = np.arange(1.0, 10).reshape(1, 1, 3, 3)
    >>> dx, dw, db = fast_conv_backward(np.ones((1, 1, 2, 2)), x, np.array([[[[1.0, 0], [0, 2]]]]))
    >>> dx[0, 0, 1], dw.ravel(), db
    (array([1., 3., 2.]), array([12., 16., 24., 28.]), array([4.]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Pooling without loops
#
# Our network pools 2x2 windows at stride 2, so each pixel lies in exactly one window. The slice
# `x[:, :, 0::2, 0::2]` takes every second row and column: it holds the top left corner of *every*
# window. Three more slices hold the other corners. The pooled image is the element-wise maximum
# of these four arrays, and `np.maximum` compares two arrays at a time.
#
# **Worked example.** For the image on the left, the four slices are:
#
# $$\begin{pmatrix} 1&1&2&4 \\ 5&6&7&8 \\ 3&2&1&0 \\ 1&2&3&4 \end{pmatrix} \quad\longrightarrow\quad
# \begin{pmatrix} 1&2 \\ 3&1 \end{pmatrix} \begin{pmatrix} 1&4 \\ 2&0 \end{pmatrix}
# \begin{pmatrix} 5&7 \\ 1&3 \end{pmatrix} \begin{pmatrix} 6&8 \\ 2&4 \end{pmatrix}$$
#
# Their element-wise maximum is $\begin{pmatrix} 6&8 \\ 3&4 \end{pmatrix}$.


# %%
def fast_pool_forward(x: np.ndarray) -> np.ndarray:
    """The maximum of each 2x2 window at stride 2, without a loop over the windows.

    x: (N, C, H, W) with H and W even, not always equal. Values may be negative.
    Returns (N, C, H / 2, W / 2). Leave x unchanged. Speed is judged by cnn_speed.

    >>> fast_pool_forward(np.array([[[[1.0, 1, 2, 4], [5, 6, 7, 8]]]]))
    array([[[[6., 8.]]]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## The pool's backward pass
#
# Only a window's winner reached the output, so it gets the window's gradient and the rest get 0.
# Comparing a corner's slice with the pooled image gives an array of True and False that marks the
# windows which this corner won. Multiplying by it keeps the gradient there and zeroes it elsewhere.
#
# Mind the ties. A digit's background is flat, so many windows hold four equal values. Raise all
# four by 0.01 and the maximum rises by 0.01, not 0.04. Their gradients must therefore add up to
# the window's gradient. Either keep track of which windows have already found their winner, or
# divide by the number of winners. To count them, start from integers: between two arrays of True
# and False, `+` means "or", and never gives more than True.
#
# **Worked example.** The window $\begin{pmatrix} 7&2 \\ 7&1 \end{pmatrix}$ receives the gradient
# 6. Both $\begin{pmatrix} 6&0 \\ 0&0 \end{pmatrix}$ and $\begin{pmatrix} 3&0 \\ 3&0 \end{pmatrix}$
# are right. Giving 6 to each 7 is not.


# %%
def fast_pool_backward(dout: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The gradient dx of fast_pool_forward, without a loop over the windows.

    dout: (N, C, H / 2, W / 2). x: (N, C, H, W) with H and W even. Returns the shape of x.
    Where a window's maxima tie, give its gradient to any one of them, or split it equally.
    Leave the arguments unchanged. Speed is judged by cnn_speed.
    Use a formula: finite differences earn at most half of the points.

    >>> fast_pool_backward(np.array([[[[5.0]]]]), np.array([[[[1.0, 9], [3, 2]]]]))
    array([[[[0., 5.],
             [0., 0.]]]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ### Lab: loops against vectorised code
#
# This times your layers from units 8 and 9 beside the new ones, at the sizes that the network
# uses, and scales the times up to one epoch.


# %%
def lab_loops_against_vectorised(quick: bool = False) -> None:
    """Time each layer of units 8 and 9 against this unit's, and draw the seconds per epoch."""
    rng = np.random.default_rng(0)

    def epoch_seconds(layer: Callable[..., object], *shapes: tuple[int, ...]) -> float:
        """A size of 0 stands for the batch. A slow layer is timed on fewer images."""
        times = []
        for n in (1, 2) if quick else (1, 8, 64, 64):
            args = [rng.random([size or n for size in shape], np.float32) for shape in shapes]
            start = time.perf_counter()
            layer(*args)
            elapsed = time.perf_counter() - start
            times.append(elapsed * 60_000 / n)
            if elapsed > 0.1:
                break
        return min(times)

    def time_layers(*layers: Callable[..., object]) -> dict[str, float]:
        conv, conv_back, pool, pool_back = layers
        times = {}
        for stage, (c, f, side, out) in enumerate([(1, 8, 28, 24), (8, 16, 12, 8)], start=1):
            x, w, z = (0, c, side, side), (f, c, 5, 5), (0, f, out, out)
            times[f"conv {stage} forward"] = epoch_seconds(conv, x, w, (f,))
            times[f"conv {stage} backward"] = epoch_seconds(conv_back, z, x, w)
            times[f"pool {stage} forward"] = epoch_seconds(pool, z)
            times[f"pool {stage} backward"] = epoch_seconds(
                pool_back, (0, f, out // 2, out // 2), z
            )
        return times

    old = (conv2d_forward, conv2d_backward, max_pool_forward, max_pool_backward)
    new = (fast_conv_forward, fast_conv_backward, fast_pool_forward, fast_pool_backward)
    ax = panels(size=5)
    for shift, name, layers in [(-0.2, "units 8 and 9", old), (0.2, "this unit", new)]:
        times = time_layers(*layers)
        label = f"{name}: {sum(times.values()):,.0f} s in all"
        ax.barh(np.arange(len(times)) + shift, list(times.values()), 0.4, label=label)
    ax.set_yticks(range(len(times)), list(times))
    ax.invert_yaxis()
    ax.set(xscale="log", xlabel="seconds per epoch (log scale)")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)


if __name__ == "__main__":
    show(lab_loops_against_vectorised)

# %% [markdown]
# Each labelled step on the axis is a factor of ten. If your earlier layers loop over every image,
# filter and pixel, the gap is a factor of a hundred or more. If they loop only over the windows,
# it is much smaller, and the second convolution, with just 64 windows, may gain nothing.
# Pooling, which multiplies nothing, is slow in loops too: the cost is the number of trips, not the
# arithmetic. Your longest new bar is the place to save more time.
#
# ## The network
#
# Two rounds of convolution, ReLU and pooling turn the image into 256 features. A small dense
# network turns those into ten scores.
#
# | Step | Parameters | Shape afterwards |
# |---|---|---|
# | the images | | `(N, 1, 28, 28)` |
# | convolution, 8 filters of 5x5, then ReLU | `conv1_w`, `conv1_b` | `(N, 8, 24, 24)` |
# | pool | | `(N, 8, 12, 12)` |
# | convolution, 16 filters of 5x5, then ReLU | `conv2_w`, `conv2_b` | `(N, 16, 8, 8)` |
# | pool | | `(N, 16, 4, 4)` |
# | flatten, as in unit 9 | | `(N, 256)` |
# | dense, then ReLU | `fc1_w`, `fc1_b` | `(N, 128)` |
# | dropout at the rate 0.2, in training only | | `(N, 128)` |
# | dense | `fc2_w`, `fc2_b` | `(N, 10)` |
#
# **Worked example.** A 5x5 filter fits $28 - 5 + 1 = 24$ times across the image, and pooling
# halves that to 12. The second round gives $12 - 5 + 1 = 8$, then 4. With 16 filters that makes
# $16 \cdot 4 \cdot 4 = 256$ features. "fc" stands for *fully connected*, another name for dense.
#
# The eight parameter arrays live in one dictionary. `init_cnn` is given: it makes that dictionary
# with the He initialisation of unit 6. It uses `float32`, whose seven digits are plenty for
# learning, and which is up to twice as fast as `float64`.


# %%
def init_cnn(rng: np.random.Generator) -> Params:
    """Starting parameters for the network: random weights and zero biases, all float32."""
    params = {}
    for layer, shape, outputs, spread in [
        ("conv1", (8, 1, 5, 5), 8, 0.283),
        ("conv2", (16, 8, 5, 5), 16, 0.1),
        ("fc1", (256, 128), 128, 0.088),
        ("fc2", (128, 10), 10, 0.125),
    ]:
        params[f"{layer}_w"] = rng.normal(0, spread, shape).astype(np.float32)
        params[f"{layer}_b"] = np.zeros(outputs, np.float32)
    return params


# %%
def cnn_logits(params: Params, x: np.ndarray) -> np.ndarray:
    """The network's ten scores for each image: the table above, without dropout or softmax.

    params: keyed and shaped as by init_cnn. x: (N, 1, 28, 28). Returns (N, 10), judged to 1e-3.
    Leave the arguments unchanged.

    >>> cnn_logits(init_cnn(np.random.default_rng(0)), np.ones((3, 1, 28, 28), np.float32)).shape
    (3, 10)
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Backpropagation through the network
#
# Nothing here is new: it is unit 4's procedure on a longer chain. Run the table from top to
# bottom, and **keep every intermediate array** under a name of its own. Get the loss and the
# gradient of the logits from `softmax_cross_entropy`. Then walk up the table. Each backward
# function takes the gradient from the step below it, and *the input that its forward step saw*.
#
# Two steps have no backward function, because they need so little:
#
# - **Dropout** multiplies the hidden layer by a mask, $h = a \odot m$. So
#   $\partial L / \partial a = \partial L / \partial h \odot m$, with the same mask. The caller
#   draws the mask and passes it in. Its entries are already scaled: 0 or $1 / 0.8 = 1.25$.
# - **Flatten** only changes the shape, so its backward step changes the shape back.
#
# **Worked example.** A gradient always has the shape of the array that it belongs to. For a batch
# of 64, the gradient that travels up the table has these shapes:
#
# | After going back through | Shape | Gradients collected |
# |---|---|---|
# | the loss | `(64, 10)` | |
# | dense, dropout and ReLU | `(64, 128)` | `fc2_w`, `fc2_b` |
# | dense | `(64, 256)` | `fc1_w`, `fc1_b` |
# | flatten | `(64, 16, 4, 4)` | |
# | pool and ReLU | `(64, 16, 8, 8)` | |
# | convolution | `(64, 8, 12, 12)` | `conv2_w`, `conv2_b` |
# | pool and ReLU | `(64, 8, 24, 24)` | |
# | convolution | not needed | `conv1_w`, `conv1_b` |
#
# When a check fails, find the first gradient in this table that is wrong. The mistake lies just
# before it, and everything after it is wrong only as a consequence.


# %%
def cnn_loss_and_grads(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """The mean softmax cross-entropy of the network on one batch, and its gradients.

    params: keyed and shaped as by init_cnn. x: (N, 1, 28, 28). labels: (N,) integers.
    mask: (N, 128), with entries 0 or 1.25. It multiplies the hidden layer after its ReLU.
    Returns (loss, grads), where grads has the keys and shapes of params.
    The arguments are float32; results may be float32 or float64, and are judged to 1e-3.
    Leave the arguments unchanged. The same function is timed for cnn_speed: see "The time budget".

    >>> zeros = {key: 0 * value for key, value in init_cnn(np.random.default_rng(0)).items()}
    >>> x, mask = np.ones((1, 1, 28, 28), np.float32), np.full((1, 128), 1.25, np.float32)
    >>> loss, grads = cnn_loss_and_grads(zeros, x, np.array([1]), mask)
    >>> print(f"{loss:.3f} {grads['fc2_b'][0]:.1f} {grads['fc2_b'][1]:.1f}")  # ten equal guesses
    2.303 0.1 -0.9
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## The time budget
#
# `cnn_speed` has no function of its own. The grader sends batches of 64 digits through your
# `cnn_loss_and_grads`, checks the results, and scales the processor time on one core up to the 938
# batches of an epoch.
#
# The *budget* is twice the time of an ordinary im2col solution, like the one that you have just
# written. Within the budget you earn full marks, and within twice the budget half. The grader
# times a fixed workload alongside yours and sets the budget from that, so a slow or busy computer
# costs you nothing. On your own computer the result is an estimate of the graded one.
#
# **Worked example.** A batch that takes 10 ms makes $938 \cdot 0.010 = 9.4$ seconds per epoch. If
# the budget on that computer is 18 s, this earns full marks. 30 s earns half, and 40 s nothing.
#
# If you are over, the report names your slowest function. Look there for:
#
# - a loop over images, channels or windows, or a call to a layer of unit 8 or 9;
# - `float64` creeping in. `np.zeros(shape)` is `float64` unless you pass a `dtype`, and so is
#   everything that is later computed from it. Look in your earlier units too: a `float64` result
#   from `one_hot`, or an array of integers from `relu_grad`, can convert the whole backward pass.
#
# ## Training the network
#
# The training loop is that of unit 10, with Adam from unit 5 and dropout from unit 7. For each
# shuffled mini-batch:
#
# 1. Draw a new dropout mask with one row per image. The last batch is shorter than the others.
# 2. Compute the gradients.
# 3. Count the step, and give each of the eight arrays its Adam update. Every array has an $m$ and
#    a $v$ of its own, which start at zero and are carried from step to step.
#
# One epoch at batch size 64, with the learning rate 0.001, $\beta_1 = 0.9$, $\beta_2 = 0.999$ and
# $\epsilon = 10^{-8}$, usually gives 97.5% to 98%. A *schedule* does better in the same time: raise
# the rate from 0 to about 0.005 over the first tenth of the steps, then lower it steadily to 0.
# Large steps cover ground early, and small ones settle into the minimum.
#
# **Worked example.** Ten equal guesses have the loss $\ln 10 = 2.30$, and random weights start
# near there or a little above. After 100 batches the loss should be below 0.5. If it stays put,
# the updates are being lost. If it grows, look at their sign and at the learning rate. Try your
# loop on `load_mnist("train", 6400)` before you spend time on all the images.
#
# `dropout_mask` may hand you `float64`. Convert the mask with `.astype(np.float32)`, or it will
# turn the whole backward pass into `float64`.


# %%
def train_cnn(
    params: Params,
    images: np.ndarray,
    labels: np.ndarray,
    rng: np.random.Generator,
    epochs: int = 1,
) -> Params:
    """Train the network, starting from params, and return the trained parameters.

    images: (N, 1, 28, 28), float32 in [0, 1]. labels: (N,) integers. Take randomness from rng.
    Returns a dictionary with the keys and shapes of params. Leave the arguments unchanged (here
    that is not judged).
    The optimiser, batch size and default number of epochs are yours to choose.

    The grader passes the first four arguments, with all 60,000 training images. The mark is earned
    if the result labels at least 97% of the 10,000 test images correctly, and the call takes no
    longer than two epochs at the budget of cnn_speed. It first tries 1,024 images, and stops there
    if all 60,000 would take over twice the limit.
    The grader renumbers the classes, and the result must come from training params itself.

    >>> rng = np.random.default_rng(0)
    >>> train_cnn(init_cnn(rng), *load_mnist("train", 100), rng)["conv1_w"].shape
    (8, 1, 5, 5)
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ### Lab: what the filters learn
#
# This trains your network on a third of MNIST, and shows the first layer's filters before and
# after, with what each of them makes of one digit.


# %%
def lab_learned_filters(quick: bool = False) -> None:
    """Draw the first layer's filters before and after training, and their response to a digit."""
    rng = np.random.default_rng(0)
    start = init_cnn(rng)
    end = train_cnn(start, *load_mnist("train", 640 if quick else 20_000), rng)
    digits, truth = load_mnist("test", 100 if quick else 1000)
    right = np.mean(cnn_logits(end, digits).argmax(axis=1) == truth)
    responses = relu(fast_conv_forward(digits[:1], end["conv1_w"], end["conv1_b"]))[0]

    axes = panels(columns=8, rows=4, size=1.1, subplot_kw={"xticks": [], "yticks": []})
    before, after = start["conv1_w"][:, 0], end["conv1_w"][:, 0]
    for row, name, pictures, colours in [
        (axes[0], "before", before, "PuOr_r"),
        (axes[1], "after", after, "PuOr_r"),
        (axes[2], "change", after - before, "PuOr_r"),
        (axes[3], "response", responses, "Blues"),
    ]:
        for ax, picture in zip(row, pictures, strict=True):
            limit = np.abs(picture).max() + 1e-9
            ax.imshow(picture, colours, vmin=-limit if pictures.min() < 0 else 0, vmax=limit)
            ax.spines[:].set_visible(False)
        row[0].set_ylabel(name)
    axes[0, 0].figure.suptitle(f"The first layer's filters ({right:.1%} of test digits right)")


if __name__ == "__main__":
    show(lab_learned_filters)

# %% [markdown]
# Orange weights are positive and purple ones negative; each picture has its own scale. After so
# little training the filters still resemble their random start, but the *change* is not random: it
# forms patches and bands. A filter with an orange band beside a purple one responds to an edge in
# that direction. In the last row, some filters pick out the bar of the 7 and others its slanted
# stroke. Nobody asked for edge detectors. They are what lowered the loss.
#
# ## Going faster
#
# You need none of this for the marks. It makes the same network several times faster, still in
# plain NumPy. An ordinary solution spends little of its time multiplying, and most of it moving
# numbers about. So move fewer, and in longer runs.
#
# - **Skip what nobody uses.** The first convolution's `dx` is the gradient of the images, which we
#   do not train. And the backward pass can reuse the forward pass's table.
# - **Pool first.** Adding a bias and applying ReLU never change which value is the largest. Done
#   after the pool, they give the same result from a quarter of the numbers.
# - **Put the batch last.** NumPy is quickest along the last axis. With images stored as
#   `(H, W, C, N)`, every copy and comparison handles at least 64 neighbouring numbers at a time,
#   where im2col handles 5.
# - **Copy 5 times, not 25.** In that layout, copy only the vertical strips of five pixels. A window
#   is then five strips that already lie side by side in memory, and `@` can read it in place: given
#   more than two axes, it does one small matrix product for each position.
# - **Remember the winners.** Pool in two knockout rounds, top against bottom and left against
#   right, and keep who won. The backward pass then needs no search, and ties settle themselves.
# - **One Adam step, not eight.** Keep the eight arrays as views of one long vector.
#
# Time each change by itself, and keep the plain version to check the results against. The
# optional lesson `solutions/fast_cnn.py` does just that. It holds this unit's answers, so it is
# not in the learner kit: ask for it once you have handed in.
#
# ## Choosing an architecture
#
# Most convolutional networks follow a few habits, and the next picture shows the reasons.
#
# - **Small filters, 3x3 or 5x5.** Two 3x3 layers in a row see a 5x5 patch, with $2 \cdot 9 = 18$
#   weights per pair of channels in place of 25, and with an extra ReLU between them. Deep networks
#   therefore use 3x3 almost everywhere.
# - **Twice the filters after each pool.** Pooling leaves a quarter of the positions, which pays for
#   more kinds of feature. Early layers need a few kinds of edge; later ones, many kinds of shape.
# - **A small dense head, with dropout.** That is where most weights are, so that is where the
#   network overfits.
#
# ### Lab: where the weights are, and where the work is


# %%
def lab_weights_and_work(quick: bool = False) -> None:
    """Draw each layer's number of weights beside its number of multiplications."""
    params = init_cnn(np.random.default_rng(0))
    uses = {"conv1": 24 * 24, "conv2": 8 * 8, "fc1": 1, "fc2": 1}  # of each weight, per image
    weights = [params[f"{layer}_w"].size for layer in uses]
    work = [count * used for count, used in zip(weights, uses.values(), strict=True)]
    for ax, title, counts, colour in zip(
        panels(columns=2),
        ["weights", "multiplications per image"],
        [weights, work],
        [WEIGHT, ACTIVATION],
        strict=True,
    ):
        ax.bar_label(ax.bar(list(uses), counts, color=colour), fmt="{:,.0f}")
        ax.set(title=title, yticks=[])


if __name__ == "__main__":
    show(lab_weights_and_work)

# %% [markdown]
# The convolutions hold 9% of the weights and do 90% of the work, because each of their weights is
# used at every position. That is why we tuned them and left the dense layers alone.
#
# ## Beyond convolutional networks
#
# A convolution builds in two assumptions: nearby pixels belong together, and a pattern means the
# same wherever it appears. With little data, good assumptions are worth a lot. With a great deal
# of data, a model can learn such regularities for itself, and find better ones.
#
# Since about 2020, *transformers* have overtaken CNNs on many large image tasks, as they had
# already done for text. A vision transformer cuts the image into patches and lets each patch weigh
# up all the others, a step called *attention*. CNNs remain common where data or computing power is
# scarce, as on phones, and one-dimensional ones are used on time series such as order books.
#
# What you have written carries over. A transformer is made mostly of dense layers, softmax and
# dropout, and it is trained by backpropagation with Adam on a cross-entropy loss. Few people train
# one from scratch: they adapt one that is already trained, which is the subject of unit 12.
