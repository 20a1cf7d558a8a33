"""A class's marks are read again as far as they have changed, and no further."""

from gradkit import grading
from gradkit.gradebook import people
from gradkit.gradebook.decisions import decide
from gradkit.gradebook.group_comments import set_group_comment
from gradkit.gradebook.marks import class_marks, read_marks
from gradkit.intake.roster import RosterEntry
from tests.gradebook.classroom import CUBES, IN_TURN, RIGHT, STAFF, TOTALS, handed_in


def test_only_the_assignments_that_a_change_concerns_are_read_again(room):
    room.set_deadline()
    book, names = room.book, ("first", "second")
    grading.grade(book, [handed_in("ann", RIGHT), handed_in("bo", CUBES)], IN_TURN, "first")

    def read_again_after(act, *arguments):
        before = [class_marks(book, name) for name in names]
        act(book, *arguments)
        after = [class_marks(book, name) for name in names]
        with book.reading() as db:
            assert after == [read_marks(db, book.course, name, None) for name in names]
        return [old is not new for old, new in zip(before, after, strict=True)]

    ann, bo = class_marks(book, "first")
    later = [handed_in("ann", TOTALS)]
    assert read_again_after(decide, [ann.change("score", "", 1)], STAFF) == [True, False]
    assert read_again_after(set_group_comment, "first", ("triple", "x"), "Hm", "", STAFF)[0]
    assert read_again_after(grading.grade, later, IN_TURN, "second")[1]
    assert read_again_after(decide, [bo.change("extra time", "", 2)], STAFF) == [True, True]
    roster = [RosterEntry("ann", "Ann Lee", section="B"), RosterEntry("al")]
    assert read_again_after(people.import_roster, roster, STAFF) == [True, True]
    assert read_again_after(people.merge, ann.learner, bo.learner, STAFF) == [True, True]
