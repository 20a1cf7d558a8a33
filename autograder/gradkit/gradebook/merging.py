"""Gives one learner all that is recorded about another."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Row, func, select

from gradkit.gradebook import kept_work, schema
from gradkit.gradebook.book import set_fact, touch
from gradkit.gradebook.schema import decisions, facts, sightings
from gradkit.support.errors import GradkitError

_MOVED = (
    schema.aliases,
    schema.works,
    schema.audit,
    schema.sign_ins,
    schema.regrade_requests,
    schema.trial_runs,
    schema.lms_users,
)


class Disagreement(GradkitError):
    """The two have different decisions about the same thing, which the message names."""


def move_records(db: Connection, duplicate: int, kept: int) -> None:
    _join_decisions(db, duplicate, kept)
    for table in _MOVED:
        db.execute(table.update().filter_by(learner_id=duplicate), {"learner_id": kept})
    kept_work.merge(db, duplicate, kept)
    _join_sightings(db, duplicate, kept)
    # An export warns of a grade that it sent and that has been taken back since.
    for name, sent in db.execute(select(facts).where(facts.c.name.startswith("sent to "))).all():
        if duplicate in (grades := dict(sent)):
            grades.setdefault(kept, grades.pop(duplicate))
            set_fact(db, name, list(grades.items()))


def _join_sightings(db: Connection, duplicate: int, kept: int) -> None:
    first = select(sightings.c.assignment, func.min(sightings.c.at)).group_by("assignment")
    for name, at in db.execute(first.where(sightings.c.learner_id.in_([duplicate, kept]))).all():
        row = {"assignment": name, "learner_id": kept, "at": at}
        db.execute(sightings.insert().prefix_with("OR REPLACE"), row)
        touch(db, name, select(schema.learners.c.id).filter_by(id=kept))


def _join_decisions(db: Connection, duplicate: int, kept: int) -> None:
    """One that was taken back stays too, as it may hold the marks of an answer's other texts."""
    theirs, alike = decisions.c.learner_id.in_([duplicate, kept]), defaultdict(list)
    for row in db.execute(select(decisions).where(theirs)):
        alike[row.kind, row.assignment, row.item].append(row)
    written = set(db.scalars(select(schema.answers.c.question).distinct())) if alike else set()
    joined = [_joined(rows, written) | {"learner_id": kept} for rows in alike.values()]
    if joined:
        db.execute(decisions.delete().where(theirs))
        db.execute(decisions.insert(), joined)


def _joined(rows: list[Row[Any]], written: set[str]) -> dict[str, Any]:
    """The newer of those that stand speaks for both. The audit trail has the other's reason."""
    main = max(rows, key=lambda row: (row.value is not None, row.at))
    subject = " ".join(filter(None, [main.kind, main.assignment, main.item]))
    # A new version, so that a form which was opened on either is refused.
    joined = main._asdict() | {"version": sum(row.version for row in rows)}
    if main.kind != "score" or main.item not in written:
        if any(row.value not in (None, main.value) for row in rows):
            raise Disagreement(subject)
        return joined
    marks: dict[str, float] = {}
    makeups: dict[str, Any] = {}
    for row in rows:
        given = {**(row.earlier or {}), row.basis: row.value}
        for found, own in ((marks, given), (makeups, row.rubric or {})):
            for text, value in own.items():
                if value is not None and found.setdefault(text, value) != value:
                    raise Disagreement(subject)
    value = marks.pop(main.basis, None)
    return joined | {"value": value, "earlier": marks or None, "rubric": makeups or None}
