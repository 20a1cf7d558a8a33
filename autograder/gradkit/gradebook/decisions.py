"""What staff decide. Each change is signed, logged, and refused if another came first."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Literal, NamedTuple, Self

from sqlalchemy import Connection, Row, Select, bindparam, select

from gradkit.course import Course
from gradkit.course.assignments import Scheme, assignments_of, find_assignment
from gradkit.gradebook import states
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.rubric_marks import Choice, make_up
from gradkit.gradebook.schema import EVERY_ASSIGNMENT, answers, attempts, decisions, works
from gradkit.gradebook.work import Role
from gradkit.support.advice import Advice, Remedy
from gradkit.support.errors import GradkitError, unknown
from gradkit.support.moments import time_zone
from gradkit.support.wording import number

Kind = Literal[
    "score", "comment", "extension", "excused", "lateness", "counts", "withdrawn", "extra time"
]
MAX_TEXT = 20_000
MAX_DAYS_LATE = 1000
ATTEMPT = "attempt "  # starts the basis of an override
RIVALS = "among"  # starts the basis of a choice of attempt, before their ids
TOTAL = ""  # the item that stands for the whole assignment
# These are built once, as one mark may go to hundreds of identical answers.
_STORED = select(decisions).where(*(each == bindparam(each.name) for each in decisions.primary_key))
_ANSWER = select(answers.c.digest).filter_by(work_id=bindparam("work"), question=bindparam("item"))
_STORE = decisions.insert().prefix_with("OR REPLACE")


class Conflict(GradkitError):
    """Someone else changed it since the editor last saw it."""

    @classmethod
    def since(cls, what_happened: str) -> Self:
        return cls(f"{what_happened} since you looked, so nothing was saved. Look again first.")


class Decision(NamedTuple):
    value: Any  # None when there is none, or it was taken back
    basis: str = ""  # the attempt, written answer or deadline that staff were looking at
    version: int = 0
    who: str = ""
    at: datetime | None = None
    why: str = ""
    earlier: dict[str, float] | None = None  # the marks of a written answer's other texts
    rubric: dict[str, Any] | None = None  # by text, each stored `Makeup`


UNDECIDED = Decision(None)
Decided = dict[tuple[str, str], Decision]  # one learner's, by kind and item


class Change(NamedTuple):
    """A value of None takes the decision back.

    kind       item                          value
    score      exercise, question or TOTAL   points: an override, or a written answer's mark,
                                             which may also be a `Choice` of rubric items
    comment    exercise, question or TOTAL   text for the learner
    extension                                the learner's own deadline, with a zone
    excused                                  True
    lateness   a work's id                   when it was handed in, or whole days late
    counts                                   the id of the work that counts
    withdrawn  a work's id                   True: it is no attempt at this assignment
    extra time                               whole days, added to every assignment's deadline
    """

    learner_id: int
    assignment: str
    kind: Kind
    item: str
    value: Any
    expected_version: int  # of the decision as the editor saw it: 0 if there was none
    work_id: int | None = None  # for a score: the attempt that the editor saw
    is_extra_credit: bool = False  # the score may exceed its points


def decide(book: Gradebook, changes: Sequence[Change], by: Signature) -> None:
    """Make all of the changes, or none."""
    with book.writing() as db:
        decide_within(db, book.course, changes, by)


def decide_within(db: Connection, course: Course, changes: Sequence[Change], by: Signature) -> None:
    if not by.who.strip():
        raise GradkitError("Say who is making this change.")
    if len(by.who) + len(by.why) > MAX_TEXT:
        raise GradkitError(f"The reason is longer than {MAX_TEXT:,} characters.")
    for change in changes:
        assignment = find_assignment(course, change.assignment).id
        about = EVERY_ASSIGNMENT if change.kind == "extra time" else assignment
        _apply(db, course, change._replace(assignment=about), by)
        if change.kind in ("withdrawn", "lateness"):
            states.lay(db, assignment, [change.learner_id])


def count_days_from_before_extensions(
    db: Connection, course: Course, assignment: str, learner_id: int | None
) -> None:
    """For a regrade: an earlier gradkit did not take a later extension off the days late."""
    due = find_assignment(course, assignment).due
    for learner, made in decided(db, assignment, [learner_id] if learner_id else None).items():
        extension = made.get(("extension", TOTAL), UNDECIDED)
        if due and extension.value:
            _pin_days(db, assignment, learner, _local(course, due), decisions.c.at < extension.at)


def own_deadline(due: datetime | None, made: Decided, zone: tzinfo) -> datetime | None:
    """The latest of the class's deadline, their extension and their extra time."""
    own = [due] if due else []
    if extension := made.get(("extension", TOTAL), UNDECIDED).value:
        own.append(datetime.fromisoformat(extension))
    if due and (days := made.get(("extra time", TOTAL), UNDECIDED).value):
        own.append(due.astimezone(zone) + timedelta(days))
    return max(own, default=None)


def _deadline(db: Connection, course: Course, assignment: str, learner_id: int) -> str:
    """The learner's own deadline as stored text, in the course's time zone."""
    made, zone = decided(db, assignment, [learner_id]), time_zone(course.settings.timezone)
    due = find_assignment(course, assignment).due
    return _local(course, own_deadline(due, made[learner_id], zone))


def _local(course: Course, due: datetime | None) -> str:
    return due.astimezone(time_zone(course.settings.timezone)).isoformat() if due else ""


def _pin_days(db: Connection, assignment: str, learner_id: int, due: str, *only: Any) -> None:
    """An earlier gradkit stored days late without the deadline that they count from. Add it."""
    theirs = {"assignment": assignment, "learner_id": learner_id, "kind": "lateness", "basis": ""}
    db.execute(decisions.update().filter_by(**theirs).where(*only), {"basis": due})


def decided(
    db: Connection, assignment: str, learner_ids: Iterable[int] | None = None
) -> dict[int, Decided]:
    fields = (decisions.c[name] for name in ("learner_id", "kind", "item", *Decision._fields))
    query = select(*fields).where(decisions.c.assignment.in_([assignment, EVERY_ASSIGNMENT]))
    if learner_ids is not None:
        query = query.where(among(decisions.c.learner_id, learner_ids))
    found: dict[int, Decided] = defaultdict(dict)
    for row in db.execute(query).all():
        found[row[0]][row[1:3]] = Decision._make(row[3:])
    return found


def _apply(db: Connection, course: Course, change: Change, by: Signature) -> None:
    subject = {name: getattr(change, name) for name in ("learner_id", "assignment", "item")}
    before = db.execute(_STORED, {"kind": change.kind, **subject}).first()
    if (before.version if before else 0) != change.expected_version:
        raise _conflict(before)
    makeup = None
    if isinstance(change.value, Choice):
        most = Scheme.of(course, change.assignment).most_for(change.item)
        makeup = make_up(db, change.assignment, change.item, change.value, most)
        change = change._replace(value=makeup.total(most))
    value = None if change.value is None else _checked(db, course, change)
    is_marking = change.kind == "score" and change.item not in (TOTAL, *course.points)
    if not (by.why.strip() or is_marking or change.kind == "comment"):
        raise GradkitError(
            Advice("Give a reason for this change.", Remedy('Add --why "REASON".', ""))
        )
    basis = f"{ATTEMPT}{change.work_id}" if change.kind == "score" else ""
    if change.kind == "counts":  # so that work which they did not weigh can be told apart
        sent = _attempts_of(change).where(attempts.c.role == Role.SENT)
        basis = " ".join([RIVALS, *map(str, db.scalars(sent))])
    earlier = rubric = None
    if is_marking:
        basis = db.scalar(_ANSWER, {"work": change.work_id, "item": change.item}) or ""
        given = {**(before.earlier or {}), before.basis: before.value} if before else {}
        earlier = {text: mark for text, mark in given.items() if text != basis and mark is not None}
        makeups = {**((before and before.rubric) or {}), basis: makeup}
        rubric = {text: each for text, each in makeups.items() if each}
    if change.kind in ("extension", "lateness", "extra time"):
        for each in assignments_of(course):
            if change.assignment in (each.id, EVERY_ASSIGNMENT):
                due = _deadline(db, course, each.id, change.learner_id)
                basis = due if change.kind == "lateness" else ""
                _pin_days(db, each.id, change.learner_id, due)
    decision = Decision(
        value,
        basis,
        change.expected_version + 1,
        by.who,
        datetime.now(UTC),
        by.why,
        earlier or None,
        rubric or None,
    )
    row = {"kind": change.kind, **subject, **decision._asdict()}
    db.execute(_STORE, row)
    log(db, by, change.kind, before=before.value if before else None, after=value, **subject)


def _conflict(stored: Row[Any] | None) -> Conflict:
    if not stored:
        return Conflict.since("It has changed")
    if stored.value is None:
        return Conflict.since(f"{stored.who} has taken it back")
    value = number(stored.value) if isinstance(stored.value, float) else stored.value
    return Conflict.since(f"{stored.who} has set it to {value}")


def _checked(db: Connection, course: Course, change: Change) -> Any:
    """The value as it is stored."""
    kind, item, value = change.kind, change.item, change.value
    if kind in ("score", "comment"):
        scheme = Scheme.of(course, change.assignment)
        if item != TOTAL and item not in scheme.points:
            what = f"exercise or question in {change.assignment} called"
            raise unknown(what, item, scheme.points)
        most = scheme.most_for(item)
        ceiling = math.inf if change.is_extra_credit else most
        if kind == "score" and not 0 <= round(value, 2) <= ceiling:
            raise GradkitError(f"The mark must be between 0 and {most:g}, not {value:g}.")
        if kind == "comment" and len(value) > MAX_TEXT:
            raise GradkitError(f"The comment is longer than {MAX_TEXT:,} characters.")
        return round(float(value), 2) if kind == "score" else value.strip() or None
    if kind in ("lateness", "withdrawn", "counts"):
        _require_attempt(db, change, str(value) if kind == "counts" else item)
    if isinstance(value, datetime) and value.tzinfo and kind in ("extension", "lateness"):
        _require_possible(course, change)
        return value.isoformat()
    if kind == "extension":
        raise GradkitError("An extension needs a time with a zone.")
    if kind == "lateness" and value not in range(MAX_DAYS_LATE + 1):
        raise GradkitError(f"Give a time with a zone, or 0 to {MAX_DAYS_LATE} whole days.")
    if kind == "lateness" and value:
        _require_one_deadline(db, course, change)
    if kind == "extra time":
        if value not in range(MAX_DAYS_LATE + 1):
            raise GradkitError(f"Extra time must be 0 to {MAX_DAYS_LATE} whole days.")
        return int(value) or None
    return int(value) if kind in ("lateness", "counts") else bool(value) or None


def require_past(moment: datetime) -> None:
    if moment > datetime.now(UTC):
        raise GradkitError(f"Nothing can have been handed in on {moment:%Y-%m-%d at %H:%M} yet.")


def _require_possible(course: Course, change: Change) -> None:
    due = find_assignment(course, change.assignment).due
    if change.kind == "lateness":
        require_past(change.value)
    elif due and change.value < due:
        raise GradkitError(f"An extension cannot end before the deadline, {due:%Y-%m-%d %H:%M}.")


def _require_one_deadline(db: Connection, course: Course, change: Change) -> None:
    """An LMS counts days from its own deadline, which may or may not be the learner's here."""
    due = _local(course, find_assignment(course, change.assignment).due)
    if due and due != _deadline(db, course, change.assignment, change.learner_id):
        raise GradkitError(
            "This learner has an extension or extra time, so a number of days could count from "
            "either deadline. Give the time of the hand-in instead, like 2031-03-04 17:00, or 0 "
            "if it was on time."
        )


def _attempts_of(change: Change) -> Select[int]:
    theirs = select(works.c.id).join(attempts).where(works.c.learner_id == change.learner_id)
    return theirs.where(attempts.c.assignment == change.assignment)


def _require_attempt(db: Connection, change: Change, work_id: str) -> None:
    ids = [str(each) for each in db.scalars(_attempts_of(change))]
    if work_id not in ids:
        raise GradkitError(
            f"{work_id} is not one of this learner's attempts at {change.assignment} "
            f"({', '.join(ids) or 'there are none'})."
        )
