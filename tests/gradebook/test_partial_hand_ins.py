"""Hand-ins whose answers are not all in one readable place. None may get a silent zero."""

import shlex
from datetime import timedelta

import pytest

from gradkit import grading
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.work import written_answers
from gradkit.grading.repairs import write_for_repair
from gradkit.records.questions import Answers
from gradkit.records.submission import Submission
from tests.gradebook.classroom import DUE, IN_TURN, RIGHT, TOTALS, handed_in, write_zip

ONE, TWO = "unit1_scaling", "unit2_totals"


@pytest.fixture
def both_units(room):
    room.edit("course.yml", f"units: [{ONE}]", f"units: [{ONE}, {TWO}]")
    return room


def grade_files(room, files):
    path = write_zip(room.root / "class.zip", {f"ann/{name}": text for name, text in files.items()})
    grading.grade_path(room.book, path, IN_TURN, "first")


def grade_again(room, attempt):
    """As the advice says."""
    words = shlex.split(write_for_repair(room.book, attempt, None).splitlines()[-1])
    answers = Answers({"time": words[-3], "assignment": "first"})
    grading.grade_path(room.book, room.root / words[-7], IN_TURN, answers=answers)


def said(room):
    return " ".join(map(str, concerns([room.mark("ann")])))


@pytest.mark.parametrize("other", [{"Unit2.pdf": "%PDF-"}, {f"{TWO}.py": ""}])
def test_a_unit_that_holds_no_code_is_not_a_zero(both_units, other):
    grade_files(both_units, {f"{ONE}.py": RIGHT, **other})
    assert both_units.outcome("ann") == "could_not_grade"
    assert both_units.mark("ann").points == 4


@pytest.mark.parametrize("other", [f"{ONE}.pdf", "report.html", "loss.png", f"{TWO}.py"])
def test_printouts_plots_and_other_homework_hold_nothing_back(room, other):
    stubs = (room.root / f"exercises/{ONE}.py").read_text()
    grade_files(room, {f"{ONE}.py": stubs + "\n# %%\ndef triple(x): return 3 * x", other: ""})
    assert room.outcome("ann") == 3


def test_a_written_answer_under_a_heading_of_its_own_reaches_staff(room):
    lesson = (room.root / f"exercises/{ONE}.py").read_text()
    grade_files(room, {f"{ONE}.py": f"{lesson}\n# %% [markdown]\n# ## Proof\n# Thrice.\n"})
    work_id = room.mark("ann").work_id
    assert "Thrice." in written_answers(room.book, [work_id], "why_triple")[work_id]


def test_an_earlier_document_may_answer_what_later_code_does_not(both_units):
    grade_files(both_units, {"hw.pdf": "%PDF-"})
    grade_files(both_units, {f"{ONE}.py": RIGHT})
    assert (both_units.outcome("ann"), both_units.mark("ann").points) == ("could_not_grade", 4)


def test_a_repair_that_may_be_of_either_attempt_waits_for_its_lateness(room):
    room.set_deadline()
    for days in (-1, 3):
        room.grade(handed_in("ann", RIGHT, submitted_at=DUE + timedelta(days)), assignment="first")
    grade_again(room, 1)
    assert room.mark("ann").waiting_for == ("lateness",)


def test_a_written_answer_may_be_in_a_scan(room):
    grade_files(room, {f"{ONE}.py": RIGHT, "proof.jpg": "a photo"})
    mark = room.mark("ann")
    assert mark.waiting_for == ("marking",)
    assert "proof.jpg" in written_answers(room.book, [mark.work_id], "why_triple")[mark.work_id]
    room.decide("ann", "score", "why_triple", 2)
    grade_files(room, {f"{ONE}.py": RIGHT + "# without the scan"})
    assert room.outcome("ann") == 6


def test_a_unit_sent_by_itself_is_added(both_units):
    room = both_units
    grade_files(room, {f"{ONE}.py": RIGHT})
    grade_files(room, {f"{TWO}.py": TOTALS})
    assert room.outcome("ann") == 8
    room.decide("ann", "counts", "", 1)
    assert room.outcome("ann") == 4


def test_repaired_files_stay_late(room):
    room.set_deadline()
    late = Submission("ann", {"a.zip/a.py": RIGHT.encode()}, submitted_at=DUE + timedelta(hours=30))
    room.grade(late, assignment="first")
    grade_again(room, 1)
    assert (room.mark("ann").work_id, room.outcome("ann")) == (2, 3.2)
    assert "as late as the attempt before" in said(room)
    room.decide("ann", "withdrawn", "1", True)
    grading.judge_queued(room.book, IN_TURN)
    assert room.outcome("ann") == 3.2
    room.decide("ann", "lateness", "2", 0)
    assert (room.outcome("ann"), said(room)) == (4, "")


def test_the_wrong_homework_is_pointed_out(room):
    room.grade(handed_in("ann", TOTALS), handed_in("bo", RIGHT), assignment="first")
    assert room.outcome("ann") == 0
    assert "may be the wrong ones" in said(room)


@pytest.mark.parametrize(("first", "outcome"), [("4", "could_not_grade"), ("3", 4)])
def test_a_later_copy_of_a_helper_is_not_passed_over(room, first, outcome):
    work = "from helpers import K\n" + RIGHT.replace("3 * x", "K * x")
    grade_files(room, {"work.py": work, "helpers.py": f"K = {first}", "helpers-1.py": "K = 3.0"})
    assert room.outcome("ann") == outcome
