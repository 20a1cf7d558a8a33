"""What the pages about a whole class claim, and what a learner's page shows staff."""

import html
import re

import pytest
from msgspec.structs import replace

from gradkit.dashboard import tasks
from gradkit.exports.common import comments_on
from gradkit.gradebook import people, publishing, results
from gradkit.gradebook.decisions import decide
from gradkit.grading import Options, grade
from gradkit.intake.roster import RosterEntry
from gradkit.records import Hold, Place
from gradkit.records.submission import Submission
from tests.dashboard.support import CUBES, ODD, ORIGINAL, RIGHT, STAFF
from tests.dashboard.test_staff import FIRST, edit, listed, mark


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def hand_in(book, **texts):
    work = [Submission(key, {"unit1_scaling.py": text.encode()}) for key, text in texts.items()]
    grade(book, work, Options(1), "first")


def rewrite(book, key, exercise, **fields):
    """Changes a stored result, as another judge might have left it."""
    work_id = mark(book, key).work_id
    result = results.result_of(book, work_id, [exercise])
    result.exercises = [replace(result.exercises[0], **fields)]
    results.save(book, {work_id: result})


def other_groups(staff):
    return re.findall(
        r'href="([^"]+/unexplained/\w+/[\w-]+)"', staff.text(f"{FIRST}/mistakes/unexplained")
    )


def test_a_groups_comment_follows_the_mistake_and_can_be_edited_and_taken_back(staff, book):
    def comments():
        return [comments_on(mark(book, key)) for key in ("cy", "di", "eve")]

    decide(book, [mark(book, "cy").change("comment", "negate", "Earlier.")], STAFF)
    group = other_groups(staff)[0]
    staff.post(group, comment="Sign.")
    assert comments() == [["negate: Earlier.", "negate: Sign."], ["negate: Sign."], []]
    assert staff.post(group, comment="By someone who saw none").status_code == 409
    staff.post(group, comment="Mind it.", comment_was="Sign.")
    hand_in(book, di=RIGHT, eve=ODD)
    assert comments() == [["negate: Earlier.", "negate: Mind it."], [], ["negate: Mind it."]]
    hand_in(book, cy=RIGHT, eve=RIGHT)
    assert "Mind it. negate Shown to nobody now" in words(staff.text(f"{FIRST}/mistakes"))
    staff.post(group, comment_was="Mind it.")
    hand_in(book, cy=ODD + "# again")
    assert comments() == [["negate: Earlier."], [], []]
    assert "Comments to groups" not in staff.text(f"{FIRST}/mistakes")


def test_a_wrong_answer_of_unknown_behaviour_stands_alone(staff, book):
    for key in ("cy", "di"):
        rewrite(book, key, "negate", behaviour="", status="timeout", ideas=[], message="Too slow.")
    assert words(staff.text(f"{FIRST}/mistakes/unexplained")).count("Too slow.") == 2
    assert all("An example" in staff.text(group) for group in other_groups(staff))


def test_who_is_stuck_respects_overrides_and_keeps_its_order(staff, book):
    edit(staff, mark(book, "ann"), "triple", score="0")
    edit(staff, mark(book, "bo"), "triple", score="3")
    edit(staff, mark(book, "di"), "triple", score="0")
    edit(staff, mark(book, "di"), score="6")
    page = staff.text(FIRST)
    stuck = words(page).partition("Who is stuck")[2].partition("Spread")[0]
    assert stuck.startswith(" All 4 Di triple negate 0 of 2 right Ann triple 1 of 2 right Cy")
    link = re.search(r'href="[^"?]+\?([^"]+)">All 4', page)[1]
    assert listed(staff, html.unescape(link)) == ["Di", "Ann", "Cy", "Eve"]


def test_the_overview_says_when_checks_have_changed(staff, site, book):
    assert "checks have changed" not in staff.text(FIRST)
    checks = book.course.root / "autograder/checks/unit1_scaling.py"
    text = checks.read_text()
    checks.write_text(text + "\nbroken(")
    assert "checks cannot be read" in staff.text(FIRST)
    checks.write_text(text.replace("rng.normal(size=3)", "rng.normal(size=4)"))
    assert "changed since 5 learners were graded on triple" in words(staff.text(FIRST))
    hand_in(book, ann=CUBES)
    assert "changed since 4 learners" in words(staff.text(FIRST))
    (book.course.root / "course.yml").write_text("title: Another")
    assert "course.yml has changed" in words(staff.text(FIRST))


def test_a_similar_pair_stays_listed_after_they_hand_in_again(staff, book):
    hand_in(book, ann=RIGHT, bo=RIGHT)
    page = words(staff.text(f"{FIRST}/similar"))
    assert "Ann and Bo" in page and "no longer counts" in page
    tasks.compare(book, Options(), "first")
    assert "No pair stands out" in staff.text(f"{FIRST}/similar")


def test_a_large_group_with_the_same_code_is_listed_by_name(staff, book):
    copied = RIGHT + ORIGINAL + ORIGINAL.replace("max", "-")
    hand_in(book, cy=copied, di=copied, eve=copied, fay=copied)
    tasks.compare(book, Options(), "first")
    page = staff.text(f"{FIRST}/similar")
    assert "4 of 6 submissions have the same code" in words(page)
    assert listed(staff, re.search(r"crowd=\d+", page)[0]) == ["Cy", "Di", "Eve", "Fay"]


def test_search_needs_no_accents_and_namesakes_show_their_ids(staff, book):
    names = {"z1": "Zoë Łącki", "z2": "Lacki, Zoe", "s": "Søren Weiß"}
    people.import_roster(book, [RosterEntry(key, name) for key, name in names.items()], STAFF)
    assert listed(staff, "search=soren+weiss") == ["Søren"]
    page = words(staff.text(f"{FIRST}/learners?search=zoé+lacki"))
    assert "Zoë Łącki z1" in page and "Lacki, Zoe z2" in page
    assert "Søren Weiß s " not in words(staff.text(f"{FIRST}/learners"))


def test_the_audit_trail_is_in_words(staff, book):
    cy = mark(book, "cy")
    edit(staff, cy, excused="yes", extension="2031-03-04T17:00", lateness="2")
    edit(staff, cy, "negate", score="1")
    edit(staff, mark(book, "cy"), "negate", score="")
    publishing.publish(book, "first", False, STAFF)
    page = words(staff.text("/audit"))
    for sentence in (
        "Cy, first Excused them",
        "Extended deadline: 04 Mar 2031, 17:00 UTC",
        f"Lateness of attempt {cy.work_id}: 2 days late",
        "Mark for negate: 1 was taken back",
        "Hid the marks",
        "Imported a roster of 6 learners",
    ):
        assert sentence in page
    assert not re.search(r"True|False|None|T17:00", page)


@pytest.mark.parametrize("view", ["results", "code"])
def test_places_are_marked_in_the_code(staff, book, view):
    code = "SCALE = 2\n\ndef helper(x):\n    return x * SCALE\n\n" + RIGHT.replace(
        "x * 3", "helper(x)"
    )
    hand_in(book, fay=code)
    places = [Place("unit1_scaling.py", None, line) for line in (4, 1, 99)]
    rewrite(book, "fay", "triple", places=places)
    page = staff.text(f"{FIRST}/learners/{mark(book, 'fay').learner.id}?view={view}")
    marked = re.findall(r'<mark [^>]*data-n="(\d+)">(.*?)</mark>', page, re.DOTALL)
    assert {line: words(text) for line, text in marked} == {
        "4": "return x * SCALE",
        "1": "SCALE = 2",
    }


def test_a_mark_that_waits_shows_its_reason_and_its_file(staff, book):
    hold = Hold("outside_code", "unit1_scaling.py")
    rewrite(book, "cy", "negate", status="could_not_grade", score=None, hold=hold, message="Why.")
    address = f"{FIRST}/learners/{mark(book, 'cy').learner.id}"
    note = re.search(r'<p class="note hold">.*?</p>', staff.text(address), re.DOTALL)[0]
    assert "negate waits for staff. Why." in words(note)
    assert staff.text(html.unescape(re.search(r'"([^"]+/file\?[^"]+)"', note)[1])) == ODD
    edit(staff, mark(book, "cy"), "negate", score="1")
    assert "waits for staff" not in staff.text(address)


def test_a_course_that_declares_its_metrics_gets_those_columns(staff, book):
    for key, error in (("ann", 0.25), ("bo", 0.125), ("cy", 0.5)):
        rewrite(book, key, "triple", metrics={"error": error, "steps": 7})
    rewrite(book, "di", "triple", metrics={"error": 0.0}, status="timeout")
    assert "Error triple Steps 1 Cy 0.5 7" in words(staff.text(f"{FIRST}/leaderboard"))
    checks = book.course.root / "autograder/checks/unit1_scaling.py"
    declaration = 'triple.leaderboard = [Metric("error", "error rate", "lowest", percent=True)]'
    checks.write_text(
        f"{checks.read_text()}\nfrom gradkit.authoring import Metric\n{declaration}\n"
    )
    staff.text(FIRST)
    rewrite(book, "cy", "triple", metrics={"error": 0.75})
    page = words(staff.text(f"{FIRST}/leaderboard"))
    assert page.endswith("Error rate 1 Bo 12.50% 2 Ann 25.00% 3 Cy 75.00%")


TRIAL = """
from gradkit.trial import Verdict

def judge(session):
    value = float(session.call("negate", 1.0, cpu_seconds=5).value)
    return Verdict(float(value == -1), f"It reached {value}.", {"reached": value})
"""


def test_timed_exercises_are_among_the_other_mistakes(staff, book):
    checks = book.course.root / "autograder/checks"
    (checks / "public").mkdir()
    (checks / "public/race.py").write_text(TRIAL)
    unit = checks / "unit1_scaling.py"
    timed = 'negate = Exercise("negate", trial=judge, timed=True)'
    unit.write_text(f"{unit.read_text()}\nfrom public.race import judge\n{timed}\n")
    codes = {"ann": "-x", "bo": "-x", "cy": "x", "di": "2 * x", "eve": "x / 0"}
    hand_in(book, **{key: RIGHT.replace("-x", code) for key, code in codes.items()})
    page = words(staff.text(f"{FIRST}/mistakes/unexplained"))
    assert re.search(r"1 It reached 1.0. negate 2 of 5 2 .*ZeroDivisionError.* 1 of 5$", page)


def test_unrelated_crashes_of_one_type_are_not_one_group(staff, book):
    before = len(other_groups(staff))
    crashes = {"gus": "x.size[0]", "hal": "x.size[0]", "ida": "len(x, 2)", "jo": "x + 'a' * 0.5"}
    hand_in(book, **{key: RIGHT.replace("-x", code) for key, code in crashes.items()})
    assert len(other_groups(staff)) == before + 3
