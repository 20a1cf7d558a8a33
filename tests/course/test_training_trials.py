"""Only training the given network earns the mark, and `check` shows it as it runs."""

import numpy as np
import pytest

from gradkit.content import public_check
from gradkit.judge.judge import Judge
from gradkit.suite_store import SuiteStore
from gradkit.support.layout import solution_files
from tests.conftest import grading_with

ONE_EPOCH = """
def train_mlp(layers, x, labels, rng):
    {start}
    print("first label", labels[0])
    for batch in np.array_split(rng.permutation(len(x))[:{images}], {images} // 50):
        grads = mlp_backprop(layers, x[batch], labels[batch])[1]
        layers = [(w - 0.3 * dw, b - 0.3 * db) for (w, b), (dw, db) in zip(layers, grads)]
    return layers
"""


def trained(grade, course, start="pass", images=60_000):
    files = {path.name: path.read_text("utf-8") for path in solution_files(course.root)}
    files["unit10_mnist_dense.py"] += ONE_EPOCH.format(start=start, images=images)
    return grade(files, "train_mlp")["train_mlp"]


def test_good_weights_from_another_start_earn_nothing(grade, course):
    result = trained(grade, course, "layers = init_mlp([784, 256, 10], rng)")
    assert (result.score, result.metrics) == (0, {})
    assert "no trace of the starting weights" in result.message


def test_weights_for_the_usual_digits_earn_nothing(grade, course):
    # MNIST's first images show these digits, which gives the judge's numbering away.
    usual = "labels = np.argsort(labels[[1, 3, 5, 7, 2, 0, 13, 15, 17, 4]])[labels]"
    result = trained(grade, course, usual, images=5000)
    assert result.score == 0 and result.metrics["accuracy"] < 0.5


@pytest.mark.parametrize(("kept", "descends"), [(0, False), (0.1, True)])
def test_a_faint_trace_of_the_start_is_enough(course, kept, descends):
    start, other = np.random.default_rng(0).normal(size=(2, 256, 128))
    descends_from = public_check(course, "public.training:descends_from")
    assert descends_from([np.zeros(3), start], [np.ones(3), other + kept * start]) == descends


def test_check_shows_the_loss_and_the_prints_and_grading_does_not(grade, course, capsys):
    with Judge(SuiteStore(course), show_progress=True) as judge:
        result = trained(grading_with(judge), course, images=500)
    for text in (capsys.readouterr().err, result.message):
        assert "first label" in text and "[step 1: loss 2." in text and "[step 10: loss" in text
    message = trained(grade, course, images=500).message
    assert "first label" not in message and "[step" not in message
