"""Says what else is wrong with an answer, where its first fault hid that from the verdict."""

from functools import partial

from gradkit.diagnosis.failures import Explainer
from gradkit.diagnosis.observations import Tools
from gradkit.diagnosis.points import explanation_of
from gradkit.judge.compare import agree, expected_leaves
from gradkit.judge.edit_chains import Chain, altered
from gradkit.judge.edit_search import EditSearch
from gradkit.records import ExerciseResult, Remark
from gradkit.records.messages import Raised
from gradkit.records.suite import Case


def faults_behind(
    explainer: Explainer, search: EditSearch, chain: Chain, verdict: ExerciseResult
) -> list[Remark]:
    """A diagnosis of the edited answer, without what the verdict has said already."""
    said = verdict.explanation.points if verdict.explanation else []
    if not (rest := chain.rest) or all(each.is_named for each in said):
        return []
    suite, suites = rest.suite, rest.runs.context.suites
    tools = Tools(explainer, suites.predictor(suite), partial(suites.varied, suite), rest.on_cases)
    explanation, _ = explanation_of(suite, rest.in_order, tools)
    # An edit can itself make a known mistake, so one is named only by values that it left alone.
    pairs = zip(search.in_order, rest.in_order, strict=True)
    untouched = {new.case.idea for old, new in pairs if new.wrong.keys() - altered(old, new)}
    known_places = {
        each.outcome.place for each in search.findings if isinstance(each.outcome, Raised)
    }
    known_places.update(link.slip.place for link in chain.links)
    details = []
    for point in explanation.points:
        is_untouched = untouched.issuperset(point.ideas)
        is_new = all(point.ideas != each.ideas for each in said)
        if point.is_named:
            mistake = point.diagnoses[0]
            if mistake.id not in verdict.mistakes and is_untouched:
                details.append(f"Mistake: {mistake.title.rstrip('.')}.")
        elif point.condition and is_new:
            details.append(point.condition)
        elif point.crash and point.crash.quote and point.crash.quote.place not in known_places:
            details.append(f"It stops at {point.crash.quote.where}. {point.extent}".strip())
        elif point.extent and is_untouched and not point.crash and is_new:
            details.append(point.extent)
    return [Remark("Once that is put right, this will be left:", None, details)] if details else []


def ignored_arguments(search: EditSearch, verdict: ExerciseResult) -> list[Remark]:
    """Those that the code never reads, although the right result depends on them."""
    is_said = any(each.id == "argument-ignored" for each in verdict.diagnoses)
    if is_said or verdict.mistakes:
        return []
    unread = search.survey.unread_parameters
    names = [name for position, name in enumerate(search.suite.parameters) if position in unread]
    cases = [each.case for each in search.failing]
    return [
        Remark(f"The value that is given for `{name}` is never used, but the result depends on it.")
        for name in names
        if any(_matters(search, case, name) for case in cases)
    ]


def unwritten_parts(search: EditSearch) -> list[Remark]:
    parts, origins = search.suite.parts, search.survey.origins
    wrong = {label for each in search.findings for label in each.wrong}
    if len(parts) != len(origins):
        return []
    return [
        Remark(f"`{part}` is never worked out: nothing changes it after it is set up.")
        for part, origin in zip(parts, origins, strict=True)
        if origin.is_never_filled and part in wrong
    ]


def _matters(search: EditSearch, case: Case, argument: str) -> bool:
    suite = search.suite
    right = expected_leaves(suite, case)
    return any(
        not agree(leaf, right.get(label, ""), suite.rtol, suite.atol)
        for variation in search.runs.context.suites.varied(suite, case).variations
        if variation.argument == argument
        for label, leaf in expected_leaves(suite, variation.case).items()
    )
