"""The CNN of unit 11: every array that one digit gives rise to, and the diagram that shows them."""

from itertools import pairwise

import numpy as np
from manim import Animation, AnimationGroup, Group, VGroup

from course_functions import solutions
from image_pieces import Answers, Map, arrow, shape_of
from vocabulary import ACTIVATION, GRADIENT, INK, SMALL, Label, at

cnn = solutions("unit11_mnist_cnn")
dense = solutions("unit04_backprop")
activations = solutions("unit02_activations")
losses = solutions("unit03_losses")
flatten = solutions("unit09_pooling").flatten

# A stage's heading, the x of its middle, its columns of maps, and the height of one map.
STAGES = {
    "image": ("image", -6.15, 1, 1.5),
    "conv1": ("convolve", -3.85, 2, 1.05),
    "pool1": ("pool", -1.5, 2, 0.68),
    "conv2": ("convolve", 0.35, 2, 0.52),
    "pool2": ("pool", 1.85, 2, 0.36),
    "flat": ("flatten", 3.05, 1, 4.5),
    "hidden": ("dense", 4.1, 1, 3.4),
}
MIDDLE, HEADINGS, SHAPES = 0.2, 2.9, -2.5


class Trace:
    """One forward and one backward pass without dropout. `values` and `grads` go by stage."""

    def __init__(self, params: dict[str, np.ndarray], image: np.ndarray, label: int) -> None:
        v = self.values = {"image": image[None]}
        for before, k in (("image", 1), ("pool1", 2)):
            z = cnn.fast_conv_forward(v[before], params[f"conv{k}_w"], params[f"conv{k}_b"])
            v[f"conv{k}"] = activations.relu(z)
            v[f"pool{k}"] = cnn.fast_pool_forward(v[f"conv{k}"])
        v["flat"] = flatten(v["pool2"])
        z = dense.dense_forward(v["flat"], params["fc1_w"], params["fc1_b"])
        v["hidden"] = activations.relu(z)
        logits = dense.dense_forward(v["hidden"], params["fc2_w"], params["fc2_b"])
        self.probs = activations.softmax(logits)[0]
        self.loss, self.dlogits = losses.softmax_cross_entropy(logits, np.array([label]))

        def through_relu(dout: np.ndarray, stage: str) -> np.ndarray:
            return dense.relu_backward(dout, v[stage])  # positive exactly where its input was

        g: dict[str, np.ndarray] = {}
        dhidden = dense.dense_backward(self.dlogits, v["hidden"], params["fc2_w"])[0]
        g["hidden"] = through_relu(dhidden, "hidden")
        g["flat"] = dense.dense_backward(g["hidden"], v["flat"], params["fc1_w"])[0]
        g["pool2"] = g["flat"].reshape(v["pool2"].shape)
        for before, k in (("pool1", 2), ("image", 1)):
            conv = f"conv{k}"
            g[conv] = through_relu(cnn.fast_pool_backward(g[f"pool{k}"], v[conv]), conv)
            g[before] = cnn.fast_conv_backward(g[conv], v[before], params[f"{conv}_w"])[0]
        self.grads = g


class Diagram:
    """The stages from left to right, and a bar for each digit's probability."""

    def __init__(self, trace: Trace) -> None:
        self.maps = {name: sheet(name, trace.values[name], blank=True) for name in STAGES}
        self.notes = {
            name: VGroup(
                Label(heading, INK, SMALL).move_to(at(x, HEADINGS)),
                shape_of(trace.values[name].shape[1:], name, 20).move_to(at(x, SHAPES)),
            )
            for name, (heading, x, _, _) in STAGES.items()
        }
        ys = MIDDLE + np.linspace(2.07, -2.07, 10)
        self.answers = Answers((at(4.75, y) for y in ys), range(10), 0.85)
        self.heading = Label("probability", INK, SMALL).move_to(at(5.95, HEADINGS))
        stages = [*self.maps.values(), self.answers.names]
        self.arrows = VGroup(*(arrow(*pair, gap=0.06) for pair in pairwise(stages)))

    def show(self, name: str, array: np.ndarray, backward: bool = False) -> Animation:
        """Fade a stage's maps over to `array`: values, or on the way back their gradients."""
        target = sheet(name, abs(array), GRADIENT if backward else ACTIVATION)
        return AnimationGroup(*map(Map.turn_into, self.maps[name], target))


def sheet(name: str, array: np.ndarray, colour: str = ACTIVATION, blank: bool = False) -> Group:
    """A stage's maps in their places. A row of features is folded into a narrow column."""
    _, x, columns, height = STAGES[name]
    planes = array[0] if array.ndim == 4 else array.reshape(1, -1, 4)
    full = np.quantile(array[array > 0], 0.9)  # or one bright pixel would leave the rest dark
    colour = INK if name == "image" else colour
    maps = Group(*(Map(plane, height, colour, full, blank) for plane in planes))
    return maps.arrange_in_grid(cols=columns, buff=0.05).move_to(at(x, MIDDLE))
