"""Runs edits of a wrong answer in its worker, and counts the work that this takes."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from gradkit.execution.runner import Worker
from gradkit.judge.cases import allowance, lending
from gradkit.judge.compare import Finding, examine
from gradkit.judge.context import Context
from gradkit.records.messages import Invocation, Kept, Run, Search, Stopped, Target
from gradkit.records.search import Choice, Survey, Trace
from gradkit.records.suite import Case, Suite

_BYTES_PER_STEP = 16  # NumPy's work on large arguments is charged too
_MAX_LOST_WORKERS = 3
_SAFETY_SECONDS = 120  # only code that stalls inside single lines gets here, and it gets no line


class GivenUp(Exception):
    pass


class Call(NamedTuple):
    case: Case
    edit: Choice
    max_steps: int


class EditRuns:
    def __init__(self, context: Context, suite: Suite, worker: Worker, target: Target) -> None:
        self.context = context
        self.suite = suite
        self.worker = worker
        self.target = target
        self.calls = 0
        self.steps = 0  # lines run, in all the calls together
        self._lost_workers = 0
        self._deadline = time.monotonic() + _SAFETY_SECONDS

    def run(
        self,
        calls: Sequence[Call],
        failing: list[tuple[Invocation, int]],
        kept: list[Kept],
        described: list[int],
    ) -> tuple[list[Finding], Survey]:
        context, suite, findings = self.context, self.suite, list[Finding]()
        limits = context.course.settings.limits
        while True:
            rest = calls[len(findings) :]
            edits, steps = [each.edit for each in rest], [each.max_steps for each in rest]
            search = Search(failing, edits, steps, described, kept)
            invocations = [each.case.invocation for each in rest]
            outcomes = list(
                self.worker.run(
                    Run(self.target, invocations, suite.may_call, search=search),
                    lambda: allowance(limits, suite.cpu_seconds, self.target),
                    lending(self.target, context.lender),
                )
            )
            survey = self.worker.ready.survey if self.worker.ready else None
            self._lost_workers += any(isinstance(each, Stopped) for each in outcomes)
            is_late = time.monotonic() > self._deadline
            if is_late or self._lost_workers > _MAX_LOST_WORKERS:
                raise GivenUp
            if not survey or len(survey.slips) != len(described):
                raise GivenUp
            for (case, *_), outcome in zip(rest, outcomes, strict=False):
                findings.append(examine(suite, case, outcome, context.suites.public_check))
                size = len(case.invocation.arguments) * case.invocation.times
                self.steps += trace_of(findings[-1]).steps + size // _BYTES_PER_STEP
                self.calls += 1
            if len(findings) == len(calls):
                return findings, survey


def trace_of(finding: Finding) -> Trace:
    trace = None if isinstance(finding.outcome, Stopped) else finding.outcome.trace
    return trace or Trace(0, [], False)
