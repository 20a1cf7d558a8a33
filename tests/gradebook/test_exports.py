import csv
import zipfile
from datetime import timedelta

import openpyxl
import pytest

from gradkit import grading
from gradkit.exports import export
from gradkit.gradebook import people
from gradkit.intake.roster import RosterEntry
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import (
    CUBES,
    DUE,
    IN_TURN,
    RIGHT,
    STAFF,
    WRITTEN,
    handed_in,
    write_zip,
)

FORMULA = '=HYPERLINK("x")'
WORKSHEET = """Identifier,Full name,Email address,Status,Grade,\
Maximum Grade,Last modified (grade),Feedback comments
Participant 11,Ida Quill,,Submitted,,30.00,-,
Participant 12,Bo Reed,,Submitted,7.00,30.00,-,Kept
Participant 13,Cy Vale,,No submission,,30.00,-,
"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_sheets_canvas_and_feedback(room, tmp_path):
    names = ["good", "zero", "writer", "garbled", "ill", "absent"]
    roster = [
        RosterEntry(name, FORMULA if name == "good" else name, aliases={"canvas": str(number)})
        for number, name in enumerate(names, start=1)
    ]
    people.import_roster(room.book, roster, STAFF)
    download = {
        "good_1_91_work.py": CUBES,
        "zero_LATE_2_92_work.py": "def triple(x):\n    return x\n",
        "writer_3_93_work.py": RIGHT + WRITTEN,
        "garbled_4_94_work.ipynb": "{",
    }
    grading.grade_path(room.book, write_zip(tmp_path / "submissions.zip", download), IN_TURN)
    room.decide("ill", "excused", "", True)
    room.decide("good", "score", "triple", 2.5)
    room.decide("good", "comment", "", "@all <script>\x07")
    told = {
        form: export(room.book, form, tmp_path / form, points=6)
        for form in ("csv", "canvas", "feedback")
    }
    export(room.book, "xlsx", tmp_path / "grades.xlsx")

    headings, *rows = rows_of(tmp_path / "csv")
    table = {row[0]: dict(zip(headings, row, strict=True)) for row in rows}
    assert [(table[name]["first total"], table[name]["triple"]) for name in names] == [
        ("3.5", "2.5"),
        ("0", "0"),
        ("pending", "3"),
        ("could_not_grade", "could_not_grade"),
        ("excused", "excused"),
        ("missing", "missing"),
    ]
    assert table["good"]["name"] == f"'{FORMULA}"
    assert table["good"]["first comments"].startswith("'@all")

    sheet = openpyxl.load_workbook(tmp_path / "grades.xlsx").active
    [good] = [row for row in sheet.iter_rows() if row[0].value == "good"]
    assert (good[1].value, good[1].data_type, good[4].value) == (FORMULA, "s", 3.5)

    headings, possible, *rows = rows_of(tmp_path / "canvas")
    assert headings == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Scaling"]
    assert possible[-1] == "6"
    assert {row[1]: row[-1] for row in rows} == {"1": "3.5", "2": "0", "5": "EX"}
    assert any("for garbled, writer, as it is not final" in line for line in told["canvas"])

    with zipfile.ZipFile(tmp_path / "feedback") as archive:
        assert "zero_LATE_2_92_feedback.html" in archive.namelist()
        page = archive.read("good_1_91_feedback.html").decode()
        assert "not final" in archive.read("writer_3_93_feedback.html").decode()
    for text in ("3.5/6", "Staff set triple to 2.5/3", "It cubes", "@all &lt;script&gt;"):
        assert text in page
    assert STAFF.why not in page


def test_moodles_worksheet(room, tmp_path):
    download = {
        "Ida Quill_11_assignsubmission_file/work.py": RIGHT,
        "Bo Reed_12_assignsubmission_file_/work.py": RIGHT + WRITTEN,
    }
    grading.grade_path(room.book, write_zip(tmp_path / "moodle.zip", download), IN_TURN)
    room.decide("Ida Quill", "comment", "", "a < b")

    def filled(text):
        export(room.book, "moodle", tmp_path / "out.csv", worksheet=("sheet.csv", text.encode()))
        return rows_of(tmp_path / "out.csv")

    expected = list(csv.reader(WORKSHEET.splitlines()))
    expected[1][4], expected[1][7] = "20.00", "<p>a &lt; b</p>"
    assert filled(WORKSHEET) == expected
    translated = WORKSHEET.replace("Grade,Maximum Grade", "Bewertung,Bestwertung")
    translated = translated.replace("30.00", '"30,00"')
    assert filled(translated.replace("Participant", "Teilnehmer/in"))[1][4] == "20.00"
    for wrong, cause in [
        (WORKSHEET.replace("Participant 1", "Participant 5"), "numbers differ"),
        (WORKSHEET.replace("30.00", "Fail/Pass"), "scale"),
        ("name\nIda\n", "not a grading worksheet"),
    ]:
        with pytest.raises(GradkitError, match=cause):
            filled(wrong)
    export(room.book, "feedback", tmp_path / "out.zip")
    assert sorted(zipfile.ZipFile(tmp_path / "out.zip").namelist()) == [
        "Bo Reed_12_assignsubmission_file_feedback.html",
        "Ida Quill_11_assignsubmission_file_feedback.html",
    ]


def test_work_that_only_the_worksheet_calls_late_is_named(room, tmp_path):
    room.set_deadline()
    folder = {"source_id": "11", "source_name": "Ida_11_assignsubmission_file"}
    room.grade(handed_in("Ida", RIGHT, source="moodle", name="Ida", **folder))
    sheet = b"Identifier,Status,Grade,Maximum Grade\nParticipant 11,Submitted - 2 days late,,6.00\n"

    def told():
        return "\n".join(export(room.book, "moodle", tmp_path / "o", worksheet=("s.csv", sheet)))

    assert "late in Moodle, but marked as on time: Ida." in told()
    room.decide("Ida", "lateness", str(room.mark("Ida").work_id), 0)
    assert "late in Moodle" not in told()


def test_exports_for_a_class_that_hands_in_by_two_roads(room, tmp_path):
    room.set_deadline("best")
    folder = {"source": "moodle", "source_id": "11", "source_name": "Ida_11_assignsubmission_file"}
    for text, days in [(RIGHT.replace("-x", "x"), 0), (RIGHT, 5)]:
        room.grade(handed_in("Ida", text, name="Ida", submitted_at=DUE + timedelta(days), **folder))
    room.grade(handed_in("bo", RIGHT, submitted_at=DUE))
    sheet = (
        b"Identifier,Last modified (submission),Grade,Maximum Grade\n"
        b"Participant 11,2031-03-09 17:00,,6.00\n"
    )
    told = "\n".join(export(room.book, "moodle", tmp_path / "o", worksheet=("s.csv", sheet)))
    assert room.outcome("Ida") == 3
    assert "late in Moodle" not in told and "scores less" not in told
    told = "\n".join(export(room.book, "feedback", tmp_path / "f.zip"))
    assert "cannot match their pages: bo." in told


def test_moodles_worksheet_names_the_pages_of_those_who_handed_in_elsewhere(room, tmp_path):
    roster = [
        RosterEntry(k, n, f"{k}@example.org") for k, n in [("bo", ".Bo_7 Vale"), ("cy", "Cy")]
    ]
    people.import_roster(room.book, [*roster, RosterEntry("di", "Di Ash")], STAFF)
    room.grade(*(handed_in(key, RIGHT, source="upload") for key in ("bo", "cy", "di")))
    out = tmp_path / "f.zip"
    assert "as --worksheet" in "".join(export(room.book, "feedback", out))
    sheet = (
        b"Identifier,Full name,Email address,Group,Grade\nParticipant 21,Bo Vale,BO@example.org,,\n"
        b"Participant 22,Cy,cy@example.org,Heron,\nParticipant 23,Di Ash,di@example.org,,\n"
    )
    told = "".join(export(room.book, "feedback", out, worksheet=("s.csv", sheet)))
    assert "cannot match their pages: cy, di. The worksheet must give their email" in told
    with zipfile.ZipFile(out) as pages:
        bo = "Bo 7 Vale_21_assignsubmission_file_feedback.html"
        assert pages.namelist() == [bo, "cy.html", "di.html"]


def test_an_export_for_learners_names_those_who_could_still_hand_in(room, tmp_path):
    room.grade(handed_in("ann", RIGHT), handed_in("bo", RIGHT))
    room.decide("bo", "extension", "", DUE)
    told = "".join(export(room.book, "feedback", tmp_path / "f.zip"))
    assert "still hand in before their deadline: bo." in told
