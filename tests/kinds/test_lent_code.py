"""A wrong class, data reader or tensor function costs once, and its solution is never shown."""

import msgspec
import pytest

from gradkit.suite_store import SuiteStore

SOLUTION = """import numpy as np
class Scale:
    def __init__(self, w):
        self.w = w
    def forward(self, x):
        self.x = x
        canary_local = self.w * x
        return np.tanh(canary_local)
    def backward(self, dy):
        return dy * self.w * (1 - np.tanh(self.w * self.x) ** 2)
class Shifted(Scale):
    def forward(self, x):
        return super().forward(x) + x
def twice(w, x):
    layer = Scale(w)
    return layer.forward(layer.forward(x))
def column(at):
    return np.loadtxt("data/t.txt")[:, at]
def weighted(w):
    return column(1) * w
def total(w):
    return weighted(w).sum()
"""
CHECKS = """from gradkit.authoring import Exercise, call
scale = Exercise("Scale", parts=["forward", "backward"], derivative=True)
scale.idea("a")(
    lambda r: call(r.uniform(0.5, 1)).then("forward", r.normal(size=12))
    .then("backward", r.normal(size=12))
)
shifted = Exercise("Shifted", needs=["Scale"])
shifted.idea("a")(lambda r: call(r.normal()).then("forward", r.normal(size=4)))
twice = Exercise("twice", needs=["Scale"], must_call=["Scale"])
twice.idea("a")(lambda r: call(r.normal(), r.normal(size=4)))
column = Exercise("column", data=["data/t.txt"])
column.idea("a")(lambda r: call(int(r.integers(3))))
weighted = Exercise("weighted", needs=["column"])
weighted.idea("a")(lambda r: call(r.normal()))
total = Exercise("total", needs=["weighted"])
total.idea("a")(lambda r: call(r.normal()))
"""
FORWARD = "self.x = x\n        canary_local = self.w * x\n        return np.tanh(canary_local)"
BACKWARD = "dy * self.w * (1 - np.tanh(self.w * self.x) ** 2)"


@pytest.fixture(scope="module")
def course(made):
    return made(SOLUTION, CHECKS, files={"data/t.txt": "1 2 3\n4 7 6\n"})


@pytest.mark.parametrize(
    ("old", "new", "first", "later"),
    [
        ("self.w * x", "self.w + x", "Scale", ["Shifted", "twice"]),
        (FORWARD, "raise NotImplementedError", "Scale", ["Shifted", "twice"]),
        ("[:, at]", "[0, :2]", "column", ["weighted", "total"]),
        ("column(1) * w", "column(1) + w", "weighted", ["total"]),
    ],
)
def test_one_mistake_costs_once(course, old, new, first, later):
    code = course.changed(old, new)
    assert course.grade(code, first).status != "passed"
    assert [course.grade(code, name).score for name in later] == [4] * len(later)


def test_a_second_mistake_costs_what_it_would_alone(course):
    alone = course.changed("weighted(w).sum()", "-weighted(w).sum()")
    both = alone.replace("[:, at]", "[0, :2]")
    assert course.grade(both, "total").score == course.grade(alone, "total").score < 4


def test_lending_does_not_excuse_a_required_call(course):
    own = "Scale\n    return np.tanh(w * np.tanh(w * x))"
    code = course.changed("Scale(w)\n    return layer.forward(layer.forward(x))", own)
    assert course.grade(code, "twice").score == 2


def test_nothing_of_the_lent_code_is_shown_or_left_behind(course):
    nosy = course.changed("self.w * x", "self.w + x").replace(
        "    layer = Scale(w)\n",
        "    with open('seen', 'a+') as file:\n"
        "        file.write(str(Scale.forward.__code__.co_varnames))\n"
        "        file.seek(0)\n"
        "        seen = file.read()\n"
        "    print(seen)\n"
        "    raise ValueError(seen)\n",
    )
    nosy = nosy.replace("canary_local", "z")
    for _ in range(2):
        shown = msgspec.json.encode(course.grade(nosy, "twice"))
        assert b"canary" not in shown
    assert not SuiteStore(course.course).portable("twice").unlent_code


def test_a_tensor_exercise_is_lent_a_function_that_gradients_pass_through(made):
    solution = (
        "import torch\ndef loss(w):\n    return (w ** 2).sum()\n"
        "def slope(w):\n    return torch.autograd.grad(loss(w), w)[0]\n"
    )
    checks = (
        "import torch\nfrom gradkit.authoring import Exercise, call\n"
        "draw = lambda r: call(torch.tensor(r.normal(size=3), requires_grad=True))\n"
        'loss = Exercise("loss")\nslope = Exercise("slope", needs=["loss"])\n'
        'loss.idea("a")(draw)\nslope.idea("a")(draw)\n'
    )
    course = made(solution, checks, "limits: {packages: [numpy, torch]}")
    assert course.grade(course.changed("** 2", "** 3"), "slope").score == 4


@pytest.mark.parametrize(
    ("backward", "score"),
    [
        ("dy * self.w / np.cosh(self.w * self.x) ** 2", 4),
        ("1 / 0", 2),  # the forward pass still counts
        (f"({BACKWARD}).astype(np.float32)", 4),
        ("dy * (np.tanh(self.w * (self.x + 1e-6)) - np.tanh(self.w * (self.x - 1e-6))) / 2e-6", 2),
    ],
)
def test_finite_differences_in_a_method_earn_half(course, backward, score):
    assert course.grade(course.changed(BACKWARD, backward), "Scale").score == score
