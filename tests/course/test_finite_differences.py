"""An estimated gradient earns at most half, and no right formula is mistaken for one."""

from functools import partial

import numpy as np
import pytest

from gradkit.authoring.known_mistakes import outcome_of
from gradkit.authoring.recorder import checks_of, record, reference_of
from gradkit.content import public_check
from gradkit.judge.compare import examine
from gradkit.judge.differences import is_estimated


def slopes(f, x, h):
    """Of a function that returns one number."""
    x, found = np.array(x, float), np.zeros(np.shape(x))
    for at in np.ndindex(x.shape):
        up, down = x.copy(), x.copy()
        up[at] += h
        down[at] -= h
        found[at] = (f(up) - f(down)) / (2 * h)
    return found


def estimates(solution, h):
    """For each derivative, an answer that only calls the forward pass."""

    def entrywise(name):
        f = solution(name)
        return lambda z, *rest: (f(z + h, *rest) - f(z - h, *rest)) / (2 * h)

    def backward(name):
        f = solution(name)
        return lambda dout, x, *rest: slopes(lambda v: (dout * f(v, *rest)).sum(), x, h)

    def layer(name):
        def answer(dout, x, w, *rest):
            def loss(x, w, b):
                return (dout * solution(name)(x, w, b, *rest)).sum()

            return each_argument(loss, x, w, np.zeros(dout.shape[1]))

        return answer

    def each_argument(f, *values):
        return tuple(
            slopes(lambda v, k=k: f(*values[:k], v, *values[k + 1 :]), value, h)
            for k, value in enumerate(values)
        )

    def with_loss(logits, labels):
        def loss(v):
            return solution("softmax_cross_entropy")(v, labels)[0]

        return loss(logits), slopes(loss, logits, h)

    def tiny(x, targets, *weights):
        def loss(*w):
            return solution("squared_error")(solution("tiny_forward")(x, *w)[1], targets)

        return loss(*weights), *each_argument(loss, *weights)

    def network(layers, x, labels):
        def loss(*flat):
            logits = solution("mlp_forward")(list(zip(flat[::2], flat[1::2], strict=True)), x)
            return solution("softmax_cross_entropy")(logits, labels)[0]

        flat = [array for pair in layers for array in pair]
        found = each_argument(loss, *flat)
        return loss(*flat), list(zip(found[::2], found[1::2], strict=True))

    def penalty(name):
        return lambda w, lam: slopes(lambda v: solution(name)(v, lam), w, h)

    def layer_norm(dout, x, gamma, *eps):
        def loss(*arrays):
            return (dout * solution("layer_norm_forward")(*arrays, *eps)).sum()

        return each_argument(loss, x, gamma, 0 * gamma)

    def residual(dout, *arrays):
        def loss(*arrays):
            return (dout * solution("residual_forward")(*arrays)).sum()

        return each_argument(loss, *arrays, np.zeros(dout.shape[1]))

    def embedding(dout, tokens, vocab_size):
        table = np.ones((vocab_size, dout.shape[-1]))
        return slopes(lambda v: (dout * solution("embedding_forward")(tokens, v)).sum(), table, h)

    def attention(dout, q, k, v, causal):
        def loss(*arrays):
            return (dout * solution("attention_forward")(*arrays, causal)[0]).sum()

        return each_argument(loss, q, k, v)

    class BatchNorm(solution("BatchNorm")):
        def forward(self, x, training):
            self.x = x
            return super().forward(x, training)

        def backward(self, dout):
            def loss(x, gamma, beta):
                x_hat = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + self.eps)
                return (dout * (gamma * x_hat + beta)).sum()

            return each_argument(loss, self.x, self.gamma, self.beta)

    activations = ("sigmoid", "tanh", "relu", "leaky_relu", "softplus", "selu")
    return {
        **{f"{name}_grad": entrywise(name) for name in activations},
        **{f"{name}_backward": backward(name) for name in ("sigmoid", "relu", "softmax")},
        **{f"{name}_backward": backward(f"{name}_forward") for name in ("max_pool", "fast_pool")},
        **{f"{x}_backward": layer(f"{x}_forward") for x in ("dense", "conv2d", "fast_conv")},
        **{f"{name}_grad": penalty(f"{name}_penalty") for name in ("l1", "l2")},
        "softmax_cross_entropy": with_loss,
        "tiny_backprop": tiny,
        "mlp_backprop": network,
        "BatchNorm": BatchNorm,
        "layer_norm_backward": layer_norm,
        "residual_backward": residual,
        "embedding_backward": embedding,
        "attention_backward": attention,
    }


@pytest.fixture(scope="module")
def solution(course):
    return lambda exercise: reference_of(course, checks_of(course, exercise))


@pytest.fixture(scope="module")
def suites(course):
    names = [name for name in course.points if checks_of(course, name).derivative]
    return {name: record(course, name, None) for name in names}


def found_out(course, suite, answer):
    find_measure = partial(public_check, course)
    return is_estimated(
        suite, lambda cases: [examine(suite, c, outcome_of(answer, c), find_measure) for c in cases]
    )


@pytest.mark.parametrize("h", [1e-3, 1e-4, 1e-5, 1e-6, 1e-7])
def test_every_estimate_is_found_out(course, suites, solution, h):
    answers = estimates(solution, h)
    assert answers.keys() == suites.keys()
    assert [name for name, f in answers.items() if not found_out(course, suites[name], f)] == []


@pytest.mark.parametrize("name", ["dense_backward", "conv2d_backward"])
def test_a_whole_step_on_a_linear_layer_is_found_out(course, suites, solution, name):
    assert found_out(course, suites[name], estimates(solution, 1.0)[name])


def mapped(change, value):
    if isinstance(value, list | tuple):
        return type(value)(mapped(change, item) for item in value)
    return change(np.asarray(value)) if np.asarray(value).dtype.kind == "f" else value


ROUGH = {  # what is done to the arguments, and to the result
    "single precision": (np.float32, np.float64),
    "a single-precision result": (np.float64, np.float32),
    "rounded to 8 places": (np.float64, lambda x: x.round(8)),
    "rounded to 12 places": (np.float64, lambda x: x.round(12)),
    "an epsilon": (np.float64, lambda x: x / (1 + 1e-12)),
    "a rounded constant": (np.float64, lambda x: x * (1 + 1e-6)),
}


@pytest.mark.parametrize("style", ROUGH)
def test_a_rough_formula_is_not_taken_for_an_estimate(course, suites, solution, style):
    before, after = ROUGH[style]
    for name, suite in suites.items():
        for right in (solution(name), *checks_of(course, name).variants):

            def answer(*arguments, right=right):
                return mapped(after, right(*mapped(before, arguments)))

            assert not found_out(course, suite, answer), (name, right.__name__)


ESTIMATED_SLOPE = """
    import numpy as np
    def sigmoid_grad(z): return (np.tanh((z + 1e-5) / 2) - np.tanh((z - 1e-5) / 2)) / 4e-5
    def sigmoid_backward(dout, z): return dout * sigmoid_grad(z)
"""


def test_an_estimate_earns_half_and_costs_only_there(grade):
    slope, backward = grade(ESTIMATED_SLOPE, "sigmoid_grad", "sigmoid_backward").values()
    assert (slope.status, slope.score / slope.max_score) == ("failed", 0.5)
    assert "finite differences" in slope.message and slope.explanation is None
    assert backward.status == "passed"
