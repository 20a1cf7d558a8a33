"""Says when a fault shows: by its exact condition, or else by the ideas that it spoils."""

import numpy as np

from gradkit.diagnosis.conditions import Observation, exact_condition
from gradkit.diagnosis.naming import Spot
from gradkit.diagnosis.observations import Observations, has_returned
from gradkit.diagnosis.patterns import name_of
from gradkit.judge.compare import Mismatch, expected_leaves
from gradkit.records import Point

_MAX_IDEAS_LISTED = 3
_MAX_PARTS_LISTED = 2


def has_plain_condition(observations: Observations, spots: set[Spot]) -> bool:
    return bool(
        exact_condition(observations.suite, _observations(observations, spots), may_join=False)
    )


def say_when(observations: Observations, point: Point, spots: set[Spot], is_only: bool) -> None:
    seen, subject = (
        _observations(observations, spots),
        _subject(observations, point, spots, is_only),
    )
    tried = "tried" if len(seen) == len(observations.findings) else "that could show it"
    is_about_values = not (point.is_named or _is_crash(observations, spots))
    if is_about_values and _wrong_elsewhere(observations, spots):
        subject = f"apart from the other faults, {subject}"
    # One idea's own name says more than a condition that happens to fit its cases. After a
    # time-out, some cases were not really tried.
    may_claim = len(point.ideas) > 1 and observations.may_run
    if may_claim and (condition := exact_condition(observations.suite, seen)):
        point.condition = f"On the {len(seen)} inputs {tried}, {subject} exactly when {condition}."
    elif is_only or not point.is_named:
        words = f"{subject} {_extent(observations, point.ideas, spots, seen, tried)}."
        point.extent = words[0].upper() + words[1:]


def _observations(observations: Observations, spots: set[Spot]) -> list[Observation]:
    """Without the cases that do not test this, or where another fault could hide it."""
    showing, labels = {index for index, _ in spots}, {label for _, label in spots}
    is_crash = _is_crash(observations, spots)
    is_named = spots <= observations.account.explained
    hiding = {index for index, label in observations.unexplained() if is_named and label in labels}
    hiding |= {i for i, each in _wrong_elsewhere(observations, spots) if _hides_other_faults(each)}

    def could_show(index: int) -> bool:
        finding = observations.findings[index]
        case = finding.case
        if case.invocation.steps and labels.isdisjoint(expected_leaves(observations.suite, case)):
            return False  # it never takes the step that fails
        is_tested = not case.measure or not labels.isdisjoint(case.right_traits)
        return has_returned(finding) and (is_crash or (is_tested and index not in hiding))

    return [
        Observation(finding.case, index in showing)
        for index, finding in enumerate(observations.findings)
        if index in showing or could_show(index)
    ]


def _wrong_elsewhere(observations: Observations, spots: set[Spot]) -> list[tuple[int, Mismatch]]:
    """The same values on further inputs, where another point accounts for them."""
    showing, labels = {index for index, _ in spots}, {label for _, label in spots}
    return [
        (index, finding.wrong[label])
        for index, finding in enumerate(observations.findings)
        if index not in showing and has_returned(finding)
        for label in labels & finding.wrong.keys()
    ]


def _hides_other_faults(mismatch: Mismatch) -> bool:
    got = mismatch.got
    return isinstance(got, str) or not got.any() or not np.isfinite(got).all()


def _is_crash(observations: Observations, spots: set[Spot]) -> bool:
    return not any(has_returned(observations.findings[index]) for index, _ in spots)


def _subject(observations: Observations, point: Point, spots: set[Spot], is_only: bool) -> str:
    if point.is_named:
        return "it is wrong" if is_only else "this happens"
    if point.crash:
        return "this happens" if _is_crash(observations, spots) else "it fails"
    parts = {label.partition("[")[0] for _, label in spots}
    names = [name_of(part) for part in observations.suite.parts if part in parts]
    if len(names) == len(parts) <= _MAX_PARTS_LISTED:
        return f"{' and '.join(names)} {'are' if names[1:] else 'is'} wrong"
    return "it is wrong" if is_only else "the result is wrong"


def _extent(
    observations: Observations,
    ideas: list[str],
    spots: set[Spot],
    seen: list[Observation],
    tried: str,
) -> str:
    if all(each.is_wrong for each in seen):
        return f"on every input {tried}"
    right = [idea for idea in dict.fromkeys(each.case.idea for each in seen) if idea not in ideas]
    cases = (observations.graded[index].case for index in observations.cases(spots))
    public = {case.idea for case in cases if not case.hidden}
    if len(ideas) <= _MAX_IDEAS_LISTED:
        names = [f'"{idea}"' + " (hidden)" * (idea not in public) for idea in ideas]
        return f"{'only ' * bool(right)}on the case{'s' * (len(names) > 1)} {_listed(names)}"
    if 0 < len(right) <= _MAX_IDEAS_LISTED:
        cases_meant = "case" if tried == "tried" else f"case {tried},"
        return f"on every {cases_meant} except " + _listed([f'"{idea}"' for idea in right])
    return f"on {sum(each.is_wrong for each in seen)} of the {len(seen)} inputs {tried}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
