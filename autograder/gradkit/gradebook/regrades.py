"""The lasting record of each regrade, and of every mark that it moved."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import func, select

from gradkit.course.assignments import assignments_of
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.marks import Mark, class_marks
from gradkit.gradebook.schema import audit, learners, regrades
from gradkit.support.errors import GradkitError

_MOVED = "regraded"  # the kind of a move in the audit trail; its item is the regrade's number


class Regrade(NamedTuple):
    id: int
    at: datetime
    who: str
    judged: int | None  # works; None until it has finished
    moved: int


class Move(NamedTuple):
    learner_id: int
    learner: str
    assignment: str
    before: str
    after: str


def begin(book: Gradebook, by: Signature, learner_id: int | None = None) -> int:
    """Note everyone's marks, or one learner's. After an interruption, the first note stands."""
    marks = _marks(book).items()
    before = {key: str(mark) for key, mark in marks if learner_id in (None, mark.learner.id)}
    with book.writing() as db:
        if last := db.execute(select(regrades).where(regrades.c.judged.is_(None))).first():
            db.execute(regrades.update().filter_by(id=last.id), {"before": before | last.before})
            return last.id
        row = {"at": datetime.now(UTC), "who": by.who, "before": before}
        return db.execute(regrades.insert(), row).lastrowid


def finish(book: Gradebook, number: int, judged: int, by: Signature) -> list[Move]:
    """A regrade that found nothing to do leaves no record."""
    marks, moved = _marks(book), False
    with book.writing() as db:
        before = db.scalar(select(regrades.c.before).filter_by(id=number)) or {}
        for key, mark in marks.items():
            if before.get(key, now := str(mark)) != now:
                about = {"learner_id": mark.learner.id, "assignment": mark.assignment}
                log(db, by, _MOVED, item=str(number), before=before[key], after=now, **about)
                moved = True
        if judged or moved:
            db.execute(regrades.update().filter_by(id=number), {"judged": judged, "before": None})
        else:
            db.execute(regrades.delete().filter_by(id=number, judged=None))
    return moves_of(book, number)


def all_regrades(book: Gradebook) -> list[Regrade]:
    """Newest first."""
    counting = select(audit.c.item, func.count()).filter_by(kind=_MOVED).group_by(audit.c.item)
    query = select(*regrades.c["id", "at", "who", "judged"]).order_by(regrades.c.id.desc())
    with book.reading() as db:
        counts = dict(db.execute(counting).all())
        return [Regrade._make([*row, counts.get(str(row.id), 0)]) for row in db.execute(query)]


def find(book: Gradebook, number: int) -> Regrade:
    if not (found := [each for each in all_regrades(book) if each.id == number]):
        raise GradkitError(f"There is no regrade {number}.")
    return found[0]


def moves_of(book: Gradebook, number: int) -> list[Move]:
    query = select(*learners.c["id", "key"], *audit.c["assignment", "before", "after"])
    query = query.join_from(audit, learners).order_by(audit.c.id)
    with book.reading() as db:
        rows = db.execute(query.where(audit.c.kind == _MOVED, audit.c.item == str(number)))
        return list(map(Move._make, rows))


def _marks(book: Gradebook) -> dict[str, Mark]:
    every = (mark for a in assignments_of(book.course) for mark in class_marks(book, a.id))
    return {f"{mark.learner.id} {mark.assignment}": mark for mark in every}
