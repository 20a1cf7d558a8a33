"""The normalisations and the residual block against PyTorch, and what the lesson claims."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from gradkit.authoring.regions import stub_text
from gradkit.content import solution_module
from tests.conftest import ROOT
from tests.course.autograd import assert_same, output_and_gradients

LESSON = (ROOT / "solutions/unit13_deep_networks.py").read_text("utf-8")


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit13_deep_networks")


def test_batch_norm_agrees_with_pytorch(unit):
    rng, samples = np.random.default_rng(0), 6
    layer = unit.BatchNorm(3, 0.8, 0.01)
    layer.gamma, layer.beta = rng.normal(size=(2, 3))
    mean, var = torch.zeros(3).double(), torch.ones(3).double()

    def theirs(x, gamma, beta, training=True):
        return functional.batch_norm(x, mean, var, gamma, beta, training, 0.2, 0.01)

    for x, dout in rng.normal(2, 3, size=(3, 2, samples, 3)):
        ours = layer.forward(x, True), *layer.backward(dout)
        assert_same(ours, output_and_gradients(theirs, dout, x, layer.gamma, layer.beta))
    start = 0.8**3  # what is left of the first running variance; PyTorch's batches divide by N - 1
    var[:] = start + (var - start) * (samples - 1) / samples
    predicted = theirs(*map(torch.tensor, (x, layer.gamma, layer.beta)), training=False)
    ours = layer.forward(x, False), layer.running_mean, layer.running_var
    assert_same(ours, (predicted, mean, var))


@pytest.mark.parametrize("shape", [(3, 5), (2, 3, 5)])
def test_layer_norm_agrees_with_pytorch(unit, shape):
    rng = np.random.default_rng(0)
    (x, dout), (gamma, beta) = rng.normal(size=(2, *shape)), rng.normal(size=(2, 5))
    theirs = output_and_gradients(
        lambda x, *params: functional.layer_norm(x, (5,), *params), dout, x, gamma, beta
    )
    ours = unit.layer_norm_forward(x, gamma, beta), *unit.layer_norm_backward(dout, x, gamma)
    assert_same(ours, theirs)


def test_the_residual_block_agrees_with_pytorch(unit):
    rng = np.random.default_rng(0)
    dout, *arrays = (rng.normal(size=s) for s in [(4, 3), (4, 3), (3, 5), 5, (5, 3), 3])
    theirs = output_and_gradients(
        lambda x, w1, b1, w2, b2: x + (x @ w1 + b1).relu() @ w2 + b2, dout, *arrays
    )
    ours = unit.residual_forward(*arrays), *unit.residual_backward(dout, *arrays[:-1])
    assert_same(ours, theirs)


def test_only_the_plain_network_fades(unit):
    for design in unit.DESIGNS:
        signals, gradients = unit.spreads_by_depth(design)
        ends = signals[-1], gradients[0]
        assert max(ends) < 0.002 if design == "plain" else min(ends) > 0.3, design


def test_only_the_plain_network_fails_to_learn(unit):
    plain, *others = (unit.validation_curve(design, 3000, 3)[-1] for design in unit.DESIGNS)
    assert plain < 0.15 and min(others) > 0.25 and others[-1] == max(others) > 0.8


def test_a_right_forward_pass_counts_beside_an_unwritten_backward_pass(grade):
    backward = "    def backward(self, dout"
    stub = stub_text(LESSON)
    half = LESSON[: LESSON.index(backward)] + stub[stub.index(backward) :]
    result = grade({"unit13_deep_networks.py": half}, "BatchNorm")["BatchNorm"]
    assert 0.5 <= result.score / result.max_score <= 0.6 and result.mistakes == []


def test_a_wrong_backward_pass_is_not_blamed_on_the_shape_of_dout(grade):
    """Some cases never call backward, and so have no dout."""
    wrong = LESSON.replace("self.x_hat * np.mean(", "np.cos(self.x_hat) * np.mean(")
    result = grade({"unit13_deep_networks.py": wrong}, "BatchNorm")["BatchNorm"]
    assert "Only `backward(dout)[0]` is wrong" in result.message
    assert "exactly when `dout`" not in result.message
