"""How values look on a page."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from flask import g, request
from markupsafe import Markup

from gradkit.dashboard.formulas import with_formulas
from gradkit.dashboard.names import name_key, shared_names
from gradkit.dashboard.site import site
from gradkit.gradebook.leaving import off_roster
from gradkit.gradebook.mark_record import Cell
from gradkit.gradebook.people import Learner
from gradkit.records import ExerciseResult, Hold
from gradkit.report.page import render_card
from gradkit.report.staff.audit_words import in_words
from gradkit.support.advice import in_browser
from gradkit.support.moments import time_zone
from gradkit.support.printable import printable
from gradkit.support.wording import counted, number

PAGE_SIZE = 50
T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    rows: Sequence[T]
    number: int
    last: int
    skipped: int
    total: int


def page_of(rows: Sequence[T], size: int = PAGE_SIZE) -> Page[T]:
    """The part of a long list that `?page=` asks for."""
    last = max(1, math.ceil(len(rows) / size))
    number = min(max(request.args.get("page", 1, type=int), 1), last)
    skipped = (number - 1) * size
    return Page(rows[skipped : skipped + size], number, last, skipped, len(rows))


def url_with(**changes: Any) -> str:
    """This page's address with other query values. None drops one."""
    values = {**request.args.to_dict(), "page": None, **changes}
    return "?" + urlencode({name: value for name, value in values.items() if value is not None})


def name_of(learner: Learner) -> str:
    return (learner.name or learner.key) + f" ({learner.key})" * is_namesake(learner)


def is_off_roster(learner: Learner) -> bool:
    return not learner.on_roster and learner.id in off_roster(site.book)


def is_namesake(learner: Learner) -> bool:
    """Whether another learner has this name. Only staff are told."""
    if not learner.name or "staff" not in g:
        return False
    if "shared_names" not in g:
        g.shared_names = shared_names(site.book, g.staff.sections)
    return name_key(learner.name) in g.shared_names


def moment(value: datetime | str | None, form: str = "%d %b %Y, %H:%M %Z") -> str:
    """In the course's time zone."""
    when = datetime.fromisoformat(value) if isinstance(value, str) else value
    return when.astimezone(time_zone(site.course.settings.timezone)).strftime(form) if when else ""


def _ticked(text: str) -> Markup:
    """Text, with whatever stands between backticks set as code."""
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


def _held(
    results: Iterable[ExerciseResult], cells: Mapping[str, Cell]
) -> list[tuple[Hold, list[ExerciseResult]]]:
    """Results that staff have yet to settle, together where the reason is the same."""
    found: dict[tuple[Hold, str], list[ExerciseResult]] = {}
    for each in results:
        if each.hold and cells.get(each.id, each).status == "could_not_grade":
            found.setdefault((each.hold, each.message), []).append(each)
    return [(hold, held) for (hold, _), held in found.items()]


def _card(result: ExerciseResult) -> Markup:
    """The report's own card. Its styles come from exercise.css, as inline ones are forbidden."""
    return Markup(render_card(result, styles=False))


FILTERS: dict[str, Callable[..., Any]] = {
    "name": name_of,
    "moment": moment,
    "in_words": lambda entry: in_words(entry, moment),
    "number": number,
    "counted": counted,
    "printable": printable,
    "ticked": _ticked,
    "in_browser": in_browser,
    "with_formulas": with_formulas,
    "held": _held,
    "card": _card,
    "sentence": lambda text: text[:1].upper() + text[1:],
    "significant": lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}",
    "words": lambda status: status.replace("_", " "),
    "percent": lambda share, digits=0: f"{share:.{digits}%}",
}
