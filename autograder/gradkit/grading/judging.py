"""Judges stored work, and saves the results as they come."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec
from sqlalchemy import select

from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.gradebook import Gradebook, results, work
from gradkit.gradebook.book import among
from gradkit.gradebook.schema import aliases, attempts, learners, works
from gradkit.gradebook.versions import fresh_suites, versions_of
from gradkit.grading.batch import Job, JudgeSetup, judge_all
from gradkit.grading.earlier_work import with_earlier_work
from gradkit.grading.receiving import Batch
from gradkit.grading.training import Training, Wanted
from gradkit.records import SubmissionResult
from gradkit.suite_store import SuiteStore
from gradkit.support.parallel import available_cores

# Results are saved in groups, since each save waits for the disk. A crash costs only time.
_SECONDS_BETWEEN_SAVES = 0.5
_JOBS_READ_TOGETHER = 8


def _unreported(*news: object) -> None:
    pass


@dataclass(frozen=True)
class Options:
    processes: int | None = None  # all cores
    scheduler: str | None = None  # a Dask scheduler's address
    protected: tuple[Path, ...] = ()
    sandboxed: bool = True  # False only for our own samples
    on_progress: Callable[[int, int], None] = _unreported  # works done, and in all, by round
    on_training: Callable[[int], None] = _unreported  # so many works are about to train
    on_quick_marks: Callable[[Batch], None] = _unreported  # of a download, just before that


class _Tag(NamedTuple):
    work_id: int
    beneath: list[int]


def judge_queued(book: Gradebook, options: Options) -> int:
    """Judge whatever waits, such as uploads or an interrupted run. Returns how many works."""
    judge_uploads_publicly(book, replace(options, on_progress=_unreported))
    waiting = results.queued(book)
    return len(judge_works(book, waiting, options)) if waiting else 0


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
            query = select(*attempts.c["work_id", "assignment"])
            with book.reading() as db:
                filed = dict[int, str](
                    db.execute(query.where(among(attempts.c.work_id, waiting))).all()
                )
            quick = {
                each: [e for e in exercises.get(filed.get(each, ""), ()) if not suites[e].is_slow]
                for each in waiting
            }
            yield from _jobs(book, suites, quick)

    for job, result in judge_all(JudgeSetup(suites), jobs(), processes=1):
        results.save_public_result(book, job.tag.work_id, result, job.tag.beneath)
        options.on_progress(0, 0)  # a dashboard's task ends here if its server has gone


def judge_works(
    book: Gradebook, wanted: Mapping[int, Sequence[str]], options: Options, redo: bool = False
) -> set[int]:
    """Judge each work on those of its exercises that have no score. Returns the works judged.

    The quick exercises of all works are judged and saved before any training starts.
    With `redo`, scores from other checks than today's are replaced too.
    """
    suites = fresh_suites(book)
    versions = versions_of(suites, (each for names in wanted.values() for each in names))
    to_do = results.left_to_judge(book, wanted, versions, redo)
    setup = JudgeSetup(suites, options.protected, options.sandboxed)
    training = Training(book, setup, to_do)

    def run(chosen: Wanted) -> None:
        jobs = (
            replace(job, exercises=chosen[job.tag.work_id], trained=training.known(*job.tag))
            # From all of a work's exercises, so that each round is given the same files.
            for job in _jobs(book, suites, {work_id: to_do[work_id] for work_id in chosen})
        )
        _save_as_they_come(book, _judged(setup, jobs, len(chosen), options), training)

    rounds = training.rounds()
    run(rounds.quick)
    if rounds.training:
        options.on_training(len(rounds.training))
    run(rounds.training)
    run(rounds.repeats)
    return set(to_do)


def _save_as_they_come(
    book: Gradebook, judged: Iterator[tuple[_Tag, SubmissionResult]], training: Training
) -> None:
    unsaved: dict[int, SubmissionResult] = {}
    beneath: dict[int, list[int]] = {}
    saved_at = time.monotonic()
    try:
        for tag, result in judged:
            training.note(*tag, result.exercises)
            unsaved[tag.work_id], beneath[tag.work_id] = result, tag.beneath
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                results.save(book, unsaved, beneath)
                unsaved, beneath, saved_at = {}, {}, time.monotonic()
    finally:
        if unsaved:
            results.save(book, unsaved, beneath)


def _jobs(book: Gradebook, suites: SuiteStore, wanted: Mapping[int, list[str]]) -> Iterator[Job]:
    """Read a few at a time: the database's code is much slower when judging comes in between."""
    jobs = _read_jobs(book, suites, wanted)
    while several := list(islice(jobs, _JOBS_READ_TOGETHER)):
        yield from several


def _read_jobs(book: Gradebook, suites: SuiteStore, wanted: Wanted) -> Iterator[Job]:
    for work_id, exercises in wanted.items():
        with suppress(work.NoSuchAttempt):  # its import has just been undone
            state, beneath = work.state_of(book, work_id)
            whole = with_earlier_work(book, work_id, state, exercises)
            if any((quiz := suites[each].quiz) and quiz.numbers for each in exercises):
                whole = msgspec.structs.replace(whole, known_as=_ids_of_sender(book, work_id))
            yield Job(whole, exercises, _Tag(work_id, beneath))


def _ids_of_sender(book: Gradebook, work_id: int) -> tuple[str, ...]:
    sender = select(works.c.learner_id).where(works.c.id == work_id).scalar_subquery()
    with book.reading() as db:
        own = db.execute(select(*learners.c["key", "email"]).where(learners.c.id == sender)).one()
        others = db.scalars(select(aliases.c.value).where(aliases.c.learner_id == sender))
        return (*own, *others)


def _judged(
    setup: JudgeSetup, jobs: Iterator[Job], total: int, options: Options
) -> Iterator[tuple[_Tag, SubmissionResult]]:
    if not total:
        return
    processes, executor = min(options.processes or available_cores(), total), None
    with ExitStack() as stack:
        if options.scheduler:
            from gradkit.grading.cluster import Cluster

            executor = stack.enter_context(Cluster(options.scheduler, setup))
            processes = options.processes or executor.width
        options.on_progress(0, total)
        for done, (job, result) in enumerate(judge_all(setup, jobs, processes, executor), 1):
            yield job.tag, result
            options.on_progress(done, total)
