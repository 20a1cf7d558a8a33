"""Whose each hand-in of a download is."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from gradkit.course import Course
from gradkit.gradebook.identity import claim_of, identify
from gradkit.records.questions import Answers, Question
from gradkit.records.submission import Submission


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
    claims = [claim_of(each.source, each.learner, each.source_id, each.name) for each in hand_ins]
    people, notes = identify(db, claims, assignment)
    shares = [[Share(people[c.alias], each)] for c, each in zip(claims, hand_ins, strict=True)]
    return Attribution(shares, [], notes)
