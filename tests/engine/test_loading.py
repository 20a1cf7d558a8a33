"""Loading only what a function needs must give what ordinary execution gives, minus the demos."""

import json

import numpy as np
import pytest

from gradkit.judge.judge import Judge
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from tests.conftest import grading_with

RIGHT = "def triple(x):\n    return 3 * x\n"
WRONG = "def triple(x):\n    return 4 * x\n"
STUB = 'def triple(x):\n    """Docstring."""\n    # YOUR CODE HERE\n    raise NotImplementedError\n'
USES_K = "def triple(x):\n    return K['k'] * x\n"

ORDINARY = {
    "constant": "K = 3\ndef triple(x): return K * x",
    "constant changed later": "K = 1\ndef triple(x): return K * x\nK += 2",
    "constant spoilt later": "K = 3\ndef triple(x): return K * x\nK = 4",
    "item assigned in a loop": f"K = {{}}\nfor n in range(4):\n    K['k'] = n\n{USES_K}",
    "method call": f"K = {{}}\nK.update(k=3)\n{USES_K}",
    "filled by a call": f"K = {{}}\ndef fill(d): d['k'] = 3\nfill(K)\n{USES_K}",
    "filled through an alias": f"K = {{}}\nalias = K\nalias['k'] = 3\n{USES_K}",
    "global set": "def setup():\n    global K\n    K = 3\nsetup()\ndef triple(x): return K * x",
    "global again": "K = 1\ndef up():\n    global K\n    K = 3\nup()\ndef triple(x): return K * x",
    "exec": "exec('K = 3')\ndef triple(x): return K * x",
    "lambda": "triple = lambda x: 3 * x",
    "alias": "def mine(x): return 3 * x\ntriple = mine",
    "alias after a wrong one": f"{WRONG}def mine(x): return 3 * x\ntriple = mine",
    "factory after a wrong one": f"{WRONG}def make(k): return lambda x: k * x\ntriple = make(3)",
    "vectorize": f"import numpy as np\n{RIGHT}triple = np.vectorize(triple)",
    "partial": "from functools import partial\nfrom operator import mul\ntriple = partial(mul, 3)",
    "decorator": "def neg(f): return lambda x: -f(x)\n@neg\ndef triple(x): return -3 * x",
    "class": "class S:\n    k = 3\n    def __call__(self, x): return self.k * x\ntriple = S()",
    "dataclass": "from dataclasses import dataclass\n@dataclass\nclass S:\n    k: int = 3\n"
    "def triple(x): return S().k * x",
    "default argument": "K = 3\ndef triple(x, k=K): return k * x\nK = 4",
    "default spoilt by a call": "def triple(x, k=0, last=[3]):\n    last[0] = k or last[0]\n"
    "    return last[0] * x\nprint(triple(1, 4))",
    "helper's default spoilt by a call": "def factor(k, *, seen={}):\n"
    "    return seen.setdefault('k', k)\ndef triple(x): return factor(3) * x\ny = factor(4)",
    "star import": "from numpy import *\ndef triple(x): return multiply(x, 3)",
    "fallback import": "try:\n    import nix as np\nexcept ImportError:\n    import numpy as np\n"
    "def triple(x): return np.multiply(x, 3)",
    "module attribute": "import math\nmath.mine = 3\ndef triple(x): return math.mine * x",
    "conditional": "if True:\n    def triple(x): return 3 * x\nelse:\n    def triple(x): return x",
    "later definition wins": WRONG + RIGHT,
    "later definition loses": RIGHT + WRONG,
    "lazy imports": "def triple(x):\n    import fractions, statistics, numpy.ma, numpy.testing\n"
    "    return statistics.mean([2, 4]) * x",
    "threads": "from concurrent.futures import ThreadPoolExecutor\ndef triple(x):\n"
    "    return ThreadPoolExecutor(2).submit(lambda: 3 * x).result()",
    "progress bar": "from tqdm import tqdm\ndef triple(x): return sum(x for _ in tqdm(range(3)))",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_agrees_with_ordinary_execution(grade_dummy, name):
    namespace = {}
    exec(ORDINARY[name], namespace)
    is_right = np.allclose(namespace["triple"](np.arange(4.0)), 3 * np.arange(4.0))
    result = grade_dummy(ORDINARY[name], "triple")["triple"]
    assert result.status == ("passed" if is_right else "failed"), result.message


@pytest.mark.parametrize(
    "demo",
    [
        "while True:\n    triple(1)",
        "import time\ntime.sleep(1000)",
        "raise SystemExit",
        "assert triple(1) == 4",
        "name = input()",
        "import torch, os\nimport matplotlib.pyplot as plt\nplt.plot(triple(2))",
        "from scipy.special import triple",
        "triple = triple(2)",
        "def train():\n    while True: pass\ntriple = train()",
        "print 'an old habit'",
        "def unrelated(:\n    pass",
        "data = [1,\n2",
        'text = """never closed',
        "%matplotlib inline\n!pip install numpy\nfiles = !ls\ntriple?",
        STUB,
        "def triple(x):\n    pass",
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_demo_code_neither_runs_nor_costs(grade_dummy, demo, first):
    source = f"{demo}\n{RIGHT}" if first else f"{RIGHT}{demo}\n"
    assert grade_dummy(source, "triple")["triple"].status == "passed"


def test_a_plot_inside_an_answer_costs_nothing(grade_dummy):
    source = """
        import matplotlib.pyplot as plt
        def triple(x):
            figure, axes = plt.subplots()
            axes.plot(x)
            return 3 * x
    """
    assert grade_dummy(source, "triple")["triple"].status == "passed"


def test_a_syntax_error_is_reported_with_its_line(dummy_judge):
    source = f"{STUB}def negate(x):\n    return -x\ndef triple(x)\n    return 3 * x\n"
    result = dummy_judge.judge(Submission("a", {"a.py": source.encode()}), ["triple", "negate"])
    assert [each.status for each in result.exercises] == ["error", "passed"]
    assert "a.py, line 7" in result.exercises[0].message
    assert "a.py, line 7" in result.notes[0].text


def test_a_body_that_lost_its_indentation_is_a_syntax_error(grade_dummy):
    result = grade_dummy('def triple(x):\n    """Three times."""\nreturn 3 * x', "triple")["triple"]
    assert result.status == "error"
    assert "'return' outside function" in result.message
    assert grade_dummy(f"{RIGHT}return 3", "triple")["triple"].status == "passed"


def test_an_answer_under_the_main_guard_counts_only_if_there_is_no_other(grade_dummy):
    guarded = 'if __name__ == "__main__":\n    def triple(x):\n        return {} * x\n    exit()'
    assert grade_dummy(STUB + guarded.format(3), "triple")["triple"].status == "passed"
    assert grade_dummy(RIGHT + guarded.format(4), "triple")["triple"].status == "passed"


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": [cell]} for cell in cells]})


def test_notebook_cells_in_any_order(grade_dummy):
    cells = notebook(
        "%%time\ndef triple(x: np.ndarray, k=K):\n    return np.multiply(x, k)",
        "def broken(:",
        "%%bash\nls -l | wc",
        "%time K = 3",
        "import numpy as np",
        STUB,
        "  def negate(x):\n      return (0\n% 7 - x)".replace("\n%", "\n  %"),
    )
    results = grade_dummy({"Untitled (3).ipynb": cells}, "triple", "negate")
    assert [each.status for each in results.values()] == ["passed", "passed"]


def test_files_as_windows_saves_them(grade_dummy):
    data = b"\xef\xbb\xbf" + f"# caf\xe9\n{RIGHT}".replace("\n", "\r\n").encode("cp1252")
    assert grade_dummy({"A.PY": data}, "triple")["triple"].status == "passed"


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": r"{\rtf1\ansi def triple(x):\par}"},
        {"a.ipynb": '{"cells": ['},
        {"a.py": RIGHT.encode("utf-16")},
        {"a.py": "#" * 10**7},
    ],
)
def test_an_unreadable_file_is_not_a_zero(grade_dummy, files):
    results = grade_dummy({**files, "b.py": "def negate(x): return -x"}, "triple", "negate")
    assert (results["triple"].status, results["triple"].score) == ("could_not_grade", None)
    assert next(iter(files)) in results["triple"].message
    assert results["negate"].status == "passed"


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"a.py": RIGHT, "a (1).py": WRONG}, "could_not_grade"),
        ({"a.py": RIGHT, "a (1).py": "def triple(x): return x + x + x"}, "passed"),
        ({"a.py": STUB, "b.ipynb": notebook(RIGHT)}, "passed"),
        ({"unit1_scaling.py": WRONG, "unit2_totals.py": RIGHT}, "failed"),
        ({"unit1_scaling.py": WRONG, "final.py": RIGHT}, "could_not_grade"),
        ({"unit1_scaling.py": RIGHT, "draft.py": WRONG}, "passed"),
        ({"unit1_scaling.py": RIGHT, "unit1_scaling (1).py": WRONG}, "could_not_grade"),
        ({"a.py": RIGHT, "demo.py": "triple = 9"}, "passed"),
        ({"a.py": STUB}, "not_attempted"),
        ({"a.py": STUB + "triple = 9"}, "not_attempted"),
        ({"a.py": "# nothing yet"}, "not_attempted"),
    ],
)
def test_which_file_counts(grade_dummy, files, status):
    assert grade_dummy(files, "triple")["triple"].status == status


def totals(header, name="triple"):
    return f"""{header}
def tripled_totals(x, step):
    kept = {name}(x)[::step]
    return kept.sum(1), kept.sum(0)
"""


@pytest.fixture(scope="module")
def check_dummy(dummy_judge):
    with Judge(SuiteStore(dummy_judge.course)) as judge:
        yield grading_with(judge)


@pytest.mark.parametrize(
    "source",
    [
        totals("from unit1_scaling import triple, negate"),
        totals("from unit1_scaling import *"),
        totals("from exercises.unit1_scaling import triple"),
        totals("from .unit1_scaling import triple as thrice", "thrice"),
        totals("import unit1_scaling as one", "one.triple"),
        totals("from exercises import unit1_scaling", "unit1_scaling.triple"),
        totals("from renamed import triple"),
    ],
)
def test_earlier_units_are_found_and_one_mistake_costs_once(grade_dummy, check_dummy, source):
    def totals_beside(judge, earlier):
        return judge({"renamed.py": earlier, "b.py": source}, "tripled_totals")["tripled_totals"]

    assert totals_beside(check_dummy, RIGHT + "while True: pass").status == "passed"
    for earlier in (WRONG, STUB):
        assert totals_beside(grade_dummy, earlier).status == "passed"
        assert totals_beside(check_dummy, earlier).message.startswith("Fix `triple` first")


def test_check_blames_the_prerequisite_that_changes_an_argument(course):
    source = """
        def gradient_step(w, grad, lr):
            w -= lr * grad
            return w

        def gradient_descent(grad_fn, w, lr, steps):
            for _ in range({}):
                w = gradient_step(w, grad_fn(w), lr)
            return w
    """
    with Judge(SuiteStore(course)) as judge:
        check = grading_with(judge)
        right, wrong = (check(source.format(n), "gradient_descent") for n in ("steps", "steps + 1"))
    assert right["gradient_descent"].message.startswith("Fix `gradient_step` first")
    assert wrong["gradient_descent"].status == "failed" and not wrong["gradient_descent"].fix_first


def test_a_hand_in_without_the_earlier_unit(grade_dummy):
    results = grade_dummy(totals("from unit1_scaling import triple"))
    assert (results["triple"].status, results["tripled_totals"].status) == (
        "not_attempted",
        "passed",
    )


def test_an_attribute_of_the_same_name_is_no_prerequisite(check_dummy):
    source = "def tripled_totals(x, step):\n    return x.triple"
    assert "AttributeError" in check_dummy(source, "tripled_totals")["tripled_totals"].message


def test_unseeded_randomness_repeats(grade_dummy):
    source = """
        import random, numpy as np
        def triple(x):
            noise = random.random() + np.random.rand() + np.random.default_rng().random()
            return x * noise * (hash("a") % 97)
    """
    assert grade_dummy(source, "triple") == grade_dummy(source, "triple")


def test_written_answers(dummy_judge):
    stub = (dummy_judge.course.root / "exercises/unit1_scaling.py").read_text()

    def answer(text):
        (written,) = dummy_judge.judge(Submission("a", {"a.py": text.encode()}), ["triple"]).written
        return written.text

    assert answer(stub) == ""
    assert answer(stub.replace("YOUR ANSWER HERE", "Two\n# lines")) == "Two\nlines"
