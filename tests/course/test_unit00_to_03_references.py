"""The solutions of units 0 to 3 against PyTorch, SciPy, finite differences and worked values."""

import numpy as np
import pytest
import torch
from scipy import special, stats
from torch.nn import functional

from gradkit.content import solution_module

UNITS = ["unit00_arrays", "unit01_neurons", "unit02_activations", "unit03_losses"]
ACTIVATIONS = {
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "leaky_relu": functional.leaky_relu,
    "softplus": functional.softplus,
    "selu": torch.selu,
}


@pytest.fixture(scope="module")
def ours(course):
    """The four units' functions, by name."""
    modules = [solution_module(course, unit) for unit in UNITS]
    return {name: value for module in modules for name, value in vars(module).items()}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_close(got, expected):
    expected = expected.detach().numpy() if torch.is_tensor(expected) else expected
    assert np.shape(got) == np.shape(expected)
    np.testing.assert_allclose(got, expected, rtol=1e-7, atol=1e-9)


def slopes_by_small_steps(function, x, step=1e-5):
    nudges = step * np.eye(x.size).reshape(-1, *x.shape)
    slopes = [(function(x + nudge) - function(x - nudge)) / (2 * step) for nudge in nudges]
    return np.reshape(slopes, x.shape)


def test_array_exercises_match_pytorch(ours, rng):
    x, w, labels = rng.normal(size=(5, 3)), rng.normal(size=3), rng.integers(0, 3, 5)
    table, weights = torch.tensor(x), torch.tensor(w)
    assert_close(ours["as_column"](w), weights.unsqueeze(1))
    assert_close(ours["column_means"](x), table.mean(dim=0))
    assert_close(ours["center_rows"](x), table - table.mean(dim=1).unsqueeze(1))
    assert_close(ours["scale_columns"](x, w), table @ weights.diag())
    assert_close(ours["weighted_sums"](x, w), table.mv(weights))
    picked = -functional.nll_loss(table, torch.tensor(labels), reduction="none")
    assert_close(ours["pick_by_label"](x, labels), picked)


def test_perceptron_is_an_and_gate_when_two_votes_just_reach_the_threshold(ours):
    votes = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert ours["perceptron"](votes, np.ones(2), -2).tolist() == [0, 0, 0, 1]


def test_logistic_regression_is_linear_in_the_log_odds(ours, rng):
    x, w = rng.normal(size=(6, 3)), rng.normal(size=3)
    assert_close(special.logit(ours["logistic_regression"](x, w, 0.4)), x @ w + 0.4)


def test_fit_neuron_reaches_the_maximum_likelihood(ours, rng):
    x = rng.normal([5, -2], [3, 0.5], size=(300, 2))
    targets = rng.random(300) < special.expit(x @ [0.4, 1.0])
    w, b = ours["fit_neuron"](x, targets)

    def loss(params):
        return -stats.bernoulli.logpmf(targets, special.expit(x @ params[:2] + params[2])).mean()

    assert np.abs(slopes_by_small_steps(loss, np.append(w, b))).max() < 1e-6


def test_collapsed_layer_equals_the_two_layers(ours, rng):
    x, w1, b1, w2, b2 = (rng.normal(size=shape) for shape in [(6, 4), (4, 3), 3, (3, 2), 2])
    w, b = ours["collapse_layers"](w1, b1, w2, b2)
    assert_close(x @ w + b, (x @ w1 + b1) @ w2 + b2)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activation_and_slope_match_pytorch_without_overflow(ours, rng, name):
    z = np.append(rng.normal(0, 3, 20), [-1000, -40, 0, 40, 1000])
    tensor = torch.tensor(z, requires_grad=True)
    output = ACTIVATIONS[name](tensor)
    output.sum().backward()
    with np.errstate(over="raise", invalid="raise"):
        assert_close(ours[name](z), output)
        assert_close(ours[f"{name}_grad"](z), tensor.grad)


def test_selu_keeps_a_standard_normal_standard(ours):
    assert stats.norm.expect(ours["selu"]) == pytest.approx(0, abs=1e-7)
    assert stats.norm.expect(lambda z: ours["selu"](z) ** 2) == pytest.approx(1)


@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 3, 4)])
@pytest.mark.parametrize("spread", [1, 1000])
def test_softmax_matches_scipy(ours, rng, shape, spread):
    z = rng.normal(0, spread, shape)
    assert_close(ours["softmax"](z), special.softmax(z, axis=-1))


def test_softmax_backward_matches_finite_differences(ours, rng):
    dout, z = rng.normal(size=(2, 3, 4))
    expected = slopes_by_small_steps(lambda at: np.sum(dout * special.softmax(at, axis=1)), z)
    assert_close(ours["softmax_backward"](dout, z), expected)


def test_the_lectures_six_digits_become_a_six_by_ten_matrix(ours):
    digits = np.array([4, 3, 2, 6, 9, 0])
    assert ours["one_hot"](digits, 10).shape == (6, 10)
    assert_close(ours["one_hot"](digits, 10), functional.one_hot(torch.tensor(digits), 10))


@pytest.mark.parametrize("shape", [(5,), (5, 3)])
def test_regression_losses_match_pytorch(ours, rng, shape):
    pair = rng.normal(0, 2, (2, *shape))
    tensors = torch.tensor(pair)
    assert_close(ours["squared_error"](*pair), functional.mse_loss(*tensors, reduction="sum") / 10)
    assert_close(ours["absolute_error"](*pair), functional.l1_loss(*tensors, reduction="sum") / 5)
    huber = functional.huber_loss(*tensors, reduction="sum", delta=1.7) / 5
    assert_close(ours["huber_loss"](*pair, 1.7), huber)


@pytest.mark.parametrize("shape", [(5,), (5, 3)])
def test_binary_cross_entropy_is_minus_the_bernoulli_log_likelihood(ours, rng, shape):
    probs, targets = rng.random(shape), rng.integers(0, 2, shape)
    probs[0] = targets[0]
    expected = -stats.bernoulli.logpmf(targets, probs).sum() / 5
    assert_close(ours["binary_cross_entropy"](probs, targets), expected)


def test_cross_entropy_is_minus_the_categorical_log_likelihood(ours, rng):
    probs, targets = rng.dirichlet(np.ones(3), 5), np.eye(3)[rng.integers(0, 3, 5)]
    probs[0] = targets[0]
    expected = -stats.multinomial.logpmf(targets, 1, probs).mean()
    assert_close(ours["cross_entropy"](probs, targets), expected)


@pytest.mark.parametrize("spread", [1, 1000])
def test_softmax_cross_entropy_matches_pytorch(ours, rng, spread):
    logits, labels = rng.normal(0, spread, (5, 3)), rng.integers(0, 3, 5)
    tensor = torch.tensor(logits, requires_grad=True)
    expected = functional.cross_entropy(tensor, torch.tensor(labels))
    expected.backward()
    loss, dlogits = ours["softmax_cross_entropy"](logits, labels)
    assert_close(loss, expected)
    assert_close(dlogits, tensor.grad)


def test_single_precision_stays_single(ours, rng):
    z = rng.normal(size=(3, 3)).astype(np.float32)
    names = [*ACTIVATIONS, *(f"{name}_grad" for name in ACTIVATIONS), "softmax", "center_rows"]
    results = {name: ours[name](z) for name in names}
    results["logistic_regression"] = ours["logistic_regression"](z, z[0], 0.5)
    results["softmax_backward"] = ours["softmax_backward"](z, z)
    results["softmax_cross_entropy"] = ours["softmax_cross_entropy"](z, np.arange(3))[1]
    assert [name for name, result in results.items() if result.dtype != np.float32] == []
