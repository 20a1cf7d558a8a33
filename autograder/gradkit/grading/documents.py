"""Answers that may lie in files that cannot be judged. They wait for staff, and are no zero."""

import re
from pathlib import PurePosixPath

from msgspec.structs import replace

from gradkit.course import Course
from gradkit.intake.hand_in import DOCUMENTS, listed
from gradkit.sources import Reading, read_sources
from gradkit.submission import Submission


def read_with_documents(course: Course, submission: Submission) -> tuple[Submission, Reading]:
    code = [name for name, data in submission.files.items() if data.strip()]
    empty = [name for name in submission.files if name not in code]
    unread = [name for name in submission.documents if name.lower().endswith(DOCUMENTS)] + empty
    lost = [
        f"{unit.id} came only as {listed(names)}, which holds no code that can be run."
        for unit in (course.settings.units if unread else ())
        if (names := _named_after(unit.id, unread)) and not _named_after(unit.id, code)
    ]
    submission = replace(submission, unreadable=(*submission.unreadable, *lost))
    reading = read_sources(submission)
    printed = {_stem(name) for name in code}  # a printout says no more than its notebook does
    if others := [name for name in submission.documents if _stem(name) not in printed]:
        pointer = f"[No answer here. It may be in what else was handed in: {listed(others)}]"
        reading.pointers = {q.id: pointer for unit in course.settings.units for q in unit.written}
    return submission, reading


def _named_after(unit_id: str, names: list[str]) -> list[str]:
    """`Unit09.pdf` is named after `unit09_pooling`."""
    number = re.compile(
        rf"(?<![a-z]){re.escape(unit_id.partition('_')[0])}(?![a-z0-9])", re.IGNORECASE
    )
    return [name for name in names if number.search(PurePosixPath(name).name)]


def _stem(name: str) -> str:
    return PurePosixPath(name).name.partition(".")[0].casefold()
