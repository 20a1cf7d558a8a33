"""The late policy."""

import math
from collections.abc import Set
from datetime import datetime
from typing import NamedTuple

from gradkit.course.settings import LatePolicy
from gradkit.gradebook.work import Work

_DAY = 24 * 60 * 60


class Lateness(NamedTuple):
    late: bool = False
    days: int | None = 0  # None: late, but it is not known how late
    percent: float = 0
    unsettled: bool = False  # staff must say how late before the mark is final


ON_TIME = Lateness()


def lateness_of(
    work: Work,
    due: datetime | None,
    policy: LatePolicy,
    settled: str | int | None,
    earlier: Set[Lateness],
) -> Lateness:
    """`settled` is staff's word: a time, or days late. The time of grading plays no part.

    Files that say nothing, such as repaired ones, may stand for any `earlier` attempt.
    """
    moment = datetime.fromisoformat(settled) if isinstance(settled, str) else work.submitted_at
    if isinstance(settled, int):
        return _after(settled, policy)
    if moment and due:
        return lateness_at(moment, due, policy)
    says_nothing = not moment and work.source != "canvas"
    if work.marked_late or (says_nothing and len(earlier) > 1):
        at_stake = bool(due and policy.percent_per_day and policy.max_percent)
        return Lateness(late=True, days=None, unsettled=at_stake)
    return next(iter(earlier), ON_TIME) if says_nothing else ON_TIME


def lateness_at(moment: datetime, due: datetime, policy: LatePolicy) -> Lateness:
    seconds = moment.timestamp() - due.timestamp()
    return _after(math.ceil(seconds / _DAY) if seconds > policy.grace_minutes * 60 else 0, policy)


def _after(days: int, policy: LatePolicy) -> Lateness:
    percent = min(days * policy.percent_per_day, policy.max_percent)
    return Lateness(True, days, percent) if days else ON_TIME
