"""What a file's name in a Canvas download leaves open: whose number it has, and if it is a team."""

import re

from msgspec.structs import replace

from gradkit.gradebook.identity import Directory
from gradkit.intake.names import canvas_readings, squeezed
from gradkit.records.submission import Submission

_TEAM_NAME = re.compile(r"^(?:team|group|grupp?[eo]|groep|[eé]quip[eo]|squad|pair_?\d)|_\d+$")


def with_one_reading(hand_in: Submission, directory: Directory, words: set[str]) -> Submission:
    """For a name that fits both a person and a team. Staff's answer or a known id decides."""
    if not hand_in.has_two_readings:
        return hand_in
    person, team = readings = canvas_readings(hand_in.source_name)
    known = [each for each in readings if ("canvas", each.user) in directory.exact]
    fitting = [team] if "team" in words else [person] if "person" in words else known
    if len(fitting) != 1:
        return hand_in
    [name] = fitting
    ids = {"learner": name.user, "source_id": name.user, "name": name.who}
    return replace(hand_in, **ids, sequence=name.attachment, has_two_readings=False)


def may_be_team(name: str, directory: Directory, owner: int) -> bool:
    """Canvas puts a team's name where a person's would be."""
    if owner not in directory.on_roster and _TEAM_NAME.search(name):
        return True
    words = [*filter(None, map(squeezed, re.split(r"[\s,-]+", directory.name_of[owner])))]
    if not (name and words) or name == directory.key_of[owner]:
        return False
    rest = squeezed(name)
    has_all = len(words) > 1 and all(word in rest for word in words)
    for word in sorted(words, key=len, reverse=True):
        rest = rest.replace(word, "", 1)
    return bool(rest) and not has_all
