from tests.video.lectures import assert_numbers, rehearsal, solutions

neurons = solutions("unit01_neurons")
backprop = solutions("unit04_backprop")


def test_numbers_come_from_the_course():
    scene = rehearsal("unit04_backprop").scene
    x, targets, (w1, b1, w2, b2) = scene.x, scene.targets, scene.weights

    def forward(*weights):
        a1, pred = backprop.tiny_forward(x, *weights)
        loss = solutions("unit03_losses").squared_error(pred, targets)
        named = dict(zip(("w1", "b1", "w2", "b2"), weights, strict=True))
        return {**named, "a1": a1, "pred": pred, "loss": loss}

    start = forward(*scene.weights)
    z1, z2 = backprop.dense_forward(x, w1, b1), backprop.dense_forward(start["a1"], w2, b2)
    _, dw1, _, dw2, _ = backprop.tiny_backprop(x, targets, *scene.weights)
    dpred = start["pred"] - targets
    dz2 = backprop.sigmoid_backward(dpred, z2)
    da1 = backprop.dense_backward(dz2, start["a1"], w2)[0]
    states = [
        start,
        {"x": x, "z1": z1, "z2": z2, "measured": dw1[scene.followed]},
        {"slope1": neurons.sigmoid_grad(z1), "slope2": neurons.sigmoid_grad(z2)},
        {"dpred": dpred, "dz2": dz2, "da1": da1, "dz1": backprop.sigmoid_backward(da1, z1)},
        {"dw1": dw1, "dw2": dw2},
    ]
    for by in (scene.wiggle, -scene.wiggle):
        wiggled = w1.copy()
        wiggled[scene.followed] += by
        states.append(forward(wiggled, b1, w2, b2))
    weights = scene.weights
    for step in range(1, scene.steps + 1):
        grads = backprop.tiny_backprop(x, targets, *weights)[1:]
        weights = [w - scene.lr * grad for w, grad in zip(weights, grads, strict=True)]
        if step in (1, 2, 3, scene.steps):
            states.append(forward(*weights))
    assert_numbers(scene, *states)
    assert states[-1]["loss"] < start["loss"] / 10, "the last caption says that the loss melts away"
