"""Runs the zip's own `run_autograder` in a copy of Gradescope's folder layout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from gradkit.course import open_course
from gradkit.integrations.gradescope import export as gradescope
from gradkit.integrations.gradescope.hosted import leaderboard
from gradkit.records import ExerciseResult, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.conftest import make_dummy_course
from tests.intake.downloads import NEGATE, PDF, RIGHT, WRONG, written, zipped

DUE = "2031-03-04T17:00:00.000000-07:00"
TWO_DAYS_LATE = "2031-03-06T00:30:00.000000+00:00"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gradescope")
    root = make_dummy_course(folder / "course").root
    with (root / "course.yml").open("a") as settings:
        settings.write("late: {percent_per_day: 10}\n")
    gradescope.write(open_course(root), b"CANARY-SECRET", folder / "first.zip", "first")
    shutil.rmtree(root)  # the zip must stand alone
    return folder / "first.zip"


@pytest.fixture
def run(archive, tmp_path):
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(tmp_path / "source")
        mode = packed.getinfo("run_autograder").external_attr >> 16
    script = Path(shutil.copy(tmp_path / "source/run_autograder", tmp_path))
    script.chmod(mode & 0o777)

    def on(files, created_at=DUE, **user):
        written(tmp_path / "submission", files)
        metadata = {"created_at": created_at, "assignment": {"due_date": DUE}, "users": [user]}
        (tmp_path / "submission_metadata.json").write_text(json.dumps(metadata))
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
        subprocess.run([script], cwd=tmp_path, env={"PATH": path}, capture_output=True)
        return json.loads((tmp_path / "results/results.json").read_text())

    return on


def marked(results):
    return [test for test in results["tests"] if test["visibility"] == "after_published"]


def test_slip_days_are_refused_until_the_assignment_takes_none(tmp_path):
    root, out = make_dummy_course(tmp_path / "course").root, tmp_path / "out.zip"
    text = (root / "course.yml").read_text() + "late: {percent_per_day: 10, slip_days: 2}\n"
    own = "{{id: {}, late: {{percent_per_day: 10, slip_days: {}}},"
    capped = text.replace("{id: first,", own.format("first", 0))
    capped = capped.replace("{id: second,", own.format("second", 1))
    for settings, assignment in ((text, "first"), (capped, "second"), (capped, None)):
        (root / "course.yml").write_text(settings)
        with pytest.raises(GradkitError, match="cannot count slip days"):
            gradescope.write(open_course(root), b"secret", out, assignment)
        assert not out.exists()
    gradescope.write(open_course(root), b"secret", out, "first")
    assert zipfile.is_zipfile(out)


def test_hidden_results_wait_until_marks_are_published(run):
    results = run({"a.py": WRONG + NEGATE}, TWO_DAYS_LATE)
    shown = [test for test in results["tests"] if test not in marked(results)]
    assert [test["name"] for test in shown] == ["triple (public cases)", "negate (public cases)"]
    assert not any("score" in test for test in shown) and "hidden" not in json.dumps(shown)
    assert all("score" in test for test in marked(results))
    assert "20% is taken from the points" in results["output"]


def test_marks_and_messages_are_the_judges(run, dummy_judge):
    results = run({"work.zip": zipped({"a.py": WRONG + NEGATE})})
    here = dummy_judge.judge(
        Submission("", {"work.zip/a.py": WRONG + NEGATE}), ["triple", "negate"]
    )
    assert results["score"] == here.score == 1
    there = [(test["name"], test["score"], test["output"]) for test in marked(results)]
    assert there == [(each.id, each.score, each.message) for each in here.exercises]
    assert "It cubes" in results["tests"][0]["output"]


def test_lateness_and_extensions(run):
    late = run({"a.py": RIGHT + NEGATE}, TWO_DAYS_LATE)
    assert late["score"] == 3.2 and "2 started days" in late["output"]
    assert run({}, TWO_DAYS_LATE, assignment={"due_date": TWO_DAYS_LATE})["score"] == 4


@pytest.mark.parametrize(("code", "score"), [({}, 0), ({"a.py": NEGATE}, 1)])
def test_work_in_a_pdf_has_a_score_and_waits_for_staff(run, code, score):
    results = run({"report.pdf": PDF, **code})
    assert results["score"] == score and "not a zero" in results["output"]
    notice, triple, _ = marked(results)
    assert notice["name"] == "Waiting for staff" and "score" not in triple
    assert triple["extra_data"]["hold"] == {"reason": "unread_file", "file": "report.pdf"}


def test_an_answer_cannot_read_the_zip(run, tmp_path):
    peek = f"def triple(x):\n    print(open({str(tmp_path / 'source/plan.json')!r}).read())\n"
    results = run({"a.py": peek.encode()})
    assert "PermissionError" in results["tests"][0]["output"]


def test_a_package_is_pinned_to_a_version_that_an_index_has(tmp_path, monkeypatch):
    monkeypatch.setattr(gradescope.metadata, "version", lambda name: "2.1.0+cpu")
    gradescope.write(make_dummy_course(tmp_path / "course"), b"s", tmp_path / "a.zip", None)
    assert (
        "numpy==2.1.0" in zipfile.Path(tmp_path / "a.zip", "requirements.txt").read_text().split()
    )


def test_the_engine_comes_from_the_zip_and_a_fault_is_no_zero(run, tmp_path):
    engine = tmp_path / "source/engine/gradkit/grading/batch.py"
    engine.write_text(engine.read_text() + "def judge_all(*_, **__):\n    raise OSError\n")
    results = run({"a.py": RIGHT})
    assert results["score"] == 0 and "Waiting for staff" in results["output"]
    assert "gradkit" not in (tmp_path / "source/requirements.txt").read_text()


@pytest.mark.parametrize(("status", "listed"), [("passed", True), ("timeout", False)])
def test_the_leaderboard_ranks_measured_cnn_time_only(course, status, listed):
    metrics = {"seconds_per_epoch": 4.567}
    speed = ExerciseResult(id="cnn_speed", status=status, score=0, max_score=4, metrics=metrics)
    column = {"name": "cnn_speed: seconds per epoch", "value": 4.57, "order": "asc"}
    assert leaderboard(SuiteStore(course), SubmissionResult.of("", [speed])) == [column] * listed
