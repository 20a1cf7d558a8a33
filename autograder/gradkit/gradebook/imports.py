"""Downloads that were graded: what was asked about each, and taking one back."""

import base64
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, func, select

from gradkit.gradebook import schema, states
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook, among, read_fact, touch
from gradkit.gradebook.parcels import Packed
from gradkit.gradebook.schema import attempts, decisions, deliveries, imports, learners, works
from gradkit.records.questions import Answers, Question, Topic
from gradkit.support.advice import Advice, Remedy
from gradkit.support.errors import GradkitError

LIST_THEM = Remedy("See `gradkit gradebook imports`.", "")


class Import(NamedTuple):
    id: int
    name: str  # of the download
    at: datetime
    size: int  # hand-ins
    assignments: list[str]  # that it is filed under
    words: dict[Topic, str]  # staff's answers
    questions: list[Question]  # that are still open
    undone: bool


_IMPORTS = select(*imports.c[Import._fields]).order_by(imports.c.id.desc())


def _import(row: Row[Any]) -> Import:
    return Import._make(row)._replace(questions=msgspec.convert(row.questions, list[Question]))


def read_imports(db: Connection, **equal: Any) -> list[Import]:
    """Newest first."""
    return list(map(_import, db.execute(_IMPORTS.filter_by(**equal))))


def all_imports(book: Gradebook) -> list[Import]:
    with book.reading() as db:
        return read_imports(db)


def open_imports(book: Gradebook) -> list[Import]:
    with book.reading() as db:
        return [each for each in read_imports(db, undone=False) if each.questions]


def waiting_notes(book: Gradebook) -> list[str]:
    """For wherever marks are listed or exported: an answer may yet change some."""
    remedy = Remedy(LIST_THEM.terminal, "See Import and grade.")
    return [
        Advice(
            f"Import {each.id} ({each.name}) waits for an answer, which may change marks.", remedy
        )
        for each in open_imports(book)
    ]


def find_import(db: Connection, number: int) -> Import:
    found = read_imports(db, id=number)
    if not found:
        raise GradkitError(Advice(f"There is no import {number}.", LIST_THEM))
    if found[0].undone:
        raise GradkitError(f"Import {number} has been undone. To bring it back, grade it again.")
    return found[0]


class Download(msgspec.Struct):
    """All that is needed to file an import again."""

    hand_ins: list[Packed]
    hint: str  # the assignment that its name suggests
    only: list[str] | None


def add_import(db: Connection, name: str, digest: str, download: Download, like: int | None) -> int:
    row = {"name": name, "digest": digest, "at": datetime.now(UTC), "size": len(download.hand_ins)}
    row |= {"assignments": [], "words": {}, "questions": [], "undone": False, "added": []}
    row |= {
        "insisted": insisted(db, like) if like else "",
        "download": msgspec.to_builtins(download),
    }
    return db.execute(imports.insert(), row).lastrowid


def forget(db: Connection, number: int) -> None:
    """For an import that turned out to bring nothing new."""
    db.execute(deliveries.delete().filter_by(import_id=number))
    db.execute(imports.delete().filter_by(id=number))


def insisted(db: Connection, number: int) -> str:
    """The assignments that staff chose for it, although its files suggest others."""
    return db.execute(select(imports.c.insisted).filter_by(id=number)).scalar_one()


def insist(db: Connection, number: int, assignments: str) -> None:
    db.execute(imports.update().filter_by(id=number), {"insisted": assignments})


def delete_download(db: Connection, number: int) -> None:
    """The import's attempts stay, and it can be undone, but it cannot be filed again."""
    words = answers_of(db, number).words
    words.pop("learner", None)
    empty = msgspec.to_builtins(Download([], "", None))
    row = {"download": empty, "digest": "", "worksheet": None, "words": words}
    db.execute(imports.update().filter_by(id=number), row)


def without_download(db: Connection) -> set[int]:
    return set(db.scalars(select(imports.c.id).filter_by(digest="")))


def download_of(db: Connection, number: int) -> Download:
    return msgspec.convert(db.scalar(select(imports.c.download).filter_by(id=number)), Download)


def answers_of(db: Connection, number: int) -> Answers:
    words, sheet = db.execute(select(*imports.c["words", "worksheet"]).filter_by(id=number)).one()
    return Answers(words, sheet and (sheet[0], base64.b64decode(sheet[1])))


def record(
    db: Connection,
    number: int,
    answers: Answers,
    questions: Sequence[Question],
    assignments: Sequence[str],
    new_learners: Collection[int],
) -> None:
    added = {*db.execute(select(imports.c.added).filter_by(id=number)).scalar_one(), *new_learners}
    sheet = answers.worksheet
    _touch_unordered(db, questions)
    row = {"words": answers.words, "questions": msgspec.to_builtins(questions)}
    row |= {"worksheet": sheet and [sheet[0], base64.b64encode(sheet[1]).decode()]}
    row |= {"assignments": list(assignments), "added": sorted(added)}
    db.execute(imports.update().filter_by(id=number), row)


def unordered_works(db: Connection) -> set[int]:
    """The works whose place among their learner's attempts is an open question."""
    asked = db.scalars(select(imports.c.questions))
    return {work for questions in asked for each in questions for work in each.get("works", ())}


def _touch_unordered(db: Connection, new: Sequence[Question]) -> None:
    if waiting := unordered_works(db).union(*(each.works for each in new)):
        touch(
            db,
            schema.EVERY_ASSIGNMENT,
            select(works.c.learner_id).where(among(works.c.id, waiting)),
        )


def first_delivered(db: Connection, number: int) -> set[int]:
    """Those of its works that were not in the gradebook already."""
    since = select(imports.c.at).filter_by(id=number).scalar_subquery()
    query = select(works.c.id).join(deliveries).where(deliveries.c.import_id == number)
    return set(db.scalars(query.where(works.c.received_at >= since)))


def delivered(db: Connection, number: int) -> set[int]:
    return set(db.scalars(select(deliveries.c.work_id).filter_by(import_id=number)))


def set_delivered(db: Connection, number: int, work_ids: set[int]) -> None:
    """A work that no import delivers any more is removed, and the later ones laid anew."""
    before = delivered(db, number)
    if new := [{"import_id": number, "work_id": each} for each in work_ids - before]:
        db.execute(deliveries.insert(), new)
    if dropped := before - work_ids:
        theirs = among(deliveries.c.work_id, dropped)
        db.execute(deliveries.delete().where(theirs, deliveries.c.import_id == number))
        dropped -= set(db.scalars(select(deliveries.c.work_id).where(theirs)))
        stored_before = read_fact(db, schema.LAST_WORK_BEFORE_IMPORTS) or 0
        remove_works(db, {each for each in dropped if each > stored_before})
        _remove_unused_learners(db)


def undo(book: Gradebook, number: int, by: Signature) -> Import:
    """Remove the attempts that only this import brought. Some later ones then need judging."""
    with book.writing() as db:
        found = find_import(db, number)
        _touch_unordered(db, [])
        set_delivered(db, number, set())
        db.execute(imports.update().filter_by(id=number), {"undone": True, "questions": []})
        log(db, by, "import undone", item=str(number), before=found.name)
    return found


def remove_works(db: Connection, work_ids: Collection[int]) -> None:
    filed = select(attempts.c.assignment, works.c.learner_id).join_from(attempts, works)
    owners: dict[str, set[int]] = defaultdict(set)
    for assignment, learner_id in db.execute(filed.where(among(works.c.id, work_ids))):
        owners[assignment].add(learner_id)
    numbers = list(map(str, work_ids))
    about = decisions.c.kind.in_(["lateness", "withdrawn"]) & among(decisions.c.item, numbers)
    chosen = (decisions.c.kind == "counts") & among(decisions.c.value, numbers)
    db.execute(decisions.delete().where(about | chosen))
    for table in schema.PARTS_OF_A_WORK:
        db.execute(table.delete().where(among(table.c.work_id, work_ids)))
    db.execute(works.delete().where(among(works.c.id, work_ids)))
    for assignment, learner_ids in owners.items():
        states.lay(db, assignment, learner_ids)


def last_learner(db: Connection) -> int:
    return db.scalar(select(func.max(learners.c.id))) or 0


def _remove_unused_learners(db: Connection) -> None:
    """Those whom an import added, and of whom nothing else is known."""
    added = {each for listed in db.scalars(select(imports.c.added)) for each in listed}
    query = select(learners.c.id).where(among(learners.c.id, added), ~learners.c.on_roster)
    unused = set(db.scalars(query.where(learners.c.link_digest.is_(None))))
    for table in (works, decisions, schema.audit):
        unused -= set(
            db.scalars(select(table.c.learner_id).where(among(table.c.learner_id, added)))
        )
    db.execute(schema.aliases.delete().where(among(schema.aliases.c.learner_id, unused)))
    db.execute(learners.delete().where(among(learners.c.id, unused)))
