"""Answers in a learner's style, apart from the catalogue's own code, get the right names."""

import pytest

FROM_PROBABILITIES = """
    n = len(y)
    p = np.exp(z - z.max(axis=1, keepdims=True))
    p /= p.sum(axis=1, keepdims=True)
    d = p - np.eye(z.shape[1])[y]
"""
ANSWERS = [
    (
        "softmax(z)",
        "e = np.exp(z - np.max(z)); return e / e.sum()",
        {"softmax-over-whole-batch"},
    ),
    (
        "softmax(z)",
        "return np.exp(z) / np.sum(np.exp(z))",
        {"softmax-over-whole-batch", "softmax-no-max-subtracted"},
    ),
    (
        "softmax(z)",
        "return np.exp(z) / np.sum(np.exp(z), axis=-1)",
        {"softmax-without-keepdims", "softmax-no-max-subtracted"},
    ),
    (
        "softmax(z)",
        "e = np.exp(z); return e / (e.sum(-1, keepdims=True) + 1e-8)",
        {"softmax-no-max-subtracted"},
    ),
    ("sigmoid_grad(z)", "return z - z * z", {"sigmoid-grad-input-as-activation"}),
    (
        "cross_entropy(p, y)",
        "return -np.mean(y * np.log(p))",
        {"loss-mean-over-all-entries", "loss-zero-times-log-zero"},
    ),
    (
        "cross_entropy(p, y)",
        "return -np.mean(y * np.log(p + 1e-9) + (1 - y) * np.log(1 - p + 1e-9))",
        {"loss-mean-over-all-entries", "loss-binary-formula-for-classes"},
    ),
    (
        "softmax_cross_entropy(z, y)",
        FROM_PROBABILITIES + "    return -np.log(p[range(n), y] + 1e-9).sum(), d",
        {"loss-summed-over-batch", "dlogits-not-divided-by-n", "loss-capped-by-epsilon"},
    ),
]


@pytest.mark.parametrize(("signature", "body", "mistakes"), ANSWERS)
def test_names_exactly_the_mistakes_made(grade, signature, body, mistakes):
    exercise = signature.partition("(")[0]
    result = grade(f"import numpy as np\ndef {signature}: {body}\n", exercise)[exercise]
    assert result.status == "failed"
    assert set(result.mistakes) == mistakes
