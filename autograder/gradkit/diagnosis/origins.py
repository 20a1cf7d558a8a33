"""Lines that a failure can be traced to without any edit that repairs it."""

from collections.abc import Iterator

import numpy as np

from gradkit.diagnosis.patterns import name_of
from gradkit.judge.compare import RESULT, Finding
from gradkit.records import Place
from gradkit.records.messages import Raised, Returned
from gradkit.records.search import Length, Origin, Survey
from gradkit.records.suite import Suite

Lead = tuple[Place, str]

_FLOAT_ERRORS = {
    "overflows": "A value on this line grows too large for a float.",
    "divides by zero": "This line divides by zero, or takes the logarithm of zero.",
}


def traced_lines(
    suite: Suite, survey: Survey, failing: list[Finding], passing: list[Finding]
) -> Iterator[Lead]:
    """`failing` is in the order in which the worker surveyed those cases."""
    traces = (each.outcome.trace for each in failing if isinstance(each.outcome, Raised))
    if any(trace and trace.is_cut_short for trace in traces):
        for place in survey.stuck_loops:
            yield place, "Nothing in this loop changes its condition, so it never ends."
    yield from writing_lines(suite, survey)
    yield from _float_errors(survey, failing)
    parts = suite.parts or [RESULT]
    if suite.kind == "cases" and len(survey.origins) == len(parts):
        origins = dict(zip(parts, survey.origins, strict=True))
        for part, origin in origins.items():
            yield from _wrong_lengths(part, origin.lengths, failing)
        yield from _only_lines(origins, failing + passing)


def writing_lines(suite: Suite, survey: Survey) -> Iterator[Lead]:
    for symptom in [] if suite.may_change_arguments else survey.symptoms:
        if symptom.kind == "changes an argument":
            yield symptom.place, "This line writes into an array that belongs to the caller."


def _float_errors(survey: Survey, failing: list[Finding]) -> Iterator[Lead]:
    """An overflow can be harmless, so it counts only where the result is not finite."""
    for symptom in survey.symptoms:
        if symptom.kind in _FLOAT_ERRORS and 0 <= symptom.call < len(failing):
            values = (each.got for each in failing[symptom.call].wrong.values())
            if any(not isinstance(x, str) and not np.isfinite(x).all() for x in values):
                yield symptom.place, _FLOAT_ERRORS[symptom.kind]


def _wrong_lengths(part: str, lengths: list[Length], failing: list[Finding]) -> Iterator[Lead]:
    """They are known even if it crashed on filling the array."""
    for length in lengths:
        for value, finding in zip(length.values, failing, strict=False):
            right = finding.wrong[part].expected if part in finding.wrong else ""
            if value is None or isinstance(right, str):
                continue
            at = length.axis
            if value not in (right.shape if at is None else right.shape[at : at + 1]):
                shape = f"{name_of(part)} should have the shape {right.shape}"
                yield length.place, f"This line gives a length of {value} where {shape}."
                break


def _only_lines(origins: dict[str, Origin], findings: list[Finding]) -> Iterator[Lead]:
    """The one line that a wrong part depends on, apart from those that right parts need too."""
    returned = [x for x in findings if isinstance(x.outcome, Returned) and not x.case.measure]
    if any(each.misfit for each in returned):
        return
    wrong = {label.partition("[")[0] for each in returned for label in each.wrong}
    shared = {place for part, x in origins.items() if part not in wrong for place in x.lines}
    for part, origin in origins.items():
        own = [place for place in origin.lines if place not in shared]
        if part in wrong and len(own) == 1 and not origin.is_never_filled:
            subject = name_of(part)
            yield own[0], f"{subject[0].upper()}{subject[1:]} is wrong, and comes from this line."
