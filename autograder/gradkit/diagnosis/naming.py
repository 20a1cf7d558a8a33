"""Names known mistakes, but only where the evidence singles them out.

A wrong diagnosis is worse than none. docs/architecture.md gives the rules in prose.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby
from typing import NamedTuple

from gradkit.diagnosis.factors import explain_factor
from gradkit.diagnosis.sketches import (
    Predictor,
    alike,
    has_no_numbers,
    is_borderline,
    is_telling,
    sketches_of,
)
from gradkit.judge.compare import Finding
from gradkit.records import Diagnosis
from gradkit.records.suite import Group, Suite, Wrong

_STATISTIC_COVERAGE = 0.8
_MAX_FOR_TRIPLES = 14

Spot = tuple[int, str]  # a finding's position, and a label in it


class Candidate(NamedTuple):
    """Mistakes that, made together, are wrong nowhere that the answer is right."""

    group: Group
    matched: set[Spot]
    missed: set[Spot]  # wrong in both, but differently


class Explanation(NamedTuple):
    named: dict[int, set[Spot]]
    explained: set[Spot]
    groups: list[Group]


def name_mistakes(
    suite: Suite, findings: list[Finding], predict: Predictor
) -> dict[Diagnosis, set[Spot]]:
    """The fewest known mistakes that explain the most, and the wrong values that each explains."""
    named: dict[Diagnosis, set[Spot]] = defaultdict(set)
    if any(finding.wrong for finding in findings):
        for mistake, spots in _Search(suite, findings, predict).solve().named.items():
            named[suite.mistakes[mistake]] |= spots
    return named


class _Search:
    def __init__(self, suite: Suite, findings: list[Finding], predict: Predictor) -> None:
        self.suite = suite
        self.findings = findings
        self.predict = predict
        self.seen = [sketches_of(finding) for finding in findings]
        self.spots = {(index, label) for index, wrong in enumerate(self.seen) for label in wrong}
        self.candidates: dict[Group, Candidate | None] = {}
        # Cases that the answer gets right rule most mistakes out, so they are tried first.
        self._order = sorted(
            range(len(findings)), key=lambda i: (findings[i].case.hidden, len(self.seen[i]))
        )

    def solve(self) -> Explanation:
        """Widen the search only while something is left to explain."""
        if all(wrong and all(map(has_no_numbers, wrong.values())) for wrong in self.seen):
            return Explanation({}, set(), [])  # what crashes everywhere could be doing anything
        for family in self.suite.families:
            for mistake in family:
                self._consider((mistake,))
        explanation = self._explanation()
        for search in (self._pairs, self._one_more, self._triples, self._one_more):
            for index in self._probes(explanation):
                before = len(self.candidates)
                open_labels = [
                    x for x in self.seen[index] if (index, x) not in explanation.explained
                ]
                for group in search(index, explanation) if open_labels else ():
                    if group not in self.candidates and self._matches(index, group, open_labels):
                        self._consider(group)
                explanation = self._explanation() if len(self.candidates) > before else explanation
        return explanation

    def _probes(self, explanation: Explanation) -> list[int]:
        """A few unexplained cases to search on: the search is what takes the time."""
        left = sorted({index for index, _ in self.spots - explanation.explained})
        left = [index for index in left if not self.findings[index].case.hidden] or left
        return sorted({left[0], left[len(left) // 2], left[-1]}) if left else []

    def _pairs(self, index: int, explanation: Explanation) -> Iterator[Group]:
        """Also of mistakes that are ruled out alone, since one can make up for another."""
        for family in self.suite.families:
            showing = self._showing(index, family)
            likely = [m for m in family if self.candidates[m,] or self._resembles(m)]
            for first in likely:
                partners = likely if first in showing else []
                yield from (_group(first, other) for other in partners if other != first)

    def _one_more(self, index: int, explanation: Explanation) -> Iterator[Group]:
        for family in self.suite.families:
            found = {
                mistake for group in explanation.groups for mistake in group if mistake in family
            }
            if len(family) > 1 and found:
                yield from (_group(*found, other) for other in family)

    def _triples(self, index: int, explanation: Explanation) -> Iterator[Group]:
        for family in self.suite.families:
            showing = [m for m in self._showing(index, family) if self.candidates[m,]]
            yield from combinations(showing[:_MAX_FOR_TRIPLES], 3)

    def _showing(self, index: int, mistakes: Iterable[int]) -> list[int]:
        return [mistake for mistake in mistakes if self._wrong(index, (mistake,))]

    def _resembles(self, mistake: int) -> bool:
        public = (i for i, each in enumerate(self.findings) if each.wrong and not each.case.hidden)
        return any(self._matches(index, (mistake,), self.seen[index]) for index in public)

    def _wrong(self, index: int, group: Group) -> Wrong | None:
        return self.predict(self.findings[index].case, group) if group else {}

    def _matches(self, index: int, group: Group, labels: Iterable[str]) -> bool:
        case, wrong = self.findings[index].case, self._wrong(index, group) or {}
        return any(alike(self.suite, case, x, self.seen[index][x], wrong.get(x)) for x in labels)

    def _consider(self, group: Group) -> None:
        self.candidates[group] = None
        matched: set[Spot] = set()
        missed: set[Spot] = set()
        for index in self._order:
            case, seen = self.findings[index].case, self.seen[index]
            if case.hidden and missed and not matched:
                break  # the public cases have shown that it does not fit
            for label, known in (self._wrong(index, group) or {}).items():
                if label in seen:
                    is_same = alike(self.suite, case, label, seen[label], known)
                    (matched if is_same else missed).add((index, label))
                elif not is_borderline(case, label, known):
                    return
        self.candidates[group] = Candidate(group, matched, missed)

    def _explanation(self) -> Explanation:
        explanation = Explanation({}, set(), [])
        while best := self._best_additions(explanation):
            # Where several fit equally well, only what they share is certain.
            ids = [{self.suite.mistakes[mistake].id for mistake in each.group} for each in best]
            for mistake in best[0].group:
                if all(self.suite.mistakes[mistake].id in each for each in ids):
                    explanation.named.setdefault(mistake, set()).update(best[0].matched)
            explanation.explained.update(best[0].matched)
            explanation.groups.append(best[0].group)
        return explanation

    def _best_additions(self, explanation: Explanation) -> list[Candidate]:
        def merit(candidate: Candidate) -> tuple[int, int, int]:
            new_mistakes = set(candidate.group) - explanation.named.keys()
            gained, missed = (
                candidate.matched - explanation.explained,
                candidate.missed - explanation.explained,
            )
            return len(gained), -len(new_mistakes), -len(missed)

        useful = [s for s in self.candidates.values() if s and s.matched - explanation.explained]
        for _, equals in groupby(sorted(useful, key=merit, reverse=True), key=merit):
            if proven := [
                candidate
                for candidate in equals
                if all(
                    self._is_proven(mistake, candidate, explanation) for mistake in candidate.group
                )
            ]:
                gained = proven[0].matched - explanation.explained
                return [each for each in proven if each.matched - explanation.explained == gained]
        return []

    def _is_proven(self, mistake: int, candidate: Candidate, explanation: Explanation) -> bool:
        """Judged only on the values that this one mistake of the group changes."""
        others = tuple(each for each in candidate.group if each != mistake)

        def is_its_doing(spot: Spot) -> bool:
            (index, label), case = spot, self.findings[spot[0]].case
            together, without = self._wrong(index, candidate.group), self._wrong(index, others)
            assert together is not None
            return without is None or not alike(
                self.suite, case, label, together[label], without.get(label)
            )

        matched = set(filter(is_its_doing, candidate.matched))
        missed = set(filter(is_its_doing, candidate.missed - explanation.explained))
        return bool(matched) and self._is_convincing(matched, missed)

    def _is_convincing(self, matched: set[Spot], missed: set[Spot]) -> bool:
        cases = [finding.case for finding in self.findings]
        coverage = len(matched) / (len(matched) + len(missed))
        if missed and self._is_one_factor(matched | missed):
            return False  # such as dividing by 2, where N happens to be 2 in some cases
        telling = {i for i, label in matched if is_telling(cases[i], label, self.seen[i][label])}
        # A second, unknown mistake hides this one on the harder ideas, but not on the simplest.
        simplest_shows = not missed or min(matched) < min(missed)
        if (len(telling) >= 2 and simplest_shows) or (telling and coverage >= 0.5):
            return True
        is_statistical = any(cases[index].tolerances for index, _ in matched)
        return coverage >= (_STATISTIC_COVERAGE if is_statistical else 1)

    def _is_one_factor(self, spots: set[Spot]) -> bool:
        samples = []
        for index, label in sorted(spots):
            mismatch = self.findings[index].wrong[label]
            if isinstance(mismatch.got, str) or isinstance(mismatch.expected, str):
                return False
            samples.append((self.findings[index].case, mismatch.got, mismatch.expected))
        return bool(explain_factor(self.suite, samples))


def _group(*mistakes: int) -> Group:
    return tuple(sorted(set(mistakes)))
