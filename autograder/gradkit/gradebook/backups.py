"""Copying the gradebook to one file, and checking and restoring such a copy."""

import hashlib
import os
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import msgspec

from gradkit.course import Course
from gradkit.gradebook import schema
from gradkit.gradebook.book import FILE, Gradebook, blob_digest
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing

_CHECKSUM = "seal of the backup"  # the name of its fact


def back_up(book: Gradebook, target: Path) -> None:
    """One file with everything, the secret included. Grading may go on meanwhile."""
    if target.exists():
        raise GradkitError(f"{target} exists already. Choose another name.")
    with replacing(target) as draft, book.connection() as db:
        draft.touch(mode=0o600)
        db.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        with closing(sqlite3.connect(draft, isolation_level=None)) as made:
            made.execute("REPLACE INTO facts VALUES (?, ?)", (_CHECKSUM, _checksum_of(made)))
        with draft.open("rb+") as copy:
            os.fsync(copy.fileno())


def restore(course: Course, backup: Path) -> None:
    """Make a backup the course's gradebook. It never overwrites one."""
    target = course.state / FILE
    if target.exists():
        raise GradkitError(
            f"{target} exists. Move it aside first, so that nothing is lost: stop the dashboard "
            f"if it is running, and then rename the file to old.{FILE}."
        )
    if _is_open(target):
        raise GradkitError(
            "A program such as the dashboard still has the old gradebook open, and would go on "
            f"saving work there. Move that file back to {target}, stop the program, and try again."
        )
    try:
        address = f"{backup.resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as source:
            _require_whole(source)
            course.make_state()
            for leftover in course.state.glob(f"{FILE}-*"):  # the old one's log would corrupt it
                leftover.replace(leftover.with_name(f"old.{leftover.name}"))
            with replacing(target) as draft, closing(sqlite3.connect(draft)) as copy:
                source.backup(copy)
                with copy:
                    copy.execute("DELETE FROM facts WHERE name = ?", [_CHECKSUM])
    except (sqlite3.Error, UnicodeError) as error:
        raise GradkitError(f"{backup} cannot be restored as a gradebook: {error}.") from None


def _is_open(database: Path) -> bool:
    """SQLite's shared-memory file stays locked even when the database has been moved."""
    shared = database.with_name(f"{database.name}-shm")
    if sys.platform == "win32" or not shared.exists():  # Windows cannot move an open file
        return False
    with shared.open("rb+") as file:
        try:
            os.lockf(file.fileno(), os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError):
            return True
    return False


def _require_whole(backup: sqlite3.Connection) -> None:
    """SQLite checks its own structure, and every stored file and result has a digest."""
    if (found := backup.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(f"it is damaged ({' '.join(found.split())})")
    if backup.execute("PRAGMA foreign_key_check").fetchone():
        raise sqlite3.DatabaseError("it is damaged (some records are missing)")
    secret = backup.execute("SELECT value FROM facts WHERE name = 'secret'").fetchone()
    if not (secret and re.fullmatch(r'"[0-9a-f]{64}"', str(secret[0]))):
        raise sqlite3.DatabaseError("it has lost the course's secret")
    [revision] = backup.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    if not str(revision) <= schema.REVISION:
        raise sqlite3.DatabaseError("a newer gradkit wrote it")
    for digest, data in backup.execute("SELECT digest, CAST(data AS BLOB) FROM blobs"):
        if blob_digest(data) != digest:
            raise sqlite3.DatabaseError("it is damaged (a stored file has changed)")
    stored = backup.execute("SELECT value FROM facts WHERE name = ?", [_CHECKSUM]).fetchone()
    if stored and stored[0] != _checksum_of(backup):  # an earlier gradkit made none
        raise sqlite3.DatabaseError("it is damaged (its records have changed)")


def _checksum_of(backup: sqlite3.Connection) -> str:
    """A digest of all records, as JSON. SQLite itself does not notice a changed number or text."""
    digest = hashlib.sha256()
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'blobs' ORDER BY name"
    for (name,) in backup.execute(tables).fetchall():
        for row in backup.execute(f'SELECT * FROM "{name}" ORDER BY rowid'):
            if row[0] != _CHECKSUM:
                digest.update(msgspec.msgpack.encode(row))
    return f'"{digest.hexdigest()}"'
