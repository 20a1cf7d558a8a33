"""Partial credit for answers that the catalogue does not hold, and gaps that once let some pass."""

import pytest

from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.judge.judge import Judge
from gradkit.suite_store import SuiteStore
from tests.conftest import grading_with

EDGE, SLIP, CENTRAL, NOTHING = (0.7, 0.99), (0.35, 0.85), (0, 0.25), (0, 0)

CONV_BACKWARD = """conv2d_backward(dout, x, w, stride=1, pad=0):
    big = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    dx, dw, db = 0 * big, 0 * w, dout.sum((0, 2, 3))
    for n, f, i, j in np.ndindex(dout.shape):
        at = np.s_[n, :, i * stride :, j * stride :]
        dw[f] += dout[n, f, i, j] * big[at][:, : w.shape[2], : w.shape[3]]
        dx[at][:, : w.shape[2], : w.shape[3]] += dout[n, f, i, j] * w[f]
    whole = dx[:, :, pad : pad + x.shape[2], pad : pad + x.shape[3]]
    return """
POOL_BACKWARD = """max_pool_backward(dout, x, size=2, stride=2):
    dx = np.zeros(x.shape)
    for n, c, i, j in np.ndindex(dout.shape):
        at = np.s_[n, c, i * stride : i * stride + size, j * stride : j * stride + size]
        wins = {}
        dx[at] += dout[n, c, i, j] * wins / max(wins.sum(), 1)
    return dx"""
DENSE = "dense_backward(dout, x, w): return "
MASK = "dropout_mask(shape, p, rng): return "
DROPOUT = "dropout_forward(x, p, rng, training): return (x, 1 + 0 * x) if not training else "

ANSWERS = {
    "wrong only at pad 0": (EDGE, CONV_BACKWARD + "whole if pad else dx[:0], dw, db"),
    "wrong only for one image": (EDGE, CONV_BACKWARD + "whole, dw * (len(x) > 1), db"),
    "near ties": (EDGE, POOL_BACKWARD.format("np.isclose(x[at], x[at].max())")),
    "very low values": (EDGE, POOL_BACKWARD.format("x[at] == x[at].max(initial=-1e12)")),
    "many classes": (EDGE, "pick_by_label(s, labels): return np.choose(labels, s.T)"),
    "labels in a byte": (EDGE, "one_hot(labels, k): return np.eye(k)[labels.astype('u1')]"),
    "an exact count of zeros": (
        EDGE,
        MASK + "(rng.permutation(np.prod(shape)) >= p * np.prod(shape)).reshape(shape) / (1 - p)",
    ),
    "an exact spread": (EDGE, "gaussian_init(s, rng): w = rng.normal(size=s); return w / w.std()"),
    "one part wrong": (SLIP, DENSE + "dout @ w.T, x.T @ dout, dout.max(0)"),
    "only dx right": (SLIP, DENSE + "dout @ w.T, None, None"),
    "a stray factor": (SLIP, "tanh_grad(z): return 3 / np.cosh(z) ** 2"),
    "a stray divisor": (SLIP, "l2_penalty(w, lam): return lam * (w**2).sum() / (2 * w.size)"),
    "another spread": (
        SLIP,
        "he_init(s, r): return r.normal(size=s) / (np.prod(s[1:]) if s[2:] else s[0]) ** 0.3",
    ),
    "a changed argument": (SLIP, "relu(z): z[z < 0] = 0; return z"),
    "dx and dw worked out, but not returned": (SLIP, CONV_BACKWARD + "0 * x, 0 * w, db"),
    "only db right": (
        CENTRAL,
        "conv2d_backward(dout, x, w, stride=1, pad=0): return 0 * x, 0 * w, dout.sum((0, 2, 3))",
    ),
    "a fair coin": (CENTRAL, MASK + "2.0 * (rng.random(shape) < 0.5)"),
    "no Adam": (CENTRAL, "adam_step(w, g, m, v, t, lr, *rest): return w - lr * g, m, v"),
    "noise as a mask": (NOTHING, MASK + "rng.random(shape)"),
    "noise in training": (
        NOTHING,
        DROPOUT + "(rng.random(x.shape), rng.integers(2, size=x.shape))",
    ),
    "a copy": (NOTHING, "relu_backward(dout, z): return dout"),
    "a constant": (NOTHING, "accuracy(logits, labels): return 5 / 7"),
}


def share(grade, definition):
    exercise = definition.partition("(")[0]
    result = grade(f"import numpy as np\ndef {definition}\n", exercise)[exercise]
    return result.score / result.max_score


@pytest.fixture(scope="module")
def check(course):
    with Judge(SuiteStore(course)) as judge:
        yield grading_with(judge)


@pytest.mark.parametrize("name", ANSWERS)
def test_the_score_is_in_its_band_and_the_same_in_check(grade, check, name):
    (low, high), definition = ANSWERS[name]
    assert low <= share(grade, definition) == share(check, definition) <= high


def test_one_cause_costs_the_same_however_many_cases_it_spoils(grade):
    few, many = (CONV_BACKWARD + f"whole * (pad != {pad}), dw, db" for pad in (2, 0))
    assert share(grade, few) == share(grade, many) < 1


def test_pasted_public_answers_earn_nothing(grade, course):
    cases = SuiteStore(course)["tanh"].cases
    table = {case.arguments[0].tobytes(): case.right_results[0].tolist() for case in cases}
    assert share(grade, f"tanh(z): return {table}.get(z.tobytes(), 0 * z)") == 0


def test_an_argument_may_change_where_the_docstring_does_not_forbid_it(grade):
    body = "z -= z.max(-1, keepdims=True); return np.exp(z) / np.exp(z).sum(-1, keepdims=True)"
    assert share(grade, f"softmax(z): {body}") == 1


def test_the_checks_ask_only_what_the_docstring_says(course):
    suites = SuiteStore(course)
    for exercise in course.points:
        checks = checks_of(course, exercise)
        reference = reference_of(course, checks)
        methods = filter(callable, vars(reference).values())
        text = "".join(each.__doc__ or "" for each in (reference, *methods))
        if "arguments left unchanged" in suites[exercise].ideas:
            assert "unchanged" in text or "a new array" in text, exercise
        assert not checks.derivative or "finite differences" in text, exercise


def test_every_known_mistake_has_a_severity(course):
    families = [each for name in course.points for each in checks_of(course, name).families]
    assert [m.id for each in families for m in each.mistakes.values() if not m.severity] == []
