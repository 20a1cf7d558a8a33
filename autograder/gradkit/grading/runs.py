"""Whole runs: grading a download, and grading again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.gradebook import Gradebook, people, regrades, results, states, work
from gradkit.gradebook.audit import Signature, login_name
from gradkit.gradebook.decisions import count_days_from_before_extensions
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.versions import fresh_suites, versions_of
from gradkit.grading.judging import Options, judge_uploads_publicly, judge_works
from gradkit.grading.receiving import Batch, receive, wanted_by
from gradkit.intake import open_intake
from gradkit.records.questions import NO_ANSWERS, Answers
from gradkit.records.submission import Submission


class Regraded(NamedTuple):
    judged: int  # works
    moves: list[regrades.Move]


def grade(
    book: Gradebook,
    submissions: Iterable[Submission],
    options: Options,
    assignment: str | None = None,
    only: Sequence[str] | None = None,
    hint: str = "",
    answers: Answers = NO_ANSWERS,
    name: str = "",
) -> Batch:
    """Store and judge. Read the outcome with `gradebook.results` or `gradebook.marks`."""
    return judge_batch(
        book, receive(book, submissions, assignment, only, hint, answers, name), options
    )


def judge_batch(book: Gradebook, batch: Batch, options: Options) -> Batch:
    """Its own works, and the later ones of the same learners, which now lie on other files."""
    wanted, theirs = wanted_by(batch.received), {each.learner_id for each in batch.received}
    for work_id, exercises in results.queued(book, theirs).items():
        wanted.setdefault(work_id, exercises)

    def on_training(count: int) -> None:
        options.on_quick_marks(batch)
        options.on_training(count)

    judged = judge_works(book, wanted, replace(options, on_training=on_training))
    if kept := {each: names for each, names in wanted.items() if each not in judged}:
        versions = versions_of(
            fresh_suites(book), (each for names in kept.values() for each in names)
        )
        return batch._replace(stale=len(results.out_of_date(book, versions, False, kept)))
    return batch


def grade_path(
    book: Gradebook,
    path: Path,
    options: Options,
    assignment: str | None = None,
    only: Sequence[str] | None = None,
    answers: Answers = NO_ANSWERS,
) -> Batch:
    """Grade a file, a folder of learners, an LMS download or an nbgrader course directory."""
    options = replace(options, protected=(path, *options.protected))
    with open_intake(path, book.course, people.known_ids(book)) as intake:
        hint, name = intake.assignment_hint, path.resolve().name
        batch = grade(book, intake, options, assignment, only, hint, answers, name)
        batch.notes[:0] = intake.notes
    return batch


def regrade(
    book: Gradebook,
    options: Options,
    only: Sequence[str] | None = None,
    learner_id: int | None = None,
    by: Signature | None = None,
) -> Regraded:
    """Judge again what changed checks affect, and what could not be graded, and record each move.

    It also finishes whatever waits to be judged, such as the rest of an interrupted run.
    """
    course, by = book.course, by or Signature(login_name())
    named = set(course.points if only is None else only)
    assignments = [a.id for a in assignments_of(course) if named & {*exercises_of(course, a)}]
    number = regrades.begin(book, by, learner_id)
    with book.writing() as db:
        states.lay_stored_attempts(db, assignments, learner_id)
        for assignment in assignments:
            count_days_from_before_extensions(db, course, assignment, learner_id)
    versions = versions_of(fresh_suites(book), results.judged_exercises(book) & named)
    wanted = results.out_of_date(book, versions)
    waiting = results.queued(book, None if learner_id is None else [learner_id])
    for work_id, more in (*waiting.items(), *_added_since(book, assignments, only)):
        wanted[work_id] = [*wanted.get(work_id, ()), *more]
    if learner_id is not None:
        theirs = {each.id for each in work.works_of(book, learner_id)}
        wanted = {work_id: names for work_id, names in wanted.items() if work_id in theirs}
    if wanted:
        with book.writing() as db:
            states.clear_shelf(db)
    judged = len(judge_works(book, wanted, options, redo=True))
    judge_uploads_publicly(book, Options(sandboxed=options.sandboxed))
    return Regraded(judged, regrades.finish(book, number, judged, by))


def _added_since(
    book: Gradebook, assignments: Sequence[str], only: Sequence[str] | None
) -> Iterator[tuple[int, list[str]]]:
    """Exercises that are named, as a stored attempt may never have been judged on them."""
    for assignment in assignments if only else ():
        for mark in class_marks(book, assignment):
            named = [each for each in only or () if each in mark.scheme.exercises]
            yield from ((attempt.work.id, named) for attempt in mark.attempts)
