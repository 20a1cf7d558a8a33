import numpy as np
import pytest

from gradkit.video.rehearsal import rehearse
from tests.video.lectures import assert_numbers, rehearsal, solutions

pooling = solutions("unit09_pooling")

ANOTHER_SETTING = {"x": np.arange(25.0).reshape(5, 5) * 7 % 10, "size": 3, "stride": 2}


def forward(x, size, stride):
    return pooling.max_pool_forward(x[None, None], size, stride)[0, 0]


def gradually(x, dout, size, stride):
    """`dx` at the start, and after each further entry of `dout` has been routed."""
    for sent in range(dout.size + 1):
        part = dout * (np.arange(dout.size) < sent).reshape(dout.shape)
        yield pooling.max_pool_backward(part[None, None], x[None, None], size, stride)[0, 0]


@pytest.mark.parametrize("setting", [{}, ANOTHER_SETTING], ids=["lesson", "another"])
def test_numbers_come_from_the_course(setting):
    run = rehearsal("unit09_pooling")
    if setting:
        run = rehearse(type("Another", (type(run.scene),), setting))
        assert run.faults == []
    scene = run.scene
    x, size, stride = scene.x, scene.size, scene.stride
    out, larger = forward(x, size, stride), np.pad(x, (0, 1), constant_values=x.max() + 1)
    pooled_maps = pooling.max_pool_forward(scene.maps[None], size, stride)[0]
    states = [
        {"x": x, "out": out, "before": x.size, "after": out.size},
        {"larger x": larger, "larger out": forward(larger, size, stride)},
        {"maps": (3, 28, 28), "pooled maps": pooled_maps.shape},
        {"the winner": 1, "the others": 0, "flat": pooling.flatten(scene.channels[None])},
        {f"channel {c}": values for c, values in enumerate(scene.channels)},
    ]
    for place in [(0, 0), (1, 0), (1, 1), (0, 1), (0, size), (size, size)]:
        peak = np.zeros_like(x)
        peak[place] = x.max()
        states.append({"peak": peak, "pooled peak": forward(peak, size, stride)})
    first = x[:size, :size]
    for entry, by in [(0, 0), (first.argmax(), scene.nudge), (first.argmin(), scene.nudge)]:
        nudged = x.copy()
        nudged[divmod(entry, size)] += by
        states.append({"nudged": nudged, "pooled nudged": forward(nudged, size, stride)})

    tens = 10.0 * np.arange(1, out.size + 1).reshape(out.shape)
    ones = np.ones_like(forward(x, size, 1))
    for kind, dout, step in [("routed", tens, stride), ("overlap", ones, 1)]:
        states.append({f"{kind} out": forward(x, size, step), f"{kind} dout": dout})
        states += [{f"{kind} dx": dx} for dx in gradually(x, dout, size, step)]

    tie, dout = np.full((2, 2), float(scene.tie)), np.full((1, 1), float(scene.tie_gradient))
    states += [{"tie": tie + by, "pooled tie": forward(tie + by, 2, 2)} for by in (0, 1)]
    *_, one = gradually(tie, dout, 2, 2)
    ways = {"one winner": one, "shared": np.full((2, 2), one.mean()), "all to each": 0 * tie + dout}
    states += [ways, {"tie dout": dout}, {f"sum, {name}": dx.sum() for name, dx in ways.items()}]

    edges, changes = scene.maps[0], []
    for k in scene.compared:
        still, moved = (forward(np.roll(edges, by, axis=1), k, k) for by in (0, scene.shift))
        changes.append(np.linalg.norm(moved - still) / np.linalg.norm(still))
    assert_numbers(scene, *states, {"change": changes})
    assert changes == sorted(changes, reverse=True), "a caption says that larger windows help"
