"""Marks: the judge's scores, after the course's policies and staff's decisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from enum import StrEnum
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, select

from gradkit.course import Course
from gradkit.course.assignments import Scheme, due_before, find_assignment
from gradkit.gradebook.book import Gradebook, among, read_fact
from gradkit.gradebook.decisions import (
    TOTAL,
    UNDECIDED,
    Change,
    Decided,
    Decision,
    Kind,
    decided,
    own_deadline,
)
from gradkit.gradebook.imports import unordered_works
from gradkit.gradebook.lateness import ON_TIME, Lateness, Settled, SlipDays, lateness_of
from gradkit.gradebook.outcomes import Outcome, Outcomes, read_outcomes
from gradkit.gradebook.people import Learner, everyone, read_learners
from gradkit.gradebook.rubric_marks import Makeup
from gradkit.gradebook.schema import GROUP_COMMENTS, attempts, works
from gradkit.gradebook.work import Role, Work, answer_digests
from gradkit.support.moments import time_zone

State = Literal["graded", "missing", "excused", "pending", "could_not_grade"]


class Wait(StrEnum):
    """What a mark is waiting for."""

    JUDGING = "judging"
    LOWER_MARK = "a lower mark"
    MARKING = "marking"
    ANOTHER_ATTEMPT = "another attempt"
    REGRADE = "a regrade"
    QUESTION = "a question"
    LATENESS = "lateness"
    SLIP_DAYS = "slip days"


class Cell(NamedTuple):
    """One exercise or written question of one mark."""

    status: str  # a result's, or: missing, excused, pending, marked, overridden
    score: float | None = None


@dataclass(slots=True)
class Attempt:
    work: Work
    role: str
    timing: str
    laid: bool  # over the earlier ones; a migrated attempt is not, until a regrade
    outcomes: Outcomes  # of the assignment's exercises, as far as they are judged
    answers: dict[str, str]  # each written answer's digest
    lateness: Lateness = ON_TIME
    withdrawn: bool = False
    readable: bool = True  # no unread file may hold a written answer
    automatic: float = field(init=False)  # the judge's points
    graded: int = field(init=False)  # how many exercises have a score

    def __post_init__(self) -> None:
        scores = [each.score for each in self.outcomes.values() if each.score is not None]
        self.automatic, self.graded = sum(scores), len(scores)

    @property
    def came_along(self) -> bool:
        """An earlier gradkit took it from other homework."""
        return self.role in (Role.STAND_IN, Role.ASIDE)

    @property
    def stands(self) -> bool:
        """Whether later attempts are laid over it."""
        return self.role == Role.SENT and not self.withdrawn


@dataclass(slots=True)
class Mark:
    learner: Learner
    scheme: Scheme
    due: datetime | None  # with any extension or extra time
    decisions: Decided
    attempts: list[Attempt]  # oldest first, whether they may count or not
    group_comments: dict[str, list[str]]  # the whole assignment's, whether they apply or not
    slip_days: SlipDays  # in a whole class's marks, only worked out for those who are late
    counted: Attempt | None = None
    state: State = "missing"
    score: float | None = None  # None unless the state is graded
    points: float = 0  # earned so far, before any penalty
    waiting_for: tuple[Wait, ...] = ()

    def __str__(self) -> str:
        late = " late" * self.lateness.late
        if self.state == "graded":
            return f"{self.score:g}/{self.max_score:g}{late}"
        words = self.state.replace("_", " ")
        return words if self.state in ("missing", "excused") else f"{words} ({self.points:g}){late}"

    @property
    def assignment(self) -> str:
        return self.scheme.assignment.id

    @property
    def max_score(self) -> float:
        return self.scheme.max_score

    @property
    def work_id(self) -> int | None:
        return self.counted.work.id if self.counted else None

    @property
    def lateness(self) -> Lateness:
        return self.counted.lateness if self.counted else ON_TIME

    @property
    def penalty_percent(self) -> float:
        """An excusal, or a total set by staff, leaves no room for one."""
        return 0 if self._is_exempt else self.lateness.percent

    @property
    def slip_days_spent(self) -> int:
        return 0 if self._is_exempt else self.lateness.slipped

    @property
    def _is_exempt(self) -> bool:
        return self.state == "excused" or self.decision("score").value is not None

    def decision(self, kind: Kind, item: str = TOTAL) -> Decision:
        return self.decisions.get((kind, item), UNDECIDED)

    def change(self, kind: Kind, item: str, value: Any, version: int | None = None) -> Change:
        """For `decide`. Without a version, it expects the one that this mark was read with."""
        expected = self.decision(kind, item).version if version is None else version
        return Change(self.learner.id, self.assignment, kind, item, value, expected, self.work_id)

    def makeup(self, question: str) -> Makeup | None:
        """The rubric items of the written answer that counts."""
        decision = self.decision("score", question)
        stored = decision.rubric and decision.rubric.get(decision.basis)
        return Makeup.of(stored) if stored and self.cell(question).status == "marked" else None

    def cells(self) -> dict[str, Cell]:
        """Its exercises and questions, in course order."""
        return {item: self.cell(item) for item in self.scheme.points}

    def cell(self, item: str) -> Cell:
        decision, attempt = self.decision("score", item), self.counted
        if self.decision("excused").value:
            return Cell("excused")
        if item in self.scheme.exercises:
            if decision.value is not None:
                return Cell("overridden", decision.value)
            if attempt and (judged := attempt.outcomes.get(item)):
                return Cell(judged.status, judged.score)
            return Cell("pending" if attempt else "missing")
        answer = attempt.answers.get(item, "") if attempt else ""
        if decision.value is not None and decision.basis == answer:  # not an earlier text's mark
            return Cell("marked", decision.value)
        if answer or not attempt:
            return Cell("pending" if answer else "missing")
        return Cell("not_attempted", 0) if attempt.readable else Cell("could_not_grade")


def class_marks(book: Gradebook, assignment: str) -> list[Mark]:
    """Everyone's, ordered by key. Only those that have changed are read again."""
    course, name = book.course, find_assignment(book.course, assignment).id
    earlier = due_before(course, name) if course.settings.late.slip_days else []

    def read(db: Connection, last: list[Mark] | None, changed: set[int]) -> list[Mark]:
        if last is None:
            return _read_many(db, course, name, None)
        marks = [mark for mark in last if mark.learner.id not in changed]
        if marks:
            details = {who.id: who for who in everyone(book)}
            marks = [_named(mark, details.get(mark.learner.id, mark.learner)) for mark in marks]
        if changed:
            marks += _read_many(db, course, name, changed)
        return sorted(marks, key=attrgetter("learner.key"))

    return book.remember(("marks", name), read, [name, *(each.id for each in earlier)])


def _named(mark: Mark, learner: Learner) -> Mark:
    return mark if mark.learner == learner else replace(mark, learner=learner)


def mark_of(book: Gradebook, assignment: str, learner_id: int) -> Mark:
    with book.reading() as db:
        return read_marks(db, book.course, assignment, [learner_id])[0]


def counted_works(marks: Iterable[Mark]) -> dict[int, Mark]:
    return {m.counted.work.id: m for m in marks if m.counted and m.state != "excused"}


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
    db: Connection, course: Course, assignment: str, learner_ids: Collection[int] | None
) -> list[Mark]:
    """Earlier assignments are read only for those who are late, and so may spend slip days."""
    marks = _read(db, course, assignment, learner_ids, {})
    if not course.settings.late.slip_days:
        return marks
    late = {m.learner.id for m in marks if any(each.lateness.percent for each in m.attempts)}
    again = {m.learner.id: m for m in _with_slip_days(db, course, assignment, late)}
    return [again.get(mark.learner.id, mark) for mark in marks]


def _with_slip_days(
    db: Connection, course: Course, assignment: str, learner_ids: Collection[int]
) -> list[Mark]:
    """Each assignment that is due earlier takes its slip days first."""
    having = dict.fromkeys(learner_ids, SlipDays(course.settings.late.slip_days or 0))
    doubts = {Wait.LATENESS, Wait.QUESTION, Wait.ANOTHER_ATTEMPT}
    for earlier in due_before(course, assignment):
        for mark in _read(db, course, earlier.id, learner_ids, having):
            left, in_doubt = mark.slip_days
            if left and not doubts.isdisjoint(mark.waiting_for):
                in_doubt |= any(each.lateness != ON_TIME for each in mark.attempts)
            having[mark.learner.id] = SlipDays(left - mark.slip_days_spent, in_doubt)
    return _read(db, course, assignment, learner_ids, having)


def _read(
    db: Connection,
    course: Course,
    assignment: str,
    learner_ids: Collection[int] | None,
    slip_days: dict[int, SlipDays],
    instead: dict[int, Outcomes] | None = None,
) -> list[Mark]:
    scheme, zone = Scheme.of(course, assignment), time_zone(course.settings.timezone)
    made = decided(db, scheme.assignment.id, learner_ids)
    tried = _attempts(db, scheme, learner_ids, instead or {})
    comments = read_fact(db, GROUP_COMMENTS.format(scheme.assignment.id)) or {}
    due, unordered = scheme.assignment.due, unordered_works(db)
    none = SlipDays()
    marks = (
        Mark(who, scheme, due, made[who.id], tried[who.id], comments, slip_days.get(who.id, none))
        for who in read_learners(db, learner_ids)
    )
    return [_settled(mark, zone, unordered) for mark in marks]


def _attempts(
    db: Connection,
    scheme: Scheme,
    learner_ids: Collection[int] | None,
    instead: dict[int, Outcomes],
) -> dict[int, list[Attempt]]:
    """By learner, oldest first."""
    query = select(*attempts.c["role", "timing", "laid"], works).join_from(attempts, works)
    query = query.where(attempts.c.assignment == scheme.assignment.id).order_by(attempts.c.position)
    if learner_ids is not None:
        query = query.where(among(works.c.learner_id, learner_ids))
    filed = [(Work._make(row[3:]), row[:3]) for row in db.execute(query).all()]
    ids = [work.id for work, _ in filed]
    judged = {at: _fitting(theirs, scheme) for at, theirs in read_outcomes(db, Outcome, ids)}
    judged |= instead
    answers = answer_digests(db, ids)
    found: dict[int, list[Attempt]] = defaultdict(list)
    for work, (role, timing, laid) in filed:
        attempt = Attempt(work, role, timing, laid, judged.get(work.id, {}), answers[work.id])
        found[work.learner_id].append(attempt)
    return found


def _fitting(outcomes: Outcomes, scheme: Scheme) -> Outcomes:
    """A score from before its exercise's points changed fits no total."""
    worth = scheme.exercises.get
    if [each.max_score for each in outcomes.values()] == [*map(worth, outcomes)]:
        return outcomes  # as nearly always, and twice as quick
    return {name: each for name, each in outcomes.items() if each.max_score == worth(name)}


def _settled(mark: Mark, zone: tzinfo, unordered: set[int]) -> Mark:
    scheme, made = mark.scheme, mark.decisions
    mark.due = own_deadline(mark.due, made, zone)
    _settle_attempts(mark, mark.due and mark.due.astimezone(zone))
    overrides = {
        item: decision.value
        for (kind, item), decision in made.items()
        if kind == "score" and item in scheme.exercises and decision.value is not None
    }
    rivals = eligible = _eligible(mark)
    if scheme.counts != "best":
        rivals = rivals[:1] if scheme.counts == "first" else rivals[-1:]
    tallies = [_tally(scheme, attempt, overrides) for attempt in reversed(rivals)]
    # Written answers play no part in the choice: only those of the attempt that counts get marked.
    best = max(tallies, key=_standing, default=_Tally(None, sum(overrides.values()), 0, 0))
    mark.counted = best.attempt
    _recall_written_marks(mark)
    doubts = {
        Wait.QUESTION: any(a.stands and a.work.id in unordered for a in mark.attempts),
        Wait.ANOTHER_ATTEMPT: any(t.pending or t.ungraded for t in tallies if t is not best),
        Wait.SLIP_DAYS: mark.slip_days.in_doubt
        and scheme.late.slip_days != 0
        and any(each.lateness.percent or each.lateness.slipped for each in rivals),
        Wait.REGRADE: len(eligible) > 1
        and not (best.attempt and best.attempt.laid)
        and scheme.counts != "first"
        and _lacks_a_part(mark, eligible, overrides),
    }
    _total(mark, best, overrides, doubts)
    return mark


def _settle_attempts(mark: Mark, due: datetime | None) -> None:
    earlier: set[Lateness] = set()
    all_read = True
    for attempt in mark.attempts:
        work, number = attempt.work, str(attempt.work.id)
        said = Settled(*mark.decision("lateness", number)[:2])
        attempt.lateness = lateness_of(work, attempt.timing, due, mark.scheme.late, said, earlier)
        attempt.withdrawn = bool(mark.decision("withdrawn", number).value)
        # The judge holds an exercise for as long as an earlier unread file has not been sent again.
        is_clear = all_read or not attempt.laid or attempt.graded == len(attempt.outcomes)
        attempt.readable = work.readable and is_clear
        if attempt.role == Role.SENT:
            earlier.add(attempt.lateness)
            all_read &= work.readable or attempt.withdrawn
        attempt.lateness = mark.slip_days.spent_on(attempt.lateness, mark.scheme.late)


def _recall_written_marks(mark: Mark) -> None:
    """A text that was marked before has its mark again whenever it counts."""
    for question in mark.scheme.questions:
        decision = mark.decision("score", question)
        text = mark.counted.answers.get(question, "") if mark.counted else ""
        if decision.earlier and text in decision.earlier:
            recalled = decision._replace(value=decision.earlier[text], basis=text)
            mark.decisions["score", question] = recalled


def _lacks_a_part(mark: Mark, eligible: list[Attempt], overrides: dict[str, float]) -> bool:
    """Whether an attempt that is not yet laid over the others is known to need them."""

    def statuses(attempt: Attempt | None, unit: list[str]) -> set[str]:
        return {o.status for name in unit if attempt and (o := attempt.outcomes.get(name))}

    lacks_written = any(
        mark.cell(question).status == "not_attempted" and question in other.answers
        for question in mark.scheme.questions
        for other in eligible
    )
    return lacks_written or any(
        statuses(mark.counted, unit) == {"not_attempted"}
        and overrides.keys().isdisjoint(unit)
        and any(statuses(other, unit) - {"not_attempted", "could_not_grade"} for other in eligible)
        for unit in mark.scheme.units
    )


def _eligible(mark: Mark) -> list[Attempt]:
    kept = [each for each in mark.attempts if not each.withdrawn and each.role != Role.ASKED]
    if pinned := [each for each in kept if each.work.id == mark.decision("counts").value]:
        return pinned
    sent = [each for each in kept if each.role == Role.SENT]
    return sent or [each for each in kept if each.role == Role.STAND_IN]


class _Tally(NamedTuple):
    """An attempt's exercises, with staff's overrides."""

    attempt: Attempt | None
    points: float
    pending: int
    ungraded: int


def _tally(scheme: Scheme, attempt: Attempt, overrides: dict[str, float]) -> _Tally:
    judged = attempt.outcomes
    replaced = [judged[item].score for item in overrides if item in judged]
    points = attempt.automatic - sum(filter(None, replaced)) + sum(overrides.values())
    pending = len(scheme.exercises) - len(judged) - (len(overrides) - len(replaced))
    return _Tally(attempt, points, pending, len(judged) - attempt.graded - replaced.count(None))


def _standing(tally: _Tally) -> tuple[float, int]:
    lateness = tally.attempt.lateness if tally.attempt else ON_TIME
    return round(tally.points * (100 - lateness.percent), 4), -lateness.slipped


def _total(
    mark: Mark, tally: _Tally, overrides: dict[str, float], doubts: dict[Wait, bool]
) -> None:
    """`doubts` are about whether the right attempt counts."""
    written = {question: mark.cell(question) for question in mark.scheme.questions}
    statuses = {cell.status for cell in written.values()}
    marked = {question: cell.score for question, cell in written.items() if cell.score}
    mark.points = round(tally.points + sum(marked.values()), 2)
    total = mark.decision("score").value
    if mark.decision("excused").value:
        mark.state = "excused"
    elif _is_overmarked(mark.scheme, overrides | marked if total is None else {TOTAL: total}):
        mark.state, mark.waiting_for = "pending", (Wait.LOWER_MARK,)
    elif total is not None:
        mark.state, mark.score = "graded", total
    elif not mark.counted and any(a.role == Role.ASKED and not a.withdrawn for a in mark.attempts):
        mark.state, mark.waiting_for = "pending", (Wait.QUESTION,)
    elif mark.counted or overrides or "marked" in statuses:
        waits = {
            Wait.JUDGING: tally.pending,
            Wait.MARKING: "pending" in statuses,
            Wait.LATENESS: mark.lateness.unsettled,
            **doubts,
        }
        mark.waiting_for = tuple(reason for reason, holds in waits.items() if holds)
        if tally.ungraded or "could_not_grade" in statuses:
            mark.state = "could_not_grade"
        elif mark.waiting_for:
            mark.state = "pending"
        else:
            mark.state = "graded"
            mark.score = round(mark.points * (100 - mark.lateness.percent) / 100, 2)


def _is_overmarked(scheme: Scheme, given: dict[str, float]) -> bool:
    """Whether points were lowered beneath a mark that staff had given."""
    is_over = any(score > scheme.most_for(item) for item, score in given.items())
    return is_over and not scheme.has_extra_credit
