"""One written question's answers, in the order that they are marked, and who has which open."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.schema import claims, contents, decisions, staff
from gradkit.gradebook.staff import Member
from gradkit.source.attachments import NOT_KEPT, is_manifest

CLAIM_LASTS = timedelta(minutes=30)


class Answer(NamedTuple):
    """All who gave one answer."""

    marks: list[Mark]
    waiting: list[Mark]  # those for whom it has no mark


def answers_to(book: Gradebook, marks: Iterable[Mark], question: str) -> list[Answer]:
    """In an order that is random, but the same for every marker and at every visit.

    Answers are identical only if their attached files are too: "see my scan" says nothing.
    """
    by_text: dict[str, list[Mark]] = defaultdict(list)
    for mark in marks:
        if mark.counted and question in mark.counted.answers and mark.state != "excused":
            by_text[mark.counted.answers[question]].append(mark)
    shared = [mark.work_id or 0 for same in by_text.values() if len(same) > 1 for mark in same]
    with book.reading() as db:
        attached = _attached(db, shared)
    alike: dict[tuple[str, object], list[Mark]] = defaultdict(list)
    for text, same in by_text.items():
        for mark in same:
            files = attached.get(mark.work_id or 0)
            is_known = files is not None and mark.counted and mark.counted.readable
            alike[text, files if is_known else mark.learner.id].append(mark)

    def place(key: tuple[str, object]) -> tuple[bytes, int]:
        shuffled = hashlib.blake2b(key[0].encode(), key=book.secret, digest_size=8).digest()
        return shuffled, min(mark.learner.id for mark in alike[key])

    groups = (alike[key] for key in sorted(alike, key=place))
    return [Answer(g, [m for m in g if m.cell(question).status == "pending"]) for g in groups]


def _attached(db: Connection, work_ids: list[int]) -> dict[int, frozenset[str] | None]:
    """The digests of all that is attached to each work or beneath it. None if some was not kept."""
    listed = func.json_extract(contents.c.packed, "$.blobs.attachments")
    query = select(contents.c.work_id, contents.c.packed.is_(None), listed, contents.c.beneath)
    own: dict[int, frozenset[str] | None] = {}

    def read(ids: Iterable[int]) -> dict[int, list[int]]:
        rows = db.execute(query.where(among(contents.c.work_id, ids))).all()
        for work_id, is_old, text, _ in rows:
            files = json.loads(text) if text else {}
            digests = frozenset(each for name, each in files.items() if not is_manifest(name))
            own[work_id] = None if is_old or any(n.endswith(NOT_KEPT) for n in files) else digests
        return {row[0]: row[-1] for row in rows}

    beneath = read(work_ids)
    read({each for layers in beneath.values() for each in layers})
    found: dict[int, frozenset[str] | None] = {}
    for work_id, layers in beneath.items():
        known = [files for each in (work_id, *layers) if (files := own.get(each)) is not None]
        found[work_id] = known[0].union(*known[1:]) if len(known) > len(layers) else None
    return found


def claim_first(
    book: Gradebook, member: Member, assignment: str, question: str, answers: Sequence[Answer]
) -> Answer | None:
    """The first that waits and that nobody else has open. They let go of the one before."""
    subject, now = {"assignment": assignment, "question": question}, datetime.now(UTC)
    with book.writing() as db:
        is_free = (claims.c.staff_id == member.id) | (claims.c.ends_at <= now)
        db.execute(claims.delete().filter_by(**subject).where(is_free))
        taken = set(db.scalars(select(claims.c.learner_id).filter_by(**subject)))
        for answer in answers:
            ids = [mark.learner.id for mark in answer.waiting]
            if ids and taken.isdisjoint(ids) and _is_current(db, answer.waiting[0], question):
                theirs = {**subject, "staff_id": member.id, "ends_at": now + CLAIM_LASTS}
                db.execute(claims.insert(), [{**theirs, "learner_id": each} for each in ids])
                return answer
    return None


def _is_current(db: Connection, mark: Mark, question: str) -> bool:
    """Another marker may have finished it, and moved on, since the class was read."""
    subject = {"assignment": mark.assignment, "kind": "score", "item": question}
    query = select(decisions.c.version).filter_by(learner_id=mark.learner.id, **subject)
    return (db.scalar(query) or 0) == mark.decision("score", question).version


def holders(book: Gradebook, assignment: str, question: str) -> dict[int, str]:
    """By learner: the name of the marker who has their answer open."""
    query = select(claims.c.learner_id, staff.c.name).join_from(claims, staff)
    query = query.where(claims.c.assignment == assignment, claims.c.question == question)
    with book.reading() as db:
        return dict(db.execute(query.where(claims.c.ends_at > datetime.now(UTC))).all())
