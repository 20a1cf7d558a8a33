"""The marking queue, rubrics and regrade requests. The people are invented."""

import html
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from gradkit.exports.common import comments_on
from gradkit.gradebook import audit, marking_queue, people, publishing, regrade_requests
from gradkit.gradebook import staff as team
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.rubric_marks import Choice
from gradkit.gradebook.rubrics import Rubric
from gradkit.grading import Options, grade
from gradkit.intake.roster import RosterEntry
from gradkit.records.submission import Submission
from tests.dashboard.support import RIGHT, STAFF, answer, invited, link_of, serving
from tests.dashboard.test_attachments import picture
from tests.dashboard.test_staff import FIRST, mark

QUESTION = "why_triple"
QUEUE = f"{FIRST}/written/{QUESTION}"


@pytest.fixture
def rubric(book):
    made = Rubric(book, "first", QUESTION)
    for text, points in [("Names the factor", 1), ("Explains it", 1.5), ("A slip", -0.5)]:
        made.add(text, points, STAFF)
    return made


def hand_in(book, attachments=None, **texts):
    work = [
        Submission(
            key,
            {"unit1_scaling.py": (RIGHT + answer(text)).encode()},
            attachments=(attachments or {}).get(key, {}),
        )
        for key, text in texts.items()
    ]
    grade(book, work, Options(1), "first")


def scores(book, *keys):
    return [mark(book, key).cell(QUESTION).score for key in keys]


def page_of(book, key):
    return f"{QUEUE}/{mark(book, key).learner.id}"


def opened(marker, address):
    """A function that sends that page's form as it was shown, with some fields filled in."""
    page = marker.text(address)
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))
    shown = {name: html.unescape(value) for name, value in hidden.items() if name != "once"}
    return lambda *ticks, **typed: marker.post(
        address, **shown | {f"tick_{each}": each for each in ticks} | typed
    )


def next_for(marker, query=""):
    return marker.client.get(QUEUE + query).location


def test_each_marker_gets_a_different_answer_in_one_order(app, book, monkeypatch):
    markers = [invited(app, name) for name in "PQRS"]
    given = [next_for(each) for each in markers]
    assert sorted(given[:3]) == [page_of(book, key) for key in ("ann", "bo", "eve")]
    assert "being marked by P, Q, R." in markers[3].text(given[3])
    assert [next_for(each) for each in markers] == given
    assert "P has this answer open" in markers[3].text(given[0])

    team.revoke(book, team.all_staff(book)[0], STAFF)
    monkeypatch.setattr(marking_queue, "CLAIM_LASTS", timedelta(0))
    assert next_for(markers[3]) == next_for(markers[2]) == given[0]


def test_the_order_is_not_the_rosters_and_newcomers_do_not_disturb_it(book):
    def order():
        answers = marking_queue.answers_to(book, class_marks(book, "first"), QUESTION)
        return [key for each in answers if (key := each.marks[0].learner.key).startswith("n")]

    hand_in(book, **{f"n{n:02}": f"Reason {n}." for n in range(12)})
    before = order()
    hand_in(book, fay="Another reason.")
    assert order() == before != sorted(before)


def test_an_answer_that_was_finished_meanwhile_is_not_handed_out(book):
    stale = marking_queue.answers_to(book, class_marks(book, "first"), QUESTION)
    decide(book, [stale[0].marks[0].change("score", QUESTION, 1)], STAFF)
    assert marking_queue.claim_first(book, team.owner(book), "first", QUESTION, stale) is stale[1]


def test_a_section_can_be_marked_by_itself(staff, book):
    address = next_for(staff, "?section=B")
    assert address == f"{page_of(book, 'eve')}?section=B"
    assert opened(staff, address)(score="1").location == f"{FIRST}/written?section=B"
    assert scores(book, "eve", "ann") == [1, None]


def test_the_second_of_two_marks_is_refused(app, staff, book):
    mine, theirs, idle = (opened(m, page_of(book, "bo")) for m in (staff, invited(app, "T"), staff))
    theirs(score="2")
    assert (mine(score="1").status_code, idle().status_code) == (409, 302)
    assert scores(book, "bo") == [2]


def test_identical_answers_are_marked_once_unless_their_files_differ(app, staff, book, rubric):
    people.import_roster(book, [RosterEntry("gus", section="B")], STAFF)
    tables = {"fay": {"t.csv": b"1,2"}, "gus": {"t.csv": b"3,4"}}
    hand_in(book, tables, **dict.fromkeys(["cy", "di", "fay", "gus"], "It scales."))
    opened(staff, page_of(book, "cy"))(1, comment="Say why.")
    assert scores(book, "bo", "cy", "di", "fay", "gus") == [1, 1, 1, None, None]
    said = ["why_triple: Names the factor (+1)", "why_triple: Say why."]
    assert comments_on(mark(book, "bo")) == said

    decide(book, [mark(book, "di").change("score", QUESTION, 0.25)], STAFF)
    opened(staff, page_of(book, "cy"))(2)
    assert scores(book, "bo", "cy", "di") == [1.5, 1.5, 0.25]
    opened(invited(app, "Tess", ["B"]), page_of(book, "cy"))(2, 3)
    assert scores(book, "bo", "cy") == [1.5, 1]

    hand_in(book, eve="It scales.")
    assert re.search(r'name="tick_2"[^>]* checked', staff.text(page_of(book, "eve")))


def test_changing_an_item_changes_every_mark_that_used_it(staff, book, rubric):
    for key, ticks, typed in [("ann", [1, 2], ""), ("bo", [1], "0,25"), ("eve", [], "1")]:
        opened(staff, page_of(book, key))(*ticks, score=typed)
    assert scores(book, "ann", "bo", "eve") == [2, 1.25, 1]
    hand_in(book, bo="A new text.")  # so that the marked one is put aside
    edit = {"text": "Names it", "points": "0.25", "item_version": 1}
    staff.post(f"{QUEUE}/rubric/1", **edit)
    assert staff.post(f"{QUEUE}/rubric/1", **edit | {"points": "2"}).status_code == 409
    bo = mark(book, "bo")
    decide(book, [bo.change("withdrawn", str(bo.work_id), True)], STAFF._replace(why="Unwanted"))
    assert scores(book, "ann", "bo", "eve") == [1.75, 0.5, 1]
    assert "2 → 1.75" in staff.text("/audit")

    stale = opened(staff, page_of(book, "eve"))
    staff.post(f"{QUEUE}/rubric/1", remove="yes", item_version=2)
    assert stale(1).status_code == 400
    assert scores(book, "ann", "bo", "eve") == [1.5, None, 1]


def test_a_typed_mark_leaves_the_rubric(book, rubric):
    for value in (Choice(frozenset([1])), 1):
        decide(book, [mark(book, "bo").change("score", QUESTION, value)], STAFF)
    rubric.change(rubric.items()[0]._replace(points=2), STAFF)
    assert (scores(book, "bo"), comments_on(mark(book, "bo"))) == ([1], [])


@pytest.mark.parametrize(("text", "points"), [("", "1"), ("x" * 301, "1"), ("a", "20"), ("a", "x")])
def test_a_bad_item_is_refused(staff, book, text, points):
    assert staff.post(f"{QUEUE}/rubric", text=text, points=points).status_code == 400
    assert Rubric(book, "first", QUESTION).items() == []


def test_marking_by_keyboard_without_a_rubric(page, book):
    answers = marking_queue.answers_to(book, class_marks(book, "first"), QUESTION)
    order = [each.marks[0].learner for each in answers]
    with serving(book.course) as (_, address, sign_in):
        page.goto(sign_in)
        page.goto(f"{address}{FIRST}/written?names=shown")
        page.get_by_role("link", name="Mark", exact=True).click()
        for keys, place in [("j", 1), ("k", 0), ("2\n", 1), ("0.5\n", 2)]:
            page.wait_for_load_state()
            expect(page.get_by_label("Mark, out of 2")).to_be_focused()
            page.keyboard.type(keys)
            expect(page.locator("#answer h3")).to_have_text(order[place].name)
    assert scores(book, *(each.key for each in order)) == [2, 0.5, None]


def test_marking_by_keyboard_with_files_in_place_and_no_names(page, book, rubric):
    files = {"fay_1.png": picture("PNG"), "fay_2.pdf": picture("PDF"), "fay.txt": b"My notes"}
    hand_in(book, {"fay": files}, fay="See my scan.")
    with serving(book.course) as (_, address, sign_in):
        page.goto(sign_in)
        page.goto(address + page_of(book, "fay"))
        expect(page.locator("img.picture")).to_have_js_property("naturalWidth", 30)
        expect(page.locator("#answer")).to_contain_text("My notes")
        framed = page.request.get(address + page.locator("iframe").get_attribute("src"))
        assert framed.headers["content-security-policy"].endswith("frame-ancestors 'self'")
        assert "fay" not in (page.content() + str(framed.headers)).lower()
        page.keyboard.type("1231m-0.25")
        expect(page.locator("#total")).to_have_text("0.75")
        page.keyboard.press("Escape")
        page.keyboard.type("c12 words")
        page.keyboard.press("Control+Enter")
        page.get_by_role("link", name="last one (given 0.75)").click()
        page.get_by_role("link", name="Show names").click()
        expect(page.locator("#answer h3")).to_have_text("Fay")
        expect(page.locator(".unsaved")).to_have_count(0)
    assert comments_on(mark(book, "fay")) == [
        "why_triple: Explains it (+1.5); A slip (-0.5); other points (-0.25)",
        "why_triple: 12 words",
    ]


def test_a_regrade_request_from_asking_to_the_reply(app, staff, book):
    page, client = f"{link_of(book, 'cy')}/assignments/first", app.test_client()

    def ask(item="negate", text="It is nearly right."):
        return client.post(f"{page}/requests", data={"item": item, "text": text}).status_code

    assert ask() == 400
    publishing.publish(book, "first", True, STAFF)
    assert [ask(text=" "), ask(text="x" * 4001), ask("tripled_totals")] == [400] * 3
    assert [ask(), ask()] == [303, 400]
    assert "It is nearly right." in staff.text("/requests")
    mine, theirs = opened(staff, "/requests/2"), opened(invited(app, "Tess", ["B"]), "/requests/2")
    assert theirs(reply="Granted", score="9").status_code == 400
    assert "waiting for staff" in client.get(page).text
    assert theirs(reply="Half is fair.", score="0.5").location == "/requests"
    assert mine(reply="No.").status_code == 409
    assert re.search(r'(?s)id="mark">3.5 .*Half is fair', client.get(page).text)
    assert [each.who for each in audit.trail(book, limit=2)] == ["Tess", "Tess"]

    for number in (3, 4):
        assert ask() == 303
        opened(staff, f"/requests/{number}")(reply="It stands.")
    assert (ask(), mark(book, "cy").score) == (400, 3.5)
    publishing.publish(book, "first", False, STAFF)
    assert "Half is fair" not in client.get(page).text


def test_a_merge_keeps_a_request(book):
    ann, fay = (people.find_learner(book, key) for key in ("ann", "fay"))
    people.merge(book, ann, fay, STAFF)
    assert [each.learner_id for each in regrade_requests.queue(book, ["B"])] == [fay.id]
