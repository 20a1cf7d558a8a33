"""Tries small edits of a wrong answer on the public cases, to find the line of its slip."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gradkit.execution.runner import Worker
from gradkit.judge.cases import allowance, lending
from gradkit.judge.compare import Finding, examine
from gradkit.judge.context import Context
from gradkit.records.messages import CallResult, Returned, Run, Search, Stopped, Target
from gradkit.records.search import Slip, Survey, Trace
from gradkit.records.suite import Case, Suite

MAX_EDITS = 4000
MAX_STEPS = 2_000_000  # lines run, in all the calls together
_STEPS_OF_THE_ANSWER = 200_000  # on one case; more than that counts as endless
_BYTES_PER_STEP = 16  # NumPy's work on large arguments is charged too
_BATCH = 48
_MAX_LOST_WORKERS = 3
_SAFETY_SECONDS = 120  # only code that stalls inside single lines gets here, and it gets no line
_LEAD = 0.5  # in rarity, by which the line shown must be likelier than any other
_BONUS_FOR_LESS_WASTE = 0.75


class _GivenUp(Exception):
    pass


@dataclass
class _Baseline:
    """How the answer fares on a case as it is."""

    case: Case
    is_right: bool
    has_returned: bool
    trace: Trace

    @property
    def max_steps(self) -> int:
        """For an edited answer, which may get much further than one that crashes at once."""
        return _steps_for(self.case) + (0 if self.trace.is_cut_short else 4 * self.trace.steps)

    @property
    def cost(self) -> tuple[int, int]:
        return len(self.case.invocation.arguments) * self.case.invocation.times, self.trace.steps


class _Repair(NamedTuple):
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


class EditSearch:
    """Bounded by counts of edits and of lines run, so it finds the same on every machine."""

    def __init__(self, context: Context, suite: Suite, worker: Worker, target: Target) -> None:
        self.context = context
        self.suite = suite
        self.worker = worker
        self.target = target
        self.survey = Survey()
        self._baselines: list[_Baseline] = []
        self._failing: list[_Baseline] = []
        self._steps = 0
        self._lost_workers = 0
        self._deadline = time.monotonic() + _SAFETY_SECONDS

    def reproduces(self, verdict: list[Finding]) -> bool:
        """Whether the answer fails, loaded in this way, and just as those findings say."""
        cases = [case for case in self.suite.cases if not case.hidden]
        judged = {id(each.case): each for each in verdict}
        has_ended = True
        with suppress(_GivenUp):
            for case in cases:
                # Once it has proved endless, less patience will do.
                patience = _STEPS_OF_THE_ANSWER if has_ended else _steps_for(case)
                [finding] = self._run([(case, None, patience)])
                if id(case) in judged and not _is_alike(finding, judged[id(case)]):
                    return False
                trace, has_returned = _trace_of(finding), isinstance(finding.outcome, Returned)
                has_ended &= not trace.is_cut_short
                self._baselines.append(_Baseline(case, is_right(finding), has_returned, trace))
            self._baselines.sort(key=lambda each: (each.is_right, each.cost))
            self._failing = [each for each in self._baselines if not each.is_right]
            self._steps = 0
            self._run([])
            return bool(self._failing)
        return False

    def slip(self, may_be_signature: bool) -> Slip | None:
        """The one line that a small edit repairs, unless another line is about as likely."""
        try:
            repairs = sorted(self._repairs(may_be_signature), key=lambda repair: repair.slip.rarity)
        except _GivenUp:
            return None
        best = next((each.slip for each in repairs if not each.switches_code_off), None)
        if best is None:
            return None
        # Where a line that does not belong could be switched off, another may only make up for it.
        rivals = (
            each.slip.rarity + _LEAD * each.switches_code_off
            for each in repairs
            if each.slip.place != best.place
        )
        return best if min(rivals, default=math.inf) >= best.rarity + _LEAD else None

    def _repairs(self, may_be_signature: bool) -> Iterator[_Repair]:
        """After the first, it goes on only as far as a rival could lie."""
        horizon, count = math.inf, min(self.survey.edits, MAX_EDITS)
        for start in range(0, count, _BATCH):
            batch = range(start, min(start + _BATCH, count))
            cheapest = self._baselines[0]
            findings = self._run([(cheapest.case, edit, cheapest.max_steps) for edit in batch])
            last = self.survey
            for edit, finding in zip(batch, findings, strict=False):
                if is_right(finding) and (repair := self._confirmed(edit)):
                    if repair.slip.kind == "signature" and not may_be_signature:
                        continue
                    if not repair.switches_code_off:
                        horizon = min(horizon, repair.slip.rarity + _LEAD + _BONUS_FOR_LESS_WASTE)
                    yield repair
            if self._steps > MAX_STEPS or (last and last.rarity >= horizon):
                return

    def _confirmed(self, edit: int) -> _Repair | None:
        """None unless the edit passes every case."""
        before = {line for each in self._baselines for line in each.trace.lines}
        after: set[tuple[str, int]] = set()
        for index, each in enumerate(self._baselines):
            [finding] = self._run([(each.case, edit, each.max_steps)])
            if not is_right(finding):
                # It saw through an edit that the first case let pass, so it goes first now.
                self._baselines.insert(0, self._baselines.pop(index))
                return None
            after.update(_trace_of(finding).lines)
        slip = self.survey.slips[0]
        further = [(case, edit, _STEPS_OF_THE_ANSWER) for case in self._variations]
        if slip is None or (further and not all(map(is_right, self._run(further)))):
            return None
        revives_code = after > before and all(each.has_returned for each in self._baselines)
        slip.rarity -= _BONUS_FOR_LESS_WASTE * (slip.added_waste < 0 or revives_code)
        skips_lines = bool(before - after) and slip.kind != "position"  # a move renumbers them
        return _Repair(slip, skips_lines or slip.added_waste > 0)

    @cached_property
    def _variations(self) -> list[Case]:
        """Of the cheapest failing case, since a few cases can be passed by luck."""
        varied = self.context.suites.varied(self.suite, self._failing[0].case)
        return [each.case for each in varied.variations]

    def _run(self, calls: Sequence[tuple[Case, int | None, int]]) -> list[Finding]:
        """Each call is a case, an edit and a limit on steps."""
        context, suite, findings = self.context, self.suite, list[Finding]()
        failing = [(each.case.invocation, each.max_steps) for each in self._failing]
        while True:
            rest = calls[len(findings) :]
            search = Search(failing, [edit for _, edit, _ in rest], [steps for *_, steps in rest])
            search.described = [edit for _, edit, _ in calls if edit is not None and not calls[1:]]
            invocations = [case.invocation for case, *_ in rest]
            outcomes = list(
                self.worker.run(
                    Run(self.target, invocations, suite.may_call, search=search),
                    lambda: allowance(
                        context.course.settings.limits, suite.cpu_seconds, self.target
                    ),
                    lending(self.target, context.lender),
                )
            )
            ready = self.worker.ready
            self._lost_workers += any(isinstance(each, Stopped) for each in outcomes)
            is_late = time.monotonic() > self._deadline
            if not (ready and ready.survey) or is_late or self._lost_workers > _MAX_LOST_WORKERS:
                raise _GivenUp
            self.survey = ready.survey
            for (case, *_), outcome in zip(rest, outcomes, strict=False):
                findings.append(self._examine(case, outcome))
                size = len(case.invocation.arguments) * case.invocation.times
                self._steps += _trace_of(findings[-1]).steps + size // _BYTES_PER_STEP
            if len(findings) == len(calls):
                return findings

    def _examine(self, case: Case, outcome: CallResult) -> Finding:
        return examine(self.suite, case, outcome, self.context.suites.public_check)


def _trace_of(finding: Finding) -> Trace:
    trace = None if isinstance(finding.outcome, Stopped) else finding.outcome.trace
    return trace or Trace(0, [], False)
