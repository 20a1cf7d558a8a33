"""Timed work: each learner's speed, with the accuracy reached in the same unit."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gradkit.gradebook import Gradebook, insights

_SECONDS, _BUDGET = "seconds_per_epoch", "budget_seconds_per_epoch"


class Timing(NamedTuple):
    work_id: int
    seconds: float | None  # per epoch
    over_budget: float | None  # each run has a budget of its own, set by the machine's speed then
    accuracy: float | None
    train_seconds: float | None


def timings(book: Gradebook, work_ids: Collection[int], exercises: Sequence[str]) -> list[Timing]:
    """The most accurate first, and of equals the fastest."""
    unit_of = book.course.unit_of
    measured = {each: insights.metrics_of(book, work_ids, each) for each in exercises}
    timed = [e for e, runs in measured.items() if any(_BUDGET in run for run in runs.values())]
    together = [e for e in exercises if timed and unit_of[e] is unit_of[timed[-1]]]
    found = []
    for work_id in work_ids:
        runs = [measured[each].get(work_id, {}) for each in together]
        speed = next((run for run in runs if _SECONDS in run and run.get(_BUDGET)), {})
        trained = next((run for run in runs if "accuracy" in run), {})
        if speed or trained:
            over_budget = speed[_SECONDS] / speed[_BUDGET] if speed else None
            learned = trained.get("accuracy"), trained.get("train_seconds")
            found.append(Timing(work_id, speed.get(_SECONDS), over_budget, *learned))
    return sorted(found, key=lambda each: (-(each.accuracy or 0), slowness(each), each.work_id))


def slowness(timing: Timing) -> float:
    return timing.over_budget or float("inf")
