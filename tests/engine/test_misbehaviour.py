"""Whatever an answer does, it costs only its own exercise, and the message names the cause."""

import textwrap

import pytest

from gradkit.grading.batch import Job, JudgeSetup, judge_all
from gradkit.records.submission import Submission

MISBEHAVIOUR = {
    "endless loop": ("while True: pass", "timeout", "endless loop"),
    "sleep": ("import time; time.sleep(1000)", "timeout", "sleep"),
    "8 GB": ("return np.ones(10**9)", "error", "out of memory"),
    "100 MB printed": ("for _ in range(10**5): print('x' * 1000)", "error", "printed more than"),
    "sys.exit": ("import sys; sys.exit(0)", "error", "sys.exit"),
    "exit": ("exit()", "error", "sys.exit"),
    "os._exit": ("import os; os._exit(0)", "error", "os._exit"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "error", "segmentation fault"),
    "input": ("return input()", "error", "input()"),
    "recursion": ("return triple(x)", "error", "Endless recursion"),
    "syntax error": ("return (3 * x", "error", "syntax error"),
    "break outside a loop": ("break", "error", "syntax error"),
    "None": ("3 * x", "failed", "returned None"),
    "NaN": ("return x * np.nan", "failed", "contains NaN"),
    "wrong shape": ("return x[1:]", "failed", "Wrong shape"),
    "huge array": ("return np.zeros((10**4, 10**4))", "failed", "too large"),
    "endless generator": ("while True: yield 1", "failed", "too large"),
    "equals everything": (
        "return type('Yes', (), {'__eq__': lambda *a: True})()",
        "failed",
        "object of type Yes",
    ),
    "array that equals everything": (
        "return x.view(type('Yes', (np.ndarray,), {'__eq__': lambda *a: True}))",
        "failed",
        "too small by a factor of 3",
    ),
    "forged reply": ("import os; os.write(3, b'\\xff' * 64); return 3 * x", "error", "reply"),
    "full scratch space": (
        "for n in range(10**6): open(str(n), 'w').write('x' * 10**6)",
        "error",
        "MB of files",
    ),
    "another library": ("import scipy", "could_not_grade", "`scipy`, which is not available"),
}


def answer_with(body):
    return textwrap.dedent(f"""
        import numpy as np
        def triple(x):
            {body}
        def negate(x):
            return -x
        def tripled_totals(x, step):
            kept = triple(x)[::step]
            return kept.sum(axis=1), kept.sum(axis=0)
    """)


@pytest.fixture(scope="module")
def batch(dummy_judge):
    """All of them in one batch, which therefore has to keep running."""
    exercises = list(dummy_judge.course.points)
    jobs = [
        Job(Submission(name, {"answer.py": answer_with(body).encode()}), exercises)
        for name, (body, _, _) in MISBEHAVIOUR.items()
    ]
    finished = judge_all(JudgeSetup(dummy_judge.suites), jobs, processes=2)
    return {result.learner: result.exercises for _, result in finished}


@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_costs_only_its_own_exercise(batch, name):
    _, status, cause = MISBEHAVIOUR[name]
    culprit, neighbour, dependant = batch[name]
    assert (culprit.status, culprit.score) == (status, None if status == "could_not_grade" else 0)
    assert cause in culprit.message
    assert neighbour.status == "passed"
    assert dependant.status == "passed"


def test_a_hang_on_one_idea_keeps_the_others(grade_dummy):
    result = grade_dummy(answer_with("while x.ndim == 1: pass\n            return 3 * x"), "triple")
    assert (result["triple"].status, result["triple"].score) == ("timeout", 2.25)


def test_hoarded_memory_costs_no_other_exercise(grade_dummy):
    source = """
        import numpy as np
        HOARD = []
        def triple(x):
            while True:
                HOARD.append(np.empty(2**26, "b"))
        def negate(x):
            return -x + np.zeros(2**27, "b")[0]
    """
    results = grade_dummy(source, "triple", "negate")
    assert [each.status for each in results.values()] == ["error", "passed"]


def test_prints_and_warnings_cost_nothing(grade_dummy):
    body = "print(x); import warnings; warnings.warn('x'); np.exp(1e4); return 3 * x"
    assert grade_dummy(answer_with(body), "triple")["triple"].status == "passed"
