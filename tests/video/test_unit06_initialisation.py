import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

init = solutions("unit06_initialisation")
activations = solutions("unit02_activations")
backprop = solutions("unit04_backprop")


def tiny_networks(scene):
    x, rng = backprop.EXAMPLE_X, np.random.default_rng(scene.seed)
    b1, b2 = np.zeros(3), np.zeros(1)
    trained = equal = [np.full((2, 3), scene.constant), b1, np.full((3, 1), scene.constant), b2]
    for _ in range(scene.steps):
        grads = backprop.tiny_backprop(x, backprop.EXAMPLE_TARGETS, *trained)[1:]
        trained = [w - scene.lr * grad for w, grad in zip(trained, grads, strict=True)]
    drawn = [init.gaussian_init((2, 3), rng), b1, init.gaussian_init((3, 1), rng), b2]
    for weights in (equal, trained, drawn):
        a1, pred = backprop.tiny_forward(x, *weights)
        yield {"x": x, "w1": weights[0], "w2": weights[2], "a1": a1, "pred": pred}


def test_numbers_come_from_the_course():
    scene = rehearsal("unit06_initialisation").scene

    def through(start, activation, fan_in=scene.width, depth=scene.depth):
        rng = np.random.default_rng(scene.seed)
        a = rng.normal(size=(scene.samples, fan_in))
        return [a := activation(a @ start((fan_in, scene.width), rng)) for _ in range(depth)]

    def sums(start, fan_in):
        return through(start, np.positive, fan_in, 1)[0]

    setups = [
        (init.gaussian_init, activations.tanh),
        (lambda *args: scene.tiny * init.gaussian_init(*args), activations.tanh),
        (init.xavier_init, activations.tanh),
        (init.xavier_init, activations.relu),
        (init.he_init, activations.relu),
    ]
    spreads = [np.std(through(*setup), axis=(1, 2)) for setup in setups]
    draws = init.gaussian_init((scene.draws,), np.random.default_rng(scene.seed))
    widest, shown_fan_ins = scene.fan_ins[-1], (*scene.fan_ins[:3], scene.fan_ins[-1])
    assert_numbers(
        scene,
        *tiny_networks(scene),
        {"draws": scene.draws, "weight spread": draws.std(), "filter": scene.filters},
        {"dense fan-in": init.fan_in(scene.dense), "filter fan-in": init.fan_in(scene.filters)},
        *({"fan-in": n, "z spread": sums(init.gaussian_init, n).std()} for n in shown_fan_ins),
        *(
            {
                "scale": scale,
                "saturated": np.mean(activations.tanh_grad(sums(start, widest)) < 0.05),
            }
            for start, scale in ((init.gaussian_init, 1), (init.xavier_init, widest**-0.5))
        ),
        *({"spread": each} for each in spreads),
        *({"mean square": each} for each in (1, 0.5)),
    )
    faded, kept = (each[-1] / each[0] for each in spreads[-2:])
    assert faded < 0.1 and 0.7 < kept < 1.4, "the captions say that only He's rule suits ReLU"
