"""Whose a hand-in is: by an id, or by one question. Every person here is invented."""

import json
import random
import re
from datetime import UTC, datetime

import pytest

from gradkit.gradebook import people
from gradkit.gradebook.attribution import attribute
from gradkit.intake import open_intake
from gradkit.intake.roster import read_roster
from gradkit.records.questions import Answers
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import CUBES, RIGHT, STAFF, write_zip
from tests.intake.downloads import zipped

HEADINGS = "Identifier,Full name,Email address,Group,Grade,Maximum grade,Last modified (submission)"
TEAMS = f"""{HEADINGS}
Participant 1,Ida Quill,ida@x.org,Heron,,6.00,"Tuesday, 4 March 2031, 5:05 PM"
Participant 2,Al Reed,al@x.org,Wren_2,,6.00,-
Participant 3,Bo Vale,bo@x.org,Heron,,6.00,"Tuesday, 4 March 2031, 5:05 PM"
"""
GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
Ida Quill,41,s1,ida,A,Team_1,7,
Al Reed,42,s2,al,A,Team_2,8,
Bo Vale,43,s3,bo,A,Team_1,7,
"""


def moodle(*folders):
    return {f"{folder}_assignsubmission_file/a.py": RIGHT for folder in folders}


def packed(learner, code=RIGHT):
    manifest = json.dumps({"assignment": "first", "learner": learner})
    return zipped({"gradkit-submission.json": manifest, "a.py": code})


def enrol(room, text):
    return people.import_roster(room.book, read_roster("list.csv", text.encode()), STAFF)


@pytest.fixture
def whose(room, tmp_path):
    """The keys of each hand-in's learners, or "?" while it waits."""

    def ask(files, learner="", sheet="", assignment="first"):
        with open_intake(write_zip(tmp_path / "in.zip", files), room.book.course) as intake:
            hand_ins = list(intake)
        answers = Answers({"learner": learner}, ("sheet.csv", sheet.encode()) if sheet else None)
        with room.book.writing() as db:
            ask.found = attribute(db, room.book.course, hand_ins, assignment, answers)
        keys = {each.id: each.key for each in people.everyone(room.book)}
        assert len(ask.found.questions) <= 1
        waiting = {at for question in ask.found.questions for at in question.about}
        return [
            "?" if at in waiting else " ".join(sorted(keys[each.learner_id] for each in shares))
            for at, shares in enumerate(ask.found.shares)
        ]

    return ask


@pytest.mark.parametrize("route", ["with the download", "before", "after"])
def test_a_moodle_team_reaches_its_members_and_not_the_participant_of_its_number(
    room, whose, route
):
    download = moodle("Heron_2", "Wren 2_3")
    if route == "after":
        assert whose(download) == ["Heron", "Wren 2"]
    if route != "with the download":
        enrol(room, TEAMS)
    found = whose(download, sheet=TEAMS * (route == "with the download"))
    assert found == ["bo@x.org ida@x.org", "al@x.org"]


def test_teams_are_not_carried_to_another_assignment_unasked(room, whose):
    whose(moodle("Heron_2"), sheet=TEAMS)
    assert whose(moodle("Heron_2"), assignment="second") == ["?"]
    assert "only for first" in whose.found.questions[0].text
    assert whose(moodle("Heron_2"), "same", assignment="second") == ["bo@x.org ida@x.org"]
    changed = TEAMS.replace("Participant ", "Participant 1").replace("bo@x.org,Heron", "bo@x.org,X")
    assert whose(moodle("Heron_2"), sheet=changed, assignment="second") == ["ida@x.org"]


def test_canvas_teams(room, whose):
    download = {"team_1_43_901_a.py": RIGHT, "team_2_42_902_a.py": RIGHT}
    enrol(room, 'Student,ID,SIS Login ID,Section\n"Vale, Bo",43,bo,A\n"Reed, Al",42,al,A\n')
    assert whose(download) == ["bo", "al"] and "may be teams" in whose.found.questions[0].text
    assert whose(download, "alone") == ["bo", "al"] and not whose.found.questions
    assert whose(download, sheet=GROUPS) == ["bo ida", "al"]
    assert whose({"valebo_43_903_a.py": RIGHT}, assignment="second") == ["bo"]


def test_the_worksheet_gives_the_times(whose):
    whose(moodle("Heron_2", "Wren 2_3"), sheet=TEAMS)
    times = [[each.submission.submitted_at for each in shares] for shares in whose.found.shares]
    assert times == [[datetime(2031, 3, 4, 17, 5, tzinfo=UTC)] * 2, [None]]
    with pytest.raises(GradkitError, match="lists nobody from this download"):
        whose(moodle("Eve Ash_77"), sheet=TEAMS)


@pytest.mark.parametrize("folder", ["Al Reed_2", "Participant_2", "Wren-Al Reed_2"])
def test_a_participant_is_found_by_number_and_name(whose, folder):
    assert whose(moodle(folder), sheet=TEAMS.replace("Group", "Other")) == ["al@x.org"]


@pytest.mark.parametrize(
    "download", [moodle("Ida Quill_20"), {"20-5 - Ida Quill - Mar 4, 2031 105 PM - a.py": RIGHT}]
)
@pytest.mark.parametrize(("answer", "owner"), [("names", "iq"), ("new", "Ida Quill"), ("al", "al")])
def test_a_unique_name_is_matched_unless_staff_say_otherwise(room, whose, download, answer, owner):
    enrol(room, 'id,name\niq,"Quill, Ida"\nal,Al Reed\n')
    assert whose(download, answer) == [owner]
    assert "matched by" not in "".join(whose.found.notes)


def test_a_roster_that_comes_later_joins_a_unique_name_and_says_so(room, whose):
    assert whose(moodle("Ida Quill_20")) == ["Ida Quill"]
    enrol(room, "id,name\niq,Ida Quill\n")
    assert whose(moodle("Ida Quill_20")) == ["iq"] == room.learners()
    assert "Ida Quill" in whose.found.notes[0]


def test_namesakes_must_each_be_named(room, whose):
    enrol(room, "id,name\nal1,Ann Lee\nal2,Ann Lee\nbo,Bo Vale\n")
    download = moodle("Ann Lee_7", "Ann Lee_8", "Bo Vale_9")
    assert whose(download, "names") == ["?", "?", "bo"]
    assert whose(download, "Ann Lee 7=al2, ann lee 8=al1") == ["al2", "al1", "bo"]
    for slip, cause in [
        ("Ann Lee 7=al3", "no learner"),
        ("Cy=al1", "not the name"),
        ("x", "NAME="),
    ]:
        with pytest.raises(GradkitError, match=cause):
            whose(download, slip)


def test_a_zip_that_names_someone_else(whose):
    download = {"bob.zip": packed("ann"), "first-cy (2).zip": packed("cy")}
    assert whose(download) == ["?", "cy"]
    assert whose(download, "zip") == ["bob", "cy"]
    assert whose(download, "inside") == ["ann", "cy"]
    assert whose({"Homework 1 final.zip": packed("di")}) == ["di"]
    assert whose({"homework bob.zip": packed("di")}) == ["?"]


def test_zips_that_name_nobody_never_merge(whose):
    one, other = ({"first-submission.zip": packed("", code)} for code in (RIGHT, CUBES))
    assert whose(one) == whose(other) == ["?"]
    assert whose(one, "zip") != whose(other, "zip")
    assert whose(one, "ann") == ["ann"]


@pytest.mark.parametrize("source", ["moodle", "canvas"])
@pytest.mark.parametrize("seed", range(4))
def test_teams_whose_numbers_collide_with_peoples(whose, source, seed):
    chance = random.Random(seed)
    teams = ["Team 1", "Team_2", "Équipe 3", "टीम चार", "lab-5", "Ida Quill"]
    team_of = {number: chance.choice(teams) for number in range(1, 16)}
    members = {team: [n for n in team_of if team_of[n] == team] for team in team_of.values()}
    if source == "moodle":
        rows = [f"Participant {n},Al Reed,u{n},{team},,6,-" for n, team in team_of.items()]
        sheet, numbers = "\n".join([HEADINGS, *rows]), chance.sample(range(1, 16), len(members))
        folders = (f"{t.replace('_', ' ')}_{n}" for t, n in zip(members, numbers, strict=True))
        download = moodle(*folders)
    else:
        rows = [f"Al Reed,{n},s{n},u{n},A,{team},," for n, team in team_of.items()]
        sheet = "\n".join([GROUPS.partition("\n")[0], *rows])
        download = {
            f"{re.sub('[ -]', '', team).lower()}_{chance.choice(theirs)}_{900 + at}_a.py": RIGHT
            for at, (team, theirs) in enumerate(members.items())
        }
    by_file = sorted(zip(download, members.values(), strict=True))
    expected = [" ".join(sorted(f"u{n}" for n in theirs)) for _, theirs in by_file]
    assert whose(download, sheet=sheet) == expected
