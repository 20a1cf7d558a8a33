"""Varies a public case one argument at a time, for explaining a failure."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from gradkit.authoring.data_files import beside_its_data
from gradkit.authoring.known_mistakes import KnownMistakes, outcome_of
from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.course import Course
from gradkit.diagnosis.dependence import leaves_of, links_of, raised_in_turn, with_arguments
from gradkit.judge.compare import examine, expected_leaves
from gradkit.records.messages import Returned
from gradkit.records.suite import Case, Change, Link, Suite, Variation, Varied

_MAX_ARGUMENT_BYTES = 4096
_VALUES_PER_SETTING = 2


def portable(course: Course, suite: Suite) -> Suite:
    """With all that a diagnosis needs recorded, for a judge that lacks the course's code."""
    known = KnownMistakes(course, suite)
    recorded = known.portable()
    for case in recorded.cases:
        if not case.hidden:
            varied = vary(course, suite, case)
            for each in varied.variations:
                if each.kind != "shortened":
                    each.case.recorded = known.record(each.case, alone=True)
            case.varied = varied.packed()
    return recorded


def vary(course: Course, suite: Suite, case: Case) -> Varied:
    is_plain = not (case.measure or case.raises) and len(case.answers) == case.invocation.times == 1
    if not is_plain or len(case.invocation.arguments) > _MAX_ARGUMENT_BYTES:
        return Varied([], [])
    with beside_its_data(course, suite):
        return _varied(course, suite, case)


def _varied(course: Course, suite: Suite, case: Case) -> Varied:
    checks = checks_of(course, suite.id)
    reference = reference_of(course, checks)
    arguments = _arguments(suite, case)
    variations = []
    for name, value in arguments.items():
        for kind, other in chain(_changes(suite, name, value), _doubled(arguments, name)):
            # A size may not fit the other arguments. Right answers then crash or disagree.
            needs_witness = kind == "shortened" or type(other) is int
            changed = with_arguments(case, list((arguments | {name: other}).values()))
            if (checks.variants or not needs_witness) and _answer(
                suite, changed, reference, checks.variants
            ):
                variations.append(Variation(name, kind, changed))
    return Varied(variations, _links(suite, case, reference))


def _arguments(suite: Suite, case: Case) -> dict[str, Any]:
    """With the defaults, as far as they are numbers."""
    arguments = suite.arguments_of(case)
    for name in suite.names_in(case)[len(arguments) :]:
        if name not in suite.defaults:
            break
        arguments[name] = suite.defaults[name]
    return arguments


def _changes(suite: Suite, name: str, value: Any) -> Iterator[tuple[Change, Any]]:
    if isinstance(value, int | float):
        public = (_arguments(suite, case).get(name) for case in suite.cases if not case.hidden)
        others = {each for each in public if isinstance(each, int | float) and each != value}
        nearest = sorted(others, key=lambda each: (abs(each - value), each))
        halved = [value / 2] if isinstance(value, float) and value else []
        yield from (("setting", each) for each in nearest[:_VALUES_PER_SETTING] or halved)
    elif isinstance(value, np.ndarray) and value.ndim:
        # Unlike new values, this keeps probabilities, labels and masks what they are.
        rolled = (np.roll(value, 1, axis) for axis in dict.fromkeys((value.ndim - 1, 0)))
        yield from (("shuffled", each) for each in rolled if not np.array_equal(each, value))
    elif isinstance(value, list) and not any(map(np.isscalar, value)):
        yield from (("shortened", value[:length]) for length in range(1, len(value)))


def _doubled(arguments: dict[str, Any], name: str) -> Iterator[tuple[Change, Any]]:
    """Where two whole numbers are equal, this tells "equal" from "a multiple of"."""
    value, whole = arguments[name], [each for each in arguments.values() if type(each) is int]
    if type(value) is int and value > 1 and whole.count(value) > 1:
        yield "setting", 2 * value


def _answer(
    suite: Suite, case: Case, reference: Callable[..., Any], variants: list[Callable[..., Any]]
) -> bool:
    """Record the reference's answer in the case, and say whether every right answer gives it."""
    outcome = outcome_of(reference, case)
    if not isinstance(outcome, Returned):
        return False
    case.answers = outcome.values
    leaves = expected_leaves(suite, case).values()
    if not all(isinstance(x, np.ndarray) and x.size and np.isfinite(x).all() for x in leaves):
        return False
    return all(
        examine(suite, case, outcome_of(each, case), _no_measure).passed for each in variants
    )


def _no_measure(address: str) -> None:
    raise AssertionError(f"A case that is measured by {address} is never varied.")


def _links(suite: Suite, case: Case, reference: Callable[..., Any]) -> list[Link]:
    label, right = next(iter(expected_leaves(suite, case).items()))
    after = {
        cell: leaves_of(suite, raised, outcome_of(reference, raised)).get(label)
        for cell, raised in raised_in_turn(suite, case).items()
    }
    links = links_of(suite, right, after) or []
    return [] if all(source == target for source, target in links) else links
