"""The audit trail, and the course-wide switches that it also records."""

import getpass
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from gradkit.course.assignments import find_assignment
from gradkit.gradebook.book import Gradebook, among, set_fact
from gradkit.gradebook.schema import audit, learners

RESUBMISSION = "resubmission {}"  # a fact about an assignment
_LOG = audit.insert()


class Signature(NamedTuple):
    who: str
    why: str = ""


class Entry(NamedTuple):
    at: datetime
    who: str
    why: str
    kind: str
    learner: str | None
    assignment: str
    item: str
    before: Any
    after: Any


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "staff"


def log(db: Connection, by: Signature, kind: str, **details: Any) -> None:
    """`details` are columns of the audit table."""
    row = {"at": datetime.now(UTC), "kind": kind, "assignment": "", "item": "", **details}
    db.execute(_LOG, row | by._asdict())


def record(book: Gradebook, by: Signature, kind: str, **details: Any) -> None:
    """For an act that changes nothing else in the gradebook, or not yet."""
    with book.writing() as db:
        log(db, by, kind, **details)


def trail(
    book: Gradebook,
    learner_id: int | None = None,
    limit: int | None = None,
    offset: int = 0,
    sections: Iterable[str] | None = None,
) -> list[Entry]:
    """Newest first. With `sections`, only what is about their learners."""
    columns = [learners.c.key if name == "learner" else audit.c[name] for name in Entry._fields]
    query = select(*columns).select_from(audit.outerjoin(learners)).order_by(audit.c.id.desc())
    if learner_id is not None:
        query = query.where(audit.c.learner_id == learner_id)
    if sections is not None:
        query = query.where(among(learners.c.section, sections))
    with book.reading() as db:
        return [Entry(*row) for row in db.execute(query.limit(limit).offset(offset))]


def is_published(book: Gradebook, assignment: str) -> bool:
    """`publishing` says which learners may then see their marks and hidden results."""
    return bool(book.fact(f"published {find_assignment(book.course, assignment).id}"))


def is_generated(book: Gradebook) -> bool:
    """Whether the class is a generated sample."""
    return bool(book.fact("generated"))


def set_generated(book: Gradebook) -> None:
    with book.writing() as db:
        set_fact(db, "generated", True)
