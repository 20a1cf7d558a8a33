"""Term policy, on a course of five like units. Its learners are invented."""

import csv
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from gradkit.course import open_course
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import publishing
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.lateness import Lateness
from gradkit.gradebook.mark_record import Wait
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.term import class_totals
from gradkit.grading.uploads import cost_of
from gradkit.kit.selection import require_deadline_passed
from gradkit.support.errors import GradkitError
from tests.conftest import ROOT
from tests.dashboard.support import Staff, invited, link_of
from tests.gradebook.classroom import STAFF, Classroom, handed_in

MANUAL = (ROOT / "docs/term.md").read_text("utf-8")
CHECKS = """from gradkit.authoring import Exercise, call
{0}_checks = Exercise("{0}")
{0}_checks.idea("numbers")(lambda rng: call(rng.normal(size=3)))
"""


@pytest.fixture
def room(dummy_course):
    root, units = dummy_course.root, []
    for n in range(1, 6):
        names = f"a{n}", f"b{n}"
        units.append(f"{{id: unit{n}, title: U, exercises: [{{id: a{n}}}, {{id: b{n}}}]}}")
        code = "".join(f"def {name}(x):\n    return 2 * x\n" for name in names)
        (root / f"solutions/unit{n}.py").write_text(code)
        (root / f"autograder/checks/unit{n}.py").write_text("".join(map(CHECKS.format, names)))
    policy = re.search(r"(?s)```yaml\n(.*?)```", MANUAL)[1]
    (root / "course.yml").write_text(f"title: Term\n{policy}units: [{', '.join(units)}]\n")
    classroom = Classroom(open_course(root))
    yield classroom
    classroom.book.close()


def hand_in(room, learner, name, percent=100, days=0, **about):
    assignment = room.book.course.assignment(name)
    n = assignment.units[0][-1]
    code = "".join(f"def {f}{n}(x):\n    return 2 * x\n" for f in "ab"[: percent // 50])
    at = (assignment.due or datetime(2021, 1, 1, tzinfo=UTC)) + timedelta(days, -60)
    room.grade(handed_in(learner, code, **(about or {"submitted_at": at})), assignment=name)


def set_on(room, learner, name, kind, value, item=""):
    decide(room.book, [room.mark(learner, name).change(kind, item, value)], STAFF)


def totals(room):
    return {each.learner.key: each.final for each in class_totals(room.book)}


def test_a_half_is_rounded_up(room):
    room.edit("course.yml", "weight: 4", "weight: 3")
    for name, percent in {"hw1": 50, "hw2": 100, "hw3": 100, "hw4": 100, "bonus": 50}.items():
        hand_in(room, "ann", name, percent)
    assert totals(room) == {"ann": 103.13}  # 100 + 0.5 * 50 / 8 is 103.125


def test_the_manuals_example(room, run):
    table = re.findall(r"(?m)^\| (ann|bo|cy) \| (.*) \| ([\d.]+) \|$", MANUAL)
    assert len(table) == 3
    for key, cells, _ in table:
        row = dict(zip(("hw1", "hw2", "hw3", "bonus"), cells.split(" | "), strict=True))
        for name, cell in row.items():
            if numbers := re.findall(r"\d+", cell):
                hand_in(room, key, name, *map(int, numbers))
        for name in (name for name, cell in row.items() if cell == "excused"):
            run(f"gradebook excuse {key} {name} --why ill")
    run("export csv")
    with (room.root / "grades.csv").open(encoding="utf-8-sig") as file:
        exported = {row["learner"]: row["term total"] for row in csv.DictReader(file)}
    assert exported == {key: total for key, _, total in table}
    assert re.search(r"ann +93.33% +100% +90% +50% \(dropped\)", run("gradebook term"))

    run("gradebook extra-time ann 2 --why agreed")
    assert (totals(room)["ann"], room.mark("ann", "hw1").slip_days_spent) == (100, 0)
    run("gradebook extra-time ann --undo --why mistaken")
    assert totals(room)["ann"] == 93.33
    run("gradebook extra-time ann,bo 1 --why agreed")
    assert [room.mark(key, "hw1").due.day for key in ("ann", "bo", "cy")] == [2, 2, 1]
    assert "whole number" in run("gradebook extra-time ann 1.5 --why x", status=2)


def test_a_total_waits_for_an_overdue_assignment_that_nobody_has_been_graded_on(room):
    hand_in(room, "ann", "hw1")
    [total] = class_totals(room.book)
    assert (total.percent, total.final) == (100, "pending")
    for name in ("hw2", "hw3"):
        publishing.publish(room.book, name, True, STAFF)
    assert totals(room) == {"ann": 33.33}


def test_slip_days_wait_for_earlier_lateness_and_are_never_wasted(room):
    hand_in(room, "ann", "hw1", source="canvas", source_id="7", marked_late=True)
    hand_in(room, "ann", "hw2", days=2)
    assert room.mark("ann", "hw2").waiting_for == (Wait.SLIP_DAYS,)
    first = str(room.mark("ann", "hw1").work_id)
    for days, spent, score in [(3, 3, 1.6), (2, 2, 1.8), (13, 0, 2)]:
        set_on(room, "ann", "hw1", "lateness", days, first)
        assert room.mark("ann", "hw1").slip_days_spent == spent
        assert class_marks(room.book, "hw2")[0].score == room.outcome("ann", "hw2") == score
    room.edit("course.yml", "weight: 2,", "late: {percent_per_day: 25, slip_days: 1},")
    assert room.outcome("ann", "hw2") == 1.5


def test_a_learner_is_asked_before_an_upload_takes_slip_days(room):
    hand_in(room, "ann", "hw1", 50)
    cost = cost_of(room.mark("ann", "hw1"), Lateness(True, 2, 20))
    assert "it takes 2 of your slip days, and has no penalty" in str(cost)


def test_solutions_wait_for_slip_days_and_extra_time(room):
    hand_in(room, "ann", "hw1")
    course, day = room.book.course, datetime(2021, 3, 5, tzinfo=UTC)
    with pytest.raises(GradkitError, match="slip days"):
        require_deadline_passed(course, "unit1", day - timedelta(1), False)
    require_deadline_passed(course, "unit1", day, False)
    set_on(room, "ann", "hw2", "extra time", 1)
    with pytest.raises(GradkitError, match="for ann"):
        require_deadline_passed(course, "unit1", day, False)


def test_a_learner_sees_only_published_marks_in_their_total(room):
    for name, percent in [("hw1", 50), ("hw2", 50), ("hw3", 100)]:
        hand_in(room, "ann", name, percent)
    link = link_of(room.book, "ann")
    with closing(Site(room.book, room.root, "http://localhost", jobs=1)) as site:
        staff = Staff(app := create_app(site))

        def shown():
            return re.search(r'id="term-total">([^<]*)', app.test_client().get(link).text)[1]

        assert "%" not in shown()
        publishing.publish(room.book, "hw1", True, STAFF)
        assert shown() == "50%"
        assert "87.5%" in staff.text("/term")
        assert "87.5%" not in invited(app, "Tam", ["Z"]).text("/term")
        assert staff.post("/term/1/extra-time", days="3", why="agreed").status_code == 302
        assert room.mark("ann", "hw3").due.day == 18
        assert staff.post("/term/1/extra-time", days="4", why="stale").status_code == 409


@pytest.mark.parametrize(("name", "is_shown"), [("hw1", False), ("hw2", True)])
def test_slip_days_do_not_tell_which_unpublished_attempt_is_best(room, name, is_shown):
    room.edit("course.yml", "id: hw1, ", "id: hw1, counts: best, ")
    hand_in(room, "ann", name, days=1)
    link = link_of(room.book, "ann")
    with closing(Site(room.book, room.root, "http://localhost", jobs=1)) as site:
        assert ("Slip days left" in create_app(site).test_client().get(link).text) == is_shown
