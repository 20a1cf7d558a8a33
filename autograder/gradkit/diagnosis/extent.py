"""Says when a fault shows: by its exact condition, or else by the ideas that it spoils."""

from gradkit.diagnosis.conditions import Observation, exact_condition
from gradkit.diagnosis.naming import Spot
from gradkit.diagnosis.patterns import name_of
from gradkit.diagnosis.survey import Survey, has_returned
from gradkit.judge.compare import expected_leaves
from gradkit.records import Point

_MAX_IDEAS_LISTED = 3
_MAX_PARTS_LISTED = 2


def has_plain_condition(survey: Survey, spots: set[Spot]) -> bool:
    return bool(exact_condition(survey.suite, _observations(survey, spots), may_join=False))


def say_when(survey: Survey, point: Point, spots: set[Spot], is_only: bool) -> None:
    seen, subject = _observations(survey, spots), _subject(survey, point, spots, is_only)
    tried = "tried" if len(seen) == len(survey.findings) else "that could show it"
    # One idea's own name says more than a condition that happens to fit its cases. After a
    # time-out, some cases were not really tried.
    may_claim = len(point.ideas) > 1 and survey.may_run
    if may_claim and (condition := exact_condition(survey.suite, seen)):
        point.condition = f"On the {len(seen)} inputs {tried}, {subject} exactly when {condition}."
    elif is_only or not point.is_named:
        words = f"{subject} {_extent(survey, point.ideas, spots, seen, tried)}."
        point.extent = words[0].upper() + words[1:]


def _observations(survey: Survey, spots: set[Spot]) -> list[Observation]:
    """Without the cases that do not test this, or where another fault could hide it."""
    showing, labels = {index for index, _ in spots}, {label for _, label in spots}
    is_crash = _is_crash(survey, spots)
    is_named = spots <= survey.account.explained
    hiding = {index for index, label in survey.unexplained() if is_named and label in labels}

    def could_show(index: int) -> bool:
        finding = survey.findings[index]
        case = finding.case
        if case.invocation.steps and labels.isdisjoint(expected_leaves(survey.suite, case)):
            return False  # it never takes the step that fails
        is_tested = not case.measure or not labels.isdisjoint(case.right_traits)
        return has_returned(finding) and (is_crash or (is_tested and index not in hiding))

    return [
        Observation(finding.case, index in showing)
        for index, finding in enumerate(survey.findings)
        if index in showing or could_show(index)
    ]


def _is_crash(survey: Survey, spots: set[Spot]) -> bool:
    return not any(has_returned(survey.findings[index]) for index, _ in spots)


def _subject(survey: Survey, point: Point, spots: set[Spot], is_only: bool) -> str:
    if point.is_named:
        return "it is wrong" if is_only else "this happens"
    if point.crash:
        return "this happens" if _is_crash(survey, spots) else "it fails"
    parts = {label.partition("[")[0] for _, label in spots}
    names = [name_of(part) for part in survey.suite.parts if part in parts]
    if len(names) == len(parts) <= _MAX_PARTS_LISTED:
        return f"{' and '.join(names)} {'are' if names[1:] else 'is'} wrong"
    return "it is wrong" if is_only else "the result is wrong"


def _extent(
    survey: Survey, ideas: list[str], spots: set[Spot], seen: list[Observation], tried: str
) -> str:
    if all(each.is_wrong for each in seen):
        return f"on every input {tried}"
    right = [idea for idea in dict.fromkeys(each.case.idea for each in seen) if idea not in ideas]
    cases = (survey.graded[index].case for index in survey.cases(spots))
    public = {case.idea for case in cases if not case.hidden}
    if len(ideas) <= _MAX_IDEAS_LISTED:
        names = (idea + " (a hidden case)" * (idea not in public) for idea in ideas)
        return f"{'only ' * bool(right)}on: {'; '.join(names)}"
    if 0 < len(right) <= _MAX_IDEAS_LISTED:
        return f"on all kinds of input but: {'; '.join(right)}"
    return f"on {sum(each.is_wrong for each in seen)} of the {len(seen)} inputs {tried}"
