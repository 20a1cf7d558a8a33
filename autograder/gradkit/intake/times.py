"""Times as an LMS or a spreadsheet writes them, in its user's language."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from enum import Enum
from functools import cache

_LANGUAGES = (
    *("ar", "bg", "ca", "cs", "da", "de", "de_AT", "el", "es", "et", "eu", "fi", "fr", "gl", "he"),
    *("hr", "hu", "id", "it", "lt", "lv", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sv"),
    *("tr", "uk"),
)
_AFTERNOON = re.compile(r"(?<![^\W\d])p\.? ?m\b|下午|午後|오후|μ\.?μ|\bم\b")
_MORNING = re.compile(r"(?<![^\W\d])a\.? ?m\.?$|上午|午前|오전|π\.?μ|\bص\b")
_CLOCK = re.compile(r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?=\D*$)")
_CLOCK_WITHOUT_COLON = re.compile(r"(?<= )(\d\d?)[.h_]?(\d\d)()(?=\D*$)")  # as in a file's name
_ZONE = re.compile(
    r"(?<![^\W\d])(?:z|utc|gmt)$"
    r"|(?:utc|gmt)? ?(?P<sign>[-+])(?P<hours>0?\d|1[0-4])(?::?(?P<minutes>00|30|45))?$"
)
# Any other word after the clock may be a time zone, or "afternoon" in another language.
_AFTER_CLOCK = re.compile(r"\W*(?:[ap]\.? ?m|[πμ]\.?μ|[صم]|uhr|uur|hr?s?|horas|ч|น)?\W*")
_LONGEST = 80


class _Order(Enum):
    NAMED_MONTH = 1
    YEAR_FIRST = 2
    DAY_FIRST = 3
    MONTH_FIRST = 4


_YEAR_LAST = {_Order.DAY_FIRST, _Order.MONTH_FIRST}


def read_times(texts: Iterable[str]) -> dict[str, datetime]:
    """The times of one column or download, without those that could mean two moments or none.

    They share one order of day and month, so 14/03/2031 shows what 04/03/2031 means.
    A time has a zone only if its text states one.
    """
    readings = {text: _readings(text) for text in texts}
    proven = {order for each in readings.values() if len(each) == 1 for order in each} & _YEAR_LAST
    times = {}
    for text, each in readings.items():
        moments = {each[order] for order in each.keys() & proven or each}
        # A spreadsheet in another locale swaps day and month where it can, and keeps the rest.
        at = each.get(_Order.YEAR_FIRST)
        may_be_swapped = proven and at and at.day <= 12 and at.day != at.month
        if len(moments) == 1 and not may_be_swapped:
            times[text] = moments.pop()
    return times


def _readings(text: str) -> dict[_Order, datetime]:
    if len(text) > _LONGEST:
        return {}
    text, zone = " ".join(text.casefold().split()), None
    if stated := _ZONE.search(text):
        ahead = timedelta(hours=int(stated["hours"] or 0), minutes=int(stated["minutes"] or 0))
        text = text[: stated.start()].strip()
        zone = timezone(-ahead if stated["sign"] == "-" else ahead)
    clock = _CLOCK.search(text) or _CLOCK_WITHOUT_COLON.search(text)
    if not clock or not _AFTER_CLOCK.fullmatch(text, clock.end()):
        return {}
    hour, minute, second = (int(part or 0) for part in clock.groups())
    if _AFTERNOON.search(text) or _MORNING.search(text):
        hour = hour % 12 + 12 * bool(_AFTERNOON.search(text))
    moments = {}
    for order, (year, month, day) in _dates(text[: clock.start()]).items():
        with suppress(ValueError):
            moments[order] = datetime(year, month, day, hour, minute, second, tzinfo=zone)
    return moments


def _dates(text: str) -> dict[_Order, tuple[int, int, int]]:
    """Each year, month and day that the text may mean."""
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    years = [each for each in numbers if 2000 <= each < 2200]
    if len(years) != 1:
        return {}
    year = years[0]
    match [each for each in numbers if each != year]:
        case [month, day] if numbers[0] == year:
            return {_Order.YEAR_FIRST: (year, month, day)}
        case [one, other]:
            return {_Order.MONTH_FIRST: (year, one, other), _Order.DAY_FIRST: (year, other, one)}
        case [day]:
            words = re.findall(r"[^\W\d]+", text)
            # The last is the month: a weekday comes first, and may look like one (`mar.`).
            for word in reversed(words):
                if months := _month_names(("en",)).get(word) or _month_names(_LANGUAGES).get(word):
                    is_clear = len(months) == 1
                    return {_Order.NAMED_MONTH: (year, min(months), day)} if is_clear else {}
    return {}


@cache
def _month_names(languages: tuple[str, ...]) -> dict[str, set[int]]:
    from babel.dates import get_month_names

    months = defaultdict(set)
    for language in languages:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for month, name in get_month_names(width, context, language).items():
                    if words := re.findall(r"[^\W\d]+", name.casefold()):
                        months[words[-1]].add(month)
    return dict(months)
