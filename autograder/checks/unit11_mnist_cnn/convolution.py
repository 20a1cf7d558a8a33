"""Checks of the convolution as a matrix product, and of its backward pass."""

import numpy as np

from checks.ideas import add_layout_ideas
from checks.sliding_windows import AVERAGED_OVER_BATCH, Gradients
from checks.small_arrays import distinct
from gradkit.authoring import Call, Exercise, Mistake, call

from .tables import LAYOUTS, ROLES, Layout, add_at, window_by_window

FILTERS_RESHAPED = Mistake(
    "filters-reshaped-not-transposed",
    "The filters are reshaped straight into columns",
    "In memory each filter's weights lie together, so a reshape can make them a row but not a "
    "column. Asking for (C * KH * KW, F) deals them out among the filters. Make rows, then turn.",
    "Convolution as a matrix product",
    severity="slip",
)

conv_forward = Exercise(
    "fast_conv_forward",
    section="Convolution as a matrix product",
    hints=[
        "It is a dense layer whose input is the table from im2col.",
        "Flatten the filters to one row each, and transpose that to get the weight matrix.",
        "The product's numbers lie in the order (N, OH, OW, F). Reshape to that, then transpose.",
    ],
    needs=["im2col", "dense_forward", "conv_output_size"],
    same_as="conv2d_forward",
    rtol=1e-4,
    atol=1e-4,
)
conv_backward = Exercise(
    "fast_conv_backward",
    section="The convolution's backward pass",
    hints=[
        "Undo the forward pass's last step first: turn dout into a matrix with F columns.",
        "dense_backward gives all three gradients, if you hand it the table and the weight matrix.",
        "The table's gradient goes through col2im. The weights' has one column per filter, so "
        "transpose it before you reshape it.",
    ],
    needs=["im2col", "col2im", "dense_backward", "conv_output_size", "fast_conv_forward"],
    same_as="conv2d_backward",
    parts=["dx", "dw", "db"],
    rtol=1e-4,
    atol=1e-4,
    weights=[2, 2, 1],
    derivative=True,
)


def _values(rng: np.random.Generator, layout: Layout, *shapes: tuple[int, ...]) -> Call:
    return call(*(distinct(rng, *shape).astype(layout.dtype) for shape in shapes))


def _filters(layout: Layout) -> tuple[int, ...]:
    return layout.filters, layout.images[1], layout.kh, layout.kw


# The shared layouts vary the number of filters only together with other things.
_LAYOUTS = {
    **LAYOUTS,
    "several filters": [
        Layout((1, 1, 3, 3), 2, 2, 2),
        Layout((1, 1, 4, 4), 2, 2, 3),
        Layout((1, 1, 4, 4), 3, 3, 2),
    ],
}
add_layout_ideas(
    conv_forward,
    _LAYOUTS,
    lambda rng, it: _values(rng, it, it.images, _filters(it), (it.filters,)),
    ROLES,
)
add_layout_ideas(
    conv_backward,
    _LAYOUTS,
    lambda rng, it: _values(rng, it, it.output, it.images, _filters(it)),
    ROLES,
)


@conv_forward.variant
def shift_and_add(x: np.ndarray, w: np.ndarray, b: np.ndarray) -> np.ndarray:
    oh, ow = x.shape[2] - w.shape[2] + 1, x.shape[3] - w.shape[3] + 1
    out = np.zeros((len(x), len(w), oh, ow), np.float32) + b[:, None, None]
    for i, j in np.ndindex(w.shape[2:]):
        out += np.einsum("nchw,fc->nfhw", x[:, :, i : i + oh, j : j + ow], w[:, :, i, j])
    return out


@conv_forward.mistakes(
    filters_reshaped=FILTERS_RESHAPED,
    folded_directly=Mistake(
        "output-reshaped-not-transposed",
        "The product is reshaped straight into (N, F, OH, OW)",
        "In the product, the filter changes fastest. A reshape keeps that order, so each feature "
        "map gets numbers from all the filters. Split the rows first, then move the filter axis.",
        severity="slip",
    ),
    filters_last=Mistake(
        "filter-axis-left-last",
        "The result has the shape (N, OH, OW, F)",
        "The values are in the order in which the product gives them. The next layer expects the "
        "filters on axis 1, where the input had its channels.",
        severity="slip",
    ),
    maps_transposed=Mistake(
        "feature-maps-transposed",
        "Each feature map is transposed",
        "Swapping the filter axis with axis 1 sends the rows to the end, behind the columns. The "
        "filter axis must move to the front while the other two keep their order.",
        severity="slip",
    ),
    no_bias=Mistake(
        "bias-left-out",
        "The bias is not added",
        "Each filter has one bias, which is added to every position of its feature map: one "
        "number for each column of the product.",
        severity="slip",
    ),
    flipped=Mistake(
        "filter-flipped",
        "The filter is turned upside down",
        "Signal processing flips the filter, but neural networks do not. Each weight multiplies "
        "the pixel that lies under it.",
        severity="slip",
    ),
)
def forward_slips(
    x: np.ndarray,
    w: np.ndarray,
    b: np.ndarray,
    *,
    filters_reshaped: bool = False,
    folded_directly: bool = False,
    filters_last: bool = False,
    maps_transposed: bool = False,
    no_bias: bool = False,
    flipped: bool = False,
) -> np.ndarray:
    f, _, kh, kw = w.shape
    oh, ow = x.shape[2] - kh + 1, x.shape[3] - kw + 1
    w = w[:, :, ::-1, ::-1] if flipped else w
    matrix = w.reshape(-1, f) if filters_reshaped else w.reshape(f, -1).T
    product = window_by_window(x, kh, kw) @ matrix + (0 if no_bias else b)
    if folded_directly:
        return product.reshape(-1, f, oh, ow)
    maps = product.reshape(-1, oh, ow, f)
    if filters_last:
        return maps
    return maps.swapaxes(1, 3) if maps_transposed else np.moveaxis(maps, 3, 1)


@conv_backward.variant
def by_filter_position(dout: np.ndarray, x: np.ndarray, w: np.ndarray) -> Gradients:
    dx, dw = np.zeros(x.shape), np.zeros(w.shape)
    for i, j in np.ndindex(w.shape[2:]):
        rows, columns = slice(i, i + dout.shape[2]), slice(j, j + dout.shape[3])
        dw[:, :, i, j] = np.einsum("nfhw,nchw->fc", dout, x[:, :, rows, columns])
        dx[:, :, rows, columns] += np.einsum("nfhw,fc->nchw", dout, w[:, :, i, j])
    return dx, dw, dout.sum(axis=(0, 2, 3))


@conv_backward.mistakes(
    dout_reshaped=Mistake(
        "dout-reshaped-not-transposed",
        "dout is reshaped into a matrix without moving its filter axis",
        "The matrix needs one column per filter, so the filter axis must be the last one before "
        "you reshape. Otherwise a row holds neighbouring positions of a single feature map.",
        severity="slip",
    ),
    filters_reshaped=FILTERS_RESHAPED,
    dw_reshaped=Mistake(
        "dw-reshaped-not-transposed",
        "The weights' gradient is reshaped into filters while each is still a column",
        "A reshape reads along the rows, which here run across all the filters. Each filter's "
        "gradient has to be a row before it can be folded into (C, KH, KW).",
        severity="slip",
    ),
    dw_matrix=Mistake(
        "dw-left-as-matrix",
        "dw is returned as the dense layer's matrix",
        "A gradient has the shape of the array that it belongs to. Turn each column back into a "
        "filter.",
        severity="slip",
    ),
    averaged=AVERAGED_OVER_BATCH,
    db_mean=Mistake(
        "bias-gradient-averaged",
        "db is the mean over the windows, not their sum",
        "The bias is added at every position of every image. Each use affects the loss, and the "
        "chain rule adds these effects up.",
        severity="slip",
    ),
    db_batch_only=Mistake(
        "bias-gradient-summed-over-batch-only",
        "db is summed over the images but not over the positions",
        "A filter has one bias for its whole feature map, so its gradient is a single number: "
        "every axis except the filters' is summed.",
        severity="slip",
    ),
)
def backward_slips(
    dout: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    *,
    dout_reshaped: bool = False,
    filters_reshaped: bool = False,
    dw_reshaped: bool = False,
    dw_matrix: bool = False,
    averaged: bool = False,
    db_mean: bool = False,
    db_batch_only: bool = False,
) -> Gradients:
    f, _, kh, kw = w.shape
    d = (dout if dout_reshaped else np.moveaxis(dout, 1, 3)).reshape(-1, f)
    matrix = w.reshape(-1, f) if filters_reshaped else w.reshape(f, -1).T
    dw = window_by_window(x, kh, kw).T @ d
    if not dw_matrix:
        dw = (dw if dw_reshaped else dw.T).reshape(w.shape)
    db = dout.sum(axis=0) if db_batch_only else d.mean(axis=0) if db_mean else d.sum(axis=0)
    if averaged:
        dw, db = dw / len(x), db / len(x)
    return add_at(d @ matrix.T, x.shape, kh, kw), dw, db
