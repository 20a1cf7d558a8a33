"""One learner's mark for one assignment, with all that it was worked out from."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from gradkit.course.assignments import Scheme
from gradkit.gradebook.decisions import (
    TOTAL,
    UNDECIDED,
    Change,
    Decided,
    Decision,
    Kind,
)
from gradkit.gradebook.lateness import ON_TIME, Lateness, SlipDays
from gradkit.gradebook.outcomes import Judged, Outcomes
from gradkit.gradebook.people import Learner
from gradkit.gradebook.rubric_marks import Makeup
from gradkit.gradebook.work import Role, Work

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
    ACCEPTANCE = "acceptance"


class Cell(NamedTuple):
    """One exercise or written question of one mark."""

    status: str  # a result's, or: missing, excused, pending, marked, overridden
    score: float | None = None


class Attempt(Struct, gc=False):
    work: Work
    role: str
    timing: str
    laid: bool  # over the earlier ones; a migrated attempt is not, until a regrade
    judged: Judged  # the assignment's exercises, as far as they are
    answers: dict[str, str]  # each written answer's digest
    lateness: Lateness = ON_TIME
    withdrawn: bool = False
    readable: bool = True  # no unread file may hold a written answer
    follows_feedback: bool = False  # it may have been sent after they saw their results

    @property
    def outcomes(self) -> Outcomes:
        return self.judged.outcomes

    @property
    def automatic(self) -> float:
        """The judge's points."""
        return self.judged.points

    @property
    def graded(self) -> int:
        return self.judged.graded

    @property
    def came_along(self) -> bool:
        """Whether an earlier gradkit filed it here from another assignment's hand-in."""
        return self.role in (Role.STAND_IN, Role.ASIDE)

    @property
    def stands(self) -> bool:
        """Whether later attempts are laid over it."""
        return self.role == Role.SENT and not self.withdrawn


class Mark(Struct, gc=False):
    """A term has thousands, which the garbage collector need not follow: none is in a cycle."""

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
    def is_chosen(self) -> bool:
        """Whether staff chose the attempt that counts."""
        return (
            bool(self.decisions and self.counted) and self.decision("counts").value == self.work_id
        )

    def follows_choice(self, attempt: Attempt) -> bool:
        """Whether it is shut out by a choice that staff made without knowing of it."""
        if not (self.is_chosen and attempt.stands) or attempt is self.counted:
            return False
        choice = self.decision("counts")
        if choice.basis:
            return str(attempt.work.id) not in choice.basis.split()
        return bool(choice.at and attempt.work.received_at > choice.at)  # an earlier gradkit's

    @property
    def penalty_percent(self) -> float:
        """There is none if the learner is excused, or staff have set their total."""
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


def counted_works(marks: Iterable[Mark]) -> dict[int, Mark]:
    return {m.counted.work.id: m for m in marks if m.counted and m.state != "excused"}
