"""What a real run of the files adds to the shortcut, and what it must not cost."""

import pytest

from gradkit.execution.loading.execution import Site
from gradkit.execution.loading.library import Library
from gradkit.execution.loading.loader import Loader
from gradkit.judge.judge import Judge
from gradkit.records.messages import Load, Source, Target
from gradkit.suite_store import SuiteStore
from tests.conftest import ROOT, grading_with
from tests.engine.test_loading import RIGHT, WRONG, notebook, totals


def around(line, header=""):
    return f"import numpy as np\n{header}\ndef triple(x):\n    {line}\n    return 3 * x"


PASSING = {
    "three panels": {"a.py": around("_, (a, b, c) = plt.subplots(1, 3)", "import pylab as plt")},
    "notebook tools": {
        "a.ipynb": notebook(
            "%pylab inline\nfrom tqdm.notebook import tqdm",
            "def triple(x):\n    display(list(tqdm(range(2))))\n    return multiply(x, 3)",
        )
    },
    "%run": {
        "a.ipynb": notebook("%run b.ipynb", "def triple(x): return thrice(x)"),
        "b.ipynb": notebook("def thrice(x): return 3 * x"),
    },
    "exported magic": {"a.py": f"get_ipython().run_cell_magic('time', '', {RIGHT!r})"},
    "set under the main guard": {
        "a.py": "K = 1\ndef triple(x): return K * x\nif __name__ == '__main__':\n    K = 3"
    },
    "a broken cell never ran": {"a.ipynb": notebook(RIGHT, WRONG + "print(1 2)")},
    "a folder that was lost": {
        "a.py": "from utils.maths import thrice as triple",
        "maths.py": "def thrice(x): return 3 * x",
    },
    "in a package": {
        "net/__init__.py": "",
        "net/a.py": "from . import one\nfrom net.two import B\ndef triple(x): return (one.A+B) * x",
        "net/one.py": "A = 1",
        "net/two.py": "B = 2",
    },
    "a demo that crashes Python": {
        "a.py": "import ctypes, b\nctypes.string_at(0)\ndef triple(x): return b.K * x",
        "b.py": "K = 3",
    },
}


@pytest.mark.parametrize("name", PASSING)
def test_right_code_passes(grade_dummy, name):
    result = grade_dummy(PASSING[name], "triple")["triple"]
    assert result.status == "passed", result.message


@pytest.mark.parametrize(
    "demo",
    [
        "while True: pass",
        "while True:\n    try:\n        triple(1)\n    except:\n        pass",
        "import time\ntime.sleep(1000)",
        "import matplotlib.pyplot as plt\nplt.plot(triple(2))\nplt.show()",
        "import torch\nfrom google.colab import drive\ndrive.mount('/content')\n%cd /content",
        "import numpy as np\ndata = np.load('absent.npy')",
        "!pip install numpy",
    ],
)
def test_a_demo_neither_holds_nor_times_out_a_wrong_answer(grade_dummy, demo):
    assert grade_dummy({"a.ipynb": notebook(WRONG, demo)}, "triple")["triple"].status == "failed"


@pytest.mark.parametrize(
    ("source", "is_held"),
    [
        (around("import helper_left_at_home"), True),
        (around("K", "from helper_left_at_home import *"), True),
        (around("K", "K = np.loadtxt('absent.txt')"), True),
        ("K = 1\nwhile True:\n    K += 1\ndef triple(x): return K * x", True),
        (around("np.float_(1)"), True),
        (around("np.sigmoid(x)"), False),
        (around("float(np.ones(2))"), False),
        (around("np.sum(x, axes=0)"), False),
        (around("undefined"), False),
        (around("on = !on"), False),
    ],
)
def test_only_what_may_not_be_the_learners_fault_waits(grade_dummy, source, is_held):
    status = grade_dummy(source, "triple")["triple"].status
    assert status == ("could_not_grade" if is_held else "error")


def test_a_later_cell_that_spoils_the_answer_is_named(grade_dummy):
    def judged(first):
        cells = notebook(first, "def triple(x): return k * x", "for k in (1, 5): triple(1)")
        return grade_dummy({"a.ipynb": cells}, "triple")["triple"]

    assert judged("k = 3").status == "could_not_grade"
    assert "cell 3" in judged("k = 3").message
    assert judged("k = 2").status == "failed"
    files = {"a.ipynb": notebook("k = 3\ndef triple(x): return k * x", "from b import *")}
    assert "cell 2" in grade_dummy(files | {"b.py": "k = 5"}, "triple")["triple"].message


def test_lending_combines_with_a_real_run(grade_dummy):
    header = f"{WRONG}CALLS = {{}}\nfor each in [CALLS]:\n    each['f'] = triple"
    source = totals(header, "CALLS['f']")
    assert grade_dummy(source, "tripled_totals")["tripled_totals"].status == "passed"


def test_the_courses_own_modules_need_not_be_handed_in(grade):
    source = """
        import numpy as np
        from lab_tools import {}
        def sigmoid(z):
            {}
            return 1 / (1 + np.exp(-z))
    """
    assert grade(source.format("panels", "a, b, c = panels(3)"), "sigmoid")["sigmoid"].score
    edited = (ROOT / "exercises/lab_tools.py").read_text() + "def mine(): pass"
    files = {"a.py": source.format("mine", "mine()"), "lab_tools.py": edited}
    assert grade(files, "sigmoid")["sigmoid"].status == "passed"


def test_check_lets_no_demo_change_the_learners_other_files(dummy_judge, tmp_path):
    (weights := tmp_path / "weights").write_text("trained")
    with Judge(SuiteStore(dummy_judge.course)) as judge:
        source = f"{WRONG}open({str(weights)!r}, 'w').write('half trained')"
        assert grading_with(judge)(source, "triple")["triple"].status == "failed"
    assert weights.read_text() == "trained"


def test_a_file_is_run_once_and_only_if_something_was_skipped(tmp_path):
    def executions(extra):
        source = Source.of_script("a.py", f"import os\n{RIGHT}def negate(x): return x\n{extra}")
        loader = Loader(Library(Load([source], ["triple", "negate"], [])), Site(str(tmp_path)))
        ways = [(name, whole) for name in ("triple", "negate") for whole in (False, True)]
        return {loader.load(Target(n, "a.py", whole_file=whole)).execution for n, whole in ways}

    assert len(executions("if __name__ == '__main__':\n    print(triple(1))")) == 2
    assert len(executions("print(triple(1))")) == 3
