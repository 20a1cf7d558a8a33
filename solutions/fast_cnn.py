# %% [markdown]
# # Optional: a faster CNN
#
# Unit 11's network is a plain chain of layers, and earns every mark. This lesson makes it several
# times faster, one change at a time and still in NumPy. Nothing here is graded. Every version
# computes the same loss and gradients, and the labs near the end time them all on your computer:
#
#     OPENBLAS_NUM_THREADS=1 python solutions/fast_cnn.py
#
# | Step | Function | Times as fast as unit 11's gradients |
# |---|---|---|
# | 1. Skip what nobody uses | `without_waste` | 1.4 |
# | 2. Pool first | `pool_first` | 1.7 |
# | 3. Put the batch last, and remember the winners | `batch_last` | 5.7 |
# | 4. Copy 5 times, not 25 | `shared_strips` | 7.4 |
# | 5. Strips on the way back | `cnn_loss_and_grads` | 8.9 |
#
# Each step includes those before it, and a sixth tunes the training loop. The figures are ratios
# of processor time on one thread of a shared AMD EPYC. Yours will differ: with its matrix products
# held to the older AVX2 instructions, the same computer ends between 5 and 5.5.
#
# The plain network spends little of its time multiplying, and most of it moving numbers about. So
# every step either moves fewer numbers, or moves them in longer runs.

# %%
# Not for kits: it gives away unit 11's answers, and would compete with a learner's own functions.
### STAFF ONLY
import time
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

import unit11_mnist_cnn as plain
from course_data import load_mnist
from lab_tools import ACTIVATION, panels, show
from unit02_activations import relu
from unit03_losses import softmax_cross_entropy
from unit04_backprop import dense_backward, dense_forward, relu_backward
from unit05_optimisation import adam_step, minibatches
from unit07_regularisation import dropout_mask
from unit09_pooling import flatten
from unit11_mnist_cnn import Params, col2im, fast_pool_backward, fast_pool_forward, im2col, init_cnn

# %% [markdown]
# ## What to leave alone
#
# The dense layers do a tenth of the multiplications, and each is one matrix product already. All
# the versions share them as they are: from the last feature maps to the loss, and back again.

# %%
### BEGIN SOLUTION


def _dense_head(
    params: Params, maps: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params, np.ndarray]:
    """The loss, the dense layers' gradients, and the gradient of the (N, 16, 4, 4) maps."""
    features = flatten(maps)
    z3 = dense_forward(features, params["fc1_w"], params["fc1_b"])
    hidden = relu(z3) * mask
    logits = dense_forward(hidden, params["fc2_w"], params["fc2_b"])
    loss, dlogits = softmax_cross_entropy(logits, labels)

    grads = {}
    dhidden, grads["fc2_w"], grads["fc2_b"] = dense_backward(dlogits, hidden, params["fc2_w"])
    dz3 = relu_backward(dhidden * mask, z3)
    dfeatures, grads["fc1_w"], grads["fc1_b"] = dense_backward(dz3, features, params["fc1_w"])
    return loss, grads, dfeatures.reshape(maps.shape)


### END SOLUTION

# %% [markdown]
# ## Step 1: skip what nobody uses
#
# A layer that stands alone cannot know what its neighbours need. `fast_conv_backward` builds the
# im2col table again, although the forward pass has just built it. It also returns `dx`, which for
# the first convolution is the gradient of the images, and we do not train those.
#
# **Worked example.** For 64 images, the first table has $64 \cdot 24 \cdot 24 = 36{,}864$ rows of
# 25 numbers. The plain network makes three arrays of that size: the table twice, and its gradient
# once. One is enough. So take the layer apart, and keep the table.

# %%
### BEGIN SOLUTION


def _convolve(x: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The convolution without its bias, and its table."""
    filters, _, k, _ = w.shape
    table = im2col(x, k, k)
    z = table @ w.reshape(filters, -1).T
    return z.reshape(len(x), x.shape[2] - k + 1, -1, filters).transpose(0, 3, 1, 2), table


def _as_rows(dz: np.ndarray) -> np.ndarray:
    return dz.transpose(0, 2, 3, 1).reshape(-1, dz.shape[1])


def _table_dw(dz: np.ndarray, table: np.ndarray, w: np.ndarray) -> np.ndarray:
    return (_as_rows(dz).T @ table).reshape(w.shape)


def _table_dx(dz: np.ndarray, shape: tuple[int, ...], w: np.ndarray) -> np.ndarray:
    return col2im(_as_rows(dz) @ w.reshape(len(w), -1), shape, *w.shape[2:])


### END SOLUTION


# %%
def without_waste(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """Unit 11's cnn_loss_and_grads, with each table built once and no gradient for the images."""
    ### BEGIN SOLUTION
    w1, w2 = params["conv1_w"], params["conv2_w"]
    z1, table1 = _convolve(x, w1)
    a1 = relu(z1 + params["conv1_b"][:, None, None])
    pooled1 = fast_pool_forward(a1)
    z2, table2 = _convolve(pooled1, w2)
    a2 = relu(z2 + params["conv2_b"][:, None, None])
    loss, grads, dpooled2 = _dense_head(params, fast_pool_forward(a2), labels, mask)

    # A ReLU's output is positive exactly where its input was, so it can stand in for it.
    dz2 = relu_backward(fast_pool_backward(dpooled2, a2), a2)
    grads["conv2_w"], grads["conv2_b"] = _table_dw(dz2, table2, w2), dz2.sum(axis=(0, 2, 3))
    dz1 = relu_backward(fast_pool_backward(_table_dx(dz2, pooled1.shape, w2), a1), a1)
    grads["conv1_w"], grads["conv1_b"] = _table_dw(dz1, table1, w1), dz1.sum(axis=(0, 2, 3))
    return loss, grads
    ### END SOLUTION


# %% [markdown]
# ## Step 2: pool first
#
# Adding a bias and applying ReLU never change which value of a window is the largest. So both can
# wait until after the pool, where there are a quarter as many numbers, forward and backward.
#
# **Worked example.** Take the window $(-3, 1, 4, 2)$ and the bias $-2$. Bias and ReLU give
# $(0, 0, 2, 0)$, whose maximum is 2. Pooling first gives 4, and $\max(4 - 2, 0)$ is 2 again.


# %%
def pool_first(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """As without_waste, with each bias and ReLU after its pool."""
    ### BEGIN SOLUTION
    w1, w2 = params["conv1_w"], params["conv2_w"]
    z1, table1 = _convolve(x, w1)
    a1 = relu(fast_pool_forward(z1) + params["conv1_b"][:, None, None])
    z2, table2 = _convolve(a1, w2)
    a2 = relu(fast_pool_forward(z2) + params["conv2_b"][:, None, None])
    loss, grads, da2 = _dense_head(params, a2, labels, mask)

    dpooled2 = relu_backward(da2, a2)
    dz2 = fast_pool_backward(dpooled2, z2)
    grads["conv2_w"], grads["conv2_b"] = _table_dw(dz2, table2, w2), dpooled2.sum(axis=(0, 2, 3))
    dpooled1 = relu_backward(_table_dx(dz2, a1.shape, w2), a1)
    dz1 = fast_pool_backward(dpooled1, z1)
    grads["conv1_w"], grads["conv1_b"] = _table_dw(dz1, table1, w1), dpooled1.sum(axis=(0, 2, 3))
    return loss, grads
    ### END SOLUTION


# %% [markdown]
# ## Step 3: put the batch last, and remember the winners
#
# NumPy is quickest along the last axis, where numbers lie side by side in memory. im2col copies
# runs of 5, one row of a window at a time. Store the images as `(H, W, C, N)` instead, and every
# copy and comparison handles at least 64 neighbours. The table becomes `(OH, OW, KW * KH * C, N)`:
# a small matrix for each position. Given more than two axes, `@` multiplies them one by one.
#
# The pool has to be written again for this layout, so let it keep notes. Play each window as a
# knockout in two rounds, top against bottom and then left against right, and record who won. The
# backward pass then needs no search, and ties settle themselves.
#
# **Worked example.** In $\begin{pmatrix} 7&2 \\ 7&5 \end{pmatrix}$, the top wins the left column,
# since a tie goes to the top, and the bottom wins the right. Then 7 beats 5. A gradient retraces
# those decisions, left and then top, and so reaches just one of the two 7s.

# %%
### BEGIN SOLUTION


def _copied_patches(a: np.ndarray, k: int) -> np.ndarray:
    """Every k x k window, as (OH, OW, KW * KH * C, N)."""
    height, width, channels, n = a.shape
    oh, ow = height - k + 1, width - k + 1
    patches = np.empty((oh, ow, k, k, channels, n), a.dtype)
    for row, column in np.ndindex(k, k):
        patches[:, :, column, row] = a[row : row + oh, column : column + ow]
    return patches.reshape(oh, ow, -1, n)


def _conv_pool_relu(
    patches: np.ndarray, w: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """The activations, and the three yes-or-no decisions that made each of them."""
    filters = w.transpose(0, 3, 2, 1).reshape(len(w), -1)
    top, bottom = filters @ patches[0::2], filters @ patches[1::2]
    top_won = top >= bottom
    higher = np.maximum(top, bottom, out=bottom)
    left, right = higher[:, 0::2], higher[:, 1::2]
    a = np.maximum(left, right)
    a += b[:, None]
    active = a > 0
    a *= active
    return a, (top_won, left >= right, active)


def _pool_relu_backward(
    da: np.ndarray, decisions: tuple[np.ndarray, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of the convolution's output and of its bias."""
    top_won, left_won, active = decisions
    height, width, filters, n = da.shape
    dpooled = da * active
    dz = np.empty((2 * height, 2 * width, filters, n), da.dtype)
    top, bottom = dz[0::2], dz[1::2]
    left, right = bottom[:, 0::2], bottom[:, 1::2]
    np.multiply(dpooled, left_won, out=left)
    np.subtract(dpooled, left, out=right)
    np.multiply(bottom, top_won, out=top)
    bottom -= top
    return dz, dpooled.sum(axis=(0, 1)).sum(axis=1)


def _conv_dw(dz: np.ndarray, patches: np.ndarray, w: np.ndarray) -> np.ndarray:
    filters, channels, k, _ = w.shape
    oh, ow, _, n = dz.shape
    # BLAS has a quicker routine for small results, so large windows go one strip at a time.
    pieces = patches.reshape(oh, ow, k if channels > 1 else 1, -1, n)
    dw = (pieces @ dz[:, :, None].swapaxes(3, 4)).sum(axis=(0, 1))
    return dw.reshape(k, k, channels, filters).transpose(3, 2, 1, 0)


def _scattered_dx(dz: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The gradient of every window, added back to the images as by col2im."""
    oh, ow, _, n = dz.shape
    filters, channels, k, _ = w.shape
    weights = w.transpose(2, 3, 1, 0).reshape(-1, filters)
    dpatches = (weights @ dz).reshape(oh, ow, k, k, channels, n)
    da = np.zeros((oh + k - 1, ow + k - 1, channels, n), dz.dtype)
    for row, column in np.ndindex(k, k):
        da[row : row + oh, column : column + ow] += dpatches[:, :, row, column]
    return da


def _batch_last_network(
    params: Params,
    x: np.ndarray,
    labels: np.ndarray,
    mask: np.ndarray,
    patches_of: Callable[[np.ndarray, int], np.ndarray],
    conv_dx: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> tuple[float, Params]:
    """The last two arguments are the parts that steps 4 and 5 replace."""
    patches1 = patches_of(x.transpose(2, 3, 1, 0).copy(), 5)
    a1, decisions1 = _conv_pool_relu(patches1, params["conv1_w"], params["conv1_b"])
    patches2 = patches_of(a1, 5)
    a2, decisions2 = _conv_pool_relu(patches2, params["conv2_w"], params["conv2_b"])
    loss, grads, dmaps = _dense_head(params, a2.transpose(3, 2, 0, 1), labels, mask)

    dz2, grads["conv2_b"] = _pool_relu_backward(dmaps.transpose(2, 3, 1, 0).copy(), decisions2)
    grads["conv2_w"] = _conv_dw(dz2, patches2, params["conv2_w"])
    dz1, grads["conv1_b"] = _pool_relu_backward(conv_dx(dz2, params["conv2_w"]), decisions1)
    grads["conv1_w"] = _conv_dw(dz1, patches1, params["conv1_w"])
    return loss, grads


### END SOLUTION


# %%
def batch_last(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """As pool_first, on (H, W, C, N) images, with a pool that remembers its winners."""
    ### BEGIN SOLUTION
    return _batch_last_network(params, x, labels, mask, _copied_patches, _scattered_dx)
    ### END SOLUTION


# %% [markdown]
# ## Step 4: copy 5 times, not 25
#
# A window is five vertical *strips* of five pixels, and its neighbour on the right shares four of
# them. So copy each strip once, and lay the strips of a row side by side. Every window is then an
# unbroken stretch of that memory, and `@` can read it in place.
#
# An array's *strides* say how many bytes to move for one step along each axis. Nothing forbids a
# step that is shorter than a window, and then the windows overlap. Only read from such an array:
# a write to one window would change its neighbours.
#
# **Worked example.** Call the strips of a row A, B, C and so on. Step 3 stores ABCDE BCDEF CDEFG.
# This step stores ABCDEFG, and starts to read at A, at B or at C.

# %%
### BEGIN SOLUTION


def _patches(a: np.ndarray, k: int) -> np.ndarray:
    """Every k x k window, as (OH, OW, KW * KH * C, N). Neighbours share most of their memory."""
    height, width, channels, n = a.shape
    oh, ow = height - k + 1, width - k + 1
    strips = np.empty((oh, width, k, channels, n), a.dtype)
    for row in range(k):
        strips[:, :, row] = a[row : row + oh]
    # Step from strip to strip, but read on through k of them.
    down, across, _, within, sample = strips.strides
    return np.ndarray(
        (oh, ow, k * k * channels, n), a.dtype, strips, 0, (down, across, within, sample)
    )


### END SOLUTION


# %%
def shared_strips(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """As batch_last, with windows that share their memory."""
    ### BEGIN SOLUTION
    return _batch_last_network(params, x, labels, mask, _patches, _scattered_dx)
    ### END SOLUTION


# %% [markdown]
# ## Step 5: strips on the way back
#
# The backward pass still writes out a gradient for every window, and adds them up in 25 passes.
# But a matrix product adds as it multiplies. A strip lies in up to five windows, so one product
# over those windows gives the strip's whole gradient. Five passes then add the strips to the image.
#
# **Worked example.** Strip C is the third of the window that starts at A, the second of the one at
# B, and the first of the one at C. As the windows move right, the filter's columns count down,
# which is why the filter is mirrored.

# %%
### BEGIN SOLUTION


def _conv_dx(dz: np.ndarray, w: np.ndarray) -> np.ndarray:
    oh, ow, _, n = dz.shape
    _, channels, k, _ = w.shape
    mirrored = w[..., ::-1].transpose(2, 1, 3, 0).copy()
    dstrips = np.empty((ow + k - 1, oh, k * channels, n), dz.dtype)
    for j in range(len(dstrips)):
        # One product adds up what strip j is owed by all the windows that hold it.
        leftmost = j - k + 1
        first, stop = max(leftmost, 0), min(j + 1, ow)
        weights = mirrored[:, :, first - leftmost : stop - leftmost].reshape(k * channels, -1)
        np.matmul(weights, dz[:, first:stop].reshape(oh, -1, n), out=dstrips[j])
    da = np.zeros((oh + k - 1, ow + k - 1, channels, n), dz.dtype)
    for row in range(k):
        da[row : row + oh] += dstrips[:, :, row * channels : (row + 1) * channels].swapaxes(0, 1)
    return da


### END SOLUTION


# %%
def cnn_loss_and_grads(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """The tuned network. Its arguments and results are those of unit 11's function of this name."""
    ### BEGIN SOLUTION
    return _batch_last_network(params, x, labels, mask, _patches, _conv_dx)
    ### END SOLUTION


# %% [markdown]
# ### Lab: time every step
#
# Three habits make a timing worth having. Check the results first, since a wrong answer is easily
# fast. Read the processor time, which leaves out the waiting for other programs. And let the
# versions take turns, so that a busy spell falls on them all. To try an idea of your own, add it
# to `VERSIONS`.

# %%
VERSIONS = [
    ("unit 11", plain.cnn_loss_and_grads),
    ("1. without waste", without_waste),
    ("2. pool first", pool_first),
    ("3. batch last", batch_last),
    ("4. shared strips", shared_strips),
    ("5. strips on the way back", cnn_loss_and_grads),
]


def race(jobs: Mapping[str, Callable[[], object]], rounds: int, calls: int) -> None:
    """Print and draw each job's median processor time for one call, and its gain on the first."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.process_time()
            for _ in range(calls):
                job()
            seconds[name].append((time.process_time() - start) / calls)
    # A coarse clock, like that of Windows, may not tick at all in a quick run.
    times = [max(1000 * float(np.median(each)), 1e-6) for each in seconds.values()]
    for name, ms in zip(jobs, times, strict=True):
        print(f"{name:26} {ms:8.2f} ms {times[0] / ms:5.1f}x")
    ax = panels(size=5)
    ax.bar_label(ax.barh(list(jobs), times, color=ACTIVATION), fmt="{:,.2f}")
    ax.invert_yaxis()
    ax.set(xlabel="milliseconds of processor time")


def lab_steps(quick: bool = False) -> None:
    """Check each version against unit 11's, and time it on a batch of 64 digits."""
    rng = np.random.default_rng(0)
    batch = (init_cnn(rng), *load_mnist("train", 64), dropout_mask((64, 128), 0.2, rng))
    _, expected = plain.cnn_loss_and_grads(*batch)
    for name, version in VERSIONS:
        _, grads = version(*batch)
        for key, right in expected.items():
            # By norm, since rounding may tip a single ReLU or pool the other way.
            if not np.linalg.norm(grads[key] - right) <= 0.01 * np.linalg.norm(right):
                raise ValueError(f'"{name}" gets the gradient of {key} wrong.')
    jobs = {name: partial(version, *batch) for name, version in VERSIONS}
    race(jobs, rounds=1 if quick else 9, calls=2 if quick else 50)


if __name__ == "__main__":
    show(lab_steps)

# %% [markdown]
# Look for the largest drop between two bars. For us it is step 3, which does the same
# multiplications as step 2, on numbers that lie in a better order. The later steps are harder to
# write and save fewer milliseconds, as is usual in tuning.
#
# ## Step 6: one Adam step, not eight
#
# With the gradients this cheap, the rest of the loop begins to show. Adam treats every number
# alike, so it need not know where one array ends and the next begins. Keep all the parameters in
# one long vector, with the eight arrays as *views* of it, and update the vector in place.
#
# **Worked example.** `conv1_b` holds eight numbers. Its Adam step makes as many NumPy calls as
# that of the 32,768 numbers in `fc1_w`, and pays the same fixed fee for each.


# %%
def train_cnn(
    params: Params,
    images: np.ndarray,
    labels: np.ndarray,
    rng: np.random.Generator,
    epochs: int = 1,
) -> Params:
    """The tuned loop. Its arguments, result and schedule are those of unit 11's train_cnn."""
    ### BEGIN SOLUTION
    batch_size, peak_lr = 64, 0.006
    steps = epochs * int(np.ceil(len(images) / batch_size))
    # Adam updates one long vector, of which the eight arrays are views: one call in place of eight.
    vector = np.concatenate([value.ravel() for value in params.values()])
    ends = np.cumsum([value.size for value in params.values()])
    pieces = zip(params, np.split(vector, ends[:-1]), strict=True)
    trained = {key: piece.reshape(params[key].shape) for key, piece in pieces}
    m, v, t = np.zeros_like(vector), np.zeros_like(vector), 0
    for _ in range(epochs):
        # Batches of row numbers spare a shuffled copy of all the images.
        for rows, batch_labels in minibatches(np.arange(len(images)), labels, batch_size, rng):
            t += 1
            progress = t / (steps + 1)
            lr = peak_lr * min(progress / 0.1, (1 - progress) / 0.9)
            mask = dropout_mask((len(rows), 128), 0.2, rng)
            _, grads = cnn_loss_and_grads(trained, images[rows], batch_labels, mask)
            grad = np.concatenate([grads[key].ravel() for key in params])
            vector[:], m, v = adam_step(vector, grad, m, v, t, lr, 0.9, 0.999, 1e-8)
    return trained
    ### END SOLUTION


# %% [markdown]
# ### Lab: time the training
#
# The middle bar is unit 11's loop around the tuned gradients, so the gap below it is step 6 alone.


# %%
def lab_training(quick: bool = False) -> None:
    """Time unit 11's training and this lesson's, on a tenth of an epoch."""
    from unittest.mock import patch  # slow to import, and only this lab needs it

    rng = np.random.default_rng(0)
    arguments = (init_cnn(rng), *load_mnist("train", 128 if quick else 6000), rng)

    def plain_loop_with_tuned_gradients() -> None:
        with patch.object(plain, "cnn_loss_and_grads", cnn_loss_and_grads):
            plain.train_cnn(*arguments)

    jobs: dict[str, Callable[[], object]] = {
        "unit 11": partial(plain.train_cnn, *arguments),
        "steps 1 to 5": plain_loop_with_tuned_gradients,
        "6. one Adam step": partial(train_cnn, *arguments),
    }
    race(jobs, rounds=1 if quick else 7, calls=1)


if __name__ == "__main__":
    show(lab_training)

# %% [markdown]
# We measured training at about 8 times unit 11's speed. That is less than the gradients gained,
# because the rest of the loop has hardly shrunk. Step 6 saved 1% to 5%, which a single run on a
# busy computer can hide. When a change is that hard to measure, it is time to stop.
