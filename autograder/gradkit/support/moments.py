"""Dates and times as people type them, and as nbgrader writes them."""

import re
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from gradkit.support.errors import GradkitError

EXAMPLE = "Write it like 2031-03-04 17:00."
_BEFORE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)", re.IGNORECASE)
_OFFSET_HOURS = -12, 14
_NAMED_ZONE = re.compile(r"(.+) (?!UTC|GMT|Z$|[AP]M$)([A-Z][\w/+-]*)")


@cache
def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        spellings = {each.casefold(): each for each in available_timezones()}
    if name.casefold() not in spellings:
        raise GradkitError(f"{name!r} is not a time zone. Use one like Europe/Zurich.")
    return ZoneInfo(spellings[name.casefold()])


def in_zone(moment: datetime, zone: str) -> datetime:
    """Take a time that states no zone to be in this one."""
    return moment if moment.tzinfo else moment.replace(tzinfo=time_zone(zone))


def parse_deadline(text: str, zone: str) -> datetime:
    """Read a deadline in the course's time zone. A date alone means the end of that day."""
    from dateutil import parser

    def read(default: datetime, dayfirst: bool = False) -> datetime:
        plain = _BEFORE_OFFSET.sub("", text)  # or dateutil reads UTC+2 as two hours behind
        return parser.parse(plain, default=default, dayfirst=dayfirst, tzinfos=refuse_abbreviation)

    def refuse_abbreviation(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise GradkitError(f"The zone {name!r} in {text!r} is ambiguous. Leave it out.")
        if not _OFFSET_HOURS[0] <= (offset or 0) / 3600 <= _OFFSET_HOURS[1]:
            raise ValueError  # as in 17:00-18:00
        return offset

    try:
        moment, other = read(datetime(2000, 1, 1)), read(datetime(2004, 3, 2, 1))
        ambiguous = not text.strip()[:4].isdigit() and read(other, True).date() != moment.date()
    except (ValueError, OverflowError):
        raise GradkitError(f"{text!r} is not a date. {EXAMPLE}") from None
    # Two defaults give two answers wherever the text left a part out.
    if moment.date() != other.date():
        raise GradkitError(f"{text!r} lacks its day, month or year. {EXAMPLE}")
    if str(moment.year) not in text:
        raise GradkitError(f"{text!r} needs all four digits of its year. {EXAMPLE}")
    if ambiguous:
        raise GradkitError(f"{text!r} could be day first or month first. {EXAMPLE}")
    if moment.hour != other.hour:
        moment = moment.replace(hour=23, minute=59, second=59)
    return in_zone(moment, zone)


def parse_timestamp(text: str, zone: str) -> datetime | None:
    """Read nbgrader's record of when work came in, in UTC. None unless it is one certain moment.

    It often ends in an abbreviation such as CST, which several zones share, so that must be one of
    `zone`'s. Without `zone`, it must be a zone's whole name or this machine's, as nbgrader needs.
    """
    from dateutil import tz

    text = text[:100].strip()
    named = _NAMED_ZONE.fullmatch(text)
    try:
        moment = parse_deadline(named[1] if named else text, "UTC")
        readings = [moment]
        if named:
            is_looked_up = "/" in named[2] or not zone
            own = tz.gettz(named[2] if is_looked_up else zone)
            both = [moment.replace(tzinfo=own, fold=fold) for fold in (0, 1) if own]
            readings = [each for each in both if each.tzname() == named[2]] or both * is_looked_up
        return readings[0].astimezone(UTC) if readings and ":" in text else None
    except (GradkitError, ValueError, OverflowError):
        return None
