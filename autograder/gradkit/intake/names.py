"""The names that learning management systems give to the files in their downloads."""

import re
from datetime import datetime
from typing import NamedTuple

_ID = r"[1-9][0-9]*"
_CANVAS_FILE = rf"(?:(?P<attachment>{_ID})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_CANVAS_REST = rf"(?P<late>(?i:late)_)?(?P<id>{_ID})_{_CANVAS_FILE}"
_CANVAS_ANONYMOUS = re.compile(
    rf"(?P<late>(?i:late)_)?anon_(?P<id>[A-Za-z0-9]{{5}})_{_CANVAS_FILE}"
)
# Ruby's word characters include combining marks, which Python's \w lacks.
_CANVAS_WHO = r"[0-9A-Za-z_\x80-\U0010ffff]*?"
_CANVAS = re.compile(rf"(?P<who>{_CANVAS_WHO})_{_CANVAS_REST}")
_CANVAS_NUMBERED_TEAM = re.compile(rf"(?P<who>{_CANVAS_WHO}_[0-9]{{1,3}})_{_CANVAS_REST}")
_MOODLE = re.compile(r"(?P<who>.*?)_(?:(?P<id>[0-9]+)_)?assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_(?P<word>[^_\d]+)_(?P<stamp>[0-9]{4}(?:-[0-9]{2}){5})"
    r"(?:_(?P<file>.+)|\.txt)"
)
_BRIGHTSPACE = re.compile(
    r"(?P<user>[0-9]+)-[0-9]+ - (?P<who>.+?) - (?P<stamp>(?:(?! - ).){0,40}20[0-9]{2}.{0,40}?)"
    r"(?: - (?P<file>.+)|(?P<zip>\.zip))?"
)


class CanvasName(NamedTuple):
    who: str  # the sortable name, squeezed; empty under anonymous grading
    user: str
    late: bool
    file: str
    attachment: int  # Canvas counts up with each upload; 0 for a text entry or a link


class MoodleName(NamedTuple):
    who: str
    participant: str  # a number for this assignment only; the default team has none
    file: str  # empty for a folder


class BlackboardName(NamedTuple):
    head: str  # TITLE_USERNAME, and both may hold underscores
    at: datetime
    file: str  # empty for the receipt
    word: str  # "attempt", translated


class BrightspaceName(NamedTuple):
    who: str
    user: str
    stamp: str  # the time, in the language of whoever downloaded it
    file: str  # empty for a folder


def canvas_readings(name: str) -> list[CanvasName]:
    """`team_1_44_90_a.py` has two: user 1's `90_a.py`, and user 44's `a.py` for `team_1`."""
    if anonymous := _CANVAS_ANONYMOUS.fullmatch(name):
        return [_canvas_name("", anonymous)]
    if not (found := _CANVAS.fullmatch(name)):
        return []
    readings = [_canvas_name(found["who"], found)]
    team = _CANVAS_NUMBERED_TEAM.fullmatch(name)
    if team and team["who"] == f"{found['who']}_{found['id']}":
        readings.append(_canvas_name(team["who"], team))
    return readings


def _canvas_name(who: str, found: re.Match[str]) -> CanvasName:
    file, attachment = found["file"] or found["entry"], int((found["attachment"] or "0")[:18])
    return CanvasName(who, found["id"], bool(found["late"]), file, attachment)


def canvas_name(name: str, user: str) -> CanvasName | None:
    """The reading of a file that is known to be this user's."""
    return next((each for each in canvas_readings(name) if each.user == user), None)


def squeezed(name: str) -> str:
    """What is left of a person's or team's name in the file names of any LMS."""
    return "".join(filter(str.isalnum, name.casefold()))


def moodle_name(name: str) -> MoodleName | None:
    found = _MOODLE.fullmatch(name)
    return MoodleName(found["who"], found["id"] or "", found["file"] or "") if found else None


def blackboard_name(name: str) -> BlackboardName | None:
    found = _BLACKBOARD.fullmatch(name)
    if not found:
        return None
    try:
        at = datetime.strptime(found["stamp"], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
    return BlackboardName(found["head"], at, found["file"] or "", found["word"])


def brightspace_name(name: str) -> BrightspaceName | None:
    if not (found := _BRIGHTSPACE.fullmatch(name)):
        return None
    file = found["file"] or ("work.zip" if found["zip"] else "")
    return BrightspaceName(found["who"], found["user"], found["stamp"], file)
