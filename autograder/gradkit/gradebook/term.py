"""The term total: the weighted mean of a learner's percentages. See docs/term.md."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct
from sqlalchemy import select

from gradkit.course import Course
from gradkit.course.assignments import assignments_of
from gradkit.gradebook.audit import is_published
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.lateness import lateness_at
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import class_marks, read_marks
from gradkit.gradebook.people import Learner
from gradkit.gradebook.schema import attempts, decisions
from gradkit.gradebook.work import Role


class Standing(StrEnum):
    """How an assignment stands in one learner's total. Only the first two have a percentage."""

    GRADED = "graded"
    MISSING = "missing"
    WAITS = "pending"
    EXCUSED = "excused"
    NOT_DUE = "not due yet"
    UNPUBLISHED = "not published"
    WEIGHTLESS = "does not count"


class Part(Struct, gc=False):
    mark: Mark
    standing: Standing
    percent: float | None = None
    is_dropped: bool = False


class Total(NamedTuple):
    learner: Learner
    parts: list[Part]  # in course order
    percent: float | None  # of the parts that do not wait; None if nothing counts yet
    waits: bool

    @property
    def final(self) -> float | str | None:
        """For an export, where a figure that may still change must not pass for a mark."""
        return Standing.WAITS.value if self.waits else self.percent

    @property
    def slip_days_spent(self) -> int:
        return sum(part.mark.slip_days_spent for part in self.parts)


class _Progress(NamedTuple):
    """How far the class is. It decides whether absent work is missing, not due or waited for."""

    begun: Collection[str]  # assignments that are published, or that anyone has work or points in
    asked: Collection[str]  # those with a hand-in that may turn out to be anyone's
    now: datetime


def class_totals(book: Gradebook) -> list[Total]:
    """Ordered by key."""
    return _totals(book, [class_marks(book, each.id) for each in assignments_of(book.course)])


def totals_of(book: Gradebook, learner_ids: Collection[int]) -> list[Total]:
    """Ordered by key. For a few learners, as it does not read the whole class."""
    course = book.course
    with book.reading() as db:
        columns = [read_marks(db, course, a.id, learner_ids) for a in assignments_of(course)]
    return _totals(book, columns)


def counting_marks(totals: Iterable[Total]) -> list[list[Mark]]:
    """The marks behind these totals, by assignment."""
    found: dict[str, list[Mark]] = {}
    for part in (part for total in totals for part in total.parts):
        if part.standing is not Standing.WEIGHTLESS:
            found.setdefault(part.mark.assignment, []).append(part.mark)
    return list(found.values())


def published_total(book: Gradebook, marks: Sequence[Mark], shown: Collection[str]) -> Total:
    """As the learner sees it: only the `shown` assignments play any part."""
    progress = _progress(book, shown)
    parts = [
        _part(mark, progress) if mark.assignment in shown else Part(mark, Standing.UNPUBLISHED)
        for mark in marks
    ]
    return _total(book.course, parts)


def _totals(book: Gradebook, columns: list[list[Mark]]) -> list[Total]:
    sent = select(attempts.c.assignment).filter_by(role=Role.SENT)
    scored = select(decisions.c.assignment).filter_by(kind="score")
    with book.reading() as db:
        begun = set(db.scalars(sent.union(scored.where(decisions.c.value.is_not(None)))))
    begun |= {each.id for each in assignments_of(book.course) if is_published(book, each.id)}
    progress, rows = _progress(book, begun), dict[int, list[Part]]()
    for marks in columns:
        for mark in marks:
            rows.setdefault(mark.learner.id, []).append(_part(mark, progress))
    return [_total(book.course, parts) for parts in rows.values()]


def _progress(book: Gradebook, begun: Collection[str]) -> _Progress:
    asked = select(attempts.c.assignment).filter_by(role=Role.ASKED).distinct()
    with book.reading() as db:
        return _Progress(begun, set(db.scalars(asked)), datetime.now(UTC))


def _part(mark: Mark, progress: _Progress) -> Part:
    if not (mark.scheme.assignment.weight and mark.max_score):
        return Part(mark, Standing.WEIGHTLESS)
    if mark.score is not None:
        return Part(mark, Standing.GRADED, 100 * mark.score / mark.max_score)
    if mark.state != "missing":
        return Part(mark, Standing.EXCUSED if mark.state == "excused" else Standing.WAITS)
    is_begun = mark.assignment in progress.begun
    if not (lateness_at(progress.now, mark.due, mark.scheme.late).late if mark.due else is_begun):
        return Part(mark, Standing.NOT_DUE)
    if not is_begun or mark.assignment in progress.asked:  # their work may be in a download
        return Part(mark, Standing.WAITS)
    return Part(mark, Standing.MISSING, 0)


def _total(course: Course, parts: list[Part]) -> Total:
    ordinary, earned, waits = [], 0.0, False
    for at, part in enumerate(parts):
        if part.percent is not None:
            assignment = part.mark.scheme.assignment
            if assignment.extra_credit:
                earned += assignment.weight * part.percent
            else:
                ordinary.append((round(part.percent, 9), -assignment.weight, at))
        elif part.standing is Standing.WAITS:
            waits = True
    ordinary.sort()
    dropped = min(course.settings.term.drop_lowest, max(len(ordinary) - 1, 0))
    for *_, at in ordinary[:dropped]:
        parts[at].is_dropped = True
    weights = 0.0
    for percent, negated_weight, _ in ordinary[dropped:]:
        earned -= negated_weight * percent
        weights -= negated_weight
    mean = round(earned / weights + 1e-9, 2) if weights else None  # a half goes up, as on paper
    return Total(parts[0].mark.learner, parts, mean, waits)
