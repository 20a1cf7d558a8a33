"""Tensors, sparse matrices and data frames cross as plain data, and data files can be read."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch

from gradkit.course import open_course
from gradkit.execution.worker.obstacles import obstacle_in
from gradkit.judge.compare import examine
from gradkit.records import wire
from gradkit.records.messages import Invocation, Returned
from gradkit.records.suite import Case, Suite
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.kinds.conftest import write_course

FRAME = pd.DataFrame({"kind": ["oak", None, "elm"], "height": [2.5, np.nan, 1], "n": [1, 2, 3]})


def is_accepted(got, right):
    suite = Suite(
        id="f", function="f", points=1, parameters=[], rtol=1e-5, atol=1e-7, cpu_seconds=1
    )
    case = Case("idea", False, Invocation(wire.pack(()), 2**20), [wire.pack(right)])
    return examine(suite, case, Returned([wire.pack(got)]), None).passed


def test_the_pages_tensors_right_wrong_and_empty(example):
    tensors = example("PyTorch")
    assert tensors.grade(tensors.solution).status == "passed"
    by_hand = "def squared_gradient(w, x): return (2 * x.T @ (x @ w)).detach().float().numpy()"
    assert tensors.grade(by_hand).status == "passed"
    assert tensors.grade(tensors.changed(".sum()", ".mean()")).mistakes == ["takes-mean"]
    zeros = tensors.grade("import torch\ndef squared_gradient(w, x): return torch.zeros(1)")
    assert (zeros.status, zeros.score) == ("failed", 0)
    assert tensors.grade(tensors.stub).status == "not_attempted"


def test_the_pages_frames_right_wrong_and_empty(example):
    trees = example("pandas, and data files")
    assert trees.grade(trees.solution).status == "passed"
    wrong = trees.grade(trees.changed(".mean() - least", ".mean()"))
    assert wrong.status == "failed" and "`result['height']` is off by the same" in wrong.message
    empty = trees.grade("import pandas\ndef mean_excess(least): return pandas.DataFrame()")
    assert empty.score == 0 and "is an empty data frame" in empty.message
    assert trees.grade(trees.stub).status == "not_attempted"


def test_a_data_file_is_found_from_any_folder_and_at_the_top_level(example):
    trees = example("pandas, and data files")
    code = """
        import pathlib, pandas as pd
        TREES = pd.read_csv(pathlib.Path(__file__).parent / "data" / "trees.csv")
        def mean_excess(least):
            return TREES.query("height > @least").pivot_table("height", "kind") - least
    """
    assert trees.grade({"hw/mine/lesson.py": code}).status == "passed"


def test_a_changed_data_file_is_recorded_again(example, tmp_path):
    root = shutil.copytree(example("pandas, and data files").course.root, tmp_path / "course")
    before = SuiteStore(open_course(root))["mean_excess"]
    (root / "data/trees.csv").write_text("kind,height\nash,40\n")
    after = SuiteStore(open_course(root))["mean_excess"]
    assert after.version != before.version
    assert after.cases[0].right_results[0]["the index"] == ["ash"]


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("data/absent.csv", "no such file"),
        ("data/../solutions/lesson.py", "no such file"),
        ("solutions/lesson.py", "no such file"),
        ("data/large.csv", "scratch_mb"),
    ],
)
def test_unfit_data_files_are_refused(tmp_path, name, complaint):
    checks = f"""from gradkit.authoring import *\nf = Exercise("f", data=[{name!r}])
f.idea("one")(lambda rng: call(1))"""
    files = {"data/large.csv": "0" * 300_000}
    course = write_course(tmp_path, "def f(x): return x", checks, "limits: {scratch_mb: 1}", files)
    with pytest.raises(GradkitError, match=complaint):
        SuiteStore(course)["f"]


@pytest.mark.parametrize(
    "value",
    [
        FRAME,
        FRAME.set_index(["n", "kind"]),
        FRAME.astype({"kind": "category", "n": "Int64"}).iloc[::-1],
        FRAME.height,
        pd.DataFrame([[1, 2]], columns=[0, 0]),
        pd.Series([1, 2], pd.to_datetime(["2020-01-01", "2020-03-01"]), name="x"),
        pd.DataFrame({"when": pd.to_datetime(["2020-01-01 10:00", None]), "ok": [True, False]}),
    ],
)
def test_frames_arrive_as_they_were_sent(value):
    (real,) = wire.unpack_real(wire.pack([value]))
    same = pd.testing.assert_frame_equal if value.ndim == 2 else pd.testing.assert_series_equal
    same(real, value)
    assert wire.pack(real) == wire.pack(value)  # or an untouched argument would seem changed


def test_tensors_and_sparse_matrices_arrive_as_they_were_sent():
    sent = [torch.arange(3), torch.ones(2, requires_grad=True), torch.nn.Parameter(torch.ones(()))]
    sent += [scipy.sparse.csr_array(np.eye(2)), scipy.sparse.coo_matrix(np.eye(2))]
    real = wire.unpack_real(wire.pack(sent))
    assert list(map(repr, real)) == list(map(repr, sent))


@pytest.mark.parametrize(
    ("got", "right", "passes"),
    [
        (FRAME[["n", "height", "kind"]].astype({"n": float}), FRAME, True),
        (FRAME.set_axis([7, 8, 9]), FRAME, True),
        (FRAME, FRAME.set_axis([7, 8, 9]), False),
        (FRAME.assign(extra=1), FRAME, False),
        (FRAME.fillna({"height": 0}), FRAME, False),
        (FRAME.iloc[:0], FRAME, False),
        (FRAME.iloc[::-1], FRAME, False),
        (FRAME.n, np.array([1, 2, 3]), True),
        ([1, 2, 3], FRAME.n, True),
        (FRAME.kind.dropna().unique(), ["oak", "elm"], True),
        (scipy.sparse.csr_array((2, 2)), scipy.sparse.eye_array(2), False),
        (np.array([1 / 3]), torch.tensor([1 / 3]), True),
        (1_000_001, 1_000_000, False),
        ("a" * 80 + "b", "a" * 80 + "c", False),
    ],
)
def test_what_counts_as_the_same(got, right, passes):
    assert is_accepted(got, right) == passes


@pytest.mark.parametrize(
    ("body", "argument", "complaint"),
    [
        ("return object()", "1", "an object of type object, which cannot be compared"),
        ("return 1, [{x}]", "1", "an object of type set"),
        ("return np.array([1j * x])", "1", "complex numbers"),
        ("return lambda: x", "1", "an object of type function"),
        ("pass", "1", "only ever returns None"),
        ("return 1", "{1, 2}", "cannot be sent"),
    ],
)
def test_what_cannot_be_compared_is_refused_when_recorded(tmp_path, body, argument, complaint):
    checks = f"""from gradkit.authoring import *\nf = Exercise("f")
f.idea("one")(lambda rng: call({argument}))"""
    course = write_course(tmp_path, f"import numpy as np\ndef f(x): {body}", checks)
    with pytest.raises(GradkitError, match=complaint):
        SuiteStore(course)["f"]


def test_a_further_key_is_wrong_where_the_keys_depend_on_the_input(made):
    solution = "def f(x): return {k: v for k, v in x.items() if v > 0}\ndef g(x): return {'y': -x}"
    checks = """from gradkit.authoring import *
f, g = Exercise("f"), Exercise("g")
f.idea("some")(lambda rng: call(dict(zip("abcdefgh", rng.normal(size=8)))))
g.idea("one")(lambda rng: call(rng.normal()))"""
    both = made(solution, checks)
    assert both.grade(solution, "f").status == "passed"
    assert both.grade("def f(x): return x", "f").status == "failed"
    assert both.grade("def g(x): return {'y': -x, 'x': x}", "g").status == "passed"


def test_a_library_that_fails_to_load_is_not_the_learners_fault():
    failing = compile("raise RuntimeError", str(Path("site-packages", "library.py")), "exec")
    with pytest.raises(RuntimeError) as raised:
        exec(failing)
    assert obstacle_in(raised.value, None, "").kind == "refused"
