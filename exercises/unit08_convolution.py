# %% [markdown]
# # Unit 8: Convolution
#
# So far an input was a row of numbers whose order meant nothing: shuffle the columns of a table of
# borrowers, and a dense network learns just as well. An image is different. Neighbouring pixels
# belong together, and an edge is an edge wherever it appears. A convolutional layer builds both
# facts into the network.
#
# In this unit you work out a layer's size, then write its forward and backward pass with plain
# loops. Speed does not matter yet: unit 11 makes the same layers fast.

# %%
import numpy as np

from course_data import load_mnist
from lab_tools import panels, show

# %% [markdown]
# ## Why a dense layer fails on images
#
# A colour photograph of 1000 by 1000 pixels holds three million numbers: a red, a green and a blue
# value for each pixel. A dense layer of 1000 neurons on top of it has **three billion** weights.
# They fill 12 GB as float32, and no ordinary data set is large enough to pin them down.
#
# The layer also wastes what it learns. A neuron that has found out how to detect an eye in the top
# left corner knows nothing about eyes in the centre, because those pixels have other weights.
#
# Two restrictions cure both problems:
#
# 1. **Look locally.** Each neuron sees only a small window of the image.
# 2. **Share the weights.** The neurons at all positions use the same weights.
#
# You know the idea from time series. A five-day moving average applies the same five weights to
# every five-day window of prices, whether the series is a month or a century long. A convolution is
# a moving weighted sum in two dimensions, and its weights are learned.
#
# ## Sliding a filter
#
# The shared weights form a small grid, the **filter** or **kernel**. Lay it on a window of the
# image, multiply entry by entry, and add up the products:
#
# $$\text{window } \begin{pmatrix} 1&1&1 \\ 0&1&1 \\ 0&0&1 \end{pmatrix}, \quad
#   \text{filter } \begin{pmatrix} 1&0&1 \\ 0&1&0 \\ 1&0&1 \end{pmatrix}: \quad
#   (1 + 0 + 1) + (0 + 1 + 0) + (0 + 0 + 1) = 4.$$
#
# With a bias added, this is the neuron of unit 1 on nine inputs. Its result is large where the
# window resembles the filter, here an X. Now move the filter along, and repeat. The grid of results
# is a **feature map**: it shows *where* the image contains the filter's pattern.
#
# $$\begin{pmatrix} 1&1&1&0 \\ 0&1&1&1 \\ 0&0&1&1 \\ 0&0&1&1 \end{pmatrix}
#   \quad\longrightarrow\quad \begin{pmatrix} 4&3 \\ 2&4 \end{pmatrix}$$
#
# Check the 3 yourself: its window is rows 0 to 2 and columns 1 to 3.
#
# Mathematicians turn the filter by 180 degrees before they slide it, and call our operation
# cross-correlation. Deep learning does **not** turn it: the weights are learned anyway.
#
# ## Stride, padding and output size
#
# The map above is smaller than its image, and the corner pixels took part in only one window. Two
# settings control this.
#
# - The **padding** $P$ is a frame of zeros, $P$ pixels wide, on all four sides of the image.
# - The **stride** $s$ is how many pixels the filter moves in one step, across and down. Stride 2
#   roughly halves the height and the width.
#
# How many windows fit along a side of $H$ pixels? Padded, the side is $H + 2P$ long. The first
# window covers $K$ pixels of it, which leaves $H + 2P - K$ pixels to move into. Each step uses up
# $s$ of them, and a step that would push the filter over the edge is not taken. Count the first
# window and the whole steps:
#
# $$H_\text{out} = \left\lfloor \frac{H + 2P - K}{s} \right\rfloor + 1.$$
#
# The brackets mean "round down". The width follows the same rule, with its own numbers.
#
# | $H$ | $K$ | $s$ | $P$ | windows start at | $H_\text{out}$ | |
# |---|---|---|---|---|---|---|
# | 7 | 3 | 1 | 0 | 0, 1, 2, 3, 4 | 5 | |
# | 7 | 3 | 1 | 1 | 0, 1, ..., 6 | 7 | at stride 1, $P = (K-1)/2$ keeps the size |
# | 7 | 3 | 2 | 0 | 0, 2, 4 | 3 | |
# | 7 | 3 | 3 | 0 | 0, 3 | 2 | the last pixel is never used |


# %%
def conv_output_size(size: int, kernel: int, stride: int = 1, pad: int = 0) -> int:
    """How many positions a filter takes along one side of an image.

    The side has `size` pixels, and `pad` zeros are added at each of its ends. The filter is
    `kernel` pixels long and moves `stride` pixels at a time. A window that does not fit completely
    is dropped; at least one fits. Return an `int`, so that it can be used in a shape.

    >>> conv_output_size(28, 5)
    24
    >>> conv_output_size(8, 3, stride=2, pad=1)
    4
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Channels and parameter sharing
#
# A colour image is a stack of three grids, its **channels**. A filter is small in height and width,
# but always reaches through *all* $C$ channels, with separate weights for each. It adds everything
# up to **one** number per position. So a 5x5 filter on a 32x32x3 image has
# $5 \cdot 5 \cdot 3 = 75$ weights and one bias.
#
# One filter finds one pattern, so a layer has several, $F$ in all. Their $F$ feature maps are the
# channels that the next layer sees. With filters of $K \times K$ pixels, a layer has
#
# $$F \, (C K^2 + 1)$$
#
# parameters. The size of the image does not appear: this is **parameter sharing**. Ten such filters
# turn the 32x32x3 image into ten maps of 28x28 with 760 parameters. A dense layer with as many
# outputs needs $(3072 + 1) \cdot 7840$, about 24 million.


# %%
def conv_param_count(in_channels: int, filters: int, kernel: int) -> int:
    """The number of weights and biases in a convolutional layer.

    The layer has `filters` filters of `kernel` by `kernel` pixels, each with one bias, and its
    input has `in_channels` channels.

    >>> conv_param_count(3, 1, 5)
    76
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## The convolution's forward pass
#
# A batch of images has four axes. Keep this table at hand:
#
# | Array | Shape | Axes |
# |---|---|---|
# | `x` | `(N, C, H, W)` | image, channel, row, column |
# | `w` | `(F, C, KH, KW)` | filter, channel, row, column |
# | `b` | `(F,)` | filter |
# | result | `(N, F, OH, OW)` | image, filter, output row, output column |
#
# Write $\tilde x$ for the padded images. Output position $(i, j)$ is reached after $i$ steps down
# and $j$ steps across, so its window **starts** at row $is$ and column $js$ of $\tilde x$:
#
# $$z_{n,f,i,j} = b_f + \sum_{c} \sum_{u} \sum_{v} \tilde x_{n,\,c,\,is+u,\,js+v} \; W_{f,c,u,v}.$$
#
# Here $u$ and $v$ run over the filter's rows and columns. The bias stands outside the sums: it is
# added once per output. An activation such as ReLU follows as a separate step.
#
# **Worked example.** Take the 4x4 image from above and the X filter, with $b = 10$, $P = 1$ and
# $s = 2$. Padded, the image is 6x6, and the output has $\lfloor 3/2 \rfloor + 1 = 2$ rows and
# columns. Output $(0, 1)$ takes rows 0 to 2 and columns 2 to 4 of the padded image:
#
# $$\text{window } \begin{pmatrix} 0&0&0 \\ 1&1&0 \\ 1&1&1 \end{pmatrix}, \quad
#   z_{0,1} = 10 + 3 = 13, \qquad z = \begin{pmatrix} 12&13 \\ 11&14 \end{pmatrix}.$$
#
# Two NumPy tools help. A slice such as `image[2:5, 0:3]` cuts out a window. `np.pad` adds zeros; it
# takes one pair `(before, after)` for each axis, so that `np.pad(table, ((0, 0), (1, 1)))` adds a
# column on each side and no rows.


# %%
def conv2d_forward(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, stride: int = 1, pad: int = 0
) -> np.ndarray:
    """Slide the filters `w` (F, C, KH, KW) over the images `x` (N, C, H, W); add `b` (F,).

    The images get `pad` >= 0 zeros on all four sides. Entry [n, f, i, j] of the result
    (N, F, OH, OW) is b[f] plus the sum, over all channels, of filter f times the window of padded
    image n that starts at row i * stride and column j * stride. The filter is not flipped.

    Neither images nor filters need be square. A window that does not fit completely is dropped.
    Loops are fine. Leave the arguments unchanged. Tolerance: relative 1e-5, absolute 1e-7.

    >>> x = np.array([[[[1.0, 1, 1], [0, 1, 1], [0, 0, 1]]]])
    >>> w = np.array([[[[1.0, 0, 1], [0, 1, 0], [1, 0, 1]]]])
    >>> conv2d_forward(x, w, np.zeros(1))
    array([[[[4.]]]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Feature maps
#
# What can nine weights detect? The lab slides four filters, chosen by us, over a handwritten digit.


# %%
def lab_feature_maps(quick: bool = False) -> None:
    """Draw four 3x3 filters and their feature maps, at stride 1 and stride 2."""
    kernels = {
        "vertical edges": [[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]],
        "horizontal edges": [[-1, -1, -1], [0, 0, 0], [1, 1, 1]],
        "diagonal strokes": [[-1, -1, 2], [-1, 2, -1], [2, -1, -1]],
        "blur": [[1, 1, 1], [1, 1, 1], [1, 1, 1]],
    }
    w = np.array(list(kernels.values()), dtype=float)[:, np.newaxis]
    digit, _ = load_mnist("test", 1)
    maps = {stride: conv2d_forward(digit, w, np.zeros(4), stride, 1)[0] for stride in (1, 2)}

    axes = panels(5, 3, size=1.9, subplot_kw={"xticks": [], "yticks": []})
    axes[0, 0].set_visible(False)
    for column, (name, kernel) in enumerate(kernels.items(), start=1):
        axes[0, column].imshow(kernel, cmap="PuOr_r", vmin=-4, vmax=4)
        axes[0, column].set_title(name)
        for (row, col), weight in np.ndenumerate(kernel):
            axes[0, column].text(col, row, weight, ha="center", va="center")
    for row, (stride, feature_maps) in enumerate(maps.items(), start=1):
        axes[row, 0].imshow(digit[0, 0], cmap="gray_r")
        axes[row, 0].set(title="input, 28x28", ylabel=f"stride {stride}")
        for ax, values in zip(axes[row, 1:], feature_maps, strict=True):
            limit = np.abs(values).max()
            ax.imshow(values, cmap="RdBu", vmin=-limit, vmax=limit)
            ax.set_title("map, {}x{}".format(*values.shape))


if __name__ == "__main__":
    show(lab_feature_maps)

# %% [markdown]
# Blue is positive and red negative. The first filter subtracts the left of its window from the
# right, so it is blue where ink begins and red where ink ends, and hardly notices the flat top of
# the 7. The second does the same from top to bottom. The third responds most along the slanting
# stroke. Stride 2 shows the same features with a quarter of the values.
#
# In a network nobody chooses the filters. They start random and are learned by gradient descent,
# for which we need their gradients.
#
# ## The convolution's backward pass
#
# The layer above hands us `dout`, which holds $\delta = \partial L / \partial z$ for every output.
# Look at just **one** output. It is a neuron: a bias plus a window times a filter. Its slope is 1
# with respect to the bias, the pixel with respect to a weight, and the weight with respect to a
# pixel. By the chain rule this one output contributes
#
# - $\delta$ to the gradient of its filter's bias,
# - $\delta$ times its window to the gradient of its filter,
# - $\delta$ times its filter to the gradient of the pixels in its window.
#
# A value that was used several times affects the loss along several paths, and the chain rule
# **adds** the paths. A filter is used at every position of every image:
#
# $$\frac{\partial L}{\partial b_f} = \sum_{n,i,j} \delta_{n,f,i,j}, \qquad
#   \frac{\partial L}{\partial W_{f,c,u,v}}
#   = \sum_{n,i,j} \delta_{n,f,i,j} \; \tilde x_{n,\,c,\,is+u,\,js+v}.$$
#
# A pixel is used by every filter, in every window that covers it:
#
# $$\frac{\partial L}{\partial \tilde x_{n,c,r,t}}
#   = \sum_f \; \sum_{is+u=r} \; \sum_{js+v=t} \delta_{n,f,i,j} \; W_{f,c,u,v}.$$
#
# You need not solve for those indices. Start from zeros, visit the same windows as in the forward
# pass, and add each output's three contributions where they belong. Nothing is divided by $N$: the
# loss is already a mean, so that factor is inside $\delta$.
#
# This gives the gradient of the *padded* images. The frame of zeros is not part of `x`, so cut it
# off at the end. Take care when there is no frame: `row[1:-1]` drops one entry at each end, but
# `row[0:-0]` is empty.
#
# **Worked example.** An image of one row, $x = (1, 2, 3)$, has two windows under the filter
# $W = (10, 20)$. Let $\delta = (1, 2)$.
#
# | Output | $\delta$ | window | adds to `db` | adds to `dw` | adds to `dx` |
# |---|---|---|---|---|---|
# | 0 | 1 | (1, 2) | 1 | (1, 2) | (10, 20, 0) |
# | 1 | 2 | (2, 3) | 2 | (4, 6) | (0, 20, 40) |
# | total | | | **3** | **(5, 8)** | **(10, 40, 40)** |
#
# The middle pixel lies in both windows, and collects from both. You can test your code on any other
# input with your own numerical gradient: `from unit04_backprop import numerical_gradient`.


# %%
def conv2d_backward(
    dout: np.ndarray, x: np.ndarray, w: np.ndarray, stride: int = 1, pad: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients (dx, dw, db) of the loss for `conv2d_forward(x, w, b, stride, pad)`.

    `dout` (N, F, OH, OW) is the gradient with respect to that call's result. `dx` has the shape of
    the unpadded `x` (N, C, H, W), `dw` that of `w` (F, C, KH, KW), and `db` is (F,). Contributions
    are summed, not averaged. A pixel that no window covers has gradient 0.

    Any `pad` >= 0 and `stride` >= 1 may occur, and neither images nor filters need be square.
    Loops are fine. Leave the arguments unchanged. Tolerance: relative 1e-5, absolute 1e-7.
    Use a formula: finite differences earn at most half of the points.

    >>> x, w = np.array([[[[1.0, 2, 3]]]]), np.array([[[[10.0, 20]]]])
    >>> conv2d_backward(np.array([[[[1.0, 2]]]]), x, w)
    (array([[[[10., 40., 40.]]]]), array([[[[5., 8.]]]]), array([3.]))
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## The receptive field
#
# If every neuron sees only 3x3 pixels, how can a network recognise a whole digit? By depth. A
# neuron in the second layer sees 3x3 neurons of the first, and each of those sees 3x3 pixels. The
# part of the image that can affect a neuron is its **receptive field**.
#
# At stride 1, each layer widens it by $K - 1$ pixels: 3, 5, 7, 9. A stride spreads the neurons out,
# so each later layer adds $K - 1$ times the product of the strides before it. With stride 2
# throughout, the width goes from 3 to $3 + 2 \cdot 2 = 7$, then to $7 + 2 \cdot 4 = 15$, and then
# to $15 + 2 \cdot 8 = 31$.
#
# Your backward pass can measure this. Send a gradient of 1 back from a single neuron: the pixels
# that receive some of it are that neuron's receptive field.


# %%
def lab_receptive_field(quick: bool = False) -> None:
    """Draw the pixels that affect one neuron, after one to four 3x3 layers."""
    w = np.ones((1, 1, 3, 3))
    axes = panels(4, 2, size=2.4, subplot_kw={"xticks": [], "yticks": []})
    for stride, row in zip((1, 2), axes, strict=True):
        activations = [np.zeros((1, 1, 33, 33))]
        for depth, ax in enumerate(row, start=1):
            activations.append(conv2d_forward(activations[-1], w, np.zeros(1), stride, 1))
            grad = np.zeros_like(activations[-1])
            middle = grad.shape[-1] // 2
            grad[0, 0, middle, middle] = 1
            for layer_input in reversed(activations[:-1]):
                grad = conv2d_backward(grad, layer_input, w, stride, 1)[0]
            influence = grad[0, 0] / grad.max()
            side = np.count_nonzero(influence.any(axis=0))
            ax.set_facecolor("0.93")
            ax.imshow(np.ma.masked_equal(influence, 0), cmap="RdPu", vmin=-0.4, vmax=1)
            ax.set_title(f"layer {depth}: {side}x{side} pixels")
        row[0].set_ylabel(f"stride {stride}")


if __name__ == "__main__":
    show(lab_receptive_field)

# %% [markdown]
# Each grey square is the same 33x33 image, and a darker pixel has more paths to the neuron. At
# stride 1 the field grows slowly. At stride 2 it doubles with each layer, and four layers see
# nearly everything. So early layers can only find edges, while later ones combine edges into
# strokes and strokes into digits. The next unit shows another way to shrink the maps, which needs
# no weights at all.

# %% [markdown]
# **Written question (small_filters), marked by staff.** Compare one layer of 5x5 filters with two
# layers of 3x3 filters. Every layer has stride 1, and $C$ channels both in and out. Show that both
# designs have the same receptive field, and count the weights of each, without the biases. Why must
# there be an activation between the two small layers if they are to do anything that the large one
# cannot?

# %% [markdown]
# **Your answer (small_filters):**
#
# YOUR ANSWER HERE
