"""Dropout and the penalties against PyTorch and SciPy, and early stopping on known curves."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import stats

from gradkit.content import solution_module


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit07_regularisation")


@pytest.mark.parametrize("rate", [0.2, 0.5, 0.9])
def test_the_mask_drops_its_share_and_scales_like_pytorch(unit, rate):
    mask = unit.dropout_mask((50, 20, 20), rate, np.random.default_rng(0))
    theirs = torch.nn.functional.dropout(torch.ones(1000), rate)
    assert_allclose(np.unique(mask), theirs.unique(), rtol=1e-6)
    assert stats.binomtest(int(np.sum(mask == 0)), mask.size, rate).pvalue > 0.001


@pytest.mark.parametrize("training", [True, False])
def test_dropouts_gradient_agrees_with_finite_differences(course, unit, training):
    numerical_gradient = solution_module(course, "unit04_backprop").numerical_gradient
    x, dout = np.random.default_rng(0).normal(size=(2, 4, 5))

    def forward(values):
        return unit.dropout_forward(values, 0.3, np.random.default_rng(1), training)

    nudged = numerical_gradient(lambda values: np.sum(forward(values)[0] * dout), x)
    assert_allclose(unit.dropout_backward(dout, forward(x)[1]), nudged, atol=1e-8)


@pytest.mark.parametrize("power", [1, 2])
def test_penalties_agree_with_pytorch(unit, power):
    w = np.array([[0.5, -2.0, 0.0], [3.0, -0.1, 1.0]])
    tensor = torch.tensor(w, requires_grad=True)
    penalty = 0.3 * torch.linalg.vector_norm(tensor, power) ** power
    penalty.backward()
    assert getattr(unit, f"l{power}_penalty")(w, 0.3) == pytest.approx(penalty.item())
    assert_allclose(getattr(unit, f"l{power}_grad")(w, 0.3), tensor.grad)


def test_single_precision_is_kept(unit):
    x = np.ones(4, np.float32)
    out, mask = unit.dropout_forward(x, 0.2, np.random.default_rng(0), True)
    results = [out, unit.dropout_backward(x, mask), unit.l1_grad(x, 0.1), unit.l2_grad(x, 0.1)]
    assert {each.dtype.name for each in results} == {"float32"}


@pytest.mark.parametrize(
    ("losses", "patience", "best", "run"),
    [([3, 4, 2, 3, 1], 2, 5, 5), ([1, 2, 3], 1, 1, 2), ([1, 2], 5, 1, 2), ([2, 2, 2, 1], 2, 1, 3)],
)
def test_early_stopping_keeps_the_best_of_weights_that_are_overwritten(
    unit, losses, patience, best, run
):
    epochs = np.zeros(1, int)
    kept, epochs_run = unit.early_stopping(
        lambda w: np.add(w, 1, out=epochs),
        lambda w: losses[w[0] - 1],
        np.zeros(1, int),
        patience,
        len(losses),
    )
    assert (kept[0], epochs_run) == (best, run)


def test_a_statistic_that_fits_by_chance_names_no_mistake(grade):
    # Normal draws leave a share of zeros that is near enough to that of a swapped rate.
    answer = """
    import numpy as np

    def dropout_forward(x, drop_prob, rng, training):
        if not training:
            return x, np.ones_like(x)
        survives = rng.normal(size=x.shape) > drop_prob
        return x * survives / drop_prob, survives / drop_prob
    """
    result = grade(answer, "dropout_forward")["dropout_forward"]
    assert (result.status, result.mistakes) == ("failed", [])
