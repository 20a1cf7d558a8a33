"""What the judge found, and the queue of what it has yet to judge."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, func, select, true
from sqlalchemy.dialects.sqlite import insert

from gradkit.course import Course
from gradkit.gradebook.book import Gradebook, among, read_fact, set_fact
from gradkit.gradebook.schema import answers, blobs, contents, learners, queue, results, works
from gradkit.gradebook.work import Blobs
from gradkit.records import ExerciseResult, SubmissionResult, WrittenAnswer

_WORKS_PER_READ = 50
_POINTS = "points"  # the fact that holds what each version of an exercise's checks was worth
_RECORD = msgspec.msgpack.Decoder(ExerciseResult)


def enqueue(db: Connection, wanted: Mapping[int, Sequence[str]]) -> None:
    """Note exercises to judge, by work id, so that they outlast a crash."""
    earlier = _queued(db, wanted)
    _set_queued(db, {work: {*earlier.get(work, ()), *new} for work, new in wanted.items()})


def queued(book: Gradebook) -> dict[int, list[str]]:
    with book.reading() as db:
        return dict(db.execute(select(queue).order_by(queue.c.work_id)).all())


def queue_length(book: Gradebook) -> int:
    with book.reading() as db:
        return db.execute(select(func.count()).select_from(queue)).scalar_one()


def _queued(db: Connection, work_ids: Iterable[int]) -> dict[int, list[str]]:
    return dict(db.execute(select(queue).where(among(queue.c.work_id, work_ids))).all())


def _set_queued(db: Connection, wanted: Mapping[int, set[str]]) -> None:
    db.execute(queue.delete().where(among(queue.c.work_id, wanted)))
    if rows := [{"work_id": w, "exercises": sorted(left)} for w, left in wanted.items() if left]:
        db.execute(queue.insert(), rows)


def _dequeue(db: Connection, done: Mapping[int, Iterable[str]]) -> None:
    _set_queued(db, {w: set(left) - set(done[w]) for w, left in _queued(db, done).items()})


def judged_exercises(book: Gradebook) -> set[str]:
    with book.reading() as db:
        return set(db.scalars(select(results.c.exercise).distinct()))


def left_to_judge(
    book: Gradebook, wanted: Mapping[int, Sequence[str]], versions: Mapping[str, str]
) -> dict[int, list[str]]:
    """The wanted exercises that lack a score from today's checks. The rest leave the queue."""
    current = _is_current(versions) & results.c.score.is_not(None)
    left, needless = {}, {}
    with book.writing() as db:
        done = _exercises_where(db, among(results.c.work_id, wanted) & current)
        for work_id, names in wanted.items():
            missing = set(names).difference(done.pop(work_id, ()))
            if to_judge := [each for each in versions if each in missing]:
                left[work_id] = to_judge
            if len(to_judge) < len(names):
                needless[work_id] = [each for each in names if each not in to_judge]
        _dequeue(db, needless)
    return left


def out_of_date(
    book: Gradebook, versions: Mapping[str, str], ungraded_too: bool = True
) -> dict[int, list[str]]:
    """Each work's results from other versions of these checks, and those without a score."""
    stale = ~_is_current(versions)
    doubtful = stale | results.c.score.is_(None) if ungraded_too else stale
    with book.reading() as db:
        return _exercises_where(db, among(results.c.exercise, versions) & doubtful)


def _is_current(versions: Mapping[str, str]) -> ColumnElement[bool]:
    return _judged_by(f"{exercise} {version}" for exercise, version in versions.items())


def _judged_by(checks: Iterable[str]) -> ColumnElement[bool]:
    return among(results.c.exercise + " " + results.c.version, checks)


def at_todays_points(db: Connection, course: Course) -> ColumnElement[bool]:
    """Leaves out scores from before an exercise's points changed, which fit no total."""
    outdated = [
        checks
        for checks, points in (read_fact(db, _POINTS) or {}).items()
        if course.points.get(checks.partition(" ")[0], points) != points
    ]
    return ~_judged_by(outdated) if outdated else true()


def _exercises_where(db: Connection, condition: ColumnElement[bool]) -> dict[int, list[str]]:
    query = select(results.c.work_id, func.group_concat(results.c.exercise)).where(condition)
    rows = db.execute(query.group_by(results.c.work_id))
    return {work_id: list(map(sys.intern, names.split(","))) for work_id, names in rows}


def save(book: Gradebook, judged: Mapping[int, SubmissionResult]) -> None:
    """Store results by work id, in place of any for the same exercises."""
    records = Blobs()
    rows = [
        {
            "work_id": work_id,
            "exercise": each.id,
            "status": each.status,
            "score": each.score,
            "version": each.version,
            "behaviour": each.behaviour,
            "mistakes": " ".join(each.mistakes),
            "metrics": each.metrics or None,
            "record": records.add(msgspec.msgpack.encode(each)),
        }
        for work_id, result in judged.items()
        for each in result.exercises
    ]
    worth = {f"{e.id} {e.version}": e.max_score for r in judged.values() for e in r.exercises}
    with book.writing() as db:
        records.save(db)
        set_fact(db, _POINTS, (read_fact(db, _POINTS) or {}) | worth)
        if rows:
            db.execute(insert(results).prefix_with("OR REPLACE"), rows)
        noted = [{"work": work_id, "notes": result.notes} for work_id, result in judged.items()]
        db.execute(contents.update().where(contents.c.work_id == bindparam("work")), noted)
        _dequeue(db, {w: [each.id for each in result.exercises] for w, result in judged.items()})


def _notes(db: Connection, work_ids: Iterable[int]) -> dict[int, list[str]]:
    query = select(contents.c.work_id, contents.c.notes)
    return dict(db.execute(query.where(among(contents.c.work_id, work_ids))).all())


def outcomes_of(
    book: Gradebook, work_ids: Iterable[int | None]
) -> dict[int | None, dict[str, tuple[str, float | None]]]:
    """Each work's statuses and scores by exercise, without reading whole records."""
    query = select(results.c.work_id, results.c.exercise, results.c.status, results.c.score)
    found: dict[int | None, dict[str, tuple[str, float | None]]] = defaultdict(dict)
    with book.reading() as db:
        for work_id, exercise, status, score in db.execute(
            query.where(among(results.c.work_id, work_ids), at_todays_points(db, book.course))
        ):
            found[work_id][exercise] = status, score
    return found


def notes_of(book: Gradebook, work_ids: Iterable[int]) -> dict[int, list[str]]:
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
    remaining, course = iter(wanted), book.course
    while chunk := list(islice(remaining, _WORKS_PER_READ)):
        ids = [work_id for work_id, _ in chunk]
        records: dict[int, dict[str, bytes]] = defaultdict(dict)
        with book.reading() as db:
            for table, item, blob in (
                (results, results.c.exercise, results.c.record),
                (answers, answers.c.question, answers.c.digest),
            ):
                query = select(table.c.work_id, item, blobs.c.data).where(
                    blobs.c.digest == blob, among(table.c.work_id, ids)
                )
                for work_id, name, data in db.execute(query):
                    records[work_id][name] = data
            owners = select(works.c.id, learners.c.key).select_from(works.join(learners))
            keys = dict(db.execute(owners.where(among(works.c.id, ids))).all())
            notes = _notes(db, ids)
        for work_id, exercises in chunk:
            found = records[work_id]
            units = {course.unit_of[each].id: course.unit_of[each] for each in exercises}
            written = [
                WrittenAnswer(question.id, found.get(question.id, b"").decode(), question.points)
                for unit in units.values()
                for question in unit.written
            ]
            judged = [_RECORD.decode(found[each]) for each in exercises if each in found]
            yield SubmissionResult.of(keys[work_id], judged, written, notes[work_id])


def save_public_result(book: Gradebook, work_id: int, result: SubmissionResult) -> None:
    """What a learner may see at once: a result from the public cases alone."""
    row = {"public_result": msgspec.msgpack.encode(result)}
    with book.writing() as db:
        db.execute(contents.update().where(contents.c.work_id == work_id), row)


def public_result(book: Gradebook, work_id: int) -> SubmissionResult | None:
    with book.reading() as db:
        data = db.scalar(select(contents.c.public_result).where(contents.c.work_id == work_id))
    return msgspec.msgpack.decode(data, type=SubmissionResult) if data else None


def uploads_without_public_result(book: Gradebook) -> list[int]:
    query = select(works.c.id).join(contents).where(works.c.source == "upload")
    with book.reading() as db:
        return list(db.scalars(query.where(contents.c.public_result.is_(None))))
