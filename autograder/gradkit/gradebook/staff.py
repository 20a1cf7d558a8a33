"""The people who run the course, and which learners each may see.

No two share a name and nobody is ever deleted, so a name in the audit trail means one person.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from enum import StrEnum
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from gradkit.gradebook.audit import Signature, log, login_name
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.people import Learner
from gradkit.gradebook.schema import claims, sign_ins, staff
from gradkit.gradebook.tokens import digest_of, new_token
from gradkit.support.errors import GradkitError

LONGEST_NAME = 60
_OWNER = "owner"  # the outside id of whoever starts the dashboard


class StaffRole(StrEnum):
    INSTRUCTOR = "instructor"
    ASSISTANT = "assistant"


class Member(NamedTuple):
    id: int
    name: str
    role: StaffRole
    sections: frozenset[str] | None  # None for the whole class
    is_active: bool
    outside_id: str | None  # None for someone who was invited

    @property
    def is_owner(self) -> bool:
        return self.outside_id == _OWNER

    @property
    def is_instructor(self) -> bool:
        return self.role == StaffRole.INSTRUCTOR

    @property
    def sees_everyone(self) -> bool:
        return self.sections is None

    @property
    def rights(self) -> str:
        if self.sections is None:
            return self.role + " for all sections" * (not self.is_instructor)
        return f"{self.role} for {', '.join(sorted(self.sections)) or 'no section'}"

    def sees(self, learner: Learner) -> bool:
        return self.sections is None or learner.section in self.sections


def all_staff(book: Gradebook) -> list[Member]:
    with book.reading() as db:
        return read_staff(db)


def read_staff(db: Connection, **only: Any) -> list[Member]:
    rows = db.execute(select(*staff.c[Member._fields]).filter_by(**only).order_by(staff.c.id))
    return [
        Member(number, name, StaffRole(role), None if some is None else frozenset(some), *rest)
        for number, name, role, some, *rest in rows
    ]


def owner(book: Gradebook) -> Member:
    """Whoever starts the dashboard. They hold the gradebook's file, so they have every right."""
    with book.writing() as db:
        if found := read_staff(db, outside_id=_OWNER):
            return found[0]
        return _add(db, _free_name(db, login_name()), StaffRole.INSTRUCTOR, None, _OWNER)


def vouched_for(
    book: Gradebook,
    outside_id: str,
    name: str,
    role: StaffRole,
    sections: Iterable[str] | None = None,
) -> Member:
    """Someone whom an LMS has identified. Their role follows it.

    An assistant starts with `sections`. A change to them, or a revocation, made here stays.
    """
    with book.writing() as db:
        if not (found := read_staff(db, outside_id=outside_id)):
            member = _add(db, _free_name(db, name), role, sections, outside_id)
            log(db, Signature(member.name), "staff joined", item=member.name, after=member.rights)
            return member
        if found[0].role == role:
            return found[0]
        return _set_rights(db, found[0], role, sections, Signature(found[0].name, "Set by the LMS"))


def invite(
    book: Gradebook, name: str, role: StaffRole, sections: Iterable[str] | None, by: Signature
) -> tuple[Member, str]:
    """The new member, and the token of their invitation."""
    with book.writing() as db:
        member = _add(db, _checked_name(db, name), role, sections, None)
        return member, _new_invitation(db, member, by)


def invite_again(book: Gradebook, member: Member, by: Signature) -> str:
    """Their last invitation and its sign-ins stop working."""
    if member.outside_id:
        raise GradkitError(f"{member.name} signs in without an invitation.")
    with book.writing() as db:
        return _new_invitation(db, member, by)


def invited_with(book: Gradebook, token: str) -> Member | None:
    with book.reading() as db:
        return next(iter(read_staff(db, invitation_digest=digest_of(token))), None)


def revoke(book: Gradebook, member: Member, by: Signature) -> None:
    """Ends all of their sign-ins. Only the owner can sign in again without being let in."""
    with book.writing() as db:
        _update(db, member, is_active=member.is_owner, invitation_digest=None)
        _end_sign_ins(db, member)
        db.execute(claims.delete().filter_by(staff_id=member.id))
        log(db, by, "staff revoked", item=member.name)


def sign_out_everywhere(db: Connection, outside_id: str) -> None:
    """Their next sign-in then shows what the LMS now allows them."""
    for member in read_staff(db, outside_id=outside_id):
        _end_sign_ins(db, member)


def readmit(book: Gradebook, member: Member, by: Signature) -> None:
    """Let an LMS sign them in again."""
    with book.writing() as db:
        _update(db, member, is_active=True)
        log(db, by, "staff joined", item=member.name, after=member.rights)


def set_rights(
    book: Gradebook, member: Member, role: StaffRole, sections: Iterable[str] | None, by: Signature
) -> None:
    if member.is_owner:
        raise GradkitError("Whoever starts the dashboard is always an instructor.")
    if member.outside_id and role != member.role:
        raise GradkitError(f"The role of {member.name} comes from your LMS. Change it there.")
    with book.writing() as db:
        _set_rights(db, member, role, sections, by)


def rename(book: Gradebook, member: Member, name: str, by: Signature) -> None:
    with book.writing() as db:
        if (name := _checked_name(db, name, member)) != member.name:
            _update(db, member, name=name)
            log(db, by, "staff renamed", before=member.name, after=name)


def _add(
    db: Connection, name: str, role: StaffRole, sections: Iterable[str] | None, outside: str | None
) -> Member:
    row = {"name": name, "is_active": True, "outside_id": outside, **_rights(role, sections)}
    db.execute(staff.insert(), row)
    return read_staff(db, name=name)[0]


def _rights(role: StaffRole, sections: Iterable[str] | None) -> dict[str, Any]:
    if role == StaffRole.INSTRUCTOR and sections is not None:
        raise GradkitError("An instructor has all sections. Only an assistant can have fewer.")
    return {"role": role, "sections": None if sections is None else sorted(set(sections))}


def _set_rights(
    db: Connection, member: Member, role: StaffRole, sections: Iterable[str] | None, by: Signature
) -> Member:
    _update(db, member, **_rights(role, sections))
    [changed] = read_staff(db, id=member.id)
    if changed.rights != member.rights:
        log(db, by, "staff rights", item=member.name, before=member.rights, after=changed.rights)
    return changed


def _new_invitation(db: Connection, member: Member, by: Signature) -> str:
    token = new_token()
    _update(db, member, is_active=True, invitation_digest=digest_of(token))
    _end_sign_ins(db, member)
    log(db, by, "staff invited", item=member.name, after=member.rights)
    return token


def _update(db: Connection, member: Member, **values: Any) -> None:
    db.execute(staff.update().filter_by(id=member.id), values)


def _end_sign_ins(db: Connection, member: Member) -> None:
    theirs = sign_ins.update().filter_by(staff_id=member.id)
    db.execute(theirs, {"ends_at": datetime.fromtimestamp(0, UTC)})


def _names_taken(db: Connection, but: Member | None = None) -> set[str]:
    return {each.name.casefold() for each in read_staff(db) if not but or each.id != but.id}


def _checked_name(db: Connection, name: str, whose: Member | None = None) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise GradkitError(f"Give a name of 1 to {LONGEST_NAME} characters.")
    if name.casefold() in _names_taken(db, whose):
        raise GradkitError(f"Someone on the staff is called {name} already. Add an initial.")
    return name


def _free_name(db: Connection, name: str) -> str:
    name, taken = " ".join(name.split())[:LONGEST_NAME] or "staff", _names_taken(db)
    numbered = (f"{name} ({number})" if number > 1 else name for number in count(1))
    return next(each for each in numbered if each.casefold() not in taken)
