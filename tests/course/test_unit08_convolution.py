"""The convolution against PyTorch, finite differences and the lesson's worked values."""

import numpy as np
import pytest
import torch

from gradkit.content import solution_module

X_FILTER = np.array([[[[1.0, 0, 1], [0, 1, 0], [1, 0, 1]]]])
IMAGE = np.array([[[[1.0, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 1, 1]]]])


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit08_convolution")


@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize("pad", [0, 1, 3])
@pytest.mark.parametrize("kernel", [(1, 1), (3, 3), (2, 4), (6, 5)])
def test_both_passes_agree_with_pytorch(unit, kernel, stride, pad):
    rng = np.random.default_rng(0)
    x, w, b = (rng.normal(size=shape) for shape in [(2, 3, 6, 7), (4, 3, *kernel), 4])
    tensors = [torch.tensor(each, requires_grad=True) for each in (x, w, b)]
    out = torch.nn.functional.conv2d(*tensors, stride, pad)
    dout = rng.normal(size=out.shape)
    out.backward(torch.tensor(dout))

    assert unit.conv_output_size(7, kernel[1], stride, pad) == out.shape[3]
    np.testing.assert_allclose(unit.conv2d_forward(x, w, b, stride, pad), out.detach(), atol=1e-12)
    for ours, tensor in zip(unit.conv2d_backward(dout, x, w, stride, pad), tensors, strict=True):
        np.testing.assert_allclose(ours, tensor.grad.numpy(), atol=1e-12, strict=True)


def test_gradients_agree_with_finite_differences(course, unit):
    numerical_gradient = solution_module(course, "unit04_backprop").numerical_gradient
    rng = np.random.default_rng(1)
    shapes = {"x": (2, 2, 4, 3), "w": (2, 2, 3, 2), "b": 2}
    inputs = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    dout = rng.normal(size=(2, 2, 2, 2))
    grads = unit.conv2d_backward(dout, inputs["x"], inputs["w"], 2, 1)
    for name, grad in zip(inputs, grads, strict=True):

        def loss(value, name=name):
            return (unit.conv2d_forward(**inputs | {name: value}, stride=2, pad=1) * dout).sum()

        np.testing.assert_allclose(grad, numerical_gradient(loss, inputs[name]), atol=1e-7)


def test_worked_feature_maps(unit):
    assert unit.conv2d_forward(IMAGE, X_FILTER, np.zeros(1)).tolist() == [[[[4, 3], [2, 4]]]]
    strided = unit.conv2d_forward(IMAGE, X_FILTER, np.array([10.0]), stride=2, pad=1)
    assert strided.tolist() == [[[[12, 13], [11, 14]]]]


def test_parameter_counts(unit):
    assert unit.conv_param_count(3, 1, 5) == 75 + 1
    layer = torch.nn.Conv2d(3, 10, 5)
    assert unit.conv_param_count(3, 10, 5) == sum(p.numel() for p in layer.parameters()) == 760


def test_float32_stays_float32(unit):
    x, w = IMAGE.astype(np.float32), X_FILTER.astype(np.float32)
    out = unit.conv2d_forward(x, w, np.zeros(1, np.float32), 1, 1)
    assert {each.dtype.name for each in (out, *unit.conv2d_backward(out, x, w, 1, 1))} == {
        "float32"
    }


def test_two_mistakes_in_plain_loops_are_both_named(grade):
    answer = """
        import numpy as np

        def conv2d_backward(dout, x, w, stride=1, pad=0):
            xp = np.pad(x, ((0, 0), (0, 0), (pad, pad), (pad, pad)))
            dxp, dw = np.zeros_like(xp), np.zeros_like(w)
            kh, kw = w.shape[2:]
            for n, f, i, j in np.ndindex(dout.shape):
                dw[f] += xp[n, :, i : i + kh, j : j + kw] * dout[n, f, i, j]
                dxp[n, :, i : i + kh, j : j + kw] += w[f] * dout[n, f, i, j]
            return dxp[:, :, pad:-pad, pad:-pad], dw, dout.sum(axis=(0, 2, 3))
    """
    result = grade(answer, "conv2d_backward")["conv2d_backward"]
    assert set(result.mistakes) == {"unpadding-fails-at-zero", "window-start-ignores-stride"}
