"""An assignment's class, summed up once and shared by all of its pages."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from gradkit.course import Assignment
from gradkit.dashboard.timings import Timing, timings
from gradkit.gradebook import Gradebook, insights
from gradkit.gradebook.assignments import exercises_of
from gradkit.gradebook.attention import Concern, concerns
from gradkit.gradebook.insights import Group
from gradkit.gradebook.marks import Cell, Mark, with_cells

_STUCK_BELOW = 0.8
_BINS = 10


class Spread(NamedTuple):
    bins: list[int]
    median: float | None
    unfinished: int  # marks that are counted with their points so far


class Findings:
    """What the judge found in the attempts that count. Staff's marks do not change it."""

    def __init__(self, book: Gradebook, work_ids: frozenset[int], exercises: list[str]) -> None:
        self.book, self.work_ids, self.exercises = book, work_ids, exercises

    @cached_property
    def statuses(self) -> dict[str, Counter[str]]:
        return insights.status_counts(self.book, self.work_ids, self.exercises)

    @cached_property
    def mistakes(self) -> list[Group]:
        return insights.ranked_mistakes(self.book, self.work_ids, self.exercises)

    @cached_property
    def unexplained(self) -> list[Group]:
        return insights.unexplained_groups(self.book, self.work_ids, self.exercises)

    @cached_property
    def timings(self) -> list[Timing]:
        return timings(self.book, self.work_ids, self.exercises)


class Survey:
    def __init__(self, book: Gradebook, assignment: Assignment, marks: list[Mark]) -> None:
        self.book, self.assignment, self.marks = book, assignment, marks
        self.counted = insights.counted_works(marks)
        exercises = exercises_of(book.course, assignment)
        self.findings = Findings(book, frozenset(self.counted), exercises)
        self._cells: dict[int, dict[str, Cell]] = {}
        self._orders: dict[str, list[Mark]] = {}
        self._answers: dict[str, tuple[list[Mark], list[Mark]]] = {}

    def with_mark(self, new: Mark) -> "Survey":
        """The same class after a decision about one learner, without reading the rest again."""
        changed = new.learner.id
        marks = [new if mark.learner.id == changed else mark for mark in self.marks]
        survey = Survey(self.book, self.assignment, marks)
        survey._cells = self._cells.copy()
        survey._cells.pop(changed, None)
        if survey.findings.work_ids == self.findings.work_ids:
            survey.findings = self.findings
        return survey

    def prepare(self) -> None:
        """Read now what the pages would otherwise read when they are first opened."""
        for name in ("statuses", "mistakes", "unexplained", "timings"):
            getattr(self.findings, name)
        self.cells(self.marks)

    def cells(self, marks: Sequence[Mark]) -> dict[int, dict[str, Cell]]:
        """By learner id. It holds these marks' cells, and perhaps others."""
        unread = [mark for mark in marks if mark.learner.id not in self._cells]
        for mark, cells in with_cells(self.book, unread):
            self._cells[mark.learner.id] = cells
        return self._cells

    def ordered_by(self, column: str) -> list[Mark]:
        """By "name", "total" or an item's id. Those without a score come last."""
        if column not in self._orders:
            if column == "name":
                order = sorted(self.marks, key=lambda m: (m.learner.name or m.learner.key).lower())
            elif column == "total":
                order = sorted(self.marks, key=lambda mark: _lowest_first(standing(mark)))
            else:
                cells = self.cells(self.marks)
                order = sorted(
                    self.marks, key=lambda m: _lowest_first(cells[m.learner.id][column].score)
                )
            self._orders[column] = order
        return self._orders[column]

    def answers_to(self, question: str) -> tuple[list[Mark], list[Mark]]:
        """By name: those who answered a written question, and those whose answer has no mark."""
        if question not in self._answers:
            answered = [
                mark
                for mark in self.ordered_by("name")
                if mark.counted and question in mark.counted.answers and mark.state != "excused"
            ]
            cells = self.cells(answered)
            waiting = [m for m in answered if cells[m.learner.id][question].status == "pending"]
            self._answers[question] = answered, waiting
        return self._answers[question]

    @cached_property
    def place_by_name(self) -> dict[int, int]:
        return {mark.learner.id: at for at, mark in enumerate(self.ordered_by("name"))}

    @cached_property
    def in_state(self) -> dict[str, list[Mark]]:
        """Beside the gradebook's states: handed_in and late."""
        found: dict[str, list[Mark]] = defaultdict(list)
        for mark in self.marks:
            found[mark.state].append(mark)
        handed_in = list(self.counted.values())
        return {**found, "handed_in": handed_in, "late": [m for m in handed_in if m.lateness.late]}

    @cached_property
    def sections(self) -> list[str]:
        return sorted({mark.learner.section for mark in self.marks} - {""})

    @cached_property
    def concerns(self) -> list[Concern]:
        return concerns(self.marks)

    @cached_property
    def stuck(self) -> list[Mark]:
        """Those with the smallest share of the judge's points. Lateness is not being stuck."""
        possible = sum(self.book.course.points[each] for each in self.findings.exercises)
        judged = [
            (mark.counted.automatic, at, mark)
            for at, mark in enumerate(self.counted.values())
            if mark.counted and mark.counted.graded == len(self.findings.exercises)
        ]
        return [mark for points, _, mark in sorted(judged) if points < _STUCK_BELOW * possible]

    @cached_property
    def spread(self) -> Spread:
        known = [(mark, score) for mark in self.marks if (score := standing(mark)) is not None]
        bins = [0] * _BINS
        for mark, score in known:
            bins[min(int(_BINS * score / (mark.max_score or 1)), _BINS - 1)] += 1
        median = statistics.median(score for _, score in known) if known else None
        return Spread(bins, median, sum(mark.score is None for mark, _ in known))


def standing(mark: Mark) -> float | None:
    """The mark, or the points so far of one that waits only for staff."""
    waits_for_staff = mark.state == "pending" and "judging" not in mark.waiting_for
    return mark.points if waits_for_staff else mark.score


def _lowest_first(score: float | None) -> tuple[bool, float]:
    return score is None, score or 0
