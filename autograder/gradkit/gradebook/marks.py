"""Marks: the judge's scores, after the course's policies and staff's decisions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, func, select

from gradkit.course import Assignment, Course
from gradkit.gradebook.assignments import exercises_of, find_assignment, items_of
from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.decisions import TOTAL, UNDECIDED, Change, Decided, Decision, Kind, decided
from gradkit.gradebook.lateness import ON_TIME, Lateness, lateness_of
from gradkit.gradebook.people import LEARNERS, Learner
from gradkit.gradebook.results import at_todays_points, outcomes_of
from gradkit.gradebook.schema import answers, attempts, learners, results, works
from gradkit.gradebook.work import Work, is_collected

State = Literal["graded", "missing", "excused", "pending", "could_not_grade"]
_MARKS_PER_READ = 250


class Cell(NamedTuple):
    """One exercise or written question of one mark."""

    status: str  # a result's, or: missing, excused, pending, marked, overridden
    score: float | None = None
    automatic: float | None = None  # the judge's, where staff overrode it


@dataclass(slots=True)
class Attempt:
    work: Work
    distance: int  # above 0 where it only came along with another assignment's work
    judged: int = 0
    graded: int = 0
    automatic: float = 0  # the judge's points
    answers: dict[str, str] = field(default_factory=dict)  # each written answer's digest
    overridden: dict[str, float | None] = field(default_factory=dict)  # the judge's scores
    lateness: Lateness = ON_TIME


@dataclass(slots=True)
class Mark:
    learner: Learner
    assignment: str
    max_score: float
    due: datetime | None  # with any extension
    decisions: Decided
    attempts: list[Attempt]  # oldest first, whether they may count or not
    counted: Attempt | None = None
    state: State = "missing"
    score: float | None = None  # None unless the state is graded
    points: float = 0  # earned so far, before any penalty
    waiting_for: tuple[str, ...] = ()  # judging, marking, lateness, another attempt, a lower mark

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


def class_marks(book: Gradebook, assignment: str) -> list[Mark]:
    """Everyone's, ordered by key. It is shared until the next write: do not change it."""
    rules = _Rules(book.course, find_assignment(book.course, assignment))
    return book.remember(("marks", rules.assignment.id), lambda: _read(book, rules, None))


def mark_of(book: Gradebook, assignment: str, learner_id: int) -> Mark:
    rules = _Rules(book.course, find_assignment(book.course, assignment))
    return _read(book, rules, [learner_id])[0]


def with_cells(book: Gradebook, marks: Iterable[Mark]) -> Iterator[tuple[Mark, dict[str, Cell]]]:
    """Each mark of one assignment with its exercises and questions, in course order."""
    remaining = iter(marks)
    while chunk := list(islice(remaining, _MARKS_PER_READ)):
        rules = _Rules(book.course, find_assignment(book.course, chunk[0].assignment))
        outcomes = outcomes_of(book, (mark.work_id for mark in chunk))
        for mark in chunk:
            judged = {item: Cell(*outcome) for item, outcome in outcomes[mark.work_id].items()}
            yield mark, {item: rules.cell(mark, item, judged.get(item)) for item in rules.items}


class _Rules:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self.course = course
        self.assignment = assignment
        self.policy = assignment.late or course.settings.late
        self.counts = course.settings.counts
        self.items = {item.id: item.points for item in items_of(course, assignment)}
        self.max_score = sum(self.items.values())
        self.exercises = set(exercises_of(course, assignment))
        self.questions = [item for item in self.items if item not in self.exercises]

    def mark(self, learner: Learner, tried: list[Attempt], made: Decided, collected: bool) -> Mark:
        if all(attempt.work.submitted_at for attempt in tried):
            tried.sort(key=lambda attempt: attempt.work.submitted_at or attempt.work.received_at)
        mark = Mark(learner, self.assignment.id, self.max_score, self.assignment.due, made, tried)
        if extension := mark.decision("extension").value:
            mark.due = datetime.fromisoformat(extension)
        for attempt in tried:
            settled = mark.decision("lateness", str(attempt.work.id)).value
            attempt.lateness = lateness_of(attempt.work, mark.due, self.policy, settled)
        rivals = self._eligible(mark, collected)
        if rivals and self.counts == "best":
            mark.counted = max(reversed(rivals), key=lambda each: self._standing(mark, each))
        elif rivals:
            mark.counted = rivals[0 if self.counts == "first" else -1]
        self._total(mark, rivals if self.counts == "best" else [])
        return mark

    def cell(self, mark: Mark, item: str, judged: Cell | None) -> Cell:
        decision, attempt = mark.decision("score", item), mark.counted
        if mark.decision("excused").value:
            return Cell("excused")
        if item in self.exercises:
            if decision.value is not None:
                return Cell("overridden", decision.value, judged.score if judged else None)
            return judged or Cell("pending" if attempt else "missing")
        answer = attempt.answers.get(item, "") if attempt else ""
        if decision.value is not None and decision.basis == answer:  # not an earlier text's mark
            return Cell("marked", decision.value)
        if answer or not attempt:
            return Cell("pending" if answer else "missing")
        return Cell("not_attempted", 0) if attempt.work.readable else Cell("could_not_grade")

    def _eligible(self, mark: Mark, collected: bool) -> list[Attempt]:
        kept = [a for a in mark.attempts if not mark.decision("withdrawn", str(a.work.id)).value]
        if pinned := [each for each in kept if each.work.id == mark.decision("counts").value]:
            return pinned
        # Files that came along with other homework never stand in for a real hand-in.
        nearest = 0 if collected else min((each.distance for each in kept), default=0)
        return [each for each in kept if each.distance == nearest]

    def _overrides(self, mark: Mark) -> dict[str, float]:
        return {
            item: decision.value
            for (kind, item), decision in mark.decisions.items()
            if kind == "score" and item in self.exercises and decision.value is not None
        }

    def _exercise_points(self, mark: Mark, attempt: Attempt) -> tuple[float, int, int]:
        """With the numbers of exercises that are pending, and that could not be graded."""
        overrides = self._overrides(mark)
        replaced = [score for item, score in attempt.overridden.items() if item in overrides]
        points = attempt.automatic - sum(filter(None, replaced)) + sum(overrides.values())
        pending = len(self.exercises) - attempt.judged - (len(overrides) - len(replaced))
        return points, pending, attempt.judged - attempt.graded - replaced.count(None)

    def _standing(self, mark: Mark, attempt: Attempt) -> float:
        """Written answers play no part: only those of the attempt that counts get marked."""
        return round(self._exercise_points(mark, attempt)[0] * (100 - attempt.lateness.percent), 4)

    def _is_overmarked(self, mark: Mark, written: list[Cell]) -> bool:
        """Whether points were lowered beneath a mark that staff had given."""
        if (total := mark.decision("score").value) is not None:
            return total > round(self.max_score, 2)
        given = [
            *self._overrides(mark).items(),
            *zip(self.questions, (c.score for c in written), strict=True),
        ]
        return any((score or 0) > round(self.items[item], 2) for item, score in given)

    def _total(self, mark: Mark, rivals: list[Attempt]) -> None:
        written = [self.cell(mark, question, None) for question in self.questions]
        statuses = {cell.status for cell in written}
        points, pending, ungraded = (
            self._exercise_points(mark, mark.counted)
            if mark.counted
            else (sum(self._overrides(mark).values()), 0, 0)
        )
        mark.points = round(points + sum(cell.score or 0 for cell in written), 2)
        if mark.decision("excused").value:
            mark.state = "excused"
        elif self._is_overmarked(mark, written):
            mark.state, mark.waiting_for = "pending", ("a lower mark",)
        elif (total := mark.decision("score").value) is not None:
            mark.state, mark.score = "graded", total
        elif mark.counted or self._overrides(mark) or "marked" in statuses:
            waits = {
                "judging": pending,
                "marking": "pending" in statuses,
                "lateness": mark.lateness.unsettled,
                "another attempt": any(
                    any(self._exercise_points(mark, each)[1:])
                    for each in rivals
                    if each is not mark.counted
                ),
            }
            mark.waiting_for = tuple(reason for reason, holds in waits.items() if holds)
            if ungraded or "could_not_grade" in statuses:
                mark.state = "could_not_grade"
            elif mark.waiting_for:
                mark.state = "pending"
            else:
                mark.state = "graded"
                mark.score = round(mark.points * (100 - mark.lateness.percent) / 100, 2)


def _read(book: Gradebook, rules: _Rules, learner_ids: Sequence[int] | None) -> list[Mark]:
    people = LEARNERS if learner_ids is None else LEARNERS.where(learners.c.id.in_(learner_ids))
    with book.reading() as db:
        made = decided(db, rules.assignment.id, learner_ids)
        tried = _attempts(db, rules, learner_ids, made)
        collected = is_collected(db, rules.assignment.id)
        return [
            rules.mark(Learner._make(row), tried[row[0]], made[row[0]], collected)
            for row in db.execute(people).all()
        ]


def _attempts(
    db: Connection, rules: _Rules, learner_ids: Sequence[int] | None, made: dict[int, Decided]
) -> dict[int, list[Attempt]]:
    """By learner. The database sums the scores; only overridden ones are read singly."""
    query = select(attempts.c.distance, works).join_from(attempts, works)
    query = query.where(attempts.c.assignment == rules.assignment.id).order_by(attempts.c.work_id)
    if learner_ids is not None:
        query = query.where(works.c.learner_id.in_(learner_ids))
    found = {row[1]: Attempt(Work(*row[1:]), row[0]) for row in db.execute(query).all()}
    score, work_id = results.c.score, results.c.work_id
    # Adding "" keeps SQLite scanning each work's rows, which is quicker than seeking each one.
    fitting = at_todays_points(db, rules.course)
    ours = among(results.c.exercise + "", rules.exercises) & fitting
    sums = select(work_id, func.count(), func.count(score), func.total(score)).group_by(work_id)
    for work, *figures in db.execute(sums.where(among(work_id, found), ours)).all():
        found[work].judged, found[work].graded, found[work].automatic = figures
    if rules.questions:
        written = select(answers).where(among(answers.c.work_id, found))
        for work, question, digest in db.execute(written).all():
            found[work].answers[question] = digest
    by_learner: dict[int, list[Attempt]] = defaultdict(list)
    for attempt in found.values():
        by_learner[attempt.work.learner_id].append(attempt)
    overridden = [
        (learner, item)
        for learner, theirs in made.items()
        for kind, item in theirs
        if kind == "score" and item in rules.exercises
    ]
    singles = select(work_id, results.c.exercise, score).where(
        among(work_id, {each.work.id for learner, _ in overridden for each in by_learner[learner]}),
        among(results.c.exercise, {item for _, item in overridden}),
        fitting,
    )
    for work, exercise, automatic in db.execute(singles).all():
        found[work].overridden[exercise] = automatic
    return by_learner
