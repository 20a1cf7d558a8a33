"""Marks that are read again in part equal those read afresh, whoever wrote meanwhile."""

from gradkit import grading
from gradkit.gradebook import Gradebook, people, results
from gradkit.gradebook.marks import class_marks
from gradkit.intake.roster import RosterEntry
from tests.gradebook.classroom import CUBES, IN_TURN, RIGHT, STAFF, TOTALS, WRITTEN, handed_in


def test_every_kind_of_change_reaches_a_reader(room):
    book = room.book

    def learner(key):
        return people.find_learner(book, key)

    changes = [
        lambda: people.import_roster(book, [RosterEntry("cy"), RosterEntry("di")], STAFF),
        lambda: room.grade(handed_in("bo", RIGHT + TOTALS), handed_in("b", RIGHT + TOTALS)),
        # The class now hands "first" in by itself, so what came along with "second" stops counting.
        lambda: room.grade(*(handed_in(key, CUBES) for key in ("ann", "cy")), assignment="first"),
        lambda: grading.receive_upload(
            book, learner("di"), "first", handed_in("", RIGHT + WRITTEN)
        ),
        lambda: grading.judge_queued(book, IN_TURN),
        lambda: room.decide("di", "score", "why_triple", 1),
        lambda: room.decide("di", "score", "why_triple", None),
        lambda: people.import_roster(book, [RosterEntry("cy", "Cy", section="B")], STAFF),
        lambda: people.issue_links(book, [learner("ann")], STAFF),
        lambda: people.merge(book, learner("b"), learner("cy"), STAFF),
    ]
    with Gradebook(book.course) as reader:
        last = class_marks(reader, "first")
        for change in changes:
            change()
            with Gradebook(book.course) as fresh:
                assert class_marks(reader, "first") == class_marks(fresh, "first") != last
                assert people.everyone(reader) == people.everyone(fresh)
            last = class_marks(reader, "first")
    assert results.queue_length(book) == 0


def test_only_changed_marks_are_read_again(room):
    room.grade(handed_in("ann", RIGHT), handed_in("bo", RIGHT))
    before = class_marks(room.book, "first")
    room.decide("bo", "score", "triple", 1)
    after = class_marks(room.book, "first")
    assert [old is new for old, new in zip(before, after, strict=True)] == [True, False]
