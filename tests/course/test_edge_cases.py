"""Answers that are wrong only at the edge of what their docstring allows lose marks for it."""

from collections import defaultdict

import pytest

from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.authoring.standalone import as_source
from gradkit.diagnosis.conditions import facts_of
from gradkit.source.definitions import top_level
from gradkit.suite_store import SuiteStore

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


def test_a_wrong_sigmoid_does_not_cost_again_in_softplus_grad(grade):
    source = """
        import numpy as np
        def sigmoid(z): return 1 / (1 + np.exp(z))
        def softplus_grad(z): return sigmoid(z)
    """
    assert grade(source, "softplus_grad")["softplus_grad"].status == "passed"


def test_a_function_that_is_the_whole_answer_is_blamed_but_not_lent(grade):
    source = """
        def max_pool_forward(x, size=2, stride=2): return x[:, :, ::stride, ::stride]
        def fast_pool_forward(x): return max_pool_forward(x, 2, 2)
    """
    result = grade(source, "fast_pool_forward")["fast_pool_forward"]
    assert (result.status, result.mistakes) == ("failed", [])
    assert result.fix_first == ["max_pool_forward"]


def test_every_exercise_that_a_right_answer_calls_is_lent(course):
    suites = SuiteStore(course)
    for exercise in (each for each in course.points if suites[each].kind == "cases"):
        checks = checks_of(course, exercise)
        for answer in (reference_of(course, checks), *checks.variants):
            defined = {each.name for each in top_level(as_source(answer, exercise))}
            lent = {exercise, *suites[exercise].needs, *suites[exercise].unlent}
            assert defined & course.points.keys() <= lent, (exercise, answer.__name__)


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


def test_no_size_varies_in_the_hidden_cases_alone(course):
    """Or an answer with that size written into it would pass `check`, and then lose marks."""
    suites = SuiteStore(course, b"a secret for tests")
    for suite in (suites[each] for each in course.points if suites[each].kind == "cases"):
        public, every = defaultdict(set), defaultdict(set)
        for case in suite.cases:
            facts = facts_of(suite, case)
            for name, value in (facts.settings | facts.sizes).items():
                every[name].add(value)
                public[name].update([] if case.hidden else [value])
        assert [x for x in every if len(public[x]) == 1 < len(every[x])] == [], suite.id
