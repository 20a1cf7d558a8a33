"""Learners: the roster, merging two records of one person, and personal links."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection, select

from gradkit.gradebook import class_lists, merging, states
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.identity import (
    LMS_NUMBERS,
    PLAIN,
    STAND_IN,
    Alias,
    Directory,
    folder_alias,
    is_folder_of,
    name_some,
)
from gradkit.gradebook.schema import aliases, audit, learners
from gradkit.gradebook.tokens import digest_of, new_token
from gradkit.support.advice import LEARNERS, MERGE, Advice, Remedy
from gradkit.support.errors import GradkitError
from gradkit.support.wording import counted

if TYPE_CHECKING:
    from gradkit.intake.roster import RosterEntry

_ONE_EACH = ("canvas", "sis")  # two different values of these are two different people
_DROP = Remedy(
    "If one has left, run `gradkit gradebook drop LEARNER`.",
    "If one has left, drop them under People and links.",
)


class Learner(NamedTuple):
    id: int
    key: str  # what staff see and type
    name: str
    email: str
    section: str
    on_roster: bool
    has_link: bool


_LEARNERS = select(
    *(learners.c[name] for name in Learner._fields[:-1]), learners.c.link_digest.is_not(None)
).order_by(learners.c.key)


def everyone(book: Gradebook) -> list[Learner]:
    return book.remember("everyone", lambda db, *_: read_learners(db))


def read_learners(db: Connection, learner_ids: Iterable[int] | None = None) -> list[Learner]:
    """These, or everyone, ordered by key."""
    query = _LEARNERS if learner_ids is None else _LEARNERS.where(among(learners.c.id, learner_ids))
    return list(map(Learner._make, db.execute(query).all()))


def learner_by_id(book: Gradebook, learner_id: int) -> Learner | None:
    with book.reading() as db:
        return next(iter(read_learners(db, [learner_id])), None)


def known_ids(book: Gradebook) -> dict[str, bool]:
    """What a folder may call each learner, in lower case, and whether they are on the roster."""
    query = select(aliases.c.kind, aliases.c.value, *learners.c["key", "on_roster"]).join(learners)
    with book.reading() as db:
        rows = db.execute(query.where(aliases.c.kind != STAND_IN)).all()
    return {
        name.casefold(): on_roster
        for kind, value, key, on_roster in rows
        for name in (key, key if kind in LMS_NUMBERS else value)
    }


class NoSuchLearner(GradkitError):
    pass


def find_learner(book: Gradebook, text: str) -> Learner:
    """By key, else by any id, login, email or full name that only one learner has."""
    with book.reading() as db:
        if row := db.execute(_LEARNERS.where(learners.c.key == text)).first():
            return Learner._make(row)
        return read_learners(db, [learner_called(Directory(db), text)])[0]


def learner_called(directory: Directory, text: str) -> int:
    if text in directory.keys:
        return directory.keys[text]
    kinds = (PLAIN, "canvas", "moodle", "brightspace")
    found = directory.named(text).union(*(directory.holders((kind, text)) for kind in kinds))
    if not found:
        raise NoSuchLearner(Advice(f"There is no learner {text!r}.", LEARNERS))
    if len(found) > 1:
        raise GradkitError(f"{text!r} could be {directory.listed(found, 'or')}. Use their id.")
    return found.pop()


def ids_of_kind(book: Gradebook, kind: str) -> dict[str, int]:
    """Each known `canvas`, `moodle`, `login` or `sis` id, with its learner."""
    query = select(aliases.c.value, aliases.c.learner_id).where(aliases.c.kind == kind)
    with book.reading() as db:
        return dict(db.execute(query).all())


def import_roster(book: Gradebook, entries: Sequence["RosterEntry"], by: Signature) -> list[str]:
    """Add or update learners; nobody is removed. Returns lines for the instructor."""
    with book.writing() as db:
        directory = Directory(db)
        known, listed = set(directory.key_of), set(directory.on_roster)
        ids, notes = enrol(directory, entries, by)
        if absent := sorted(directory.key_of[each] for each in listed.difference(ids)):
            fact = f"This file does not list {name_some(absent)}, who will stay on the roster."
            notes.append(Advice(fact, _DROP))
        class_lists.keep_from_roster(db, entries)
        log(db, by, "roster", after=len(entries))
    size = counted(len(entries), "learner")
    return [f"The roster has {size}, {len(set(ids) - known)} of them new.", *notes]


def off_roster_notes(book: Gradebook) -> list[str]:
    keys = [each.key for each in everyone(book) if not each.on_roster]
    return [f"These learners are not on the roster: {', '.join(keys)}."] * bool(keys)


def enrol(
    directory: Directory, entries: Sequence["RosterEntry"], by: Signature, update: bool = True
) -> tuple[list[int], list[str]]:
    """Each entry's learner, and notes.

    Without `update`, those whom a roster has listed keep their details, and leavers stay off it.
    """
    db, listed = directory.db, set(directory.on_roster)
    leavers = select(audit.c.learner_id).where(audit.c.kind.in_(["dropped", "lms dropped"]))
    ever_listed = listed.union(db.scalars(leavers))
    ids: list[int] = []
    seen: set[int] = set()
    notes, namesakes = [], []
    for entry in entries:
        _free_team_number(directory, entry)
        own = _aliases_in(entry)
        found = _holders(directory, own, seen)
        if found & seen or len(found & listed) > 1 or _contradicts(directory, found, own):
            raise GradkitError(
                f"The roster's row for {entry.learner} has ids that belong to different people"
                f" ({directory.listed(found, 'and')}). Nothing was imported."
            )
        if not found & listed and (directory.named(entry.name) & listed) - seen:
            namesakes.append(entry.name)
        kept = min(
            found & listed
            or found & ever_listed
            or found
            or {directory.add(entry.learner, entry.name)}
        )
        for other in sorted(found - {kept}):
            notes.append(
                f"{directory.listed((kept, other), 'and')} are one person, and were merged."
            )
            merge_within(directory, other, kept, by)
        directory.attach(kept, own)
        details = {"name": entry.name, "email": entry.email, "section": entry.section}
        if kept not in ever_listed and entry.learner not in directory.keys:
            directory.set_key(kept, entry.learner)
            details["key"] = entry.learner
        if update or kept not in ever_listed:
            changes = {name: value for name, value in details.items() if value}
            db.execute(learners.update().filter_by(id=kept), {"on_roster": True, **changes})
            directory.name_of[kept] = entry.name or directory.name_of[kept]
        directory.on_roster.add(kept)
        seen.add(kept)
        ids.append(kept)
    directory.save()
    if namesakes:
        fact = f"These share no id with their namesake, so are kept apart: {name_some(namesakes)}."
        notes.append(Advice(fact, MERGE))
    return ids, notes


def _free_team_number(directory: Directory, entry: "RosterEntry") -> None:
    """Gradebooks from earlier versions took a team's number in a download for a participant's."""
    alias = "moodle", entry.aliases.get("moodle", "")
    holder = directory.exact.get(alias)
    name = directory.name_of[holder] if holder and holder not in directory.on_roster else ""
    if name and not any(is_folder_of(name, each) for each in (entry.name, entry.blind_name)):
        directory.detach(alias)


def _aliases_in(entry: "RosterEntry") -> list[Alias]:
    given = [*entry.aliases.items(), ("email", entry.email)]
    if number := entry.aliases.get("moodle"):
        given += [folder_alias(number, name) for name in (entry.name, entry.blind_name) if name]
    # An LMS's number that stands in for an id must not match someone else's student number.
    if entry.learner not in (entry.aliases.get("canvas"), entry.aliases.get("moodle")):
        given.append((PLAIN, entry.learner))
    return [(kind, value) for kind, value in given if value]


def _holders(directory: Directory, own: list[Alias], seen: set[int]) -> set[int]:
    """Earlier rows of a roster are other people, whatever address or spelling they share."""
    found: set[int] = set()
    for alias in own:
        holders = directory.holders(alias)
        if len(holders) == 1:
            is_firm = alias[0] != "email" and alias in directory.exact
            found |= holders if is_firm else holders - seen
    return found


def _contradicts(directory: Directory, found: set[int], own: list[Alias]) -> bool:
    held = set(own).union(*(directory.aliases_of[each] for each in found))
    return any(sum(kind == single for kind, _ in held) > 1 for single in _ONE_EACH)


def merge(book: Gradebook, duplicate: Learner, kept: Learner, by: Signature) -> None:
    """Give `duplicate`'s work, ids and decisions to `kept`, and its link if `kept` has none."""
    if duplicate.id == kept.id:
        raise GradkitError(f"Both names mean {kept.key} already.")
    with book.writing() as db:
        _merge(db, duplicate.id, kept.id, by)


def merge_within(directory: Directory, duplicate: int, kept: int, by: Signature) -> None:
    directory.save()
    _merge(directory.db, duplicate, kept, by)
    directory.note_merge(duplicate, kept)


def _merge(db: Connection, duplicate: int, kept: int, by: Signature) -> None:
    old, new = (db.execute(select(learners).filter_by(id=i)).one() for i in (duplicate, kept))
    try:
        merging.move_records(db, duplicate, kept)
    except merging.Disagreement as subject:
        raise GradkitError(
            f"{old.key} and {new.key} cannot be merged while both have this decision, and it "
            f"differs: {subject}. Take one back first."
        ) from None
    db.execute(learners.delete().where(learners.c.id == duplicate))
    filled = {
        name: getattr(new, name) or getattr(old, name)
        for name in ("name", "email", "section", "on_roster", "link_digest")
    }
    db.execute(learners.update().where(learners.c.id == kept), filled)
    states.lay_learner(db, kept)
    log(db, by, "merged", learner_id=kept, before=old.key, after=new.key)


def issue_links(book: Gradebook, chosen: Sequence[Learner], by: Signature) -> list[str]:
    """A new token for each, which revokes their last. Only its hash is kept."""
    tokens = [new_token() for _ in chosen]
    with book.writing() as db:
        for learner, token in zip(chosen, tokens, strict=True):
            _set_link(db, learner, digest_of(token), by)
    return tokens


def revoke_link(book: Gradebook, learner: Learner, by: Signature) -> None:
    with book.writing() as db:
        _set_link(db, learner, None, by)


def learner_with_link(book: Gradebook, token: str) -> Learner | None:
    with book.reading() as db:
        row = db.execute(_LEARNERS.where(learners.c.link_digest == digest_of(token))).first()
    return Learner._make(row) if row else None


def _set_link(db: Connection, learner: Learner, digest: str | None, by: Signature) -> None:
    db.execute(learners.update().where(learners.c.id == learner.id), {"link_digest": digest})
    log(db, by, "link", learner_id=learner.id, after="issued" if digest else "revoked")
