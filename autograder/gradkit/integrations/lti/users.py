"""Which learner each user of the LMS is. Only an id ties them; a name can only raise a doubt."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from gradkit.gradebook import Gradebook, staff
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import among
from gradkit.gradebook.identity import Directory, name_words
from gradkit.gradebook.people import Learner, read_learners
from gradkit.gradebook.schema import learners, lms_users, sign_ins
from gradkit.integrations.lti.connection import LmsCourse, require_course, staff_ids
from gradkit.integrations.lti.messages import Launch, Person, Role
from gradkit.integrations.lti.sent import doubt_user
from gradkit.support.errors import GradkitError

_LMS = Signature("the LMS")


class User(NamedTuple):
    """See the table `lms_users`."""

    id: str
    learner_id: int | None = None
    name: str = ""
    ids: dict[str, str] = {}  # noqa: RUF012
    is_learner: bool = False
    listed_as: str | None = None
    candidates: list[int] = []  # noqa: RUF012
    is_held: bool = False
    launched_at: datetime | None = None

    @property
    def is_in_doubt(self) -> bool:
        return self.is_learner and self.learner_id is None


def read_users(db: Connection, **only: Any) -> list[User]:
    query = select(lms_users).filter_by(**only).order_by(lms_users.c.name)
    return list(map(User._make, db.execute(query).all()))


def in_doubt(book: Gradebook) -> list[User]:
    with book.reading() as db:
        return read_users(db, is_learner=True, learner_id=None)


def arrive_as_staff(book: Gradebook, launch: Launch) -> staff.Member:
    """They are an instructor only once the roster agrees.

    Moodle launches a non-editing teacher as an instructor, and lists them as a learner.
    """
    person = launch.person
    with book.writing() as db:
        outside_id = require_course(db, launch.course).platform.outside_id(person.id)
        known = _find(db, person.id)
        if known and (known.is_learner or known.launched_at):
            _store(db, known, person, is_learner=False, launched_at=None)
            _follow_drops(db)
    listed_as = known and known.listed_as
    is_instructor = person.role == listed_as == Role.INSTRUCTOR and not launch.is_limited
    role = staff.StaffRole.INSTRUCTOR if is_instructor else staff.StaffRole.ASSISTANT
    # LTI does not name their sections or groups, so an instructor has to.
    is_limited = launch.is_limited or (launch.has_groups and not is_instructor)
    return staff.vouched_for(book, outside_id, person.name, role, [] if is_limited else None)


def arrive_as_learner(book: Gradebook, course: LmsCourse, person: Person) -> Learner | None:
    """The learner who has launched, or None while staff have to say."""
    with book.writing() as db:
        require_course(db, course)
        known = _find(db, person.id)
        _store(db, known, person, is_learner=True, launched_at=datetime.now(UTC))
        if not (known and known.is_learner and known.learner_id):
            _settle(db)
        [user] = read_users(db, id=person.id)
        return read_learners(db, [user.learner_id])[0] if user.learner_id else None


def follow_roster(
    book: Gradebook, course: LmsCourse, people: Sequence[Person], asked_at: datetime
) -> None:
    """`people` is the whole roster. Whoever is not on it is dropped, and keeps their work."""
    with book.writing() as db:
        platform = require_course(db, course).platform
        known = {user.id: user for user in read_users(db)}
        listed = {person.id: person for person in people}
        on_staff = staff_ids(db, platform)
        for user_id in on_staff:
            was = known[user_id].listed_as if user_id in known else None
            now = listed[user_id].role if user_id in listed else None
            if now not in ([was] if was else [Role.INSTRUCTOR, Role.ASSISTANT]):
                staff.sign_out_everywhere(db, platform.outside_id(user_id))
        for user_id in listed | known:
            user, person = known.get(user_id), listed.get(user_id)
            role, launched_at = person and person.role, user and user.launched_at
            if launched_at:
                is_learner = role == Role.LEARNER or launched_at > asked_at
            else:
                is_learner = role == Role.LEARNER and user_id not in on_staff
            said = person or Person(user_id, "", {}, Role.OTHER)
            _store(db, user, said, listed_as=role, is_learner=is_learner)
        # Nothing is kept of someone who has left without ever being a learner here.
        unknown = {"learner_id": None, "listed_as": None, "is_learner": False, "is_held": False}
        db.execute(lms_users.delete().filter_by(**unknown))
        _settle(db)


def tie(book: Gradebook, user_id: str, learner: Learner | None, by: Signature) -> None:
    """Staff's answer. Without a learner, the user is someone new."""
    with book.writing() as db:
        if not (found := read_users(db, id=user_id, learner_id=None)):
            raise GradkitError("That question has been answered already.")
        if learner and (rivals := read_users(db, learner_id=learner.id, is_learner=True)):
            raise GradkitError(
                f"{learner.key} is tied to the LMS's user {rivals[0].name or rivals[0].id}. "
                "Untie them first."
            )
        _tie(Directory(db), found[0], learner and learner.id, by)
        _settle(db)


def untie(book: Gradebook, learner: Learner, by: Signature) -> None:
    """Any mark that was sent to their user is then taken back."""
    with book.writing() as db:
        freed = {"learner_id": None, "is_held": True, "candidates": [learner.id]}
        if not db.execute(lms_users.update().filter_by(learner_id=learner.id), freed).rowcount:
            raise GradkitError(f"{learner.key} is not tied to a user of the LMS.")
        db.execute(sign_ins.delete().filter_by(learner_id=learner.id))
        log(db, by, "lms untied", learner_id=learner.id)


def _find(db: Connection, user_id: str) -> User | None:
    return next(iter(read_users(db, id=user_id)), None)


def _store(db: Connection, known: User | None, person: Person, **changes: Any) -> None:
    old = known or User(person.id)
    new = old._replace(name=person.name or old.name, ids=old.ids | person.ids, **changes)
    if not known:
        db.execute(lms_users.insert(), new._asdict())
    elif new != old:
        db.execute(lms_users.update().filter_by(id=new.id), new._asdict())
        if new.is_learner and not old.is_learner:  # Moodle deletes the marks of whoever leaves
            doubt_user(db, new.id)
        details = {
            "name": (old.name, new.name),
            "email": (old.ids.get("email"), new.ids.get("email")),
        }
        if changed := {field: now for field, (was, now) in details.items() if now != was}:
            db.execute(learners.update().filter_by(id=new.learner_id), changed)


def _settle(db: Connection) -> None:
    """Tie whoever is beyond doubt, and bring the roster into line."""
    users = read_users(db)
    if waiting := [user for user in users if user.is_in_doubt]:
        directory = Directory(db)
        taken = {user.learner_id for user in users}
        # All are looked up before any is tied, so that the roster's order decides nothing.
        found = {user.id: _holders(directory, user) for user in waiting}
        claims = Counter(each for holders in found.values() for each in holders)
        existing = set(directory.key_of) - taken
        sure = {
            user.id: only
            for user in waiting
            if len(found[user.id]) == 1 and not user.is_held
            for only in found[user.id]
            if claims[only] == 1 and only in existing and not _contradicts(directory, user, only)
        }
        unclaimed = existing - set(sure.values())
        for user in waiting:
            candidates = found[user.id] | (directory.named(user.name) & unclaimed)
            if user.id in sure or not (candidates or user.is_held):
                _tie(directory, user, sure.get(user.id), _LMS)
            elif not user.is_held:
                asked = {"candidates": sorted(candidates)}
                db.execute(lms_users.update().filter_by(id=user.id), asked)
    _follow_drops(db)


def _holders(directory: Directory, user: User) -> set[int]:
    return set().union(*map(directory.holders, user.ids.items()))


def _contradicts(directory: Directory, user: User, learner_id: int) -> bool:
    """In Moodle, people may type their own id number, so one that agrees is not always enough."""

    def differs(kind: str) -> bool:
        held = {value.casefold() for of, value in directory.aliases_of[learner_id] if of == kind}
        return bool(held and kind in user.ids and user.ids[kind].casefold() not in held)

    agreeing = sum(learner_id in directory.holders(alias) for alias in user.ids.items())
    name, theirs = set(name_words(directory.name_of[learner_id])), set(name_words(user.name))
    is_stranger = bool(name and theirs) and not (name <= theirs or theirs <= name)
    return differs("sis") or differs("canvas") or (agreeing < 2 and is_stranger)


def _tie(directory: Directory, user: User, learner_id: int | None, by: Signature) -> None:
    db = directory.db
    free = {kind: value for kind, value in user.ids.items() if not directory.holders((kind, value))}
    if learner_id is None:
        keys = (free[kind] for kind in ("login", "sis", "email") if kind in free)
        learner_id = directory.add(next(keys, f"lms-{user.id[:8]}"), user.name)
    kinds = {kind for kind, _ in directory.aliases_of[learner_id]}
    directory.attach(learner_id, [alias for alias in free.items() if alias[0] not in kinds])
    directory.give_name(learner_id, user.name)
    directory.save()
    blank = learners.update().filter_by(id=learner_id, email="")
    db.execute(blank, {"email": user.ids.get("email", "")})
    tied = {"learner_id": learner_id, "candidates": [], "is_held": False}
    db.execute(lms_users.update().filter_by(id=user.id), tied)
    log(db, by, "lms tied", learner_id=learner_id, item=user.id)


def _follow_drops(db: Connection) -> None:
    tied = select(lms_users.c.learner_id).where(lms_users.c.learner_id.is_not(None))
    is_active = learners.c.id.in_(tied.where(lms_users.c.is_learner))
    db.execute(learners.update().where(is_active, ~learners.c.on_roster), {"on_roster": True})
    gone = select(learners.c.id).where(learners.c.id.in_(tied), ~is_active, learners.c.on_roster)
    dropped = list(db.scalars(gone))
    db.execute(learners.update().where(among(learners.c.id, dropped)), {"on_roster": False})
    db.execute(sign_ins.delete().where(among(sign_ins.c.learner_id, dropped)))
    for learner_id in dropped:
        log(db, _LMS, "lms dropped", learner_id=learner_id)
