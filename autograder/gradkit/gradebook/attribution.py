"""Gives each hand-in of a download its learners and its time, or asks staff whose it is."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, select

from gradkit.course import Course
from gradkit.gradebook import class_lists, people
from gradkit.gradebook.canvas_names import with_one_reading
from gradkit.gradebook.doubts import question_about, read_replies
from gradkit.gradebook.identity import (
    Directory,
    name_some,
)
from gradkit.gradebook.owners import BY_GRADKIT, OwnerFinder
from gradkit.gradebook.schema import decisions
from gradkit.records.questions import Answers, Question
from gradkit.records.submission import Submission
from gradkit.support.errors import GradkitError
from gradkit.support.moments import in_zone

if TYPE_CHECKING:
    from gradkit.intake.roster import RosterEntry


class Share(NamedTuple):
    """One learner's part in a hand-in. A team's has one for each member."""

    learner_id: int
    submission: Submission  # with what is now known, such as their own `source_id` or the time


class Attribution(NamedTuple):
    shares: list[list[Share]]  # for each hand-in, and never empty
    questions: list[Question]
    notes: list[str]


def attribute(
    db: Connection,
    course: Course,
    hand_ins: Sequence[Submission],
    assignment: str,
    answers: Answers,
) -> Attribution:
    """Runs when a download is graded, and again at each answer. The hand-ins have no files.

    A hand-in in doubt goes to a stand-in learner, who is removed once nothing else is theirs.
    `assignment` is empty while it is unclear. An answer that makes no sense raises GradkitError.
    """
    directory, notes = Directory(db), list[str]()
    rows: dict[int, RosterEntry] = {}
    if answers.worksheet:
        from gradkit.intake.roster import read_roster

        entries = read_roster(*answers.worksheet)
        ids, notes = people.enrol(directory, entries, BY_GRADKIT, update=False)
        rows = dict(zip(ids, entries, strict=True))
    replies = read_replies(answers.words.get("learner", ""), hand_ins, directory)
    hand_ins = [with_one_reading(each, directory, replies.words) for each in hand_ins]
    finder = OwnerFinder(
        directory, hand_ins, assignment, replies, class_lists.teams_in([*rows.values()])
    )
    owners = [finder.owners_of(each) for each in hand_ins]
    directory.save()
    if answers.worksheet and not any(owner in rows for each in owners for owner in each):
        raise GradkitError(f"{answers.worksheet[0]} lists nobody from this download.")
    # Their time would bring a penalty that Moodle has waived, so it stays an open question.
    if extended := _extended_only_in_moodle(db, assignment, rows):
        names = name_some([directory.key_of[each] for each in extended])
        notes.append(
            f"Moodle has given an extension to {names}, so their time was not taken. "
            "Give them the same extension here, and then the worksheet again."
        )
        rows = {learner: row for learner, row in rows.items() if learner not in extended}
    shares = [
        [Share(owner, _timed(course, each, rows.get(owner))) for owner in theirs]
        for each, theirs in zip(hand_ins, owners, strict=True)
    ]
    notes += _unread_times(directory, shares, rows)
    doubts = {at: finder.doubts[id(h)] for at, h in enumerate(hand_ins) if id(h) in finder.doubts}
    questions = [question_about(hand_ins, doubts)] if doubts else []
    if finder.by_name:
        names = name_some(list(dict.fromkeys(finder.by_name)))
        notes.append(f"These were matched by a full name that only one learner has: {names}.")
    return Attribution(shares, questions, notes + finder.notes)


def _extended_only_in_moodle(
    db: Connection, assignment: str, rows: dict[int, "RosterEntry"]
) -> list[int]:
    there = [learner for learner, row in rows.items() if row.is_extended and row.submitted_at]
    query = select(decisions.c.learner_id).filter_by(assignment=assignment, kind="extension")
    here = set(db.scalars(query.where(decisions.c.value.is_not(None)))) if there else set()
    return [learner for learner in there if learner not in here]


def _unread_times(
    directory: Directory, shares: list[list[Share]], rows: dict[int, "RosterEntry"]
) -> list[str]:
    untimed = (s.learner_id for each in shares for s in each if not s.submission.submitted_at)
    unread = {each: rows[each].unread_time for each in untimed if each in rows}
    if not any(unread.values()):
        return []
    names = name_some([directory.key_of[each] for each in unread if unread[each]])
    return [
        f"No time of submission was taken for {names}. In {max(unread.values())!r}, the date, "
        "the time of day or the time zone is not clear. Rewrite every time in that column like "
        "2031-03-04 17:00, and give the file again."
    ]


def _timed(course: Course, hand_in: Submission, row: "RosterEntry | None") -> Submission:
    if hand_in.submitted_at or not row or not row.submitted_at:
        return hand_in
    return replace(hand_in, submitted_at=in_zone(row.submitted_at, course.settings.timezone))
