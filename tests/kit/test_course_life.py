"""Dropping and reordering units, a new term, and a newer gradkit's course."""

import shutil
import subprocess

import pytest
from msgspec.structs import replace

from gradkit.authoring import Exercise
from gradkit.authoring.scripts import Scripts
from gradkit.authoring.stubs import stub_files
from gradkit.cli import main
from gradkit.content import checks_module
from gradkit.course import Course, open_course
from gradkit.course.stock import Step, record_stock, upgrade
from gradkit.gradebook import Gradebook
from gradkit.judge.judge import Judge
from gradkit.kit.release import release
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.conftest import grading_with

TOTALS = "{id: unit2_totals, title: Totals, exercises: [{id: tripled_totals, points: 4}]}"
SCALING = (
    "{id: unit1_scaling, title: Scaling, exercises: [{id: negate}], written: [{id: why_triple}]}"
)
ANSWER = "return triple(x)[::step].sum(1), triple(x)[::step].sum(0)"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("units", "why"), [([TOTALS], "is not in the course"), ([TOTALS, SCALING], "comes after it")]
)
def test_dropping_or_moving_a_unit(dummy_course, tmp_path, monkeypatch, capsys, kit_at, units, why):
    root, settings = dummy_course.root, f"title: Short\nunits: [{', '.join(units)}]\n"
    monkeypatch.chdir(root)
    (root / "course.yml").write_text(settings)
    assert main(["verify"]) == 1
    said = capsys.readouterr().out
    assert f"unit2_totals uses triple from unit1_scaling, which {why}." in said
    assert said.endswith("\n1 problem.\n")
    with pytest.raises(GradkitError, match=r"given: \[triple\]"):
        release(open_course(root), tmp_path / "kit")

    (root / "course.yml").write_text(f"{settings}given: [triple]\n")
    assert main(["stubs"]) == main(["verify"]) == 0, capsys.readouterr().out
    release(open_course(root), tmp_path / "kit")
    kit = kit_at(tmp_path / "kit")
    assert "-x" not in (kit.exercises / "unit1_scaling.py").read_text()
    kit.answer("unit2_totals.py", "tripled_totals", ANSWER)
    assert kit.statuses()["tripled_totals"] == "passed"
    handed_in = {path.name: path.read_text() for path in kit.exercises.glob("unit*.py")}
    if len(units) == 1:
        del handed_in["unit1_scaling.py"]
    with Judge(SuiteStore(open_course(root), b"secret")) as judge:
        assert grading_with(judge)(handed_in)["tripled_totals"].status == "passed"


@pytest.mark.parametrize("dropped", [(0,), (1, 2, 3), (4,), (8, 9), (13,)])
def test_the_suggested_line_mends_the_stock_course(course, dropped):
    units = tuple(unit for at, unit in enumerate(course.settings.units) if at not in dropped)
    short = Course(course.root, replace(course.settings, units=units), course.state)
    *_, advice = Scripts(short).problems([unit.id for unit in units])
    given = tuple(advice.partition("given: [")[2].rstrip("]").split(", "))
    mended = Course(course.root, replace(short.settings, given=given), course.state)
    assert not list(Scripts(mended).problems([unit.id for unit in units]))
    for unit in units:
        for checks in vars(checks_module(course, unit.id)).values():
            assert not isinstance(checks, Exercise) or {*checks.needs} <= {*mended.points, *given}
    gone = {course.settings.units[at].id for at in dropped}
    handed = "\n".join(text for path, text in stub_files(mended).items() if path.stem in gone)
    assert "NotImplementedError" not in handed
    for exercise in course.points.keys() - mended.points.keys():
        assert (f"def {exercise}(" in handed or f"class {exercise}" in handed) == (
            exercise in given
        )


def test_next_term_starts_from_ones_own_course(dummy_course, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(dummy_course.root)
    edit(dummy_course.root / "course.yml", "Scaling, ", "Scaling, due: 2031-03-04 17:00, ")
    (dummy_course.root / "data").mkdir()
    (dummy_course.root / "data/own.csv").write_text("1")
    Gradebook(dummy_course).close()
    assert main(["new", "../next", "--from", ".", "--later", "364"]) == 0
    following = open_course(tmp_path / "next")
    assert str(following.assignment("first").due).startswith("2032-03-02 17:00")
    assert (following.root / "data/own.csv").is_file()
    assert not following.state.exists()
    capsys.readouterr()
    assert main(["new", "../stock"]) == 0
    assert "the course that comes with gradkit" in capsys.readouterr().out


def commit(root):
    person = ["-c", "user.name=A test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "-A"], [*person, "commit", "-m", "Edit"]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)


def test_an_upgrade_keeps_every_edit(dummy_course, tmp_path):
    stock, own = dummy_course.root, shutil.copytree(dummy_course.root, tmp_path / "own")
    with pytest.raises(GradkitError, match="--base"):
        upgrade(own, stock)
    record_stock(stock, own)
    edit(own / "course.yml", "A dummy course", "My course")
    edit(stock / "course.yml", "points: 4", "points: 5")
    edit(own / "solutions/unit2_totals.py", "## Totals", "## My totals")
    edit(stock / "solutions/unit2_totals.py", "## Totals", "## Sums")
    (own / "solutions/unit1_scaling.py").unlink()
    edit(stock / "solutions/unit1_scaling.py", "triple", "thrice")
    (stock / "solutions/unit3.py").write_text("NEW = 1\n")
    (stock / "autograder/checks/unit1_scaling.py").unlink()
    with pytest.raises(GradkitError, match="Commit your course"):
        upgrade(own, stock)
    commit(own)
    assert upgrade(own, stock) == {
        Step.MERGED: ["course.yml"],
        Step.CONFLICT: ["solutions/unit2_totals.py"],
        Step.KEPT: ["solutions/unit1_scaling.py"],
        Step.TAKEN: ["solutions/unit3.py"],
        Step.REMOVED: ["autograder/checks/unit1_scaling.py"],
    }
    merged = open_course(own)
    assert merged.settings.title.startswith("My course")
    assert merged.points["tripled_totals"] == 5
    both = (own / "solutions/unit2_totals.py").read_text()
    assert "<<<<<<< yours\n# ## My totals\n=======\n# ## Sums\n>>>>>>> gradkit" in both
    commit(own)
    assert upgrade(own, stock) == {}
