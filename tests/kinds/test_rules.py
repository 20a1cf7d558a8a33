"""What an answer must raise, must call and must not call."""

import pytest

from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.kinds.conftest import write_course

SOLUTION = """
import numpy as np

def squash(x):
    ### BEGIN SOLUTION
    return np.tanh(x)
    ### END SOLUTION

def layer(x):
    ### BEGIN SOLUTION
    return 2 * squash(x)
    ### END SOLUTION
"""
CHECKS = """
from gradkit.authoring import Exercise, call
squash = Exercise("squash")
squash.idea("a vector")(lambda rng: call(rng.normal(size=3)))
BANNED = ["numpy.tanh", "numpy.dot", "numpy.ndarray.sort", "sorted", "math.tanh"]
layer = Exercise("layer", needs=["squash"], must_call=["squash"], must_not_call=BANNED)
layer.idea("a vector")(lambda rng: call(rng.normal(size=3)))
"""


@pytest.fixture(scope="module")
def rules(made):
    return made(SOLUTION, CHECKS)


def test_the_pages_rules_right_wrong_and_empty(example):
    middle = example("Exceptions, and rules on calls")
    assert middle.grade(middle.solution).status == "passed"
    shortcut = middle.grade(middle.changed("np.sort(x)[len(x) // 2]", "np.median(x)"))
    assert shortcut.score == 0 and "It calls `numpy.median`" in shortcut.message
    assert "return np.median(x)" in shortcut.message
    lenient = middle.grade(middle.changed("len(x) % 2 == 0", "False"))
    assert lenient.score == 3.6 and "should raise ValueError, but raises nothing" in lenient.message
    assert middle.grade(middle.stub).status == "not_attempted"


@pytest.mark.parametrize(
    ("raised", "score"),
    [("type('Even', (ValueError,), {})", 4), ("TypeError", 3.6), ("NotImplementedError", 3.6)],
)
def test_only_that_exception_or_a_subclass_will_do(example, raised, score):
    middle = example("Exceptions, and rules on calls")
    assert middle.grade(middle.changed("raise ValueError(", f"raise {raised}(")).score == score


def test_always_raising_earns_nothing(example):
    middle = example("Exceptions, and rules on calls")
    assert middle.grade("def middle(x): raise ValueError").score == 0


@pytest.mark.parametrize(
    ("before", "line", "score"),
    [
        ("", "np.tanh(x)", 0),
        ("from numpy import tanh as th", "th(x)", 0),
        ("", "from numpy import dot; dot(x, x)", 0),
        ("", "x.copy().sort()", 0),
        ("def helper(x): return sorted(x)", "helper(x)", 0),
        ("import math", "[math.tanh(each) for each in x]", 0),
        ("print(np.tanh(1), sorted([2, 1]))", "'np.tanh(x)'", 4),
        ("", "x is None and np.tanh(x)", 4),
        ("", "np.sort(x), list(x).sort(), np.tensordot(x, x, 1), np.tanh.nin", 4),
        ("def sorted(x): return x", "sorted(x)", 4),
    ],
)
def test_only_the_answers_own_calls_count(rules, before, line, score):
    code = rules.changed("return 2 *", f"{line}; return 2 *") + before
    result = rules.grade(code, "layer")
    assert result.score == score and ("does not allow" in result.message) == (score == 0)


def test_a_required_call_is_missed_or_is_lent(rules):
    without = rules.grade(rules.changed("2 * squash(x)", "2 * np.sinh(x) / np.cosh(x)"), "layer")
    assert without.score == 2 and "It never calls `squash`" in without.message
    assert rules.grade(rules.changed("np.tanh(x)", "x"), "layer").score == 4


def test_a_misspelt_rule_is_refused(tmp_path):
    course = write_course(tmp_path, SOLUTION, CHECKS.replace("numpy.dot", "np.dot"))
    with pytest.raises(GradkitError, match="no such function"):
        SuiteStore(course)["layer"]
