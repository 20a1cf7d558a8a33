"""The optimisers against PyTorch's, and the mini-batches against their definition."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.optim.adam import adam
from torch.optim.sgd import sgd

from gradkit.content import solution_module

START = np.array([[1.0, -2.0], [0.5, 3.0]])
PLAIN = {"weight_decay": 0, "maximize": False, "foreach": False}


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit05_optimisation")


def slope(w):
    return np.sin(w) + w / 3


def torch_descent(lr, momentum, steps):
    w, buffers = torch.tensor(START), [None]
    for _ in range(steps):
        grad = torch.tensor(slope(w.numpy()))
        sgd([w], [grad], buffers, lr=lr, momentum=momentum, dampening=0, nesterov=False, **PLAIN)
    return w


def test_gradient_descent_follows_pytorch(unit):
    assert_allclose(unit.gradient_descent(slope, START, 0.1, 7), torch_descent(0.1, 0, 7))


def test_momentum_follows_pytorch(unit):
    w, velocity = START, np.zeros((2, 2))
    for _ in range(7):
        w, velocity = unit.momentum_step(w, slope(w), velocity, 0.1, 0.9)
    assert_allclose(w, torch_descent(0.1, 0.9, 7))


@pytest.mark.parametrize("eps", [1e-8, 0.1])
def test_adam_follows_pytorch(unit, eps):
    settings = {"lr": 0.05, "beta1": 0.9, "beta2": 0.999, "eps": eps}
    ours = START, np.zeros((2, 2)), np.zeros((2, 2))
    theirs = w, m, v = [torch.tensor(each) for each in ours]
    count = torch.tensor(0.0)
    for t in range(1, 12):
        ours = unit.adam_step(ours[0], slope(ours[0]), *ours[1:], t, **settings)
        grad = torch.tensor(slope(w.numpy()))
        adam([w], [grad], [m], [v], [], [count], amsgrad=False, **settings, **PLAIN)
    assert_allclose(ours, theirs)


def test_single_precision_is_kept(unit):
    a = np.ones(2, np.float32)
    results = [
        unit.gradient_step(a, a, 0.1),
        *unit.momentum_step(a, a, a, 0.1, 0.9),
        *unit.adam_step(a, a, a, a, 3, 0.1, 0.9, 0.999, 1e-8),
    ]
    assert {each.dtype.name for each in results} == {"float32"}


@pytest.mark.parametrize(("count", "sizes"), [(1, [1]), (8, [4, 4]), (9, [4, 4, 1])])
def test_an_epoch_uses_every_sample_once_with_its_label(unit, count, sizes):
    x = np.arange(count)
    batches = list(unit.minibatches(x, -x, 4, np.random.default_rng(0)))
    xs, ys = np.concatenate(batches, axis=1)
    assert [len(rows) for rows, _ in batches] == sizes
    assert sorted(xs) == list(x)
    assert list(ys) == list(-xs)


def test_step_decay_holds_level_between_cuts(unit):
    assert [unit.step_decay(8, epoch, 0.5, 3) for epoch in range(7)] == [8, 8, 8, 4, 4, 4, 2]
