"""Fine-tuning against PyTorch, and the lesson's worked values."""

import numpy as np
import pytest
import torch

from gradkit.content import solution_module


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit12_transfer")


@pytest.mark.parametrize("frozen", [0, 1, 2])
def test_fine_tuning_agrees_with_pytorch(unit, frozen):
    rng = np.random.default_rng(0)
    layers = unit.init_mlp([4, 6, 5, 3], rng)
    x, labels = rng.normal(size=(7, 4)), rng.integers(3, size=7)
    tensors = [
        [torch.tensor(array, requires_grad=index >= frozen) for array in layer]
        for index, layer in enumerate(layers)
    ]
    for _ in range(5):
        values = torch.tensor(x)
        for w, b in tensors:
            logits = values @ w + b
            values = logits.relu()
        learning = [tensor for layer in tensors[frozen:] for tensor in layer]
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(labels))
        for tensor, grad in zip(learning, torch.autograd.grad(loss, learning), strict=True):
            tensor.data -= 0.3 * grad

    for ours, theirs in zip(
        unit.fine_tune(layers, x, labels, frozen, 0.3, 5), tensors, strict=True
    ):
        for array, tensor in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(array, tensor.detach(), atol=1e-12)


@pytest.mark.parametrize(
    ("frozen", "expected"), [(3, [1, 2, 3]), (2, [1, 2, 4]), (1, [1, 1.5, 4]), (0, [0.5, 1.5, 4])]
)
def test_worked_freezing(unit, frozen, expected):
    layers = [(np.array([[w]]), np.zeros(1)) for w in (1.0, 2.0, 3.0)]
    grads = [(np.array([[dw]]), np.zeros(1)) for dw in (5.0, 5.0, -10.0)]
    assert [w.item() for w, _ in unit.update_unfrozen(layers, grads, frozen, 0.1)] == expected


def test_worked_head_keeps_the_body_and_float32(unit):
    rng = np.random.default_rng(0)
    old = [(w.astype("f4"), b.astype("f4")) for w, b in unit.init_mlp([784, 256, 64, 5], rng)]
    new = unit.replace_head(old, 3, rng)
    assert all(new[index] is old[index] for index in (0, 1))
    assert [w.size + b.size for w, b in new] == [200_960, 16_448, 195]
    assert {array.dtype.name for array in new[-1]} == {"float32"}


def test_selecting_nothing_gives_empty_arrays(unit):
    x, labels = unit.select_classes(np.ones((2, 3)), np.array([1, 2]), [7])
    assert (x.shape, labels.shape, labels.dtype.kind) == ((0, 3), (0,), "i")
