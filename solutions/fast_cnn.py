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
# | 3. Put the batch last, and remember the winners | `batch_last` | 6.1 |
# | 4. Copy 5 times, not 25 | `shared_strips` | 6.9 |
# | 5. Let the products do the adding | `products_that_add` | 9.3 |
# | 6. The dense layers, after all | `cnn_loss_and_grads` | 9.8 |
#
# Each step includes those before it, and a seventh tunes the training loop. The figures are ratios
# of processor time on one thread of a shared AMD EPYC. Yours will differ: with its matrix products
# held to the older AVX2 instructions, the same computer ends near 5.3, and step 6 gains nothing.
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
from unit05_optimisation import minibatches
from unit07_regularisation import dropout_mask
from unit09_pooling import flatten
from unit11_mnist_cnn import Params, col2im, fast_pool_backward, fast_pool_forward, im2col, init_cnn

# %% [markdown]
# ## What to leave until last
#
# The dense layers do a tenth of the multiplications, and each is one matrix product already. Steps
# 1 to 5 share them as they are: from the last feature maps to the loss, and back again.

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
# runs of 5, one row of a window at a time. Store the images as `(W, C, H, N)` instead, and every
# copy and comparison handles at least 64 neighbours.
#
# The table becomes a stack of small matrices, and `@` multiplies a stack one matrix at a time. Each
# column of the output gets two: one for its even rows, which are the tops of the pool's windows,
# and one for its odd rows, which are their bottoms.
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


def _rows_read(height: int, k: int) -> np.ndarray:
    """Entry [r, odd, i] is the image's row that filter row r reads for output row 2 * i + odd."""
    output_rows = np.arange(height - k + 1).reshape(-1, 2).T
    return np.arange(k)[:, None, None] + output_rows


def _copied_patches(a: np.ndarray, k: int) -> np.ndarray:
    """Every k x k window, as (2, OW, KW * C * KH, OH / 2 * N)."""
    width, channels, height, _ = a.shape
    strips = a.take(_rows_read(height, k), axis=2)
    patches = np.stack([strips[j : j + k] for j in range(width - k + 1)])
    return patches.reshape(len(patches), k * channels * k, 2, -1).transpose(2, 0, 1, 3)


def _conv_pool_relu(
    patches: np.ndarray, w: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """The (W, C, H * N) activations, and the three yes-or-no decisions that made each of them."""
    filters = w.transpose(0, 3, 1, 2).reshape(len(w), -1)
    top, bottom = np.matmul(filters, patches, order="C")
    top_won = top >= bottom
    higher = np.maximum(top, bottom, out=bottom)
    left, right = higher[0::2], higher[1::2]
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
    dpooled = da.reshape(active.shape) * active
    top, bottom = dz = np.empty((2, *top_won.shape), dpooled.dtype)
    left, right = bottom[0::2], bottom[1::2]
    np.multiply(dpooled, left_won, out=left)
    np.subtract(dpooled, left, out=right)
    np.multiply(bottom, top_won, out=top)
    bottom -= top
    return dz, np.einsum("wfi->f", dpooled)


def _conv_dw(dz: np.ndarray, patches: np.ndarray, w: np.ndarray) -> np.ndarray:
    filters, channels, k, _ = w.shape
    # BLAS has a quicker routine for small results, so large windows go one column at a time.
    pieces = patches.reshape(*dz.shape[:2], k if channels > 1 else 1, -1, dz.shape[3])
    dw = (dz[:, :, None] @ pieces.swapaxes(3, 4)).sum(axis=(0, 1))
    return dw.swapaxes(0, 1).reshape(filters, k, channels, k).transpose(0, 2, 3, 1)


def _scattered_dx(dz: np.ndarray, w: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The gradient of every window, added back to the images as by col2im."""
    width, channels, height, n = shape
    filters, _, k, _ = w.shape
    oh, ow = height - k + 1, width - k + 1
    weights = w.transpose(2, 3, 1, 0).reshape(-1, filters)
    dpatches = (weights @ dz).reshape(2, ow, k, k, channels, -1, n)
    da = np.zeros(shape, dz.dtype)
    for odd, row, column in np.ndindex(2, k, k):
        da[column : column + ow, :, odd + row : row + oh : 2] += dpatches[odd, :, row, column]
    return da


def _batch_last_network(
    params: Params,
    x: np.ndarray,
    labels: np.ndarray,
    mask: np.ndarray,
    patches_of: Callable[..., np.ndarray] = _copied_patches,
    conv_dx: Callable[..., np.ndarray] = _scattered_dx,
    head: Callable[..., tuple[float, Params, np.ndarray]] = _dense_head,
) -> tuple[float, Params]:
    """The last three arguments are the parts that steps 4, 5 and 6 replace."""
    w1, w2, n = params["conv1_w"], params["conv2_w"], len(x)
    patches1 = patches_of(x.transpose(3, 1, 2, 0).copy(), 5)
    a1, decisions1 = _conv_pool_relu(patches1, w1, params["conv1_b"])
    a1 = a1.reshape(12, 8, 12, n)
    patches2 = patches_of(a1, 5)
    a2, decisions2 = _conv_pool_relu(patches2, w2, params["conv2_b"])
    loss, grads, dmaps = head(params, a2.reshape(4, 16, 4, n).transpose(3, 1, 2, 0), labels, mask)

    dz2, grads["conv2_b"] = _pool_relu_backward(dmaps.transpose(3, 1, 2, 0), decisions2)
    grads["conv2_w"] = _conv_dw(dz2, patches2, w2)
    dz1, grads["conv1_b"] = _pool_relu_backward(conv_dx(dz2, w2, a1.shape), decisions1)
    grads["conv1_w"] = _conv_dw(dz1, patches1, w1)
    return loss, grads


### END SOLUTION


# %%
def batch_last(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """As pool_first, on (W, C, H, N) images, with a pool that remembers its winners."""
    ### BEGIN SOLUTION
    return _batch_last_network(params, x, labels, mask)
    ### END SOLUTION


# %% [markdown]
# ## Step 4: copy 5 times, not 25
#
# A window is five vertical *strips* of five pixels, and its neighbour on the right shares four of
# them. Step 3 already lays the strips side by side, before it copies them into the table. But every
# window is an unbroken stretch of those strips, so `@` can read it in place.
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
    """As _copied_patches, but neighbouring windows share most of their memory."""
    width, channels, height, _ = a.shape
    strips = a.take(_rows_read(height, k), axis=2).reshape(width, channels * k, 2, -1)
    # Step from strip to strip, but read on through k of them.
    across, within, odd, along = strips.strides
    shape = (2, width - k + 1, k * channels * k, strips.shape[3])
    return np.ndarray(shape, a.dtype, strips, strides=(odd, across, within, along))


### END SOLUTION


# %%
def shared_strips(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """As batch_last, with windows that share their memory."""
    ### BEGIN SOLUTION
    return _batch_last_network(params, x, labels, mask, _patches)
    ### END SOLUTION


# %% [markdown]
# ## Step 5: let the products do the adding
#
# The backward pass still writes out a gradient for every window, and adds them up in 50 passes.
# But a matrix product adds as it multiplies. A strip lies in up to five windows, so one product
# over those windows gives the strip's whole gradient. A second product, with a matrix of zeros and
# ones, adds each row of the strips to the row of the image that it was copied from.
#
# **Worked example.** Strip C is the third of the window that starts at A, the second of the one at
# B, and the first of the one at C. As the windows move right, the filter's columns count down,
# which is why the filter is mirrored.

# %%
### BEGIN SOLUTION


def _conv_dx(dz: np.ndarray, w: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    width, channels, height, n = shape
    k, ow, run = w.shape[3], dz.shape[1], dz.shape[3]
    mirrored = w[..., ::-1].transpose(1, 2, 3, 0).copy()
    dstrips = np.empty((width, channels * k, 2, run), dz.dtype)
    for j, dstrip in enumerate(dstrips):
        # One product adds up what strip j is owed by all the windows that hold it.
        leftmost = j - k + 1
        first, stop = max(leftmost, 0), min(j + 1, ow)
        weights = mirrored[:, :, first - leftmost : stop - leftmost].reshape(channels * k, -1)
        np.matmul(weights, dz[:, first:stop].reshape(2, -1, run), out=dstrip.swapaxes(0, 1))
    copied_from = np.arange(height)[:, None] == _rows_read(height, k).ravel()
    return copied_from.astype(dz.dtype) @ dstrips.reshape(width, channels, -1, n)


### END SOLUTION


# %%
def products_that_add(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """As shared_strips, with no gradient written out for single windows."""
    ### BEGIN SOLUTION
    return _batch_last_network(params, x, labels, mask, _patches, _conv_dx)
    ### END SOLUTION


# %% [markdown]
# ## Step 6: the dense layers, after all
#
# The dense layers were not worth touching at first, but by now they take over a tenth of the
# time. Put their batch last too, so that the maps need no transposing on the way in or out.
#
# Their products are also a little too large. BLAS, the library behind `@`, first copies large
# matrices into an order that suits it. On recent processors it skips that copy for a product of up
# to a million multiplications, so four small products are quicker than one large one.
#
# **Worked example.** The first dense layer makes $128 \cdot 256 \cdot 64$ multiplications, which is
# about two million. A quarter of its 128 outputs takes half a million.

# %%
### BEGIN SOLUTION


def _in_quarters(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b, as four products of a quarter of the rows."""
    return (a.reshape(4, -1, a.shape[1]) @ b).reshape(len(a), -1)


def _batch_last_head(
    params: Params, maps: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params, np.ndarray]:
    """As _dense_head, with a column for each image."""
    w1, w2 = params["fc1_w"], params["fc2_w"]
    features = maps.transpose(1, 2, 3, 0).reshape(-1, len(maps))
    z3 = _in_quarters(w1.T, features) + params["fc1_b"][:, None]
    gate = (z3 > 0) * mask.T  # ReLU and dropout in one factor, for both directions
    hidden = z3 * gate
    loss, dlogits = softmax_cross_entropy((w2.T @ hidden).T + params["fc2_b"], labels)

    dz3 = w2 @ dlogits.T * gate
    grads = {
        "fc2_w": hidden @ dlogits,
        "fc2_b": dlogits.sum(axis=0),
        "fc1_w": _in_quarters(features, dz3.T.copy()),
        "fc1_b": dz3.sum(axis=1),
    }
    return loss, grads, _in_quarters(w1, dz3).T.reshape(maps.shape)


### END SOLUTION


# %%
def cnn_loss_and_grads(
    params: Params, x: np.ndarray, labels: np.ndarray, mask: np.ndarray
) -> tuple[float, Params]:
    """The tuned network. Its arguments and results are those of unit 11's function of this name."""
    ### BEGIN SOLUTION
    return _batch_last_network(params, x, labels, mask, _patches, _conv_dx, _batch_last_head)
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
    ("5. products that add", products_that_add),
    ("6. dense layers", cnn_loss_and_grads),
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
# ## Step 7: one Adam step, not eight
#
# With the gradients this cheap, the rest of the loop begins to show. Adam treats every number
# alike, so it need not know where one array ends and the next begins. Keep all the parameters in
# one long vector, with the eight arrays as *views* of it, and update the vector in place.
#
# Adam's two averages can be updated in place too. Keep them as plain decaying sums, without the
# factors $1 - \beta$. Those factors and the corrections are single numbers, so they can move into
# the learning rate and `eps`, where they cost no pass over the vector.
#
# **Worked example.** `conv1_b` holds eight numbers. Its Adam step makes as many NumPy calls as
# that of the 32,768 numbers in `fc1_w`, and pays the same fixed fee for each.


# %%
### BEGIN SOLUTION


def _adam_in_place(
    w: np.ndarray, grad: np.ndarray, m: np.ndarray, v: np.ndarray, t: int, lr: float
) -> None:
    """The step of adam_step, with m and v as sums. It uses `grad` as its working space."""
    beta1, beta2, eps = 0.9, 0.999, 1e-8
    m_scale = (1 - beta1) / (1 - beta1**t)
    root_scale = ((1 - beta2) / (1 - beta2**t)) ** 0.5
    m *= beta1
    m += grad
    v *= beta2
    v += np.square(grad, out=grad)
    step = np.sqrt(v, out=grad)
    step += eps / root_scale
    np.divide(m, step, out=step)
    step *= lr * m_scale / root_scale
    w -= step


### END SOLUTION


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
            _adam_in_place(vector, grad, m, v, t, lr)
    return trained
    ### END SOLUTION


# %% [markdown]
# ### Lab: time the training
#
# The middle bar is unit 11's loop around the tuned gradients, so the gap below it is step 7 alone.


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
        "steps 1 to 6": plain_loop_with_tuned_gradients,
        "7. one Adam step": partial(train_cnn, *arguments),
    }
    race(jobs, rounds=1 if quick else 7, calls=1)


if __name__ == "__main__":
    show(lab_training)

# %% [markdown]
# We measured training at about 9 times unit 11's speed. That is less than the gradients gained,
# because the rest of the loop has hardly shrunk. Step 7 saved about 8%, which a single run on a
# busy computer can hide. When a change is that hard to measure, it is time to stop.
