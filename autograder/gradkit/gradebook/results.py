"""What the judge found, and the queue of what it has yet to judge."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import msgspec
from sqlalchemy import Connection, bindparam, func, select

from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.outcomes import Outcome, Stored, read_outcomes, write_outcomes
from gradkit.gradebook.parcels import Blobs, read_blobs
from gradkit.gradebook.schema import contents, learners, queue, works
from gradkit.gradebook.work import answer_digests
from gradkit.records import ExerciseResult, Note, SubmissionResult, WrittenAnswer

_WORKS_PER_READ = 50
_RECORD = msgspec.msgpack.Decoder(ExerciseResult)


def enqueue(db: Connection, wanted: Mapping[int, Sequence[str]]) -> None:
    """Note exercises to judge, by work id, so that they outlast a crash."""
    earlier = queued_for(db, wanted)
    _set_queued(db, {work: {*earlier.get(work, ()), *new} for work, new in wanted.items()})


def queued(book: Gradebook, learner_ids: Iterable[int] | None = None) -> dict[int, list[str]]:
    query = select(queue).order_by(queue.c.work_id)
    if learner_ids is not None:
        query = query.join(works).where(among(works.c.learner_id, learner_ids))
    with book.reading() as db:
        return dict(db.execute(query).all())


def queue_length(book: Gradebook) -> int:
    with book.reading() as db:
        return db.execute(select(func.count()).select_from(queue)).scalar_one()


def queued_for(db: Connection, work_ids: Iterable[int]) -> dict[int, list[str]]:
    return dict(db.execute(select(queue).where(among(queue.c.work_id, work_ids))).all())


def _set_queued(db: Connection, wanted: Mapping[int, set[str]]) -> None:
    db.execute(queue.delete().where(among(queue.c.work_id, wanted)))
    if rows := [{"work_id": w, "exercises": sorted(left)} for w, left in wanted.items() if left]:
        db.execute(queue.insert(), rows)


def _dequeue(db: Connection, done: Mapping[int, Iterable[str]]) -> None:
    _set_queued(db, {w: set(left) - set(done[w]) for w, left in queued_for(db, done).items()})


def judged_exercises(book: Gradebook) -> set[str]:
    with book.reading() as db:
        return {exercise for _, theirs in read_outcomes(db, Outcome) for exercise in theirs}


def left_to_judge(
    book: Gradebook, wanted: Mapping[int, Sequence[str]], versions: Mapping[str, str], redo: bool
) -> dict[int, list[str]]:
    """The wanted exercises that lack a score. The rest leave the queue.

    Only with `redo`, which is a regrade's, is a score from other checks than today's replaced.
    """
    left, needless, points = {}, {}, book.course.points

    def stands(exercise: str, found: Stored) -> bool:
        is_current = not redo or found.version == versions.get(exercise)
        return is_current and found.score is not None and found.max_score == points.get(exercise)

    with book.writing() as db:
        done = {
            work_id: [exercise for exercise, found in theirs.items() if stands(exercise, found)]
            for work_id, theirs in read_outcomes(db, Stored, wanted)
        }
        for work_id, names in wanted.items():
            missing = set(names).difference(done.get(work_id, ()))
            if to_judge := [each for each in versions if each in missing]:
                left[work_id] = to_judge
            if len(to_judge) < len(names):
                needless[work_id] = [each for each in names if each not in to_judge]
        _dequeue(db, needless)
    return left


def out_of_date(
    book: Gradebook,
    versions: Mapping[str, str],
    ungraded_too: bool = True,
    work_ids: Iterable[int] | None = None,
) -> dict[int, list[str]]:
    """Each work's results from other versions of these checks, and those without a score."""

    def doubtful(outcomes: Mapping[str, Stored]) -> list[str]:
        return [
            exercise
            for exercise, version in versions.items()
            if (found := outcomes.get(exercise))
            if found.version != version or (ungraded_too and found.score is None)
        ]

    with book.reading() as db:
        every = read_outcomes(db, Stored, work_ids)
        return {work_id: names for work_id, theirs in every if (names := doubtful(theirs))}


def save(
    book: Gradebook,
    judged: Mapping[int, SubmissionResult],
    beneath: Mapping[int, list[int]] | None = None,
) -> None:
    """Store results by work id, in place of any for the same exercises.

    `beneath` says what each was laid over. Where that has changed since, the result is dropped.
    """
    records = Blobs()
    new = {
        work_id: {
            each.id: Stored.of(each, records.add(msgspec.msgpack.encode(each)))
            for each in result.exercises
        }
        for work_id, result in judged.items()
    }
    with book.writing() as db:
        if beneath is not None:
            new = {work_id: new[work_id] for work_id in _unchanged(db, beneath)}
        if not new:
            return
        records.save(db)
        old, notes = dict(read_outcomes(db, Stored, new)), _notes(db, new)
        write_outcomes(db, {work_id: old.get(work_id, {}) | new[work_id] for work_id in new})
        noted = []
        for work_id, result in ((each, judged[each]) for each in new):
            unjudged = old.get(work_id, {}).keys() - new[work_id].keys()
            kept = [note for note in notes[work_id] if note.exercise in unjudged]
            noted.append({"work": work_id, "notes": list(dict.fromkeys(result.notes + kept))})
        db.execute(contents.update().where(contents.c.work_id == bindparam("work")), noted)
        _dequeue(db, new)


def _unchanged(db: Connection, beneath: Mapping[int, list[int]]) -> list[int]:
    query = select(*contents.c["work_id", "beneath"]).where(among(contents.c.work_id, beneath))
    return [work_id for work_id, now in db.execute(query) if now == beneath[work_id]]


def _notes(db: Connection, work_ids: Iterable[int]) -> dict[int, list[Note]]:
    query = select(contents.c.work_id, contents.c.notes)
    return dict(db.execute(query.where(among(contents.c.work_id, work_ids))).all())


def outcomes_of(
    book: Gradebook, work_ids: Iterable[int]
) -> dict[int, dict[str, tuple[str, float | None]]]:
    """Each work's statuses and scores by exercise."""
    found: dict[int, dict[str, tuple[str, float | None]]] = defaultdict(dict)
    with book.reading() as db:
        for work_id, theirs in read_outcomes(db, Outcome, work_ids):
            found[work_id] = {name: (each.status, each.score) for name, each in theirs.items()}
    return found


def notes_of(book: Gradebook, work_ids: Iterable[int]) -> dict[int, list[Note]]:
    """Syntax errors, unreadable files and the like."""
    with book.reading() as db:
        return _notes(db, work_ids)


def result_of(book: Gradebook, work_id: int, exercises: Sequence[str]) -> SubmissionResult:
    """The judge's own result, before staff's decisions. Pending exercises are left out."""
    return next(results_of(book, [(work_id, exercises)]))


def results_of(
    book: Gradebook, wanted: Iterable[tuple[int, Sequence[str]]]
) -> Iterator[SubmissionResult]:
    """`result_of` for many, in the order given, read a few at a time."""
    remaining = iter(wanted)
    while chunk := list(islice(remaining, _WORKS_PER_READ)):
        yield from _read_results(book, chunk)


def _read_results(
    book: Gradebook, wanted: Sequence[tuple[int, Sequence[str]]]
) -> Iterator[SubmissionResult]:
    ids = [work_id for work_id, _ in wanted]
    owners = select(works.c.id, learners.c.key).join(learners).where(among(works.c.id, ids))
    with book.reading() as db:
        keys, notes = dict(db.execute(owners).all()), _notes(db, ids)
        stored, answers = dict(read_outcomes(db, Stored, ids)), answer_digests(db, ids)
        records = [
            [found.record for each in exercises if (found := stored.get(work_id, {}).get(each))]
            for work_id, exercises in wanted
        ]
        data = read_blobs(db, set[str]().union(*records, *(a.values() for a in answers.values())))
    for (work_id, exercises), digests in zip(wanted, records, strict=True):
        texts = {question: data[digest].decode() for question, digest in answers[work_id].items()}
        units = dict.fromkeys(book.course.unit_of[each] for each in exercises)
        written = [
            WrittenAnswer(question.id, texts.get(question.id, ""), question.points)
            for unit in units
            for question in unit.written
        ]
        judged = [_RECORD.decode(data[digest]) for digest in digests]
        # A note can quote a score, and another assignment's marks may not be published yet.
        told = [note for note in notes[work_id] if note.exercise in ("", *exercises)]
        yield SubmissionResult.of(keys[work_id], judged, written, told)


def save_public_result(
    book: Gradebook, work_id: int, result: SubmissionResult, beneath: list[int]
) -> None:
    """What a learner may see at once: a result from the public cases alone."""
    row = {"public_result": msgspec.msgpack.encode(result)}
    with book.writing() as db:
        if _unchanged(db, {work_id: beneath}):
            db.execute(contents.update().where(contents.c.work_id == work_id), row)


def public_result(book: Gradebook, work_id: int) -> SubmissionResult | None:
    with book.reading() as db:
        data = db.scalar(select(contents.c.public_result).where(contents.c.work_id == work_id))
    return msgspec.msgpack.decode(data, type=SubmissionResult) if data else None


def uploads_without_public_result(book: Gradebook) -> list[int]:
    query = select(works.c.id).join(contents).where(works.c.source == "upload")
    with book.reading() as db:
        return list(db.scalars(query.where(contents.c.public_result.is_(None))))
