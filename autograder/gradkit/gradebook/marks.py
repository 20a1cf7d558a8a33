"""Marks: the judge's scores, after the course's policies and staff's decisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, select

from gradkit.course.assignments import Scheme
from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.decisions import TOTAL, UNDECIDED, Change, Decided, Decision, Kind, decided
from gradkit.gradebook.lateness import ON_TIME, Lateness, lateness_of
from gradkit.gradebook.outcomes import Outcome, Outcomes, read_outcomes
from gradkit.gradebook.people import Learner, read_learners
from gradkit.gradebook.schema import attempts, works
from gradkit.gradebook.work import Work, answer_digests, is_collected

State = Literal["graded", "missing", "excused", "pending", "could_not_grade"]


class Wait(StrEnum):
    """What a mark is waiting for."""

    JUDGING = "judging"
    LOWER_MARK = "a lower mark"
    MARKING = "marking"
    ANOTHER_ATTEMPT = "another attempt"
    MISSING_PART = "a missing part"
    LATENESS = "lateness"


class Cell(NamedTuple):
    """One exercise or written question of one mark."""

    status: str  # a result's, or: missing, excused, pending, marked, overridden
    score: float | None = None


@dataclass(slots=True)
class Attempt:
    work: Work
    distance: int  # above 0 where it only came along with another assignment's work
    outcomes: Outcomes  # of the assignment's exercises, as far as they are judged
    answers: dict[str, str]  # each written answer's digest
    lateness: Lateness = ON_TIME
    automatic: float = field(init=False)  # the judge's points
    graded: int = field(init=False)  # how many exercises have a score

    def __post_init__(self) -> None:
        scores = [each.score for each in self.outcomes.values() if each.score is not None]
        self.automatic, self.graded = sum(scores), len(scores)


@dataclass(slots=True)
class Mark:
    learner: Learner
    scheme: Scheme
    due: datetime | None  # with any extension
    decisions: Decided
    attempts: list[Attempt]  # oldest first, whether they may count or not
    counted: Attempt | None = None
    state: State = "missing"
    score: float | None = None  # None unless the state is graded
    points: float = 0  # earned so far, before any penalty
    waiting_for: tuple[Wait, ...] = ()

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
        is_exempt = self.state == "excused" or self.decision("score").value is not None
        return 0 if is_exempt else self.lateness.percent

    def decision(self, kind: Kind, item: str = TOTAL) -> Decision:
        return self.decisions.get((kind, item), UNDECIDED)

    def change(self, kind: Kind, item: str, value: Any, version: int | None = None) -> Change:
        """For `decide`. Without a version, it expects the one that this mark was read with."""
        expected = self.decision(kind, item).version if version is None else version
        return Change(self.learner.id, self.assignment, kind, item, value, expected, self.work_id)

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
        return Cell("not_attempted", 0) if attempt.work.readable else Cell("could_not_grade")


class _Class(NamedTuple):
    is_collected: bool
    marks: list[Mark]


def class_marks(book: Gradebook, assignment: str) -> list[Mark]:
    """Everyone's, ordered by key. Only those that have changed are read again."""
    scheme = Scheme.of(book.course, assignment)

    def read(db: Connection, last: _Class | None, changed: set[int]) -> _Class:
        collected = is_collected(db, scheme.assignment.id)
        if last is None or last.is_collected != collected:
            return _Class(collected, _read(db, scheme, collected, None))
        marks = [mark for mark in last.marks if mark.learner.id not in changed]
        marks += _read(db, scheme, collected, changed)
        return _Class(collected, sorted(marks, key=lambda mark: mark.learner.key))

    return book.remember(("marks", scheme.assignment.id), read).marks


def mark_of(book: Gradebook, assignment: str, learner_id: int) -> Mark:
    scheme = Scheme.of(book.course, assignment)
    with book.reading() as db:
        return _read(db, scheme, is_collected(db, scheme.assignment.id), [learner_id])[0]


def counted_works(marks: Iterable[Mark]) -> dict[int, Mark]:
    return {m.counted.work.id: m for m in marks if m.counted and m.state != "excused"}


def _read(
    db: Connection, scheme: Scheme, collected: bool, learner_ids: Collection[int] | None
) -> list[Mark]:
    made = decided(db, scheme.assignment.id, learner_ids)
    tried = _attempts(db, scheme, learner_ids)
    return [
        _mark(learner, scheme, tried[learner.id], made[learner.id], collected)
        for learner in read_learners(db, learner_ids)
    ]


def _attempts(
    db: Connection, scheme: Scheme, learner_ids: Collection[int] | None
) -> dict[int, list[Attempt]]:
    """By learner, in order of arrival."""
    query = select(attempts.c.distance, works).join_from(attempts, works).order_by(works.c.id)
    query = query.where(attempts.c.assignment == scheme.assignment.id)
    if learner_ids is not None:
        query = query.where(among(works.c.learner_id, learner_ids))
    filed = [(Work._make(row[1:]), row[0]) for row in db.execute(query).all()]
    ids, worth = [work.id for work, _ in filed], scheme.exercises.get
    # A score from before its exercise's points changed fits no total.
    judged = {
        work_id: {name: each for name, each in theirs.items() if each.max_score == worth(name)}
        for work_id, theirs in read_outcomes(db, Outcome, ids)
    }
    answers = answer_digests(db, ids)
    found: dict[int, list[Attempt]] = defaultdict(list)
    for work, distance in filed:
        attempt = Attempt(work, distance, judged.get(work.id, {}), answers[work.id])
        found[work.learner_id].append(attempt)
    return found


def _mark(
    learner: Learner, scheme: Scheme, tried: list[Attempt], made: Decided, collected: bool
) -> Mark:
    if all(attempt.work.submitted_at for attempt in tried):
        tried.sort(key=lambda attempt: attempt.work.submitted_at or attempt.work.received_at)
    mark = Mark(learner, scheme, scheme.assignment.due, made, tried)
    if extension := mark.decision("extension").value:
        mark.due = datetime.fromisoformat(extension)
    earlier: set[Lateness] = set()
    for attempt in tried:
        settled = mark.decision("lateness", str(attempt.work.id)).value
        attempt.lateness = lateness_of(attempt.work, mark.due, scheme.late, settled, earlier)
        if not attempt.distance:
            earlier.add(attempt.lateness)
    overrides = {
        item: decision.value
        for (kind, item), decision in made.items()
        if kind == "score" and item in scheme.exercises and decision.value is not None
    }
    rivals = eligible = _eligible(mark, collected)
    if scheme.counts != "best":
        rivals = rivals[:1] if scheme.counts == "first" else rivals[-1:]
    tallies = [_tally(scheme, attempt, overrides) for attempt in reversed(rivals)]
    # Written answers play no part in the choice: only those of the attempt that counts get marked.
    best = max(tallies, key=_standing, default=_Tally(None, sum(overrides.values()), 0, 0))
    mark.counted = best.attempt
    doubts = {
        Wait.ANOTHER_ATTEMPT: any(t.pending or t.ungraded for t in tallies if t is not best),
        Wait.MISSING_PART: len(eligible) > 1
        and scheme.counts != "first"
        and _lacks_a_part(mark, eligible, overrides),
    }
    _total(mark, best, overrides, doubts)
    return mark


def _lacks_a_part(mark: Mark, eligible: list[Attempt], overrides: dict[str, float]) -> bool:
    """Learners often send again only the file that they changed, or forgot."""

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


def _eligible(mark: Mark, collected: bool) -> list[Attempt]:
    kept = [a for a in mark.attempts if not mark.decision("withdrawn", str(a.work.id)).value]
    if pinned := [each for each in kept if each.work.id == mark.decision("counts").value]:
        return pinned
    # Files that came along with other homework never stand in for a real hand-in.
    nearest = 0 if collected else min((each.distance for each in kept), default=0)
    return [each for each in kept if each.distance == nearest]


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


def _standing(tally: _Tally) -> float:
    lateness = tally.attempt.lateness if tally.attempt else ON_TIME
    return round(tally.points * (100 - lateness.percent), 4)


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
    return any(score > scheme.most_for(item) for item, score in given.items())
