"""Tries small edits of a wrong answer on the public cases, to find the line of its slip."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from gradkit.diagnosis.closeness import RETURNS, closeness
from gradkit.judge.compare import Finding
from gradkit.judge.edit_runs import Call, EditRuns, GivenUp, trace_of
from gradkit.records.messages import Invocation, Kept, Raised, Returned
from gradkit.records.search import Slip, Survey
from gradkit.records.suite import Case

MAX_EDITS = 4000
MAX_STEPS = 2_000_000  # lines run, in all the calls together
LEAD = 0.5  # in rarity, by which the line shown must be likelier than any other
_STEPS_OF_THE_ANSWER = 200_000  # on one case; more than that counts as endless
_PATIENCE = 5  # times the usual steps, for code that has shown that it ends
_BATCH = 48
_BONUS_FOR_LESS_WASTE = 0.75


@dataclass(eq=False)
class Baseline:
    """How the code fares on a case before the edit that is being tried."""

    finding: Finding
    gains: dict[int, float] = field(default_factory=dict)  # in closeness, of each edit tried on it

    @property
    def case(self) -> Case:
        return self.finding.case

    @property
    def max_steps(self) -> int:
        """For an edited answer, which may get much further than one that crashes at once."""
        trace = trace_of(self.finding)
        return _steps_for(self.case) + (0 if trace.is_cut_short else 4 * trace.steps)

    @property
    def cost(self) -> tuple[int, int]:
        invocation = self.case.invocation
        return len(invocation.arguments) * invocation.times, trace_of(self.finding).steps


class Repair(NamedTuple):
    """An edit that passes every public case."""

    slip: Slip
    switches_code_off: bool


def _steps_for(case: Case) -> int:
    invocation = case.invocation
    return min((2000 + 20 * len(invocation.arguments)) * invocation.times, _STEPS_OF_THE_ANSWER)


def _is_alike(finding: Finding, judged: Finding) -> bool:
    mine, theirs = finding.outcome, judged.outcome
    if isinstance(mine, Returned) and isinstance(theirs, Returned):
        return bool(finding.case.measure) or finding.wrong.keys() == judged.wrong.keys()
    return type(mine) is type(theirs)


def is_right(finding: Finding) -> bool:
    return finding.passed and not finding.changed


def lines_run(findings: Iterable[Finding]) -> set[tuple[str, int]]:
    return {line for each in findings for line in trace_of(each).lines}


def switches_code_off(slip: Slip, before: Iterable[Finding], after: Iterable[Finding]) -> bool:
    skips_lines = not slip.renumbers_lines and bool(lines_run(before) - lines_run(after))
    return skips_lines or slip.added_waste > 0


def is_unrivalled(best: Slip, others: Iterable[Repair]) -> bool:
    """Where a line that does not belong could be switched off, another may only make up for it."""
    rivals = (
        each.slip.rarity + LEAD * each.switches_code_off
        for each in others
        if each.slip.place != best.place
    )
    return min(rivals, default=math.inf) >= best.rarity + LEAD


class EditSearch:
    """Bounded by counts of edits and of lines run, so it finds the same on every machine."""

    def __init__(self, runs: EditRuns) -> None:
        self.runs = runs
        self.suite = runs.suite
        self.survey = Survey()
        self.baselines: list[Baseline] = []  # the failing ones first, and then the quickest
        self.failing: list[Baseline] = []
        self._first_failing: list[tuple[Invocation, int]] = []  # with no edit kept
        self._kept: list[Kept] = []
        self._predict = runs.context.suites.predictor(runs.suite)
        self._closeness: dict[tuple[int, int], float] = {}

    @property
    def findings(self) -> list[Finding]:
        return [each.finding for each in self.baselines]

    @property
    def in_order(self) -> list[Finding]:
        """As the suite lists their cases."""
        by_case = {id(each.case): each for each in self.findings}
        return [by_case[id(case)] for case in self.suite.cases if not case.hidden]

    def reproduces(self, verdict: list[Finding]) -> bool:
        """Whether the answer fails, loaded in this way, and just as those findings say."""
        judged = {id(each.case): each for each in verdict}
        ended = {id(each.case) for each in verdict if isinstance(each.outcome, Returned)}
        findings: list[Finding] = []
        with suppress(GivenUp):
            for case in (case for case in self.suite.cases if not case.hidden):
                # Once it has proved endless, less patience will do.
                is_endless = any(trace_of(each).is_cut_short for each in findings)
                patience = _steps_for(case) if is_endless else _STEPS_OF_THE_ANSWER
                patience *= _PATIENCE if id(case) in ended else 1
                findings += self.run([Call(case, None, patience)])
                if id(case) in judged and not _is_alike(findings[-1], judged[id(case)]):
                    return False
            self._first_failing = self._start_from(findings)
            self.runs.steps = 0
            self.run([])
            return bool(self.failing)
        return False

    def keeping(self, edit: int, findings: list[Finding]) -> "EditSearch":
        """The search that goes on from an edit, which gave these findings."""
        further = EditSearch(self.runs)
        further._first_failing = self._first_failing
        further._kept = [*self._kept, Kept(edit, further._start_from(findings))]
        return further

    def _start_from(self, findings: list[Finding]) -> list[tuple[Invocation, int]]:
        self.baselines = sorted(
            map(Baseline, findings), key=lambda x: (is_right(x.finding), x.cost)
        )
        self.failing = [each for each in self.baselines if not is_right(each.finding)]
        return [(each.case.invocation, each.max_steps) for each in self.failing]

    def repairs(self, max_edits: int, may_be_signature: bool = False) -> list[Repair]:
        """The likeliest first."""
        self.run([])
        found = self._repairs(min(self.survey.edits, max_edits), may_be_signature)
        return sorted(found, key=lambda repair: repair.slip.rarity)

    def _repairs(self, count: int, may_be_signature: bool) -> Iterator[Repair]:
        """After the first, it goes on only as far as a rival could lie."""
        horizon, order, last_step = math.inf, list(self.baselines), self.runs.steps + MAX_STEPS
        for start in range(0, count, _BATCH):
            passing = self.attempt(order[0], range(start, min(start + _BATCH, count)))
            reached = self.survey.rarity
            for edit in passing:
                if repair := self._confirmed(edit, order):
                    if repair.slip.kind == "signature" and not may_be_signature:
                        continue
                    if not repair.switches_code_off:
                        horizon = min(horizon, repair.slip.rarity + LEAD + _BONUS_FOR_LESS_WASTE)
                    yield repair
            if self.runs.steps > last_step or reached >= horizon:
                return

    def attempt(self, baseline: Baseline, edits: Sequence[int]) -> list[int]:
        """Notes what each edit gains on one case, and gives those that pass it."""
        findings = self.run([Call(baseline.case, edit, baseline.max_steps) for edit in edits])
        for edit, finding in zip(edits, findings, strict=True):
            baseline.gains[edit] = self.gain(baseline.finding, finding)
        return [edit for edit, finding in zip(edits, findings, strict=True) if is_right(finding)]

    def gain(self, before: Finding, after: Finding) -> float:
        """A crash has gained a little if it now gets past its line and on to new ones."""
        old, new = before.outcome, after.outcome
        if isinstance(old, Raised) and isinstance(new, Raised):
            has_moved = new.place not in (None, old.place) and not trace_of(after).is_cut_short
            return RETURNS / 2 * (has_moved and lines_run([after]) > lines_run([before]))
        return self._closeness_of(after) - self._closeness_of(before)

    def _closeness_of(self, finding: Finding) -> float:
        """Many edits give the same result."""
        outcome = finding.outcome
        if not isinstance(outcome, Returned):
            return 0
        key = id(finding.case), hash((*outcome.values, *outcome.changed))
        if key not in self._closeness:
            self._closeness[key] = closeness(self.suite, finding, self._predict)
        return self._closeness[key]

    def _confirmed(self, edit: int, order: list[Baseline]) -> Repair | None:
        """None unless the edit passes every case."""
        after = []
        for index, each in enumerate(order):
            max_steps = max(each.max_steps, _PATIENCE * _steps_for(each.case))
            after += self.run([Call(each.case, edit, max_steps)])
            if not is_right(after[-1]):
                # It saw through an edit that the first case let pass, so it goes first now.
                order.insert(0, order.pop(index))
                return None
        if not all(map(is_right, self.on_cases(self._variations, edit))):
            return None
        [slip] = self.slips([edit])
        has_returned = all(isinstance(each.outcome, Returned) for each in self.findings)
        revives_code = has_returned and lines_run(after) > lines_run(self.findings)
        slip.rarity -= _BONUS_FOR_LESS_WASTE * (revives_code and slip.added_waste >= 0)
        return Repair(slip, switches_code_off(slip, self.findings, after))

    def slips(self, edits: list[int]) -> list[Slip]:
        self.run([], edits)
        for slip in self.survey.slips:
            slip.rarity -= _BONUS_FOR_LESS_WASTE * (slip.added_waste < 0)
        return self.survey.slips

    @cached_property
    def _variations(self) -> list[Case]:
        """Of the cheapest failing case, since a few cases can be passed by luck."""
        return self.variations_of(self.failing[0].case)

    def variations_of(self, case: Case) -> list[Case]:
        return [each.case for each in self.runs.context.suites.varied(self.suite, case).variations]

    def on_cases(self, cases: list[Case], edit: int | None = None) -> list[Finding]:
        return self.run([Call(case, edit, _STEPS_OF_THE_ANSWER) for case in cases])

    def run(self, calls: Sequence[Call], described: Sequence[int] = ()) -> list[Finding]:
        findings, self.survey = self.runs.run(calls, self._first_failing, self._kept, [*described])
        return findings
