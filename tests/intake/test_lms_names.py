"""Downloads in other languages, from teams and from Brightspace. Every name is invented."""

from datetime import UTC, datetime

import pytest

from gradkit.intake.times import read_times
from tests.intake.downloads import NEGATE, RIGHT, read, written


@pytest.fixture
def submissions(tmp_path, dummy_course):
    return lambda *names: read(written(tmp_path / "in", dict.fromkeys(names, RIGHT)), dummy_course)[
        1
    ]


@pytest.mark.parametrize(
    ("names", "users"),
    [
        (["team_1_4417_901_a.py", "team_2_4418_902_a.py"], ["4417", "4418"]),
        (["lab_12_4417_901_a.py", "heron_4418_902_a.py"], ["4418", "4417"]),
        (["lab_12_LATE_4417_901_a.py"], ["4417"]),
        (["quill_41_901_20310042_a.py", "reed_42_902_20310043_a.py"], ["41", "42"]),
        (["quill_41_901_2_a.py", "reed_42_902_a.py"], ["41", "42"]),
        (["quill_41_901_a.py", "वर्माइरा_42_902_a.py", "น้ำใส_43_903_a.py"], ["41", "42", "43"]),
    ],
)
def test_canvas_users(submissions, names, users):
    assert [each.learner for each in submissions(*names)] == users


def test_canvas_numbers_its_uploads(submissions):
    [only] = submissions("quill_41_1002_a.py", "quill_41_998_b.py")
    assert only.sequence == 1002


@pytest.mark.parametrize("word", ["poging", "Versuch", "尝试"])
def test_blackboard_in_any_language(submissions, word):
    found = submissions(*(f"Taak 3_{who}_{word}_2031-03-04-10-00-00_a.py" for who in ("al", "bo")))
    at = datetime(2031, 3, 4, 10)
    assert [(each.learner, each.submitted_at) for each in found] == [("al", at), ("bo", at)]


def test_dated_names_are_not_blackboards(submissions):
    found = submissions(*(f"{who}_hw_final_2031-03-04-10-00-00_a.py" for who in ("al", "bo")))
    assert [each.source for each in found] == ["folder"] * 2


@pytest.mark.parametrize("joint", [" - ", "/"])
def test_brightspace(download, joint):
    intake, (first, second, namesake) = download(
        {
            f"71-9 - Ida Quill - Mar 10, 2031 105 PM{joint}c - final.py": RIGHT,
            f"71-9 - Ida Quill - Mar 4, 2031 1205 AM{joint}a.py": RIGHT,
            f"71-9 - Ida Quill - Mar 4, 2031 1205 AM{joint}b.py": NEGATE,
            f"72-9 - Ida Quill - Apr 1, 2031 900 AM{joint}a.py": RIGHT,
            "index.html": b"<html>",
        }
    )
    assert (intake.source, intake.notes) == ("brightspace", [])
    assert (list(first.files), list(second.files)) == (["a.py", "b.py"], ["c - final.py"])
    assert first.learner == second.learner != namesake.learner
    assert (first.submitted_at.hour, second.submitted_at.hour) == (0, 13)


@pytest.mark.parametrize(
    "text",
    [
        "Tuesday, 4 March 2031, 5:05 PM",
        "Tuesday, March 4, 2031, 5:05\u202fp.m.",
        "Dienstag, 4. März 2031, 17:05",
        "mardi 4 mars 2031, 17:05",
        "martes, 4 de marzo de 2031, 17:05",
        "terça-feira, 4 mar. 2031, 17:05",
        "вторник, 4 марта 2031, 17:05",
        "2031年 03月 4日(火曜日) 17:05",
        "2031-03-04 17:05:00",
        "4 March, 2031 505 PM",
        "04 maart 2031 1705",
    ],
)
def test_times(text):
    assert read_times([text]) == {text: datetime(2031, 3, 4, 17, 5)}


@pytest.mark.parametrize(
    "text",
    [
        "-",
        "2031-03-04",
        "2031-03-04 12:05 AM EST",
        "4 mars 2031 5:05 em",
        "03/04/2031 17:05",
        "4 March 2031",
        "4 listopada 2031, 17:05",
        "4 Foo 2031 1705",
    ],
)
def test_a_time_that_could_be_another_is_none(text):
    assert read_times([text]) == {}


@pytest.mark.parametrize(
    "text",
    [
        "2031-03-04T17:05:00Z",
        "2031-03-04 17:05 UTC",
        "2031-03-04T18:05:00.250+01:00",
        "2031-03-04 09:05:00 -0800",
        "2031/03/04 10:35:00 PM GMT+5:30",
        "2031/03/05 12:05:00 AM GMT+7",
    ],
)
def test_a_stated_zone_counts(text):
    assert read_times([text]) == {text: datetime(2031, 3, 4, 17, 5, tzinfo=UTC)}


@pytest.mark.parametrize(
    ("text", "beside", "day"),
    [
        ("04/03/2031 17:05", ["14/03/2031 09:00"], (3, 4)),
        ("4/3/2031 5:05 PM", ["3/14/2031 9:00 AM"], (4, 3)),
        ("04.03.2031 17:05 Uhr", ["28.02.2031 09:00", "-"], (3, 4)),
        ("04/03/2031 17:05", ["03/03/2031 09:00"], None),
        ("04/03/2031 17:05", ["14/03/2031 09:00", "03/14/2031 09:00"], None),
        ("2031-04-03 17:05:00", ["14/03/2031 09:00"], None),  # a spreadsheet swapped the first
        ("2031-03-15 17:05:00", ["14/03/2031 09:00"], (3, 15)),
    ],
)
def test_a_column_shares_one_order_of_day_and_month(text, beside, day):
    assert read_times([text, *beside]).get(text) == (day and datetime(2031, *day, 17, 5))
