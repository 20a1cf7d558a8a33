"""The commands, as an instructor types them."""

import json
import shlex
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from gradkit.cli import main
from gradkit.exports import FORMATS, default_name
from tests.gradebook.classroom import (
    CUBES,
    DUE,
    RIGHT,
    TOTALS,
    WRITTEN,
    handed_in,
    write_class,
    write_zip,
)


def test_grade_anywhere_under_the_bundled_course(gradkit, tmp_path):
    write_class(tmp_path / "class", b="def relu(z):\n    return z * (z > 0)\n", a="x = 1\n")
    first = gradkit("grade", "class", "--only", "relu,sigmoid", "--json", cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    assert [
        (each["learner"], [(one["id"], one["status"]) for one in each["exercises"]])
        for each in json.loads(first.stdout)["submissions"]
    ] == [
        ("a", [("sigmoid", "not_attempted"), ("relu", "not_attempted")]),
        ("b", [("sigmoid", "not_attempted"), ("relu", "passed")]),
    ]
    again = gradkit("grade", "class", "--only", "relu,sigmoid", "--json", cwd=tmp_path)
    assert again.stdout == first.stdout


def test_a_week_of_an_instructor(run, dummy_course):
    root = dummy_course.root
    assert "no gradebook" in run("export csv", 2)
    write_class(root / "class", ann=RIGHT + WRITTEN, bo=CUBES)
    assert "only some exercises" in run("grade class --only negate --jobs 1")
    told = run("grade class --jobs 1")
    assert all(text in told for text in ("4/4", "It cubes", "wait for a mark: ann"))
    assert "Cubing multiplies" in run("grade class/bo --jobs 1")
    assert "Three copies." in run("gradebook answers")
    assert "pending (4) -> 5.5/6" in run("gradebook mark ann why_triple 1,5")
    assert "reason" in run("gradebook mark bo triple 2", 2)
    assert "1/6 -> 3/6" in run("gradebook mark bo triple 2 --why 'nearly' --who tutor")
    run("gradebook comment ann,bo first 'See you on Monday.'")
    assert "-> excused" in run("gradebook excuse bo second --why ill")
    assert "-> missing" in run("gradebook excuse bo second --undo --why recovered")
    assert "no such decision" in run("gradebook mark bo first/tripel --undo --why typo", 2)
    assert "no such decision" in run("gradebook withdraw bo first 99 --undo --why typo", 2)
    run("gradebook extend bo first '2031-03-09' --why ill")
    told = run("gradebook late bo first 2 --why 'by email'")
    assert "3/6 late" in told and "The work is 2 days late and has no penalty." in told
    logged = " ".join(run("gradebook log bo").split())
    assert "tutor bo, first Mark for triple: 2 nearly" in logged
    assert "bo, second Took back the excusal recovered" in logged
    shown = run("gradebook show bo first")
    assert "Extended deadline: 2031-03-09 23:59" in shown and "holds work.py" in shown
    assert "Mark for triple: 2 (tutor: nearly)" in shown
    assert "up to date" in run("regrade")
    run("gradebook files 2 copy")
    assert (root / "copy/work.py").read_text() == CUBES
    run("export csv --assignment first")
    assert (root / "first-grades.csv").read_text().count("See you on Monday.") == 2

    marks = run("gradebook marks")
    run("gradebook backup saved.db")
    assert "Move it aside" in run("gradebook restore saved.db", 2)
    (dummy_course.state / "gradebook.db").unlink()
    assert "secret" in run("grade class", 2)
    assert "cannot be restored" in run("gradebook restore course.yml", 2)
    run("gradebook restore saved.db")
    assert run("gradebook marks") == marks
    assert "up to date" in run("regrade")  # so the secret came back too


def test_a_folder_of_submit_zips_for_several_assignments(run, dummy_course, room):
    (folder := dummy_course.root / "inbox").mkdir()
    for who, assignment in [("ann", "first"), ("bo", "second"), ("cy", "second")]:
        manifest = json.dumps({"learner": who, "assignment": assignment})
        members = {"gradkit-submission.json": manifest, "work.py": RIGHT + TOTALS}
        write_zip(folder / f"{who}.zip", members)
    run("grade inbox --jobs 1")
    assert [room.outcome(who) for who in ("ann", "bo")] == [4, "missing"]
    assert [room.outcome(who, "second") for who in ("ann", "bo")] == ["missing", 4]


def test_an_empty_folder_is_missing_and_replaces_nothing(run, dummy_course, room):
    root = dummy_course.root
    run(f"grade {write_class(root / 'early', ann=RIGHT, bo=RIGHT).name} --jobs 1")
    write_class(root / "class", bo=RIGHT)
    for empty in ("ann", "cy"):
        (root / "class" / empty).mkdir()
    assert "cy: The hand-in holds no files" in run("grade class --jobs 1")
    assert [room.outcome(who) for who in ("ann", "cy")] == [4, "missing"]


def test_learners_go_by_the_rosters_ids_and_slips_are_explained(run, dummy_course):
    root = dummy_course.root
    (root / "list.csv").write_text("Student,ID,SIS Login ID\nIda,4417,iquill\nBo,5,breed\n")
    run("gradebook roster list.csv")
    write_zip(root / "s.zip", {"ida_4417_1_a.pdf": "%PDF-", "stray_99_2_a.py": RIGHT})
    told = run("grade s.zip --assignment first --jobs 1")
    assert "4417" not in told
    assert "iquill: There is no .py file" in told
    assert "on no roster: 99." in told
    assert "Did you mean triple?" in run("gradebook mark 99 tripel 1 --why x", 2)
    assert "No attempt at first counts for breed" in run("gradebook late breed first 1 --why x", 2)
    assert "whole days" in run("gradebook late 99 first -1 --why x", 2)


@pytest.mark.parametrize("is_new", [True, False])
def test_git_ignores_what_commands_leave_in_a_course(run, tmp_path, is_new):
    folder = tmp_path / "fresh"
    run(f"new {shlex.quote(str(folder))}")
    if not is_new:
        shutil.copy(Path(__file__).parents[2] / ".gitignore", folder)
    left = [default_name(form, which) for form in FORMATS for which in (None, "hw1")]
    left += ["week1.db", "kit/README.md", "kit.zip", "hw1-submission.zip", ".gradkit/demo/a"]
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    asked = ["git", "check-ignore", *left, "course.yml", "tests/kit/test_a.py"]
    assert subprocess.run(asked, cwd=folder, capture_output=True, text=True).stdout.split() == left


def test_a_comma_that_may_set_off_thousands_is_refused(room, monkeypatch, capsys):
    room.grade(handed_in("ann", RIGHT))
    monkeypatch.chdir(room.root)
    for points, status in (("2,5", 0), ("1,000", 2), ("0_1", 2)):
        assert main(["gradebook", "mark", "ann", "first", points, "--why", "asked"]) == status
    assert room.outcome("ann") == 2.5
    assert "'1,000' is not a number" in capsys.readouterr().err


def test_names_on_a_terminal_that_lacks_their_letters(gradkit, tmp_path, monkeypatch):
    (tmp_path / "roster.csv").write_text("id,name\nzoe,Zoë\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    gradkit("gradebook", "roster", "roster.csv", cwd=tmp_path)
    assert "Zo?" in gradkit("gradebook", "learners", cwd=tmp_path).stdout


def test_no_restore_while_another_program_has_the_old_gradebook_open(run, dummy_course):
    write_class(dummy_course.root / "class", ann=RIGHT)
    run("grade class")
    run("gradebook backup saved.db")
    path = dummy_course.state / "gradebook.db"
    holds = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]);"
        "db.execute('SELECT * FROM facts').fetchall(); print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", holds, path], stdin=pipe, stdout=pipe) as other:
        other.stdout.readline()
        path.rename(path.with_name("old.gradebook.db"))
        assert "still has the old gradebook open" in run("gradebook restore saved.db", 2)
        assert not path.exists()
        other.communicate(b"\n")
    run("gradebook restore saved.db")
    assert "4/6" in run("gradebook marks first")


def test_a_decision_names_the_other_marks_that_slip_days_move(run, room):
    room.set_deadline()
    room.edit("course.yml", "max_percent: 50", "slip_days: 1")
    room.edit("course.yml", "id: second, ", "id: second, due: 2031-03-05 17:00, ")
    room.grade(handed_in("ann", RIGHT, submitted_at=DUE + timedelta(1)))
    room.grade(handed_in("ann", TOTALS, submitted_at=DUE + timedelta(2)))
    said = run("gradebook extend ann first 2031-03-09 --why ill")
    assert "ann, second: 3.6/4 late -> 4/4 late, through slip days" in said


def test_the_term_totals_say_who_has_left(run, dummy_course):
    (dummy_course.root / "class.csv").write_text("id\nann\nbo\n")
    run("gradebook roster class.csv")
    assert "Not on the roster" not in run("gradebook term")
    run("gradebook drop bo")
    assert "Not on the roster: bo." in run("gradebook term")
