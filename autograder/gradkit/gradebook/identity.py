"""Which learner an id or a name means. In doubt it makes a new learner, and says so."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from gradkit.gradebook.schema import aliases, attempts, learners, works

Alias = tuple[str, str]  # its kind and its value
PLAIN = "id"  # a folder's name or a roster's id: it may be a login, a student number or an email
LMS_NUMBERS = ("canvas", "moodle")  # these mean nothing outside their own system
_BLIND = "Participant"  # everyone's name under Moodle's blind marking
_NAMES_SHOWN = 8


class Claim(NamedTuple):
    """What a download says about one person."""

    key: str
    name: str
    alias: Alias


class Directory:
    """Everyone in the gradebook, within one transaction."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.keys: dict[str, int] = {}
        self.key_of: dict[int, str] = {}
        self.exact: dict[Alias, int] = {}
        self.aliases_of: dict[int, set[Alias]] = defaultdict(set)
        self._loose: dict[str, set[int]] = defaultdict(set)
        self._named: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for row in db.execute(select(learners.c.id, learners.c.key, learners.c.name)):
            self.set_key(row.id, row.key)
            self._named[name_words(row.name)].add(row.id)
        for kind, value, learner_id in db.execute(select(aliases)):
            self._index((kind, value), learner_id)
        self._unsaved: list[dict[str, object]] = []

    def holders(self, alias: Alias) -> set[int]:
        """The one learner who has exactly this alias, else all who have one like it."""
        if alias in self.exact:
            return {self.exact[alias]}
        kind, value = alias
        if kind in LMS_NUMBERS:
            return set()
        return {
            each
            for each in self._loose.get(value.casefold(), ())
            for other, held in self.aliases_of[each]
            if held.casefold() == value.casefold() and (other == kind or PLAIN in (kind, other))
        }

    def named(self, name: str) -> set[int]:
        found = self._named.get(name_words(name), ()) if name.strip() else ()
        return {each for each in found if each in self.key_of}

    def add(self, key: str, name: str) -> int:
        free, number = key, 1
        while free in self.keys:
            number += 1
            free = f"{key}-{number}"
        row = {"key": free, "name": name, "email": "", "section": "", "on_roster": False}
        self.set_key(self.db.execute(learners.insert(), row).lastrowid, free)
        return self.keys[free]

    def set_key(self, learner_id: int, key: str) -> None:
        self.keys[key], self.key_of[learner_id] = learner_id, key

    def note_merge(self, duplicate: int, kept: int) -> None:
        del self.keys[self.key_of.pop(duplicate)]
        for alias in self.aliases_of.pop(duplicate, ()):
            self._index(alias, kept)

    def listed(self, learner_ids: Iterable[int], joiner: str) -> str:
        return f" {joiner} ".join(sorted(self.key_of[each] for each in learner_ids))

    def attach(self, learner_id: int, new: Iterable[Alias]) -> None:
        for kind, value in new:
            if (kind, value) not in self.exact:
                self._index((kind, value), learner_id)
                self._unsaved.append({"kind": kind, "value": value, "learner_id": learner_id})

    def save(self) -> None:
        if self._unsaved:
            self.db.execute(aliases.insert(), self._unsaved)
        self._unsaved = []

    def _index(self, alias: Alias, learner_id: int) -> None:
        self.exact[alias] = learner_id
        self.aliases_of[learner_id].add(alias)
        if alias[0] not in LMS_NUMBERS:
            self._loose[alias[1].casefold()].add(learner_id)


def name_words(name: str) -> tuple[str, ...]:
    """Equal for "Quill, Ida" and "Ida Quill", but not for "Quill Ida", who may be another."""
    family, _, given = name.casefold().partition(",")
    return (*given.split(), *family.split())


def name_some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def claim_of(source: str, learner: str, source_id: str, name: str) -> Claim:
    if source in LMS_NUMBERS and source_id:
        return Claim(learner, "" if name == _BLIND else name, (source, source_id))
    return Claim(learner, name, (PLAIN, learner))


def identify(
    db: Connection, claims: Sequence[Claim], assignment: str = ""
) -> tuple[dict[Alias, int], list[str]]:
    """The learner behind each claim of one download, and notes for the instructor."""
    directory, notes = Directory(db), []
    distinct = {claim.alias: claim for claim in claims}
    matches = {alias: directory.holders(alias) for alias in distinct}
    # Moodle numbers its participants anew for each assignment, so only the name carries over.
    by_name = {alias for alias in distinct if alias[0] == "moodle" and not matches[alias]}
    matches |= {alias: directory.named(distinct[alias].name) for alias in by_name}
    wanted = Counter(learner for found in matches.values() for learner in found)
    chosen, named = {}, []
    numbered = _numbered_by_moodle(db, assignment) if by_name else set()
    for alias, claim in distinct.items():
        found = matches[alias]
        is_taken = alias in by_name and found & numbered
        if alias in directory.exact or (len(found) == 1 == wanted[min(found)] and not is_taken):
            chosen[alias] = min(found)
            named += [claim.name] * (alias in by_name)
        else:
            found = found or {directory.keys.get(claim.key, 0)} - {0}
            chosen[alias] = directory.add(claim.key, claim.name)
            if found:
                notes.append(
                    f"{claim.key} may be {directory.listed(found, 'or')}, and is kept apart. "
                    "If they are one person, see `gradkit gradebook merge`."
                )
        directory.attach(chosen[alias], [alias])
    directory.save()
    if named:
        notes.append(matched_by_name(named))
    return chosen, notes


def matched_by_name(names: Sequence[str]) -> str:
    return (
        f"Moodle gives no lasting id, so these were matched by name alone: {name_some(names)}. "
        "If two people share a name, import each grading worksheet as a roster before you grade."
    )


def _numbered_by_moodle(db: Connection, assignment: str) -> set[int]:
    """Those who have their number for it already: a namesake with another is someone else."""
    query = select(works.c.learner_id).join(attempts).where(works.c.source == "moodle")
    return set(db.scalars(query.filter_by(assignment=assignment, distance=0)))
