"""The dense network's tools, and the trial that scores its training."""

import numpy as np
import pytest
from scipy.stats.contingency import crosstab

from gradkit.content import solution_module


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit10_mnist_dense")


def test_split_keeps_every_sample_with_its_label(unit):
    labels = np.arange(19)
    parts = unit.train_val_split(10 * labels[:, None], labels, 0.2, np.random.default_rng(0))
    assert [len(part) for part in parts] == [15, 15, 4, 4]
    assert sorted([*parts[1], *parts[3]]) == list(labels)
    np.testing.assert_array_equal(np.vstack(parts[::2])[:, 0], 10 * np.hstack(parts[1::2]))


def test_worked_accuracy(unit):
    logits = np.array([[2.0, 0.1, -1], [0.3, 0.2, 0.9], [-3, -1, -2]])
    assert unit.accuracy(logits, np.array([0, 1, 1])) == pytest.approx(2 / 3)


def test_confusion_matrix_agrees_with_scipy(unit):
    predicted, labels = np.random.default_rng(0).integers(4, size=(2, 60))
    expected = crosstab(labels, predicted, levels=(range(5), range(5))).count
    np.testing.assert_array_equal(unit.confusion_matrix(predicted, labels, 5), expected)


def test_worked_network(unit):
    layers = unit.init_mlp([784, 256, 10], np.random.default_rng(0))
    assert [w.size + b.size for w, b in layers] == [200_960, 2570]
    assert [w.std() for w, _ in layers] == pytest.approx([0.051, 0.088], rel=0.05)


def test_training_keeps_float32_and_spares_its_arguments(unit):
    rng = np.random.default_rng(0)
    layers = [(w.astype("f4"), b.astype("f4")) for w, b in unit.init_mlp([3, 4, 4, 2], rng)]
    before = [array.copy() for layer in layers for array in layer]
    trained = unit.train_mlp(layers, rng.random((9, 3), np.float32), rng.integers(2, size=9), rng)
    assert {array.dtype.name for layer in trained for array in layer} == {"float32"}
    assert all(map(np.array_equal, before, [array for layer in layers for array in layer]))


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ("layers", "come back unchanged"),
        ("[(w, b[None]) for w, b in layers]", "In layer 0, `b` should be"),
    ],
)
def test_the_trial_explains_an_untrained_result(grade, returned, expected):
    answer = f"def train_mlp(layers, x, labels, rng):\n    return {returned}"
    result = grade(answer, "train_mlp")["train_mlp"]
    assert (result.status, result.score) == ("failed", 0)
    assert expected in result.message
