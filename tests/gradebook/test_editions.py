"""A written question that a later edition adds lowers no mark of a class that was never asked."""

import shutil

import pytest

from gradkit import grading
from gradkit.authoring.regions import stub_text
from gradkit.course import open_course
from gradkit.gradebook import Gradebook, schema
from gradkit.gradebook.backups import back_up, restore
from gradkit.gradebook.marks import class_marks
from gradkit.intake.documents import look_through
from gradkit.records.submission import Submission
from tests.conftest import ROOT
from tests.gradebook.classroom import IN_TURN, TOTALS, handed_in

LAST_EXERCISE = "      - {id: tripled_totals, points: 4}\n"
QUESTION = "    written: [{id: why_totals, points: 2, edition: 2}]\n"


def test_an_added_question_counts_only_once_staff_ask_for_it(room):
    room.grade(handed_in("ann", TOTALS))
    room.edit("course.yml", LAST_EXERCISE, LAST_EXERCISE + QUESTION)
    room.grade(handed_in("bo", TOTALS))
    grading.regrade(room.book, IN_TURN)
    assert [str(mark) for mark in class_marks(room.book, "second")] == ["4/4", "4/4"]
    room.edit("course.yml", ", edition: 2", "")
    assert [str(mark) for mark in class_marks(room.book, "second")] == ["4/6", "4/6"]


def questions_of(book):
    return {item.id for unit in book.course.settings.units for item in unit.written}


def test_a_gradebook_of_the_first_release_keeps_the_stock_course_that_it_had(tmp_path):
    course, added = open_course(ROOT, tmp_path / "state"), {"equal_weights", "small_filters"}
    with Gradebook(course) as book:
        assert added < questions_of(book)
        with book.writing() as db:  # that release stored no edition
            db.execute(schema.facts.delete().where(schema.facts.c.name == "edition"))
        back_up(book, tmp_path / "backup.db")
    shutil.rmtree(course.state)
    restore(course, tmp_path / "backup.db")
    with Gradebook(course) as book:
        units = book.course.settings.units[:13]
        assert [item.id for unit in units for item in unit.written] == ["collapse_proof"]


@pytest.mark.parametrize(
    ("kept", "waits"),
    [
        (lambda lesson: lesson[: lesson.index("# %% [markdown]\n# **Written question")], True),
        (lambda lesson: lesson, False),
        (lambda lesson: "def conv_param_count(*sizes): ...", False),
    ],
    ids=["an earlier kit's lesson", "the question left blank", "only code"],
)
def test_a_lesson_without_the_question_is_no_blank_answer(course, kept, waits):
    lesson = stub_text((ROOT / "solutions/unit08_convolution.py").read_text("utf-8"))
    work = Submission("ann", {"work.py": kept(lesson).encode()})
    text = look_through(course, work, "hw3").reading.written.get("small_filters", "")
    assert ("earlier kit" in text, bool(text)) == (waits, waits)
