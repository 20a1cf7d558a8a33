"""Answers that are wrong only at the edge of what their docstring allows lose marks for it."""

import pytest

SIZE = "conv_output_size(size, kernel, stride=1, pad=0)"
UPDATE = "update_unfrozen(layers, grads, frozen, lr)"
WRONG_AT_THE_EDGE = [
    (SIZE, "return np.floor((size + 2 * pad - kernel) / stride) + 1"),
    ("relu_backward(dout, z)", "return dout * (z + abs(z)) / (2 * z)"),
    ("sigmoid_backward(dout, z)", "assert z.ndim < 3; return dout / (2 * np.cosh(z / 2)) ** 2"),
    (
        "confusion_matrix(predicted, labels, k)",
        "seen = np.unique(labels); "
        "return np.pad((labels == seen[:, None]) * 1 @ (predicted[:, None] == seen), "
        "(0, k - len(seen)))",
    ),
    (
        UPDATE,
        "n = len(layers) - frozen; return layers[:frozen] + "
        "[(w - lr * dw, b - lr * db) for (w, b), (dw, db) in zip(layers[-n:], grads[-n:])]",
    ),
]


def graded(grade, signature, body):
    exercise = signature.partition("(")[0]
    return grade(f"import numpy as np\ndef {signature}: {body}\n", exercise)[exercise]


@pytest.mark.parametrize(("signature", "body"), WRONG_AT_THE_EDGE)
def test_a_wrong_edge_costs_little(grade, course, signature, body):
    result = graded(grade, signature, body)
    assert 0.7 <= result.score / course.points[signature.partition("(")[0]] < 1


def test_any_integer_type_serves_as_a_size(grade):
    body = "return np.floor((size + 2 * pad - kernel) / stride + 1).astype(np.int32)"
    assert graded(grade, SIZE, body).status == "passed"


@pytest.mark.parametrize("signature", [UPDATE, "fine_tune(layers, x, labels, frozen, lr, steps)"])
def test_doing_nothing_earns_nothing(grade, signature):
    assert graded(grade, signature, "return list(layers)").score == 0


def test_a_wrong_sigmoid_is_not_named_as_a_mistake_in_softplus_grad(grade):
    source = """
        import numpy as np
        def sigmoid(z): return 1 / (1 + np.exp(z))
        def softplus_grad(z): return sigmoid(z)
    """
    result = grade(source, "softplus_grad")["softplus_grad"]
    assert (result.score, result.mistakes, result.fix_first) == (0.45, [], ["sigmoid"])


def test_a_head_without_its_brackets_is_not_named_as_an_extra_layer(grade):
    source = """
        import numpy as np
        def replace_head(layers, num_classes, rng):
            rows = len(layers[-1][0])
            w = rng.normal(0, (2 / rows) ** 0.5, (rows, num_classes))
            return layers[:-1] + [w, np.zeros(num_classes)]
    """
    result = grade(source, "replace_head")["replace_head"]
    assert (result.status, result.mistakes) == ("failed", [])
    assert "2 in no tuple" in result.message
