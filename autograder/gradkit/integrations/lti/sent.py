"""What was last sent to each cell of the LMS's gradebook, and what the LMS was found to hold."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import astuple, replace
from sqlalchemy import Connection, select

from gradkit.gradebook import Gradebook
from gradkit.gradebook.schema import lms_columns, lms_scores, lms_users
from gradkit.integrations.lti.columns import Column, read_columns

_FIRST_WAIT, _LONGEST_WAIT = 15, 900  # seconds before another try
_ROUNDING = 0.005
# An empty cell is not emptied again, as staff may have excused the learner there.
_DOUBT = (
    lms_scores.update()
    .where(lms_scores.c.given.is_not(None) | lms_scores.c.held.is_not(None))
    .values(is_accepted=False, is_read=False)
)


class Score(Struct, frozen=True, gc=False):
    given: float | None = None  # None empties the cell
    out_of: float | None = None


class Sent(Struct, frozen=True, gc=False):
    """See the table `lms_scores`."""

    score: Score
    at: datetime
    is_accepted: bool = False  # otherwise the LMS may hold this, or anything that was sent before
    tries: int = 1
    fault: str = ""
    is_read: bool = False
    held: float | None = None

    @property
    def again_at(self) -> datetime:
        wait = min(_FIRST_WAIT * 2 ** min(self.tries - 1, 10), _LONGEST_WAIT)
        return self.at + timedelta(seconds=wait)

    @property
    def differs(self) -> bool:
        """Whether the LMS was found to hold something else."""
        if not self.is_read:
            return False
        if self.held is None or self.score.given is None:
            return self.held != self.score.given
        return abs(self.held - self.score.given) > _ROUNDING


class Result(Struct, rename="camel"):
    """One cell, as the LMS lists it."""

    user_id: str | int
    result_score: float | None = None
    result_maximum: float | None = None

    def on_scale(self, out_of: float | None) -> float | None:
        if self.result_score is None or not (out_of and self.result_maximum):
            return self.result_score
        return self.result_score * out_of / self.result_maximum


def read_sent(db: Connection, column: Column, **only: str | bool) -> dict[str, Sent]:
    """By user."""
    rows = db.execute(select(lms_scores).filter_by(path=column.path, **only)).all()
    return {row[1]: Sent(Score(*row[2:4]), *row[4:]) for row in rows}


def record(book: Gradebook, column: Column, user_id: str, sent: Sent) -> bool:
    """False if the user has been erased or the LMS disconnected meanwhile."""
    with book.writing() as db:
        is_known = db.scalar(select(lms_users.c.id).filter_by(id=user_id))
        if not (is_known and column.path in read_columns(db)):
            return False
        _write(db, column, {user_id: sent})
    return True


def record_results(book: Gradebook, column: Column, results: Iterable[Result]) -> None:
    """`results` are the whole column. An LMS may leave out a cell that is empty."""
    listed, changed = {str(each.user_id): each for each in results}, {}
    with book.writing() as db:
        for user_id, sent in read_sent(db, column, is_accepted=True).items():
            held = listed.get(user_id, Result(user_id)).on_scale(sent.score.out_of)
            if (found := replace(sent, is_read=True, held=held)) != sent:
                changed[user_id] = found
        if changed:
            _write(db, column, changed)


def columns_to_read(book: Gradebook, again: bool) -> list[Column]:
    """Those with an accepted mark that has not been read back, or with any to read `again`."""
    paths = select(lms_scores.c.path).where(lms_scores.c.is_accepted).distinct()
    with book.reading() as db:
        columns = read_columns(db)
        return [
            columns[at] for at in db.scalars(paths if again else paths.filter_by(is_read=False))
        ]


def assignments_sent(book: Gradebook) -> set[str]:
    with book.reading() as db:
        return set(db.scalars(select(lms_columns.c.assignment).join(lms_scores).distinct()))


def doubt_assignment(book: Gradebook, assignment: str) -> None:
    """Has its marks sent again, as after someone has typed over them in the LMS."""
    paths = select(lms_columns.c.path).filter_by(assignment=assignment)
    with book.writing() as db:
        db.execute(_DOUBT.where(lms_scores.c.path.in_(paths)))


def doubt_user(db: Connection, user_id: str) -> None:
    db.execute(_DOUBT.filter_by(user_id=user_id))


def _write(db: Connection, column: Column, by_user: dict[str, Sent]) -> None:
    values = (
        (column.path, user, *astuple(sent.score), *astuple(sent)[1:])
        for user, sent in by_user.items()
    )
    rows = [dict(zip(lms_scores.c.keys(), each, strict=True)) for each in values]
    db.execute(lms_scores.insert().prefix_with("OR REPLACE"), rows)
