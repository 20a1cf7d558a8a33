"""What is known of the files that are not code. Their content decides, never their names."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from gradkit.course.settings import Limits
from gradkit.support import layout
from gradkit.support.errors import GradkitError

MAX_DATA_BYTES = 4 * 2**20  # in all, beside the code while it runs
NOT_KEPT = ".not-kept.txt"  # ends the name of a note that stands for a file past a limit
FROM_ANSWERS = "gradkit-written/"  # holds what was too large to show inside a written answer
EXERCISES_NOTE = """\
This folder is yours: no later release changes a file here that you have edited.

Each unit is here twice, as a script and as a notebook. Work in the one that you prefer.
If you see no units yet, install the kit as `../README.md` says, or run `gradkit check`.
"""
_OUR_PAGE = re.compile(
    rb'\s*<!doctype html>\s*<html lang="en">\s*<head>.{0,200}"Content-Security-Policy" '
    rb"content=\"default-src 'none'; style-src 'unsafe-inline'",
    re.DOTALL,
)
_FORMATTED = re.compile(r"\s*(?:\{\\rtf|%PDF-|<!doctype html|<html)", re.IGNORECASE)
_ARRAYS = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[\w.-]{1,200}\.npy", re.DOTALL)
_NUMBERS = re.compile(rb"(?:[\w,;\t\"-]*\r?\n)?[-+.,;eE\s\[\]]*\d[-+.,;eE\d\s\[\]]*")


def is_ours(data: bytes) -> bool:
    """A report or feedback page, or the note in a kit's exercises/."""
    return bool(_OUR_PAGE.match(data)) or data[:1000].split() == EXERCISES_NOTE.encode().split()


def is_formatted(text: str) -> bool:
    return bool(_FORMATTED.match(text))


def is_manifest(name: str) -> bool:
    return PurePosixPath(name).name == layout.SUBMISSION_MANIFEST


def documents(attachments: Mapping[str, bytes]) -> list[str]:
    """Those that a person may have written an answer in: all but arrays and tables of numbers."""
    return [
        name
        for name, data in sorted(attachments.items())
        if not (is_manifest(name) or name.startswith(FROM_ANSWERS))
        and data.strip()
        and not (_ARRAYS.match(data) or _NUMBERS.fullmatch(data))
    ]


def plain_text(name: str, data: bytes) -> str | None:
    """None for a file that cannot be searched for code."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    is_markup = is_formatted(text) or text.lstrip()[:1] == "<" or "\\begin{" in text
    return None if "\0" in text or is_markup or name.endswith(NOT_KEPT) else text


def require_room(limits: Limits, size: int, whose: str) -> None:
    """For the course's own data files, in a scratch space that the answer needs too."""
    if size > limits.scratch_mb * 2**20 / 4:
        raise GradkitError(
            f"The data files of {whose} fill more than a quarter of a worker's {limits.scratch_mb} "
            "MB of scratch space. Raise `scratch_mb` under `limits` in course.yml."
        )


def data_files(attachments: Mapping[str, bytes]) -> dict[str, bytes]:
    """What an answer may open while it runs: the smallest files that fit."""
    chosen, room = {}, MAX_DATA_BYTES
    for name, data in sorted(attachments.items(), key=lambda item: (len(item[1]), item[0])):
        if not is_manifest(name) and (room := room - len(data)) >= 0:
            chosen[name] = data
    return chosen
