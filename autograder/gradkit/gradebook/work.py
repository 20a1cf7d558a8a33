"""Work as it was handed in: its files, and the assignments that it is an attempt at."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, func, select

from gradkit.gradebook.book import Gradebook, among, read_fact, set_fact
from gradkit.gradebook.layers import laid
from gradkit.gradebook.parcels import Packed, Parcel
from gradkit.gradebook.schema import answers, attempts, blobs, contents, learners, works
from gradkit.records.submission import Submission
from gradkit.source.coverage import Coverage
from gradkit.support.errors import GradkitError

# What a Work takes from its Submission.
_SHARED_FIELDS = ("submitted_at", "marked_late", "source", "source_id", "source_name", "sequence")
_LAST_WORK = "last work"  # a removed work's number is never used again
# This is built once, as it runs for every submission that is judged.
_STORED = (
    select(works, contents, learners.c.key, learners.c.name)
    .select_from(works.join(contents).join(learners))
    .where(works.c.id == bindparam("id"))
)


class Role(StrEnum):
    """What part an attempt plays."""

    SENT = ""  # handed in for this assignment
    ASKED = "asked"  # its import has an open question
    UNCONFIRMED = "unconfirmed"  # a late upload whose cost the learner has not accepted
    DECLINED = "declined"  # one whose cost they have refused
    # An earlier gradkit filed these two from other homework.
    STAND_IN = "stand-in"  # it counts while nothing was sent
    ASIDE = "aside"  # it counts only if staff choose it


# Why an attempt does not count yet, for staff.
ROLE_WORDS: dict[str, str] = {
    Role.ASKED: "its import waits for an answer",
    Role.UNCONFIRMED: "late, and not confirmed by the learner",
    Role.DECLINED: "late, and declined by the learner",
}


class Work(Struct, frozen=True, gc=False):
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
    sequence: int

    @property
    def receipt(self) -> str:
        return f"{self.id}-{self.digest[:12]}"


class State(NamedTuple):
    submission: Submission
    beneath: list[int]  # the works that it is laid over


class NoSuchAttempt(GradkitError):
    pass


def add_works(db: Connection, owned: Sequence[tuple[int, Submission, Parcel]]) -> list[int]:
    """Store each learner's parcel, with what is known about it. Returns the new ids."""
    if not owned:
        return []
    last = max(read_fact(db, _LAST_WORK) or 0, db.scalar(select(func.max(works.c.id))) or 0)
    ids, now = list(range(last + 1, last + 1 + len(owned))), datetime.now(UTC)
    new_works, new_contents, new_answers = [], [], []
    for work_id, (owner, about, parcel) in zip(ids, owned, strict=True):
        new_works.append(
            {name: getattr(about, name) for name in _SHARED_FIELDS}
            | {"id": work_id, "learner_id": owner, "received_at": now}
            | {"digest": parcel.digest, "readable": parcel.readable}
        )
        notes = parcel.packed.about.notes
        new_contents.append(
            {"work_id": work_id, "files": parcel.packed.files, "beneath": [], **findings(parcel)}
            | {"intake_notes": notes, "notes": notes}
        )
        new_answers += [
            {"work_id": work_id, "question": question, "digest": digest}
            for question, digest in parcel.answers.items()
        ]
    for table, new in ((works, new_works), (contents, new_contents), (answers, new_answers)):
        if new:
            db.execute(table.insert(), new)
    set_fact(db, _LAST_WORK, ids[-1])
    return ids


def findings(parcel: Parcel) -> dict[str, Any]:
    """The columns of `contents` that depend on how a hand-in was read."""
    return {
        "packed": msgspec.to_builtins(parcel.packed),
        "unreadable": parcel.packed.about.unreadable,
        "own_answers": parcel.answers,
        "leads": parcel.leads,
        "meant_for": parcel.meant_for,
        "coverage": list(map(sorted, parcel.coverage)),
    }


def parcels_read_for(book: Gradebook, meant_for: str) -> dict[str, Parcel]:
    """By digest, so that their text need not be read again. They have blobs, but no `about`."""
    found = func.json_array(
        func.json_extract(contents.c.packed, "$.blobs"),
        *map(func.json, contents.c["own_answers", "leads", "coverage"]),
    )
    query = select(works.c.digest, works.c.readable, found).join(contents)
    nobody, parcels = Submission("", {}), {}
    with book.reading() as db:
        for digest, readable, text in db.execute(query.filter_by(meant_for=meant_for)):
            files, written, leads, units = json.loads(text)
            packed, seen = Packed(nobody, files), Coverage(*map(frozenset, units))
            parcels[digest] = Parcel(packed, digest, written, leads, readable, meant_for, seen)
    return parcels


def add_attempts(db: Connection, filed: Iterable[tuple[int, str, Role, str]]) -> None:
    """Each is a work's id, an assignment, a role and a timing. Call `states.lay` afterwards."""
    names = ("work_id", "assignment", "role", "timing")
    if rows := [dict(zip(names, each, strict=True), position=0, laid=True) for each in filed]:
        db.execute(attempts.insert().prefix_with("OR REPLACE"), rows)


def hand_in_counts(book: Gradebook, learner_ids: Iterable[int]) -> dict[str, int]:
    """By assignment: how many of these learners have handed it in, where any have."""
    query = select(attempts.c.assignment, func.count(works.c.learner_id.distinct())).join(works)
    query = query.where(attempts.c.role == Role.SENT).group_by(attempts.c.assignment)
    query = query.where(among(works.c.learner_id, learner_ids))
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
    """Laid over the earlier ones. It goes by the learner's key, unless `learner` gives another."""
    submission = state_of(book, work_id).submission
    return replace(submission, learner=learner) if learner else submission


def state_of(book: Gradebook, work_id: int) -> State:
    with book.reading() as db:
        own, beneath = _read(db, work_id)
        earlier = [_read(db, each)[0] for each in beneath]
    return State(laid(book.course, [*earlier, own]), beneath)


def handed_in(book: Gradebook, work_id: int) -> Submission:
    """Only what was sent that time."""
    with book.reading() as db:
        return _read(db, work_id)[0]


def _read(db: Connection, work_id: int) -> tuple[Submission, list[int]]:
    row = db.execute(_STORED, {"id": work_id}).first()
    if row is None:
        raise NoSuchAttempt(f"There is no attempt {work_id}.")
    packed = msgspec.convert(row.packed, Packed) if row.packed else Packed(Submission("", {}), {})
    packed.blobs["files"] = row.files
    submission = replace(
        packed.unpack(db),
        learner=row.key,
        name=row.name,
        unreadable=tuple(row.unreadable),
        notes=tuple(row.intake_notes),
        **{name: getattr(row, name) for name in _SHARED_FIELDS},
    )
    return submission, row.beneath


def own_questions(book: Gradebook, work_id: int) -> set[str]:
    """The written questions that this hand-in itself answers."""
    with book.reading() as db:
        return set(db.scalar(select(contents.c.own_answers).filter_by(work_id=work_id)) or ())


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
