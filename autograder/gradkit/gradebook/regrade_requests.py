"""A learner's question about one published result, and staff's reply."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select

from gradkit.course.assignments import assignments_of
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.decisions import TOTAL, Change, Conflict, decide_within
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.schema import learners, regrade_requests
from gradkit.support.errors import GradkitError

LONGEST_TEXT = 4000
MOST_FOR_A_RESULT = 3


class Request(NamedTuple):
    id: int
    learner_id: int
    assignment: str
    item: str  # an exercise, a written question or TOTAL
    text: str
    score: float | None  # when they asked
    asked_at: datetime
    reply: str | None  # None while it is open
    replied_by: str | None
    replied_at: datetime | None


def score_of(mark: Mark, item: str) -> float | None:
    return mark.score if item == TOTAL else mark.cell(item).score


def open_to_question(mark: Mark, asked: Sequence[Request]) -> list[str]:
    """The results that have a score, no open request, and requests to spare."""
    return [
        item
        for item in (*mark.scheme.points, TOTAL)
        if score_of(mark, item) is not None
        if len(theirs := [each for each in asked if each.item == item]) < MOST_FOR_A_RESULT
        if all(each.reply is not None for each in theirs)
    ]


def ask(book: Gradebook, mark: Mark, item: str, text: str) -> None:
    """The caller has checked that the learner may see this mark."""
    subject = {"learner_id": mark.learner.id, "assignment": mark.assignment}
    text = _checked(text, "Say what you think was marked wrongly.")
    with book.writing() as db:
        if item not in open_to_question(mark, _read(db, **subject)):
            raise GradkitError(
                "You can ask about a result once it has a score and your last request about it "
                f"has a reply, and at most {MOST_FOR_A_RESULT} times."
            )
        made = {"text": text, "score": score_of(mark, item), "asked_at": datetime.now(UTC)}
        db.execute(regrade_requests.insert(), {**subject, "item": item, **made})
        log(db, Signature(mark.learner.key), "request made", item=item, **subject)


def reply_to(
    book: Gradebook, asked: Request, text: str, changes: Sequence[Change], by: Signature
) -> None:
    """The reply and any change of mark are saved together, or neither is."""
    text = _checked(text, "Write a reply for the learner.")
    with book.writing() as db:
        for now in _read(db, id=asked.id):
            if now.reply is not None:
                raise Conflict(f"{now.replied_by} has replied already, so nothing was saved.")
        decide_within(db, book.course, changes, by._replace(why="A regrade request"))
        made = {"reply": text, "replied_by": by.who, "replied_at": datetime.now(UTC)}
        db.execute(regrade_requests.update().filter_by(id=asked.id), made)
        subject = {name: getattr(asked, name) for name in ("learner_id", "assignment", "item")}
        log(db, by, "request answered", **subject)


def find(book: Gradebook, **only: Any) -> list[Request]:
    """By any columns, the oldest first."""
    with book.reading() as db:
        return _read(db, **only)


def queue(book: Gradebook, sections: Iterable[str] | None, is_open: bool = True) -> list[Request]:
    """Those that wait, the oldest first, or else the answered ones, the latest first."""
    order = regrade_requests.c.id if is_open else regrade_requests.c.replied_at.desc()
    query = _within(book, select(regrade_requests), sections, is_open).order_by(order)
    with book.reading() as db:
        return list(map(Request._make, db.execute(query).all()))


def queue_length(book: Gradebook, sections: Iterable[str] | None) -> int:
    query = _within(book, select(func.count(regrade_requests.c.id)), sections, is_open=True)
    with book.reading() as db:
        return db.scalar(query) or 0


def _within(
    book: Gradebook, query: Select[Any], sections: Iterable[str] | None, is_open: bool
) -> Select[Any]:
    names = [each.id for each in assignments_of(book.course)]
    query = query.where(regrade_requests.c.reply.is_(None) == is_open)
    query = query.where(regrade_requests.c.assignment.in_(names))
    if sections is None:
        return query
    return query.join_from(regrade_requests, learners).where(among(learners.c.section, sections))


def _read(db: Connection, **only: Any) -> list[Request]:
    query = select(regrade_requests).filter_by(**only).order_by(regrade_requests.c.id)
    return list(map(Request._make, db.execute(query)))


def _checked(text: str, if_empty: str) -> str:
    if not (text := text.replace("\r\n", "\n").strip()):
        raise GradkitError(if_empty)
    if len(text) > LONGEST_TEXT:
        raise GradkitError(f"That is longer than {LONGEST_TEXT:,} characters.")
    return text
