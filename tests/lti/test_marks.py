"""Marks going back to the LMS: none is lost, and none goes to the wrong person."""

import subprocess
import sys
import threading
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from flask import request

from gradkit.course import open_course
from gradkit.gradebook import Gradebook, people, publishing, schema
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.erasing import erase
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.personal_data import write_data
from gradkit.integrations.lti import client, scores, sync
from gradkit.integrations.lti.scores import State
from tests.dashboard.support import STAFF, wait_until

# Ann's written answer is unmarked, Fay handed in nothing, and Eve is not in the LMS.
TOTALS = {"bo": 4.5, "cy": 3, "di": 0, "eve": 6}
SENT = {"u2": (4.5, 6), "u3": (3, 6), "u4": (0, 6)}


def change(book, key, value, kind="score"):
    mark = mark_of(book, "first", people.find_learner(book, key).id)
    decide(book, [mark.change(kind, "", value)], STAFF._replace(why="agreed"))


def states(book):
    return {cell.mark.learner.key: cell.state for cell in scores.cells_of(book, "first")}


def on_scores(reply):
    return lambda: reply() if request.path.endswith("/scores") else None


@pytest.fixture
def marked(pair):
    for key, total in TOTALS.items():
        change(pair.book, key, total)
    return pair


@pytest.fixture
def published(marked):
    publishing.publish(marked.book, "first", True, STAFF)
    return marked


def test_publishing_in_the_browser_sends_final_marks_on_the_lms_scale(marked):
    marked.lms.columns["1"]["scoreMaximum"] = 100
    marked.site.syncing.start()
    wait_until(lambda: not marked.site.syncing.is_busy)
    assert marked.lms.received == []
    marked.owner.post("/assignments/first/publish", published="yes")
    wait_until(lambda: not marked.site.syncing.is_busy)
    assert marked.lms.marks() == {"u2": (75, 100), "u3": (50, 100), "u4": (0, 100)}
    found = states(marked.book)
    assert [found[key] for key in ("ann", "bo", "eve", "fay")] == [
        *(State.WAITS, State.CONFIRMED, State.UNTIED, State.MISSING)
    ]
    assert "Accepted in “Scaling”: 75/100" in marked.owner.text("/lms/marks/first")
    marked.sync()
    assert len(marked.lms.received) == 3


def test_no_mark_is_sent_while_its_learner_can_hand_in_and_a_sent_one_counts_as_seen(published):
    book, tomorrow = published.book, datetime.now(UTC) + timedelta(1)
    change(book, "cy", tomorrow, "extension")
    published.sync()
    assert (states(book)["cy"], set(published.lms.marks())) == (State.HELD_BACK, {"u2", "u4"})
    assert "held back while they can hand in" in published.owner.text("/lms/marks/first").lower()
    change(book, "cy", datetime.now(UTC), "extension")
    change(book, "bo", tomorrow, "extension")
    published.sync()
    assert published.lms.marks() == SENT
    assert "have had their results" in published.owner.text("/assignments/first/learners/2")


def test_the_command_line_sends_them_too(marked):
    def run(*words):
        command = [sys.executable, "-m", "gradkit", "gradebook", *words]
        return subprocess.check_output(command, cwd=marked.book.course.root, text=True)

    marked.lms.before = on_scores(lambda: ("", 503))
    said = run("publish", "first")
    assert "will be tried again: 3" in said and "answered 503" in said
    marked.lms.before = lambda: None
    assert "accepted and read back: 3" in run("send")
    assert marked.lms.marks() == SENT


def test_later_changes_follow_and_a_mark_that_no_longer_stands_is_taken_back(published):
    book, lms = published.book, published.lms
    published.sync()
    change(book, "ann", 5)
    change(book, "bo", None)  # it waits for its written answer again
    change(book, "cy", 3.5)
    change(book, "di", True, "excused")
    published.sync(at_once=False)
    assert lms.marks() == {"u1": (5, 6), "u3": (3.5, 6)}
    publishing.publish(book, "first", False, STAFF)
    published.sync(at_once=False)
    assert lms.marks() == {}


@pytest.mark.parametrize(
    "reply", [("", 500), ("", 429), ("", 401), ("", 302, {"Location": "/"}), "<p>Sign in</p>"]
)
def test_a_failure_is_tried_again_after_a_pause_and_a_restart(published, reply):
    published.lms.before = on_scores(lambda: reply)
    published.sync()
    assert states(published.book)["bo"] == State.FAILED
    published.lms.before = lambda: None
    published.sync(at_once=False)
    assert published.lms.marks() == {}
    earlier = scores.cells_of(published.book, "first")[1].sent.at - timedelta(minutes=1)
    with Gradebook(published.book.course) as reopened:
        with reopened.writing() as db:
            db.execute(schema.lms_scores.update(), {"sent_at": earlier})
        sync.sync(reopened, at_once=False)
    assert published.lms.marks() == SENT


def test_what_differs_in_the_lms_is_shown_and_replaced_only_when_staff_ask(published):
    lms = published.lms
    published.sync()
    lms.cells["1", "u2"], lms.cells["1", "u3"] = (1, 6), (50, 100)
    del lms.cells["1", "u4"]
    published.sync()
    found = states(published.book)
    assert [found[key] for key in ("bo", "cy", "di")] == [
        *(State.DIFFERS, State.CONFIRMED, State.DIFFERS)
    ]
    page = published.owner.text("/lms/marks/first")
    assert "now holds 1<" in page and "now holds no mark" in page
    assert len(lms.received) == 3
    published.owner.post("/lms/marks/first")
    published.sync()
    assert lms.marks() == SENT
    assert State.DIFFERS not in states(published.book).values()


def test_a_mark_that_is_acknowledged_but_not_kept_is_found_out(published):
    published.lms.before = on_scores(lambda: ("", 200) if b'"u2"' in request.data else None)
    published.sync(at_once=False)
    assert [states(published.book)[key] for key in ("bo", "cy")] == [State.DIFFERS, State.CONFIRMED]


@pytest.mark.parametrize("reply", [("", 503), {"error": "no"}])
def test_marks_that_cannot_be_read_back_are_only_called_accepted(published, reply):
    published.lms.before = lambda: reply if request.path.endswith("/results") else None
    published.sync()
    assert states(published.book)["bo"] == State.ACCEPTED
    assert "could not be read back" in published.owner.text("/lms")


def test_a_learner_who_returns_gets_back_the_mark_that_moodle_deleted(published):
    lms = published.lms
    published.sync()
    away = {user: lms.members.pop(user) for user in ("u2", "u3")}
    lms.cells = {cell: score for cell, score in lms.cells.items() if cell[1] not in away}
    published.sync()
    lms.members |= away
    published.launch("u2")
    published.sync(at_once=False)
    assert set(lms.marks()) == {"u2", "u4"}
    published.sync()
    assert lms.marks() == SENT


def test_a_column_worth_no_points_is_sent_marks_that_canvas_will_not_scale_to_zero(published):
    published.lms.columns["1"]["scoreMaximum"] = 0
    published.sync()
    assert published.lms.marks()["u2"] == (4.5, 0)


def test_a_new_late_penalty_is_sent_and_a_dashboard_with_old_settings_leaves_it(pair):
    mark = mark_of(pair.book, "first", people.find_learner(pair.book, "cy").id)
    late = mark.change("lateness", str(mark.work_id), datetime(2021, 3, 3, 12, tzinfo=UTC))
    decide(pair.book, [late], STAFF._replace(why="as the email shows"))
    publishing.publish(pair.book, "first", True, STAFF)
    pair.sync()
    assert pair.lms.marks()["u3"] == (3, 6)
    settings = pair.book.course.root / "course.yml"
    dated = settings.read_text().replace("{id: first,", "{id: first, due: 2021-03-01 17:00,")
    settings.write_text(f"{dated}\ntimezone: UTC\nlate: {{percent_per_day: 10}}\n")
    with Gradebook(open_course(settings.parent)) as newer:
        sync.sync(newer)
    pair.site.syncing.ask()
    pair.site.syncing.start()
    wait_until(lambda: not pair.site.syncing.is_busy)
    assert pair.lms.marks()["u3"] == (2.4, 6)
    assert "until you restart the dashboard" in pair.owner.text("/lms")


def test_a_sender_that_is_killed_before_it_hears_back_leaves_no_hidden_mark(published):
    lms, command = published.lms, [sys.executable, "-m", "gradkit", "gradebook", "send"]
    lms.after = lambda: sender.kill()
    with subprocess.Popen(command, cwd=published.book.course.root) as sender:
        sender.wait(120)
    lms.after = lambda: None
    assert lms.marks() == {"u2": (4.5, 6)}
    publishing.publish(published.book, "first", False, STAFF)
    published.sync(at_once=False)
    assert lms.marks() == {}
    publishing.publish(published.book, "first", True, STAFF)
    published.sync(at_once=False)
    assert lms.marks() == SENT


def test_one_refusal_holds_up_nobody_else(published):
    published.lms.before = on_scores(lambda: ("No", 422) if b'"u2"' in request.data else None)
    published.sync()
    assert set(published.lms.marks()) == {"u3", "u4"}
    assert "answered 422" in published.owner.text("/lms/marks/first")


def test_a_mark_that_was_taken_by_a_platform_that_then_hung_is_put_right(published, monkeypatch):
    book, lms, over = published.book, published.lms, threading.Event()
    published.sync()
    change(book, "bo", 1)
    with monkeypatch.context() as patch:
        patch.setattr(client, "WAIT_SECONDS", 1.5)
        lms.after = lambda: over.wait(60) and None
        published.sync(at_once=False)
        over.set()
    assert lms.marks()["u2"] == (1, 6)
    assert "did not answer" in published.owner.text("/lms/marks/first")
    change(book, "bo", 4.5)  # the last mark that the LMS was heard to accept
    published.sync(at_once=False)
    assert lms.marks() == SENT


def test_a_change_during_a_round_is_not_overtaken(published):
    def withdraw():
        published.lms.after = lambda: None
        change(published.book, "di", True, "excused")

    published.lms.after = withdraw
    published.sync()
    assert [score["userId"] for score in published.lms.received] == ["u2", "u3"]


def test_untying_takes_the_mark_back_from_the_wrong_person(published):
    published.sync()
    published.owner.post("/lms/untie", learner="bo")
    published.sync()
    assert set(published.lms.marks()) == {"u3", "u4"}
    published.owner.post("/lms/tie", user="u2", learner="eve")
    published.sync()
    assert published.lms.marks()["u2"] == (6, 6)


def test_nothing_is_sent_for_the_dropped_or_for_one_learner_with_two_users(published):
    book = published.book
    people.merge(book, *(people.find_learner(book, key) for key in ("fay", "cy")), STAFF)
    del published.lms.members["u4"]
    published.sync()
    assert published.lms.marks() == {"u2": (4.5, 6)}
    assert [states(book)[key] for key in ("cy", "di")] == [State.TWO_USERS, State.DROPPED]


def test_marks_follow_columns_that_are_added_changed_and_deleted(published):
    lms = published.lms
    published.add_link()
    published.sync()
    assert lms.marks("1") == lms.marks("2") == SENT
    lms.links["2"] = {"assignment": "second"}
    published.launch("u2", "2")
    del lms.columns["1"]
    published.sync()
    assert lms.marks("2") == {}
    assert states(published.book)["bo"] == State.NO_COLUMN


def test_a_learners_export_and_erasure_cover_the_lms(published, tmp_path):
    book, bo = published.book, people.find_learner(published.book, "bo")
    published.sync()
    write_data(book, bo, tmp_path / "bo.zip", STAFF)
    data = zipfile.ZipFile(tmp_path / "bo.zip").read("data.json")
    assert b'"given": 4.5' in data and b'"u2"' in data and b'"u3"' not in data
    erase(book, bo, STAFF)
    with book.reading() as db:
        assert {row.user_id for row in db.execute(schema.lms_scores.select())} == {"u3", "u4"}
        assert not db.execute(schema.lms_users.select().filter_by(id="u2")).all()
    published.sync()  # the LMS still lists them
    assert (states(book)["bo"], published.lms.marks()) == (State.MISSING, SENT)
