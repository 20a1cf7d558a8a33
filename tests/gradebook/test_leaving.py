"""A learner leaves the class. Everyone here is invented."""

import csv
from contextlib import closing

import pytest
from openpyxl import load_workbook

from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import people
from tests.dashboard.support import Staff, link_of
from tests.gradebook.classroom import RIGHT, TOTALS, handed_in, write_class, write_zip


def test_a_leaver_keeps_their_marks_and_is_no_longer_expected(room, run):
    (room.root / "all.csv").write_text("id,name\nann,Ann Lee\nbo,Bo Vale\ngus,Gus Umber\n")
    (room.root / "later.csv").write_text("id,name\nann,Ann Lee\nbo,Bo Vale\n")
    assert "gus" not in run("gradebook roster all.csv")
    room.grade(handed_in("gus", RIGHT))
    link, gus = link_of(room.book, "gus"), people.find_learner(room.book, "gus")
    assert "does not list gus" in run("gradebook roster later.csv")

    with closing(Site(room.book, room.root, "http://localhost", jobs=1)) as site:
        staff = Staff(create_app(site))
        assert "Umber" in staff.text("/assignments/first/learners") and staff.text(link)
        staff.post(f"/people/{gus.id}/drop")
        assert staff.client.get(link).status_code == 403
        assert "gus" not in staff.post("/people/links").text
        write_class(room.root / "class", ann=TOTALS, bo=TOTALS)
        assert "gus" not in run("grade class --assignment second")
        assert "Umber" in staff.text("/assignments/first/learners")
        assert "Umber" not in staff.text("/assignments/second/learners")
        assert "Gus Umber" in staff.text(f"/assignments/second/learners/{gus.id}")
    assert room.outcome("gus") == 4
    assert "not on the roster" in run("gradebook drop gus", status=2)

    run("gradebook roster all.csv")
    assert "gus" in run("export csv --assignment second")
    run("gradebook drop gus")
    assert "gus" not in run("export csv --assignment second")


def test_a_worksheet_neither_brings_a_leaver_back_nor_renames_them(room, run):
    roster = "id,name,email,section\n71,Ann Lee,ann@x.test,A\n72,Gus Umber,gus@x.test,B\n"
    (room.root / "all.csv").write_text(roster)
    (room.root / "sheet.csv").write_text(
        "Identifier,Full name,Email address,Grade\n"
        "Participant 11,Ann Lee,ann@x.test,\nParticipant 12,Gus Umber,gus@x.test,\n"
    )
    write_zip(room.root / "m.zip", {"Gus Umber_12_assignsubmission_file/work.py": RIGHT})
    run("gradebook roster all.csv")
    run("gradebook drop 72")
    run("grade m.zip --assignment first --worksheet sheet.csv")
    gus = people.find_learner(room.book, "72")
    assert (gus.key, gus.on_roster, room.outcome("72")) == ("72", False, 4)

    (room.root / "again.csv").write_text("email,name\ngus@x.test,Gus Umber\n")
    run("gradebook roster again.csv")
    gus = people.find_learner(room.book, "72")
    assert (gus.key, gus.on_roster) == ("72", True)


@pytest.mark.parametrize("leavers", [["gus"], ["ann", "gus"]])
def test_a_leavers_marks_are_flagged_wherever_they_show(room, run, leavers):
    room.grade(handed_in("ann", RIGHT), handed_in("gus", RIGHT))
    assert "roster" not in run("export csv") + run("gradebook term") + run("gradebook marks")
    (room.root / "all.csv").write_text("id,name\nann,Ann Lee\ngus,Gus Umber\n")
    run("gradebook roster all.csv")
    for key in leavers:
        run(f"gradebook drop {key}")
    for command in ("csv", "xlsx", "feedback", "canvas --points 6"):
        assert f"not on the roster: {', '.join(leavers)}." in run(f"export {command}")
    assert f"not on the roster: {', '.join(leavers)}." in run("gradebook marks")
    assert "Gus Umber (not on the roster)" in run("gradebook term")
    with (room.root / "grades.csv").open(encoding="utf-8-sig") as file:
        ann, gus = ([row["roster"], row["term total"]] for row in csv.DictReader(file))
    assert (ann[0], gus) == (
        "not on the roster" * ("ann" in leavers),
        ["not on the roster", "66.67"],
    )
    *_, last = load_workbook(room.root / "grades.xlsx").active.values
    assert last[-2:] == ("not on the roster", 66.67)
    with closing(Site(room.book, room.root, "http://localhost", jobs=1)) as site:
        staff = Staff(create_app(site))
        for path in ("/term", "/assignments/first/learners"):
            assert staff.text(path).count("not on the roster") == len(leavers)
        for path in ("/term/2", "/assignments/first/learners/2"):
            assert "not on the roster" in staff.text(path).lower()
