"""Work as it was handed in: its files, and the assignments that it is an attempt at."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, Float, bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from gradkit.course import Course
from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.schema import answers, attempts, blobs, contents, learners, works
from gradkit.records.submission import Submission
from gradkit.source.cells import Reading
from gradkit.support.errors import GradkitError
from gradkit.support.moments import time_zone

_TEXT_FIELDS = ("learner", "name", "source_id", "source_name")
# What a Work takes from its Submission.
_SHARED_FIELDS = ("submitted_at", "marked_late", "source", "source_id", "source_name")
# These are built once, as they run for every submission that is judged.
_STORED = (
    select(works, contents, learners.c.key, learners.c.name)
    .select_from(works.join(contents).join(learners))
    .where(works.c.id == bindparam("id"))
)
_BLOBS = select(blobs).where(blobs.c.digest.in_(bindparam("digests", expanding=True)))


class Work(NamedTuple):
    id: int
    learner_id: int
    digest: str
    submitted_at: datetime | None  # None where the source gives no time
    received_at: datetime
    marked_late: bool
    readable: bool
    source: str
    source_id: str
    source_name: str

    @property
    def receipt(self) -> str:
        return f"{self.id}-{self.digest[:12]}"


class Filing(NamedTuple):
    """How a work came to be an attempt at an assignment."""

    stated: bool  # someone named the assignment
    distance: int  # 0 when handed in for it, else 1 + steps from the likeliest assignment


class Parcel(NamedTuple):
    """A submission whose bytes have been set aside as blobs, so that a class fits in memory."""

    submission: Submission  # without its files
    files: dict[str, str]
    answers: dict[str, str]
    readable: bool
    digest: str


class Blobs:
    """Bytes on their way into the gradebook, where equal ones are kept once."""

    def __init__(self) -> None:
        self.waiting: dict[str, bytes] = {}
        self.size = 0

    def add(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()[:32]
        self.waiting[digest] = data
        self.size += len(data)
        return digest

    def save(self, db: Connection) -> None:
        if rows := [{"digest": digest, "data": data} for digest, data in self.waiting.items()]:
            db.execute(insert(blobs).on_conflict_do_nothing(), rows)
        self.waiting, self.size = {}, 0


def read_blobs(db: Connection, digests: Iterable[str]) -> dict[str, bytes]:
    return dict(db.execute(_BLOBS, {"digests": list(digests)}).all())


def pack(course: Course, submission: Submission, reading: Reading, store: Blobs) -> Parcel:
    moment = submission.submitted_at
    if moment and not moment.tzinfo:
        moment = moment.replace(tzinfo=time_zone(course.settings.timezone))
    files = {name: store.add(data) for name, data in sorted(submission.files.items())}
    written = {name: store.add(_storable(text).encode()) for name, text in reading.written.items()}
    light = replace(
        submission,
        files={},
        submitted_at=moment,
        **{name: _storable(getattr(submission, name)) for name in _TEXT_FIELDS},
    )
    # Notes about unreadable files can quote the path that was graded, so only their number counts.
    essence = [files, len(light.unreadable), moment and moment.timestamp(), light.marked_late]
    essence += light.documents
    # Canvas numbers each upload in its name, and nbgrader's names say the assignment.
    origin = light.source_name if light.source in ("canvas", "nbgrader") else light.source_id
    digest = hashlib.sha256(json.dumps([*essence, light.source, origin]).encode())
    return Parcel(light, files, written, not reading.unreadable, digest.hexdigest())


def _storable(name: str) -> str:
    """A folder's name need not be valid Unicode."""
    return name.encode(errors="backslashreplace").decode()


def add_works(db: Connection, owned: Sequence[tuple[int, Parcel]]) -> list[int]:
    """The work id of each learner's parcel. One that is there already is not added again."""
    query = select(works.c.learner_id, works.c.digest, works.c.id)
    rows = db.execute(query.where(among(works.c.learner_id, {owner for owner, _ in owned})))
    known = {(owner, digest): work_id for owner, digest, work_id in rows}
    now, new_contents, new_answers = datetime.now(UTC), [], []
    for owner, parcel in owned:
        if (owner, parcel.digest) in known:
            continue
        given = parcel.submission
        row = {name: getattr(given, name) for name in _SHARED_FIELDS}
        row |= {"learner_id": owner, "digest": parcel.digest, "readable": parcel.readable}
        work_id = db.execute(works.insert(), row | {"received_at": now}).lastrowid
        known[owner, parcel.digest] = work_id
        new_contents.append(
            {"work_id": work_id, "files": parcel.files, "unreadable": given.unreadable}
            | {"intake_notes": given.notes, "notes": given.notes}
        )
        new_answers += [
            {"work_id": work_id, "question": question, "digest": digest}
            for question, digest in parcel.answers.items()
        ]
    for table, new in ((contents, new_contents), (answers, new_answers)):
        if new:
            db.execute(table.insert(), new)
    return [known[owner, parcel.digest] for owner, parcel in owned]


def filings_of(db: Connection, work_ids: Iterable[int]) -> dict[int, dict[str, Filing]]:
    found: dict[int, dict[str, Filing]] = defaultdict(dict)
    for row in db.execute(select(attempts).where(among(attempts.c.work_id, work_ids))):
        found[row.work_id][row.assignment] = Filing(row.stated, row.distance)
    return found


def file_attempts(db: Connection, filings: Mapping[int, Mapping[str, Filing]]) -> None:
    rows = [
        {"work_id": work_id, "assignment": assignment, **filing._asdict()}
        for work_id, each in filings.items()
        for assignment, filing in each.items()
    ]
    if rows:
        db.execute(attempts.insert().prefix_with("OR REPLACE"), rows)


def is_collected(db: Connection, assignment: str) -> bool:
    """Whether the class has handed it in by itself: half of those with any work on it have."""
    nearest = select(func.min(attempts.c.distance).label("distance")).join_from(attempts, works)
    each = nearest.where(attempts.c.assignment == assignment).group_by(works.c.learner_id)
    return (db.scalar(select(func.avg(each.subquery().c.distance == 0, type_=Float))) or 0) >= 0.5


def hand_in_counts(book: Gradebook) -> dict[str, int]:
    """By assignment: how many learners have handed it in by itself, where any have."""
    query = select(attempts.c.assignment, func.count(works.c.learner_id.distinct())).join(works)
    query = query.where(attempts.c.distance == 0).group_by(attempts.c.assignment)
    with book.reading() as db:
        return dict(db.execute(query).all())


def works_of(book: Gradebook, learner_id: int, assignment: str | None = None) -> list[Work]:
    """In order of arrival."""
    query = select(works).where(works.c.learner_id == learner_id).order_by(works.c.id)
    if assignment is not None:
        query = query.join(attempts).where(attempts.c.assignment == assignment)
    with book.reading() as db:
        return [Work(*row) for row in db.execute(query)]


def work_by_id(book: Gradebook, work_id: int) -> Work | None:
    with book.reading() as db:
        row = db.execute(select(works).where(works.c.id == work_id)).first()
    return Work(*row) if row else None


def submission_of(book: Gradebook, work_id: int, learner: str = "") -> Submission:
    """With its files. It goes by the learner's key, unless `learner` gives another."""
    with book.reading() as db:
        row = db.execute(_STORED, {"id": work_id}).first()
        if row is None:
            raise GradkitError(f"There is no attempt {work_id}.")
        data = read_blobs(db, row.files.values())
    return Submission(
        learner or row.key,
        {name: data[digest] for name, digest in row.files.items()},
        unreadable=tuple(row.unreadable),
        notes=tuple(row.intake_notes),
        name=row.name,
        **{name: getattr(row, name) for name in _SHARED_FIELDS},
    )


def answer_digests(db: Connection, work_ids: Iterable[int]) -> dict[int, dict[str, str]]:
    """Each work's written answers, by question."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    query = select(answers).where(among(answers.c.work_id, work_ids))
    for work_id, question, digest in db.execute(query).all():
        found[work_id][question] = digest
    return found


def written_answers(book: Gradebook, work_ids: Iterable[int], question: str) -> dict[int, str]:
    """Each work's text, where it has one."""
    query = select(answers.c.work_id, blobs.c.data).select_from(answers.join(blobs))
    query = query.where(answers.c.question == question, among(answers.c.work_id, work_ids))
    with book.reading() as db:
        return {work_id: data.decode() for work_id, data in db.execute(query)}
