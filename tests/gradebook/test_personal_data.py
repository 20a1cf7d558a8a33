"""Exporting and erasing all about one learner. Everyone here is invented."""

import io
import json
import zipfile
from contextlib import closing

import pytest

from gradkit import grading
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import people, regrade_requests, work
from gradkit.gradebook.erasing import erase
from gradkit.intake.roster import RosterEntry
from gradkit.support.errors import GradkitError
from tests.dashboard.support import Staff, link_of
from tests.gradebook.classroom import (
    CUBES,
    IN_TURN,
    RIGHT,
    STAFF,
    TOTALS,
    WRITTEN,
    handed_in,
    write_zip,
)

ROSTER = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
Zelda Quorn,7770001,s8880001,zquorn,A,Heron,1,
Bo Vale,43,s43,bo,A,Heron,1,
Al Reed,42,s42,al,A,Wren,2,
"""
HERS = (b"Quorn", b"quorn", b"7770001", b"8880001", b"ONLY-HERS")


@pytest.fixture
def busy(room, run, tmp_path):
    """She has a team's hand-in, work of her own, an undone import and a history."""
    (roster := tmp_path / "groups.csv").write_text(ROSTER)
    run(f"gradebook roster {roster}")
    team = {"heron_43_901_a.py": RIGHT + "# TEAM-WORK\n", "wren_42_902_a.py": CUBES}
    run(f"grade {write_zip(tmp_path / 'team.zip', team)} --assignment first")
    prints = RIGHT.replace("return -x", "raise ValueError('ONLY-' + 'HERS')")
    room.grade(handed_in("zquorn", prints + "# ONLY-HERS undone\n"), assignment="first")
    run("gradebook undo 2")
    own = handed_in("zquorn", prints + WRITTEN + "# ONLY-HERS\n", attachments={"a.txt": HERS[-1]})
    room.grade(own, handed_in("al", RIGHT), assignment="first")
    run("gradebook mark zquorn why_triple 1 --why ONLY-HERS")
    run("gradebook extra-time zquorn 2 --why ONLY-HERS")
    run("gradebook comment bo first 'Good work with Zelda Quorn.' --why 'As zquorn said'")
    run(f"gradebook files {room.mark('zquorn').work_id}")
    run("export canvas --assignment first --points 6")
    regrade_requests.ask(room.book, room.mark("zquorn"), "triple", "ONLY-HERS")
    return room


def traces(room):
    files = [path for path in room.book.course.state.rglob("*") if path.is_file()]
    return {word for path in files for word in HERS if word in path.read_bytes()}


def test_the_export_has_all_of_hers_and_nothing_of_others(busy, run):
    run("gradebook data zquorn hers.zip")
    with zipfile.ZipFile(busy.root / "hers.zip") as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    data = json.loads(files["data.json"])
    assert (data["learner"]["name"], data["marks"][0]["score"]) == ("Zelda Quorn", 4)
    assert data["regrade_requests"][0]["text"] == "ONLY-HERS"
    assert {each["kind"] for each in data["history"]} >= {"score", "extra time"}
    assert files[f"hand-in-{busy.mark('zquorn').work_id}/files/a.txt"] == b"ONLY-HERS"
    whole = b"".join(files.values())
    assert b"TEAM-WORK" in whole and b"Vale" not in whole and b"x**3" not in whole
    assert "exists already" in run("gradebook data zquorn hers.zip", status=2)


def test_erasing_leaves_no_byte_of_hers_and_all_of_her_team_mates(busy, run, tmp_path):
    def others():
        marks = [busy.mark(key) for key in ("bo", "al")]
        return [(m.score, work.submission_of(busy.book, m.work_id)) for m in marks]

    before = others()
    assert b"TEAM-WORK" in b"".join(before[0][1].files.values())
    assert "--yes" in run("gradebook erase zquorn", status=2)
    assert traces(busy) == set(HERS)
    run("gradebook erase zquorn --yes --why 'Zelda Quorn asked'")
    assert traces(busy) == set()
    assert busy.mark("bo").decision("comment").value == "Good work with [erased]."

    (tmp_path / "groups.csv").write_text(ROSTER.replace(ROSTER.splitlines()[1] + "\n", ""))
    run(f"gradebook roster {tmp_path / 'groups.csv'}")
    grading.regrade(busy.book, IN_TURN)
    assert (others(), len(busy.learners())) == (before, 2)
    assert "undo the import" in run("gradebook settle 1 --assignment second", status=2)
    run("gradebook backup after.db")
    run("gradebook undo 1")
    assert busy.outcome("bo") == "missing"


def test_an_open_question_about_her_download_comes_first(room):
    assert room.grade(handed_in("zquorn", RIGHT, TOTALS)).questions
    with pytest.raises(GradkitError, match="Answer or undo it first"):
        erase(room.book, people.find_learner(room.book, "zquorn"), STAFF)
    assert room.learners() == ["zquorn"]


def test_in_the_browser(busy):
    her, link = people.find_learner(busy.book, "zquorn"), link_of(busy.book, "zquorn")
    with closing(Site(busy.book, busy.root, "http://localhost", jobs=1)) as site:
        staff = Staff(create_app(site))
        assert "Quorn" in staff.text("/term") + staff.text("/assignments/first/learners")
        assert zipfile.is_zipfile(io.BytesIO(staff.post(f"/term/{her.id}/data").data))
        assert staff.post(f"/term/{her.id}/erase", key="bo").status_code == 400
        assert staff.post(f"/term/{her.id}/erase", key=her.key).status_code == 302
        for page in ("/term", "/assignments/first/learners", "/audit", "/requests", "/people"):
            assert "Quorn" not in staff.text(page)
        assert staff.client.get(link).status_code == 403
        assert traces(busy) == set()


@pytest.mark.parametrize("listed", ["van Quorn, Zelda", "Zelda van Quorn"])
def test_a_name_is_erased_in_either_order_unless_a_namesake_has_it(room, listed):
    names = {"zq": listed, "al1": "Lee, Ann", "al2": "Ann Lee"}
    people.import_roster(room.book, [RosterEntry(*each) for each in names.items()], STAFF)
    room.decide("al2", "comment", "", "Ask Zelda van\nQuorn, or VAN QUORN, Zelda, or Lee, Ann.")
    for key in ("zq", "al1"):
        erase(room.book, people.find_learner(room.book, key), STAFF)
    assert room.mark("al2").decision("comment").value == "Ask [erased], or [erased], or Lee, Ann."
