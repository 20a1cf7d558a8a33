"""Turns a staff form into decisions.

Each field comes with what the editor saw: `NAME_was` and `NAME_version`. A field that they left
alone changes nothing, and one that someone else has changed meanwhile is refused.
"""

from collections.abc import Callable
from typing import Any

from flask import request

from gradkit.dashboard.site import site
from gradkit.dashboard.views import signature
from gradkit.gradebook.decisions import TOTAL, Change, Conflict, Kind, decide
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.typed import parse_lateness, parse_points
from gradkit.support.moments import parse_deadline


def save_form(mark: Mark) -> bool:
    """Whether anything changed."""
    form, changes = request.form, []
    for kind, read in _READERS.items():
        if f"{kind}_version" not in form:
            continue
        text = tidy(form.get(kind, ""))
        if text != tidy(form[f"{kind}_was"]):
            version = form.get(f"{kind}_version", -1, type=int)
            changes.append(mark.change(kind, _item(kind), read(text) if text else None, version))
    require_same_attempt(mark, changes)
    decide(site.book, changes, signature())
    return bool(changes)


def require_same_attempt(mark: Mark, changes: list[Change]) -> None:
    seen = request.form.get("counted", type=int)
    if seen != mark.work_id and any(change.kind == "score" for change in changes):
        raise Conflict("Another attempt counts since you looked, so nothing was saved.")


def _item(kind: Kind) -> str:
    if kind in ("lateness", "withdrawn"):
        return request.form["work"]
    return request.form.get("item", TOTAL) if kind in ("score", "comment") else TOTAL


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _zone() -> str:
    return site.course.settings.timezone


_READERS: dict[Kind, Callable[[str], Any]] = {
    "score": parse_points,
    "comment": str,
    "extension": lambda text: parse_deadline(text, _zone()),
    "excused": bool,
    "lateness": lambda text: parse_lateness(text, _zone()),
    "counts": str,
    "withdrawn": bool,
}
