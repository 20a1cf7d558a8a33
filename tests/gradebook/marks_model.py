"""What a mark should be, from the manual's rules alone. It imports nothing from gradkit.

A new kind of mark adds a field to `Record` and a term to `_points`. A policy
for the whole term is a function of several `Record`s.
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
class Record:
    """One learner's hand-ins for one assignment, and what staff decided."""

    hand_ins: list[HandIn] = field(default_factory=list)
    extension: int = 0  # days
    overrides: dict[str, float] = field(default_factory=dict)
    text_marks: dict[str, tuple[set[int], float]] = field(default_factory=dict)  # items, and points
    total: float | None = None
    is_excused: bool = False
    chosen: HandIn | None = None

    def absorb(self, other):
        self.hand_ins += other.hand_ins
        self.extension = self.extension or other.extension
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
            return round(_points(record, state, rules) * (100 - _percent(record, state.top)), 4)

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
    return round(points * (100 - _percent(record, state.top)) / 100, 2)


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


def _percent(record, hand_in):
    days = math.ceil(hand_in.hours_late / 24) - record.extension
    if hand_in.settled:
        given, extension_then = hand_in.settled
        days = given and given + extension_then - record.extension
    return min(max(days, 0) * PERCENT_PER_DAY, MAX_PERCENT)
