"""Whole runs: grading a download, and grading again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gradkit.course.assignments import assignments_of
from gradkit.gradebook import Gradebook, results, work
from gradkit.gradebook.marks import Mark, class_marks
from gradkit.gradebook.versions import fresh_suites, versions_of
from gradkit.grading.judging import Options, judge_queued, judge_works
from gradkit.grading.receiving import Batch, receive, wanted_by
from gradkit.intake import open_intake
from gradkit.records.submission import Submission


class Move(NamedTuple):
    before: Mark
    after: Mark


class Regrade(NamedTuple):
    judged: int  # works
    moves: list[Move]


def grade(
    book: Gradebook,
    submissions: Iterable[Submission],
    options: Options,
    assignment: str | None = None,
    only: Sequence[str] | None = None,
    hint: str = "",
) -> Batch:
    """Store and judge. Read the outcome with `gradebook.results` or `gradebook.marks`."""
    batch = receive(book, submissions, assignment, only, hint)
    judge_works(book, wanted_by(batch.received), options)
    return batch


def grade_path(
    book: Gradebook,
    path: Path,
    options: Options,
    assignment: str | None = None,
    only: Sequence[str] | None = None,
) -> Batch:
    """Grade a file, a folder of learners, an LMS download or an nbgrader course directory."""
    options = replace(options, protected=(path, *options.protected))
    with open_intake(path, book.course) as intake:
        batch = grade(book, intake, options, assignment, only, intake.assignment_hint)
        batch.notes[:0] = intake.notes
    return batch


def regrade(
    book: Gradebook,
    options: Options,
    only: Sequence[str] | None = None,
    learner_id: int | None = None,
) -> Regrade:
    """Judge again what changed checks affect, and what could not be graded.

    Unless it is narrowed, it also finishes whatever an interrupted run left in the queue.
    """

    def marks() -> dict[tuple[str, int], Mark]:
        every = (mark for a in assignments_of(book.course) for mark in class_marks(book, a.id))
        return {(mark.assignment, mark.learner.id): mark for mark in every}

    before = marks()
    exercises = results.judged_exercises(book) & set(book.course.points if only is None else only)
    wanted = results.out_of_date(book, versions_of(fresh_suites(book), exercises))
    for work_id, added in _added_since(book, before.values(), only).items():
        wanted[work_id] = [*wanted.get(work_id, ()), *added]
    if learner_id is not None:
        theirs = {each.id for each in work.works_of(book, learner_id)}
        wanted = {work_id: names for work_id, names in wanted.items() if work_id in theirs}
    judged = judge_works(book, wanted, options)
    if only is None and learner_id is None:
        judged += judge_queued(book, options)
    moves = [
        Move(old, new)
        for key, new in marks().items()
        if (old := before.get(key))
        and (old.state, old.score, old.points) != (new.state, new.score, new.points)
    ]
    return Regrade(judged, moves)


def _added_since(
    book: Gradebook, marks: Iterable[Mark], only: Sequence[str] | None
) -> dict[int, list[str]]:
    """Exercises that are named, and that a stored attempt has never been judged on."""
    wanted: dict[int, list[str]] = {}
    for assignment in assignments_of(book.course) if only else ():
        named = [each for each in only or () if book.course.unit_of[each].id in assignment.units]
        for mark in marks:
            if named and mark.assignment == assignment.id:
                for attempt in mark.attempts:
                    wanted.setdefault(attempt.work.id, []).extend(named)
    return wanted
