"""Finds several slips in one answer, by keeping an edit that brings it nearer and searching on."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, compress, islice
from typing import NamedTuple

from gradkit.diagnosis.naming import name_mistakes
from gradkit.diagnosis.sketches import is_telling, sketch
from gradkit.judge.compare import Finding
from gradkit.judge.edit_runs import Call, GivenUp
from gradkit.judge.edit_search import (
    MAX_STEPS,
    Baseline,
    EditSearch,
    Repair,
    is_right,
    is_unrivalled,
    switches_code_off,
)
from gradkit.records.messages import Raised, Returned
from gradkit.records.search import Slip

MAX_CALLS = 12_000  # with those of the search for one slip
_MAX_SLIPS = 4
_EDITS_BY_RANK = (2400, 600, 600)  # to try after the most promising edit, and after the next ones
_EDITS_ON_EACH_FAILURE = 1000
_MAX_UNPROVEN_RARITY = 4.75
_FAILURES = 3
_EDITS_IN_PAIRS = 64
_BATCH = 96
_CANDIDATES = 32
_RANKING_CASES = 8


class Link(NamedTuple):
    slip: Slip
    is_unrivalled: bool  # no edit of another line is about as likely, and does as well
    is_obvious: bool = False  # of all the edits that get past a crash, it is the likeliest


class Chain(NamedTuple):
    """Edits that, made together, are proven to put something right."""

    links: list[Link]
    rest: EditSearch | None  # the code with those edits, unless it passes every public case


class _Step(NamedTuple):
    edit: int
    link: Link
    findings: list[Finding]


def best_chain(search: EditSearch) -> Chain | None:
    """For an answer on which the search for one slip has ended with none."""
    best = None
    with suppress(GivenUp):
        for chain in _chains(search, search, []):
            if chain.rest is None:
                return chain
            if not (best and best.rest) or _faults(chain.rest) < _faults(best.rest):
                best = chain
        return best or _pair(search)
    return best


def _pair(search: EditSearch) -> Chain | None:
    """Two likely edits at once, for slips of which neither shows a gain while the other stays."""
    probe = search.failing[0]
    harmless = [edit for edit, gain in sorted(probe.gains.items()) if gain >= 0][:_EDITS_IN_PAIRS]
    pairs = sorted(combinations(harmless, 2), key=sum)
    for start in range(0, len(pairs) if isinstance(probe.finding.outcome, Returned) else 0, _BATCH):
        if _is_spent(search):
            break
        batch = pairs[start : start + _BATCH]
        findings = search.run([Call(probe.case, pair, probe.max_steps) for pair in batch])
        for pair in compress(batch, map(is_right, findings)):
            calls = (Call(each.case, pair, each.max_steps) for each in search.baselines)
            if all(is_right(*search.run([call])) for call in calls):
                return _completed(search, pair)
    return None


def _completed(search: EditSearch, pair: tuple[int, int]) -> Chain | None:
    """Each edit is kept in turn, to see whether its partner is the likeliest to finish the job."""
    links = []
    for edit, slip in zip(pair, search.slips(list(pair)), strict=True):
        further = search.keeping(edit, _on_every_case(search, edit))
        if slip.renumbers_lines or not further.failing or not (last := _last(further, _BATCH * 4)):
            return None
        links.append(last)
    return Chain(links, None)


def _last(search: EditSearch, max_edits: int) -> Link | None:
    repairs = search.repairs(max_edits)
    slip = next((each.slip for each in repairs if not each.switches_code_off), None)
    return Link(slip, is_unrivalled(slip, repairs)) if slip else None


def _on_every_case(search: EditSearch, edit: int) -> list[Finding]:
    return search.run([Call(each.case, edit, each.max_steps) for each in search.baselines])


def _faults(search: EditSearch) -> int:
    return sum(len(each.wrong) + bool(each.changed) for each in search.findings)


def _chains(proven: EditSearch, search: EditSearch, links: list[Link]) -> Iterator[Chain]:
    """`proven` is the latest state that was proven better than the one before it."""
    for step, max_edits in zip(_steps(search), _EDITS_BY_RANK, strict=False):
        further, longer = search.keeping(step.edit, step.findings), [*links, step.link]
        if not further.failing:
            continue  # it is a repair of its own, which has been turned down
        # Among thousands of edits some would make a known mistake, so only the obvious one counts.
        is_obvious = all(link.is_obvious for link in longer)
        is_proven = _puts_right(proven, further) or (is_obvious and _is_explained(further))
        if is_proven:
            yield Chain(longer, further)
        elif step.link.slip.rarity > _MAX_UNPROVEN_RARITY:
            continue  # from rare edits, a chain could build any formula on any line
        if _is_spent(search):
            return
        if last := _last(further, min(max_edits, MAX_CALLS - search.runs.calls)):
            yield Chain([*longer, last], None)
        elif len(longer) + 1 < _MAX_SLIPS:
            yield from _chains(further if is_proven else proven, further, longer)
        if is_proven or _is_spent(search):
            return


def _is_spent(search: EditSearch) -> bool:
    return search.runs.calls >= MAX_CALLS or search.runs.steps > 2 * MAX_STEPS


def _steps(search: EditSearch) -> Iterator[_Step]:
    """Edits that gain the most and spoil nothing, each with a result of its own."""
    candidates = _candidates(search)
    slips = dict(zip(candidates, search.slips(candidates), strict=True))
    gains: dict[int, list[float]] = {
        edit: []
        for edit, slip in slips.items()
        if not slip.renumbers_lines and slip.kind != "signature"
    }
    results = dict.fromkeys(gains, 0)
    for baseline in _ranking_cases(search):
        calls = [Call(baseline.case, edit, baseline.max_steps) for edit in gains]
        for edit, finding in zip(list(gains), search.run(calls), strict=True):
            gains[edit].append(search.gain(baseline.finding, finding))
            results[edit] = hash((results[edit], _result_of(finding)))
            if _spoils(baseline.finding, finding):
                del gains[edit]
    ranked = sorted(gains, key=lambda edit: (-round(sum(gains[edit]), 3), slips[edit].rarity))
    crashes = all(isinstance(each.outcome, Raised) for each in search.findings)
    taken, obvious = set(), min(candidates, default=None) if crashes else None
    for edit in ranked:
        slip = slips[edit]
        if sum(gains[edit]) <= 0 or slip.added_waste > 0 or results[edit] in taken:
            continue
        after = _on_every_case(search, edit)
        if any(map(_spoils, search.findings, after)):
            continue
        if not switches_code_off(slip, search.findings, after):
            taken.add(results[edit])
            alike = (slips[each] for each in ranked if results[each] == results[edit])
            rivals = (Repair(each, each.added_waste > 0) for each in alike)
            yield _Step(edit, Link(slip, is_unrivalled(slip, rivals), edit == obvious), after)


def _candidates(search: EditSearch) -> list[int]:
    """Those that gain the most on some case, and the likeliest of all that gain."""
    tried = max(len(each.gains) for each in search.baselines)
    for baseline in _distinct_failures(search):
        count = min(search.survey.edits, _EDITS_ON_EACH_FAILURE, tried)
        search.attempt(baseline, [edit for edit in range(count) if edit not in baseline.gains])
    rankings = []
    for gains in (baseline.gains for baseline in search.failing):
        gaining = sorted(edit for edit, gain in gains.items() if gain > 0)
        rankings += [sorted(gaining, key=gains.__getitem__, reverse=True), gaining]
    in_turn = (each[rank] for rank in range(_CANDIDATES) for each in rankings if rank < len(each))
    return list(islice(dict.fromkeys(in_turn), _CANDIDATES))


def _distinct_failures(search: EditSearch) -> list[Baseline]:
    """The quickest of each way of failing, then of each idea: each may have its own cause."""
    found: dict[object, Baseline] = {}
    for baseline in search.failing:
        finding = baseline.finding
        place = finding.outcome.place if isinstance(finding.outcome, Raised) else None
        found.setdefault((place, *finding.wrong), baseline)
    for baseline in search.failing:
        found.setdefault(baseline.case.idea, baseline)
    return list(dict.fromkeys(found.values()))[:_FAILURES]


def _ranking_cases(search: EditSearch) -> list[Baseline]:
    """The quickest, but with two that pass, which rule the most edits out."""
    passing = search.baselines[len(search.failing) :][:2]
    return (
        passing + list(dict.fromkeys(_distinct_failures(search) + search.failing))[:_RANKING_CASES]
    )


def _result_of(finding: Finding) -> object:
    outcome = finding.outcome
    if isinstance(outcome, Returned):
        return *outcome.values, *outcome.changed
    return outcome.place if isinstance(outcome, Raised) else None


def _spoils(before: Finding, after: Finding) -> bool:
    changes_more = isinstance(before.outcome, Returned) and {*after.changed} - {*before.changed}
    return bool(after.wrong.keys() - before.wrong.keys() or changes_more)


def _puts_right(before: EditSearch, after: EditSearch) -> bool:
    """Whether some part is now right on a whole idea, and no other part has merely changed."""
    pairs = list(zip(before.in_order, after.in_order, strict=True))
    if any(old.changed for old, _ in pairs) and not any(new.changed for _, new in pairs):
        return True
    mended = {label for old, new in pairs for label in old.wrong.keys() - new.wrong.keys()}
    if any(altered(old, new) - mended for old, new in pairs if not old.case.measure):
        return False
    return any(_is_mended(label, pairs, after) for label in sorted(mended))


def _is_mended(label: str, pairs: list[tuple[Finding, Finding]], after: EditSearch) -> bool:
    """By values that luck would not give, and on more than one input."""
    unmended = {new.case.idea for _, new in pairs if label in new.wrong}
    mended = [old for old, new in pairs if label in old.wrong and label not in new.wrong]
    for old in (each for each in mended if each.case.idea not in unmended):
        if old.case.measure or is_telling(old.case, label, sketch(old.wrong[label].expected)):
            varied = [] if mended[1:] else after.on_cases(after.variations_of(old.case))
            if mended[1:] or 2 * sum(label not in each.wrong for each in varied) > len(varied):
                return True
    return False


def altered(old: Finding, new: Finding) -> set[str]:
    """The parts that had a wrong value, and now have another."""
    if not isinstance(old.outcome, Returned):
        return set()
    both = ((x, old.wrong[x].got, new.wrong[x].got) for x in old.wrong.keys() & new.wrong.keys())
    return {label for label, one, other in both if repr(sketch(one)) != repr(sketch(other))}


def _is_explained(search: EditSearch) -> bool:
    findings = search.in_order
    predict = search.runs.context.suites.predictor(search.suite)
    wrong = {(index, label) for index, each in enumerate(findings) for label in each.wrong}
    return wrong <= name_mistakes(search.suite, findings, predict).explained
