from datetime import UTC, datetime

import pytest

from gradkit.course import find_course, open_course
from gradkit.support.errors import GradkitError
from gradkit.support.moments import time_zone


def edited(course, old, new):
    path = course.root / "course.yml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return open_course(course.root)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("points: 3", "points: three", r"plain number.*units\[0\].exercises\[0\].points"),
        ("points: 3", "points: 2,5", "line 10, `5` has no value.*like 2.5"),
        ("points: 3", "points: ", "`points` has no value"),
        ("points: 3", "points:3", "`points:3` has no value"),
        ("id: first", "id: first, due: 4 March 2031, 17:00", "`17:00` has no value.*in quotes"),
        ("points: 3", "points: '2,5'", "plain number, like 2.5"),
        ("id: first", "id: first, due: 31-03-04", "four digits"),
        ("id: first", "id: first, due: 2031-03-04 17:00-18:00", "is not a date"),
        ("points: 3", "points: -3", r">= 0.*units\[0\].exercises\[0\].points"),
        ("limits:", "late: {grace_minutes: 1 h}\nlimits:", "whole number.*`late.grace_minutes`"),
        ("id: first", "id: first, extra_credit: ja", "true or false"),
        ("limits:", "counts: a: b\nlimits:", "not valid YAML at line 2"),
        ("points: 3", "points: nan", r"units\[0\].exercises\[0\].points"),
        ("points: 3", "pionts: 3", r"key `pionts` is not known.*units\[0\].exercises\[0\]"),
        ("points: 3", "points: 3, points: 4", "Line 10 repeats the key `points`"),
        ("id: negate", "id: triple", "'triple' is used 2 times"),
        (
            "[unit1_scaling]",
            "[unit1_scalin]",
            r"Did you mean unit1_scaling.*assignments\[0\].units",
        ),
        (
            "id: first",
            "id: first, due: 03/04/2031",
            r"day first or month first.*assignments\[0\].due",
        ),
        ("id: first", "id: first, due: 4 March", "lacks its day, month or year"),
        ("id: first", "id: first, due: soon", "is not a date"),
        ("id: first", "id: first, due: 2031-03-04 17:00 IST", "'IST'.*ambiguous"),
        ("limits:", "timezone: Mars/Base\nlimits:", "not a time zone.*`timezone`"),
        ("limits:", "\tlimits:", "(?s)line 2.*a tab"),
        ("limits:", "deep: " + "[" * 200 + "\nlimits:", "nested more than"),
        ("limits:", "loop: &a [*a]\nlimits:", "refers to itself"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_the_key_and_the_cause(dummy_course, old, new, words):
    with pytest.raises(GradkitError, match=words):
        edited(dummy_course, old, new)


@pytest.mark.parametrize(
    "due",
    [
        "2031-03-14 17:00",
        "14 March 2031, 5pm",
        "14.03.2031 17:00",
        "2031-03-14T16:00:00Z",
        "2031-03-14 18:00 UTC+2",
    ],
)
def test_deadlines_as_people_type_them(dummy_course, due):
    edited(dummy_course, "limits:", "timezone: Europe/Zurich\nlimits:")
    course = edited(dummy_course, "id: first", f"id: first, due: '{due}'")
    assert course.assignment("first").due == datetime(2031, 3, 14, 16, tzinfo=UTC)


def test_a_date_alone_means_the_end_of_that_day(dummy_course):
    course = edited(dummy_course, "id: first", "id: first, due: 2031-03-04")
    assert course.assignment("first").due == datetime(2031, 3, 4, 23, 59, 59, tzinfo=UTC)


def test_the_nearest_course_else_the_bundled_one(dummy_course, tmp_path):
    assert find_course(dummy_course.root / "exercises").root == dummy_course.root
    bundled = find_course(tmp_path)
    assert "sigmoid_grad" in bundled.points
    assert bundled.state == tmp_path / ".gradkit"


def test_a_time_zone_in_any_letter_case():
    assert time_zone("europe/ZURICH").key == "Europe/Zurich"


def test_a_file_in_a_windows_code_page_is_named_as_such(dummy_course):
    path = dummy_course.root / "course.yml"
    path.write_bytes("# Zoë's course\n".encode("cp1252") + path.read_bytes())
    with pytest.raises(GradkitError, match="Save it as UTF-8"):
        open_course(dummy_course.root)
