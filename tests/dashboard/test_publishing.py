"""Nobody reads published results and then hands in for credit, unless staff allow it."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest

from gradkit import exports, grading
from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook import imports, people
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.publishing import publication_for
from gradkit.grading import judge_queued
from gradkit.records.questions import Answers
from tests.dashboard.support import Staff, link_of, zipped
from tests.gradebook.classroom import CUBES, IN_TURN, RIGHT, STAFF, TOTALS, Classroom, handed_in

DAY = timedelta(1)
CHOSEN = "came after staff chose an attempt"
WAITS = "came after they saw their results"


class Term:
    """Ann has handed in work that earns 1 point. The right answer earns 4."""

    def __init__(self, room, stack, due_in, late):
        self.room, self.now = room, datetime.now(UTC)
        if due_in is not None:
            due = f"{self.now + due_in:%Y-%m-%d %H:%M}"
            room.edit("course.yml", "title: Scaling, ", f"title: Scaling, due: {due}, ")
        room.edit("course.yml", "assignments:", f"late: {{{late}}}\nassignments:")
        room.grade(handed_in("ann", CUBES, submitted_at=self.now - 9 * DAY))
        room.decide("ann", "comment", "triple", "Multiply by three")
        site = stack.enter_context(closing(Site(room.book, room.root, "http://localhost", jobs=1)))
        site.background.grade_uploads = lambda: None
        self.staff, self.link = Staff(create_app(site)), link_of(room.book, "ann")
        self.client = self.staff.client.application.test_client()

    def publish(self, published="yes", **more):
        self.staff.post("/assignments/first/publish", published=published, **more)

    def page(self):
        return self.client.get(f"{self.link}/assignments/first").text

    def sees(self):
        page, home = self.page(), self.client.get(self.link).text
        signs = {'id="mark"' in page, "Multiply by three" in page, "</b> of 6" in home}
        assert len(signs) == 1
        return signs.pop()

    def hand_in(self):
        """The status, and the mark afterwards."""
        reply = self.client.post(
            f"{self.link}/submit?assignment=first&late=yes", data=zipped({"part0.py": RIGHT})
        )
        judge_queued(self.room.book, IN_TURN)
        return reply.status_code, self.room.outcome("ann")

    def extend(self, by=DAY):
        self.room.decide("ann", "extension", "", datetime.now(UTC) + by)


@pytest.fixture
def term(dummy_course):
    room = Classroom(dummy_course)
    with ExitStack() as stack:
        yield lambda due_in=-DAY, late="": Term(room, stack, due_in, late)
    room.book.close()


@pytest.mark.parametrize(
    ("due_in", "decision", "reason"),
    [
        (DAY, None, "the deadline is still ahead"),
        (-timedelta(minutes=5), None, "the deadline is still ahead"),  # its grace period
        (-DAY, "extension", "their extension or extra time is still running"),
        (None, "extension", "their extension or extra time is still running"),
        (-DAY, "extra time", "their extension or extra time is still running"),
    ],
)
def test_whoever_has_time_left_is_held_back_and_keeps_it(term, due_in, decision, reason):
    t = term(due_in, "grace_minutes: 60")
    if decision:
        t.room.decide("ann", decision, "", 2 if decision == "extra time" else t.now + DAY)
    t.publish()
    assert not t.sees() and "It cubes" not in t.page()
    for path in ("", "/learners/1"):
        assert reason in t.staff.text(f"/assignments/first{path}")
    assert "/learners/1" in t.staff.text("/assignments/first/learners?show=held_back")
    assert (t.hand_in(), t.sees()) == ((200, 4), False)
    t.client.post(f"{t.link}/assignments/first/finish")
    assert (t.sees(), t.hand_in()[0]) == (True, 403)
    assert reason not in t.staff.text("/assignments/first")


def test_results_appear_when_the_time_is_up(term):
    t = term()
    t.extend()
    t.publish()
    assert not t.sees()
    t.extend(timedelta(0))
    assert (t.sees(), t.hand_in()) == (True, (403, 1))


@pytest.mark.parametrize(
    ("due_in", "late"), [(None, ""), (-DAY, ""), (-DAY, "percent_per_day: 10, slip_days: 5")]
)
def test_publishing_is_the_cut_off_and_hiding_again_reopens_nothing_seen(term, due_in, late):
    t = term(due_in, late)
    t.publish()
    assert (t.sees(), t.hand_in()) == (True, (403, 1))
    t.publish("no")
    assert (t.sees(), t.hand_in()) == (False, (403, 1))


def test_an_extension_after_publishing_is_whole_for_someone_who_has_not_looked(term):
    t = term()
    t.publish()
    t.extend()
    assert (t.sees(), t.hand_in()) == (False, (200, 4))


@pytest.mark.parametrize("path", ["", "/assignments/first"])
def test_after_a_look_new_work_is_kept_and_counts_only_if_staff_choose_it(term, path):
    t = term()
    t.publish()
    t.client.get(t.link + path)
    t.extend()
    assert "counts only if staff accept it" in t.page()
    assert t.hand_in() == (200, 1)
    assert WAITS in t.staff.text("/assignments/first")
    new = t.room.mark("ann").attempts[-1].work.id
    page = t.client.get(f"{t.link}/assignments/first?attempt={new}").text
    assert "waiting for staff" in page and "Public results: " in page and "Feedback: " not in page
    t.room.decide("ann", "counts", "", new)
    assert t.room.outcome("ann") == 4 and WAITS not in t.staff.text("/assignments/first")


@pytest.mark.parametrize(
    ("days_ago", "time", "mark"),
    [(0, None, 1), (None, None, 1), (2, None, 4), (None, "on-time", 4), (None, "as-before", 4)],
)
def test_a_download_counts_only_if_it_was_sent_before_they_looked(term, days_ago, time, mark):
    t = term()
    t.publish()
    assert t.sees()
    sent = None if days_ago is None else datetime.now(UTC) - days_ago * DAY
    answers = Answers({"time": time} if time else {})
    t.room.grade(handed_in("ann", RIGHT, submitted_at=sent), answers=answers)
    assert t.room.outcome("ann") == mark
    new = t.room.mark("ann").attempts[-1].work.id
    t.room.decide("ann", "lateness", str(new), t.now - 2 * DAY)
    assert t.room.outcome("ann") == 4


def test_work_that_replaces_a_withdrawn_attempt_waits_and_is_not_missing(term):
    t = term()
    t.room.decide("ann", "withdrawn", str(t.room.mark("ann").work_id), True)
    t.publish()
    assert "It cubes" in t.page()
    assert t.hand_in() == (200, "pending")


def test_a_merge_remembers_the_look(term):
    t = term()
    t.publish()
    assert t.sees()
    t.room.grade(handed_in("bo", RIGHT, submitted_at=datetime.now(UTC)))
    people.merge(t.room.book, *people.everyone(t.room.book), STAFF)
    assert t.room.outcome("bo") == 1


def test_an_instructor_may_allow_resubmission_and_end_it(term):
    t = term()
    t.publish()
    assert t.sees()
    t.room.grade(handed_in("ann", RIGHT.replace("-x", "x"), submitted_at=datetime.now(UTC)))
    assert class_marks(t.room.book, "first")[0].score == 1
    t.publish(resubmission="on")
    assert class_marks(t.room.book, "first")[0].score == 3
    assert (t.sees(), t.hand_in(), t.sees()) == (True, (200, 4), True)
    t.publish()
    assert t.hand_in() == (403, 4)


def test_the_command_line_says_who_is_held_back(term, gradkit):
    t = term()

    def run(*words):
        return gradkit("gradebook", *words, cwd=t.room.root).stdout

    t.extend()
    held = "held back where their extension or extra time is still running: ann."
    assert held in run("publish", "first") and held in run("marks")
    t.client.post(f"{t.link}/assignments/first/finish")
    assert "have seen their results" in run("extend", "ann", "first", "2099-01-01 12:00", "--why=x")
    assert "first: They have seen their results" in run("extra-time", "ann", "1", "--why=x")
    assert "hand in again for credit" in run("publish", "first", "--resubmit")
    assert t.hand_in() == (200, 4)
    assert "Resubmission has ended" in run("publish", "first")


@pytest.mark.parametrize("published", ["yes", "no"])
@pytest.mark.parametrize("looks", ["before", "meanwhile", "never"])
def test_ending_resubmission_forgets_no_look(term, looks, published):
    t = term(DAY)
    t.publish()
    if looks == "before":
        t.client.post(f"{t.link}/assignments/first/finish")
    t.publish(resubmission="on")
    if looks == "meanwhile":
        assert t.sees() and "only if staff accept" not in t.page()
    t.room.grade(handed_in("ann", RIGHT.replace("-x", "x"), submitted_at=datetime.now(UTC)))
    t.publish(published)
    assert "Resubmission has ended" in t.staff.text("/assignments/first")
    assert t.hand_in() == ((200, 4) if looks == "never" else (403, 3))
    t.room.grade(handed_in("ann", RIGHT, submitted_at=datetime.now(UTC)))
    assert class_marks(t.room.book, "first")[0].score == (4 if looks == "never" else 3)


@pytest.mark.parametrize("later", ["extension", "extra time", "class's deadline"])
def test_more_time_never_takes_away_a_download_that_was_on_time(term, later):
    t = term()
    t.publish()
    assert t.sees()
    t.room.grade(handed_in("ann", RIGHT), answers=Answers({"time": "on-time"}))
    if later == "class's deadline":
        t.room.edit("course.yml", f"{t.now - DAY:%Y-%m-%d}", f"{t.now + DAY:%Y-%m-%d}")
    else:
        t.room.decide("ann", later, "", 3 if later == "extra time" else t.now + DAY)
    assert t.room.outcome("ann") == 4
    t.room.grade(handed_in("ann", RIGHT.replace("-x", "x")), answers=Answers({"time": "on-time"}))
    assert t.room.outcome("ann") == 4 and t.room.mark("ann").attempts[-1].follows_feedback


def test_on_time_means_the_deadline_that_holds_when_staff_say_so(term):
    t = term(late="percent_per_day: 10")
    t.publish()
    assert t.sees()
    t.room.grade(handed_in("ann", RIGHT))
    t.extend()
    grading.settle(t.room.book, 2, Answers({"time": "on-time"}), STAFF)
    assert t.room.outcome("ann") == 1


def test_on_time_work_may_follow_a_look_in_the_grace_period(term):
    t = term(-timedelta(minutes=5), "grace_minutes: 60")
    t.publish()
    t.client.post(f"{t.link}/assignments/first/finish")
    t.room.grade(handed_in("ann", RIGHT), answers=Answers({"time": "on-time"}))
    assert t.room.outcome("ann") == 1


def test_a_first_upload_in_the_grace_period_is_shown_when_that_ends(term):
    t = term(-timedelta(minutes=5), "grace_minutes: 60")
    t.room.decide("ann", "withdrawn", str(t.room.mark("ann").work_id), True)
    t.publish()
    assert t.hand_in() == (200, 4)
    now = publication_for(t.room.book, mark := t.room.mark("ann"))
    assert not now.shows(mark) and now._replace(now=t.now + DAY).shows(mark)


def test_a_look_that_a_merge_brings_without_work_reaches_remembered_marks(term):
    t = term()
    link = link_of(t.room.book, "ann")
    t.publish()
    t.client.get(link)
    imports.undo(t.room.book, 1, STAFF)
    t.room.grade(handed_in("bo", RIGHT, submitted_at=datetime.now(UTC)))
    assert class_marks(t.room.book, "first")[1].score == 4
    people.merge(t.room.book, *people.everyone(t.room.book), STAFF)
    assert [mark.state for mark in class_marks(t.room.book, "first")] == ["pending"]


def told_by_export(t, form="csv", assignment="first"):
    return "\n".join(exports.export(t.room.book, form, t.room.root / "out", assignment))


@pytest.mark.parametrize(
    ("counts", "accepted", "mark"),
    [("latest", -1, 4), ("best", -1, 4), ("first", -1, 3), ("latest", 0, 1)],
)
def test_an_acceptance_does_not_shut_out_resubmitted_work(term, counts, accepted, mark):
    t = term(late=f"}}\ncounts: {counts}\nterm: {{")
    t.publish()
    assert t.sees()
    t.room.grade(handed_in("ann", RIGHT.replace("-x", "x"), submitted_at=datetime.now(UTC)))
    t.room.decide("ann", "counts", "", t.room.mark("ann").attempts[accepted].work.id)
    t.publish(resubmission="on")
    assert t.room.outcome("ann") == min(mark, 3)
    assert t.hand_in() == (200, mark)
    assert (CHOSEN in told_by_export(t)) == (mark != 4)


@pytest.mark.parametrize("way", ["upload", "download", "merge"])
def test_work_that_a_choice_shuts_out_is_named_until_staff_choose_again(term, way):
    t = term(DAY)
    t.room.grade(handed_in("bo", RIGHT, submitted_at=t.now))
    t.room.decide("ann", "counts", "", chosen := t.room.mark("ann").work_id)
    assert CHOSEN not in told_by_export(t)
    if way == "upload":
        t.hand_in()
    elif way == "download":
        t.room.grade(handed_in("ann", RIGHT, submitted_at=t.now))
    else:
        people.merge(t.room.book, *reversed(people.everyone(t.room.book)), STAFF)
    assert t.room.outcome("ann") == 1 and "waiting for staff" not in t.page()
    t.publish(resubmission="on")
    assert "waiting for staff" in t.page() and "only if they accept it" in t.page()
    assert CHOSEN in told_by_export(t) and CHOSEN in t.staff.text("/assignments/first")
    t.room.decide("ann", "counts", "", chosen)
    assert CHOSEN not in told_by_export(t)


def test_a_term_total_names_the_work_that_it_leaves_out(term, gradkit):
    t = term()
    t.room.grade(handed_in("ann", TOTALS))
    t.publish()
    assert t.sees()
    t.room.grade(handed_in("ann", RIGHT, submitted_at=datetime.now(UTC)))
    assert WAITS in t.staff.text("/term") and WAITS in told_by_export(t, "xlsx", "second")
    assert told_by_export(t, assignment=None).count(WAITS) == 1
    for words in (["term"], ["show", "ann"]):
        assert WAITS in gradkit("gradebook", *words, cwd=t.room.root).stdout


def test_the_terminal_says_why_an_attempt_does_not_count(term, gradkit):
    t = term()
    t.publish()
    assert t.sees()
    t.room.grade(handed_in("ann", RIGHT, submitted_at=datetime.now(UTC)))
    later = class_marks(t.room.book, "first")[0].attempts[-1].work.id

    def remarks():
        shown = gradkit("gradebook", "show", "ann", cwd=t.room.root).stdout.splitlines()
        return next(line for line in shown if line.split()[:1] == [str(later)]).rstrip()

    assert remarks().endswith("  after feedback")
    t.room.decide("ann", "withdrawn", str(later), True)
    assert remarks().endswith("  withdrawn, after feedback")


def test_refused_work_shows_no_hidden_results(term):
    t = term()
    t.publish()
    assert t.sees()
    t.extend()
    t.hand_in()
    new = t.room.mark("ann").attempts[-1].work.id
    t.room.decide("ann", "withdrawn", str(new), True)
    assert "Feedback: " not in t.client.get(f"{t.link}/assignments/first?attempt={new}").text


def test_an_export_warns_of_a_late_learner_who_may_add_to_their_work(term):
    t = term()
    t.room.decide("ann", "withdrawn", str(t.room.mark("ann").work_id), True)
    t.publish()
    t.hand_in()
    assert "still add to their work: ann." in told_by_export(t, "feedback")
