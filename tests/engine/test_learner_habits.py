"""Things that people do in their files, and whether each passes, waits or is a final loss."""

import json

import pytest

from gradkit.course import open_course
from gradkit.judge.judge import Judge
from gradkit.suite_store import SuiteStore
from tests.conftest import grading_with
from tests.engine.test_holds import OTHER, PNG, RIGHT, STUB, WRONG, handed_in, notebook

USES_K = "def triple(x):\n    return K * x\n"
BUSY = "while True: pass\n"  # a demo that takes all the time that demos share


def using(value, before="", after=""):
    return f"import numpy as np\n{before}\ndef triple(x):\n    return {value} * x\n{after}\n"


def after_line(line):
    return f"import numpy as np, os, sys\ndef triple(x):\n    {line}\n    return 3 * x\n"


def run_in_order(*cells):
    """A cell is its execution count and its code."""
    return {
        "a.ipynb": json.dumps({"cells": [{"execution_count": n, "source": c} for n, c in cells]})
    }


# What the answer reads, how that is set to {0}, and how a later statement changes it to {0}.
EFFECTS = {
    "view": ("A[0]", "A = np.full(2, {0})", "v = A[:1]\nv += {0} - v[0]"),
    "container": ("C['k']", "C = dict(k={0})", "cs = [C]\nfor c in cs: c['k'] = {0}"),
    "instance": (
        "M.k",
        "class M:\n    k = {0}\n    def fit(self, k): type(self).k = k",
        "m = M()\nm.fit({0})",
    ),
    "module": ("np.mine", "np.mine = {0}", "import numpy\nnumpy.mine = {0}"),
    "environment": (
        "int(os.getenv('K', {0}))",
        "import os",
        "from os import environ as e\ne['K'] = '{0}'",
    ),
}


@pytest.fixture
def verdict(dummy_judge):
    def judge(files):
        work = handed_in({"a.py": files} if isinstance(files, str) else files)
        result = dummy_judge.judge(work, ["triple"]).exercises[0]
        return {"passed": "passes", "could_not_grade": "waits"}.get(result.status, "final")

    return judge


@pytest.mark.parametrize("name", EFFECTS)
@pytest.mark.parametrize(("first", "last", "expected"), [(1, 3, "passes"), (3, 1, "final")])
def test_an_indirect_change_counts_even_after_a_long_demo(verdict, name, first, last, expected):
    value, setup, change = EFFECTS[name]
    source = using(value.format(first), setup.format(first), BUSY + change.format(last))
    assert verdict(source) == expected


PASSING = {
    "an absent library in a try": "try:\n    import absent, numpy as np\nexcept ImportError:\n"
    "    exit()\ndef triple(x): return np.multiply(x, 3)",
    "bound through globals": "globals()['triple'] = lambda x: 3 * x",
    "bound through global": f"{STUB}def go():\n    global triple\n    triple = lambda x: 3*x\ngo()",
    "dispatch": f"import functools\n@functools.singledispatch\n{STUB}"
    "@triple.register(object)\ndef _(x): return 3 * x",
    "drafts after exit": f"{RIGHT}exit()\n{WRONG}",
    "bytes printed": after_line("sys.stdout.reconfigure(); sys.stdout.buffer.write(b'x')"),
    "a temporary file": after_line("import tempfile; tempfile.NamedTemporaryFile().close()"),
}
OUTPUT = {"source": "!cat mine.py", "outputs": [{"output_type": "stream", "text": RIGHT}]}
WAITING = {
    "an old cell below": run_in_order((7, RIGHT), (2, WRONG)),
    "a cell that never ran": run_in_order((1, RIGHT), (None, WRONG)),
    "an old value above": run_in_order((4, "K = 3"), (2, "K = 1"), (3, USES_K)),
    "reset": {"a.ipynb": notebook("K = 3", USES_K, "%reset -f")},
    "store": {"a.ipynb": notebook("%store -r K", USES_K)},
    "the last output": {"a.ipynb": notebook("3", "K = _", USES_K)},
    "a variable of the machine": using("K", "import os\nK = int(os.environ['K'])"),
    "a typed value": using("K", "K = int(input())"),
    "a folder left out": using("K", "import glob\nK = np.load(glob.glob('data/*')[0])"),
    "a caught import": "def triple(x):\n    try:\n        import pandas\n        return 3 * x\n"
    "    except ImportError:\n        print('install it')",
    "a helper set up late": {
        "a.py": using("b.K", "import b, c", f"{BUSY}c.set_up()"),
        "b.py": "K = 1",
        "c.py": "import b\ndef set_up(): b.K = 3",
    },
    "misnamed": RIGHT.replace("triple", "Tripple"),
    "a body in a comment": STUB.replace("YOUR CODE HERE", "return 3 * x"),
    "a body in the next cell": {"a.ipynb": notebook(STUB, ("markdown", "    return 3 * x"))},
    "a picture in the next cell": {"a.ipynb": notebook(STUB, ("markdown", "![](data:image/x)"))},
    "in an output": {"a.ipynb": json.dumps({"cells": [OUTPUT]})},
    "a photo of that exercise": {"a.py": STUB + OTHER, "Triple 2.png": PNG},
}
FINAL = {
    "a later cell that ran later": run_in_order((1, RIGHT), (2, WRONG)),
    "wrong in either order": run_in_order((7, WRONG), (2, WRONG)),
    "a setting under another name": after_line("np.exp(1e9)")
    + "from numpy import seterr as strict\nstrict(all='raise')",
    "a stub and a saved plot": {"a.py": STUB + "plt.savefig('plots/a.png')", "a.png": PNG},
    "a global by mistake": using(
        "y", "y = np.ones(1)", "import pandas\nd = pandas.Series(y)\nd[0] = 2"
    ),
    "a helper that draws": {
        "a.py": using("K", "from b import K, draw", "draw()"),
        "b.py": "K = 1\ndef draw():\n    import pandas\n    pandas.Series(K).plot()",
    },
    **{line: after_line(line) for line in ("np.relu(x)", "x.append(1)", "np.sum(x, dim=0)")},
}
CASES = {
    **{name: (files, "passes") for name, files in PASSING.items()},
    **{name: (files, "waits") for name, files in WAITING.items()},
    **{name: (files, "final") for name, files in FINAL.items()},
}


@pytest.mark.parametrize("name", CASES)
def test_habit(verdict, name):
    files, expected = CASES[name]
    assert verdict(files) == expected


@pytest.mark.parametrize(
    "line",
    [
        "np.float(1)",
        "np.math.e",
        "np.lib.pad([1], 1)",
        "np.array([1], copy=False)",
        "np.uint8(1) + 300",
        "np.ones(1, dtype='float_')",
        "np.percentile(x, 50, interpolation='nearest')",
        "(1).is_integer()",
        "list(map(abs, [1], strict=True))",
        "from typing import override",
        "os.startfile",
    ],
)
def test_what_another_version_or_system_accepts_is_no_final_loss(verdict, line):
    assert verdict(after_line(line)) != "final"


def test_a_name_added_to_a_course_module_that_was_not_handed_in_waits(grade):
    source = "from lab_tools import mine\ndef sigmoid(z): return mine(z)"
    assert grade(source, "sigmoid")["sigmoid"].hold.reason == "missing_helper"


def test_check_names_the_cell_that_the_kernel_had_overruled(dummy_judge):
    with Judge(SuiteStore(dummy_judge.course)) as judge:
        result = grading_with(judge)(WAITING["an old cell below"], "triple")["triple"]
    assert result.status == "failed" and "passes until a.ipynb, cell 2" in result.message


TIMED = """
import numpy as np
from gradkit.trial import Verdict

def judge(session):
    return Verdict(session.call("triple", np.ones(1), cpu_seconds=5).value[0] / 3, "It ran.")
"""
TIMED_CHECKS = """
from public.pace import judge
pace = Exercise("pace", "Totals", function="triple", trial=judge, timed=True, hints=["Wait."])
"""


def test_timed_work_loses_nothing_by_a_skipped_statement(dummy_course):
    checks = dummy_course.root / "autograder/checks"
    (checks / "public").mkdir()
    (checks / "public/pace.py").write_text(TIMED)
    with (checks / "unit2_totals.py").open("a") as file:
        file.write(TIMED_CHECKS)
    with (dummy_course.root / "course.yml").open("a") as file:
        file.write("      - {id: pace}\n")
    source = "def triple(x, k=[1.5]):\n    return k[0] * x\n[triple.__defaults__[0].insert(0, 3)]"
    with Judge(SuiteStore(open_course(dummy_course.root), b"secret")) as judge:
        assert grading_with(judge)(source, "pace")["pace"].status == "passed"
