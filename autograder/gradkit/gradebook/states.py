"""Puts a learner's attempts in order, and notes which earlier works each one is combined with.

A work's *state* is its own files laid over those of the earlier works, which lie *beneath* it. Its
results, notes and written answers are those of that state. When the works beneath it change, the
results move to the table `shelved`, so that undoing the change restores them without judging.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from gradkit.gradebook.book import among, read_fact, set_fact
from gradkit.gradebook.outcomes import Outcome, read_outcomes
from gradkit.gradebook.parcels import Blobs, read_blobs
from gradkit.gradebook.results import enqueue, queued_for
from gradkit.gradebook.schema import (
    OLDER_WORKS,
    answers,
    attempts,
    contents,
    decisions,
    results,
    shelved,
    works,
)
from gradkit.gradebook.work import Role

_ATTEMPTS = (
    select(attempts, *works.c["learner_id", "submitted_at", "sequence"], contents.c.beneath)
    .select_from(attempts.join(works).join(contents))
    .order_by(attempts.c.work_id)
)
_MOVE = attempts.update().where(
    attempts.c.assignment == bindparam("of"), attempts.c.work_id == bindparam("work")
)
_Said = dict[tuple[str, int], Any]  # staff's decisions, by kind and work id


def lay(db: Connection, assignment: str, learner_ids: Collection[int]) -> None:
    """Call it after anything that adds, removes or reorders these learners' attempts."""
    theirs: dict[int, list[Row[Any]]] = defaultdict(list)
    query = _ATTEMPTS.where(attempts.c.assignment == assignment)
    for row in db.execute(query.where(among(works.c.learner_id, learner_ids))):
        theirs[row.learner_id].append(row)
    said, moves = _said(db, assignment, learner_ids), []
    older = set(read_fact(db, OLDER_WORKS) or ())
    for rows in theirs.values():
        rows.sort(key=lambda row: -row.work_id if row.work_id in older else 0)
        beneath: list[int] = []
        if_confirmed: list[int] = []  # consent to an upload covers the earlier ones that wait
        for position, row in enumerate(_in_order(rows, said)):
            if row.position != position:
                moves.append({"of": assignment, "work": row.work_id, "position": position})
            if said.get(("withdrawn", row.work_id)):
                continue
            wanted = if_confirmed if row.role == Role.UNCONFIRMED else beneath
            if row.laid and row.role in (Role.SENT, Role.UNCONFIRMED) and row.beneath != wanted:
                _rebuild(db, row.work_id, row.beneath, wanted)
            if row.role == Role.SENT:
                beneath = [*beneath, row.work_id]
            if row.role in (Role.SENT, Role.UNCONFIRMED):
                if_confirmed = [*if_confirmed, row.work_id]
    if moves:
        db.execute(_MOVE, moves)


def set_older(db: Connection, among_these: Collection[int], older: Collection[int]) -> set[int]:
    """An older work goes beneath those stored before it. Returns the works to `lay` again."""
    before = set(read_fact(db, OLDER_WORKS) or ())
    if changed := before.intersection(among_these).symmetric_difference(older):
        set_fact(db, OLDER_WORKS, sorted(before ^ changed))
    return changed


def lay_learner(db: Connection, learner_id: int) -> None:
    begun = select(attempts.c.assignment).join(works).where(works.c.learner_id == learner_id)
    for assignment in db.scalars(begun.distinct()).all():
        lay(db, assignment, [learner_id])


def lay_stored_attempts(db: Connection, assignments: Collection[str], learner: int | None) -> None:
    """An earlier gradkit graded each attempt alone. A regrade calls this to combine them."""
    query = _ATTEMPTS.where(~attempts.c.laid, among(attempts.c.assignment, assignments))
    rows = db.execute(query.where(works.c.learner_id == learner) if learner else query).all()
    for row in rows:
        db.execute(_MOVE, {"of": row.assignment, "work": row.work_id, "laid": True})
        write_answers(db, row.work_id, [])
    for assignment in {row.assignment for row in rows}:
        lay(db, assignment, {row.learner_id for row in rows if row.assignment == assignment})


def clear_shelf(db: Connection) -> None:
    """After a regrade, results from earlier checks must not come back."""
    db.execute(shelved.delete())


def _said(db: Connection, assignment: str, learner_ids: Collection[int]) -> _Said:
    query = select(*decisions.c["kind", "item", "value"]).where(
        decisions.c.assignment == assignment,
        among(decisions.c.learner_id, learner_ids),
        decisions.c.kind.in_(["withdrawn", "lateness"]),
    )
    return {(kind, int(item)): value for kind, item, value in db.execute(query) if item.isdigit()}


def _in_order(rows: list[Row[Any]], said: _Said) -> list[Row[Any]]:
    """In order of arrival, but those with a file number or a time are sorted among themselves."""

    def moment(row: Row[Any]) -> datetime | None:
        settled = said.get(("lateness", row.work_id))
        return datetime.fromisoformat(settled) if isinstance(settled, str) else row.submitted_at

    if not any(row.laid for row in rows):  # as the gradkit that stored them had it
        is_timed = all(row.submitted_at for row in rows)
        return sorted(rows, key=lambda row: row.submitted_at) if is_timed else rows
    return _sorted_in_place(_sorted_in_place(rows, lambda row: row.sequence), moment)


def _sorted_in_place(rows: list[Row[Any]], key: Callable[[Row[Any]], Any]) -> list[Row[Any]]:
    known = iter(sorted(filter(key, rows), key=key))
    return [next(known) if key(row) else row for row in rows]


def _rebuild(db: Connection, work_id: int, old: Sequence[int], new: Sequence[int]) -> None:
    own = contents.c.work_id == work_id
    row = db.execute(select(*contents.c["notes", "intake_notes", "public_result"]).where(own)).one()
    judged = dict(read_outcomes(db, Outcome, [work_id])).get(work_id, {})
    wanted = {*judged, *queued_for(db, [work_id]).get(work_id, ())}
    outcomes = db.scalar(select(results.c.outcomes).filter_by(work_id=work_id))
    if outcomes:
        kept = {"outcomes": outcomes, "notes": row.notes, "public_result": row.public_result}
        key = {"work_id": work_id, "beneath": json.dumps(old)}
        db.execute(shelved.insert().prefix_with("OR REPLACE"), key | kept)
        db.execute(results.delete().filter_by(work_id=work_id))
    found = db.execute(select(shelved).filter_by(work_id=work_id, beneath=json.dumps(new))).first()
    fresh = {"beneath": list(new), "notes": row.intake_notes, "public_result": None}
    if found:
        db.execute(results.insert(), {"work_id": work_id, "outcomes": found.outcomes})
        fresh |= {"notes": found.notes, "public_result": found.public_result}
        wanted -= dict(read_outcomes(db, Outcome, [work_id]))[work_id].keys()
    db.execute(contents.update().where(own), fresh)
    write_answers(db, work_id, new)
    enqueue(db, {work_id: sorted(wanted)})


def write_answers(db: Connection, work_id: int, beneath: Sequence[int]) -> None:
    """The newest text of each written answer."""
    layers, store = [*beneath, work_id], Blobs()
    query = select(*contents.c["work_id", "own_answers", "leads"])
    rows = {r.work_id: r for r in db.execute(query.where(among(contents.c.work_id, layers)))}
    written: dict[str, str] = {}
    leads: dict[str, list[str]] = defaultdict(list)
    for row in map(rows.__getitem__, layers):
        for question, digest in row.own_answers.items():
            if question in row.leads:
                leads[question].insert(0, digest)
            else:
                written[question] = digest
                leads.pop(question, None)
    for question, newest_first in leads.items():  # "see my scan" must not hide an earlier text
        digests = dict.fromkeys(filter(None, [*newest_first, written.get(question)]))
        texts = map(read_blobs(db, digests).__getitem__, digests)
        written[question] = store.add(b"\n\n[Sent earlier:]\n".join(texts))
    store.save(db)
    db.execute(answers.delete().filter_by(work_id=work_id))
    if new := [{"work_id": work_id, "question": q, "digest": d} for q, d in written.items()]:
        db.execute(answers.insert(), new)
