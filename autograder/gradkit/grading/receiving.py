"""Puts submissions on disk, with a note of what to judge, before anything is judged."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from gradkit.course import Course
from gradkit.course.assignments import assignments_of, exercises_of, find_assignment
from gradkit.gradebook import Gradebook, results, work
from gradkit.gradebook.attribution import attribute
from gradkit.gradebook.people import Learner
from gradkit.grading import filing
from gradkit.intake.documents import look_through
from gradkit.records.questions import Answers
from gradkit.records.submission import Submission

_BYTES_PER_WRITE = 8 * 2**20


class Received(NamedTuple):
    learner: str  # as the download has it
    learner_id: int
    work_id: int
    exercises: list[str]  # to be judged and reported, in course order
    assignments: list[str]  # that it is an attempt at


class Batch(NamedTuple):
    received: list[Received]  # by learner, then as they came
    notes: list[str]  # for the instructor


def receive(
    book: Gradebook,
    submissions: Iterable[Submission],
    assignment: str | None = None,
    only: Sequence[str] | None = None,
    hint: str = "",
) -> Batch:
    """Store a download: all of it or none, and nothing twice."""
    course, store = book.course, work.Blobs()
    told = find_assignment(course, assignment).id if assignment is not None else ""
    parcels, coverages = [], []
    for handed_in in submissions:
        meant_for = told or _named_by(course, handed_in) or hint
        submission, reading, seen = look_through(course, handed_in, meant_for)
        parcels.append(work.pack(course, submission, reading, store))
        coverages.append(seen)
        if store.size > _BYTES_PER_WRITE:
            with book.writing() as db:
                store.save(db)
    given = [parcel.submission for parcel in parcels]
    with book.writing() as db:
        store.save(db)
        shares, _, notes = attribute(db, course, given, told or hint, Answers())
        owners = [each[0].learner_id for each in shares]
        work_ids = work.add_works(db, list(zip(owners, parcels, strict=True)))
        filed = work.filings_of(db, work_ids)
        pieces = [
            filing.Piece(each.learner, seen, filed[work_id], _named_by(course, each))
            for each, seen, work_id in zip(given, coverages, work_ids, strict=True)
        ]
        if told:
            notes += filing.file_as_told(pieces, told, course)
        elif pieces:
            collected = {a.id for a in assignments_of(course) if work.is_collected(db, a.id)}
            asked = frozenset(course.unit_of[exercise].id for exercise in only or ())
            context = filing.Context(given[0].source, collected, hint, asked)
            notes += filing.plan(course, pieces, context)
        received = []
        for piece, parcel, owner, work_id in zip(pieces, parcels, owners, work_ids, strict=True):
            if parcel.files or not parcel.readable:  # an empty folder is missing work, not a zero
                filed[work_id] |= piece.filings
            exercises = list(only) if only else _exercises_in(course, piece)
            attempted = [name for name in piece.graded_on if name in filed[work_id]]
            received.append(Received(piece.learner, owner, work_id, exercises, attempted))
        work.file_attempts(db, filed)
        results.enqueue(db, wanted_by(received))
    return Batch(sorted(received, key=lambda each: each.learner), notes)


def wanted_by(received: Iterable[Received]) -> dict[int, list[str]]:
    """Exercises by work id. The same files may come twice, for two assignments."""
    wanted: dict[int, list[str]] = {}
    for each in received:
        wanted[each.work_id] = [*wanted.get(each.work_id, ()), *each.exercises]
    return wanted


def receive_upload(
    book: Gradebook, learner: Learner, assignment: str, submission: Submission
) -> work.Work:
    """On disk, and timed by our own clock, when this returns. `judge_queued` grades it."""
    course, store = book.course, work.Blobs()
    target = find_assignment(course, assignment)
    timed = replace(submission, source="upload", submitted_at=datetime.now(UTC))
    looked = look_through(course, timed, target.id)
    parcel = work.pack(course, looked.submission, looked.reading, store)
    with book.writing() as db:
        store.save(db)
        [work_id] = work.add_works(db, [(learner.id, parcel)])
        work.file_attempts(db, {work_id: {target.id: work.Filing(stated=True, distance=0)}})
        results.enqueue(db, {work_id: exercises_of(course, target)})
    stored = work.work_by_id(book, work_id)
    assert stored
    return stored


def _named_by(course: Course, submission: Submission) -> str:
    """Blackboard's title is only a hint, as it was not chosen with this course's ids in mind."""
    name = "" if submission.source == "blackboard" else submission.assignment.casefold()
    return next((a.id for a in assignments_of(course) if a.id.casefold() == name), "")


def _exercises_in(course: Course, piece: filing.Piece) -> list[str]:
    units = piece.also_units.union(
        *(a.units for a in assignments_of(course) if a.id in piece.graded_on)
    )
    return [exercise for exercise in course.points if course.unit_of[exercise].id in units]
