"""Runs one exercise's cases on one file, with the second chances that fairness requires."""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from gradkit.course.settings import Limits
from gradkit.diagnosis.failures import UNWRITTEN
from gradkit.execution.runner import Lender, Watch, Worker
from gradkit.judge.compare import Finding, examine
from gradkit.judge.context import Context
from gradkit.records.messages import (
    Ask,
    CallResult,
    Obstacle,
    Raised,
    Ready,
    Returned,
    Run,
    Stopped,
    Target,
)
from gradkit.records.suite import Case, Suite

_TIMEOUTS_BEFORE_GIVING_UP = 2
_MAX_REBINDINGS = 3
_IDLE_PER_CPU_SECOND_WHEN_BORROWING = 2  # the worker waits while the reference computes


def allowance(limits: Limits, cpu_seconds: float, target: Target) -> Watch:
    extra = _IDLE_PER_CPU_SECOND_WHEN_BORROWING * cpu_seconds if target.borrowed else 0
    return Watch(cpu_seconds, limits.idle_seconds + extra)


def lending(target: Target, lender: Lender | None) -> Lender | None:
    """Answers for the declared prerequisites only, and never for the exercise itself."""
    if lender is None or not target.borrowed:
        return None

    def lend(ask: Ask) -> bytes | None:
        return lender(ask) if ask.function in target.borrowed else None

    return lend


class CaseRun:
    def __init__(
        self, suite: Suite, file: str, worker: Worker, context: Context, confirms: bool = True
    ) -> None:
        """`confirms`: whether failures are tried again in a real run of the files."""
        self.confirms = confirms
        self.real_run_mattered = False
        self.suite = suite
        self.file = file
        self.worker = worker
        self.lender = context.lender
        self.limits = context.course.settings.limits
        self.find_measure = context.suites.public_check
        self.findings: list[Finding] = []
        self.uses: list[str] = []  # prerequisites that the answer calls
        self.watched: tuple[str, ...] = ()  # other functions, whose use is only noted
        self.uses_watched: list[str] = []
        self.modules: list[str] = []  # the learner's own that it imports
        self.borrowed = False  # whether borrowing them made a case better
        self._met: Obstacle | None = None  # while loading
        self._timeouts: dict[Target, dict[str, Stopped]] = defaultdict(dict)
        self._has_returned: set[Target] = set()

    @property
    def is_unwritten(self) -> bool:
        """A function that is only a placeholder, although it did not look like a stub."""
        return all(
            isinstance(outcome := finding.outcome, Raised)
            and outcome.kind in UNWRITTEN
            and outcome.text == self.suite.function
            for finding in self.findings
        )

    @property
    def obstacle(self) -> Obstacle | None:
        """What stood in a failing case's way. From a hidden case, only its kind is kept."""
        for finding in self.findings:
            if isinstance(finding.outcome, Raised) and (found := finding.outcome.obstacle):
                return Obstacle(found.kind) if finding.case.hidden else found
        return None if all(finding.passed for finding in self.findings) else self._met

    @property
    def lendable(self) -> tuple[str, ...]:
        return tuple(name for name in self.uses if name in self.suite.needs)

    def run(self, hidden: bool) -> None:
        cases = [case for case in self.suite.cases if case.hidden == hidden]
        if not cases:
            return
        own = Target(self.suite.function, self.file)
        findings = self._run(own, cases)
        met = self._obstacle_in_loading()
        borrowing = replace(own, borrowed=self.lendable) if self.lender and self.lendable else None
        if borrowing and _failing(findings):
            # Even a wrong result is kept: it shows this function's own mistake, and no other's.
            self.borrowed |= self._retry(borrowing, findings)
            met = self._obstacle_in_loading()
        for target in [own, borrowing] if borrowing else [own]:
            if ready := self._confirm(target, findings, is_last=target == (borrowing or own)):
                met = ready.obstacle or self._rebinding(target, ready.rebindings, findings)
                if not (borrowing or ready.is_nothing_new or self._timeouts[own]):
                    self._lend_unseen(own, findings)
        if met and _failing(findings):
            self._met = self._met or (Obstacle(met.kind) if hidden else met)
        self.findings += findings

    def probe(self, cases: list[Case], borrowing: bool) -> list[Finding]:
        """Further cases, which count for nothing by themselves."""
        lent = self.lendable if borrowing and self.lender else ()
        target = Target(self.suite.function, self.file, borrowed=lent)
        findings = self._run(target, cases)
        if self.real_run_mattered:
            self._confirm(target, findings, is_last=True)
        return findings

    def _lend_unseen(self, own: Target, findings: list[Finding]) -> None:
        """A skipped statement may have tied a prerequisite to the answer."""
        lending_all = replace(own, borrowed=self.suite.needs, whole_file=True)
        if self.lender and self.suite.needs and self._retry(lending_all, findings, keep_ties=False):
            self.borrowed = self.real_run_mattered = True
            self.uses = list(self.suite.may_call)

    def _obstacle_in_loading(self) -> Obstacle | None:
        return self.worker.ready.obstacle if self.worker.ready else None

    def _confirm(self, target: Target, findings: list[Finding], is_last: bool) -> Ready | None:
        """A failure stands only once it has also come from a real run of the files."""
        if not (self.confirms and _failing(findings)):
            return None
        whole = replace(target, whole_file=True)
        for _ in self.worker.run(Run(whole, []), self._allowance(whole), self._lending(whole)):
            return None  # it was lost, even without its demos
        ready = self.worker.ready
        if ready and not ready.is_nothing_new:
            before = [each.outcome for each in findings]
            improved = self._retry(whole, findings, keep_ties=is_last)
            self.real_run_mattered |= before != [each.outcome for each in findings]
            self.borrowed |= improved and bool(target.borrowed)
        return ready

    def _rebinding(
        self, target: Target, suspects: list[Obstacle], findings: list[Finding]
    ) -> Obstacle | None:
        """The later cell without which the answer does better."""
        if not _failing(findings) or any(isinstance(each.outcome, Stopped) for each in findings):
            return None
        for suspect in suspects[:_MAX_REBINDINGS]:
            early = replace(target, before_cell=suspect.place.cell if suspect.place else 0)
            again = self._run(early, [each.case for each in findings])
            if len(_failing(again)) < len(_failing(findings)):
                return suspect
        return None

    def _allowance(self, target: Target) -> Callable[[], Watch]:
        return lambda: allowance(self.limits, self.suite.cpu_seconds, target)

    def _lending(self, target: Target) -> Lender | None:
        return lending(target, self.lender)

    def _retry(self, target: Target, findings: list[Finding], keep_ties: bool = True) -> bool:
        failing = _failing(findings)
        improved = False
        again = self._run(target, [findings[index].case for index in failing])
        for index, new in zip(failing, again, strict=True):
            gain = _merit(new) - _merit(findings[index])
            improved |= gain > 0
            if gain > 0 or (keep_ties and gain == 0):
                findings[index] = new
        return improved

    def _run(self, target: Target, cases: list[Case]) -> list[Finding]:
        outcomes: list[CallResult] = []
        timeouts = self._timeouts[target]
        while rest := cases[len(outcomes) :]:
            if stopped := self._foregone(target, rest[0]):
                outcomes.append(stopped)
                continue
            batch = rest[:1] if timeouts else rest
            asked = (*self.suite.may_call, *self.watched)
            request = Run(target, [case.invocation for case in batch], asked)
            for outcome in self.worker.run(request, self._allowance(target), self._lending(target)):
                if isinstance(outcome, Returned):
                    self._has_returned.add(target)
                elif isinstance(outcome, Stopped) and outcome.cause in ("cpu", "idle"):
                    timeouts[cases[len(outcomes)].idea] = outcome
                outcomes.append(outcome)
            if target == Target(target.function, target.file):
                self._note_loading()
        pairs = zip(cases, outcomes, strict=True)
        return [examine(self.suite, case, outcome, self.find_measure) for case, outcome in pairs]

    def _note_loading(self) -> None:
        if ready := self.worker.ready:
            self.uses = [name for name in self.suite.may_call if name in (*ready.uses, *self.uses)]
            self.uses_watched = [name for name in self.watched if name in ready.uses]
            self.modules = ready.modules
        else:  # it was lost while loading, perhaps in a prerequisite
            self.uses, self.uses_watched = list(self.suite.may_call), list(self.watched)

    def _foregone(self, target: Target, case: Case) -> Stopped | None:
        """Waiting out the limit on every case of an endless loop would hold up the class."""
        timeouts = self._timeouts[target]
        patience = 1 if target.whole_file else _TIMEOUTS_BEFORE_GIVING_UP  # it is a second chance
        if len(timeouts) >= patience and target not in self._has_returned:
            return next(iter(timeouts.values()))
        return timeouts.get(case.idea)


def _merit(finding: Finding) -> int:
    returned = isinstance(finding.outcome, Returned)
    return 4 * finding.passed + 2 * returned + (not finding.changed)


def _failing(findings: list[Finding]) -> list[int]:
    return [index for index, each in enumerate(findings) if not each.passed or each.changed]
