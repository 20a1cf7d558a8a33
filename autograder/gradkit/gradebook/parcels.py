"""Submissions on their way into the gradebook, and back out of it."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, select
from sqlalchemy.dialects.sqlite import insert

from gradkit.course import Course
from gradkit.gradebook.book import blob_digest
from gradkit.gradebook.layers import FILE_FIELDS
from gradkit.gradebook.schema import blobs
from gradkit.records.submission import Submission
from gradkit.source.coverage import Coverage
from gradkit.support.moments import in_zone

_TEXT_FIELDS = ("learner", "name", "source_id", "source_name")
_BLOBS = select(blobs).where(blobs.c.digest.in_(bindparam("digests", expanding=True)))


class Blobs:
    """Bytes on their way into the gradebook, where equal ones are kept once."""

    def __init__(self) -> None:
        self.waiting: dict[str, bytes] = {}
        self.size = 0

    def add(self, data: bytes) -> str:
        digest = blob_digest(data)
        self.waiting[digest] = data
        self.size += len(data)
        return digest

    def save(self, db: Connection) -> None:
        if rows := [{"digest": digest, "data": data} for digest, data in self.waiting.items()]:
            db.execute(insert(blobs).on_conflict_do_nothing(), rows)
        self.waiting, self.size = {}, 0


def read_blobs(db: Connection, digests: Iterable[str]) -> dict[str, bytes]:
    return dict(db.execute(_BLOBS, {"digests": list(digests)}).all())


class Packed(msgspec.Struct):
    """A submission whose bytes have been set aside as blobs, so that a class fits in memory."""

    about: Submission
    blobs: dict[str, dict[str, str]]  # by field of Submission, then by path

    @classmethod
    def of(cls, course: Course, submission: Submission, store: Blobs) -> "Packed":
        moment = submission.submitted_at
        moment = moment and in_zone(moment, course.settings.timezone)
        digests = {
            name: {path: store.add(data) for path, data in sorted(files.items())}
            for name in FILE_FIELDS
            if (files := getattr(submission, name))
        }
        light: dict[str, Any] = {name: {} for name in FILE_FIELDS}
        light |= {name: storable(getattr(submission, name)) for name in _TEXT_FIELDS}
        return cls(replace(submission, submitted_at=moment, **light), digests)

    @property
    def files(self) -> dict[str, str]:
        return self.blobs.get("files", {})

    def unpack(self, db: Connection) -> Submission:
        data = read_blobs(db, (each for files in self.blobs.values() for each in files.values()))
        filled = {
            name: {path: data[digest] for path, digest in files.items()}
            for name, files in self.blobs.items()
        }
        return replace(self.about, **filled)

    def digest(self) -> str:
        """Equal for one hand-in, however often it is downloaded and whatever it is graded as."""
        about = self.about
        # A note on an unreadable file can quote the path that was graded, so it is only counted.
        essence = [self.blobs, len(about.unreadable), *origin_of(about)]
        return hashlib.sha256(json.dumps(essence).encode()).hexdigest()


def origin_of(about: Any) -> tuple[Any, ...]:
    """Of a Submission or a Work: what tells two hand-ins with the same files apart."""
    moment = about.submitted_at and about.submitted_at.timestamp()
    # Canvas numbers each upload in its name, and nbgrader's names say the assignment.
    name = about.source_name if about.source in ("canvas", "nbgrader") else about.source_id
    return moment, about.marked_late, about.source, name


class Parcel(NamedTuple):
    """A hand-in, with what was found in its text."""

    packed: Packed
    digest: str
    answers: dict[str, str]  # each written answer's blob
    leads: list[str]  # the questions whose answer only says where else to look
    readable: bool
    meant_for: str  # the assignment that it was read for; empty for any
    coverage: Coverage


def storable(text: str) -> str:
    """A folder's name need not be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()
