"""Sorts an answer's failures into things to fix, and says of each only what was seen."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gradkit.diagnosis.dependence import misused_arguments, wrong_window
from gradkit.diagnosis.examples import example_of
from gradkit.diagnosis.extent import has_plain_condition, say_when
from gradkit.diagnosis.failures import UNREADABLE, UNWRITTEN
from gradkit.diagnosis.naming import Spot
from gradkit.diagnosis.observations import Observations, Tools, has_returned
from gradkit.diagnosis.parts import changed_arguments, some_parts
from gradkit.diagnosis.patterns import find_patterns
from gradkit.diagnosis.stages import first_wrong_addition, first_wrong_item
from gradkit.diagnosis.wording import general
from gradkit.judge.compare import Finding, expected_leaves
from gradkit.records import Diagnosis, Example, Explanation, Point, Window
from gradkit.records.messages import Raised, Returned
from gradkit.records.suite import UNCHANGED, Suite

_MAX_DESCRIPTIONS = 2
_MAX_FURTHER_CRASHES = 2
_MAX_UNNAMED_POINTS = 3
_APART_FROM_CRASH = (
    *("wrong-statistic", "wrong-trait", "wrong-structure"),
    *("overflow", "not-finite", "returned-none"),
)
_WRONG_WINDOW = general(
    "wrong-window",
    "it uses the wrong entries",
    "Compare the two drawings, and check where each index starts and stops.",
)


@np.errstate(all="ignore")
def explanation_of(
    suite: Suite, findings: list[Finding], tools: Tools
) -> tuple[Explanation, Example | None]:
    observations = Observations(suite, findings, tools)
    groups = _unexplained_groups(observations)
    named = [
        (x, Point([each]))
        for each, x in observations.account.named.items()
        if observations.cases(x)
    ]
    is_only = len(groups) + len(named) == 1
    shown = observations.example(groups[0]) if groups else None
    unnamed = [(x, _described(observations, x, shown, x is groups[0], is_only)) for x in groups]
    # Whatever spoils more comes first, but the unexplained stay together and in their order.
    spoiled = len(observations.cases(set().union(*groups)))
    ranked = sorted(
        unnamed + named,
        key=lambda x: -(len(observations.cases(x[0])) if x[1].is_named else spoiled),
    )
    for rank, (spots, point) in enumerate(ranked):
        point.ideas = list(dict.fromkeys(findings[i].case.idea for i in observations.cases(spots)))
        if (rank == 0 or not point.is_named) and any(map(_depends_on_input, findings)):
            say_when(observations, point, spots, is_only)
    points = [point for _, point in ranked]
    for diagnosis in changed_arguments(suite, findings):
        extent = "" if points else "The returned values are right."
        points.append(Point([diagnosis], extent=extent, ideas=[UNCHANGED]))
    explanation = Explanation(points=points, lesson="" if named else suite.section)
    if not ranked:
        return explanation, None
    spots, point = (unnamed or ranked)[0]
    shown = shown if unnamed else observations.example(spots)
    if shown is None or not _depends_on_input(findings[shown]):
        return explanation, None
    explanation.illustrated = [each is point for each in points].index(True) + 1
    if unnamed and (window := _window(observations, shown, spots)):
        explanation.window = window
        point.diagnoses = [x for x in point.diagnoses if x.id != "border-only"] or [_WRONG_WINDOW]
    return explanation, example_of(suite, findings[shown], observations.labels(shown, spots))


def _unexplained_groups(observations: Observations) -> list[set[Spot]]:
    """A crash, or a part's values, is set apart unless one plain condition covers them all."""
    spots, parts = observations.unexplained(), observations.suite.parts
    if not observations.cases(spots):
        return []
    crashed = observations.crashed(spots)
    if not (crashed or parts) or has_plain_condition(observations, spots):
        return [spots]
    crash: set[Spot] = set()
    if crashed:
        kind = _kind(observations.graded[crashed[0]])
        crash = {spot for spot in spots if _kind(observations.findings[spot[0]]) == kind}
        if not has_plain_condition(observations, crash):
            return [spots]
    by_cases: dict[tuple[int, ...], set[Spot]] = {}
    for part in parts or [""]:
        own = {spot for spot in spots - crash if _part_of(parts, spot[1]) == part}
        by_cases.setdefault(tuple(observations.cases(own)), set()).update(own)
    others = [by_cases[cases] for cases in sorted(by_cases, key=len, reverse=True)]
    others.sort(key=lambda each: observations.smallest(observations.cases(each)) is None)
    groups = [each for each in (crash, *others) if observations.cases(each)]
    last = _MAX_UNNAMED_POINTS - 1
    return [*groups[:last], set().union(*groups[last:])] if groups[last:] else groups


def _described(
    observations: Observations,
    spots: set[Spot],
    shown: int | None,
    gives_example: bool,
    is_only: bool,
) -> Point:
    if gives_example and (crashed := observations.crashed(spots)):
        finding = observations.graded[crashed[0]]
        assert not isinstance(finding.outcome, Returned)
        crash = observations.tools.explainer.crash(finding.outcome, finding.case.hidden)
        crash.details += islice(_further_crashes(observations, crashed), _MAX_FURTHER_CRASHES)
        # These, on the cases that do return, seldom share the crash's cause.
        returned = {spot for spot in spots if spot[0] not in crashed}
        others = find_patterns(observations.suite, observations.graded, returned, crashed[0])
        return Point([each for each in others if each.id in _APART_FROM_CRASH][:1], crash)
    found: dict[str, Diagnosis] = {}
    for diagnosis in _descriptions(observations, spots, shown):
        found.setdefault(diagnosis.id, diagnosis)
    # Values cannot be compared by hand until the shape is right.
    diagnoses = sorted(found.values(), key=lambda x: x.id != "wrong-shape")[:_MAX_DESCRIPTIONS]
    if is_only and "first-wrong-stage" not in found:
        diagnoses += some_parts(observations.suite, observations.graded)
    return Point(diagnoses)


def _further_crashes(observations: Observations, crashed: list[int]) -> Iterator[str]:
    """A crash on another line is usually another fault."""
    first = observations.graded[crashed[0]].outcome
    places = {first.place} if isinstance(first, Raised) else set()
    for finding in (observations.graded[index] for index in crashed):
        raised = finding.outcome
        if isinstance(raised, Raised) and raised.place not in places and not finding.case.hidden:
            places.add(raised.place)
            if quote := observations.tools.explainer.quote(raised.place):
                yield f"It also stops at {quote.where} ({finding.case.idea}): {quote.source}"


def _descriptions(
    observations: Observations, spots: set[Spot], shown: int | None
) -> Iterator[Diagnosis]:
    """The most specific first."""
    suite, graded = observations.suite, observations.graded
    public = [
        i
        for i in observations.cases(spots)
        if has_returned(graded[i]) and not graded[i].case.hidden
    ]
    if public:
        base = min(public, key=lambda index: (_plainness(graded[index]), observations.size(index)))
        varied = observations.varied(base)
        example = None if shown is None else graded[shown]
        stage = first_wrong_item(suite, [graded[index] for index in public], example)
        yield from filter(None, [stage or first_wrong_addition(suite, graded[base], varied)])
        if not observations.account.named:  # or what it ignores may be that mistake's doing
            yield from misused_arguments(
                suite, graded[base], observations.labels(base, spots), varied
            )
    yield from find_patterns(suite, graded, spots, shown)


def _window(observations: Observations, index: int, spots: set[Spot]) -> Window | None:
    finding, tools = observations.graded[index], observations.tools
    first = next(iter(expected_leaves(observations.suite, finding.case)))
    if not observations.may_run or not has_returned(finding) or (index, first) not in spots:
        return None
    return wrong_window(observations.suite, finding, tools.vary(finding.case).links, tools.run)


def _part_of(parts: list[str], label: str) -> str:
    """A trait belongs to no part, and goes with the first."""
    part = label.partition("[")[0]
    return part if part in parts else next(iter(parts), "")


def _kind(finding: Finding) -> str:
    outcome = finding.outcome
    return outcome.kind if isinstance(outcome, Raised) else type(outcome).__name__


def _plainness(finding: Finding) -> tuple[int, int]:
    """Short lists, and arrays with one column, leave little to vary."""
    arguments = finding.case.arguments
    narrow = sum(isinstance(x, np.ndarray) and x.shape[-1:] == (1,) for x in arguments)
    return -sum(len(x) for x in arguments if isinstance(x, list)), narrow


def _depends_on_input(finding: Finding) -> bool:
    outcome = finding.outcome
    return not (isinstance(outcome, Raised) and outcome.kind in (*UNREADABLE, *UNWRITTEN))
