"""Policies and staff's decisions."""

from datetime import timedelta

import pytest

from gradkit import grading
from gradkit.gradebook import audit, insights, people, publishing, results
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.decisions import Conflict, decide
from gradkit.gradebook.mark_record import counted_works
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.versions import stale_works
from gradkit.intake.roster import RosterEntry
from gradkit.records.submission import Submission
from gradkit.support.errors import GradkitError
from tests.gradebook.classroom import (
    CUBES,
    DUE,
    IN_TURN,
    RIGHT,
    STAFF,
    WRITTEN,
    handed_in,
)

CHECKS = "autograder/checks/unit1_scaling.py"


def at(learner, text, **offset):
    return handed_in(learner, text, submitted_at=DUE + timedelta(**offset))


def test_missing_zero_pending_excused_and_ungradable_are_distinct(room):
    people.import_roster(room.book, [RosterEntry("absent"), RosterEntry("ill")], STAFF)
    room.grade(
        handed_in("zero", "def triple(x):\n    return x\n"),
        handed_in("writer", RIGHT + WRITTEN),
        Submission("garbled", {"work.ipynb": b"{"}),
        handed_in("rivals", RIGHT, CUBES),
    )
    room.decide("ill", "excused", "", True)
    assert {key: room.outcome(key) for key in room.learners()} == {
        "absent": "missing",
        "garbled": "could_not_grade",
        "ill": "excused",
        "rivals": "could_not_grade",
        "writer": "pending",
        "zero": 0,
    }
    room.decide("rivals", "score", "triple", 2)
    room.decide("writer", "score", "why_triple", 1.5)
    assert (room.outcome("rivals"), room.outcome("writer")) == (3, 5.5)
    for mark in class_marks(room.book, "first"):
        cells = mark.cells()
        assert mark.points == sum(cell.score or 0 for cell in cells.values())


def test_late_policy_and_extension(room):
    room.set_deadline()
    room.grade(
        at("grace", RIGHT, minutes=15),
        at("just", RIGHT, minutes=16),
        at("second-day", RIGHT, days=1, seconds=1),
        at("capped", RIGHT, days=30),
        handed_in("no-zone", RIGHT, submitted_at=DUE.replace(tzinfo=None)),
    )
    expected = {"grace": 4, "just": 3.6, "second-day": 3.2, "capped": 2, "no-zone": 4}
    assert {key: room.outcome(key) for key in expected} == expected
    room.decide("capped", "extension", "", DUE + timedelta(days=29))
    assert room.outcome("capped") == 3.6
    room.decide("capped", "score", "", 5)
    assert (room.outcome("capped"), room.mark("capped").penalty_percent) == (5, 0)


def test_an_extension_never_gives_less_time_than_the_class_has(room):
    room.set_deadline()
    room.grade(at("ann", RIGHT, days=3), at("bo", RIGHT, days=3), at("cy", RIGHT, days=5))
    for key in ("ann", "cy"):
        room.decide(key, "extension", "", DUE + timedelta(days=1))
    room.edit("course.yml", "2031-03-04", "2031-03-08")
    assert [room.outcome(key) for key in ("ann", "bo", "cy")] == [4, 4, 3.6]


def test_no_time_is_invented(room):
    room.set_deadline()
    room.edit("course.yml", "2031-03-04", "2001-03-04")
    room.grade(handed_in("untimed", RIGHT), handed_in("flagged", RIGHT, marked_late=True))
    assert (room.outcome("untimed"), room.outcome("flagged")) == ("pending", "pending")
    assert "how late the work was: flagged, untimed" in str(
        concerns(class_marks(room.book, "first"))[0]
    )
    room.decide("flagged", "lateness", str(room.mark("flagged").work_id), 2)
    assert room.outcome("flagged") == 3.2


@pytest.mark.parametrize(("counts", "score"), [("first", 1), ("best", 4), ("latest", 3.6)])
def test_which_attempt_counts_goes_by_time_not_arrival(room, counts, score):
    room.set_deadline(counts)
    room.grade(at("ann", RIGHT, hours=2), at("ann", CUBES, days=-2), at("ann", RIGHT, days=-1))
    assert room.outcome("ann") == score
    earliest = room.mark("ann").attempts[0].work.id
    room.decide("ann", "counts", "", earliest)
    assert room.outcome("ann") == 1
    room.decide("ann", "withdrawn", str(earliest), True)
    grading.judge_queued(room.book, IN_TURN)
    assert room.outcome("ann") > 1


def test_a_written_mark_belongs_to_the_text_that_was_read(room):
    room.grade(handed_in("ann", CUBES + WRITTEN))
    room.decide("ann", "score", "why_triple", 2)
    room.grade(handed_in("ann", RIGHT + WRITTEN))
    assert room.outcome("ann") == 6
    room.grade(handed_in("ann", RIGHT + WRITTEN.replace("Three", "Four")))
    assert room.outcome("ann") == "pending"


def test_two_editors_and_bad_values(room):
    room.grade(handed_in("ann", CUBES), handed_in("bo", CUBES))
    seen = class_marks(room.book, "first")
    room.decide("bo", "comment", "triple", "First!")
    with pytest.raises(Conflict, match="staff has set it"):
        decide(room.book, [mark.change("comment", "triple", "To all") for mark in seen], STAFF)
    assert room.mark("ann").decision("comment", "triple").value is None
    for item, value in [("triple", 4), ("triple", float("nan")), ("tripled_totals", 1), ("", -1)]:
        with pytest.raises(GradkitError):
            room.decide("ann", "score", item, value)
    with pytest.raises(GradkitError, match="reason"):
        decide(room.book, [seen[0].change("score", "triple", 1)], audit.Signature("staff"))
    with pytest.raises(GradkitError, match="not one of this learner's"):
        room.decide("ann", "counts", "", seen[1].work_id)
    [entry] = audit.trail(room.book)
    assert entry[1:] == ("staff", "a reason", "comment", "bo", "first", "triple", None, "First!")


def test_regrade_touches_what_changed_and_keeps_decisions(room):
    vectors_only = RIGHT.replace("3 * x", "3 * x if x.ndim < 3 else x")
    room.grade(
        handed_in("ann", vectors_only), handed_in("bo", vectors_only), handed_in("cy", RIGHT)
    )
    room.decide("bo", "score", "triple", 2.5)
    assert grading.regrade(room.book, IN_TURN) == (0, [])
    idea = 'triple.idea("a cube")(lambda rng: call(rng.normal(size=(2, 2, 2))))\n'
    room.edit(CHECKS, 'triple.idea("a matrix")', idea + 'triple.idea("a matrix")')
    assert list(stale_works(room.book, ["triple", "negate"]).values()) == [["triple"]] * 3
    judged, [move] = grading.regrade(room.book, IN_TURN)
    assert (judged, move.learner, move.before) == (3, "ann", "4/6")
    assert (move.after, room.outcome("ann") < 4) == (str(room.mark("ann")), True)
    assert (room.outcome("bo"), room.outcome("cy")) == (3.5, 4)
    room.grade(handed_in("bo", RIGHT))
    assert "override was made for another attempt" in str(concerns([room.mark("bo")])[0])


def test_class_insights(room):
    shifted = RIGHT.replace("3 * x", "3 * x + 1")
    room.grade(*map(handed_in, "abcde", [CUBES, CUBES, shifted, shifted + "#", RIGHT]))
    works = counted_works(class_marks(room.book, "first"))
    found = insights.Findings({at: m.counted.outcomes for at, m in works.items()}, ["triple"])
    [mistake] = insights.ranked_mistakes(room.book, works, ["triple", "negate"])
    assert found.mistakes == [mistake]
    assert [works[each].learner.key for each in mistake.work_ids] == ["a", "b"]
    assert insights.title_of(room.book, mistake) == "It cubes"
    [group] = found.unexplained
    assert [works[each].learner.key for each in group.work_ids] == ["c", "d"]
    assert found.statuses == {"triple": {"failed": 4, "passed": 1}}


def test_an_upload_is_judged_after_a_restart(room):
    people.import_roster(room.book, [RosterEntry("ann")], STAFF)
    [token] = people.issue_links(room.book, people.everyone(room.book), STAFF)
    ann = people.learner_with_link(room.book, token)
    stored = grading.receive_upload(room.book, ann, "first", handed_in("someone else", CUBES))
    assert room.outcome("ann") == "pending"
    room.set_deadline()  # which opens the gradebook anew
    assert grading.judge_queued(room.book, IN_TURN) == 1
    assert (room.outcome("ann"), results.queue_length(room.book)) == (1, 0)
    public = results.public_result(room.book, stored.id).exercises[0]
    hidden = results.result_of(room.book, stored.id, ["triple"]).exercises[0]
    assert public.mistakes == ["triple-cubes"]
    assert public.version != hidden.version
    people.revoke_link(room.book, ann, STAFF)
    assert people.learner_with_link(room.book, token) is None
    assert not audit.is_published(room.book, "first")
    publishing.publish(room.book, "FIRST", True, STAFF)
    assert audit.is_published(room.book, "first")
