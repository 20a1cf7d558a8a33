"""What each cell of the LMS's gradebook should hold, beside what was last sent to it.

There is no queue to lose: whatever differs is due, however and wherever the mark was changed.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from enum import StrEnum

from msgspec import Struct
from sqlalchemy import Connection, select

from gradkit.course.assignments import assignments_of
from gradkit.gradebook import Gradebook
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import class_marks, read_marks
from gradkit.gradebook.publishing import Publication, publication_of
from gradkit.gradebook.scaling import scaled
from gradkit.gradebook.schema import lms_users
from gradkit.integrations.lti.columns import Column, read_columns
from gradkit.integrations.lti.sent import Score, Sent, read_sent

_EMPTY = Score()


class State(StrEnum):
    FAILED = "will be tried again"
    DIFFERS = "differs in the LMS"
    DUE = "to be sent"
    UNTIED = "not tied to an LMS user"
    TWO_USERS = "tied to two LMS users"
    NO_COLUMN = "no column in the LMS"
    WAITS = "not final"
    HELD_BACK = "held back while they can hand in"
    EXCUSED = "excuse them in the LMS"
    DROPPED = "dropped"
    MISSING = "nothing handed in"
    HIDDEN = "not published"
    ACCEPTED = "accepted"
    CONFIRMED = "accepted and read back"


_NOT_GRADED = {"missing": State.MISSING, "excused": State.EXCUSED}


class Cell(Struct, gc=False):
    mark: Mark | None  # None for a user who has been untied
    state: State
    column: Column | None = None
    user_id: str = ""
    score: Score = _EMPTY
    sent: Sent | None = None

    @property
    def is_due(self) -> bool:
        return self.state in (State.DUE, State.FAILED)

    @property
    def failure(self) -> Sent | None:
        """The last try, if it failed to send this same score."""
        return self.sent if self.state == State.FAILED else None


_Ties = dict[int | None, list[str]]  # each learner's users: none once they have left


def cells_of(book: Gradebook, assignment: str) -> list[Cell]:
    return cells_by_assignment(book, [assignment])[assignment]


def cells_by_assignment(book: Gradebook, names: Collection[str]) -> dict[str, list[Cell]]:
    sent: dict[str, dict[Column, dict[str, Sent]]] = {name: {} for name in names}
    with book.reading() as db:
        ties = _read_ties(db)
        for column in read_columns(db).values():
            if column.assignment in sent:
                sent[column.assignment][column] = read_sent(db, column)
    return {
        name: list(_cells(class_marks(book, name), publication_of(book, name), ties, sent[name]))
        for name in names
    }


def due_cells(book: Gradebook) -> list[Cell]:
    """Those that have failed least come first, so that one refusal holds up nobody else."""
    with book.reading() as db:
        linked = {column.assignment for column in read_columns(db).values()}
    names = [each.id for each in assignments_of(book.course) if each.id in linked]
    due = [c for cells in cells_by_assignment(book, names).values() for c in cells if c.is_due]
    return sorted(due, key=lambda cell: cell.failure.tries if cell.failure else 0)


def afresh(book: Gradebook, column: Column, user_id: str) -> Cell | None:
    """The cell as it is now, if it is still due. A class takes minutes to send."""
    with book.reading() as db:
        if read_columns(db).get(column.path) != column:
            return None
        learner_id = db.scalar(select(lms_users.c.learner_id).filter_by(id=user_id))
        ties = _read_ties(db, learner_id=learner_id)
        marks = read_marks(db, book.course, column.assignment, [learner_id] if learner_id else [])
        sent = {column: read_sent(db, column, user_id=user_id)}
    cells = _cells(marks, publication_of(book, column.assignment, learner_id), ties, sent)
    return next((cell for cell in cells if cell.user_id == user_id and cell.is_due), None)


def tally(cells: list[Cell]) -> dict[State, int]:
    counts = Counter(cell.state for cell in cells)
    return {state: counts[state] for state in State if counts[state]}


def _read_ties(db: Connection, **only: int | None) -> _Ties:
    query = select(*lms_users.c["id", "learner_id", "is_learner"]).filter_by(**only)
    ties: _Ties = {}
    for user_id, learner_id, is_learner in db.execute(query).all():
        ties.setdefault(learner_id, []).extend([user_id] if is_learner else [])
    return ties


def _cells(
    marks: list[Mark],
    publication: Publication,
    ties: _Ties,
    sent: dict[Column, dict[str, Sent]],
) -> Iterator[Cell]:
    for mark in marks:
        if not (theirs := ties.get(mark.learner.id)):
            yield Cell(mark, State.UNTIED if theirs is None else State.DROPPED)
            continue
        withheld = State.TWO_USERS if len(theirs) > 1 else _why_withheld(mark, publication)
        if not sent:
            yield Cell(mark, withheld or State.NO_COLUMN)
        for column, last in sent.items():
            # Canvas scales to a column's points, so one with none must be sent a mark out of 0.
            points = mark.max_score if column.points is None else column.points
            score = _EMPTY if withheld else Score(scaled(mark, points), points)
            for user_id in theirs:
                state = _state(withheld, score, last.get(user_id))
                yield Cell(mark, state, column, user_id, score, last.get(user_id))
    for column, last in sent.items():
        for user_id in ties.get(None, ()):
            state = _state(State.UNTIED, _EMPTY, last.get(user_id))
            if state != State.UNTIED:
                yield Cell(None, state, column, user_id, _EMPTY, last[user_id])


def _why_withheld(mark: Mark, publication: Publication) -> State | None:
    if not publication.is_published:
        return State.HIDDEN
    if mark.state != "graded":
        return _NOT_GRADED.get(mark.state, State.WAITS)
    return State.HELD_BACK if publication.hold_on(mark) else None


def _state(withheld: State | None, score: Score, sent: Sent | None) -> State:
    if not sent:
        return withheld or State.DUE
    if score != sent.score:
        return State.DUE
    if not sent.is_accepted:
        return State.FAILED if sent.fault else State.DUE
    if sent.differs:
        return State.DIFFERS
    return withheld or (State.CONFIRMED if sent.is_read else State.ACCEPTED)
