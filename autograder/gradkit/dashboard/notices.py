"""Warnings for the next page that staff open. They wait here, as a cookie holds too little."""

import secrets
from collections import deque
from collections.abc import Iterable

from flask import flash, get_flashed_messages

_CATEGORY = "warnings"
_waiting: deque[tuple[str, list[str]]] = deque(maxlen=100)


def warn(lines: Iterable[str]) -> None:
    if told := list(lines):
        key = secrets.token_hex(8)
        _waiting.append((key, told))
        flash(key, _CATEGORY)


def warnings() -> list[str]:
    keys = get_flashed_messages(category_filter=[_CATEGORY])
    return [line for key, lines in list(_waiting) if key in keys for line in lines]
