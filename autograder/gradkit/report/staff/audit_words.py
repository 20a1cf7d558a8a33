"""An entry of the audit trail, in words."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from gradkit.gradebook.audit import Entry
from gradkit.support.wording import counted, number

# What a switch's entry says when it is turned on, and when it is turned off.
_SWITCHES = {
    "published": ("Published the marks", "Hid the marks"),
    "excused": ("Excused them", "Took back the excusal"),
    "withdrawn": ("Withdrew attempt {item}", "Restored attempt {item}"),
    "counts": ("Chose attempt {after} to count", "Let the course's rule choose the attempt again"),
}
_EVENTS = {
    "regrade": "Asked for a regrade",
    "regraded": "Regrade {item} moved the mark from {before} to {after}",
    "import settled": "Answered the question about import {item}: {after}",
    "import undone": "Undid import {item}, of {before}",
    "late upload": "Chose that their late attempt {item} {after}",
    "erased": "Erased a learner and all of their data",
    "data exported": "Exported their data",
    "lessons released": "Chose the released lessons: {after}",
    "dropped": "Took them off the roster, and kept their work",
    "merged": "Merged {before} into {after}",
    "link": "A personal link was {after}",
    "download": "Uploaded {after} for grading",
    "export": "Asked for an export: {after}",
    "request made": "Asked for a regrade of {subject}",
    "request answered": "Answered the regrade request about {subject}",
    "lms registered": "Saved the settings of the LMS at {item}",
    "lms connected": "Connected the LMS's course {item}",
    "lms disconnected": "Disconnected the LMS",
    "lms tied": "Tied them to the LMS's user {item}",
    "lms untied": "Untied them from their user in the LMS",
    "lms dropped": "Took them off the roster, and kept their work",
    "staff invited": "Invited {item} as {after}",
    "staff joined": "{item} may sign in from the LMS, as {after}",
    "staff rights": "Changed {item} from {before} to {after}",
    "staff renamed": "Renamed {before} to {after}",
    "staff revoked": "Revoked the access of {item}",
}
_SUBJECTS = {
    "score": "Mark for {item}",
    "comment": "Comment on {item}",
    "group comment": "Comment to a group on {item}",
    "rubric": "Rubric of {item}",
    "extension": "Extended deadline",
    "extra time": "Days of extra time",
    "lateness": "Lateness of attempt {item}",
}


def in_words(entry: Entry, show_time: Callable[[datetime], str]) -> str:
    kind, before, after = entry.kind, entry.before, entry.after
    if kind in _SWITCHES:
        return _SWITCHES[kind][not after].format(item=entry.item, after=after)
    subject = entry.item or "the whole assignment"
    if kind in _EVENTS:
        return _EVENTS[kind].format(item=entry.item, subject=subject, before=before, after=after)
    if kind == "roster":
        return f"Imported a roster of {counted(after, 'learner')}"
    if kind in _SUBJECTS:
        subject = _SUBJECTS[kind].format(item=subject)
    else:
        subject = f"{kind.capitalize()} {entry.item}".strip()
    values = [_value(kind, each, show_time) for each in (before, after) if each is not None]
    if not values:
        return subject
    return f"{subject}: {' → '.join(values)}" + " was taken back" * (after is None)


def _value(kind: str, value: Any, show_time: Callable[[datetime], str]) -> str:
    if kind in ("extension", "lateness") and isinstance(value, str):
        return "handed in on " * (kind == "lateness") + show_time(datetime.fromisoformat(value))
    if kind == "lateness":
        return f"{counted(value, 'day')} late" if value else "on time"
    if kind in ("comment", "group comment", "rubric"):
        return f"“{value}”"
    return number(value) if isinstance(value, float) else str(value)
