"""Timed work: each learner's speed, with the accuracy reached in the same unit."""

from typing import NamedTuple

from gradkit.course import Course
from gradkit.gradebook.insights import Findings

_SECONDS, _BUDGET = "seconds_per_epoch", "budget_seconds_per_epoch"


class Timing(NamedTuple):
    work_id: int
    seconds: float | None  # per epoch
    over_budget: float | None  # each run has a budget of its own, set by the machine's speed then
    accuracy: float | None
    train_seconds: float | None


def timings(course: Course, findings: Findings) -> list[Timing]:
    """The most accurate first, and of equals the fastest."""
    measured = {
        work_id: {name: each.metrics for name, each in theirs.items() if each.metrics}
        for work_id, theirs in findings.outcomes.items()
    }
    budgeted = {e for theirs in measured.values() for e, run in theirs.items() if _BUDGET in run}
    timed = [each for each in findings.exercises if each in budgeted]
    if not timed:
        return []
    together = [item.id for item in course.unit_of[timed[-1]].exercises]
    found = []
    for work_id, theirs in measured.items():
        runs = [theirs[each] for each in together if each in theirs]
        speed = next((run for run in runs if _SECONDS in run and run.get(_BUDGET)), {})
        trained = next((run for run in runs if "accuracy" in run), {})
        if speed or trained:
            over_budget = speed[_SECONDS] / speed[_BUDGET] if speed else None
            learned = trained.get("accuracy"), trained.get("train_seconds")
            found.append(Timing(work_id, speed.get(_SECONDS), over_budget, *learned))
    return sorted(found, key=lambda each: (-(each.accuracy or 0), slowness(each), each.work_id))


def slowness(timing: Timing) -> float:
    return timing.over_budget or float("inf")
