"""The late policy."""

import math
from collections.abc import Set
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from gradkit.course.settings import LatePolicy
from gradkit.gradebook.work import Work

_DAY = 24 * 60 * 60


class Timing(StrEnum):
    """What stands for the time of files that carry none. The last two are answers from staff."""

    UNKNOWN = "unknown"
    ON_TIME = "on-time"
    AS_BEFORE = "as-before"  # as late as the learner's earlier attempts, or else on time


class Settled(NamedTuple):
    """What staff have said about how late one attempt was."""

    value: str | int | None = None  # a time, or days late
    due: str = ""  # the deadline that the days count from


NOT_SAID = Settled()


class Lateness(NamedTuple):
    late: bool = False
    days: int | None = 0  # None: late, but it is not known how late
    percent: float = 0
    unsettled: bool = False  # staff must say how late before the mark is final
    slipped: int = 0  # of the days, those that slip days pay for


ON_TIME = Lateness()


class SlipDays(NamedTuple):
    """What a learner has left when an assignment's turn comes."""

    left: int = 0
    in_doubt: bool = False  # an earlier assignment may yet take more of them, or fewer

    def spent_on(self, lateness: Lateness, policy: LatePolicy) -> Lateness:
        """None are spent where they would not lower the penalty."""
        if not (lateness.days and lateness.percent):
            return lateness
        allowed = self.left if policy.slip_days is None else min(self.left, policy.slip_days)
        spent = min(allowed, lateness.days)
        percent = _after(lateness.days - spent, policy).percent
        is_lower = percent < lateness.percent
        return lateness._replace(percent=percent, slipped=spent) if is_lower else lateness


def lateness_of(
    work: Work,
    timing: str,
    due: datetime | None,
    policy: LatePolicy,
    settled: Settled,
    earlier: Set[Lateness],
) -> Lateness:
    if isinstance(settled.value, int):
        return _after(_days_left(settled.value, settled.due, due), policy)
    moment = datetime.fromisoformat(settled.value) if settled.value else work.submitted_at
    if moment and due:
        return lateness_at(moment, due, policy)
    if not (due or work.marked_late or earlier):
        return ON_TIME
    says_nothing = not moment and work.source != "canvas"
    at_stake = is_at_stake(due, policy)
    inherits = says_nothing and timing == Timing.AS_BEFORE
    if work.marked_late or (inherits and len(earlier) > 1):
        return Lateness(late=True, days=None, unsettled=at_stake)
    if says_nothing and timing == Timing.UNKNOWN and may_be_late(work.received_at, due, policy):
        return Lateness(days=None, unsettled=True)
    return next(iter(earlier), ON_TIME) if inherits else ON_TIME


def is_at_stake(due: datetime | None, policy: LatePolicy) -> bool:
    return bool(due and policy.percent_per_day and policy.max_percent)


def may_be_late(received_at: datetime, due: datetime | None, policy: LatePolicy) -> bool:
    """Work that was in the gradebook before its deadline is on time, whatever else is known."""
    return (
        due is not None and is_at_stake(due, policy) and lateness_at(received_at, due, policy).late
    )


def _days_left(days: int, counted_from: str, due: datetime | None) -> int:
    """An extension takes its whole days off, by the course's clock. Zero days is a waiver."""
    if not (days and counted_from and due):
        return days
    then = datetime.fromisoformat(counted_from)
    moved = due.replace(tzinfo=None) - then.replace(tzinfo=None)
    return max(days - moved.days, 0)


def lateness_at(moment: datetime, due: datetime, policy: LatePolicy) -> Lateness:
    seconds = moment.timestamp() - due.timestamp()
    return _after(math.ceil(seconds / _DAY) if seconds > policy.grace_minutes * 60 else 0, policy)


def _after(days: int, policy: LatePolicy) -> Lateness:
    percent = min(days * policy.percent_per_day, policy.max_percent)
    return Lateness(True, days, percent) if days else ON_TIME
