import numpy as np
import pytest

from tests.video.lectures import assert_numbers, rehearsal, solutions

mnist = solutions("unit10_mnist_dense")
backprop = solutions("unit04_backprop")
softmax = solutions("unit02_activations").softmax
load_mnist = solutions("course_data").load_mnist


@pytest.fixture
def scene():
    return rehearsal("unit10_mnist_dense").scene


def probs(layers, images):
    return softmax(backprop.mlp_forward(layers, images.reshape(-1, 784)))


def test_training_numbers_and_errors_come_from_the_course(scene):
    images, labels = load_mnist("train", scene.few)
    states = [
        {"inputs": 784, "labels": labels, "training": 50_000, "validation": 10_000, "test": 10_000},
        {"sizes": scene.sizes, "parameters": 203_530, "probs": np.zeros(10)},
        {"loans": [[90, 5], [3, 2]], "lender accuracy": 0.92},
    ]
    for name, layers in (("untrained", scene.start), ("trained", scene.trained)):
        held_out = probs(layers, scene.x_val)
        states.append({"probs": probs(layers, images[0]), name: held_out.argmax(axis=1)})
        states.append({f"{name} accuracy": mnist.accuracy(held_out, scene.labels_val)})
    states += [{"loss": backprop.mlp_backprop(scene.start, *scene.batches[0])[0]}]
    states += [{"loss": scene.losses[-1]}, *choices(scene), *errors(scene)]
    assert_numbers(scene, *states)


def choices(scene):
    tried = zip(scene.trials.items(), (scene.widths, scene.depths), strict=True)
    for (name, networks), values in tried:
        scores = [mnist.accuracy(probs(each, scene.x_val), scene.labels_val) for each in networks]
        gains = np.diff(scores)
        assert gains[0] == gains.max() > 0, "the captions say that the first step up helps most"
        yield {name: 100 * np.array(scores), f"tried {name}": values}
        yield from ({"sizes": [784, *(len(b) for _, b in layers)]} for layers in networks)


def errors(scene):
    p, truth = probs(scene.trained, scene.test_x), scene.truth
    read = p.argmax(axis=1)
    counted = [0, 1, np.flatnonzero(read != truth)[0]]
    for rows in [*(counted[:n] for n in range(4)), slice(None)]:
        yield {"confusion": mnist.confusion_matrix(read[rows], truth[rows], 10)}
    worst = np.argsort(p[np.arange(len(truth)), truth])
    yield {"worst, true": truth[worst], "worst, read": read[worst]}
    yield {"test accuracy": mnist.accuracy(p, truth)}
    for by in range(scene.shift + 1):
        moved = probs(scene.trained, np.roll(scene.test_x[0].reshape(28, 28), -by, axis=0))
        yield {"moved": moved}
    assert read[0] == truth[0] != moved.argmax(), "a caption says that the shift fools the network"


def test_the_curves_bear_out_their_captions(scene):
    assert np.mean(scene.losses[-20:]) < scene.losses[0] / 4
    races = scene.races
    assert (races["sigmoid"] < np.minimum(races["ReLU"], races["tanh"])).all()
    assert abs(races["ReLU"] - races["tanh"]).max() < 0.03
