"""Max pooling against PyTorch, finite differences and the lesson's worked values."""

import numpy as np
import pytest
import torch

from gradkit.content import solution_module

MAP = np.array([[[[1.0, 1, 2, 4], [5, 6, 7, 8], [3, 2, 1, 0], [1, 2, 3, 4]]]])


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit09_pooling")


@pytest.mark.parametrize("size", [1, 2, 3, 5])
@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize("decimals", [0, 8], ids=["ties", "no ties"])
def test_both_passes_agree_with_pytorch(unit, size, stride, decimals):
    rng = np.random.default_rng(0)
    x = rng.normal(-1, 1, (2, 3, 5, 8)).round(decimals)
    tensor = torch.tensor(x, requires_grad=True)
    out = torch.nn.functional.max_pool2d(tensor, size, stride)
    dout = rng.normal(size=out.shape)
    out.backward(torch.tensor(dout))

    np.testing.assert_array_equal(unit.max_pool_forward(x, size, stride), out.detach())
    np.testing.assert_allclose(unit.max_pool_backward(dout, x, size, stride), tensor.grad)


def test_gradient_agrees_with_finite_differences(course, unit):
    numerical_gradient = solution_module(course, "unit04_backprop").numerical_gradient
    rng = np.random.default_rng(1)
    x, dout = rng.normal(size=(1, 2, 5, 6)), rng.normal(size=(1, 2, 2, 2))
    expected = numerical_gradient(lambda x: (unit.max_pool_forward(x, 3, 2) * dout).sum(), x)
    np.testing.assert_allclose(unit.max_pool_backward(dout, x, 3, 2), expected, atol=1e-7)


def test_worked_values(unit):
    assert unit.max_pool_forward(MAP).tolist() == [[[[6, 8], [3, 4]]]]
    routed = unit.max_pool_backward(np.array([[[[10.0, 20], [30, 40]]]]), MAP)
    assert routed.tolist() == [[[[0, 0, 0, 0], [0, 10, 0, 20], [30, 0, 0, 0], [0, 0, 0, 40]]]]


def test_worked_overlap(unit):
    assert unit.max_pool_forward(MAP, 2, 1)[0, 0, 0].tolist() == [6, 7, 8]
    wins = unit.max_pool_backward(np.ones((1, 1, 3, 3)), MAP, 2, 1)
    assert wins[0, 0, 1].tolist() == [0, 2, 2, 2]


def test_flatten_agrees_with_pytorch(unit):
    x = np.arange(48.0).reshape(2, 2, 4, 3).swapaxes(2, 3)
    np.testing.assert_array_equal(unit.flatten(x), torch.flatten(torch.tensor(x), 1))


def test_float32_stays_float32(unit):
    x = MAP.astype(np.float32)
    out = unit.max_pool_forward(x)
    assert out.dtype == unit.max_pool_backward(out, x).dtype == unit.flatten(x).dtype == np.float32


def test_ties_and_overlap_are_both_named(grade):
    answer = """
        import numpy as np

        def max_pool_backward(dout, x, size=2, stride=2):
            dx = np.zeros_like(x)
            for n, c, i, j in np.ndindex(dout.shape):
                at = np.s_[n, c, i * stride : i * stride + size, j * stride : j * stride + size]
                dx[at] = (x[at] == x[at].max()) * dout[n, c, i, j]
            return dx
    """
    result = grade(answer, "max_pool_backward")["max_pool_backward"]
    assert set(result.mistakes) == {"every-tie-gets-full-gradient", "overlap-overwritten"}
