"""Runs an exercise's known mistakes, to see what each gets wrong."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import msgspec
import numpy as np

from gradkit.authoring.data_files import beside_its_data
from gradkit.authoring.recorder import checks_of
from gradkit.content import public_check
from gradkit.course import Course
from gradkit.diagnosis.sketches import sketches_of
from gradkit.execution.worker.calling import describe, invoke
from gradkit.judge.compare import examine
from gradkit.records.messages import CallResult
from gradkit.records.suite import Case, Group, Recordings, Suite, Wrong


def outcome_of(function: Callable[..., Any], case: Case) -> CallResult:
    """Run the course's own code here, as a worker would."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return invoke(function, case.invocation, False)
    except Exception as error:
        return describe(error, {})


def _switched_on(wrong: Callable[..., Any], flags: dict[str, bool]) -> Callable[..., Any]:
    if isinstance(wrong, type):
        return type(wrong.__name__, (wrong,), flags)
    return partial(wrong, **flags)


class KnownMistakes:
    """There are too many groups of mistakes to run ahead, so each runs when it is first needed."""

    def __init__(self, course: Course, suite: Suite) -> None:
        self.course = course
        self.suite = suite
        self.find_measure = partial(public_check, course)
        families = checks_of(course, suite.id).families
        self.flags = [(family.function, flag) for family in families for flag in family.mistakes]

    def predict(self, case: Case, group: Group) -> Wrong:
        if group not in case.predictions:
            flags = {self.flags[mistake][1]: True for mistake in group if self.flags[mistake][1]}
            if case.tolerances:
                np.random.seed(0)  # for mistakes that ignore their generator
            with beside_its_data(self.course, self.suite):
                outcome = outcome_of(_switched_on(self.flags[group[0]][0], flags), case)
            finding = examine(self.suite, case, outcome, self.find_measure)
            case.predictions[group] = sketches_of(finding)
        return case.predictions[group]

    def portable(self) -> Suite:
        """The suite with the likely groups recorded, for a judge that lacks the mistakes' code."""
        cases = [msgspec.structs.replace(c, recorded=self.record(c)) for c in self.suite.cases]
        return msgspec.structs.replace(self.suite, cases=cases)

    def record(self, case: Case, alone: bool = False) -> bytes:
        """What the mistakes get wrong on a case. With `alone`, no pairs or triples are tried."""
        groups: list[Group] = []
        for family in self.suite.families:
            showing = [mistake for mistake in family if self.predict(case, (mistake,))]
            pairs = (pair for pair in combinations(family, 2) if not set(showing).isdisjoint(pair))
            groups += [(mistake,) for mistake in showing]
            groups += [] if alone else [*pairs, *combinations(showing, 3)]
        recordings = Recordings([], [])
        positions: dict[bytes, int] = {}  # many groups share a wrong value
        for group in groups:
            labels = {}
            for label, value in self.predict(case, group).items():
                labels[label] = positions.setdefault(msgspec.msgpack.encode(value), len(positions))
            recordings.groups.append((group, labels))
        recordings.sketches = [msgspec.Raw(value) for value in positions]
        case.predictions.clear()
        return msgspec.msgpack.encode(recordings)
