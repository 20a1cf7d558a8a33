"""Times as an LMS writes them for its user, in that user's language."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import cache

_LANGUAGES = (
    *("ar", "bg", "ca", "cs", "da", "de", "de_AT", "el", "es", "et", "eu", "fi", "fr", "gl", "he"),
    *("hr", "hu", "id", "it", "lt", "lv", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sv"),
    *("tr", "uk"),
)
_AFTERNOON = re.compile(r"(?<![^\W\d])p\.? ?m\b|下午|午後|오후|μ\.?μ|\bم\b")
_MORNING = re.compile(r"(?<![^\W\d])a\.? ?m\.?$|上午|午前|오전|π\.?μ|\bص\b")
_CLOCK = re.compile(r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d))?(?=\D*$)")
_CLOCK_WITHOUT_COLON = re.compile(r"(?<= )(\d\d?)[.h_]?(\d\d)()(?=\D*$)")  # as in a file's name
_LONGEST = 80


def read_time(text: str) -> datetime | None:
    """Without a zone. None unless the text can mean only one moment."""
    text = " ".join(text[: _LONGEST + 1].casefold().split())
    clock = _CLOCK.search(text) or _CLOCK_WITHOUT_COLON.search(text)
    if not clock or len(text) > _LONGEST:
        return None
    hour, minute, second = (int(part or 0) for part in clock.groups())
    if _AFTERNOON.search(text) or _MORNING.search(text):
        hour = hour % 12 + 12 * bool(_AFTERNOON.search(text))
    moments = set()
    for year, month, day in _dates(text[: clock.start()]):
        with suppress(ValueError):
            moments.add(datetime(year, month, day, hour, minute, second))
    return moments.pop() if len(moments) == 1 else None


def _dates(text: str) -> list[tuple[int, int, int]]:
    """Each year, month and day that the text may mean."""
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    years = [each for each in numbers if 2000 <= each < 2200]
    if len(years) != 1:
        return []
    year = years[0]
    match [each for each in numbers if each != year]:
        case [month, day] if numbers[0] == year:
            return [(year, month, day)]
        case [one, other]:
            return [(year, one, other), (year, other, one)]
        case [day]:
            words = re.findall(r"[^\W\d]+", text)
            # The last is the month: a weekday comes first, and may look like one (`mar.`).
            for word in reversed(words):
                if months := _month_names(("en",)).get(word) or _month_names(_LANGUAGES).get(word):
                    return [(year, month, day) for month in months]
    return []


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
