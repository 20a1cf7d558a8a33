"""Names known mistakes, but only where the evidence singles them out.

A wrong diagnosis is worse than none. docs/architecture.md gives the rules in prose.
"""

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np

from gradkit.judge.compare import Finding, Leaf
from gradkit.judge.factors import explain_factor
from gradkit.records import Diagnosis
from gradkit.suite import Case, Suite

_SKETCH_SIZE = 128
_MAX_CANDIDATES = 12
_MAX_NAMED = 5
_STATISTIC_SLACK = 1.5  # both sides are samples
_STATISTIC_COVERAGE = 0.8

Spot = tuple[int, str]  # a finding's position, and a label in it


def sketch(leaf: Leaf) -> Any:
    """Enough of a wrong value to recognise it by."""
    if isinstance(leaf, str):
        return leaf
    return leaf.shape, leaf.reshape(-1)[:: leaf.size // _SKETCH_SIZE | 1]


def alike(suite: Suite, case: Case, label: str, got: Any, recorded: Any) -> bool:
    """Whether two sketches show the same wrong value."""
    if isinstance(got, str) or isinstance(recorded, str):
        return type(got) is type(recorded) and got == recorded
    if got[0] != recorded[0]:
        return False
    yours, theirs = got[1].astype(float), recorded[1].astype(float)
    if label in case.tolerances:
        # A statistic that is ten times too large is also ten times as noisy.
        target = abs(float(case.right_traits[label]))
        scale = np.maximum(np.abs(theirs) / target, 1) if target > case.tolerances[label] else 1
        room = _STATISTIC_SLACK * case.tolerances[label] * scale
    else:
        room = suite.atol + suite.rtol * np.abs(theirs)
    with np.errstate(invalid="ignore"):
        finite = np.isfinite(theirs)
        return bool(np.where(finite, np.abs(yours - theirs) <= room, ~np.isfinite(yours)).all())


class Evidence:
    def __init__(self, suite: Suite, findings: list[Finding]) -> None:
        self.suite = suite
        self.findings = findings
        self.active: dict[int, set[Spot]] = defaultdict(set)  # where a mistake alone goes wrong
        self.matches: dict[Spot, list[frozenset[int]]] = defaultdict(list)
        self.telling: set[Spot] = set()  # values that are unlikely to match by chance
        self.refuted: set[int] = set()
        for position, finding in enumerate(findings):
            for group, wrong in finding.case.wrong_results:
                if len(group) == 1:
                    self._note_active(position, group[0], wrong)
        for position, finding in enumerate(findings):
            for label in finding.wrong:
                self._match(position, label)

    def _note_active(self, position: int, mistake: int, wrong: dict[str, Any]) -> None:
        finding = self.findings[position]
        for label, recorded in wrong.items():
            if _is_borderline(finding.case, label, recorded):
                continue
            self.active[mistake].add((position, label))
            if label not in finding.wrong:
                self.refuted.add(mistake)

    def _match(self, position: int, label: str) -> None:
        case = self.findings[position].case
        got = sketch(self.findings[position].wrong[label].got)
        for group, wrong in case.wrong_results:
            possible = label in wrong and self.refuted.isdisjoint(group)
            if possible and alike(self.suite, case, label, got, wrong[label]):
                self.matches[position, label].append(frozenset(group))
        if label not in case.tolerances and _is_telling(got):
            self.telling.add((position, label))

    def support(self, mistake: int) -> float:
        """The share of its footprint that the answer shows, or 0 if that proves nothing."""
        matched = {
            spot for spot, groups in self.matches.items() if any(mistake in g for g in groups)
        }
        unexplained = self.active[mistake] - self.matches.keys()
        coverage = len(matched) / (len(matched) + len(unexplained))
        if unexplained and self._is_one_factor(matched | unexplained):
            return 0  # such as dividing by 2, where N happens to be 2 in some cases
        telling_cases = {position for position, _ in matched & self.telling}
        # A second, unknown mistake hides this one on the harder ideas, but not on the simplest.
        simplest_shows = not unexplained or min(matched) < min(unexplained)
        if (len(telling_cases) >= 2 and simplest_shows) or (telling_cases and coverage >= 0.5):
            return coverage
        if all(map(self._has_no_numbers, matched)) and not self._has_any_numbers():
            return 0  # an answer that fails in the same way everywhere could be doing anything
        is_statistical = any(self.findings[position].case.tolerances for position, _ in matched)
        return coverage if coverage >= (_STATISTIC_COVERAGE if is_statistical else 1) else 0

    def _is_one_factor(self, spots: set[Spot]) -> bool:
        samples = []
        for position, label in sorted(spots):
            mismatch = self.findings[position].wrong[label]
            if isinstance(mismatch.got, str) or isinstance(mismatch.expected, str):
                return False
            samples.append((self.findings[position].case, mismatch.got, mismatch.expected))
        return bool(explain_factor(self.suite, samples))

    def _has_no_numbers(self, spot: Spot) -> bool:
        got = self.findings[spot[0]].wrong[spot[1]].got
        if isinstance(got, str):
            return got.startswith(("raised", "stopped", "None"))
        return bool(got.size) and not np.isfinite(got).any()

    def _has_any_numbers(self) -> bool:
        return any(
            finding.passed or not all(self._has_no_numbers((index, key)) for key in finding.wrong)
            for index, finding in enumerate(self.findings)
        )

    def explained_by(self, chosen: frozenset[int]) -> set[Spot]:
        return {spot for spot, groups in self.matches.items() if any(g <= chosen for g in groups)}


def name_mistakes(suite: Suite, findings: list[Finding]) -> dict[Diagnosis, set[Spot]]:
    """The fewest known mistakes that explain the most, and the wrong values that each explains."""
    evidence = Evidence(suite, findings)
    seen = {
        mistake for groups in evidence.matches.values() for group in groups for mistake in group
    }
    support = {mistake: share for mistake in sorted(seen) if (share := evidence.support(mistake))}
    candidates = sorted(support, key=lambda mistake: -support[mistake])[:_MAX_CANDIDATES]
    accounts: dict[tuple[int, int, float], list[frozenset[int]]] = defaultdict(list)
    for size in range(min(len(candidates), _MAX_NAMED) + 1):
        for chosen in map(frozenset, combinations(candidates, size)):
            fit = round(sum(support[mistake] for mistake in chosen), 6)
            accounts[len(evidence.explained_by(chosen)), -size, fit].append(chosen)
    best = accounts[max(accounts)]
    # Where two accounts fit equally well, only what they share is certain.
    certain = set.intersection(*({suite.mistakes[each].id for each in chosen} for chosen in best))
    named: dict[Diagnosis, set[Spot]] = defaultdict(set)
    for mistake in sorted(best[0]):
        if suite.mistakes[mistake].id in certain:
            named[suite.mistakes[mistake]] |= {
                spot
                for spot, groups in evidence.matches.items()
                if any(mistake in group and group <= best[0] for group in groups)
            }
    return named


def _is_borderline(case: Case, label: str, recorded: Any) -> bool:
    """A statistic just outside its tolerance may fall inside it in the learner's own sample."""
    if label not in case.tolerances or isinstance(recorded, str):
        return False
    return bool((np.abs(recorded[1] - case.right_traits[label]) < 2 * case.tolerances[label]).all())


def _is_telling(got: Any) -> bool:
    """Zeros, counts, NaN and exceptions arise from many causes. Arbitrary decimals do not."""
    if isinstance(got, str) or got[1].dtype.kind != "f":
        return False
    values = got[1][np.isfinite(got[1])]
    return bool((np.abs(values - np.round(values, 2)) > 1e-4).any())
