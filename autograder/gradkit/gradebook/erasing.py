"""Removes a learner from the gradebook's file, and their name from what was written of others."""

import re
import shutil
from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    LargeBinary,
    Table,
    cast,
    literal_column,
    select,
)

from gradkit.gradebook import class_lists, imports, schema
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook, among, read_fact, set_fact, touch
from gradkit.gradebook.identity import LMS_NUMBERS, Alias, Directory
from gradkit.gradebook.people import Learner, NoSuchLearner
from gradkit.gradebook.schema import audit, blobs, decisions, facts, learners, works
from gradkit.support import layout
from gradkit.support.advice import Advice
from gradkit.support.errors import GradkitError

ELSEWHERE = "Backups, exports and downloads that you keep elsewhere still hold their data."
_ERASED = "[erased]"
_DIGEST = re.compile(rb"(?<![0-9a-f])[0-9a-f]{32}")
_TEXT_KINDS = ("comment", "group comment", "import settled", "import undone")
_SHORTEST_WORD, _SHORTEST_NUMBER = 3, 5  # anything shorter means something else in most sentences
_ROW = literal_column("rowid", Integer)


def erase(book: Gradebook, learner: Learner, by: Signature) -> None:
    """A team's hand-in stays with its other members, who each have a record of their own."""
    with book.writing() as db:
        directory = Directory(db)
        if learner.id not in directory.key_of:
            raise NoSuchLearner("That learner has been erased or merged already.")
        own = directory.aliases_of[learner.id]
        merged = select(audit.c.before).filter_by(kind="merged", learner_id=learner.id)
        names = {learner.key, learner.name, learner.email, *db.scalars(merged)}
        names = (names | _both_orders(learner.name) | {value for _, value in own}) - {""}
        work_ids = set(db.scalars(select(works.c.id).filter_by(learner_id=learner.id)))
        _delete_downloads(db, work_ids, names)
        imports.remove_works(db, work_ids)
        for table in reversed(schema.metadata.sorted_tables):
            if "learner_id" in table.c and table is not schema.touches:
                db.execute(table.delete().filter_by(learner_id=learner.id))
        db.execute(learners.delete().filter_by(id=learner.id))
        _forget_facts(db, learner.id, own)
        log(db, by, "erased")
        _blank_out(db, _pattern_for(names - _others_names(db)))
        _delete_unused_blobs(db)
        set_fact(db, schema.ERASURES, (read_fact(db, schema.ERASURES) or 0) + 1)
        touch(db, schema.EVERY_ASSIGNMENT)
    repairs = (book.course.state / layout.REPAIRS / f"attempt-{each}" for each in work_ids)
    for folder in (book.course.state / layout.COMPARISONS, *repairs):
        if folder.exists():
            shutil.rmtree(folder)
    book.purge_deleted()


def _delete_downloads(db: Connection, work_ids: Collection[int], names: set[str]) -> None:
    """A stored download holds their files, and filing it again would bring them back."""
    known, pattern = {name.casefold() for name in names}, _pattern_for(names)
    for each in imports.read_imports(db):
        hand_ins = [packed.about for packed in imports.download_of(db, each.id).hand_ins]
        said = {word.casefold() for h in hand_ins for word in (h.learner, h.name, h.source_id)}
        texts = [str(each.words), *(question.text for question in each.questions)]
        texts += (" ".join([h.source_name, *h.senders, *h.rival_names]) for h in hand_ins)
        if sheet := imports.answers_of(db, each.id).worksheet:
            texts += (sheet[1].decode(code, "replace") for code in ("utf-8", "utf-16", "cp1252"))
        is_named = said & known or any(map(pattern.search, texts))
        if each.undone or is_named or imports.delivered(db, each.id).intersection(work_ids):
            if each.questions:
                fact = (
                    f"Nothing was erased: import {each.id} ({each.name}) holds their data, and "
                    "waits for an answer. Answer or undo it first."
                )
                raise GradkitError(Advice(fact, imports.LIST_THEM))
            imports.delete_download(db, each.id)


def _forget_facts(db: Connection, learner_id: int, own: Collection[Alias]) -> None:
    class_lists.leave_teams(db, [alias for alias in own if alias[0] in LMS_NUMBERS])
    for name, sent in db.execute(select(facts).where(facts.c.name.startswith("sent to "))).all():
        set_fact(db, name, [each for each in sent if each[0] != learner_id])
    regrades = schema.regrades
    for number, before in db.execute(select(*regrades.c["id", "before"])).all():
        if before:
            kept = {key: mark for key, mark in before.items() if key.split()[0] != str(learner_id)}
            db.execute(regrades.update().filter_by(id=number), {"before": kept})


def _others_names(db: Connection) -> set[str]:
    """A name that a namesake shares is theirs too."""
    rows = db.execute(select(*learners.c["key", "name", "email"]))
    return {name for row in rows for name in (*row, *_both_orders(row.name))}


def _both_orders(name: str) -> set[str]:
    """A roster may say "Quill, Ida" of someone whom everyone writes about as "Ida Quill"."""
    family, _, given = name.partition(",")
    words = [*given.split(), *family.split()]
    turned = (f"{' '.join(words[at:])}, {' '.join(words[:at])}" for at in range(1, len(words)))
    return {" ".join(words), *turned}


def _pattern_for(names: Collection[str]) -> re.Pattern[str]:
    """A plain word matches only as it is spelt, since an id like `will` is also just a word."""
    choices = [
        re.escape(name)
        if name.isalpha()
        else "(?i:{})".format(r"\s+".join(map(re.escape, name.split())))
        for name in sorted(names, key=len, reverse=True)
        if len(name) >= (_SHORTEST_NUMBER if name.isdigit() else _SHORTEST_WORD)
    ]
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(choices) or '(?!)'})(?![^\W_])")


def _blank_out(db: Connection, pattern: re.Pattern[str]) -> None:
    def blanked(value: Any) -> Any:
        if isinstance(value, dict):  # group comments: the text, and who wrote it
            return {key: [blanked(text), who] for key, (text, who) in value.items()}
        return pattern.sub(_ERASED, value) if isinstance(value, str) else value

    def rewrite(table: Table, name: str, *only: ColumnElement[bool]) -> None:
        for row, value in db.execute(select(_ROW, table.c[name]).where(*only)).all():
            if (new := blanked(value)) != value:
                db.execute(table.update().where(_ROW.is_(row)), {name: new})

    rewrite(audit, "why")
    rewrite(audit, "before", audit.c.kind.in_(_TEXT_KINDS))
    rewrite(audit, "after", audit.c.kind.in_(_TEXT_KINDS))
    rewrite(decisions, "why")
    rewrite(decisions, "value", decisions.c.kind == "comment")
    rewrite(schema.regrade_requests, "text")
    rewrite(schema.regrade_requests, "reply")
    rewrite(schema.imports, "name")
    rewrite(facts, "value", facts.c.name.startswith(schema.GROUP_COMMENTS.format("")))


def _delete_unused_blobs(db: Connection) -> None:
    """A blob stays if any record at all has its digest, so no kind of reference is overlooked."""
    unused = {digest.encode() for digest in db.scalars(select(blobs.c.digest))}
    for table in schema.metadata.sorted_tables:
        if table is not blobs:
            for row in db.execute(select(*(cast(each, LargeBinary) for each in table.c))):
                unused.difference_update(_DIGEST.findall(b" ".join(filter(None, row))))
    db.execute(blobs.delete().where(among(blobs.c.digest, map(bytes.decode, unused))))
