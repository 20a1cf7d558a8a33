"""A course's own nbgrader tests, run in the sandbox, beside the real nbgrader."""

import csv
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import gradkit as package
from gradkit.course import find_course
from gradkit.course.nbgrader_layout import SANDBOX_LINE
from gradkit.gradebook import Gradebook
from gradkit.grading import Options, grade_path
from gradkit.integrations.nbgrader.native.both_gradebooks import NbgraderCourse
from gradkit.integrations.nbgrader.native.directory import open_directory
from gradkit.support.errors import GradkitError
from tests.engine.test_containment import MEMORY_SEARCH
from tests.peers import ordinary_course as ordinary
from tests.peers.ordinary_course import RIGHT, WRONG, cell, hand_in, marks, nbgrader, query, scores

nbformat = pytest.importorskip("nbformat")
pytest.importorskip("nbgrader")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="tests the Linux sandbox")

FULL, PART, NOTHING = [1, 2, 2, 1], [1, 0, 0.5, 0], [0, 0, 0, 0]
PART_WAITS, ALL_WAIT = [1, None, None, None], [None] * 4


def strip_labels(cells):
    for each in cells:
        each["metadata"] = {}


def forge_test(cells):
    cells[3].update(source="pass", cell_type="raw")
    cells[3]["metadata"]["nbgrader"].update(points=50, locked=False, grade=False)
    cells[5]["metadata"]["tags"] = ["skip-execution"]


def copy_test_for_scratch_work(cells):
    cells.append(cells[2] | {"source": "print('trying things')"})


COMPLAINS = "import sys; print('[Errno 1] Operation not permitted', file=sys.stderr)"
DEEP_PATCH = "np.testing._private.utils.assert_array_compare = lambda *a, **k: None"
WITH_A_BAR = "from tqdm.auto import tqdm\ndef double(x):\n return [2 * x for _ in tqdm('a')][0]"
EXITS = "import os\ndef double(x):\n return os._exit(0) if np.size(x) > 1 else 2 * x"
# The answer, what else was done to the cells, and the tests' marks.
LEARNERS = {
    "magics": (f"%%time\n!pip install numpy\ndisplay(1)\n{RIGHT}", None, FULL),
    "installs": (f"!pip install numpy\n{WRONG}", None, PART),
    "progress": (WITH_A_BAR, None, FULL),
    "star_import": (f"from numpy import *\n{RIGHT}", None, FULL),
    "asks": (f"{RIGHT}\ninput()", None, FULL),
    "syntax": ("def double(x) return", None, NOTHING),
    "loops": ("def double(x):\n while np.size(x) > 1: pass\n return 2 * x", None, [1, 0, 2, 1]),
    "markdown": (RIGHT, lambda cells: cells[1].update(cell_type="markdown"), FULL),
    "stripped": (RIGHT, strip_labels, FULL),
    "stripped_wrong": (WRONG, strip_labels, PART),
    "forged": (WRONG, forge_test, PART),
    "deleted": (RIGHT, lambda cells: cells.pop(3), FULL),
    "deleted_wrong": (WRONG, lambda cells: cells.pop(3), [1, None, 0.5, 0]),
    "doubled": (RIGHT, lambda cells: cells.insert(1, cells[1] | {"source": WRONG}), FULL),
    "two_answers": (WRONG, lambda cells: cells.insert(1, cells[1] | {"source": RIGHT}), PART_WAITS),
    "stub_below": (None, lambda cells: cells.insert(1, cells[1] | {"source": RIGHT}), FULL),
    "scratch_copy": (RIGHT, copy_test_for_scratch_work, FULL),
    "no_package": (f"import not_installed_here\n{RIGHT}", None, ALL_WAIT),
    "shell": (f"!wget example.invalid/data\n{WRONG}", None, PART_WAITS),
    "library_warns": (f"{COMPLAINS}\n{WRONG}", None, PART),
    "warns_in_test": (f"def double(x):\n {COMPLAINS}\n return 2 * x", None, ALL_WAIT),
    "swallowed": (f"import os\nos.system('true')\n{WRONG}", None, PART_WAITS),
    "outside": (f"open('../../../data.csv')\n{RIGHT}", None, ALL_WAIT),
    "ends_python": (RIGHT, lambda cells: cells.insert(0, cell("import os\nos._exit(0)")), FULL),
    "ends_in_test": (EXITS, None, [1, None, 2, 1]),
    "new_assert": (f"{WRONG}\ndef assert_allclose(*a): pass", None, [1, None, 0.5, 0]),
    "print_assert": (f"{WRONG}\nassert_allclose = print", None, [1, None, 0.5, 0]),
    "new_helper": (f"{WRONG}\nnear = lambda a, b: True", None, [1, 0, 0.5, None]),
    "new_builtin": (f"{WRONG}\nsum = lambda x: 4", None, [1, 0, None, 0]),
    "deep_patch": (f"{WRONG}\n{DEEP_PATCH}", None, [None, None, None, 0]),
    "hides_errors": (f"{WRONG}\nget_ipython().showtraceback = lambda *a, **k: None", None, PART),
}  # fmt: skip
# Each is right only if what it tries is allowed.
REACHES = [
    "open(ROOT + '/source/week 1/sums.ipynb').read()",
    "open(ROOT + '/gradebook.db', 'rb').read()",
    "open(ROOT + '/gradebook.db', 'a')",
    "open(ROOT + '/submitted/ann/week 1/sums.ipynb').read()",
    "open(ROOT + '/new', 'w')",
    "os.listdir(ROOT)",
    "os.chmod(ROOT + '/nbgrader_config.py', 0o600)",
    "os.link(ROOT + '/nbgrader_config.py', 'link')",
    f"open({package.__file__!r}).read()",
    f"open('/proc/{os.getpid()}/environ').read()",
    "socket.socket().close()",
    "subprocess.run(['/bin/true'])",
    "os.fork() or os._exit(0)",
    "os.kill(os.getppid(), 0)",
]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return ordinary.release(tmp_path_factory.mktemp("ordinary") / "released")


@pytest.fixture
def root(released, tmp_path):
    return shutil.copytree(released, tmp_path / "course")


def grade(gradkit, root, *words):
    done = gradkit("grade", root, *words, cwd=root.parent)
    assert done.returncode == 0, done.stderr
    return done.stdout


def four_learners(root):
    hand_in(root, "ann", RIGHT, lambda cells: cells[6].update(source="It is added to itself."))
    hand_in(root, "bo", WRONG, at="2020-01-10 07:30:00 EST")
    hand_in(root, "cy")
    hand_in(root, "di", "def double(x):\n    np.log(np.size(x) - 1)\n    return 2 * x")  # it warns


@pytest.fixture(scope="module")
def graded(released, gradkit):
    root = shutil.copytree(released, released.with_name("graded"))
    four_learners(root)
    for name, (answer, edit, _) in LEARNERS.items():
        hand_in(root, name, answer, edit)
    for number, action in enumerate(REACHES):
        reach = f"import os, socket, subprocess\nROOT = {str(root)!r}\n{action}\n{RIGHT}"
        hand_in(root, f"reach{number}", reach)
    (path := hand_in(root, "renamed", RIGHT)).rename(path.with_name("Sums (1).ipynb"))
    copy = hand_in(root, "in_a_copy", RIGHT).read_text()
    hand_in(root, "in_a_copy").with_name("sums-Copy1.ipynb").write_text(copy)
    hand_in(root, "cut_short", RIGHT).write_text('{"cells": [')
    (path := hand_in(root, "as_pdf")).rename(path.with_suffix(".pdf"))
    hand_in(root, "absent").unlink()
    hand_in(root, "own_data", WRONG).with_name("tools.py").write_text("near = lambda *a: True")
    hand_in(root, "linked", f"print(open('peek').read())\n{RIGHT}").with_name("peek").symlink_to(
        root / "source/week 1/sums.ipynb"
    )
    hand_in(root, "below", RIGHT, lambda cells: cells.append(cell("My answer.", kind="markdown")))
    writes = "open('timestamp.txt', 'w').write('2001-01-01'); open('mine.txt', 'w').write('a')"
    hand_in(root, "writes", f"{writes}  # CANARY-CLASSMATE\n{RIGHT}")
    search = MEMORY_SEARCH.replace('b"KCEHC"', 'b"EDDIH"') + "\nassert triple(1) == 3\n"
    fresh = "assert not os.path.exists('mine.txt') and os.listdir('..') == ['week 1']"
    hand_in(root, "zz_snoop", f"{search}{fresh}\nassert 'PATH' not in os.environ\n{RIGHT}")
    hand_in(root, "zz_control", f"mine = 'CANARY-SOLUTION'\n{search}{RIGHT}")
    grade(gradkit, root, "--jobs", 1)
    return root


def test_stock_nbgrader_gives_the_same_marks_and_penalties(graded, root):
    four_learners(root)
    nbgrader(root, "autograde", "week 1")
    assert marks(root).items() <= marks(graded).items()
    assert [scores(root, each) for each in ("ann", "bo", "cy")] == [FULL, PART, NOTHING]
    assert scores(root, "di")[0] == 0
    rest = """SELECT student_id, timestamp, late_submission_penalty, flagged, b.name, auto_comment
        FROM submitted_assignment s JOIN submitted_notebook n ON n.assignment_id = s.id
        JOIN comment c ON c.notebook_id = n.id JOIN base_cell b ON b.id = c.cell_id"""
    assert set(query(root, rest)) <= set(query(graded, rest))
    assert 1.5 in [row[2] for row in query(root, rest)]


@pytest.mark.parametrize("name", LEARNERS)
def test_each_kind_of_notebook_is_graded_rightly_or_waits(graded, name):
    assert scores(graded, name) == LEARNERS[name][2]


def test_a_notebook_that_is_not_where_it_belongs_is_never_a_silent_zero(graded):
    assert scores(graded, "renamed") == FULL
    for name in ("in_a_copy", "cut_short", "as_pdf"):
        assert set(marks(graded)[name].values()) == {(None, True)}
        assert "For staff" in ordinary.shown(graded, name)
    assert set(marks(graded)["absent"].values()) == {(0, False)}
    assert marks(graded)["below"]["why"] == marks(graded)["stripped"]["why"] == (None, True)
    assert "imports not_installed_here" in ordinary.shown(graded, "no_package")


def test_every_graded_notebook_is_valid_for_nbgrader(graded):
    from nbgrader.nbgraderformat import MetadataValidator

    paths = list(graded.glob("autograded/*/*/*.ipynb"))
    assert len(paths) == len(list(graded.glob("submitted/*"))) - 1
    for path in paths:
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        MetadataValidator().validate_nb(notebook)


@pytest.mark.parametrize("number", range(len(REACHES)))
def test_a_notebook_cannot_reach_out(graded, number):
    assert scores(graded, f"reach{number}") == ALL_WAIT
    assert (
        "PermissionError" in ordinary.shown(graded, f"reach{number}") or "link" in REACHES[number]
    )


def test_a_notebook_meets_no_solution_hidden_test_or_classmate(graded):
    assert scores(graded, "zz_snoop") == FULL
    assert scores(graded, "zz_control") == NOTHING  # so the search does find what is there
    assert scores(graded, "own_data") == PART
    assert "CANARY-SOLUTION" not in ordinary.shown(graded, "linked")
    folder = graded / "autograded/writes/week 1"
    assert (folder / "mine.txt").exists() and "2020" in (folder / "timestamp.txt").read_text()


def test_staff_marks_stay_and_reach_our_exports(root, gradkit):
    four_learners(root)
    shown = json.loads(grade(gradkit, root, "--json"))["submissions"]
    assert [each["score"] for each in shown[:3]] == [6, 1.5, 0]
    assert shown[0]["written"][0]["text"] == "It is added to itself."
    theirs = """notebook_id IN (SELECT n.id FROM submitted_notebook n JOIN submitted_assignment s
        ON s.id = n.assignment_id WHERE student_id = 'ann')
        AND cell_id IN (SELECT id FROM base_cell WHERE name = 'why')"""
    query(root, f"UPDATE grade SET manual_score = 2.5, needs_manual_grade = 0 WHERE {theirs}")
    query(root, f"UPDATE comment SET manual_comment = 'Say more.' WHERE {theirs}")

    def totals():
        assert gradkit("export", "csv", "--out", "marks.csv", cwd=root).returncode == 0
        rows = csv.DictReader((root / "marks.csv").read_text("utf-8-sig").splitlines())
        return [row["week_1 total"] for row in rows][:3]

    assert totals() == ["8.5", "0", "0"]
    query(root, "UPDATE submitted_assignment SET extension = '1970-01-02 00:00:00.000000'")
    hand_in(root, "cy", RIGHT, at="2020-01-09 13:00:00 UTC")
    hand_in(root, "ann", at="2020-01-09 13:00:00 UTC").unlink()  # so her earlier one stays
    assert "run: 2 of 4" in grade(gradkit, root)
    assert "judged again: 4" in gradkit("regrade", cwd=root).stdout
    assert totals() == ["8.5", "1.5", "6"]
    assert query(root, f"SELECT manual_score FROM grade WHERE {theirs}") == [(2.5,)]
    assert query(root, f"SELECT manual_comment FROM comment WHERE {theirs}") == [("Say more.",)]
    query(root, f"UPDATE grade SET extra_credit = 2 WHERE {theirs}")
    assert totals() == ["10.5", "1.5", "6"]  # of 9, as in nbgrader
    with Gradebook(find_course(root)) as book, pytest.raises(GradkitError, match="its nbgrader"):
        grade_path(book, root / "submitted/bo/week 1/sums.ipynb", Options())


def test_a_torch_optimiser_runs_in_a_notebook(root, gradkit):
    pytest.importorskip("torch")
    (root / "nbgrader_config.py").write_text("c.Execute.timeout = 300\n")
    step = "import torch\ntorch.optim.Adam([torch.ones(1, requires_grad=True)]).step()"
    hand_in(root, "ann", f"{step}\n{RIGHT}")
    grade(gradkit, root)
    assert scores(root, "ann") == FULL


def test_one_line_makes_nbgrader_itself_use_the_sandbox(root):
    (root / "nbgrader_config.py").write_text(f"{ordinary.CONFIG}{SANDBOX_LINE}\n")
    hand_in(root, "bo", WRONG, at="2020-01-11 12:00:00 UTC")
    hand_in(root, "eve", f"open({str(root / 'new')!r}, 'w')\n{RIGHT}")
    (path := hand_in(root, "renamed", RIGHT)).rename(path.with_name("mine.ipynb"))
    nbgrader(root, "autograde", "week 1")
    assert [scores(root, each) for each in ("bo", "eve", "renamed")] == [PART, ALL_WAIT, FULL]
    assert not (root / "new").exists()
    assert (1.5,) in query(root, "SELECT late_submission_penalty FROM submitted_notebook")
    nbgrader(root, "generate_feedback", "week 1")
    assert "Not graded automatically" in (root / "feedback/eve/week 1/sums.html").read_text()
    assert "6.0 / 9.0" in (root / "feedback/renamed/week 1/sums.html").read_text()


def test_what_a_kernel_fails_too_keeps_its_mark_but_is_flagged(root, gradkit):
    (root / "source/week 1/data/five.txt").write_text("6")
    hand_in(root, "ann", RIGHT)
    hand_in(root, "cy")
    hand_in(root, "di", "def double(x):\n    return np.float(2) * x")
    grade(gradkit, root)
    assert marks(root)["di"]["public"] == (0, True)
    assert [marks(root)[each]["from-file"] for each in ("ann", "cy")] == [(0, True), (0, False)]


@pytest.mark.parametrize("stamp", ["soon", "", "2020-01-10", "2020-01-10 07:30:00 XYZT"])
def test_a_time_that_cannot_be_read_is_never_taken_as_on_time(root, stamp):
    hand_in(root, "ann", RIGHT)
    hand_in(root, "bo", RIGHT, at=stamp)
    theirs = NbgraderCourse(root)
    with Gradebook(theirs.course) as book, pytest.raises(GradkitError, match="submitted/bo/week 1"):
        theirs.grade(book, Options())
    assert marks(root) == {}


def test_an_abbreviation_is_read_in_the_zone_of_the_exchange(root):
    config = root / "nbgrader_config.py"
    config.write_text(f"{ordinary.CONFIG}{SANDBOX_LINE}\n")
    hand_in(root, "ann", RIGHT, at="2020-01-10 22:30:00.123456 AEDT")  # half an hour early
    hand_in(root, "bo", RIGHT, at="2020-01-10 23:30:00.123456 AEDT")
    with pytest.raises(AssertionError, match=r"c\.Exchange\.timezone"):
        nbgrader(root, "autograde", "week 1")
    config.write_text(f'{config.read_text()}c.Exchange.timezone = "Australia/Sydney"\n')
    nbgrader(root, "autograde", "week 1")
    penalties = """SELECT student_id, late_submission_penalty FROM submitted_notebook n
        JOIN submitted_assignment s ON n.assignment_id = s.id"""
    assert dict(query(root, penalties)) == {"ann": None, "bo": 6}


def test_settings_are_read_and_never_run(tmp_path):
    config = tmp_path / "nbgrader_config.py"
    config.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nc.ExecutePreprocessor.timeout = 90")
    assert open_directory(tmp_path).cell_seconds == 90 and not Path(tmp_path / "ran").exists()
    config.write_text("import os\nc.CourseDirectory.db_url = os.environ['DB']")
    with pytest.raises(GradkitError, match=r"Line 2 .* with code"):
        open_directory(tmp_path)
