"""A class is judged by steps on an object."""

import json

import pytest

from gradkit.learner.checker import Checker
from gradkit.records.submission import Submission
from gradkit.verify.prover import Prover
from tests.kinds.conftest import checked

LAYER = """
import numpy as np

class Scale:
    def __init__(self, size):
        ### BEGIN SOLUTION
        self.w, self.total = np.ones(size), np.zeros(size)
        ### END SOLUTION

    def forward(self, x):
        ### BEGIN SOLUTION
        if x.ndim != 1:
            raise ValueError("one sample")
        self.x = x
        self.total += x
        return self.w * x
        ### END SOLUTION

    def backward(self, dy):
        ### BEGIN SOLUTION
        return dy * self.x
        ### END SOLUTION

    def reset(self):
        self.total[:] = 0


def scaled_twice(x):
    ### BEGIN SOLUTION
    return 2 * Scale(len(x)).forward(x) + 1
    ### END SOLUTION
"""
CHECKS = """
import numpy as np
from gradkit.authoring import Exercise, Mistake, call

scale = Exercise("Scale", parts=["forward", "backward", "total"], hints=["h"])

@scale.idea("both ways")
def both(rng):
    w, x, dy = rng.normal(size=(3, 4))
    return call(4).set("w", w).then("forward", x).read("total").then("backward", dy)

@scale.idea("a reset")
def reset(rng):
    w, x, y = rng.normal(size=(3, 4))
    start = call(4).set("w", w).then("forward", x).read("total").then("reset")
    return start.then("forward", y).then("forward", x).read("total")

@scale.idea("a matrix")
def matrix(rng):
    return call(2).then("reset").then("forward", rng.normal(size=(2, 2)), raises=ValueError)

@scale.mistakes(adds=Mistake("adds", "It adds w", "."), last=Mistake("last", "No sum", "."))
class Sloppy:
    adds = last = False

    def __init__(self, size):
        self.total = np.zeros(size)

    def forward(self, x):
        if x.ndim != 1:
            raise ValueError
        self.x, self.total = x, x * 1 if self.last else self.total + x
        return self.w + x if self.adds else self.w * x

    def backward(self, dy):
        return dy * self.x

    def reset(self):
        self.total = 0 * self.total
        return self

twice = Exercise("scaled_twice", needs=["Scale"], hints=["h"])
twice.idea("a vector")(lambda rng: call(rng.normal(size=3)))
"""


@pytest.fixture(scope="module")
def layer(made):
    return made(LAYER, CHECKS)


def test_the_pages_class_right_wrong_and_empty(example):
    running = example("A class")
    assert running.grade(running.solution).status == "passed"
    wrong = running.grade(running.changed("self.momentum * self.mean + ", ""))
    assert wrong.mistakes == ["forgets"] and 0 < wrong.score < 4
    assert "3. it.update(x_2)" in wrong.message
    empty = running.grade(running.stub)
    assert (empty.status, empty.score) == ("not_attempted", 0)


def test_a_slip_in_a_method_is_located(example):
    running = example("A class")
    work = Submission("", {"lesson.py": running.changed("(1 - self", "(1 + self").encode()})
    with Checker(running.course) as checker:
        (suspect,) = checker.suspects(checker.check(work, ["RunningMean"]).exercises[0])
    assert "(1 + self.momentum)" in suspect.quote.source


def test_any_style_of_class_passes(example):
    code = """
        from dataclasses import dataclass

        @dataclass
        class Base:
          momentum: float
          _mean: float = 0

          @property
          def mean(self):
            return self._mean

        class RunningMean(Base):
          pass

        def update(self, x):
          self._mean += (1 - self.momentum) * (sum(x) / len(x) - self._mean)
          return [each - self._mean for each in x]

        RunningMean.update = update
    """
    assert example("A class").grade(code).status == "passed"


def test_a_class_in_prose_waits(example):
    running = example("A class")
    cells = [("code", running.stub), ("markdown", running.solution)]
    notebook = json.dumps({"cells": [{"cell_type": kind, "source": s} for kind, s in cells]})
    assert running.grade({"lesson.ipynb": notebook}).hold.reason == "outside_code"


def test_a_syntax_error_in_a_class_is_shown(example):
    running = example("A class")
    result = running.grade(running.changed("x.mean()", "x.mean("))
    assert result.status == "error" and "syntax error" in result.message


def test_verify_proves_flags_stubs_and_mutants(layer):
    prover = Prover(layer.course)
    proof = prover.prove("Scale", 1, True)
    prover.close()
    assert proof.problems == []
    assert proof.counts["mistakes"] == 2 and proof.counts["mutants caught"] >= 5


def test_two_mistakes_are_named_together(layer):
    code = layer.changed("self.w * x", "self.w + x").replace("self.total += x", "self.total = +x")
    assert sorted(layer.grade(code).mistakes) == ["adds", "last"]


def test_steps_before_a_crash_keep_their_credit(layer):
    result = layer.grade(layer.changed("return dy * self.x", "raise NotImplementedError"))
    assert result.score == 2.66 and "NotImplementedError" in result.message


def test_an_unknown_fault_is_described_by_its_step(layer):
    result = layer.grade(layer.changed("dy * self.x", "-dy * self.x"))
    assert "The sign of `backward(dy)` is flipped" in result.message


def test_the_exception_must_come_from_the_last_step(layer):
    early = layer.changed("self.total[:] = 0", "self.total[:] = [0] * 4")  # ValueError at size 2
    assert [each.idea for each in layer.grade(early).ideas if not each.passed] == ["a matrix"]


def test_a_wrong_class_is_to_be_fixed_first_but_costs_once(layer):
    code = layer.changed("self.w * x", "self.w + x")
    assert checked(layer, code, "scaled_twice").fix_first == ["Scale"]
    assert layer.grade(code, "scaled_twice").score == 4
