"""Reads marks from the gradebook. They are never stored: `mark_rules` works each one out."""

from collections import defaultdict
from collections.abc import Collection
from operator import attrgetter, itemgetter

from msgspec.structs import replace
from sqlalchemy import Connection, case, select

from gradkit.course import Course
from gradkit.course.assignments import Scheme, due_before, find_assignment
from gradkit.gradebook.book import Gradebook, among, read_fact
from gradkit.gradebook.decisions import (
    decided,
)
from gradkit.gradebook.imports import unordered_works
from gradkit.gradebook.lateness import ON_TIME, SlipDays
from gradkit.gradebook.looks import looks_before_more_work
from gradkit.gradebook.mark_record import Attempt, Mark, Wait
from gradkit.gradebook.mark_rules import work_out
from gradkit.gradebook.outcomes import Judged, Outcomes, worth_of
from gradkit.gradebook.people import Learner, everyone, read_learners
from gradkit.gradebook.schema import GROUP_COMMENTS, attempts, results, works
from gradkit.gradebook.work import Work, answer_digests
from gradkit.support.moments import time_zone


def class_marks(book: Gradebook, assignment: str) -> list[Mark]:
    """Everyone's, ordered by key. Only those that have changed are read again."""
    course, name = book.course, find_assignment(book.course, assignment).id
    earlier = due_before(course, name) if course.settings.late.slip_days else []

    def read(db: Connection, last: list[Mark] | None, changed: set[int]) -> list[Mark]:
        marks = [mark for mark in last or () if mark.learner.id not in changed]
        if not marks:
            return _read_many(db, course, name, None, everyone(book))
        details = {who.id: who for who in everyone(book)}
        marks = [_with_details(mark, details.get(mark.learner.id, mark.learner)) for mark in marks]
        if changed:
            marks += _read_many(db, course, name, changed)
        return sorted(marks, key=attrgetter("learner.key"))

    return book.remember(("marks", name), read, [name, *(each.id for each in earlier)])


def _with_details(mark: Mark, learner: Learner) -> Mark:
    return mark if mark.learner == learner else replace(mark, learner=learner)


def mark_of(book: Gradebook, assignment: str, learner_id: int) -> Mark:
    with book.reading() as db:
        return read_marks(db, book.course, assignment, [learner_id])[0]


def with_outcomes(db: Connection, course: Course, mark: Mark, other: dict[int, Outcomes]) -> Mark:
    """What the mark would be if these works had been judged otherwise."""
    who = mark.learner.id
    return _read(db, course, mark.assignment, [who], {who: mark.slip_days}, other)[0]


def read_marks(
    db: Connection, course: Course, assignment: str, learner_ids: Collection[int] | None
) -> list[Mark]:
    if course.settings.late.slip_days and learner_ids is not None:
        return _with_slip_days(db, course, assignment, learner_ids)
    return _read_many(db, course, assignment, learner_ids)


def _read_many(
    db: Connection,
    course: Course,
    assignment: str,
    learner_ids: Collection[int] | None,
    known: list[Learner] | None = None,
) -> list[Mark]:
    """Earlier assignments are read only for those who are late, and so may spend slip days."""
    marks = _read(db, course, assignment, learner_ids, {}, known=known)
    if not course.settings.late.slip_days:
        return marks
    late = {m.learner.id for m in marks if any(each.lateness.percent for each in m.attempts)}
    again = {m.learner.id: m for m in _with_slip_days(db, course, assignment, late)}
    return [again.get(mark.learner.id, mark) for mark in marks]


def _with_slip_days(
    db: Connection, course: Course, assignment: str, learner_ids: Collection[int]
) -> list[Mark]:
    """Each assignment that is due earlier takes its slip days first."""
    remaining = dict.fromkeys(learner_ids, SlipDays(course.settings.late.slip_days or 0))
    doubts = {Wait.LATENESS, Wait.QUESTION, Wait.ANOTHER_ATTEMPT}
    for earlier in due_before(course, assignment):
        for mark in _read(db, course, earlier.id, learner_ids, remaining):
            left, in_doubt = mark.slip_days
            if left and not doubts.isdisjoint(mark.waiting_for):
                in_doubt |= any(each.lateness != ON_TIME for each in mark.attempts)
            remaining[mark.learner.id] = SlipDays(left - mark.slip_days_spent, in_doubt)
    return _read(db, course, assignment, learner_ids, remaining)


def _read(
    db: Connection,
    course: Course,
    assignment: str,
    learner_ids: Collection[int] | None,
    slip_days: dict[int, SlipDays],
    instead: dict[int, Outcomes] | None = None,
    known: list[Learner] | None = None,
) -> list[Mark]:
    """`known` are the learners, if they have been read already."""
    scheme, zone = Scheme.of(course, assignment), time_zone(course.settings.timezone)
    made = decided(db, scheme.assignment.id, learner_ids)
    tried = _attempts(db, scheme, learner_ids, instead or {})
    comments = read_fact(db, GROUP_COMMENTS.format(scheme.assignment.id)) or {}
    due, unordered = scheme.assignment.due, unordered_works(db)
    none = SlipDays()
    marks = [
        Mark(who, scheme, due, made[who.id], tried[who.id], comments, slip_days.get(who.id, none))
        for who in known or read_learners(db, learner_ids)
    ]
    looks = looks_before_more_work(db, scheme.assignment.id, learner_ids)
    for mark in marks:
        work_out(mark, zone, unordered, looks.get(mark.learner.id))
    return marks


def _attempts(
    db: Connection,
    scheme: Scheme,
    learner_ids: Collection[int] | None,
    instead: dict[int, Outcomes],
) -> dict[int, list[Attempt]]:
    """By learner, oldest first."""
    name, exercises = scheme.assignment.id, scheme.exercises
    # The stored sums are of use only if the work was judged on today's exercises and points.
    points = case((results.c.worth == worth_of(exercises), results.c.points))
    query = (
        select(
            *attempts.c["role", "timing", "laid"], points, *results.c["graded", "outcomes"], works
        )
        .select_from(attempts.join(works).outerjoin(results))
        .where(attempts.c.assignment == name)
    )
    if learner_ids is not None:
        query = query.where(among(works.c.learner_id, learner_ids))
    # SQLite would copy every row's outcomes to sort them.
    rows = sorted(db.execute(query.add_columns(attempts.c.position)).all(), key=itemgetter(-1))
    answers = answer_digests(db, (row[6] for row in rows))
    found: dict[int, list[Attempt]] = defaultdict(list)
    for role, timing, laid, total, graded, packed, *fields, _ in rows:
        work = Work(*fields)
        if work.id in instead:
            judged = Judged.of(instead[work.id])
        elif total is None:
            judged = Judged.among(packed, exercises)
        else:
            judged = Judged(total, graded, len(exercises), packed)
        found[work.learner_id].append(Attempt(work, role, timing, laid, judged, answers[work.id]))
    return found
