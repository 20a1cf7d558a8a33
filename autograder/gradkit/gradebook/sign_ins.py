"""Who is signed in. It is stored, so that a restart signs nobody out."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.people import Learner, read_learners
from gradkit.gradebook.schema import sign_ins
from gradkit.gradebook.staff import Member, read_staff
from gradkit.gradebook.tokens import digest_of, new_token

_KEPT_AFTER_ENDING = timedelta(days=7)  # so that a frame can still be told that it has ended


class SignIn(NamedTuple):
    person: Member | Learner | None  # None once it has ended
    framed_by: list[str] | None  # None if it travels in a cookie


def begin(
    book: Gradebook, person: Member | Learner, lasts: timedelta, framed_by: Sequence[str] | None
) -> str:
    """Returns its token."""
    token, now = new_token(), datetime.now(UTC)
    row = {
        "digest": digest_of(token),
        "staff_id" if isinstance(person, Member) else "learner_id": person.id,
        "ends_at": now + lasts,
        "framed_by": None if framed_by is None else list(framed_by),
    }
    with book.writing() as db:
        db.execute(sign_ins.delete().where(sign_ins.c.ends_at < now - _KEPT_AFTER_ENDING))
        db.execute(sign_ins.insert(), row)
    return token


def find(book: Gradebook, token: str) -> SignIn | None:
    """With the person's rights as they are now."""
    with book.reading() as db:
        if not (row := db.execute(select(sign_ins).filter_by(digest=digest_of(token))).first()):
            return None
        if row.ends_at <= datetime.now(UTC):
            return SignIn(None, row.framed_by)
        if row.learner_id:
            return SignIn(read_learners(db, [row.learner_id])[0], row.framed_by)
        [member] = read_staff(db, id=row.staff_id)
        return SignIn(member if member.is_active else None, row.framed_by)


def end(book: Gradebook, token: str) -> None:
    with book.writing() as db:
        theirs = sign_ins.update().filter_by(digest=digest_of(token))
        db.execute(theirs, {"ends_at": datetime.now(UTC)})
