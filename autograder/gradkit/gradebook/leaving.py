"""Learners who have left the class. Their work and marks are kept."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.people import Learner, read_learners
from gradkit.gradebook.schema import audit, learners, sign_ins
from gradkit.support.errors import GradkitError

KEPT = "Their work and marks are kept. Importing a roster that lists them brings them back."


def drop(book: Gradebook, learner: Learner, by: Signature) -> None:
    """Take them off the roster, and end their link and sign-ins."""
    theirs = learners.update().filter_by(id=learner.id, on_roster=True)
    with book.writing() as db:
        if not db.execute(theirs, {"on_roster": False, "link_digest": None}).rowcount:
            raise GradkitError(f"{learner.key} is not on the roster.")
        db.execute(sign_ins.delete().filter_by(learner_id=learner.id))
        log(db, by, "dropped", learner_id=learner.id)


def in_class(known: Iterable[Learner]) -> list[Learner]:
    """Without a roster, that is everyone."""
    known = list(known)
    return [each for each in known if each.on_roster] or known


def off_roster(book: Gradebook) -> dict[int, Learner]:
    """By id: those who have left, or whom no roster has listed. Nobody, if there never was one."""

    def read(db: Connection, *_: object) -> dict[int, Learner]:
        known = read_learners(db)
        dropped = select(audit.c.id).where(audit.c.kind.in_(["dropped", "lms dropped"]))
        has_roster = any(each.on_roster for each in known) or db.scalar(dropped.limit(1))
        return {each.id: each for each in known if has_roster and not each.on_roster}

    return book.remember("off the roster", read)


def roster_notes(book: Gradebook, by_assignment: Iterable[Sequence[Mark]]) -> list[str]:
    marked = {m.learner.id for marks in by_assignment for m in marks if m.state != "missing"}
    keys = ", ".join(each.key for each in off_roster(book).values() if each.id in marked)
    return [f"These learners have marks, but are not on the roster: {keys}."] * bool(keys)


def without_absent_leavers(marks: Sequence[Mark]) -> list[Mark]:
    """No work is expected of someone who is not in the class, so theirs is not missing."""
    expected = {each.id for each in in_class(mark.learner for mark in marks)}
    return [mark for mark in marks if mark.state != "missing" or mark.learner.id in expected]
