"""What each cell of the LMS's gradebook should hold, beside what was last sent to it.

There is no queue to lose: whatever differs is due, however and wherever the mark was changed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import select

from gradkit.course.assignments import assignments_of
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import is_published
from gradkit.gradebook.marks import Mark, class_marks, read_marks
from gradkit.gradebook.scaling import scaled
from gradkit.gradebook.schema import lms_columns, lms_scores, lms_users
from gradkit.grading.uploads import is_finishing
from gradkit.integrations.lti.columns import Column, read_columns

_FIRST_WAIT, _LONGEST_WAIT = 15, 900  # seconds before another try


class State(StrEnum):
    FAILED = "will be tried again"
    DUE = "to be sent"
    UNTIED = "not tied to an LMS user"
    TWO_USERS = "tied to two LMS users"
    NO_COLUMN = "no column in the LMS"
    WAITS = "not final"
    EXCUSED = "excuse them in the LMS"
    DROPPED = "dropped"
    MISSING = "nothing handed in"
    HIDDEN = "not published"
    ACCEPTED = "accepted"


class Score(NamedTuple):
    given: float | None = None  # None empties the cell
    out_of: float | None = None


class Sent(NamedTuple):
    score: Score
    at: datetime
    is_accepted: bool  # otherwise the LMS may hold this, or anything that was sent before
    tries: int
    fault: str

    @property
    def again_at(self) -> datetime:
        wait = min(_FIRST_WAIT * 2 ** min(self.tries - 1, 10), _LONGEST_WAIT)
        return self.at + timedelta(seconds=wait)


class Cell(NamedTuple):
    mark: Mark | None  # None for a user who has been untied
    state: State
    column: Column | None = None
    user_id: str = ""
    score: Score = Score()
    sent: Sent | None = None

    @property
    def is_due(self) -> bool:
        return self.state in (State.DUE, State.FAILED)


class _Tie(NamedTuple):
    user_id: str
    learner_id: int | None
    is_learner: bool


_TIES = select(*lms_users.c["id", "learner_id", "is_learner"])


def cells_of(book: Gradebook, assignment: str) -> list[Cell]:
    with book.reading() as db:
        columns = [each for each in read_columns(db).values() if each.assignment == assignment]
        ties = list(map(_Tie._make, db.execute(_TIES).all()))
        rows = db.execute(select(lms_scores).where(lms_scores.c.path.in_(c.path for c in columns)))
        sent = {(row[0], row[1]): Sent(Score(*row[2:4]), *row[4:]) for row in rows.all()}
    return list(_cells(book, class_marks(book, assignment), assignment, columns, ties, sent))


def due_cells(book: Gradebook) -> list[Cell]:
    """Those that have failed least come first, so that one refusal holds up nobody else."""
    with book.reading() as db:
        linked = {column.assignment for column in read_columns(db).values()}
    names = [each.id for each in assignments_of(book.course) if each.id in linked]
    due = [cell for name in names for cell in cells_of(book, name) if cell.is_due]
    return sorted(
        due, key=lambda cell: cell.sent.tries if cell.state == State.FAILED and cell.sent else 0
    )


def afresh(book: Gradebook, column: Column, user_id: str) -> Cell | None:
    """The cell as it is now, if it is still due. A class takes minutes to send."""
    with book.reading() as db:
        user = db.execute(_TIES.filter_by(id=user_id)).first()
        if not user or read_columns(db).get(column.path) != column:
            return None
        rows = (
            db.execute(_TIES.filter_by(learner_id=user.learner_id)) if user.learner_id else [user]
        )
        ties = list(map(_Tie._make, rows))
        marks = read_marks(db, book.course, column.assignment, [user.learner_id or 0])
        row = db.execute(select(lms_scores).filter_by(path=column.path, user_id=user_id)).first()
        sent = {(column.path, user_id): Sent(Score(*row[2:4]), *row[4:])} if row else {}
    cells = _cells(book, marks, column.assignment, [column], ties, sent)
    return next((cell for cell in cells if cell.user_id == user_id and cell.is_due), None)


def record(book: Gradebook, column: Column, user_id: str, sent: Sent) -> bool:
    """False if the user has been erased or the LMS disconnected meanwhile."""
    row = dict(
        zip(lms_scores.c.keys(), (column.path, user_id, *sent.score, *sent[1:]), strict=True)
    )
    with book.writing() as db:
        if not (
            db.execute(_TIES.filter_by(id=user_id)).first() and column.path in read_columns(db)
        ):
            return False
        db.execute(lms_scores.insert().prefix_with("OR REPLACE"), row)
    return True


def doubt_all(book: Gradebook, assignment: str) -> None:
    """Has its marks sent again, as after someone has typed over them in the LMS."""
    paths = select(lms_columns.c.path).filter_by(assignment=assignment)
    theirs = lms_scores.update().where(
        lms_scores.c.path.in_(paths), lms_scores.c.given.is_not(None)
    )
    with book.writing() as db:
        db.execute(theirs, {"is_accepted": False})


def unconfirmed_assignments(book: Gradebook) -> set[str]:
    query = select(lms_columns.c.assignment).join(lms_scores).where(~lms_scores.c.is_accepted)
    with book.reading() as db:
        return set(db.scalars(query.distinct()))


def tally(cells: list[Cell]) -> dict[State, int]:
    counts = Counter(cell.state for cell in cells)
    return {state: counts[state] for state in State if counts[state]}


def _cells(
    book: Gradebook,
    marks: list[Mark],
    assignment: str,
    columns: list[Column],
    ties: list[_Tie],
    sent: dict[tuple[str, str], Sent],
) -> Iterator[Cell]:
    is_shown, tied = is_published(book, assignment), {tie.learner_id for tie in ties}
    users: dict[int | None, list[str]] = defaultdict(list)
    for tie in ties:
        if tie.is_learner:
            users[tie.learner_id].append(tie.user_id)
    for mark in marks:
        theirs = users[mark.learner.id]
        if not theirs:
            yield Cell(mark, State.DROPPED if mark.learner.id in tied else State.UNTIED)
            continue
        withheld = _why_withheld(book, mark) if is_shown else State.HIDDEN
        withheld = State.TWO_USERS if len(theirs) > 1 else withheld
        if not columns:
            yield Cell(mark, withheld or State.NO_COLUMN)
        for column in columns:
            points = column.points or mark.max_score
            score = Score() if withheld else Score(scaled(mark, points), points)
            for user_id in theirs:
                cell = Cell(mark, withheld or State.ACCEPTED, column, user_id, score)
                yield _compared(cell, sent.get((column.path, user_id)))
    for column in columns:
        for user_id in users[None]:
            cell = Cell(None, State.UNTIED, column, user_id)
            if (cell := _compared(cell, sent.get((column.path, user_id)))).is_due:
                yield cell


def _why_withheld(book: Gradebook, mark: Mark) -> State | None:
    if mark.state == "graded":
        return State.WAITS if is_finishing(book, mark) else None
    return {"missing": State.MISSING, "excused": State.EXCUSED}.get(mark.state, State.WAITS)


def _compared(cell: Cell, sent: Sent | None) -> Cell:
    if cell.score != (sent.score if sent else Score()):
        return cell._replace(state=State.DUE, sent=sent)
    if sent and not sent.is_accepted:
        return cell._replace(state=State.FAILED if sent.fault else State.DUE, sent=sent)
    return cell._replace(sent=sent)
