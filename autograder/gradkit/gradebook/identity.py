"""Which learner an id or a name means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from gradkit.gradebook.schema import aliases, learners
from gradkit.intake.names import squeezed
from gradkit.support import printable

Alias = tuple[str, str]  # its kind and its value
PLAIN = "id"  # a folder's name or a roster's id: it may be a login, a student number or an email
FOLDER = "moodle folder"  # a number with a name: the number alone may be a team's
STAND_IN = "stand-in"  # for whoever sent a hand-in that is in doubt
# These mean nothing outside their own system.
LMS_NUMBERS = ("canvas", "moodle", "brightspace", FOLDER, STAND_IN)
_NAMES_SHOWN = 8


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
        self.name_of: dict[int, str] = defaultdict(str)
        self.on_roster: set[int] = set()
        for row in db.execute(select(learners)):
            self.set_key(row.id, row.key)
            self.name_of[row.id] = row.name
            self.on_roster.update([row.id] * row.on_roster)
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

    def is_stand_in(self, learner_id: int) -> bool:
        return {kind for kind, _ in self.aliases_of[learner_id]} == {STAND_IN}

    def add(self, key: str, name: str) -> int:
        free, number = key, 1
        while free in self.keys:
            number += 1
            free = f"{key}-{number}"
        row = {"key": free, "name": name, "email": "", "section": "", "on_roster": False}
        self.set_key(self.db.execute(learners.insert(), row).lastrowid, free)
        self.name_of[self.keys[free]] = name
        return self.keys[free]

    def set_key(self, learner_id: int, key: str) -> None:
        self.keys.pop(self.key_of.get(learner_id, key), None)
        self.keys[key], self.key_of[learner_id] = learner_id, key

    def give_name(self, learner_id: int, name: str) -> None:
        if name and not self.name_of[learner_id]:
            self.name_of[learner_id] = name
            self.db.execute(learners.update().filter_by(id=learner_id), {"name": name})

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

    def detach(self, alias: Alias) -> None:
        """Only for an LMS's number."""
        if alias in self.exact:
            self.save()
            self.aliases_of[self.exact.pop(alias)].discard(alias)
            self.db.execute(aliases.delete().filter_by(kind=alias[0], value=alias[1]))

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
    return printable.listed(list(names), _NAMES_SHOWN)


def folder_alias(number: str, name: str) -> Alias:
    return FOLDER, f"{number} {squeezed(name)}"


def is_folder_of(folder_name: str, name: str) -> bool:
    """Some versions of Moodle put the team or the username before the name."""
    given, family = name.partition(",")[::-2]
    spellings = {squeezed(name), squeezed(given + family)} - {""}
    words = re.split(r"[ -]", folder_name)
    return any(squeezed("".join(words[start:])) in spellings for start in range(len(words)))
