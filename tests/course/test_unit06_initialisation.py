"""The initialisers against SciPy's normal distribution and PyTorch's scales."""

import numpy as np
import pytest
import torch
from scipy import stats

from gradkit.content import solution_module


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit06_initialisation")


def test_a_five_by_five_filter_on_a_colour_image_has_75_inputs(unit):
    assert unit.fan_in((6, 3, 5, 5)) == 75


def test_unit_gaussian_is_standard_normal(unit):
    draws = unit.gaussian_init((200, 100), np.random.default_rng(0))
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.001


@pytest.mark.parametrize(("name", "activation"), [("xavier_init", "linear"), ("he_init", "relu")])
@pytest.mark.parametrize("shape", [(400, 50), (300, 4, 3, 5)])
def test_weights_are_distributed_like_pytorchs(unit, name, activation, shape):
    theirs = torch.empty(shape[::-1] if len(shape) == 2 else shape)  # it stores (out, in)
    generator = torch.Generator().manual_seed(0)
    torch.nn.init.kaiming_normal_(theirs, nonlinearity=activation, generator=generator)
    ours = getattr(unit, name)(shape, np.random.default_rng(0))
    assert ours.shape == shape
    assert stats.ks_2samp(ours.ravel(), theirs.numpy().ravel(), method="asymp").pvalue > 0.001
