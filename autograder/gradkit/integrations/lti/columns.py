"""The columns of the LMS's gradebook, and the assignment that each is for."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct
from sqlalchemy import Connection, select

from gradkit.gradebook import Gradebook
from gradkit.gradebook.schema import lms_columns
from gradkit.integrations.lti.connection import LmsCourse, require_course
from gradkit.integrations.lti.messages import Launch

TAG = "gradkit:"  # a deep link gives its column this resource id, followed by the assignment's id


class Column(NamedTuple):
    """See the table `lms_columns`."""

    path: str
    url: str
    assignment: str
    label: str = ""
    points: float | None = None
    listed_for: str | None = None


class LineItem(Struct, rename="camel"):
    id: str
    label: str | None = None
    score_maximum: float | None = None
    resource_id: str | None = None


def read_columns(db: Connection) -> dict[str, Column]:
    return {row.path: Column._make(row) for row in db.execute(select(lms_columns))}


def note_launch(book: Gradebook, launch: Launch) -> None:
    """A launch shows what a link really opens, so it outranks the list."""
    path = _path_of(launch.column_url)
    with book.writing() as db:
        require_course(db, launch.course)
        known = read_columns(db).get(path)
        column = known or Column(path, launch.column_url, "", launch.title)
        _save(db, known, column._replace(assignment=launch.assignment))


def follow_list(book: Gradebook, course: LmsCourse, items: Sequence[LineItem]) -> None:
    with book.writing() as db:
        require_course(db, course)
        unlisted = read_columns(db)
        for path, item in {_path_of(item.id): item for item in items}.items():
            known, tag = unlisted.pop(path, None), item.resource_id or ""
            named = tag.removeprefix(TAG) if tag.startswith(TAG) else ""
            is_news = named and not (known and known.listed_for in (None, named))
            if assignment := named if is_news else known and known.assignment:
                label, points = item.label or "", item.score_maximum
                _save(db, known, Column(path, item.id, assignment, label, points, named))
        for column in unlisted.values():
            if column.listed_for is not None:  # it has been deleted there
                db.execute(lms_columns.delete().filter_by(path=column.path))


def _path_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.path}?{parts.query}"


def _save(db: Connection, known: Column | None, column: Column) -> None:
    if not known:
        db.execute(lms_columns.insert(), column._asdict())
    elif column != known:
        db.execute(lms_columns.update().filter_by(path=column.path), column._asdict())
