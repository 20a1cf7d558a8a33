"""Decisions as staff type them, in a terminal or a form."""

import re
from datetime import datetime

from gradkit.support.errors import GradkitError
from gradkit.support.moments import parse_deadline

# A comma before three digits may set off thousands, so it is not taken for a decimal one.
_POINTS = re.compile(r"[-+]?(\d+\.?|\d*\.\d+|\d*,\d\d?)")
_DAYS = re.compile(r"-?\d{1,4}")


def parse_points(text: str) -> float:
    if not _POINTS.fullmatch(text.strip()):
        raise GradkitError(f"{text!r} is not a number of points. Write it like 1.5.")
    return float(text.replace(",", "."))


def parse_lateness(text: str, zone: str) -> int | datetime:
    """Whole days late, or when the work was handed in."""
    return int(text) if _DAYS.fullmatch(text.strip()) else parse_deadline(text, zone)


def parse_days(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text.strip()):
        raise GradkitError(f"{text!r} is not a whole number of days.")
    return int(text)
