"""What real classes do across routes. The people are invented."""

import shlex
from datetime import timedelta

import pytest

from gradkit.gradebook import imports
from gradkit.gradebook.marks import class_marks
from gradkit.kit.selection import require_deadline_passed
from gradkit.records.submission import Submission
from gradkit.source.definitions import bindings
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import CUBES, DUE, RIGHT, handed_in, write_zip
from tests.gradebook.test_attribution import GROUPS, enrol
from tests.gradebook.test_imports import past_deadline

TRIPLE, NEGATE = RIGHT.split("\n\n")
CANVAS = """Student,ID,SIS Login ID,Section,Scaling (5)
Points Possible,,,,6
"Quill, Ida",41,ida,A,
"Reed, Al",42,al,A,
"""


@pytest.fixture
def grade(room, run):
    def download(files, options="", name="late"):
        return run(f"grade {write_zip(room.root / f'{name}.zip', files).name} --jobs 1 {options}")

    return download


def outcomes(room):
    """Through the list that pages keep, so that a stale one fails."""
    marks = class_marks(room.book, "first")
    return {m.learner.key: m.state if m.score is None else m.score for m in marks}


def moodle(folder, code=RIGHT):
    return {f"{folder}_assignsubmission_file/a.py": code}


def test_marks_wait_each_time_that_the_order_is_open(room, run):
    for text in (RIGHT, CUBES, RIGHT):
        room.grade(handed_in("ann", text), handed_in("bo", RIGHT))
    run("gradebook settle 3 --order again")
    assert outcomes(room) == {"ann": 4, "bo": 4}
    room.grade(handed_in("ann", CUBES), handed_in("bo", RIGHT))
    assert outcomes(room) == {"ann": "pending", "bo": 4}
    run("gradebook undo 4")
    assert outcomes(room) == {"ann": 4, "bo": 4}


def test_a_download_on_time_does_not_bury_a_late_fix(room, run, grade):
    past_deadline(room)
    enrol(room, CANVAS)
    grade({"ida/fix.py": TRIPLE}, "--time '2021-03-06 09:00'")
    assert "late work was graded" in grade({"quillida_41_9_a.py": CUBES, "reedal_42_8_a.py": RIGHT})
    assert outcomes(room) == {"ida": "pending", "al": 4}
    for order, mark in [("old", 3.2), ("again", 1), ("old", 3.2)]:
        run(f"gradebook settle 2 --order {order}")
        assert outcomes(room) == {"ida": mark, "al": 4}


def test_staff_can_say_that_any_download_is_the_older(room, grade):
    grade({"ann/a.py": TRIPLE})
    grade({"ann/a.py": CUBES}, "--order old")
    assert outcomes(room) == {"ann": 4}


@pytest.mark.parametrize("download", [{"quillida_41_9_a.py": CUBES}, moodle("Ida Quill_7", CUBES)])
def test_the_printed_command_repairs_an_lms_learners_attempt(room, run, grade, download):
    grade(download)
    command = shlex.split(run("gradebook files 1").rpartition("run gradkit")[2])
    next(room.root.glob(".gradkit/repairs/*/*/a.py")).write_text(RIGHT)
    run(shlex.join([*command[:-1], "first"]))
    assert list(outcomes(room).values()) == [4]


def test_a_folder_with_a_canvas_users_number_is_a_question(room, run, grade):
    grade({"quillida_41_9_a.py": CUBES})
    assert "--learner names" in grade({"41/a.py": TRIPLE})
    run("gradebook settle 2 --learner names")
    assert outcomes(room) == {"41": 4}


def test_a_moodle_name_needs_no_answer_until_a_namesake_turns_up(room, run, grade):
    enrol(room, "email,name\nida@x.org,Ida Quill\n")
    assert "matched by" in grade(moodle("Ida Quill_7", CUBES))
    assert outcomes(room) == {"ida@x.org": 1}
    assert "--learner" in grade(moodle("Ida Quill_8"))
    rows = "Participant 7,Ida Quill,other@x.org,6\nParticipant 8,Ida Quill,ida@x.org,6\n"
    (room.root / "s.csv").write_text(f"Identifier,Full name,Email address,Maximum grade\n{rows}")
    run("gradebook roster s.csv")
    assert outcomes(room) == {"ida@x.org": 4, "other@x.org": 1}


@pytest.mark.parametrize(
    ("answer", "marks"), [("one", {"late": 4}), ("each", {"ann": 3, "bo": 1}), ("cy", {"cy": 4})]
)
def test_loose_files_of_unknown_people_are_a_question(room, run, grade, answer, marks):
    ann = "from tools import THREE\n" + TRIPLE.replace("3", "THREE")
    assert "or a class" in grade({"ann.py": ann, "bo.py": NEGATE, "tools.py": "THREE = 3"})
    assert set(outcomes(room).values()) == {"pending"}
    run(f"gradebook settle 1 --learner {answer}")
    assert outcomes(room) == marks


@pytest.mark.parametrize(
    ("files", "marks"),
    [
        ({"ida.py": TRIPLE, "AL.py": NEGATE}, {"ida": 3, "al": 1}),
        ({"ida_unit1_scaling.py": RIGHT}, {"ida": 4, "al": "missing"}),
        ({"ida/draft.py": TRIPLE, "ida/mine.py": RIGHT}, {"ida": 4, "al": "missing"}),
    ],
)
def test_a_learners_id_says_whose_loose_files_are(room, grade, files, marks):
    enrol(room, CANVAS)
    grade(files)
    assert outcomes(room) == marks and not imports.open_imports(room.book)


def test_a_canvas_team_is_asked_about_without_a_roster(room, run, grade):
    assert "may be teams" in grade({"team1_43_901_a.py": RIGHT})
    assert outcomes(room) == {"43": 4}
    (room.root / "groups.csv").write_text(GROUPS)
    run("gradebook settle 1 --worksheet groups.csv")
    assert outcomes(room) == {"ida": 4, "bo": 4, "al": "missing"}


def test_canvas_gradebook_at_an_export_shows_up_a_team_named_like_a_member(room, run, grade):
    assert "teams" not in grade({"alpha_42_901_a.py": RIGHT, "quillida_41_902_a.py": RIGHT})
    (room.root / "canvas.csv").write_text(CANVAS)
    assert "waits for an answer" in run("export canvas --worksheet canvas.csv")
    assert "member: alpha." in run("gradebook imports")


@pytest.mark.parametrize(("answer", "owner"), [("team", "4417"), ("person", "12")])
def test_a_canvas_name_with_two_readings_is_a_question(room, run, grade, answer, owner):
    assert "--learner team" in grade({"lab_12_4417_901_a.py": RIGHT})
    assert set(outcomes(room).values()) == {"pending"}
    run(f"gradebook settle 1 --learner {answer}")
    assert outcomes(room) == {owner: 4}


def test_a_known_user_decides_between_two_readings(room, grade):
    enrol(room, CANVAS)
    grade({"lab_12_41_901_a.py": RIGHT})
    assert outcomes(room) == {"ida": 4, "al": "missing"}


def test_an_answer_that_was_imported_stays(room):
    first = "from numpy import negative\nnegate: object = negative\n"
    room.grade(handed_in("ann", first), assignment="first")
    room.grade(handed_in("ann", TRIPLE), assignment="first")
    assert outcomes(room) == {"ann": 4}
    assert {"tanh", "exp"} <= set(bindings(b"from numpy import (tanh,\n    exp)\n"))


def test_a_newer_helper_that_drops_a_function_makes_no_final_zero(room):
    files = {"a.py": b"from tools import f\ndef triple(x):\n    return f(x)\n"}
    room.grade(Submission("ann", files | {"tools.py": b"def f(x):\n    return 3 * x\n"}))
    room.grade(Submission("ann", {"b.py": NEGATE.encode(), "tools.py": b"TWO = 2\n"}))
    assert room.outcome("ann") == "could_not_grade"
    room.grade(
        Submission("ann", {"tools.py": b"def f(x):\n    return x * 3\n"}), assignment="first"
    )
    assert room.outcome("ann") == 4


def test_solutions_wait_for_every_extension(room):
    room.set_deadline()
    room.grade(handed_in("ann", RIGHT))
    room.decide("ann", "extension", "", DUE + timedelta(3))
    with pytest.raises(GradkitError, match="for ann, by an extension"):
        require_deadline_passed(room.book.course, "unit1_scaling", DUE + timedelta(2), False)
    require_deadline_passed(room.book.course, "unit1_scaling", DUE + timedelta(4), False)
