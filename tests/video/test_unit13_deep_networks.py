import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

deep = solutions("unit13_deep_networks")


def z_scores(values, axis=0):
    return (values - values.mean(axis, keepdims=True)) / values.std(axis, keepdims=True)


def test_numbers_come_from_the_course():
    scene = rehearsal("unit13_deep_networks").scene
    x, nudged = scene.x, scene.x + scene.nudge * scene.dout
    x_hat, (signals, gradients) = z_scores(x), deep.spreads_by_depth("plain")
    batches = np.random.default_rng(scene.seed).normal(8, 5, (scene.batches, scene.batch_size))
    running = 0.1 * 0.9 ** np.arange(scene.batches)[::-1] @ batches.mean(axis=1)
    paths = {
        "directly": [0.4, 0, 0, 0],
        "through the mean": [-0.1] * 4,
        "through the spread": 0.14 * x_hat,
    }
    scores = {
        f"{design} score": deep.validation_curve(design, scene.digits, scene.epochs)[-1]
        for design in deep.DESIGNS
    }
    assert_numbers(
        scene,
        {"signal": signals, "gradient": gradients, "mean": 8, "spread": 5},
        *({"feature": each} for each in (x, x - 8, x_hat, 2 * x_hat, 2 * x_hat + 1)),
        *({"running": each} for each in (0, running)),
        *({"nudged": each, "nudged x hat": z_scores(each)} for each in (x, nudged)),
        {**paths, "sum": np.sum(list(paths.values()), axis=0), "table": scene.table},
        {"batch norm": z_scores(scene.table), "layer norm": z_scores(scene.table, 1)},
        {"x": [1, 2], "f": [0.3, -0.3], "out": [1.3, 1.7]},
        {"dout": [1, 0], "dbranch": [0.1, 0.1], "dx": [1.1, 0.1]},
        scores,
    )
    plain, *others = scores.values()
    assert plain < 0.15 and min(others) > 0.4, "the captions say that only the plain one fails"
