import numpy as np
import pytest

from tests.video.lectures import assert_numbers, rehearsal, solutions

cnn = solutions("unit11_mnist_cnn")
softmax = solutions("unit02_activations").softmax

NO_DROPOUT = np.ones((1, 128), np.float32)


@pytest.fixture
def scene():
    return rehearsal("unit11_mnist_cnn").scene


def worked_examples(scene):
    x, w = scene.x[None, None], scene.w[None, None]
    z = cnn.fast_conv_forward(x, w, np.zeros(1))[0, 0]
    yield {"x": scene.x, "w": scene.w, "table": cnn.im2col(x, 2, 2), "column": w.ravel()}
    yield {"z": z, "products": z.ravel(), "d": np.ones(4), "dtable": np.tile(w.ravel(), (4, 1))}
    for rows in range(5):
        dout = (np.arange(4.0) < rows).reshape(1, 1, 2, 2).astype(float)
        yield {"dx": cnn.fast_conv_backward(dout, x, w)[0][0, 0]}
    yield {"pool x": scene.pool_x, "pooled": cnn.fast_pool_forward(scene.pool_x[None, None])[0, 0]}
    yield {f"corner {u}{v}": scene.pool_x[u::2, v::2] for u, v in np.ndindex(2, 2)}


def test_numbers_come_from_the_course(scene):
    params, rows = scene.params, [scene.doubtful]
    image, label = scene.images[rows], scene.labels[rows]
    loss, grads = cnn.cnn_loss_and_grads(params, image, label, NO_DROPOUT)
    stepped = {key: value - scene.lr * grads[key] for key, value in params.items()}
    loss_after = cnn.cnn_loss_and_grads(stepped, image, label, NO_DROPOUT)[0]
    passes = [(params, scene.digit[None]), (params, image), (stepped, image)]
    scores = []
    for weights in (scene.start, params):
        logits = [cnn.cnn_logits(weights, part) for part in np.split(scene.test_images, 100)]
        scores.append(np.mean(np.concatenate(logits).argmax(axis=1) == scene.truth))
    sizes = np.array([value.size for key, value in params.items() if key.endswith("_w")])
    assert_numbers(
        scene,
        *worked_examples(scene),
        {"trips": 0},
        {"trips": 24 * 24, "image": (1, 28, 28), "conv1": (8, 24, 24), "pool1": (8, 12, 12)},
        {"conv2": (16, 8, 8), "pool2": (16, 4, 4), "flat": [256], "hidden": [128]},
        *({"probs": softmax(cnn.cnn_logits(*each))} for each in passes),
        *({"loss": value} for value in (loss, loss_after)),
        *({"accuracy": score} for score in scores),
        {"weights": 0 * sizes, "multiplications per image": 0 * sizes},
        {"weights": sizes, "multiplications per image": sizes * [24 * 24, 8 * 8, 1, 1]},
        {"small": 2 * 3 * 3, "large": 5 * 5},
    )
    assert scores[1] > 0.97
    assert loss > 0.5 > loss_after, "the captions say that the loss is high, and that a step helps"


def test_the_drawn_gradients_are_those_of_training(scene):
    from cnn_diagram import Trace

    image, label = scene.images[scene.doubtful], scene.labels[scene.doubtful]
    drawn = Trace(scene.params, image, label).grads
    _, grads = cnn.cnn_loss_and_grads(scene.params, image[None], label[None], NO_DROPOUT)
    for layer in ("conv1", "conv2"):
        db = drawn[layer].sum(axis=(0, 2, 3))
        np.testing.assert_allclose(db, grads[f"{layer}_b"], rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(drawn["hidden"][0], grads["fc1_b"], rtol=1e-3, atol=1e-5)
