"""The database: opening it, its transactions, its cache and the course secret."""

import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import msgspec
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Select,
    create_engine,
    event,
    func,
    literal,
    select,
)
from sqlalchemy.exc import DatabaseError

from gradkit.course import Course
from gradkit.gradebook import schema
from gradkit.support.errors import GradkitError

FILE = "gradebook.db"
_MARKER = "gradebook.made"  # tells a lost gradebook from one that never was
_WAIT_SECONDS = 60
T = TypeVar("T")


class Gradebook:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, course: Course, create: bool = True) -> None:
        self.course = course
        self.path = course.state / FILE
        if not self.path.exists():
            self._refuse_if_lost()
            if not create:
                raise GradkitError(
                    f"There is no gradebook in {course.state}. Start one with "
                    "`gradkit gradebook roster FILE` or `gradkit grade`."
                )
        course.make_state()
        self._remembered: dict[Hashable, tuple[int, Any]] = {}
        self._remembering: dict[Hashable, threading.Lock] = {}
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        self._bring_up_to_date()
        if not (secret := self.fact("secret")):
            raise GradkitError(f"{self.path} has lost the course's secret. Restore a backup.")
        self.secret = bytes.fromhex(secret)
        # A class that was never asked a question must not lose its points.
        self.course = course.in_edition(self.fact("edition") or 1)
        (course.state / _MARKER).touch()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view, which never waits for a writer."""
        with self._transaction("BEGIN") as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One writer at a time. All of the block is on disk when it ends, or none of it."""
        with self._transaction("BEGIN IMMEDIATE") as db:
            yield db

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Outside any transaction, as VACUUM needs."""
        with self._explained(), self._engine.connect() as db:
            yield db

    def fact(self, name: str) -> Any:
        """A named value that has no table of its own, or None."""
        with self.reading() as db:
            return read_fact(db, name)

    def remember(
        self,
        key: Hashable,
        read: Callable[[Connection, T | None, set[int]], T],
        assignments: Iterable[str] = (),
    ) -> T:
        """What `read` gives, kept until any process changes a learner, or these assignments' marks.

        `read` is then called with its last answer, and the learners whose marks may have changed.
        Answers are shared, so callers must not change them.
        """
        touches = schema.touches
        with self._remembering.setdefault(key, threading.Lock()), self.reading() as db:
            seen, answer = self._remembered.get(key, (None, None))
            latest = db.scalar(select(func.max(touches.c.id))) or 0
            if seen is None:
                answer = read(db, None, set())
            elif seen != latest:
                since = select(touches.c.learner_id).where(touches.c.id > seen)
                marks = touches.c.assignment.in_([*assignments, schema.EVERY_ASSIGNMENT])
                changed = set(db.scalars(since.where(marks)).all())
                if changed or db.scalar(since.filter_by(assignment=schema.DETAILS).limit(1)):
                    answer = read(db, answer, changed)
            self._remembered[key] = latest, answer
            return self._remembered[key][1]

    def purge_deleted(self) -> None:
        """Rewrites the file and empties its log, where SQLite leaves what was deleted."""
        with self.connection() as db:
            db.exec_driver_sql("VACUUM")
            is_busy, *_ = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        if is_busy:
            raise GradkitError(
                f"The records are deleted, but another program is reading {self.path}, so its log "
                "still holds them. Close that program, and run any `gradkit gradebook` command."
            )

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as db:
            db.exec_driver_sql(begin)
            yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            name = getattr(error.orig, "sqlite_errorname", "")
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                advice = "Is the disk full? What was saved is safe: make room and run this again."
            elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                advice = "Move it aside and run `gradkit gradebook restore BACKUP`."
            elif name.startswith(("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
                advice = "Check that you may write there, and that no other program holds it."
            else:
                raise
            raise GradkitError(f"{self.path}: {error.orig}. {advice}") from None

    def _refuse_if_lost(self) -> None:
        if (self.course.state / _MARKER).exists():
            raise GradkitError(
                f"{self.path} is gone or empty, and with it the secret behind the hidden cases. "
                f"Run `gradkit gradebook restore BACKUP`, or delete {self.course.state} to start "
                "afresh."
            )

    def _bring_up_to_date(self) -> None:
        with self.reading() as db:
            if _revision(db) == schema.REVISION:
                return
        with self._transaction("BEGIN IMMEDIATE") as db:
            revision = _revision(db)  # another process may have been quicker
            if revision is None:
                self._refuse_if_lost()
                _create(db)
                set_fact(db, "edition", self.course.edition)
            elif revision != schema.REVISION:
                from gradkit.gradebook.migrations import upgrade

                upgrade(db)


def blob_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def set_fact(db: Connection, name: str, value: Any) -> None:
    db.execute(schema.facts.insert().prefix_with("OR REPLACE"), {"name": name, "value": value})


def touch(db: Connection, assignment: str, learner_ids: Select[Any] | None = None) -> None:
    """Has `remember` read these learners' marks again, after a change that no trigger sees."""
    chosen = select(schema.learners.c.id) if learner_ids is None else learner_ids
    replace = schema.touches.insert().prefix_with("OR REPLACE")
    rows = chosen.add_columns(literal(assignment))
    db.execute(replace.from_select(["learner_id", "assignment"], rows))


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """IN, with one parameter however large the class is."""
    listed = func.json_each(msgspec.json.encode(list(values)).decode()).table_valued("value")
    return column.in_(select(listed.c.value))


def read_fact(db: Connection, name: str) -> Any:
    return db.scalar(select(schema.facts.c.value).where(schema.facts.c.name == name))


def _configure(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    give_up = time.monotonic() + _WAIT_SECONDS
    while True:  # SQLite does not wait for its lock while it changes a new file's journal mode
        try:
            connection.execute("PRAGMA journal_mode = WAL").close()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > give_up:
                raise
            time.sleep(0.01)


def _revision(db: Connection) -> str | None:
    if not db.dialect.has_table(db, "alembic_version"):
        return None
    return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()


def _create(db: Connection) -> None:
    """What the migrations would make, without the time that importing Alembic takes."""
    schema.metadata.create_all(db, checkfirst=False)
    for trigger in schema.TRIGGERS:
        db.exec_driver_sql(trigger)
    db.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    db.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (schema.REVISION,))
    set_fact(db, "secret", os.urandom(32).hex())
