"""The two passes of max pooling, and the layouts that both are tried on."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from checks.ideas import add_layout_ideas
from checks.sliding_windows import window_count
from checks.small_arrays import distinct
from gradkit.authoring import Call, Exercise, Role, call

forward = Exercise(
    "max_pool_forward",
    section="Max pooling",
    needs=["conv_output_size"],
    hints=[
        "The windows are those of a convolution without padding, so start from the loops of your "
        "`conv2d_forward`.",
        "Work out the output's height and width separately. The number of channels stays the same.",
        "A window starts at the output position times `stride`, and reaches `size` pixels from "
        "there. Take its maximum over rows and columns only.",
    ],
)

backward = Exercise(
    "max_pool_backward",
    section="The pooling backward pass",
    needs=["conv_output_size", "max_pool_forward", "one_hot"],
    hints=[
        "Start from zeros in the shape of `x`, and visit the same windows as the forward pass.",
        "For each image, channel and window, find the place of one largest value. `np.argmax` and "
        "`np.unravel_index` give its row and column within the window.",
        "Add the window's corner to get the place in the image, and add the window's entry of "
        "`dout` to what is already there.",
    ],
    derivative=True,
)


@dataclass(frozen=True)
class Layout:
    image: tuple[int, int] = (4, 4)
    size: int = 2
    stride: int = 2
    images: int = 1
    channels: int = 1
    values: Literal["positive", "negative", "mixed", "recurring", "tied", "close", "low"] = (
        "positive"
    )
    defaults: bool = False  # leave `size` and `stride` out of the call

    def settings(self) -> tuple[int, ...]:
        return () if self.defaults else (self.size, self.stride)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        x = distinct(rng, self.images, self.channels, *self.image)
        if self.values == "recurring":
            # Every window holds the same values in an order of its own, and one drops its largest.
            x = np.tile(x[..., :2, :2], (2, 2))
            for i, j in product((0, 2), repeat=2):
                rng.shuffle(x[0, 0, i : i + 2, j : j + 2], axis=int(rng.integers(2)))
            corner = x[0, 0, 2:, 2:]
            corner[corner == corner.max()] = corner.min() - 1
        if self.values == "tied":
            x[..., 0, 1] = x[..., 1, 0] = x.max() + 1
        if self.stride < self.size:  # a pixel that wins four windows
            x[..., self.stride, self.stride] = x.max() + 1 + rng.permutation(x.shape[1])
        if self.values == "close":  # single precision still tells them apart, but `isclose` cannot
            return 1 + x * 2.0**-20
        if self.values == "low":  # below any number that stands in for minus infinity
            return (x - np.ceil(x.max()) - 1) * 2.0**70
        if self.values == "mixed":
            return x
        return x - np.ceil(x.max()) - 1 if self.values == "negative" else x - np.floor(x.min())


def forward_case(rng: np.random.Generator, layout: Layout) -> Call:
    return call(layout.draw(rng), *layout.settings())


def backward_case(rng: np.random.Generator, layout: Layout) -> Call:
    out = [window_count(side, layout.size, layout.stride) for side in layout.image]
    dout = distinct(rng, layout.images, layout.channels, *out)
    return call(dout, layout.draw(rng), *layout.settings())


SINGLE_IDEAS = {
    "2x2 windows at stride 2": [Layout(defaults=True), Layout((6, 6), defaults=True)],
    "several channels": [Layout(channels=3), Layout(channels=2)],
    "several images": [Layout(images=3), Layout(images=2)],
    "non-square images": [Layout((4, 6)), Layout((4, 8)), Layout((2, 6))],
    "larger windows": [Layout((6, 6), 3, 3), Layout((6, 6), 3, 3), Layout((8, 8), 4, 4)],
    "overlapping windows": [Layout(stride=1), Layout((5, 5), 3, 2), Layout((4, 4), 3, 1)],
    "gaps between windows": [Layout((5, 5), 2, 3), Layout((5, 5), 2, 3), Layout((6, 6), 2, 4)],
    "an incomplete last window": [Layout((5, 5)), Layout((7, 7)), Layout((8, 8), 3, 3)],
    "negative values": [Layout(values="negative"), Layout(values="negative")],
    "a typical batch": [Layout(images=2, channels=3), Layout(images=3, channels=2)],
}
VERY_LOW = {"very low values": [Layout(values="low")] * 2}
NEAR_TIES = {"maxima that nearly tie": [Layout(values="close")] * 2}
TIES = {"tied maxima": [Layout(values="tied"), Layout(values="tied")]}
RECURRING = {"equal values in different windows": [Layout(values="recurring")] * 2}
TOGETHER = {
    "everything together": [
        Layout((8, 5), 3, 2, images=2, channels=3, values="mixed"),
        Layout((5, 8), 3, 2, images=3, channels=2, values="mixed"),
    ]
}
ROLES: dict[str, Role] = {
    **{name: "simple" for name in SINGLE_IDEAS if name != "a typical batch"},
    **dict.fromkeys(VERY_LOW | NEAR_TIES | TIES | RECURRING, "edge"),
}

add_layout_ideas(forward, SINGLE_IDEAS | VERY_LOW | TIES | TOGETHER, forward_case, ROLES)
add_layout_ideas(backward, SINGLE_IDEAS | VERY_LOW | NEAR_TIES | RECURRING, backward_case, ROLES)


def fair_shares(window: np.ndarray) -> list[np.ndarray]:
    """Each way to share a gradient of 1: all to one of the winners, or an equal split."""
    winners = window == window.max()
    places = np.arange(window.size).reshape(window.shape)
    return [*(places == place for place in places[winners]), winners / winners.sum()]


def tie_case(rng: np.random.Generator) -> Call:
    """One window per channel, so that only the tie is tested: two winners, and a blank."""
    x = np.stack([Layout((2, 2), values="tied").draw(rng)[0, 0], np.zeros((2, 2))])[None]
    dout = distinct(rng, 1, 2, 1, 1)
    right = [dout * np.array(shares) for shares in product(*map(fair_shares, x[0]))]
    return call(dout, x, 2, 2, also=right)


backward.idea("tied maxima", example=tie_case(np.random.default_rng(1)), hidden=1, role="edge")(
    tie_case
)
add_layout_ideas(backward, TOGETHER, backward_case)
