"""Names known mistakes, but only where the evidence singles them out.

A wrong diagnosis is worse than none. docs/architecture.md gives the rules in prose.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby
from typing import NamedTuple

from gradkit.judge.compare import Finding
from gradkit.judge.factors import explain_factor
from gradkit.judge.sketches import (
    Predictor,
    alike,
    has_no_numbers,
    is_borderline,
    is_telling,
    sketches_of,
)
from gradkit.records import Diagnosis
from gradkit.suite import Group, Suite, Wrong

_STATISTIC_COVERAGE = 0.8
_MAX_FOR_TRIPLES = 14

Spot = tuple[int, str]  # a finding's position, and a label in it


class Suspect(NamedTuple):
    """Mistakes that, made together, are wrong nowhere that the answer is right."""

    group: Group
    matched: set[Spot]
    missed: set[Spot]  # wrong in both, but differently


class Account(NamedTuple):
    named: dict[int, set[Spot]]
    explained: set[Spot]
    groups: list[Group]


def name_mistakes(
    suite: Suite, findings: list[Finding], predict: Predictor
) -> dict[Diagnosis, set[Spot]]:
    """The fewest known mistakes that explain the most, and the wrong values that each explains."""
    named: dict[Diagnosis, set[Spot]] = defaultdict(set)
    if any(finding.wrong for finding in findings):
        for mistake, spots in _Inquiry(suite, findings, predict).solve().named.items():
            named[suite.mistakes[mistake]] |= spots
    return named


class _Inquiry:
    def __init__(self, suite: Suite, findings: list[Finding], predict: Predictor) -> None:
        self.suite = suite
        self.findings = findings
        self.predict = predict
        self.seen = [sketches_of(finding) for finding in findings]
        self.spots = {(index, label) for index, wrong in enumerate(self.seen) for label in wrong}
        self.suspects: dict[Group, Suspect | None] = {}
        # Cases that the answer gets right rule most mistakes out, so they are tried first.
        self._order = sorted(
            range(len(findings)), key=lambda i: (findings[i].case.hidden, len(self.seen[i]))
        )

    def solve(self) -> Account:
        """Widen the search only while something is left to explain."""
        if all(wrong and all(map(has_no_numbers, wrong.values())) for wrong in self.seen):
            return Account({}, set(), [])  # what crashes everywhere could be doing anything
        for family in self.suite.families:
            for mistake in family:
                self._consider((mistake,))
        account = self._account()
        for search in (self._pairs, self._one_more, self._triples, self._one_more):
            for index in self._probes(account):
                before = len(self.suspects)
                open_labels = [x for x in self.seen[index] if (index, x) not in account.explained]
                for group in search(index, account) if open_labels else ():
                    if group not in self.suspects and self._matches(index, group, open_labels):
                        self._consider(group)
                account = self._account() if len(self.suspects) > before else account
        return account

    def _probes(self, account: Account) -> list[int]:
        """A few unexplained cases to search on: the search is what takes the time."""
        left = sorted({index for index, _ in self.spots - account.explained})
        left = [index for index in left if not self.findings[index].case.hidden] or left
        return sorted({left[0], left[len(left) // 2], left[-1]}) if left else []

    def _pairs(self, index: int, account: Account) -> Iterator[Group]:
        """Also of mistakes that are ruled out alone, since one can make up for another."""
        for family in self.suite.families:
            showing = self._showing(index, family)
            likely = [m for m in family if self.suspects[m,] or self._resembles(m)]
            for first in likely:
                partners = likely if first in showing else []
                yield from (_group(first, other) for other in partners if other != first)

    def _one_more(self, index: int, account: Account) -> Iterator[Group]:
        for family in self.suite.families:
            found = {mistake for group in account.groups for mistake in group if mistake in family}
            if len(family) > 1 and found:
                yield from (_group(*found, other) for other in family)

    def _triples(self, index: int, account: Account) -> Iterator[Group]:
        for family in self.suite.families:
            showing = [m for m in self._showing(index, family) if self.suspects[m,]]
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
        self.suspects[group] = None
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
        self.suspects[group] = Suspect(group, matched, missed)

    def _account(self) -> Account:
        account = Account({}, set(), [])
        while best := self._best_additions(account):
            # Where several fit equally well, only what they share is certain.
            ids = [{self.suite.mistakes[mistake].id for mistake in each.group} for each in best]
            for mistake in best[0].group:
                if all(self.suite.mistakes[mistake].id in each for each in ids):
                    account.named.setdefault(mistake, set()).update(best[0].matched)
            account.explained.update(best[0].matched)
            account.groups.append(best[0].group)
        return account

    def _best_additions(self, account: Account) -> list[Suspect]:
        def merit(suspect: Suspect) -> tuple[int, int, int]:
            new_mistakes = set(suspect.group) - account.named.keys()
            gained, missed = suspect.matched - account.explained, suspect.missed - account.explained
            return len(gained), -len(new_mistakes), -len(missed)

        useful = [s for s in self.suspects.values() if s and s.matched - account.explained]
        for _, equals in groupby(sorted(useful, key=merit, reverse=True), key=merit):
            if proven := [
                suspect
                for suspect in equals
                if all(self._is_proven(mistake, suspect, account) for mistake in suspect.group)
            ]:
                gained = proven[0].matched - account.explained
                return [each for each in proven if each.matched - account.explained == gained]
        return []

    def _is_proven(self, mistake: int, suspect: Suspect, account: Account) -> bool:
        """Judged only on the values that this one mistake of the group changes."""
        others = tuple(each for each in suspect.group if each != mistake)

        def is_its_doing(spot: Spot) -> bool:
            (index, label), case = spot, self.findings[spot[0]].case
            together, without = self._wrong(index, suspect.group), self._wrong(index, others)
            assert together is not None
            return without is None or not alike(
                self.suite, case, label, together[label], without.get(label)
            )

        matched = set(filter(is_its_doing, suspect.matched))
        missed = set(filter(is_its_doing, suspect.missed - account.explained))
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
