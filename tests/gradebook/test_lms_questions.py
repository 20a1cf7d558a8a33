"""Each doubt about an LMS's download, from the question to the mark. The people are invented."""

import pytest

from gradkit.cli import main
from tests.gradebook.classroom import CUBES, RIGHT, write_zip
from tests.gradebook.test_attribution import GROUPS, packed

WORKSHEET = """Identifier,Full name,Email address,Group,Maximum grade,Last modified (submission)
Participant 1,Ida Quill,ida,Heron,6.00,"Friday, 6 March 2020, 4:05 PM"
Participant 2,Al Reed,al,Wren,6.00,"Tuesday, 3 March 2020, 9:00 AM"
Participant 3,Bo Vale,bo,Heron,6.00,"Friday, 6 March 2020, 4:05 PM"
"""
TEAMS = {"Heron_2_assignsubmission_file/a.py": RIGHT, "Wren_3_assignsubmission_file/a.py": CUBES}


@pytest.fixture
def run(room, monkeypatch, capsys):
    monkeypatch.chdir(room.root)

    def command(line, **files):
        """`files` gives each zip's members, or each CSV file's text."""
        for name, held in files.items():
            if isinstance(held, str):
                (room.root / f"{name}.csv").write_text(held)
            else:
                write_zip(room.root / f"{name}.zip", held)
        assert main(line.split()) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return command


def outcomes(room):
    return {key: room.outcome(key) for key in room.learners()}


def test_one_worksheet_gives_teams_and_times(room, run):
    room.set_deadline()
    room.edit("course.yml", "2031", "2020")
    assert "When were these handed in?" in run("grade work.zip", work=TEAMS)
    assert outcomes(room) == {"Heron": "pending", "Wren": "pending"}
    run("gradebook settle 1 --worksheet sheet.csv", sheet=WORKSHEET)
    assert outcomes(room) == {"ida": 3.2, "bo": 3.2, "al": 1}


def test_an_extension_in_moodle_is_not_penalised_unasked(room, run):
    room.set_deadline()
    room.edit("course.yml", "2031", "2020")
    sheet = WORKSHEET.replace("Group", "Status").replace("ida,Heron", "ida,Extension granted until")
    work = {"Ida Quill_1_assignsubmission_file/a.py": RIGHT}
    assert "extension to ida" in run("grade work.zip --worksheet sheet.csv", work=work, sheet=sheet)
    assert room.outcome("ida") == "pending"
    run("gradebook extend ida first 2020-03-07 --why Moodle")
    run("gradebook settle 1 --worksheet sheet.csv")
    assert room.outcome("ida") == 4


def test_a_folder_gets_its_times_from_a_list(room, run):
    room.set_deadline()
    room.edit("course.yml", "2031", "2020")
    times = "id,Submitted at\nida,2020-03-05 09:00\nal,2020-03-04 17:10\n"
    work = {"ida/a.py": RIGHT, "al/a.py": RIGHT}
    run("grade work.zip --worksheet times.csv", work=work, times=times)
    assert outcomes(room) == {"ida": 3.6, "al": 4}


def test_a_time_that_is_not_clear_is_named_and_a_zone_counts(room, run):
    room.set_deadline()
    room.edit("course.yml", "2031", "2020")
    times = "id,Submitted at\nida,05/03/2020 09:00\nal,2020-03-04 12:00 -0800\n"
    work = {"ida/a.py": RIGHT, "al/a.py": RIGHT}
    told = run("grade work.zip --worksheet times.csv", work=work, times=times)
    assert "taken for ida. In '05/03/2020 09:00'" in " ".join(told.split())
    assert outcomes(room) == {"ida": "pending", "al": 3.6}


def test_a_team_that_staff_marked_as_one_is_not_split_silently(room, run):
    run("grade work.zip", work=TEAMS)
    room.decide("Heron", "score", "triple", 1)
    assert "marked by staff as one" in run("gradebook roster sheet.csv", sheet=WORKSHEET)
    assert (room.outcome("ida"), room.outcome("al")) == ("pending", 1)
    run("gradebook settle 1 --learner members")
    assert room.outcome("ida") == 4


def test_canvas_groups_that_come_later(room, run):
    run("grade work.zip", work={"team_1_43_901_a.py": RIGHT, "team_2_42_902_a.py": CUBES})
    run("gradebook roster groups.csv", groups=GROUPS)
    assert outcomes(room) == {"ida": 4, "bo": 4, "al": 1}


def test_an_older_canvas_download_stays_older(room, run):
    run("grade work.zip", work={"quillida_41_1002_a.py": RIGHT})
    run("grade work.zip", work={"quillida_41_998_a.py": CUBES})
    assert outcomes(room) == {"41": 4}


def test_a_zip_replaces_nobodys_attempt_unasked(room, run):
    run("grade work.zip", work={"ann.zip": packed("ann", RIGHT)})
    assert "bob (ann)" in run("grade work.zip", work={"bob.zip": packed("ann", CUBES)})
    assert room.outcome("ann") == 4
    run("gradebook settle 2 --learner zip")
    assert outcomes(room) == {"ann": 4, "bob": 1}


def test_a_roster_after_moodle_keeps_staffs_decisions(room, run):
    run("grade work.zip", work={"Ida Quill_7_assignsubmission_file/a.py": RIGHT})
    room.decide("Ida Quill", "score", "triple", 1)
    assert "matched by" in run("gradebook roster all.csv", all="id,name\niq,Ida Quill\n")
    assert outcomes(room) == {"iq": 2}


def test_brightspace_uploads_add_up_and_its_id_is_asked_about_once(room, run):
    run("gradebook roster all.csv", all="id,name\niq,Ida Quill\nal,Al Reed\n")
    triple, negate = RIGHT.split("\n\n")
    name = "71-9 - Ida Quill - Mar 4, 2020 {} PM - {}.py".format
    run("grade work.zip --learner names", work={name(105, "a"): triple, name(205, "b"): negate})
    assert outcomes(room) == {"iq": 4, "al": "missing"}
    run("grade work.zip", work={name(305, "a"): CUBES})
    assert outcomes(room) == {"iq": 1, "al": "missing"}
