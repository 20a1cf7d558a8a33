# %% [markdown]
# # Unit 9: Pooling
#
# A feature map says exactly where a pattern was found. To recognise a digit, "there is an edge
# near the top left" is enough, and the exact pixel is a distraction. Pooling keeps the strongest
# evidence in each neighbourhood and forgets the rest.
#
# You write max pooling, its backward pass, and the step that hands feature maps to a dense layer.
# With those you have every part of a convolutional network.

# %%
import numpy as np

from course_data import load_mnist
from lab_tools import panels, show
from unit08_convolution import conv2d_forward, conv_output_size

# %% [markdown]
# ## Max pooling
#
# Replace a year of daily prices by the weekly highs. The series is a fifth as long, and it is the
# same whether a peak came on Tuesday or on Wednesday. **Max pooling** does this to a feature map.
# It slides a window, as a convolution does, and keeps the largest value in it.
#
# The usual window is 2x2, and the usual stride is 2:
#
# $$\left(\begin{array}{cc|cc} 1&1&2&4 \\ 5&\mathbf 6&7&\mathbf 8 \\ \hline
#   \mathbf 3&2&1&0 \\ 1&2&3&\mathbf 4 \end{array}\right)
#   \quad\longrightarrow\quad \begin{pmatrix} 6&8 \\ 3&4 \end{pmatrix}$$
#
# Height and width are halved, so **a quarter of the values remain**. The next layer has a quarter
# of the work, and its filters span twice as much of the image. In general, for a window of
# $K \times K$ and stride $s$,
#
# $$\text{out}_{n,c,i,j} = \max_{0 \le u, v < K} \; x_{n,\,c,\,is+u,\,js+v}.$$
#
# Compare this with a convolution:
#
# - Pooling has no weights and no bias. There is nothing to learn.
# - Each channel is pooled **on its own**, so $C$ channels go in and $C$ come out.
# - The output size follows the rule of unit 8, without padding. A last window that does not fit is
#   dropped: a 5x5 map pooled 2x2 at stride 2 gives 2x2, and loses its last row and column.
#
# Size and stride are separate settings. The size says how far a window *reaches*, and the stride
# says where the next one *starts*. At stride 1 the windows above overlap, and the output is 3x3,
# with the first row $(6, 7, 8)$.


# %%
def max_pool_forward(x: np.ndarray, size: int = 2, stride: int = 2) -> np.ndarray:
    """The largest value in each `size` by `size` window of each channel of `x` (N, C, H, W).

    Entry [n, c, i, j] of the result (N, C, OH, OW) belongs to the window that starts at row
    i * stride and column j * stride. An incomplete last window is dropped. Windows may overlap or
    leave gaps, images need not be square, and values may be negative.

    Loops are fine. Leave `x` unchanged. Tolerance: relative 1e-5, absolute 1e-7.

    >>> x = np.array([[[[1.0, 1, 2, 4], [5, 6, 7, 8], [3, 2, 1, 0], [1, 2, 3, 4]]]])
    >>> max_pool_forward(x)[0, 0]
    array([[6., 8.],
           [3., 4.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## Robustness to small shifts
#
# Nobody writes a digit in exactly the same place twice. When the image moves by a pixel, so does
# its feature map, and a dense layer on top sees quite different inputs. But a maximum that moves
# *within* its window leaves the pooled value as it was.
#
# The lab finds the vertical edges of some digits, moves the digits to the right, and measures how
# much the maps change: the length of the difference, relative to the length of the unmoved map.


# %%
def lab_shifts(quick: bool = False) -> None:
    """Draw a feature map before and after pooling, and how much a shift changes each."""
    digits, _ = load_mnist("test", 5 if quick else 100)
    digits = np.pad(digits, ((0, 0), (0, 0), (2, 2), (2, 2)))  # room to move
    edge_filter = np.array([[[[-1.0, 0, 1], [-1, 0, 1], [-1, 0, 1]]]])
    edges = np.maximum(conv2d_forward(digits, edge_filter, np.zeros(1), 1, 1), 0)
    shifts = range(5)

    *pictures, chart = panels(4, size=2.8)
    for ax, size in zip(pictures, (1, 2, 4), strict=True):
        name = f"pooled {size}x{size}" if size > 1 else "not pooled"
        maps = [max_pool_forward(np.roll(edges, shift, axis=3), size, size) for shift in shifts]
        changes = [np.linalg.norm(moved - maps[0]) / np.linalg.norm(maps[0]) for moved in maps]
        ax.imshow(maps[0][0, 0], cmap="Blues")
        ax.set(title=f"{name}: {maps[0][0].size} values", xticks=[], yticks=[])
        chart.plot(shifts, changes, marker="o", label=name)
    chart.set(xlabel="shift in pixels", ylabel="relative change of the map", xticks=shifts)
    chart.legend(frameon=False)


if __name__ == "__main__":
    show(lab_shifts)

# %% [markdown]
# With a quarter of the values, the slanting stroke of the 7 is still plain to see. In the chart,
# the larger the window, the less a shift changes the map. The change is not zero, because some
# maxima cross into the next window. Pooling makes a network *tolerant* of small shifts, not blind
# to them. The price is detail, which is why networks pool a little at a time.
#
# ## The pooling backward pass
#
# Pooling has no parameters, but the filters below it do, so the gradient must pass through.
#
# Take the window $(1, 1, 5, 6)$. Raise the 6 a little, and the maximum rises by as much. Raise any
# other entry a little, and nothing happens. So
#
# $$\frac{\partial \max(x_1, \dots, x_m)}{\partial x_k} =
#   \begin{cases} 1 & \text{if } x_k \text{ is the winner} \\ 0 & \text{otherwise.} \end{cases}$$
#
# By the chain rule, each entry of `dout` is **routed** to the winner of its window, and the losers
# get nothing. The winners are found again from `x`. For the 4x4 map above:
#
# $$\texttt{dout} = \begin{pmatrix} 10&20 \\ 30&40 \end{pmatrix} \quad\longrightarrow\quad
#   \texttt{dx} = \left(\begin{array}{cc|cc} 0&0&0&0 \\ 0&10&0&20 \\ \hline
#   30&0&0&0 \\ 0&0&0&40 \end{array}\right)$$
#
# **Overlap.** When the stride is smaller than the window, one pixel can win several windows. As
# always, its gradients add up. At stride 1 the 6 above wins two windows, and the 7 wins two more.
#
# **Ties.** What if a window is $(3, 3, 3, 3)$? Raise all four entries by 0.01, and the maximum
# rises by 0.01, not by 0.04. So the four gradients must add up to the window's entry of `dout`.
# Give all of it to any one of the winners, or share it equally among them. Giving each winner the
# whole of it makes the gradient four times too large. Ties are no curiosity: the blank background
# of a digit is full of them.
#
# `np.argmax` picks one winner, and reports its place in the flattened window. `np.unravel_index`
# turns such a place back into a row and a column.


# %%
def max_pool_backward(
    dout: np.ndarray, x: np.ndarray, size: int = 2, stride: int = 2
) -> np.ndarray:
    """The gradient `dx`, shaped like `x` (N, C, H, W), for `max_pool_forward(x, size, stride)`.

    Each entry of `dout` (N, C, OH, OW) goes to the place of its window's maximum. A pixel that wins
    several overlapping windows gets the sum; one that wins none, or lies in none, gets 0. When a
    window's maximum is tied, give its gradient to any one of the winners, or split it equally.

    Images need not be square, and values may be negative. Loops are fine. Leave the arguments
    unchanged. Tolerance: relative 1e-5, absolute 1e-7.
    Use a formula: finite differences earn at most half of the points.

    >>> x = np.array([[[[1.0, 1, 2, 4], [5, 6, 7, 8]]]])
    >>> max_pool_backward(np.array([[[[10.0, 20]]]]), x)[0, 0]
    array([[ 0.,  0.,  0.,  0.],
           [ 0., 10.,  0., 20.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError


# %% [markdown]
# ## From feature maps to a dense layer
#
# A convolutional network repeats convolution, ReLU and pooling until the maps are small. Dense
# layers then weigh the evidence and choose a class. Here is the network of unit 11; check each
# shape with the rule for the output size.
#
# | After | Shape |
# |---|---|
# | the input | `(N, 1, 28, 28)` |
# | 8 filters of 5x5, ReLU | `(N, 8, 24, 24)` |
# | pooling 2x2 | `(N, 8, 12, 12)` |
# | 16 filters of 5x5, ReLU | `(N, 16, 8, 8)` |
# | pooling 2x2 | `(N, 16, 4, 4)` |
# | **flattening** | `(N, 256)` |
# | two dense layers | `(N, 128)`, then `(N, 10)` |
#
# A dense layer wants one row per sample, so **flattening** writes each image's maps out in a line:
# the first channel row by row, then the second, and so on. The entry in channel $c$, row $i$ and
# column $j$ lands in column $cHW + iW + j$. This is the order in which NumPy stores and reshapes
# arrays. Any fixed order could be learned, but trained weights fit only the one they were trained
# with.
#
# No value changes, so the backward pass only puts the gradient back into the shape of the maps.


# %%
def flatten(x: np.ndarray) -> np.ndarray:
    """Turn feature maps (N, C, H, W) into rows (N, C * H * W), one per image, also when N is 1.

    A row holds the first channel row by row, then the second, and so on. Leave `x` unchanged.

    >>> flatten(np.array([[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]]))
    array([[1, 2, 3, 4, 5, 6, 7, 8]])
    """
    # YOUR CODE HERE
    raise NotImplementedError
