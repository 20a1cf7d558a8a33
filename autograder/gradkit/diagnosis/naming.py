"""Names known mistakes, but only where the evidence singles them out.

A wrong diagnosis is worse than none. docs/diagnosis.md gives the rules in prose.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations, groupby
from typing import NamedTuple

from gradkit.diagnosis.conditions import facts_of
from gradkit.diagnosis.factors import is_one_factor
from gradkit.diagnosis.remembering import once_per_behaviour
from gradkit.diagnosis.sketches import (
    Predictor,
    alike,
    has_nan,
    has_no_numbers,
    is_blank,
    is_borderline,
    is_copy,
    is_finite,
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


class Account(NamedTuple):
    named: dict[Diagnosis, set[Spot]]  # with the wrong values that each of them changes
    explained: set[Spot]
    groups: list[Group]


@once_per_behaviour
def name_mistakes(suite: Suite, findings: list[Finding], predict: Predictor) -> Account:
    """The fewest known mistakes that explain the most."""
    if not any(finding.wrong for finding in findings):
        return Account({}, set(), [])
    return _Search(suite, findings, predict).solve()


def can_be_named(suite: Suite, mistake: int, predict: Predictor) -> bool:
    """Whether it ever gives more than a crash or zeros. If not, it is only described."""
    seen = [(case, predict(case, (mistake,)) or {}) for case in suite.cases]
    return not _has_no_numbers_anywhere([wrong for _, wrong in seen]) and not all(
        is_blank(case, got) for case, wrong in seen for got in wrong.values()
    )


def _has_no_numbers_anywhere(seen: list[Wrong]) -> bool:
    return all(wrong and all(map(has_no_numbers, wrong.values())) for wrong in seen)


class _Search:
    def __init__(self, suite: Suite, findings: list[Finding], predict: Predictor) -> None:
        self.suite = suite
        self.findings = findings
        self.predict = predict
        self.seen = [sketches_of(finding) for finding in findings]
        self.spots = {(index, label) for index, wrong in enumerate(self.seen) for label in wrong}
        self.candidates: dict[Group, Candidate | None] = {}
        self._doings: dict[tuple[int, Group], set[Spot]] = {}
        # Cases that the answer gets right rule most mistakes out, so they are tried first.
        self._order = sorted(
            range(len(findings)), key=lambda i: (findings[i].case.hidden, len(self.seen[i]))
        )

    def solve(self) -> Account:
        """Widen the search only while something is left to explain."""
        if _has_no_numbers_anywhere(self.seen):
            return Account({}, set(), [])  # what crashes everywhere could be doing anything
        for family in self.suite.families:
            for mistake in family:
                self._consider((mistake,))
        account = self._account()
        for search in (self._pairs, self._one_more, self._triples, self._one_more):
            for index in self._probes(account):
                before = len(self.candidates)
                open_labels = [x for x in self.seen[index] if (index, x) not in account.explained]
                for group in search(index, account) if open_labels else ():
                    if group not in self.candidates and self._matches(index, group, open_labels):
                        self._consider(group)
                account = self._account() if len(self.candidates) > before else account
        rivals = [group for group in self._rivals(account) if group not in self.candidates]
        for group in rivals:
            self._consider(group)
        return self._account() if rivals else account

    def _rivals(self, account: Account) -> Iterator[Group]:
        """The mistakes found, with one exchanged. A few traits often fit several groups alike."""
        measured = sorted(x for x in account.explained if self.findings[x[0]].case.measure)
        found = set[int]().union(*account.groups)
        for family in self.suite.families if measured and len(found) > 1 else ():
            own = found.intersection(family)
            groups = (_group(*own - {one}, other) for one in sorted(own) for other in family)
            for group in dict.fromkeys(groups) if len(own) > 1 else ():
                if all(self._matches(index, group, [label]) for index, label in measured):
                    yield group

    def _probes(self, account: Account) -> list[int]:
        """A few unexplained cases to search on: the search is what takes the time."""
        left = sorted({index for index, _ in self.spots - account.explained})
        left = [index for index in left if not self.findings[index].case.hidden] or left
        return sorted({left[0], left[len(left) // 2], left[-1]}) if left else []

    def _pairs(self, index: int, account: Account) -> Iterator[Group]:
        """Also of mistakes that are ruled out alone, since one can make up for another."""
        for likely in self._likely:
            for first in self._showing(index, likely):
                yield from (_group(first, other) for other in likely if other != first)

    @cached_property
    def _likely(self) -> list[list[int]]:
        """In each family, the mistakes that are not ruled out, or that match somewhere."""
        return [
            [each for each in family if self.candidates[each,] or self._resembles(each)]
            for family in self.suite.families
            if len(family) > 1
        ]

    def _one_more(self, index: int, account: Account) -> Iterator[Group]:
        for family in self.suite.families:
            found = {mistake for group in account.groups for mistake in group if mistake in family}
            if len(family) > 1 and found:
                yield from (_group(*found, other) for other in family)

    def _triples(self, index: int, account: Account) -> Iterator[Group]:
        for family in self.suite.families:
            showing = self._showing(index, (each for each in family if self.candidates[each,]))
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

    def _account(self) -> Account:
        """Mistakes that each fit some cases, but not each other's, stand for something else."""
        doubted: set[int] = set()
        while True:
            account, chosen = Account({}, set(), []), []
            while best := self._best_additions(account, doubted):
                chosen.append(best[0])
                self._add(account, best)
            doubtful = {
                mistake
                for candidate in chosen
                for other in chosen
                for mistake in set(candidate.group) - set(other.group)
                if self._contradictions(mistake, candidate) & other.matched
            }
            doubtful |= self._unsupported(chosen, account)
            if not doubtful:
                named = set().union(*account.named.values())
                unnamed = (self._tied(candidate, account) for candidate in chosen)
                return account._replace(explained=account.explained.difference(*unnamed) | named)
            doubted |= doubtful

    def _unsupported(self, chosen: list[Candidate], account: Account) -> set[int]:
        """Counts, NaN and the like convince only where next to nothing else is wrong."""
        left = {index for index, _ in self.spots - account.explained}
        is_mostly_known = len({self.findings[index].case.idea for index in left}) <= 1
        unsupported = set()
        for candidate in chosen:
            # Many mistakes together end in NaN, or cancel out and leave an argument as it was.
            has_numbers = any(map(self._is_worked_out, candidate.matched))
            may_stand = is_mostly_known and (has_numbers or len(candidate.group) == 1)
            for mistake in candidate.group:
                own = self._its_doing(mistake, candidate, candidate.matched)
                is_alone = may_stand and left.isdisjoint(index for index, _ in own)
                if not is_alone and not any(self._is_specific(spot, left) for spot in own):
                    unsupported.add(mistake)
        return unsupported

    def _is_worked_out(self, spot: Spot) -> bool:
        index, label = spot
        got = self.seen[index][label]
        return is_finite(got) and not (got[0] and is_copy(self.findings[index].case, got))

    def _is_specific(self, spot: Spot, unexplained_cases: set[int]) -> bool:
        index, label = spot
        case, got = self.findings[index].case, self.seen[index][label]
        if label in case.tolerances:  # it matches loosely, so the rest of its case must fit too
            is_number = is_finite(got) and not isinstance(got, str) and got[1] not in ([0], [1])
            return is_number and index not in unexplained_cases
        return is_telling(case, label, got) and is_finite(got)

    def _add(self, account: Account, equals: list[Candidate]) -> None:
        """Where several fit equally well, only what they share is certain."""
        best, ids = equals[0], [{self.suite.mistakes[x].id for x in each.group} for each in equals]
        for mistake in best.group:
            if all((diagnosis := self.suite.mistakes[mistake]).id in each for each in ids):
                own = self._its_doing(mistake, best, best.matched)
                if any(self._is_its_own(mistake, x) for x in own if not self._is_blank(x)):
                    account.named.setdefault(diagnosis, set()).update(own)
        account.explained.update(best.matched)
        account.groups.append(best.group)

    def _tied(self, candidate: Candidate, account: Account) -> set[Spot]:
        """Its values, unless all of its mistakes were named: else they are still unexplained."""
        is_named = all(self.suite.mistakes[each] in account.named for each in candidate.group)
        return set() if is_named else candidate.matched

    def _best_additions(self, account: Account, doubted: set[int]) -> list[Candidate]:
        def merit(candidate: Candidate) -> tuple[int, int, int]:
            new_mistakes = set(candidate.group).difference(*account.groups)
            gained, missed = (
                candidate.matched - account.explained,
                candidate.missed - account.explained,
            )
            return len(gained), -len(new_mistakes), -len(missed)

        useful = [s for s in self.candidates.values() if s and s.matched - account.explained]
        useful = [each for each in useful if doubted.isdisjoint(each.group)]
        for _, equals in groupby(sorted(useful, key=merit, reverse=True), key=merit):
            if proven := [
                candidate
                for candidate in equals
                if all(self._is_proven(mistake, candidate, account) for mistake in candidate.group)
            ]:
                gained = proven[0].matched - account.explained
                return [each for each in proven if each.matched - account.explained == gained]
        return []

    def _its_doing(self, mistake: int, candidate: Candidate, spots: set[Spot]) -> set[Spot]:
        """The values that this one mistake of the group changes."""
        others = tuple(each for each in candidate.group if each != mistake)

        def is_changed(index: int, label: str) -> bool:
            together, without = self._wrong(index, candidate.group), self._wrong(index, others)
            assert together is not None
            case = self.findings[index].case
            return without is None or not alike(
                self.suite, case, label, together[label], without.get(label)
            )

        key = mistake, candidate.group
        if key not in self._doings:
            every = candidate.matched | candidate.missed
            self._doings[key] = {x for x in every if is_changed(*x)} if others else every
        return self._doings[key] & spots

    def _contradictions(self, mistake: int, candidate: Candidate) -> set[Spot]:
        """Where the mistake and the answer both give numbers, and they differ."""
        return {
            (index, label)
            for index, label in self._its_doing(mistake, candidate, candidate.missed)
            if label not in self.findings[index].case.tolerances
            and not has_no_numbers(self.seen[index][label])
            and not has_no_numbers((self._wrong(index, candidate.group) or {})[label])
        }

    def _is_proven(self, mistake: int, candidate: Candidate, account: Account) -> bool:
        cases = [finding.case for finding in self.findings]
        matched = self._its_doing(mistake, candidate, candidate.matched)
        missed = self._its_doing(mistake, candidate, candidate.missed)
        contradictions = self._contradictions(mistake, candidate)
        missed -= account.explained - contradictions
        evidence = {spot for spot in matched if not self._is_blank(spot)}
        if not evidence or self._may_follow_from_another(evidence, candidate, account):
            return False
        if not missed:
            return True
        # Where the mistake would crash, another way to write it may return anything.
        weighty = [
            (index, label)
            for index, label in missed
            if not has_no_numbers((self._wrong(index, candidate.group) or {})[label])
        ]
        coverage = len(evidence) / (len(evidence) + len(weighty))
        if any(label in cases[index].tolerances for index, label in matched):
            # Only a statistic can miss by chance.
            return coverage >= _STATISTIC_COVERAGE and not contradictions
        # It is missed somewhere, so a second fault must hide it there, and must show by itself.
        elsewhere = {label for _, label in self.spots - candidate.matched - candidate.missed}
        if not {label for _, label in contradictions} <= elsewhere:
            return False
        telling = {i for i, label in evidence if is_telling(cases[i], label, self.seen[i][label])}
        is_ample = (len(telling) >= 2 and min(evidence) < min(missed)) or coverage >= 0.5
        return (
            bool(telling)
            and is_ample
            and not is_one_factor(
                self.suite, [(self.findings[i], x) for i, x in sorted(matched | missed)]
            )
            and not self._rests_on_one_value(evidence, missed, candidate)
        )

    def _may_follow_from_another(
        self, evidence: set[Spot], candidate: Candidate, account: Account
    ) -> bool:
        """Any wrong formula can end in NaN, so NaN counts only if that part is otherwise known."""
        if not all(has_no_numbers(self.seen[index][label]) for index, label in evidence):
            return False
        labels = {label for _, label in evidence}
        others = self.spots - candidate.matched - account.explained
        return any(x in labels and not has_no_numbers(self.seen[i][x]) for i, x in others)

    def _is_its_own(self, mistake: int, spot: Spot) -> bool:
        """Others may cause a NaN or an infinity, so it must give the same one by itself."""
        index, label = spot
        got = self.seen[index][label]
        if isinstance(got, str) or is_finite(got):
            return True
        alone = (self._wrong(index, (mistake,)) or {}).get(label)
        return alone is not None and not is_finite(alone) and has_nan(alone) == has_nan(got)

    def _is_blank(self, spot: Spot) -> bool:
        index, label = spot
        return is_blank(self.findings[index].case, self.seen[index][label])

    def _rests_on_one_value(self, evidence: set[Spot], missed: set[Spot], group: Candidate) -> bool:
        """It fits only while some size or setting has one value, which a constant may stand for."""
        facts = [facts_of(self.suite, finding.case) for finding in self.findings]
        numbers = [{**each.settings, **each.sizes} for each in facts]
        unproven = self.spots - group.matched | set(filter(self._is_blank, group.matched))
        unmatched = {index for index, _ in unproven}
        for name, value in numbers[min(evidence)[0]].items():
            others = {index for index, each in enumerate(numbers) if each.get(name, value) != value}
            is_fixed = others.isdisjoint(index for index, _ in evidence)
            if is_fixed and others <= unmatched and any(index in others for index, _ in missed):
                return True
        return False


def _group(*mistakes: int) -> Group:
    return tuple(sorted(set(mistakes)))
