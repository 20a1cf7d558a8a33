"""What a mark should be, from the manual's rules alone. It imports nothing from gradkit.

A new kind of mark adds a field to `Record` and a term to `_points`. `Earlier` is a second,
simpler assignment, which is due first and so shares the slip days and the term total.
"""

import math
from dataclasses import dataclass, field

POINTS = {"triple": 3, "negate": 1}
WRITTEN_POINTS = 2
PERCENT_PER_DAY, MAX_PERCENT = 10, 50


@dataclass(eq=False)
class HandIn:
    number: int
    hours_late: float
    answers: dict[str, str]  # by exercise: right, wrong, lucky or stub
    text: str | None  # of the written answer
    is_asked: bool = False  # its import has an open question
    is_withdrawn: bool = False
    sent_at: float | None = None  # its own hours, while staff give others
    settled: tuple[int, int] | None = None  # days late, and the extension at that time


@dataclass
class Earlier:
    percent: float | None = None  # before any penalty; None until it is handed in
    days_late: int = 0
    is_excused: bool = False


@dataclass
class Record:
    """One learner's hand-ins for one assignment, and what staff decided."""

    hand_ins: list[HandIn] = field(default_factory=list)
    extension: int = 0  # days
    overrides: dict[str, float] = field(default_factory=dict)
    text_marks: dict[str, tuple[set[int], float]] = field(default_factory=dict)  # items, and points
    total: float | None = None
    is_excused: bool = False
    chosen: HandIn | None = None
    extra_time: int = 0  # days, on both assignments
    earlier: Earlier = field(default_factory=Earlier)

    @property
    def days_granted(self):
        return max(self.extension, self.extra_time)

    def absorb(self, other):
        self.hand_ins += other.hand_ins
        self.extension = self.extension or other.extension
        self.extra_time = self.extra_time or other.extra_time
        self.overrides |= other.overrides
        self.text_marks |= other.text_marks
        self.total = other.total if self.total is None else self.total
        self.is_excused |= other.is_excused
        self.chosen = self.chosen or other.chosen


@dataclass
class Rules:
    counts: str
    is_strict: bool = False  # the checks catch the lucky answer
    rubric: dict[int, float] = field(default_factory=dict)  # each item's points today
    slip_days: int = 0
    weights: tuple[float, float] = (1, 1)  # of this assignment, and of the earlier one
    drop_lowest: int = 0
    earlier_is_extra: bool = False


@dataclass
class State:
    top: HandIn
    answers: dict[str, str]
    text: str | None


def counted(record, rules):
    states, answers, text = [], {}, None
    for each in sorted(record.hand_ins, key=lambda each: each.hours_late):
        if not (each.is_withdrawn or each.is_asked):
            answers = answers | {name: a for name, a in each.answers.items() if a != "stub"}
            text = each.text or text
            states.append(State(each, answers, text))
    if chosen := [state for state in states if state.top is record.chosen]:
        return chosen[0]
    if rules.counts == "best":

        def worth(state):
            percent, spent = _penalty(record, state.top, rules)
            return round(_points(record, state, rules) * (100 - percent), 4), -spent

        return max(reversed(states), key=worth, default=None)
    return states[0 if rules.counts == "first" else -1] if states else None


def mark(record, rules):
    """A number, or the word for why there is none."""
    state = counted(record, rules)
    if record.is_excused:
        return "excused"
    if record.total is not None:
        return record.total
    if not state:
        if any(each.is_asked and not each.is_withdrawn for each in record.hand_ins):
            return "pending"
        return sum(record.overrides.values()) if record.overrides else "missing"
    written = _written(record, state.text, rules) if state.text else 0
    if written is None:
        return "pending"
    points = _points(record, state, rules) + written
    return round(points * (100 - _penalty(record, state.top, rules)[0]) / 100, 2)


def term_total(record, rules, is_anything_asked):
    """A percentage, "pending", or None where nothing counts. Both deadlines have passed."""
    own, earlier = mark(record, rules), record.earlier
    if own == "pending" or (own == "missing" and is_anything_asked):
        return "pending"
    counting, extra = [], 0
    if own != "excused":
        most = sum(POINTS.values()) + WRITTEN_POINTS
        counting.append((0 if own == "missing" else 100 * own / most, rules.weights[0]))
    if not earlier.is_excused:
        percent = (earlier.percent or 0) * (100 - _earlier_penalty(record, rules)[0]) / 100
        if rules.earlier_is_extra:
            extra = percent * rules.weights[1]
        else:
            counting.append((percent, rules.weights[1]))
    for _ in range(rules.drop_lowest):
        if len(counting) > 1:
            counting.remove(min(counting, key=lambda each: (each[0], -each[1])))
    weights = sum(weight for _, weight in counting)
    return (sum(p * weight for p, weight in counting) + extra) / weights if weights else None


def _written(record, text, rules):
    if text not in record.text_marks:
        return None
    given, typed = record.text_marks[text]
    left = [rules.rubric[item] for item in given if item in rules.rubric]
    return None if given and not left else min(max(sum(left) + typed, 0), WRITTEN_POINTS)


def _points(record, state, rules):
    passing = ("right",) if rules.is_strict else ("right", "lucky")
    earned = {name: POINTS[name] for name, answer in state.answers.items() if answer in passing}
    return sum((earned | record.overrides).values())


def _penalty(record, hand_in, rules):
    days = math.ceil(hand_in.hours_late / 24) - record.days_granted
    if hand_in.settled:
        given, extension_then = hand_in.settled
        days = given and given + extension_then - record.days_granted
    return _after_slip_days(days, rules.slip_days - _earlier_penalty(record, rules)[1])


def _earlier_penalty(record, rules):
    days = 0 if record.earlier.is_excused else record.earlier.days_late - record.extra_time
    return _after_slip_days(days, rules.slip_days)


def _after_slip_days(days, left):
    """The penalty in percent, and the slip days spent."""
    spent = min(max(days, 0), left)
    percent = (max(days, 0) - spent) * PERCENT_PER_DAY
    return (percent, spent) if percent < MAX_PERCENT else (MAX_PERCENT, 0)
