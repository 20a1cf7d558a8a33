"""The commands, as an instructor types them."""

import json
import shlex

import pytest

from gradkit.cli import main
from tests.gradebook.classroom import (
    CUBES,
    RIGHT,
    WRITTEN,
    write_class,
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


@pytest.fixture
def run(dummy_course, monkeypatch, capsys):
    monkeypatch.chdir(dummy_course.root)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return "".join(capsys.readouterr())

    return run


def test_a_week_of_an_instructor(run, dummy_course):
    root = dummy_course.root
    assert "no gradebook" in run("export csv", 2)
    write_class(root / "class", ann=RIGHT + WRITTEN, bo=CUBES)
    assert "not judged yet" in run("grade class --only negate --jobs 1")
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
    run("gradebook extend bo first '2031-03-09' --why ill")
    assert "3/6 late" in run("gradebook late bo first 2 --why 'by email'")
    assert "nearly" in run("gradebook log bo")
    assert "2031-03-09T23:59:59" in run("gradebook show bo first")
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
