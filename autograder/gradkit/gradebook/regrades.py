"""The lasting record of each regrade, and of every mark that it moved."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from gradkit.course import Course
from gradkit.course.assignments import assignments_of
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import class_marks, with_outcomes
from gradkit.gradebook.outcomes import Outcome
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
    before = {key: _note(mark) for key, mark in marks if learner_id in (None, mark.learner.id)}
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
        noted = db.scalar(select(regrades.c.before).filter_by(id=number)) or {}
        began = select(regrades.c.at).filter_by(id=number).scalar_subquery()
        decided = set(db.scalars(select(audit.c.learner_id).where(audit.c.at >= began)))
        for key, mark in marks.items():
            if key not in noted:
                continue
            before = _without_regrade(db, book.course, mark, noted[key], mark.learner.id in decided)
            if before != str(mark):
                about = {"learner_id": mark.learner.id, "assignment": mark.assignment}
                log(db, by, _MOVED, item=str(number), before=before, after=str(mark), **about)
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


def _note(mark: Mark) -> dict[str, Any]:
    scores = {
        str(each.work.id): {name: (of.status, of.score) for name, of in each.outcomes.items()}
        for each in mark.attempts
    }
    return {"mark": str(mark), "scores": scores}


def _without_regrade(
    db: Connection, course: Course, mark: Mark, note: dict[str, Any] | str, is_decided: bool
) -> str:
    """The mark as it would be now. Staff's decisions and new work meanwhile are not its doing."""
    if isinstance(note, str):  # an earlier gradkit noted no more, and was interrupted
        return note
    if not is_decided and list(note["scores"]) == [str(each.work.id) for each in mark.attempts]:
        return note["mark"]
    worth = mark.scheme.exercises
    earlier = {
        int(work_id): {
            name: Outcome(status, score, worth[name], (), "", None)
            for name, (status, score) in scores.items()
            if name in worth
        }
        for work_id, scores in note["scores"].items()
    }
    return str(with_outcomes(db, course, mark, earlier))


def _marks(book: Gradebook) -> dict[str, Mark]:
    every = (mark for a in assignments_of(book.course) for mark in class_marks(book, a.id))
    return {f"{mark.learner.id} {mark.assignment}": mark for mark in every}
