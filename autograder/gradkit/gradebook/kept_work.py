"""What a learner has typed in the lessons. It plays no part in a mark until it is handed in.

Of two texts for one cell the newer wins. The other becomes an earlier version, unless the same
browser wrote both, since the newer then grew out of it.
"""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.schema import kept_work

MAX_TEXT_BYTES = 200_000
MAX_LEARNER_BYTES = 10_000_000
MAX_CELLS = 1000
MAX_VERSIONS = 15
_WITH_VERSIONS = ("cell/", "file/")  # the rest are verdicts and counts of hints

Name = Annotated[str, Meta(max_length=300)]


class Entry(Struct, frozen=True):
    text: str
    at: Annotated[int, Meta(ge=0, lt=2**53)]  # milliseconds, by its browser's clock
    device: Name = ""
    stub: Name | None = None


class Change(Struct, frozen=True):
    key: Name
    entry: Entry
    earlier: Entry | None = None  # what that browser last set aside, as at a reset


class Version(Struct, frozen=True):
    entry: Entry
    revision: int  # at which it was set aside


class Cell(Struct, frozen=True):
    entry: Entry
    earlier: tuple[Version, ...] = ()  # the latest first


class News(Struct):
    revision: int
    cells: dict[str, Cell]
    refused: dict[str, str]  # by key, the reason


def exchange(book: Gradebook, learner_id: int, changes: Sequence[Change], since: int) -> News:
    """Saves the changes, and gives all that is newer than the revision `since`."""
    with book.writing() if changes else book.reading() as db:
        refused = _save(db, learner_id, changes) if changes else {}
        cells = {
            key: replace(cell, earlier=tuple(v for v in cell.earlier if v.revision > since))
            for key, cell in cells_of(db, learner_id, since).items()
        }
        return News(_revision(db, learner_id), cells, refused)


def cells_of(db: Connection, learner_id: int, since: int = 0) -> dict[str, Cell]:
    query = select(*kept_work.c["key", "cell"]).filter_by(learner_id=learner_id)
    rows = db.execute(query.where(kept_work.c.revision > since))
    return {key: msgspec.json.decode(cell, type=Cell) for key, cell in rows}


def merge(db: Connection, duplicate: int, kept: int) -> None:
    """No limit applies, so that a merge loses nothing."""
    revision, ours = _revision(db, duplicate, kept) + 1, cells_of(db, kept)
    for key, theirs in cells_of(db, duplicate).items():
        both = [theirs, *([ours[key]] if key in ours else [])]
        *losers, newest = sorted((each.entry for each in both), key=lambda entry: entry.at)
        earlier = [*losers, *(version.entry for each in both for version in each.earlier)]
        cell = Cell(newest)
        for entry in reversed(earlier):
            cell = _with_version(key, cell, entry, revision, len(earlier))
        _write(db, kept, key, revision, msgspec.json.encode(cell))


def _save(db: Connection, learner_id: int, changes: Sequence[Change]) -> dict[str, str]:
    query = select(*kept_work.c["key", "size"]).filter_by(learner_id=learner_id)
    sizes = dict[str, int](db.execute(query).all())
    named = among(kept_work.c.key, (change.key for change in changes))
    rows = db.execute(query.with_only_columns(*kept_work.c["key", "cell"]).where(named))
    cells = {key: msgspec.json.decode(cell, type=Cell) for key, cell in rows}
    revision, total, refused = _revision(db, learner_id) + 1, sum(sizes.values()), {}
    for change in changes:
        key = change.key
        if _is_too_long(change.entry):
            refused[key] = f"it is longer than {MAX_TEXT_BYTES // 1000} kB"
            continue
        if (cell := _changed(cells.get(key), change, revision)) == cells.get(key):
            continue
        encoded = msgspec.json.encode(cell)
        growth = len(encoded) - sizes.get(key, 0)
        if growth > 0 and total + growth > MAX_LEARNER_BYTES:
            refused[key] = f"your work would take more than {MAX_LEARNER_BYTES // 10**6} MB"
        elif key not in sizes and len(sizes) >= MAX_CELLS:
            refused[key] = f"you have {MAX_CELLS} cells and files there already"
        else:
            _write(db, learner_id, key, revision, encoded)
            cells[key], sizes[key], total = cell, len(encoded), total + growth
    return refused


def _changed(stored: Cell | None, change: Change, revision: int) -> Cell:
    cell = stored or Cell(change.entry)
    older, newer = sorted((change.entry, cell.entry), key=lambda entry: entry.at)
    cell = replace(cell, entry=newer)
    if change.earlier and not _is_too_long(change.earlier):
        cell = _with_version(change.key, cell, change.earlier, revision)
    if older.device != newer.device:
        cell = _with_version(change.key, cell, older, revision)
    return cell


def _with_version(
    key: str, cell: Cell, entry: Entry, revision: int, most: int = MAX_VERSIONS
) -> Cell:
    known = (cell.entry.text, *(version.entry.text for version in cell.earlier))
    if entry.text in known or not key.startswith(_WITH_VERSIONS):
        return cell
    return replace(cell, earlier=(Version(entry, revision), *cell.earlier)[:most])


def _is_too_long(entry: Entry) -> bool:
    return len(entry.text.encode()) > MAX_TEXT_BYTES


def _revision(db: Connection, *learner_ids: int) -> int:
    latest = select(func.max(kept_work.c.revision))
    return db.scalar(latest.where(kept_work.c.learner_id.in_(learner_ids))) or 0


def _write(db: Connection, learner_id: int, key: str, revision: int, cell: bytes) -> None:
    row = {"learner_id": learner_id, "key": key, "revision": revision, "size": len(cell)}
    db.execute(kept_work.insert().prefix_with("OR REPLACE"), row | {"cell": cell.decode()})
