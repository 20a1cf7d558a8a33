"""One term, as its instructor runs it. The people are invented; the figures are worked on paper."""

import csv
import re
from datetime import UTC, datetime, timedelta

import pytest
import requests

from gradkit.course import open_course
from gradkit.exports import export
from gradkit.gradebook import Gradebook, people
from gradkit.grading import grade
from gradkit.intake.roster import RosterEntry
from tests.dashboard.support import STAFF, Staff
from tests.dashboard.test_marking import opened
from tests.gradebook.classroom import CUBES, IN_TURN, RIGHT, TOTALS, WRITTEN, handed_in

QUEUE = "/assignments/first/written/why_triple"
POLICY = """late: {{percent_per_day: 10, slip_days: 2}}
term: {{drop_lowest: 1}}
assignments:
  - {{id: first, title: Scaling, units: [unit1_scaling], due: {:%Y-%m-%d %H:%M}}}
  - {{id: second, title: Totals, units: [unit2_totals], weight: 3, due: {:%Y-%m-%d %H:%M}}}
  - {{id: third, title: Again, units: [unit2_totals], weight: 2, due: {:%Y-%m-%d %H:%M}}}
  - {{id: bonus, title: Bonus, units: [unit2_totals], weight: 0.5, extra_credit: true}}
"""


def ago(days):
    return datetime.now(UTC) - timedelta(days)


@pytest.fixture
def book(dummy_course):
    path, policy = dummy_course.root / "course.yml", POLICY.format(ago(10), ago(5), ago(4))
    path.write_text(re.sub(r"(?s)assignments:.*?\n(?=units:)", policy, path.read_text()))
    work = {
        "first": [
            ("ann", RIGHT + WRITTEN, 7.5),
            ("bo", CUBES + WRITTEN, 11),
            ("cy", RIGHT, 11),
            ("di", CUBES, 11),
        ],
        "second": [("ann", TOTALS, 6), ("bo", TOTALS, 1.5), ("cy", TOTALS, 6)],
        "third": [("bo", TOTALS, 6)],
        "bonus": [("ann", TOTALS, 3)],
    }
    with Gradebook(open_course(dummy_course.root)) as made:
        keys = ("ann", "bo", "cy", "di")
        roster = [RosterEntry(key, key.title(), section="AB"[key > "bo"]) for key in keys]
        people.import_roster(made, roster, STAFF)
        for name, sent in work.items():
            hand_ins = [handed_in(key, text, submitted_at=ago(days)) for key, text, days in sent]
            grade(made, hand_ins, IN_TURN, name)
        yield made


def test_a_term_from_the_first_mark_to_the_totals(pair, tmp_path):
    owner, app = pair.owner, pair.owner.client.application

    def own_total(user):
        return re.search(r'id="term-total">([\d.]+)%', pair.launch(user).text)[1]

    invitation = owner.post("/staff", name="Tess", rights="some", sections="A").text
    tess = Staff(app, re.search(r"token=([\w-]+)", invitation)[1])
    assert tess.client.get("/term/3").status_code == 404
    for learner, days in [(2, 2), (3, 7)]:
        owner.post(f"/term/{learner}/extra-time", days=days, why="Agreed")
    assert "so far" in owner.text("/term/1")

    owner.post(f"{QUEUE}/rubric", text="Complete", points="2")
    opened(tess, f"{QUEUE}/1")(1)  # Bo's answer is the same
    owner.post(f"{QUEUE}/rubric/1", text="Complete", points="1.5", item_version=1)
    pair.lms.columns["1"]["scoreMaximum"] = 60
    for name in ("first", "second", "third", "bonus"):
        owner.post(f"/assignments/{name}/publish", published="yes")
    pair.sync()
    # Slip days pay for two of Ann's three late days: 5.5 points, less 10%.
    assert pair.lms.marks() == {"u1": (49.5, 60), "u2": (25, 60), "u3": (40, 60), "u4": (10, 60)}
    assert own_total("u1") == "108.13"  # (82.5 + 3 * 100 + 0.5 * 100) / 4: third is dropped
    assert own_total("u3") == "66.67"  # extra time holds back her second
    assert "Slip days left: 0" in pair.launch("u2").text  # they pay for what extra time leaves

    page = pair.launch("u2", "1").url
    requests.post(f"{page}/requests", {"item": "triple", "text": "It was close."}, timeout=30)
    opened(tess, "/requests/1")(reply="Granted.", score="2")
    del pair.lms.members["u4"]
    pair.sync()
    assert pair.lms.marks()["u2"] == (45, 60) and "Granted." in pair.launch("u2", "1").text
    assert "Tess" in owner.text("/audit?learner=2")

    export(pair.book, "csv", tmp_path / "term.csv")
    with (tmp_path / "term.csv").open(encoding="utf-8-sig") as file:
        totals = {r["learner"]: (r["term total"], r["roster"]) for r in csv.DictReader(file)}
    assert totals == {
        "ann": ("108.13", ""),
        "bo": ("100", ""),
        "cy": ("100", ""),
        "di": ("5.56", "not on the roster"),  # (16.67 + 2 * 0) / 3, without the heavier zero
        "fay": ("0", ""),
    }
    assert owner.post("/term/4/data").mimetype == "application/zip"
    owner.post("/term/4/erase", key="di")
    assert "not on the roster" not in owner.text("/term")
