import html
import io
import re
import shutil
import zipfile

import pytest

from gradkit import exports
from gradkit.dashboard import tasks
from gradkit.gradebook import audit, people
from gradkit.gradebook.decisions import decide, decide_within
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.staff import StaffRole
from gradkit.grading import Options, grade
from gradkit.records.submission import Submission
from tests.dashboard.support import CUBES, STAFF, Staff, invited, settle, zipped

FIRST = "/assignments/first"


def mark(book, key):
    return mark_of(book, "first", people.find_learner(book, key).id)


def edit(staff, seen, item="", **typed):
    """Posts a form that was opened when `seen` was read."""
    fields = {"item": item, "counted": seen.work_id or "", "work": seen.work_id or "", "why": "why"}
    for kind, text in typed.items():
        decision = seen.decision(kind, item)
        was = "" if decision.value is None else decision.value
        fields |= {kind: text, f"{kind}_was": was, f"{kind}_version": decision.version}
    return staff.post(f"{FIRST}/learners/{seen.learner.id}", **fields)


def listed(staff, query):
    return re.findall(r'<th scope="row"><a [^>]+>(\w+)', staff.text(f"{FIRST}/learners?{query}"))


def test_the_overview_counts_and_ranks(staff):
    text = " ".join(re.sub(r"<[^>]+>", " ", staff.text("/")).split())
    assert "Handed in 5 of 6 Late 0 Missing 1 Could not grade 0" in text
    assert "1 It cubes triple Three times, 0:12 2 of 5" in text
    assert "triple 60% negate 40%" in text
    assert "Ann triple 1 of 2 right" in text
    assert f'"{FIRST}/written">Written answers wait' in staff.text("/")


def test_the_heat_map_searches_sorts_and_filters(staff):
    assert listed(staff, "") == ["Ann", "Bo", "Cy", "Di", "Eve", "Fay"]
    assert listed(staff, "search=+BO+") == ["Bo"]
    assert listed(staff, "section=A&reverse=1") == ["Bo", "Ann"]
    assert listed(staff, "sort=negate") == ["Cy", "Di", "Eve", "Ann", "Bo", "Fay"]
    assert listed(staff, "show=missing") == ["Fay"]


def test_a_learners_page_shows_the_change_since_the_last_attempt(staff, book):
    page = staff.text(f"{FIRST}/learners/{mark(book, 'ann').learner.id}?view=changes")
    assert '<span class="gd">-    return x * 2' in page
    assert '<span class="gi">+    return x ** 3' in page


def test_two_editors_do_not_overwrite_each_other(app, staff, book):
    seen = mark(book, "cy")
    assert edit(staff, seen, "negate", score="1").status_code == 302
    second = edit(Staff(app), seen, "negate", score="0.5", comment="Kept for copying")
    assert (second.status_code, "Kept for copying" in second.text) == (409, True)
    assert mark(book, "cy").score == 4
    assert edit(Staff(app), seen, "negate", score="", comment="Only this").status_code == 302
    assert mark(book, "cy").score == 4


def test_a_mark_for_an_attempt_that_no_longer_counts_is_refused(staff, book):
    seen = mark(book, "ann")
    edit(staff, seen, counts=seen.attempts[0].work.id)
    assert edit(staff, seen, "why_triple", score="2").status_code == 409


@pytest.mark.parametrize("score", ["nan", "1,5", "-1", "1.01"])
def test_a_bad_mark_is_refused(staff, book, score):
    assert edit(staff, mark(book, "cy"), "negate", score=score).status_code == 400
    assert mark(book, "cy").score == 3


def test_decisions_show_at_once_and_are_logged(staff, book):
    staff.post("/staff/1", name="The tutor")
    assert listed(staff, "show=excused&sort=negate") == []
    edit(staff, mark(book, "cy"), excused="yes", extension="2031-03-04T17:00")
    edit(staff, mark(book, "di"), lateness="2")
    assert listed(staff, "show=excused") == ["Cy"]
    assert listed(staff, "show=late") == ["Di"]
    assert "negate</code><svg" in staff.text(FIRST)
    assert 'title="2 of 4 passed"' in staff.text(FIRST)  # the excused are left out
    assert mark(book, "cy").due.isoformat() == "2031-03-04T17:00:00+00:00"
    assert {(e.kind, e.who) for e in audit.trail(book, limit=3)} == {
        (kind, "The tutor") for kind in ("excused", "extension", "lateness")
    }


def test_regrading_after_the_checks_change(staff, site, book):
    checks = book.course.root / "autograder/checks/unit1_scaling.py"
    checks.write_text(checks.read_text().replace("rng.normal(", "rng.choice([3**0.5, -3**0.5], "))
    before = {key: mark(book, key).points for key in ("ann", "bo")}
    staff.post(f"{FIRST}/learners/{mark(book, 'ann').learner.id}/regrade")
    settle(site)
    assert "Marks that moved: 1" in staff.text("/grading")
    assert mark(book, "ann").points > before["ann"]
    assert mark(book, "bo").points == before["bo"]


def test_a_roster_and_a_damaged_zip(staff, site, book):
    staff.post("/grading/roster", file=(io.BytesIO(b"id,name\ngus,Gus\n"), "class.csv"))
    assert "Gus" in listed(staff, "show=missing")
    staff.post("/grading/download", file=(io.BytesIO(b"no zip"), "../.work.zip"))
    settle(site)
    assert "work.zip cannot be read" in staff.text("/grading")
    assert tasks.waiting_downloads(book.course) == []


def test_a_download_left_by_the_last_server_is_graded(site, book):
    path = tasks.download_path(book.course, "first", "work.zip")
    path.parent.mkdir(parents=True)
    path.write_bytes(zipped({f"{key}/unit1_scaling.py": CUBES for key in ("fay", "gus")}))
    site.background.resume()
    settle(site)
    assert mark(book, "fay").state == "graded"


def test_every_export_can_be_downloaded(staff, site):
    worksheet = b"Identifier,Email,Grade,Maximum Grade\nParticipant 7,cy@example.org,,6.00\n"
    staff.post("/grading/roster", file=(io.BytesIO(b"id,email\ncy,cy@example.org"), "class.csv"))
    assert staff.post("/exports", format="moodle").status_code == 400
    for form in exports.FORMATS:
        sheet = (io.BytesIO(worksheet), "sheet.csv")
        told = {"points": "6"} if form == "canvas" else {"worksheet": sheet}
        staff.post("/exports", format=form, assignment="first", **told)
    settle(site)
    assert [run.lines for run in site.background.exports.runs if run.state != "done"] == []
    links = re.findall(r'href="(/exports/\w+)"', staff.text("/exports"))
    replies = [staff.client.get(link, buffered=True) for link in reversed(links)]
    files = dict(zip(exports.FORMATS, (reply.data for reply in replies), strict=True))
    assert b"cy@example.org,3.00" in files["moodle"]
    for form in ("xlsx", "feedback", *exports.PACKAGES):
        assert zipfile.ZipFile(io.BytesIO(files[form])).namelist()


def test_a_roster_given_for_an_export_is_signed_by_whoever_gave_it(app, site, book):
    sheet = b"Student,ID,SIS Login ID,Section,first (9)\nPoints Possible,,,,6\nCy,7,cy,,\n"
    colleague = invited(app, "Pat", role=StaffRole.INSTRUCTOR)
    given = {"assignment": "first", "worksheet": (io.BytesIO(sheet), "canvas.csv")}
    colleague.post("/exports", format="canvas", **given)
    settle(site)
    assert [each.who for each in audit.trail(book) if each.why == "given for an export"] == ["Pat"]


def test_a_regrade_that_finds_nothing_to_judge_says_what_still_waits(book):
    with book.writing() as db:
        too_high = mark(book, "cy").change("score", "", 99)._replace(is_extra_credit=True)
        decide_within(db, book.course, [too_high], STAFF._replace(why="from before"))
    [said] = tasks.regrade(book, Options(1), ["triple"], mark(book, "di").learner.id, STAFF)
    assert "above the points that are now possible: cy" in said


def test_a_change_made_elsewhere_shows_on_the_next_page(staff, book):
    assert listed(staff, "show=excused") == []
    decide(book, [mark(book, "di").change("excused", "", True)], STAFF._replace(why="ill"))
    assert listed(staff, "show=excused") == ["Di"]


def test_regrading_the_course_judges_what_was_left_out(staff, site, book):
    grade(book, [Submission("fay", {"a.py": CUBES.encode()})], Options(1), "first", ["triple"])
    assert mark(book, "fay").state == "pending"
    staff.post("/grading/regrade")
    settle(site)
    assert mark(book, "fay").state == "graded"


def test_warnings_name_pages_and_not_commands(staff, site):
    work = zipped({"gus/a.py": CUBES, "hal/a.py": CUBES})
    staff.post("/grading/download", file=(io.BytesIO(work), "work.zip"), assignment="first")
    staff.post("/exports", format="csv")
    settle(site)
    nobody = staff.post("/people/merge", duplicate="nobody", kept="ann").text
    for page, advice in (
        (
            staff.text("/grading"),
            "on no roster: gus, hal. If one of them has two records, join those under",
        ),
        (staff.text("/exports"), "Mark them under Written answers."),
        (nobody, "People and links lists them."),
    ):
        assert advice in page
        assert not re.search(r"<code>gradkit | --\w", page)


def test_the_browser_gives_every_warning_of_the_command_line(staff, site, book, gradkit, tmp_path):
    twin = shutil.copytree(book.course.root, tmp_path / "twin")
    work = zipped({"gus/a.py": CUBES, "ann/a.py": "def triple(:", "bo/a.py": "x = 1"})
    (twin / "work.zip").write_bytes(work)
    said = gradkit("grade", "work.zip", "--assignment", "first", cwd=twin).stdout
    warnings = re.findall(r"^- (.+?\.)(?: [^.]*`gradkit [^.]*\.)?$", said, re.MULTILINE)
    staff.post("/grading/download", file=(io.BytesIO(work), "work.zip"), assignment="first")
    settle(site)
    page = html.unescape(re.sub(r"</?code>", "`", staff.text("/grading")))
    assert len(warnings) >= 3
    assert [each for each in warnings if each not in page] == []


def test_what_someone_typed_is_never_reworded(staff):
    typed = "Run `gradkit regrade`, with --why"
    reply = staff.post("/people/merge", duplicate=typed, kept="ann")
    assert "Run <code>gradkit regrade</code>, with --why" in reply.text
