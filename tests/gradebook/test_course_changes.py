"""A course that is edited after grading never gives a total from the old one."""

import pytest

from gradkit import grading
from gradkit.course import open_course
from gradkit.exports import export
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.results import notes_of
from gradkit.records.submission import Submission
from gradkit.report.staff.warnings import left_by_regrade
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import CUBES, IN_TURN, RIGHT, WRITTEN, handed_in


@pytest.mark.parametrize("points", [1, 5])
def test_changed_points_hold_marks_back_until_a_regrade(room, tmp_path, points):
    room.grade(handed_in("ann", RIGHT), handed_in("bo", RIGHT))
    room.decide("bo", "score", "triple", 0.5)
    room.edit("course.yml", "triple, points: 3", f"triple, points: {points}")
    assert (room.outcome("ann"), room.outcome("bo")) == ("pending", 1.5)
    for form in ("canvas", "csv", "feedback"):
        assert "for ann, as it is not final." in "\n".join(
            export(room.book, form, tmp_path / form, points=6)
        )
    assert "ann" not in (tmp_path / "canvas").read_text()
    assert ",pending,1,0" in (tmp_path / "csv").read_text()
    grading.regrade(room.book, IN_TURN)
    assert (room.outcome("ann"), room.outcome("bo")) == (points + 1, 1.5)


@pytest.mark.parametrize(
    ("item", "given", "old", "new"),
    [
        ("triple", 2.5, "triple, points: 3", "triple, points: 1"),
        ("why_triple", 2, "why_triple, points: 2", "why_triple, points: 1"),
        ("", 6, "      - {id: negate, points: 1}\n", ""),
    ],
)
def test_a_staff_mark_above_lowered_points_is_not_final(room, item, given, old, new):
    room.grade(handed_in("ann", RIGHT + WRITTEN * (item == "why_triple")))
    room.decide("ann", "score", item, given)
    room.edit("course.yml", old, new)
    grading.regrade(room.book, IN_TURN, ["triple"])
    assert room.outcome("ann") == "pending"
    assert "now possible: ann" in str(concerns([room.mark("ann")])[0])
    assert "now possible: ann" in left_by_regrade(room.book)[0]
    room.decide("ann", "score", item, 1)
    assert room.mark("ann").state == "graded"


def test_regrade_names_the_exercises_that_it_left(room):
    room.grade(handed_in("ann", RIGHT), only=["triple"])
    assert left_by_regrade(room.book) == [
        "In first, some exercises are not graded yet. "
        "To grade them, run `gradkit regrade --only negate`."
    ]
    grading.regrade(room.book, IN_TURN, ["negate"])
    assert (left_by_regrade(room.book), room.outcome("ann")) == ([], 4)


def test_a_broken_course_exports_nothing(room, tmp_path):
    room.grade(handed_in("ann", RIGHT))
    room.edit("solutions/unit1_scaling.py", "def negate(", "def other(")
    with pytest.raises(GradkitError):
        export(room.book, "csv", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(("text", "cause"), [("", "is empty"), ("a:\n\tb: 1\n", "at line 2")])
def test_a_spoilt_course_file_is_explained(dummy_course, text, cause):
    (dummy_course.root / "course.yml").write_text(text)
    with pytest.raises(GradkitError, match=cause):
        open_course(dummy_course.root)


def test_full_marks_can_be_given_when_points_do_not_add_up_exactly(room):
    for item, old, new in (("triple", 3, 0.7), ("negate", 1, 0.1), ("why_triple", 2, 0)):
        room.edit("course.yml", f"id: {item}, points: {old}", f"id: {item}, points: {new}")
    room.grade(handed_in("ann", "x = 1"), assignment="first")
    room.decide("ann", "score", "", 0.8)
    assert room.outcome("ann") == 0.8


def test_regrading_one_exercise_keeps_the_notes_about_others(room):
    files = {"unit1_scaling.py": RIGHT.encode(), "old.py": CUBES.encode()}
    room.grade(Submission("ann", files))
    work_id = room.mark("ann").work_id
    [note] = notes_of(room.book, [work_id])[work_id]
    room.edit("course.yml", "negate, points: 1", "negate, points: 2")
    assert grading.regrade(room.book, IN_TURN).judged == 1
    assert notes_of(room.book, [work_id])[work_id] == [note]
