"""The names that learning management systems give to the files in their downloads."""

import re
from datetime import datetime
from typing import NamedTuple

_ID = r"[1-9][0-9]*"
_CANVAS_FILE = rf"(?:{_ID}_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_CANVAS_ANONYMOUS = re.compile(
    rf"(?P<late>(?i:late)_)?anon_(?P<id>[A-Za-z0-9]{{5}})_{_CANVAS_FILE}"
)
_CANVAS = re.compile(rf"(?P<who>\w*?)_(?P<late>(?i:late)_)?(?P<id>{_ID})_{_CANVAS_FILE}")
_MOODLE = re.compile(r"(?P<who>.*?)_(?:(?P<id>[0-9]+)_)?assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<stamp>[0-9]{4}(?:-[0-9]{2}){5})(?:_(?P<file>.+)|\.txt)"
)


class CanvasName(NamedTuple):
    who: str  # the sortable name, squeezed; empty under anonymous grading
    user: str
    late: bool
    file: str


class MoodleName(NamedTuple):
    who: str
    participant: str  # a number for this assignment only; the default team has none
    file: str  # empty for a folder


class BlackboardName(NamedTuple):
    head: str  # TITLE_USERNAME, and both may hold underscores
    at: datetime
    file: str  # empty for the receipt


def canvas_name(name: str) -> CanvasName | None:
    found = _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)
    if not found:
        return None
    who = found.groupdict().get("who", "")
    return CanvasName(who, found["id"], bool(found["late"]), found["file"] or found["entry"])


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
    return BlackboardName(found["head"], at, found["file"] or "")
