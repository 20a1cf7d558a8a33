"""Runs a trial: the `Session` that it is given, and the result that its verdict becomes."""

import hashlib
import io
import math
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np

from gradkit.diagnosis.failures import status_of
from gradkit.diagnosis.wording import add_remark, explain
from gradkit.execution.reference import MAX_REPLY_BYTES
from gradkit.judge.cases import allowance, lending
from gradkit.judge.submission import Judging
from gradkit.judge.transcript import Transcript
from gradkit.judge.verdict import blank_result, fix_first_text, marks
from gradkit.records import ExerciseResult, Explanation, Point, wire
from gradkit.records.messages import Followed, Invocation, Raised, Returned, Run, Stopped, Target
from gradkit.records.suite import Suite
from gradkit.source.definitions import openings
from gradkit.support.progress import progress_bar
from gradkit.trial import CallFailed, Reply

T = TypeVar("T")
_NOT_RUN_AGAIN = "Another attempt has the same code for this, so its result is used here too."


def run_trial(judging: Judging, suite: Suite, file: str) -> tuple[ExerciseResult, list[Raised]]:
    """With what was raised in the run that counts."""
    earlier = judging.context.trained.get(suite.id)
    if earlier and judging.candidates(suite.function) == [file]:
        result = deepcopy(earlier)
        if _NOT_RUN_AGAIN not in result.message:
            add_remark(result, _NOT_RUN_AGAIN)
        return result, []
    session = TrialSession(judging, suite, file, borrowed=())
    result = _run_once(session)
    may_borrow = suite.needs and judging.context.lender and not suite.timed
    borrowed = suite.needs if may_borrow else ()
    for whole_file in (False, True) if borrowed else (True,):
        if result.status == "passed":
            break
        again = TrialSession(judging, suite, file, borrowed, whole_file)
        if whole_file and not again.has_more_to_run():
            break
        second = _run_once(again)
        if (second.score or 0) >= (result.score or 0):
            session, result = again, second
    return result, session.raised


def _run_once(session: "TrialSession") -> ExerciseResult:
    result = _result_of(session)
    if result.status != "passed":
        add_remark(result, session.transcript.summary())
    return result


def _result_of(session: "TrialSession") -> ExerciseResult:
    suite, judging = session.suite, session.judging
    judging.worker.close()  # timed work starts in a process that nothing else has used
    try:
        verdict = judging.context.suites.public_check(suite.trial)(session)
    except CallFailed as failure:
        result = blank_result(suite, failure.status, str(failure))
        result.stalled = failure.stalled
        result.behaviour = _behaviour(str(failure))
        return result
    finally:
        judging.worker.close()
    # What a learner's code returns from a hidden run could carry that run's secrets out.
    if verdict.kept and verdict.share >= 1 and not judging.context.suites.has_hidden_cases:
        np.savez(file := io.BytesIO(), **verdict.kept)
        judging.context.kept[suite.id] = file.getvalue()
    named = [diagnosis for diagnosis in suite.mistakes if diagnosis.id in verdict.mistakes]
    # No two measurements are equal, so measured answers are alike if they fall equally short.
    alike = (verdict.share, verdict.timed_out) if verdict.metrics else verdict.message
    result = ExerciseResult(
        id=suite.id,
        status="passed" if verdict.share >= 1 else "timeout" if verdict.timed_out else "failed",
        score=marks(suite.points, verdict.share),
        max_score=suite.points,
        mistakes=[diagnosis.id for diagnosis in named],
        diagnoses=named,
        metrics={key: float(x) for key, x in verdict.metrics.items() if math.isfinite(x)},
        profile=verdict.profile,
        behaviour=_behaviour(alike) if verdict.share < 1 else "",
        version=suite.version,
        stalled=session.stalled and verdict.share < 1,
    )
    explain(result, Explanation(points=[Point([x]) for x in named], remarks=[verdict.message]))
    return result


def _behaviour(seen: object) -> str:
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16]


class TrialSession:
    """See `gradkit.trial.Session`."""

    def __init__(
        self,
        judging: Judging,
        suite: Suite,
        file: str,
        borrowed: tuple[str, ...],
        whole_file: bool = False,
    ) -> None:
        self.judging = judging
        self.suite = suite
        self.file = file
        self.borrowed = borrowed
        self.whole_file = whole_file
        self.root = judging.context.course.root
        self.rng = np.random.default_rng(suite.seed)
        self.has_reference = not judging.context.course.is_kit
        self.stalled = False
        self.transcript = Transcript(shown=False)  # of the latest call of the judged function
        self.raised: list[Raised] = []
        self.passes: Callable[[str], bool] = lambda exercise: judging.passes(exercise, near=file)

    def has_more_to_run(self) -> bool:
        """Whether a real run of the file may differ from the shortcut."""
        worker, context = self.judging.worker, self.judging.context
        target = Target(self.suite.function, self.file, self.borrowed, whole_file=True)
        limits = context.course.settings.limits
        watch = allowance(limits, limits.cpu_seconds, target)
        list(worker.run(Run(target, []), lambda: watch, lending(target, context.lender)))
        return worker.ready is not None and not worker.ready.is_nothing_new

    def call(
        self,
        function: str,
        *args: Any,
        cpu_seconds: float,
        profile: bool = False,
        label: str = "",
        follow: Followed | None = None,
    ) -> Reply:
        judging, context = self.judging, self.judging.context
        files = judging.candidates(function, near=self.file)
        if not files:
            raise CallFailed("not_attempted", f"`{function}` is not written yet.")
        target = Target(function, files[0], self.borrowed, self.whole_file)
        # A tuple is packed twice over, and these arguments may hold a whole data set.
        invocation = Invocation(wire.pack(list(args)), MAX_REPLY_BYTES)
        request = Run(target, [invocation], watch_arguments=False, profile=profile)
        watch = allowance(context.course.settings.limits, cpu_seconds, target)
        shown = bool(label) and context.show_progress
        if function == self.suite.function and not context.suites.has_hidden_cases:
            self.transcript = Transcript(shown)
            request.live, request.followed, watch.on_print = True, follow, self.transcript.add
        with progress_bar(label, cpu_seconds, "s of the time allowed", shown) as advance_to:
            watch.on_tick = advance_to
            outcome, spent = judging.worker.run_timed(
                request, watch, lending(target, context.lender)
            )
        if isinstance(outcome, Returned):
            try:
                (packed,) = outcome.values
                return Reply(wire.unpack(packed), spent, self._own_functions(outcome.profile))
            except (wire.Malformed, ValueError):
                outcome = Stopped("garbled")
        if isinstance(outcome, Raised):
            ready = judging.worker.ready
            outcome.obstacle = outcome.obstacle or (ready.obstacle if ready else None)
            self.raised.append(outcome)
        stalled = isinstance(outcome, Stopped) and outcome.cause == "idle"
        self.stalled |= stalled
        message = judging.explainer.explain(outcome, hidden=context.suites.has_hidden_cases)
        culprit = outcome.function if isinstance(outcome, Raised) else function
        if culprit != function and culprit in context.course.points and not self.passes(culprit):
            message = f"{fix_first_text([culprit], function)}\n{message}"
        raise CallFailed(status_of(outcome), message, stalled)

    def _own_functions(self, profile: dict[str, float]) -> dict[str, float]:
        """The worker names them, so keep only names that the submission really defines."""
        code = "\n".join(self.judging.explainer.cells.values())
        shares = sorted(profile.items(), key=lambda item: -item[1])[:12]
        return {
            name: round(share, 2)
            for name, share in shares
            if name.isidentifier() and openings(code, name) and 0 <= share <= 1
        }

    def reference(self, function: str, *args: Any) -> Reply:
        return self.judging.context.trusted.solution(function, args)

    def run_own(self, source: str, function: str, *args: Any) -> Reply:
        return self.judging.context.trusted.own(source, function, args)

    def progress(self, steps: Iterable[T], label: str) -> Iterator[T]:
        todo = list(steps)
        with progress_bar(label, len(todo), "steps", self.judging.context.show_progress) as advance:
            for done, step in enumerate(todo):
                advance(done)
                yield step
