import numpy as np

from tests.video.lectures import assert_numbers, rehearsal, solutions

transfer = solutions("unit12_transfer")
mlp_forward = solutions("unit04_backprop").mlp_forward
softmax = solutions("unit02_activations").softmax
accuracy = solutions("unit10_mnist_dense").accuracy


def test_numbers_come_from_the_course():
    scene = rehearsal("unit12_transfer").scene

    def probs(layers, image):
        return softmax(mlp_forward(layers, image.reshape(1, -1)))

    def score(layers):
        return accuracy(mlp_forward(layers, scene.test_x), scene.truth)

    images, labels = solutions("course_data").load_mnist("train", 20)
    x, targets = scene.x[scene.rows], scene.labels[scene.rows]
    head, two = (transfer.fine_tune(scene.fresh, x, targets, k, scene.lr, 100) for k in (2, 1))
    readings = [(scene.source, scene.known), *((n, scene.new) for n in (scene.source, scene.fresh))]
    means = {
        name: np.mean([[*map(score, networks)] for networks in samples], axis=0)
        for name, samples in scene.tuned.items()
    }
    assert_numbers(
        scene,
        {"labels": labels, "renumbered": transfer.select_classes(images, labels, range(5, 10))[1]},
        {"sizes": [784, 128, 64, 5], "body": 785 * 128 + 129 * 64, "head": 65 * 5},
        {"probs": np.zeros(5), "dw": scene.toy_gradients, "lr": scene.lr},
        *({"probs": probs(*each)} for each in [*readings, (two, scene.new)]),
        *({"w": w} for w in ([1, 2, 3], [1, 2, 4], [1, 1.5, 4])),  # the lesson's table
        {"the head": 100 * score(head), "the last two layers": 100 * score(two)},
        {f"{name} examples": examples for name, examples, _ in scene.amounts},
        means,
    )

    # What the captions claim. The plans are: the head, two layers, everything, from scratch.
    assert probs(scene.source, scene.known).argmax() == 3
    assert probs(two, scene.new).argmax() == scene.truth[0]
    assert means["little"].max() - means["little"][0] < 0.03
    assert means["some"].argmin() == means["much"].argmin() == 0
    assert means["much"].argmax() == 2
    assert all(scores.max() - scores[3] < 0.05 for scores in means.values())
