"""The two passes of a convolution, and the layouts that both are tried on."""

from dataclasses import dataclass

import numpy as np

from checks.ideas import add_layout_ideas
from checks.small_arrays import distinct
from gradkit.authoring import Call, Exercise, Role, call
from unit08_convolution import conv_output_size

forward = Exercise(
    "conv2d_forward",
    section="The convolution's forward pass",
    needs=["conv_output_size", "dense_forward"],
    hints=[
        "Get the shapes right first: pad the last two axes only, work out the output's height and "
        "width separately, and make an array of zeros for the result.",
        "Loop over images, filters, output rows and output columns. Each round fills one entry.",
        "An entry's window starts at its output position times the stride, is as large as the "
        "filter, and spans all channels. Multiply it by the filter, sum, and then add the bias.",
    ],
)

backward = Exercise(
    "conv2d_backward",
    section="The convolution's backward pass",
    needs=["conv_output_size", "conv2d_forward", "dense_forward", "dense_backward"],
    parts=["dx", "dw", "db"],
    hints=[
        "Reuse the loops of your forward pass. Each entry of `dout` belongs to one window and one "
        "filter.",
        "Start with zeros for the gradients of the filters, the biases and the padded images. "
        "Each entry of `dout` adds something to all three.",
        "The filter's gradient gains the entry times the window, and the window's gradient gains "
        "the entry times the filter. At the end cut off the frame, in a way that survives pad 0.",
    ],
    weights=[2, 2, 1],
    derivative=True,
)


@dataclass(frozen=True)
class Layout:
    image: tuple[int, int] = (3, 3)
    kernel: tuple[int, int] = (2, 2)
    stride: int = 1
    pad: int = 0
    images: int = 1
    channels: int = 1
    filters: int = 1
    bias: bool = False
    defaults: bool = False  # leave `stride` and `pad` out of the call

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        x = distinct(rng, self.images, self.channels, *self.image)
        return x, distinct(rng, self.filters, self.channels, *self.kernel)

    def settings(self) -> tuple[int, ...]:
        return () if self.defaults else (self.stride, self.pad)


def forward_case(rng: np.random.Generator, layout: Layout) -> Call:
    b = distinct(rng, layout.filters) if layout.bias else np.zeros(layout.filters)
    return call(*layout.draw(rng), b, *layout.settings())


def backward_case(rng: np.random.Generator, layout: Layout) -> Call:
    sides = zip(layout.image, layout.kernel, strict=True)
    out = [conv_output_size(side, kernel, layout.stride, layout.pad) for side, kernel in sides]
    dout = distinct(rng, layout.images, layout.filters, *out)
    return call(dout, *layout.draw(rng), *layout.settings())


BATCHES = {
    "one filter on one image": [Layout((4, 4), (3, 3), defaults=True), Layout(defaults=True)],
    "several channels": [Layout(channels=3), Layout((4, 4), (3, 3), channels=2)],
    "several filters": [Layout(filters=3), Layout(filters=2)],
    "several images": [Layout(images=3), Layout(images=2)],
}
BIAS = {"the bias": [Layout(filters=2, bias=True), Layout(filters=3, bias=True)]}
GEOMETRY = {
    "non-square images": [Layout((3, 5)), Layout((4, 3)), Layout((5, 2))],
    "non-square filters": [Layout((4, 4), (2, 3)), Layout((4, 4), (3, 2)), Layout((3, 3), (3, 1))],
    "the smallest and largest filters": [Layout((2, 2), (1, 1)), Layout((3, 3), (3, 3), filters=3)],
    "stride 2 and above": [Layout((7, 7), (3, 3), stride=2), Layout((5, 5), stride=3)],
    "a stride that leaves an edge unused": [
        Layout((5, 5), stride=2),
        Layout((6, 6), (3, 3), stride=2),
        Layout((7, 7), stride=3),
    ],
    "padding that keeps the size": [Layout((3, 3), (3, 3), pad=1), Layout((4, 4), (3, 3), pad=1)],
    "padding that enlarges the output": [Layout((3, 3), (3, 3), pad=2), Layout(pad=1)],
    "stride with padding": [
        Layout((4, 4), (3, 3), stride=2, pad=1),
        Layout((4, 4), (4, 4), stride=2, pad=1),
        Layout((3, 3), (3, 3), stride=2, pad=2),
    ],
    "a typical layer without padding": [
        Layout((3, 3), images=2, channels=2, filters=3, bias=True),
        Layout((3, 3), images=3, channels=2, filters=2, bias=True),
    ],
    "a typical layer with padding": [
        Layout((3, 3), (3, 3), pad=1, images=2, channels=2, filters=3, bias=True),
        Layout((3, 3), (3, 3), pad=1, images=3, channels=2, filters=2, bias=True),
    ],
    "everything together": [
        Layout((6, 4), (2, 3), stride=3, pad=2, images=2, channels=3, filters=4, bias=True),
        Layout((3, 5), (3, 2), stride=2, pad=1, images=3, channels=2, filters=2, bias=True),
    ],
}
# Every other idea has one image, one channel or one filter, which hides a slip in that index.
_TYPICAL = (
    "a typical layer without padding",
    "a typical layer with padding",
    "everything together",
)
ROLES: dict[str, Role] = {
    name: "simple" for name in BATCHES | BIAS | GEOMETRY if name not in _TYPICAL
}
ROLES["the smallest and largest filters"] = "edge"

add_layout_ideas(forward, BATCHES | BIAS | GEOMETRY, forward_case, ROLES)
add_layout_ideas(backward, BATCHES | GEOMETRY, backward_case, ROLES)
