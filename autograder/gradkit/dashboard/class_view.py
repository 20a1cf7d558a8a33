"""An assignment's class, summed up once and shared by all of its pages."""

import statistics
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from gradkit.course import Course
from gradkit.course.assignments import Scheme
from gradkit.course.settings import Assignment
from gradkit.dashboard.names import folded
from gradkit.dashboard.ranking import Ranking
from gradkit.gradebook import Gradebook
from gradkit.gradebook.attention import Concern, concerns
from gradkit.gradebook.group_comments import GroupKey, stored_with
from gradkit.gradebook.insights import Findings
from gradkit.gradebook.leaving import without_absent_leavers
from gradkit.gradebook.mark_record import Mark, Wait, counted_works
from gradkit.gradebook.marking_queue import Answer, answers_to
from gradkit.gradebook.marks import class_marks

_STUCK_BELOW = 0.8
_BINS = 10


class Spread(NamedTuple):
    bins: list[int]
    median: float | None
    unfinished: int  # marks that are counted with their points so far


class GroupComment(NamedTuple):
    text: str
    readers: set[int]  # the learners who have it, and still make that mistake


class ClassView:
    def __init__(
        self, course: Course, assignment: Assignment, marks: list[Mark], last: "ClassView | None"
    ) -> None:
        self.course, self.assignment, self.marks = course, assignment, marks
        self.scheme = Scheme.of(course, assignment.id)
        self.counted = counted_works(marks)
        outcomes = {at: mark.counted.outcomes for at, mark in self.counted.items() if mark.counted}
        self.findings: Findings = Findings(outcomes, list(self.scheme.exercises))
        self._ranking: Ranking | None = None
        if last and last.findings.outcomes == outcomes:  # as after most of staff's decisions
            self.findings, self._ranking = last.findings, last._ranking
        self._orders: dict[str, list[Mark]] = {}
        self._answers: dict[str, list[Answer]] = {}

    def ordered_by(self, column: str) -> list[Mark]:
        """By "name", "total", "stuck" or an item's id. Those without a score come last."""
        if column not in self._orders:
            if column == "name":
                order = sorted(self.marks, key=lambda m: folded(m.learner.name or m.learner.key))
            elif column == "stuck":
                order = self.stuck
            elif column == "total":
                order = sorted(self.marks, key=lambda mark: _lowest_first(_score_so_far(mark)))
            else:
                order = sorted(self.marks, key=lambda mark: _lowest_first(mark.cell(column).score))
            self._orders[column] = order
        return self._orders[column]

    def answers_to(self, book: Gradebook, question: str) -> list[Answer]:
        if question not in self._answers:
            self._answers[question] = answers_to(book, self.marks, question)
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
    def group_comments(self) -> dict[GroupKey, GroupComment]:
        found: dict[GroupKey, GroupComment] = {}
        for mark in self.marks:
            for group, text, applies in stored_with(mark):
                comment = found.setdefault(group, GroupComment(text, set()))
                if applies and mark.work_id in self.counted:
                    comment.readers.add(mark.learner.id)
        return found

    @property
    def ranking(self) -> Ranking:
        if not self._ranking:
            self._ranking = Ranking(self.course, self.findings.outcomes)
        return self._ranking

    @cached_property
    def stuck(self) -> list[Mark]:
        """The fewest points for code first, with overrides. Being late is not being stuck."""
        exercises = self.scheme.exercises
        judged = []
        for at, mark in enumerate(self.counted.values()):
            is_overridden = mark.decisions and any(item in exercises for _, item in mark.decisions)
            if mark.counted and not is_overridden:  # most of the class, and much quicker
                graded, points = mark.counted.graded, mark.counted.automatic
            else:
                scores = [s for each in exercises if (s := mark.cell(each).score) is not None]
                graded, points = len(scores), sum(scores)
            if graded == len(exercises):
                judged.append((points, at, mark))
        enough = _STUCK_BELOW * sum(exercises.values())
        return [mark for points, _, mark in sorted(judged) if points < enough]

    @cached_property
    def spread(self) -> Spread:
        known = [(mark, score) for mark in self.marks if (score := _score_so_far(mark)) is not None]
        bins = [0] * _BINS
        for mark, score in known:
            bins[min(int(_BINS * score / (mark.max_score or 1)), _BINS - 1)] += 1
        median = statistics.median(score for _, score in known) if known else None
        return Spread(bins, median, sum(mark.score is None for mark, _ in known))


class ClassViews:
    """A view of each assignment and set of sections, for as long as the marks stay the same."""

    def __init__(self, book: Gradebook) -> None:
        self._book = book
        self._last: dict[tuple[str, frozenset[str] | None], tuple[list[Mark], ClassView]] = {}

    def of(self, assignment: Assignment, sections: frozenset[str] | None) -> ClassView:
        every = class_marks(self._book, assignment.id)
        source, view = self._last.get((assignment.id, sections), (None, None))
        if not view or source is not every:
            listed = without_absent_leavers(every)
            marks = [m for m in listed if sections is None or m.learner.section in sections]
            view = ClassView(self._book.course, assignment, marks, view)
            self._last[assignment.id, sections] = every, view
        return view


def _score_so_far(mark: Mark) -> float | None:
    """The mark, or the points so far of one that waits only for staff."""
    waits_for_staff = mark.state == "pending" and Wait.JUDGING not in mark.waiting_for
    return mark.points if waits_for_staff else mark.score


def _lowest_first(score: float | None) -> tuple[bool, float]:
    return score is None, score or 0
