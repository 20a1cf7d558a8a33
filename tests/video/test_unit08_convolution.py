import numpy as np
import pytest

from gradkit.video.rehearsal import rehearse
from tests.video.lectures import assert_numbers, rehearsal, solutions

conv = solutions("unit08_convolution")

ANOTHER_SETTING = {
    "x": np.arange(25.0).reshape(5, 5) % 3,
    "w": np.array([[1.0, -1], [2, 0]]),
    "stride": 3,
    "pad": 2,
    "side": 6,
    "colour_kernel": 3,
    "filters": 4,
}


def forward(scene, stride=1, pad=0, bias=0):
    x, w = scene.x[None, None], scene.w[None, None]
    return conv.conv2d_forward(x, w, np.array([bias]), stride, pad)[0, 0]


@pytest.mark.parametrize("setting", [{}, ANOTHER_SETTING], ids=["lesson", "another"])
def test_numbers_come_from_the_course(setting):
    run = rehearsal("unit08_convolution")
    if setting:
        run = rehearse(type("Another", (type(run.scene),), setting))
        assert run.faults == []
    scene = run.scene
    k, s, p, side = len(scene.w), scene.stride, scene.pad, scene.colour_side
    outputs = scene.filters * conv.conv_output_size(side, scene.colour_kernel) ** 2
    states = [
        {"dense weights": 1000 * 1000 * 3 * 1000, "x": scene.x, "w": scene.w, "z": forward(scene)},
        {"padded": forward(scene, 1, p), "strided": forward(scene, s, p), "bias": scene.bias},
        {"strided": forward(scene, s, p, scene.bias)},
        {"H": scene.side, "K": k, "s": s, "P": p},
        {"stops": conv.conv_output_size(scene.side, k, s, p)},
        {
            "vertical edges": [[-1, 0, 1]] * 3,
            "horizontal edges": [[-1] * 3, [0] * 3, [1] * 3],
            "diagonal strokes": 3 * np.eye(3)[::-1] - 1,
            "filter shape": (scene.colour_kernel, scene.colour_kernel, 3),
            "filters": scene.filters,
            "one filter": conv.conv_param_count(3, 1, scene.colour_kernel),
            "layer": conv.conv_param_count(3, scene.filters, scene.colour_kernel),
            "dense layer": (3 * side**2 + 1) * outputs,
        },
        {"row x": scene.row_x, "row w": scene.row_w, "dout": scene.row_dout},
        *({"window": scene.row_x[j : j + 2]} for j in range(2)),
        *({"field": 1 + layers * (k - 1)} for layers in range(1, scene.depth + 1)),
    ]
    for judged in ([0, 0], [1, 0], [1, 1]):
        rows = (judged * scene.row_dout, scene.row_x, scene.row_w)
        dx, dw, db = conv.conv2d_backward(*(each[None, None, None] for each in rows))
        states.append({"dx": dx, "dw": dw, "db": db})
    assert_numbers(scene, *states)


def test_the_worked_values_appear():
    shown = set(rehearsal("unit08_convolution").scene.shown)
    assert {("z", (0, 0), "4"), ("strided", (0, 1), "13"), ("one filter", (), "76")} <= shown
