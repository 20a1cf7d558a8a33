"""What Canvas and Moodle are sent. Every person here is invented."""

import csv
import zipfile

import pytest

from gradkit import grading
from gradkit.exports import export
from gradkit.gradebook import people
from gradkit.intake.roster import read_roster
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import CUBES, IN_TURN, RIGHT, STAFF, TOTALS, write_zip

GRADEBOOK = """Student,ID,SIS Login ID,Section,{} (51),Totals (52),Current Score
    Points Possible,,,,"1,200.00",8.00,(read only)
"Quill, Ida",41,ida,A,,,
"Reed, Al",42,al,A,{},,
"Vale, Bo",43,bo,A,{},,
"""


def gradebook(title="Scaling", al="", bo=""):
    return "grades.csv", GRADEBOOK.format(title, al, bo).encode()


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def grades_in(path):
    headings, _, *rows = rows_of(path)
    return headings[5:], {row[1]: row[5:] for row in rows}


@pytest.fixture
def graded(room, tmp_path):
    def grade(files, assignment="first"):
        grading.grade_path(room.book, write_zip(tmp_path / "in.zip", files), IN_TURN, assignment)

    return grade


def test_canvas_gets_its_own_scale_and_is_asked_for_it_once(room, graded, tmp_path):
    graded({"quillida_41_901_a.py": RIGHT})
    out = tmp_path / "out.csv"
    with pytest.raises(GradkitError, match="how many points"):
        export(room.book, "canvas", out)
    assert not out.exists()
    for points in (30, None):
        export(room.book, "canvas", out, points=points)
        assert grades_in(out) == (["Scaling"], {"41": ["20"]})
    people.import_roster(room.book, read_roster(*gradebook()), STAFF)
    told = export(room.book, "canvas", out)
    assert grades_in(out) == (["Scaling (51)"], {"41": ["800"]})
    assert any("for al, bo, who handed in nothing" in line for line in told)


def test_a_column_of_another_title_is_asked_for(room, graded, tmp_path):
    graded({"quillida_41_901_a.py": RIGHT})
    out = tmp_path / "out.csv"
    with pytest.raises(
        GradkitError, match=r"Which column in Canvas is for first.*Homework 1 \(51\)"
    ):
        export(room.book, "canvas", out, worksheet=gradebook("Homework 1"))
    for column in ("homework 1", ""):
        export(room.book, "canvas", out, column=column)
        assert grades_in(out) == (["Homework 1 (51)"], {"41": ["800"]})


def test_canvas_is_sent_no_empty_cell(room, graded, tmp_path):
    graded({"quillida_41_901_a.py": RIGHT, "reedal_42_902_a.py": CUBES})
    graded({"quillida_41_911_a.py": RIGHT + TOTALS}, "second")
    told = export(room.book, "canvas", tmp_path / "out.csv", worksheet=gradebook())
    assert grades_in(tmp_path / "out.csv") == (["Scaling (51)"], {"41": ["800"], "42": ["200"]})
    assert grades_in(tmp_path / "out-second.csv") == (["Totals (52)"], {"41": ["8"]})
    assert any("out-second.csv" in line for line in told)


def test_what_was_taken_back_is_cleared_only_where_canvas_still_holds_it(room, graded, tmp_path):
    graded({"quillida_41_901_a.py": RIGHT})
    out = tmp_path / "out.csv"
    export(room.book, "canvas", out, worksheet=gradebook())
    for excused, score in [(True, 0), (None, None)]:
        room.decide("al", "excused", "", excused)
        room.decide("bo", "score", "", score)
        told = export(room.book, "canvas", out)
    assert grades_in(out)[1] == {"41": ["800"]}
    assert any("no longer hold: al (EX), bo (0)" in line for line in told)
    export(room.book, "canvas", out, worksheet=gradebook(al="EX", bo="75.00"))
    assert grades_in(out)[1] == {"41": ["800"], "42": [""]}
    told = export(room.book, "canvas", out, worksheet=gradebook(bo="75.00"))
    assert grades_in(out)[1] == {"41": ["800"]} and "no longer" not in str(told)


def test_feedback_keeps_what_canvas_reads(room, graded, tmp_path):
    names = ["LATE_anon_aB3xZ_901_", "anon_12345_902_"]
    graded({f"{name}a.py": RIGHT for name in names})
    export(room.book, "feedback", tmp_path / "out.zip")
    pages = sorted(zipfile.ZipFile(tmp_path / "out.zip").namelist())
    assert pages == [f"{name}feedback.html" for name in names]
    told = export(room.book, "canvas", tmp_path / "out.csv", points=6)
    assert grades_in(tmp_path / "out.csv")[1] == {} and "anonymous" in str(told)


@pytest.mark.parametrize(
    ("headings", "answers"),
    [
        ("Identifier,Full name,Group,Grade,Note,Maximum grade", {}),
        ("ID,Vollständiger Name,Gruppe,Bewertung,Notiz,Bestwertung", {}),
        ("識別子,氏名,Group,評点,メモ,最大評点", {"column": "評点", "points": 12}),
    ],
)
def test_moodle_gets_each_teams_mark_under_grade(room, graded, tmp_path, headings, answers):
    graded(
        {"Heron_2_assignsubmission_file/a.py": RIGHT, "Wren_1_assignsubmission_file/a.py": CUBES}
    )
    members = [(1, "Ida Quill", "Heron"), (2, "Al Reed", "Wren"), (3, "Bo Vale", "Heron")]
    rows = [f"Participant {number},{name},{team},,keep,12.00" for number, name, team in members]
    sheet = "sheet.csv", "\n".join([headings, *rows]).encode()
    if answers:
        with pytest.raises(GradkitError, match="Which column takes the grade"):
            export(room.book, "moodle", tmp_path / "out.csv", worksheet=sheet)
    export(room.book, "moodle", tmp_path / "out.csv", worksheet=sheet, **answers)
    filled = [row[3:5] for row in rows_of(tmp_path / "out.csv")[1:]]
    assert filled == [["8.00", "keep"], ["2.00", "keep"], ["8.00", "keep"]]


def test_a_worksheet_that_a_spreadsheet_saved_again(room, graded, tmp_path):
    graded({"Zoë Quill_11_assignsubmission_file/a.py": RIGHT})
    sheet = (
        "Identifier;Full name;Grade;Maximum Grade;Feedback comments\n"
        "Participant\xa011;Zoe\u0308 Quill;;12,5\nParticipant 12;Al Reed;7,25;12,5\n"
    )
    export(room.book, "moodle", tmp_path / "out.csv", worksheet=("sheet.csv", sheet.encode()))
    assert [row[2] for row in rows_of(tmp_path / "out.csv")] == ["Grade", "8.33", "7.25"]
