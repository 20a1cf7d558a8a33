"""The one question about whose a download's hand-ins are, and reading its answer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from gradkit.gradebook.identity import PLAIN, Directory, name_some
from gradkit.gradebook.people import NoSuchLearner, learner_called
from gradkit.records.questions import Question
from gradkit.records.submission import Submission
from gradkit.support.errors import GradkitError

Kind = Literal[
    "two names",
    "nameless",
    "loose files",
    "namesake",
    "stranger",
    "two readings",
    "canvas team",
    "old teams",
    "decided team",
]
EACH = "each"

_CHOICES = {
    "zip": "Go by each zip's own name",
    "inside": "Go by the name inside each zip",
    "one": "The files are all one learner's, who is called as the folder is",
    EACH: "Each file is named for its own learner",
    "person": "The first number is the Canvas user's",
    "team": "The first number is part of a team's name",
    "names": "The same name is the same person",
    "new": "They are new learners",
    "alone": "Each is one learner's own work",
    "same": "The teams have not changed",
    "members": "Give the work to the members; I will repeat those decisions for each",
}
_DOUBTS: dict[Kind, tuple[str, tuple[str, ...]]] = {
    "two names": ("These zips name another learner inside", ("zip", "inside")),
    "nameless": ("These zips name no learner", ("zip",)),
    "loose files": ("These loose files may be one learner's, or a class", ("one", EACH)),
    "two readings": ("These names fit both a person and a numbered team", ("person", "team")),
    "namesake": ("These have a known learner's name, but no id to prove it", ("names", "new")),
    "stranger": ("These are on no roster, and may be teams", ("new",)),
    "canvas team": ("These may be teams, of which Canvas names only one member", ("alone",)),
    "old teams": ("These are teams, whose members are known only for {}", ("same",)),
    "decided team": ("These are teams, but were marked by staff as one learner", ("members",)),
}
_FILES = {
    "moodle": "Moodle's grading worksheet for this assignment",
    "canvas": "Canvas's list of the groups (“Download Course Roster CSV” in the group set)",
}


class Doubt(NamedTuple):
    kind: Kind
    assignment: str = ""  # that the known teams are for


class Replies(NamedTuple):
    words: set[str]  # of the choices
    owners: dict[str, list[int]]  # by a hand-in's file name or learner


def question_about(hand_ins: Sequence[Submission], doubts: Mapping[int, Doubt]) -> Question:
    """`doubts` are by position."""
    shown: dict[Doubt, dict[str, None]] = defaultdict(dict)
    for position, doubt in doubts.items():
        each = hand_ins[position]
        within = each.rival_names[1:] or [*each.senders]
        inside = f" ({name_some(within)})" if within else ""
        shown[doubt][_label(each) + inside] = None
    facts = [
        f"{_DOUBTS[doubt.kind][0].format(doubt.assignment)}: {name_some(list(names))}."
        for doubt, names in shown.items()
    ]
    first = hand_ins[min(doubts)]
    is_zip = bool(first.nameless or first.rival_names)
    return Question(
        "learner",
        " ".join([*facts, "Whose work is it?"]),
        {word: _CHOICES[word] for doubt in shown for word in _DOUBTS[doubt.kind][1]},
        typed=f"the learners' ids, like {_label(first)}=ID{'' if is_zip else '+ID'}, with commas",
        file=_FILES.get(first.source, ""),
        # The member whom Canvas names has earned that mark, whoever else has too.
        about=tuple(at for at, doubt in doubts.items() if doubt.kind != "canvas team"),
    )


def _label(hand_in: Submission) -> str:
    if hand_in.nameless or hand_in.rival_names or hand_in.has_two_readings:
        return hand_in.source_name
    return (hand_in.source == "canvas" and hand_in.name) or hand_in.learner


def says_each(text: str) -> bool:
    return EACH in (part.strip().casefold() for part in text.split(","))


def read_replies(text: str, hand_ins: Sequence[Submission], directory: Directory) -> Replies:
    """Choices and NAME=ID[+ID] pairs, with commas between. For one hand-in, an id is enough."""
    replies = Replies(set(), {})
    keys: dict[str, set[str]] = defaultdict(set)
    for each in hand_ins if text else ():
        key = each.source_name if each.nameless or each.rival_names else each.learner
        for name in (_label(each), key, each.source_name):
            keys[name.casefold()].add(key)
    pending = ""  # a name may hold a comma
    for part in filter(str.strip, text.split(",")):
        name, equals, ids = (each.strip() for each in (pending + part).rpartition("="))
        if not equals and ids.casefold() in _CHOICES:
            replies.words.add(ids.casefold())
        elif not equals and len(hand_ins) > 1:
            pending += f"{part},"
        else:
            found = keys[name.casefold()] if equals else set().union(*keys.values())
            if len(found) != 1:
                raise GradkitError(f"{name!r} is not the name of one hand-in of this download.")
            owners = (_learner(directory, each.strip()) for each in ids.split("+"))
            replies.owners[min(found)], pending = list(dict.fromkeys(owners)), ""
    if pending:
        raise GradkitError(
            f"{pending[:-1].strip()!r} does not say whose work it is. "
            f"Write NAME=ID, or one of: {', '.join(_CHOICES)}."
        )
    if any(len(replies.words.intersection(choices)) > 1 for _, choices in _DOUBTS.values()):
        raise GradkitError(f"The choices in {text!r} contradict each other.")
    return replies


def _learner(directory: Directory, text: str) -> int:
    """Where there is a roster, an unknown id is a typing mistake. Otherwise it is new."""
    try:
        return learner_called(directory, text)
    except NoSuchLearner:
        if directory.on_roster or not text:
            raise
    learner = directory.add(text, "")
    directory.attach(learner, [(PLAIN, text)])
    return learner
