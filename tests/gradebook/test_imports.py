"""What is unclear about a download is asked once, and one step undoes it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from gradkit.gradebook import imports
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import CUBES, DUE, RIGHT, TOTALS, handed_in, write_class, write_zip


def past_deadline(room):
    room.set_deadline()
    room.edit("course.yml", "2031-03-04", "2021-03-04")


def test_work_on_two_assignments_is_judged_but_waits_for_one_answer(room, run):
    write_class(room.root / "class", ann=RIGHT + TOTALS, bo=CUBES + TOTALS)
    printed = run("grade class --json")
    results, end = json.JSONDecoder().raw_decode(printed)
    assert [each["score"] for each in results["submissions"]] == [8, 5]
    assert printed[end:].count("Which assignment") == 1
    assert [room.outcome("ann", each) for each in ("first", "second")] == ["pending"] * 2
    run("grade class --assignment second")
    assert [room.outcome("ann", each) for each in ("first", "second")] == ["missing", 4]
    assert "Which assignment" not in run("grade class")
    run("gradebook settle 1 --assignment all")
    assert [room.outcome("bo", each) for each in ("first", "second")] == [1, 4]
    assert len(imports.all_imports(room.book)) == 1


def test_the_wrong_assignment_is_a_question_first_and_one_step_to_undo(room, run):
    run(f"grade {write_class(room.root / 'early', ann=TOTALS).name}")
    write_class(room.root / "class", ann=RIGHT, bo=CUBES)
    assert "most seem to be other work" in run("grade class --assignment second")
    assert [room.outcome(who, "second") for who in ("ann", "bo")] == [4, "pending"]
    run("gradebook settle 2 --assignment second")
    assert room.outcome("bo", "second") == 0
    run("gradebook undo 2")
    assert (room.learners(), len(room.mark("ann", "second").attempts)) == (["ann"], 1)
    assert "has been undone" in run("gradebook undo 2", 2)
    assert "undone" in run("gradebook imports")


def test_undoing_keeps_what_another_import_brought_too(room, run):
    room.grade(handed_in("ann", RIGHT))
    room.grade(handed_in("ann", RIGHT), handed_in("bo", CUBES))
    run("gradebook undo 1")
    assert [room.outcome(who) for who in ("ann", "bo")] == [4, 1]


@pytest.mark.parametrize(("order", "mark"), [("old", 1), ("again", 4)])
def test_files_that_come_back_after_other_work_are_a_question(room, run, order, mark):
    for text in (RIGHT, CUBES, RIGHT):
        batch = room.grade(handed_in("ann", text))
    assert ([each.topic for each in batch.questions], room.outcome("ann")) == (["order"], "pending")
    assert all("waits for an answer" in run(each) for each in ("gradebook marks", "export csv"))
    run(f"gradebook settle {batch.number} --order {order}")
    assert not room.grade(handed_in("ann", RIGHT)).questions
    assert room.outcome("ann") == mark


@pytest.mark.parametrize(("answer", "mark"), [("on-time", 4), ("'2021-03-06 09:00'", 3.2)])
def test_untimed_work_after_the_deadline_is_one_question(room, run, answer, mark):
    past_deadline(room)
    write_class(room.root / "class", ann=RIGHT, bo=RIGHT)
    assert run("grade class").count("When were these handed in?") == 1
    assert room.outcome("ann") == "pending"
    assert "Nothing can have been" in run("gradebook settle 1 --time 2999-01-01", 2)
    run(f"gradebook settle 1 --time {answer}")
    run("grade class")
    assert [room.outcome(who) for who in ("ann", "bo")] == [mark] * 2


def test_a_document_is_one_attempt_with_or_without_the_option(room, run):
    files = {"ann/unit1.pdf": "%PDF-1.7", "bo/w.py": RIGHT}
    run(f"grade {write_zip(room.root / 'class.zip', files).name}")
    room.decide("ann", "lateness", str(room.mark("ann").work_id), 2)
    run("grade class.zip --assignment first")
    assert (len(room.mark("ann").attempts), room.mark("ann").lateness.days) == (1, 2)


def test_a_zip_that_names_someone_else_replaces_nothing(room, run):
    room.grade(handed_in("ann", RIGHT))
    (room.root / "inbox").mkdir()
    for who, named in [("bob", "ann"), ("cy", "cy")]:
        manifest = json.dumps({"learner": named, "assignment": "first"})
        write_zip(
            room.root / f"inbox/{who}.zip", {"gradkit-submission.json": manifest, "w.py": CUBES}
        )
    assert "--learner" in run("grade inbox")
    assert [room.outcome(who) for who in ("ann", "cy")] == [4, 1]
    run("gradebook settle 2 --learner zip")
    assert {who: room.outcome(who) for who in room.learners()} == {"ann": 4, "bob": 1, "cy": 1}


def test_an_extension_takes_its_days_off_settled_lateness(room):
    room.set_deadline()
    room.grade(handed_in("7", RIGHT, source="canvas", source_id="7", marked_late=True))
    room.decide("7", "lateness", "1", 2)
    for days, mark in [(7, 4), (1, 3.6), (None, 3.2)]:
        room.decide("7", "extension", "", days and DUE + timedelta(days))
        assert room.outcome("7") == mark


@pytest.mark.parametrize("grant", [("extension", DUE + timedelta(2)), ("extra time", 2)])
def test_days_late_are_refused_where_they_could_count_from_two_deadlines(room, grant):
    room.set_deadline()
    room.grade(handed_in("7", RIGHT, source="canvas", source_id="7", marked_late=True))
    room.decide("7", grant[0], "", grant[1])
    with pytest.raises(GradkitError, match="either deadline"):
        room.decide("7", "lateness", "1", 2)
    assert room.outcome("7") == "pending"
    room.decide("7", "lateness", "1", 0)
    assert room.outcome("7") == 4


def test_impossible_times_are_refused(room):
    room.set_deadline()
    room.grade(handed_in("ann", RIGHT))
    with pytest.raises(GradkitError, match="before the deadline"):
        room.decide("ann", "extension", "", DUE - timedelta(minutes=1))
    with pytest.raises(GradkitError, match="Nothing can have been"):
        room.decide("ann", "lateness", "1", datetime.now(UTC) + timedelta(hours=1))


def test_only_a_regrade_moves_marks_and_it_lists_every_one(room, run):
    write_class(room.root / "class", **{f"l{n}": RIGHT for n in range(32)})
    run("grade class --jobs 1 --assignment first")
    room.edit("solutions/unit1_scaling.py", "np.negative(x)", "np.positive(x)")
    assert "gradkit regrade" in run("grade class")
    assert room.outcome("l0") == 4
    assert run("regrade --jobs 1").count(" 4/6 ") == 32
    assert run("gradebook regrades 1").count(" 4/6 ") == 32
    assert "32" in run("gradebook regrades")
