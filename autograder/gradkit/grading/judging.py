"""Judges stored work, and saves the results as they come."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.gradebook import Gradebook, results, work
from gradkit.gradebook.versions import fresh_suites, versions_of
from gradkit.grading.batch import Job, JudgeSetup, judge_all
from gradkit.records import SubmissionResult
from gradkit.suite_store import SuiteStore
from gradkit.support.parallel import available_cores

# Results are saved in groups, since each save waits for the disk. A crash costs only time.
_SECONDS_BETWEEN_SAVES = 0.5


def _unreported(done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Options:
    processes: int | None = None  # all cores
    scheduler: str | None = None  # a Dask scheduler's address
    protected: tuple[Path, ...] = ()
    sandboxed: bool = True  # False only for our own samples
    on_progress: Callable[[int, int], None] = _unreported  # works done, and in all


def judge_queued(book: Gradebook, options: Options) -> int:
    """Judge whatever waits, such as uploads or an interrupted run. Returns how many works."""
    judge_uploads_publicly(book, replace(options, on_progress=_unreported))
    waiting = results.queued(book)
    return judge_works(book, waiting, options) if waiting else 0


def judge_uploads_publicly(book: Gradebook, options: Options) -> None:
    """What a learner sees at once. Trials are left out: they take minutes, and others wait."""
    if not results.uploads_without_public_result(book):
        return
    suites, course = fresh_suites(book, hidden=False), book.course
    exercises = {each.id: exercises_of(course, each) for each in assignments_of(course)}
    begun: set[int] = set()

    def jobs() -> Iterator[Job]:
        while waiting := sorted(set(results.uploads_without_public_result(book)) - begun):
            begun.update(waiting)
            with book.reading() as db:
                filed = work.filings_of(db, waiting)
            for work_id in waiting:
                named = (each for name in filed[work_id] for each in exercises.get(name, ()))
                quick = [each for each in named if not suites[each].is_slow]
                yield Job(work.submission_of(book, work_id), quick, work_id)

    for job, result in judge_all(JudgeSetup(suites), jobs(), processes=1):
        results.save_public_result(book, job.tag, result)
        options.on_progress(0, 0)  # a dashboard's task ends here if its server has gone


def judge_works(book: Gradebook, wanted: Mapping[int, Sequence[str]], options: Options) -> int:
    """Judge each work on those of its exercises that have no current result."""
    suites = fresh_suites(book)
    versions = versions_of(suites, (each for names in wanted.values() for each in names))
    to_do = results.left_to_judge(book, wanted, versions)
    unsaved: dict[int, SubmissionResult] = {}
    saved_at = time.monotonic()
    try:
        for work_id, result in _judged(book, suites, to_do, options):
            unsaved[work_id] = result
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                results.save(book, unsaved)
                unsaved, saved_at = {}, time.monotonic()
    finally:
        if unsaved:
            results.save(book, unsaved)
    return len(to_do)


def _judged(
    book: Gradebook, suites: SuiteStore, wanted: Mapping[int, list[str]], options: Options
) -> Iterator[tuple[int, SubmissionResult]]:
    if not wanted:
        return
    setup = JudgeSetup(suites, options.protected, options.sandboxed)
    jobs = (Job(work.submission_of(book, each), names, each) for each, names in wanted.items())
    processes, executor = min(options.processes or available_cores(), len(wanted)), None
    with ExitStack() as stack:
        if options.scheduler:
            from gradkit.grading.cluster import Cluster

            executor = stack.enter_context(Cluster(options.scheduler, setup))
            processes = options.processes or executor.width
        options.on_progress(0, len(wanted))
        for done, (job, result) in enumerate(judge_all(setup, jobs, processes, executor), 1):
            yield job.tag, result
            options.on_progress(done, len(wanted))
