"""Puts a download on disk as an import, with a note of what to judge, before anything is judged."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, select

from gradkit.course import Course
from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.gradebook import Gradebook, imports, results, schema
from gradkit.gradebook.attribution import attribute
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import among, read_fact
from gradkit.gradebook.doubts import says_each
from gradkit.gradebook.layers import FILE_FIELDS
from gradkit.gradebook.parcels import Blobs, Packed, Parcel, storable
from gradkit.gradebook.people import import_roster
from gradkit.gradebook.versions import require_own_checks
from gradkit.gradebook.work import Role, parcels_read_for
from gradkit.grading import sorting
from gradkit.grading.filing import Entry, Shelf, file_entries
from gradkit.intake.documents import BLANK, look_through
from gradkit.records.questions import NO_ANSWERS, Answers, Question
from gradkit.records.submission import Submission
from gradkit.support.errors import GradkitError

if TYPE_CHECKING:
    from gradkit.intake.roster import RosterEntry

_BYTES_PER_WRITE = 8 * 2**20
_SAY_WHOSE = ("canvas", "moodle", "brightspace")  # a roster may change whose these hand-ins are

Reader = Callable[[Course, Submission, Packed, str, Blobs], Parcel]


class Received(NamedTuple):
    learner: str  # as the download has it
    learner_id: int
    work_id: int
    exercises: list[str]  # to be judged and reported, in course order
    assignments: list[str]  # that it is an attempt at


class Batch(NamedTuple):
    received: list[Received]  # by learner, then as they came
    notes: list[str]  # for the instructor
    number: int  # of the import
    questions: list[Question]  # that its marks wait for
    stale: int = 0  # how many of its works keep results from other checks than today's

    @property
    def assignments(self) -> list[str]:
        return sorted({name for each in self.received for name in each.assignments})


class _Piece(NamedTuple):
    as_sent: Packed
    parcel: Parcel


def receive(
    book: Gradebook,
    submissions: Iterable[Submission],
    assignment: str | None = None,
    only: Sequence[str] | None = None,
    hint: str = "",
    answers: Answers = NO_ANSWERS,
    name: str = "",
    read: Reader | None = None,
) -> Batch:
    """Store a download: all of it or none, and nothing twice. `read` replaces `parcel_of`."""
    if assignment is not None:
        answers |= Answers({"assignment": assignment})
    told = _told(book.course, answers)
    erasures = book.fact(schema.ERASURES)
    pieces, store = _read(book, submissions, told, hint, read)
    digests = sorted((each.as_sent.about.learner, each.parcel.digest) for each in pieces)
    digest = hashlib.sha256(json.dumps(digests).encode()).hexdigest()
    download = imports.Download(
        [each.as_sent for each in pieces], hint, list(only) if only else None
    )
    with book.writing() as db:
        if read_fact(db, schema.ERASURES) != erasures:  # it may have taken blobs that were saved
            raise GradkitError("A learner was erased while this was being read. Grade it again.")
        store.save(db)
        twin = _twin(db, digest, told)
        if twin:
            earlier = imports.answers_of(db, twin.id)
            if twin.questions or twin.id == imports.read_imports(db, undone=False)[0].id:
                return _file(db, book.course, twin.id, pieces, download, earlier | answers)[0]
            earlier.words.pop("order", None)
            answers = earlier | answers
        number = imports.add_import(db, storable(name), digest, download, like=twin and twin.id)
        batch, has_changed = _file(db, book.course, number, pieces, download, answers)
        if twin and not (has_changed or batch.questions):
            imports.forget(db, number)
            return batch._replace(number=twin.id)
    return batch


def settle(book: Gradebook, number: int, answers: Answers, by: Signature) -> Batch:
    """Answer an import's questions, or change an answer. Judge the batch afterwards."""
    with book.reading() as db:
        _require_download(db, number)
        download, words = imports.download_of(db, number), imports.answers_of(db, number) | answers
        submissions = (each.unpack(db) for each in download.hand_ins)
        pieces, store = _read(book, submissions, _told(book.course, words), download.hint)
    with book.writing() as db:
        store.save(db)
        _require_download(db, number)
        if "assignment" in answers.words:
            imports.insist(db, number, ",".join(_told(book.course, answers)))
        if said := [*answers.words.values(), *(answers.worksheet or ())[:1]]:
            log(db, by, "import settled", item=str(number), after=", ".join(map(str, said)))
        return _file(
            db, book.course, number, pieces, download, imports.answers_of(db, number) | answers
        )[0]


def _require_download(db: Connection, number: int) -> None:
    imports.find_import(db, number)
    if number in imports.without_download(db):
        raise GradkitError(
            f"The download of import {number} was deleted when a learner was erased. "
            "To change an answer, undo the import and grade the download again."
        )


def receive_roster(book: Gradebook, entries: Sequence["RosterEntry"], by: Signature) -> list[str]:
    """Import it, and return a summary and then notes.

    Imports are filed again, as it may answer a question or show that a hand-in is a team's.
    """
    lines = import_roster(book, entries, by)
    with book.reading() as db:
        numbers = [
            each.id
            for each in reversed(imports.read_imports(db, undone=False))
            if each.id not in imports.without_download(db)
            if each.questions or _source_of(db, each.id) in _SAY_WHOSE
        ]
    notes = (note for number in numbers for note in settle(book, number, NO_ANSWERS, by).notes)
    return [*lines, *dict.fromkeys(notes)]


def wanted_by(received: Iterable[Received]) -> dict[int, list[str]]:
    """Exercises by work id."""
    wanted: dict[int, list[str]] = {}
    for each in received:
        wanted[each.work_id] = [*wanted.get(each.work_id, ()), *each.exercises]
    return wanted


def parcel_of(
    course: Course, submission: Submission, as_sent: Packed, meant_for: str, store: Blobs
) -> Parcel:
    require_own_checks(course)
    looked, reading, seen = look_through(course, submission, meant_for)
    packed = as_sent if looked == submission else Packed.of(course, looked, store)
    written = {name: store.add(storable(text).encode()) for name, text in reading.written.items()}
    leads = [name for name, text in reading.written.items() if text.startswith(BLANK)]
    readable = not reading.unreadable
    return Parcel(packed, as_sent.digest(), written, leads, readable, meant_for, seen)


def _told(course: Course, answers: Answers) -> list[str]:
    word = answers.words.get("assignment")
    return [] if word is None else sorting.chosen(course, word)


def _read(
    book: Gradebook,
    submissions: Iterable[Submission],
    told: list[str],
    hint: str,
    read: Reader | None = None,
) -> tuple[list[_Piece], Blobs]:
    course, store, pieces = book.course, Blobs(), []
    read_before = cache(partial(parcels_read_for, book))
    for each in submissions:
        meant_for = ",".join(told) or sorting.named_by(course, each) or hint
        as_sent = Packed.of(course, each, store)
        if stored := read_before(meant_for).get(as_sent.digest()):
            parcel = stored._replace(packed=Packed(as_sent.about, stored.packed.blobs))
        else:
            parcel = (read or parcel_of)(course, each, as_sent, meant_for, store)
        pieces.append(_Piece(as_sent, parcel))
        if store.size > _BYTES_PER_WRITE:
            with book.writing() as db:
                store.save(db)
    return pieces, store


def _twin(db: Connection, digest: str, told: list[str]) -> imports.Import | None:
    """The latest import of the same download, unless that was for other assignments."""
    same = imports.read_imports(db, digest=digest, undone=False)
    fitting = [each for each in same if not told or each.assignments == told]
    unclear = [each for each in same if any(q.topic == "assignment" for q in each.questions)]
    return next(iter(fitting + unclear), None)


def _source_of(db: Connection, number: int) -> str | None:
    theirs = among(schema.works.c.id, imports.delivered(db, number))
    return db.scalar(select(schema.works.c.source).where(theirs).limit(1))


def _file(
    db: Connection,
    course: Course,
    number: int,
    pieces: Sequence[_Piece],
    download: imports.Download,
    answers: Answers,
) -> tuple[Batch, bool]:
    """Also returns whether the gradebook has changed."""
    if says_each(answers.words.get("learner", "")):
        pieces = [part for each in pieces for part in _by_sender(db, course, each)]
    told, clues = _told(course, answers), sorting.clues_in(course, [p.parcel for p in pieces])
    is_insisted = imports.insisted(db, number) == ",".join(told)
    places = sorting.sort(course, clues, told, is_insisted, download.hint)
    clear = {name for each in places if each.is_clear for name in each.assignments}
    before, given = imports.last_learner(db), [each.parcel.packed.about for each in pieces]
    shares, questions, notes = attribute(
        db, course, given, min(clear) if len(clear) == 1 else "", answers
    )
    shelf = Shelf(db, {share.learner_id for each in shares for share in each})
    if pieces and not told and not all(each.is_clear for each in places):
        filed = [
            _filed(shelf, s[0].learner_id, p.parcel) for s, p in zip(shares, pieces, strict=True)
        ]
        places = sorting.as_filed_before(places, filed, given[0].source)
    if unclear := [at for at, each in enumerate(places) if not each.is_clear]:
        claimed = told or [download.hint] * bool(download.hint)
        questions = [sorting.question(course, clues, unclear, claimed), *questions]
    waiting = {at for each in questions if each.topic != "time" for at in each.about}
    entries = [
        Entry(at, share, piece.parcel, names, at in waiting)
        for at, (piece, place) in enumerate(zip(pieces, places, strict=True))
        for share in shares[at]
        for names in ([[n] for n in place.assignments] if place.is_clear else [place.assignments])
    ]
    done = file_entries(shelf, course, entries, answers, number)
    topics = {each.topic for each in questions}
    questions = [*questions, *(each for each in done.questions if each.topic not in topics)]
    exercises = {each.id: exercises_of(course, each) for each in assignments_of(course)}
    under = [n for n in exercises if any(p.is_clear and n in p.assignments for p in places)]
    added = range(before + 1, imports.last_learner(db) + 1)
    imports.record(db, number, answers, questions, under, added)
    imports.set_delivered(db, number, done.delivered)
    received = []
    for entry, work_id in zip(entries, done.work_ids, strict=True):
        named = {each for name in entry.assignments for each in exercises[name]}
        wanted = download.only or [each for each in course.points if each in named]
        counts = not entry.waits and (entry.parcel.packed.blobs or not entry.parcel.readable)
        who = entry.share.submission.learner, entry.share.learner_id
        received.append(Received(*who, work_id, wanted, entry.assignments if counts else []))
    results.enqueue(db, wanted_by(received))
    received.sort(key=lambda each: each.learner)
    return Batch(received, notes, number, questions), done.has_changed


def _by_sender(db: Connection, course: Course, piece: _Piece) -> list[_Piece]:
    """Loose files that staff say are a class. What is named for nobody goes to everyone."""
    senders, store, pieces = piece.as_sent.about.senders, Blobs(), []
    if not senders:
        return [piece]
    whole = piece.as_sent.unpack(db)
    for sender in dict.fromkeys(senders.values()):
        others = {top for top, whose in senders.items() if whose != sender}
        own = {
            name: {p: d for p, d in getattr(whole, name).items() if p.split("/")[0] not in others}
            for name in FILE_FIELDS
        }
        unread = tuple(note for note in whole.unreadable if note.file.split("/")[0] not in others)
        part = replace(
            whole, **own, learner=sender, source_name=sender, senders={}, unreadable=unread
        )
        as_sent = Packed.of(course, part, store)
        parcel = parcel_of(course, part, as_sent, piece.parcel.meant_for, store)
        pieces.append(_Piece(as_sent, parcel))
    store.save(db)
    return pieces


def _filed(shelf: Shelf, learner_id: int, parcel: Parcel) -> set[str]:
    copies = [each for each in shelf.copies(learner_id, parcel) if each.is_filed]
    counting = [each for each in copies if each.role != Role.ASIDE]
    return {each.assignment for each in counting or copies if each.assignment}
