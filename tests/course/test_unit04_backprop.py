"""Backpropagation against PyTorch, finite differences and the lesson's worked values."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from gradkit.content import solution_module


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit04_backprop")


def tracked(*arrays):
    return [torch.tensor(each, requires_grad=True) for each in arrays]


def random_layers(rng, sizes):
    return [(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in pairwise(sizes)]


def test_dense_layer_agrees_with_pytorch(unit):
    rng = np.random.default_rng(0)
    x, w, b, dout = (rng.normal(size=shape) for shape in [(5, 3), (3, 4), 4, (5, 4)])
    tensors = tx, tw, tb = tracked(x, w, b)
    out = torch.nn.functional.linear(tx, tw.T, tb)
    out.backward(torch.tensor(dout))

    assert_allclose(unit.dense_forward(x, w, b), out.detach())
    for ours, tensor in zip(unit.dense_backward(dout, x, w), tensors, strict=True):
        assert_allclose(ours, tensor.grad.numpy(), strict=True)


@pytest.mark.parametrize("name", ["sigmoid", "relu"])
def test_activations_agree_with_pytorch(unit, name):
    z, dout = np.random.default_rng(0).normal(size=(2, 3, 4))
    (tensor,) = tracked(z)
    getattr(torch, name)(tensor).backward(torch.tensor(dout))
    assert_allclose(getattr(unit, f"{name}_backward")(dout, z), tensor.grad)


def test_numerical_gradient_finds_known_slopes_of_integers(unit):
    x = np.array([[1, 4], [9, 16]])
    assert_allclose(unit.numerical_gradient(lambda v: np.sqrt(v).sum(), x), 0.5 / np.sqrt(x))


def test_tiny_network_agrees_with_pytorch(unit):
    rng = np.random.default_rng(0)
    x, targets = rng.normal(size=(6, 2)), rng.random((6, 1))
    weights = [array for layer in random_layers(rng, (2, 3, 1)) for array in layer]
    tensors = w1, b1, w2, b2 = tracked(*weights)
    pred = torch.sigmoid(torch.sigmoid(torch.tensor(x) @ w1 + b1) @ w2 + b2)
    loss = torch.nn.functional.mse_loss(pred, torch.tensor(targets)) / 2
    loss.backward()

    expected = [loss.item(), *(tensor.grad.numpy() for tensor in tensors)]
    for ours, theirs in zip(unit.tiny_backprop(x, targets, *weights), expected, strict=True):
        assert_allclose(ours, theirs, strict=True)


def test_the_lessons_table_of_gradients(unit):
    assert [w.shape for w in unit.EXAMPLE_WEIGHTS[::2]] == [(2, 3), (3, 1)]
    _, dw1, _, dw2, _ = unit.tiny_backprop(
        unit.EXAMPLE_X, unit.EXAMPLE_TARGETS, *unit.EXAMPLE_WEIGHTS
    )
    assert dw1.round(3).tolist() == [[-0.034, 0.027, -0.053], [-0.068, 0.053, -0.107]]
    assert dw2.round(3).tolist() == [[-0.068], [-0.099], [-0.037]]


@pytest.mark.parametrize("sizes", [(4, 3), (4, 6, 3), (4, 5, 5, 7, 3)])
def test_any_depth_agrees_with_pytorch(unit, sizes):
    rng = np.random.default_rng(0)
    layers, x, labels = random_layers(rng, sizes), rng.normal(size=(8, 4)), rng.integers(3, size=8)
    tensors = [tracked(*layer) for layer in layers]
    out = torch.tensor(x)
    for depth, (w, b) in enumerate(tensors):
        out = (out.relu() if depth else out) @ w + b
    expected = torch.nn.functional.cross_entropy(out, torch.tensor(labels))
    expected.backward()

    loss, grads = unit.mlp_backprop(layers, x, labels)
    assert_allclose(unit.mlp_forward(layers, x), out.detach())
    assert loss == pytest.approx(expected.item())
    for pair, tensor_pair in zip(grads, tensors, strict=True):
        for ours, tensor in zip(pair, tensor_pair, strict=True):
            assert_allclose(ours, tensor.grad.numpy(), atol=1e-12, strict=True)


def test_first_layer_agrees_with_finite_differences(unit):
    rng = np.random.default_rng(1)
    (w, b), *above = layers = random_layers(rng, (3, 4, 4, 2))
    x, labels = rng.normal(size=(5, 3)), rng.integers(2, size=5)
    nudged = unit.numerical_gradient(lambda v: unit.mlp_backprop([(v, b), *above], x, labels)[0], w)
    assert_allclose(unit.mlp_backprop(layers, x, labels)[1][0][0], nudged, atol=1e-8)


def test_single_precision_is_kept(unit):
    rng = np.random.default_rng(0)
    layers = [(np.float32(w), np.float32(b)) for w, b in random_layers(rng, (3, 4, 2))]
    _, grads = unit.mlp_backprop(layers, np.ones((2, 3), np.float32), np.array([0, 1]))
    assert {each.dtype.name for pair in grads for each in pair} == {"float32"}
