"""Random functions are seldom failed by chance, and answers in other styles get the right names."""

import math

import pytest
from scipy import stats

from gradkit.authoring.recorder import record


def chance_of_false_alarm(case, trait):
    """From the statistic's exact distribution, where the checks only approximate it."""
    first = case.arguments[0]
    count = math.prod(first) if isinstance(first, tuple) else first.size
    target, within = case.right_traits[trait], case.tolerances[trait]
    low, high = target - within, target + within
    if "share" in trait:
        shares = stats.binom(count, target)
        return shares.cdf(low * count) + shares.sf(high * count - 1)
    if trait.startswith("mean"):
        return 2 * stats.t(count - 1).sf(within * math.sqrt(count - 1))
    power = {"standard deviation": 2, "1 / variance": -1}[trait]
    low, high = sorted(count * (edge / target) ** power for edge in (low, high))
    return stats.chi2.cdf(low, count - 1) + stats.chi2.sf(high, count - 1)


@pytest.mark.parametrize(
    "exercise", ["gaussian_init", "xavier_init", "he_init", "dropout_mask", "dropout_forward"]
)
def test_false_alarms_are_rarer_than_one_in_a_million(course, exercise):
    cases = record(course, exercise, b"any secret").cases
    total = sum(chance_of_false_alarm(case, trait) for case in cases for trait in case.tolerances)
    assert 0 < total < 1e-6


ANSWERS = [
    (
        "dense_backward(d, x, w)",
        "return d @ w.T, x.T @ d / len(x), d.mean(0, keepdims=True)",
        {"dense-dw-divided-by-batch", "dense-db-divided-by-batch", "dense-db-keeps-batch-axis"},
    ),
    (
        "momentum_step(w, g, v, lr, beta)",
        "v = beta * v + lr * g; return w - v, v",
        {"momentum-opposite-sign-convention"},
    ),
    (
        "he_init(shape, rng)",
        "return np.random.randn(*shape) * np.sqrt(2 / shape[0])",
        {"fan-in-counts-filters", "random-ignores-rng"},
    ),
    (
        "he_init(shape, rng)",
        "return rng.normal(0, 2 / shape[0], shape[::-1]).T",
        {"fan-in-counts-filters", "init-variance-as-deviation"},
    ),
    ("he_init(shape, rng)", "return np.ones(shape)", {"init-all-weights-equal"}),
    (
        "dropout_mask(shape, p, rng)",
        "return rng.binomial(1, p, shape) / p",
        {"dropout-keep-and-drop-swapped", "dropout-divides-by-drop-rate"},
    ),
    (
        "dropout_mask(shape, p, rng)",
        "return np.ones(shape) * (rng.random(shape[-1]) > p) / (1 - p)",
        {"dropout-same-mask-for-all-samples"},
    ),
]


@pytest.mark.parametrize(("signature", "body", "mistakes"), ANSWERS)
def test_each_mistake_is_named_and_no_other(grade, signature, body, mistakes):
    exercise = signature.partition("(")[0]
    result = grade(f"import numpy as np\ndef {signature}:\n    {body}\n", exercise)[exercise]
    assert set(result.mistakes) == mistakes
