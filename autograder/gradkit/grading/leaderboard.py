"""What a leaderboard lists, in the dashboard and on Gradescope. The course names its metrics."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from gradkit.authoring import Metric
from gradkit.authoring.recorder import checks_of
from gradkit.course import Course
from gradkit.gradebook.outcomes import Outcome
from gradkit.records import ExerciseResult

_BUDGET = "budget_"

Results = Mapping[str, Outcome] | Mapping[str, ExerciseResult]  # one learner's, by exercise


class Figure(NamedTuple):
    value: float
    of_budget: float | None  # each run has its own budget, so only this compares across runs


class Column(NamedTuple):
    exercise: str
    metric: Metric

    @property
    def id(self) -> str:
        return f"{self.exercise}.{self.metric.key}"

    def figure(self, results: Results) -> Figure | None:
        result = results.get(self.exercise)
        # Work that was stopped early has only projected figures, and was never checked.
        if not result or result.status == "timeout" or not result.metrics:
            return None
        value, budget = result.metrics.get(self.metric.key), result.metrics.get(self.metric.budget)
        return None if value is None else Figure(value, value / budget if budget else None)

    def rank(self, figure: Figure | None) -> float:
        """Lower is better."""
        if figure is None:
            return float("inf")
        size = figure.value if figure.of_budget is None else figure.of_budget
        return size if self.metric.best == "lowest" else -size


def columns_for(course: Course, everyones: Iterable[Results]) -> list[Column]:
    """In course order, for the exercises that measured anything."""
    measured: dict[str, set[str]] = {}
    for results in everyones:
        for exercise, result in results.items():
            if result.metrics and result.status != "timeout":
                measured.setdefault(exercise, set()).update(result.metrics)
    return [
        Column(exercise, metric)
        for exercise in course.points
        if exercise in measured
        for metric in _metrics_of(course, exercise, measured[exercise])
    ]


def _metrics_of(course: Course, exercise: str, measured: Collection[str]) -> Iterable[Metric]:
    declared = checks_of(course, exercise).leaderboard
    if declared is not None:
        return declared
    return [
        Metric(
            key,
            key.replace("_", " "),
            best="lowest" if "seconds" in key or _BUDGET + key in measured else "highest",
            budget=_BUDGET + key if _BUDGET + key in measured else "",
        )
        for key in sorted(measured)
        if not key.startswith(_BUDGET)
    ]
