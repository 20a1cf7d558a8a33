"""Finds whose one hand-in is, by its ids, its name, the known teams and staff's answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import select

from gradkit.gradebook import class_lists, people
from gradkit.gradebook.audit import Signature
from gradkit.gradebook.canvas_names import may_be_team
from gradkit.gradebook.doubts import Doubt, Replies
from gradkit.gradebook.identity import (
    PLAIN,
    STAND_IN,
    Alias,
    Directory,
    folder_alias,
    is_folder_of,
)
from gradkit.gradebook.schema import attempts, decisions, works
from gradkit.intake.names import squeezed
from gradkit.records.submission import Submission
from gradkit.support.advice import MERGE, Advice

_BLIND = "Participant"  # everyone's name under Moodle's blind marking
BY_GRADKIT = Signature("gradkit", "staff said whose a hand-in is")


def _alias_of(hand_in: Submission) -> Alias:
    if hand_in.source == "moodle":
        return folder_alias(hand_in.source_id, hand_in.name)
    if hand_in.source in ("canvas", "brightspace") and hand_in.source_id:
        return hand_in.source, hand_in.source_id
    return PLAIN, hand_in.learner


class OwnerFinder:
    """For one download. It adds learners and ids to `directory`, and collects its doubts."""

    def __init__(
        self,
        directory: Directory,
        hand_ins: Sequence[Submission],
        assignment: str,
        replies: Replies,
        given_teams: class_lists.Teams | None,
    ) -> None:
        self.directory, self.assignment, self.replies = directory, assignment, replies
        self.doubts: dict[int, Doubt] = {}  # by the hand-in's identity
        self.notes: list[str] = []
        self.by_name: list[str] = []
        distinct = {_alias_of(each): each for each in hand_ins}
        self.holders = {alias: self._holders(each) for alias, each in distinct.items()}
        self.wanted = Counter(learner for found in self.holders.values() for learner in found)
        self.names = Counter(each.name for each in distinct.values())
        self.known = set(directory.key_of)
        source = hand_ins[0].source if hand_ins else ""
        lists = [given_teams] if given_teams else class_lists.known_teams(directory.db)
        lists = [each for each in lists if each.source == source]
        lists.sort(key=lambda each: not assignment or each.assignment != assignment)
        self.teams = [(each, self._members(each)) for each in lists]

    def owners_of(self, hand_in: Submission) -> list[int]:
        if told := self.replies.owners.get(_told_by(hand_in, self.replies)):
            self._correct(hand_in, told)
            return told
        if hand_in.nameless or hand_in.rival_names:
            return [self._sender_of_zip(hand_in)]
        if hand_in.has_two_readings or (hand_in.senders and "one" not in self.replies.words):
            doubt = Doubt("loose files" if hand_in.senders else "two readings")
            about = " ".join([hand_in.source_name, *hand_in.senders])
            return [self._stand_in(hand_in, about, f"{hand_in.learner} (unclear)", doubt)]
        if team := self._team(hand_in):
            if "members" not in self.replies.words and self._was_decided_as_one(hand_in):
                self.doubts[id(hand_in)] = Doubt("decided team")
            return team
        if hand_in.source in ("moodle", "brightspace"):
            return [self._known_by_name(hand_in)]
        if owner := self._shown_as(hand_in):
            return [owner]
        owner = self._by_id(_alias_of(hand_in), hand_in.learner, hand_in.name)
        is_asked = hand_in.source == "canvas" and "alone" not in self.replies.words
        if is_asked and may_be_team(hand_in.name, self.directory, owner):
            self.doubts.setdefault(id(hand_in), Doubt("canvas team"))
        return [owner]

    def _shown_as(self, hand_in: Submission) -> int | None:
        """The learner whose key is this folder's name, if only an LMS's number identifies them."""
        directory, alias, words = self.directory, _alias_of(hand_in), self.replies.words
        shown = directory.keys.get(hand_in.learner, 0)
        if alias[0] != PLAIN or self.holders[alias] or shown not in self.known or "new" in words:
            return None
        if directory.is_stand_in(shown):
            return None
        # Canvas's number for one person may be another's student number.
        if hand_in.learner.isdigit() and "names" not in words:
            return self._stand_in(hand_in, " ".join(alias), hand_in.learner, Doubt("namesake"))
        return shown

    def _correct(self, hand_in: Submission, owners: list[int]) -> None:
        """Brightspace's id lasts, so what staff say of it holds for later downloads too."""
        if hand_in.source == "brightspace":
            self.directory.detach(_alias_of(hand_in))
            self.directory.attach(owners[0], [_alias_of(hand_in)] * (len(owners) == 1))

    def _was_decided_as_one(self, hand_in: Submission) -> bool:
        """Staff's marks for a record that stood for the whole team do not pass to its members."""
        records = self.holders[_alias_of(hand_in)] - self.directory.on_roster
        query = select(decisions.c.kind).filter_by(assignment=self.assignment)
        query = query.where(decisions.c.learner_id.in_(records), decisions.c.value.is_not(None))
        return bool(records and self.directory.db.scalar(query))

    def _holders(self, hand_in: Submission) -> set[int]:
        directory = self.directory
        found = directory.holders(_alias_of(hand_in))
        if hand_in.source == "moodle" and not found & directory.on_roster:
            for each in directory.holders(("moodle", hand_in.source_id)):
                name = directory.name_of[each]
                if is_folder_of(hand_in.name, name) if name else hand_in.name == _BLIND:
                    return {each}
        return found

    def _by_id(self, alias: Alias, key: str, name: str = "") -> int:
        directory = self.directory
        if alias in directory.exact:
            return directory.exact[alias]
        found = self.holders.get(alias, directory.holders(alias))
        if len(found) == 1 and self.wanted[min(found)] <= 1:
            owner = min(found)
        else:
            found = found or {directory.keys.get(key, 0)} & self.known
            owner = directory.add(key, name)
            if found := {each for each in found if not directory.is_stand_in(each)}:
                fact = f"{key} may be {directory.listed(found, 'or')}, and is kept apart."
                self.notes.append(Advice(fact, MERGE))
        directory.attach(owner, [alias])
        return owner

    def _stand_in(self, hand_in: Submission, about: str, key: str, doubt: Doubt | None) -> int:
        """Staff may also settle it by merging the stand-in into a learner."""
        directory, alias = self.directory, (STAND_IN, about)
        if alias not in directory.exact:
            directory.attach(directory.add(key, ""), [alias])
        if doubt and directory.is_stand_in(directory.exact[alias]):
            self.doubts[id(hand_in)] = doubt
        return directory.exact[alias]

    def _sender_of_zip(self, hand_in: Submission) -> int:
        words = self.replies.words
        if hand_in.nameless:
            doubt = None if "zip" in words else Doubt("nameless")
            return self._stand_in(hand_in, hand_in.nameless, hand_in.learner, doubt)
        outside, inside = hand_in.rival_names
        theirs, named = (self.directory.holders((PLAIN, each)) for each in (outside, inside))
        theirs = theirs or self.directory.named(outside)
        if "inside" in words or (len(named) == 1 and theirs == named):
            return self._by_id((PLAIN, inside), inside)
        if "zip" in words:
            return self._by_id((PLAIN, outside), outside)
        about = f"{self.assignment} {outside} {inside}"
        return self._stand_in(hand_in, about, f"{outside} or {inside}", Doubt("two names"))

    def _members(self, teams: class_lists.Teams) -> dict[str, dict[str, list[int]]]:
        """By each team's name as it appears in file names, and then by its full name."""
        members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, team in teams.team_of.items():
            members[squeezed(team)][team] += self.directory.holders((teams.source, number))
        return members

    def _team(self, hand_in: Submission) -> list[int]:
        """Moodle gives a team's name and number; Canvas its name and one member's number."""
        if (
            hand_in.source == "moodle"
            and self.holders[_alias_of(hand_in)] & self.directory.on_roster
        ):
            return []
        for teams, by_name in self.teams:
            alike = by_name.get(squeezed(hand_in.name), {})
            if teams.source == "canvas":
                name = teams.team_of.get(hand_in.source_id, "")
            else:
                name = min(alike) if len(alike) == 1 else hand_in.name
            if not (members := alike.get(name)):
                continue
            if teams.assignment not in ("", self.assignment) and "same" not in self.replies.words:
                self.doubts[id(hand_in)] = Doubt("old teams", teams.assignment)
                return []
            if self.assignment and not teams.assignment:
                teams.assignment = self.assignment
                class_lists.keep_teams(self.directory.db, teams)
            return members
        return []

    def _has_other_number(self, learner: int, hand_in: Submission) -> bool:
        """Moodle gives one person one number for an assignment, so another number is a namesake."""
        query = select(works.c.id).join(attempts).where(works.c.learner_id == learner)
        query = query.where(works.c.source == "moodle", works.c.source_id != hand_in.source_id)
        query = query.where(attempts.c.assignment == self.assignment) if self.assignment else query
        return hand_in.source == "moodle" and bool(self.directory.db.scalar(query.limit(1)))

    def _known_by_name(self, hand_in: Submission) -> int:
        """Neither Moodle's download nor Brightspace's holds an id that a roster would have."""
        directory, alias, words = self.directory, _alias_of(hand_in), self.replies.words
        held = self.holders[alias]
        if held & directory.on_roster:
            return min(held)
        name = "" if hand_in.name == _BLIND else hand_in.name
        namesakes = {
            each
            for each in directory.named(name) & self.known
            if not self.wanted[each]
            and (each in directory.on_roster or not (held or directory.on_roster))
            and all(
                kind != "brightspace" or kind != alias[0] for kind, _ in directory.aliases_of[each]
            )
        }
        is_unique = len(namesakes) == 1 == self.names[hand_in.name]
        is_plain = is_unique and "new" not in words and id(hand_in) not in self.doubts
        is_plain = is_plain and not self._has_other_number(min(namesakes), hand_in)
        if is_plain or (is_unique and "names" in words):
            [owner] = namesakes
            self.by_name += [name] * ("names" not in words)
            for other in held:
                people.merge_within(directory, other, owner, BY_GRADKIT)
            # Moodle's number is kept only once staff confirm it: a worksheet may show otherwise.
            directory.attach(owner, [alias] * ("names" in words or hand_in.source != "moodle"))
            self.holders[alias] = {owner}
            self.wanted[owner] += 1
            return owner
        doubt = self.doubts.pop(id(hand_in), None)
        if "new" in words or ("names" in words and not namesakes and not doubt):
            doubt = None
        elif namesakes:
            doubt = Doubt("namesake")
        elif directory.on_roster and not doubt and not (held and hand_in.source == "brightspace"):
            doubt = Doubt("stranger")
        if doubt and not held:
            return self._stand_in(hand_in, " ".join(alias), hand_in.learner, doubt)
        if doubt:
            self.doubts[id(hand_in)] = doubt
        # A stand-in becomes the learner, so that what staff decided about it stays.
        waiting = directory.exact.get((STAND_IN, " ".join(alias)))
        owner = min(held) if held else waiting or directory.add(hand_in.learner, name)
        directory.attach(owner, [alias])
        directory.give_name(owner, name)
        self.holders[alias] = {owner}
        return owner


def _told_by(hand_in: Submission, replies: Replies) -> str:
    return hand_in.source_name if hand_in.source_name in replies.owners else hand_in.learner
