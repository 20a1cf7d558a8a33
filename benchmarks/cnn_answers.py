"""Answers to the timed CNN at different speeds, as the files that a learner would hand in.

Each is the ordinary im2col solution with some of its helpers defined again.
"""

from gradkit.authoring.standalone import as_source
from gradkit.content import checks_module
from gradkit.course import Course

PLAIN_ADAM = """
def train_cnn(params, images, labels, rng):
    params = dict(params)
    m, v = dict.fromkeys(params, 0), dict.fromkeys(params, 0)
    order = rng.permutation(len(images))
    for t, start in enumerate(range(0, len(images), 64), start=1):
        rows = order[start : start + 64]
        mask = (rng.random((len(rows), 128)) >= 0.2) / 0.8
        _, grads = cnn_loss_and_grads(params, images[rows], labels[rows], mask)
        for key in params:
            m[key] = 0.9 * m[key] + 0.1 * grads[key]
            v[key] = 0.999 * v[key] + 0.001 * grads[key] ** 2
            step = m[key] / (1 - 0.9**t) / (np.sqrt(v[key] / (1 - 0.999**t)) + 1e-8)
            params[key] = params[key] - 0.001 * step
    return params
"""

_ADD_AT = """
def places(shape, k):
    pixels = np.indices(shape[1:])
    windows = np.lib.stride_tricks.sliding_window_view(pixels, (k, k), axis=(2, 3))
    return (slice(None), *windows.transpose(0, 2, 3, 1, 4, 5).reshape(3, -1))

def windows_to_rows(x, k):
    return x[places(x.shape, k)].reshape(-1, x.shape[1] * k * k)

def rows_to_images(rows, shape, k):
    x = np.zeros(shape, rows.dtype)
    np.add.at(x, places(shape, k), rows.reshape(shape[0], -1))
    return x
"""

_WINDOW_LOOPS = """
def convolve(x, w, b):
    out = np.zeros((len(x), len(w), x.shape[2] - 4, x.shape[3] - 4))
    for f, i, j in np.ndindex(out.shape[1:]):
        out[:, f, i, j] = (x[:, :, i : i + 5, j : j + 5] * w[f]).sum(axis=(1, 2, 3)) + b[f]
    return out, x

def convolve_back(dout, x, shape, w):
    dx, dw = np.zeros(shape), np.zeros(w.shape)
    for f, i, j in np.ndindex(dout.shape[1:]):
        d = dout[:, f, i, j, None, None, None]
        dw[f] += (d * x[:, :, i : i + 5, j : j + 5]).sum(axis=0)
        dx[:, :, i : i + 5, j : j + 5] += d * w[f]
    return dx, dw, dout.sum(axis=(0, 2, 3))
"""

_ELEMENT_LOOPS = """
def convolve(x, w, b):
    out = np.zeros((len(x), len(w), x.shape[2] - 4, x.shape[3] - 4)) + b[:, None, None]
    for n, f, i, j, c, u, v in np.ndindex(out.shape + w.shape[1:]):
        out[n, f, i, j] += x[n, c, i + u, j + v] * w[f, c, u, v]
    return out, x

def convolve_back(dout, x, shape, w):
    dx, dw = np.zeros(shape), np.zeros(w.shape)
    for n, f, i, j, c, u, v in np.ndindex(dout.shape + w.shape[1:]):
        dw[f, c, u, v] += dout[n, f, i, j] * x[n, c, i + u, j + v]
        dx[n, c, i + u, j + v] += dout[n, f, i, j] * w[f, c, u, v]
    return dx, dw, dout.sum(axis=(0, 2, 3))
"""

_THREE_TIMES = """
once = cnn_loss_and_grads

def cnn_loss_and_grads(*args):
    return [once(*args) for _ in range(3)][0]
"""

STYLES = {
    "ordinary": "",
    "add-at": _ADD_AT,
    "three-times-ordinary": _THREE_TIMES,
    "window-loops": _WINDOW_LOOPS,
    "element-loops": _ELEMENT_LOOPS,
}


def answer(course: Course, style: str) -> str:
    ordinary = checks_module(course, "unit11_mnist_cnn.ordinary").ordinary_im2col
    return as_source(ordinary, "cnn_loss_and_grads") + STYLES[style] + PLAIN_ADAM
