"""An assignment's leaderboard: each learner's figures, in the order of any column."""

from collections.abc import Mapping
from typing import NamedTuple

from gradkit.course import Course
from gradkit.gradebook.outcomes import Outcomes
from gradkit.grading.leaderboard import Figure, columns_for


class Row(NamedTuple):
    work_id: int
    figures: list[Figure | None]  # by column


class Ranking:
    """`main` and `second` are positions in `columns`. The chart draws one against the other."""

    def __init__(self, course: Course, outcomes: Mapping[int, Outcomes]) -> None:
        self.columns = columns = columns_for(course, outcomes.values())
        rows = (Row(at, [c.figure(theirs) for c in columns]) for at, theirs in outcomes.items())
        self.rows = [row for row in rows if any(row.figures)]
        exercises = [column.exercise for column in columns]
        self.main = exercises.index(exercises[-1]) if columns else 0
        others = [at for at in reversed(range(len(columns))) if at != self.main]
        budgeted = [at for at in others if columns[at].metric.budget]
        self.second = next(iter(budgeted + others), None)
        self._orders: dict[int, list[Row]] = {}

    def ordered_by(self, column: int) -> list[Row]:
        """The best first."""
        if column not in self._orders:
            keys = [at for at in (column, self.main, self.second) if at is not None]
            self._orders[column] = sorted(
                self.rows, key=lambda row: [self.columns[at].rank(row.figures[at]) for at in keys]
            )
        return self._orders[column]
