"""The page's examples as one course, through verify, a kit, pytest and a notebook."""

import json

import nbformat
import pytest
from nbclient import NotebookClient

from gradkit.kit.release import release
from tests.kinds.conftest import SECTIONS, blocks, write_course
from tests.kit.conftest import Kit

WITH_CHECKS = [heading for heading in SECTIONS if len(blocks(heading, "python")) == 2]
QUESTIONS = {"steepest_at_zero", "layer_size"}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    pairs = [blocks(heading, "python") for heading in WITH_CHECKS]
    (plot,) = blocks("A plot that staff mark", "python")
    solution = "".join(f"# %%\n{each}\n\n" for each, _ in pairs) + plot
    settings = "limits: {packages: [numpy, pandas, torch]}\nwritten: [{id: curve, points: 2}]"
    files = {"data/trees.csv": blocks("pandas, and data files", "csv")[0]}
    checks = "\n\n".join(each for _, each in pairs)
    return write_course(tmp_path_factory.mktemp("whole"), solution, checks, settings, files)


@pytest.fixture(scope="module")
def kit(course, tmp_path_factory):
    release(course, folder := tmp_path_factory.mktemp("released") / "kit")
    return Kit(folder)


def test_verify_finds_it_sound(course, gradkit):
    assert len(course.points) == 6
    run = gradkit("verify", "--seeds=1", cwd=course.root)
    assert run.returncode == 0, run.stdout + run.stderr


def test_a_learner_checks_it_in_the_kit(course, kit):
    assert set(kit.statuses().values()) == {"not_attempted"}
    (kit.exercises / "lesson.py").write_text((course.root / "solutions/lesson.py").read_text())
    run = kit.run("check", "--json")
    (result,) = json.loads(run.stdout)["submissions"]
    assert run.returncode == 0 and {each["id"]: each["status"] for each in result["exercises"]} == {
        name: "answered" if name in QUESTIONS else "passed" for name in course.points
    }
    tested = kit.python("-m", "pytest", "-q", "-k", "not gradient")
    assert tested.returncode == 0 and "passed" in tested.stdout, tested.stdout


def test_the_learner_has_the_data_beside_the_lesson(course, kit):
    own, given = kit.exercises / "data/trees.csv", (course.root / "data/trees.csv").read_text()
    kit.run("hint", "RunningMean")  # any command hands the files out
    assert own.read_text() == given
    own.write_text("mine")
    assert ".replaced" in kit.run("check", "--only=middle").stderr and own.read_text() == given
    assert [path.read_text() for path in kit.exercises.glob(".replaced/*/trees.csv")] == ["mine"]


def test_a_notebook_checks_a_live_class_and_question(kit, monkeypatch, tmp_path):
    kit.run("hint", "RunningMean")
    handed_out = nbformat.read(kit.exercises / "lesson.ipynb", 4)
    assert {"check(RunningMean)", "check(layer_size)"} <= {cell.source for cell in handed_out.cells}
    right = blocks("A class", "python")[0]
    cells = [
        "from gradkit import check",
        right.replace("self.momentum * self.mean + ", "") + "check(RunningMean)",
        right + "check(RunningMean)",
        "def layer_size():\n    return 'ann', None\ncheck(layer_size)",
    ]
    monkeypatch.setenv("PYTHONPATH", kit.environment["PYTHONPATH"])
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": kit.exercises}}).execute()
    wrong, passed, asked = (cell.outputs[-1].data for cell in notebook.cells[1:])
    assert "It forgets earlier batches" in wrong["text/html"]
    assert passed["text/plain"].startswith("passed")
    assert "n = " in asked["text/plain"] and "n = " in asked["text/html"]
