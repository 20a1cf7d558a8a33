"""Judges many submissions, on all cores, in bounded memory. No submission stops the batch."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from gradkit.execution.processes import ProcessRunner
from gradkit.judge.judge import Judge
from gradkit.judge.verdict import held_result
from gradkit.records import ExerciseResult, Hold, Note, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from gradkit.support.parallel import as_batch_work, process_pool

_QUEUED_PER_PROCESS = 8


@dataclass(frozen=True)
class Job:
    submission: Submission
    exercises: list[str]
    tag: Any = None  # the caller's own; it never leaves this process
    trained: dict[str, ExerciseResult] = field(default_factory=dict)  # see `Judge.judge`


@dataclass(frozen=True)
class JudgeSetup:
    """All that a process needs to set up its own judge."""

    suites: SuiteStore
    protected: tuple[Path, ...] = ()
    sandboxed: bool = True  # False only for our own samples

    def judge(self, show_progress: bool = False) -> Judge:
        runner = ProcessRunner(self.suites.course, self.sandboxed, self.protected)
        return Judge(self.suites, runner, show_progress=show_progress)


def judge_all(
    setup: JudgeSetup, jobs: Iterable[Job], processes: int, executor: Executor | None = None
) -> Iterator[tuple[Job, SubmissionResult]]:
    """Each job with its result, as it finishes.

    Load the suites first, so that they are recorded once. `executor` replaces the local
    processes; each of its own must have called `prepare_process(setup)`.
    """
    doubtful: list[tuple[Job, SubmissionResult | None]] = []
    if executor:
        outcomes = _spread(lambda: executor, iter(jobs), processes)
    elif processes > 1:
        make_pool = partial(process_pool, processes, partial(prepare_process, setup))
        outcomes = _spread(make_pool, iter(jobs), processes)
    else:
        outcomes = _in_turn(setup, jobs)
    for job, result in outcomes:
        if result is None or any(each.stalled for each in result.exercises):
            doubtful.append((job, result))
        else:
            yield job, result
    for job, result in doubtful:
        yield job, _again_alone(setup, job, result)


def _in_turn(
    setup: JudgeSetup, jobs: Iterable[Job]
) -> Iterator[tuple[Job, SubmissionResult | None]]:
    with setup.judge(show_progress=True) as judge:
        for job in jobs:
            yield job, _judge_or_none(judge, job)


def _judge_or_none(judge: Judge, job: Job) -> SubmissionResult | None:
    try:
        with as_batch_work():
            return judge.judge(job.submission, job.exercises, job.trained)
    except Exception:  # it is tried again, and reported if it happens again
        return None


def _again_alone(setup: JudgeSetup, job: Job, first: SubmissionResult | None) -> SubmissionResult:
    """A busy machine can stall honest code or kill a judge, and neither may cost marks."""
    exercises = [each.id for each in first.exercises if each.stalled] if first else job.exercises
    with setup.judge() as judge:
        try:
            second = judge.judge(job.submission, exercises, job.trained)
        except Exception as error:
            message = f"The grader failed on this submission ({type(error).__name__})."
            blanks = [
                held_result(setup.suites[e], Hold("grader_fault"), message) for e in exercises
            ]
            second = SubmissionResult.of(
                job.submission.learner, blanks, notes=[Note(repr(error)[:300])]
            )
    if first is None:
        return second
    redone = {each.id: each for each in second.exercises}
    merged = [redone.get(each.id, each) for each in first.exercises]
    return SubmissionResult.of(first.learner, merged, first.written, first.notes)


def _spread(
    make_executor: Callable[[], Executor], jobs: Iterator[Job], processes: int
) -> Iterator[tuple[Job, SubmissionResult | None]]:
    executor = make_executor()
    running: dict[Future[SubmissionResult | None], Job] = {}
    try:
        while True:
            for job in islice(jobs, processes * _QUEUED_PER_PROCESS - len(running)):
                try:
                    running[executor.submit(_judge_here, replace(job, tag=None))] = job
                except BrokenExecutor:
                    executor = make_executor()
                    yield job, None
            if not running:
                if (job_left := next(jobs, None)) is None:
                    return
                yield job_left, None
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                if isinstance(error := future.exception(), GradkitError):
                    raise error  # the sandbox's refusal
                yield running.pop(future), None if error else future.result()
    finally:
        if running and isinstance(executor, ProcessPoolExecutor):
            for process in executor._processes.values():  # interrupted: do not wait for them
                process.kill()
        executor.shutdown(wait=False, cancel_futures=True)


_this_process: dict[str, Any] = {}


def prepare_process(setup: JudgeSetup) -> None:
    """Prepare this process to judge, one submission at a time."""
    if judge := _this_process.pop("judge", None):
        judge.close()
    _this_process["setup"] = setup


def _judge_here(job: Job) -> SubmissionResult | None:
    if "judge" not in _this_process:
        _this_process["judge"] = _this_process["setup"].judge()
    result = _judge_or_none(_this_process["judge"], job)
    if result is None:
        prepare_process(_this_process["setup"])  # the fault may have been the judge's own
    return result
