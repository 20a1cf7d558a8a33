"""Tries small edits of a wrong answer on the public cases, to find the line of its slip."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gradkit.execution.runner import Worker
from gradkit.judge.cases import allowance, lending
from gradkit.judge.compare import Finding, examine
from gradkit.judge.context import Context
from gradkit.records import Place
from gradkit.records.messages import CallResult, Run, Search, Stopped, Target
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
    trace: Trace

    @property
    def max_steps(self) -> int:
        """For an edited answer, which may get much further than one that crashes at once."""
        invocation = self.case.invocation
        by_size = (2000 + 20 * len(invocation.arguments)) * invocation.times
        own = 0 if self.trace.is_cut_short else 4 * self.trace.steps
        return min(by_size, _STEPS_OF_THE_ANSWER) + own

    @property
    def cost(self) -> tuple[int, int]:
        return len(self.case.invocation.arguments) * self.case.invocation.times, self.trace.steps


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

    def slip(self, verdict: list[Finding]) -> Slip | None:
        """The one line that a small edit repairs, unless another line is about as likely."""
        try:
            if not self._reproduces(verdict):
                return None
            best: dict[Place, Slip] = {}
            for slip in self._repairs():
                if slip.place not in best or slip.rarity < best[slip.place].rarity:
                    best[slip.place] = slip
        except _GivenUp:
            return None
        ranked = sorted(best.values(), key=lambda slip: slip.rarity)
        rivals = [slip for slip in ranked if slip.rarity < ranked[0].rarity + _LEAD]
        return rivals[0] if len(rivals) == 1 else None

    def _reproduces(self, verdict: list[Finding]) -> bool:
        """Whether the answer, loaded in this way, fails just where its verdict says."""
        for judged in verdict:
            if isinstance(judged.outcome, Stopped) and judged.outcome.cause != "cpu":
                return False
            [finding] = self._run([(judged.case, None, _STEPS_OF_THE_ANSWER)])
            trace = _trace_of(finding)
            if is_right(finding) != is_right(judged) and not isinstance(judged.outcome, Stopped):
                return False
            self._baselines.append(_Baseline(judged.case, is_right(finding), trace))
        self._baselines.sort(key=lambda each: (each.is_right, each.cost))
        self._failing = [each for each in self._baselines if not each.is_right]
        self._steps = 0
        self._run([])
        return bool(self._failing)

    def _repairs(self) -> Iterator[Slip]:
        """After the first, it goes on only as far as a rival could lie."""
        horizon, count = math.inf, min(self.survey.edits, MAX_EDITS)
        for start in range(0, count, _BATCH):
            batch = range(start, min(start + _BATCH, count))
            cheapest = self._baselines[0]
            findings = self._run([(cheapest.case, edit, cheapest.max_steps) for edit in batch])
            last = self.survey.slip
            for edit, finding in zip(batch, findings, strict=False):
                if is_right(finding) and (slip := self._confirmed(edit)):
                    horizon = min(horizon, slip.rarity + _LEAD + _BONUS_FOR_LESS_WASTE)
                    yield slip
            if self._steps > MAX_STEPS or (last and last.rarity >= horizon):
                return

    def _confirmed(self, edit: int) -> Slip | None:
        """The slip, if its edit passes every case and switches no code off."""
        unreached = {line for each in self._baselines for line in each.trace.lines}
        for index, each in enumerate(self._baselines):
            [finding] = self._run([(each.case, edit, each.max_steps)])
            if not is_right(finding):
                # It saw through an edit that the first case let pass, so it goes first now.
                self._baselines.insert(0, self._baselines.pop(index))
                return None
            unreached -= set(_trace_of(finding).lines)
        slip = self.survey.slip
        if slip is None or slip.added_waste > 0 or (unreached and slip.kind != "position"):
            return None
        further = [(case, edit, _STEPS_OF_THE_ANSWER) for case in self._variations]
        if further and not all(map(is_right, self._run(further))):
            return None
        slip.rarity -= _BONUS_FOR_LESS_WASTE * (slip.added_waste < 0)
        return slip

    @cached_property
    def _variations(self) -> list[Case]:
        """Of the cheapest failing case, since a few cases can be passed by luck."""
        varied = self.context.suites.varied(self.suite, self._failing[0].case)
        return [each.case for each in varied.variations]

    def _run(self, calls: list[tuple[Case, int | None, int]]) -> list[Finding]:
        """Each call is a case, an edit and a limit on steps."""
        context, suite, findings = self.context, self.suite, list[Finding]()
        failing = [(each.case.invocation, each.max_steps) for each in self._failing]
        while True:
            rest = calls[len(findings) :]
            search = Search(failing, [edit for _, edit, _ in rest], [steps for *_, steps in rest])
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
