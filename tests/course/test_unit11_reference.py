"""The CNN's model answer and its tuned twin, against PyTorch and finite differences."""

import inspect

import numpy as np
import pytest

from gradkit.content import public_check, solution_module


@pytest.fixture(scope="module")
def unit(course):
    return solution_module(course, "unit11_mnist_cnn")


@pytest.fixture(scope="module")
def fast(course):
    return solution_module(course, "fast_cnn")


@pytest.fixture(
    params=[
        "unit11_mnist_cnn.cnn_loss_and_grads",
        "fast_cnn.without_waste",
        "fast_cnn.pool_first",
        "fast_cnn.batch_last",
        "fast_cnn.shared_strips",
        "fast_cnn.products_that_add",
        "fast_cnn.cnn_loss_and_grads",
    ]
)
def loss_and_grads(course, request):
    module, name = request.param.split(".")
    return getattr(solution_module(course, module), name)


def batch(unit, n):
    """Real digits, whose flat background makes pooling ties, in double precision."""
    rng = np.random.default_rng(n)
    params = {key: a + rng.normal(0, 0.05, a.shape) for key, a in unit.init_cnn(rng).items()}
    x, labels = unit.load_mnist("test", n)
    return params, x.astype(float), labels, 1.25 * (rng.random((n, 128)) > 0.2)


def torch_logits(params, x, mask):
    import torch.nn.functional as nn

    for layer in ("conv1", "conv2"):
        x = nn.max_pool2d(nn.conv2d(x, params[f"{layer}_w"], params[f"{layer}_b"]).relu(), 2)
    hidden = (x.flatten(1) @ params["fc1_w"] + params["fc1_b"]).relu() * mask
    return hidden @ params["fc2_w"] + params["fc2_b"]


@pytest.mark.parametrize("n", [1, 5, 64])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-4)])
def test_network_agrees_with_pytorch(unit, loss_and_grads, n, dtype, tolerance):
    import torch

    params, x, labels, mask = batch(unit, n)
    tensors = {key: torch.tensor(value, requires_grad=True) for key, value in params.items()}
    logits = torch_logits(tensors, torch.tensor(x), torch.tensor(mask))
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor(labels))
    expected.backward()
    without_dropout = torch_logits(tensors, torch.tensor(x), 1).detach()

    params, x = {key: value.astype(dtype) for key, value in params.items()}, x.astype(dtype)
    loss, grads = loss_and_grads(params, x, labels, mask.astype(dtype))
    assert loss == pytest.approx(expected.item(), abs=tolerance)
    assert grads.keys() == params.keys()
    for key, grad in grads.items():
        assert grad.dtype == dtype
        np.testing.assert_allclose(grad, tensors[key].grad, atol=tolerance, err_msg=key)
    np.testing.assert_allclose(unit.cnn_logits(params, x), without_dropout, atol=tolerance)


def test_gradients_agree_with_finite_differences(unit, loss_and_grads):
    params, *data = batch(unit, 3)
    grads, rng, h = loss_and_grads(params, *data)[1], np.random.default_rng(0), 1e-7
    for key, value in params.items():
        direction = rng.normal(size=value.shape)
        up, down = (
            loss_and_grads({**params, key: value + step * direction}, *data)[0] for step in (h, -h)
        )
        assert np.vdot(grads[key], direction) == pytest.approx((up - down) / (2 * h), rel=1e-5)


def test_vectorised_layers_agree_with_pytorch(unit):
    import torch
    import torch.nn.functional as nn

    rng = np.random.default_rng(0)
    x, w, b = (rng.normal(size=shape) for shape in [(2, 3, 6, 9), (4, 3, 3, 2), (4,)])
    tensors = [torch.tensor(each, requires_grad=True) for each in (x, w, b)]
    expected, dout = nn.max_pool2d(nn.conv2d(*tensors), 2), rng.normal(size=(2, 4, 2, 4))
    expected.backward(torch.tensor(dout))

    z = unit.fast_conv_forward(x, w, b)
    np.testing.assert_allclose(unit.fast_pool_forward(z), expected.detach())
    grads = unit.fast_conv_backward(unit.fast_pool_backward(dout, z), x, w)
    for grad, tensor in zip(grads, tensors, strict=True):
        np.testing.assert_allclose(grad, tensor.grad, atol=1e-12)
    table = nn.unfold(torch.tensor(x), (3, 2)).transpose(1, 2).flatten(0, 1)
    np.testing.assert_array_equal(unit.im2col(x, 3, 2), table)


def test_learners_and_the_grader_start_from_he_initialisation(course, unit):
    draw_params = public_check(course, "public.cnn_network:draw_params")
    rng = np.random.default_rng(0)
    for draw in (unit.init_cnn, draw_params):
        draws = [draw(rng) for _ in range(50)]
        for layer, fan_in in {"conv1": 25, "conv2": 200, "fc1": 256, "fc2": 128}.items():
            variance = np.var([params[f"{layer}_w"] for params in draws])
            assert variance == pytest.approx(2 / fan_in, rel=0.05)


@pytest.mark.parametrize("module", ["unit11_mnist_cnn", "fast_cnn"])
def test_training_leaves_its_arguments_alone(course, unit, module):
    rng = np.random.default_rng(0)
    params = unit.init_cnn(rng)
    before = {key: value.copy() for key, value in params.items()}
    trained = solution_module(course, module).train_cnn(params, *unit.load_mnist("test", 65), rng)
    for key in params:
        np.testing.assert_array_equal(params[key], before[key])
        assert not np.array_equal(trained[key], before[key])


def test_the_tuned_loop_trains_as_the_plain_one_does(unit, fast):
    params, x, labels, _ = batch(unit, 150)
    plain, tuned = (
        each.train_cnn(params, x, labels, np.random.default_rng(0), epochs=2)
        for each in (unit, fast)
    )
    for key in params:
        np.testing.assert_allclose(tuned[key], plain[key], atol=1e-7, err_msg=key)


@pytest.mark.parametrize("name", ["cnn_loss_and_grads", "train_cnn"])
def test_the_tuned_functions_can_stand_in_for_the_plain_ones(unit, fast, name):
    assert inspect.signature(getattr(fast, name)) == inspect.signature(getattr(unit, name))


def test_the_lab_refuses_to_time_a_wrong_version(fast, monkeypatch):
    def without_dropout(params, x, labels, mask):
        return fast.cnn_loss_and_grads(params, x, labels, np.ones_like(mask))

    monkeypatch.setattr(fast, "VERSIONS", [*fast.VERSIONS, ("mine", without_dropout)])
    with pytest.raises(ValueError, match='"mine" gets the gradient'):
        fast.lab_steps(quick=True)
