"""Answers that may lie where they cannot be judged. They wait for staff, and are no zero."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from gradkit.copies import original_stem
from gradkit.course import Course
from gradkit.gradebook.assignments import assignments_of
from gradkit.grading.glance import Glance, glance
from gradkit.intake.hand_in import DOCUMENTS, listed
from gradkit.settings import Unit
from gradkit.sources import MAX_ANSWER_CHARACTERS, Reading, read_sources
from gradkit.stubs import stub_files
from gradkit.submission import Submission
from gradkit.written import text_added_near

# Our own pages, and pictures that are likelier to be plots than photos of handwriting.
_NO_ANSWER = re.compile(
    r"report\.html|.*feedback.*\.html|(?!.*(?:answer|proof|question|scan|screen|img|photo)).*\.png",
    re.IGNORECASE,
)


class Looked(NamedTuple):
    submission: Submission
    reading: Reading
    glance: Glance


def look_through(course: Course, submission: Submission, assignment: str) -> Looked:
    """Without `assignment`, those that it has answers for."""
    reading = read_sources(submission)
    seen = glance(course, submission, reading)
    units = [
        unit
        for each in assignments_of(course)
        if each.id == assignment or (not assignment and seen.answered.intersection(each.units))
        for unit in course.units_in(each)
    ]
    lost = list(_units_without_code(units, submission))
    reading.unreadable += lost
    printed = set(map(original_stem, submission.files))  # a printout says no more than its notebook
    documents = [
        name
        for name in submission.documents
        if original_stem(name) not in printed and not _NO_ANSWER.fullmatch(PurePosixPath(name).name)
    ]
    blank = [(u, q.id) for u in units for q in u.written if q.id not in reading.written]
    for unit, question in blank if reading.sources else ():  # without code it all waits anyway
        if leads := _leads(course, unit, question, reading, documents):
            reading.written[question] = leads[:MAX_ANSWER_CHARACTERS]
    unreadable, kept = (*submission.unreadable, *lost), tuple(documents if blank else ())
    return Looked(replace(submission, unreadable=unreadable, documents=kept), reading, seen)


def _units_without_code(units: list[Unit], submission: Submission) -> Iterator[str]:
    code = [name for name, data in submission.files.items() if data.strip()]
    unread = [name for name in submission.documents if name.lower().endswith(DOCUMENTS)]
    unread += [name for name in submission.files if name not in code]
    for unit in units if unread else ():
        if (names := _named_after(unit, unread)) and not _named_after(unit, code):
            yield f"{unit.id} came only as {listed(names)}, which holds no code that can be run."


def _named_after(unit: Unit, names: list[str]) -> list[str]:
    """`Unit09.pdf` is named after `unit09_pooling`."""
    number = rf"(?i)(?<![a-z]){re.escape(unit.id.partition('_')[0])}(?![a-z0-9])"
    return [name for name in names if re.search(number, PurePosixPath(name).name)]


def _leads(
    course: Course, unit: Unit, question: str, reading: Reading, documents: list[str]
) -> str:
    """What staff read in the place of a blank answer."""
    leads = []
    if any(cell and question in cell for cell in reading.prose):
        stubs = {path.name: text.encode() for path, text in stub_files(course, [unit.id]).items()}
        leads = text_added_near(question, reading.prose, read_sources(Submission("", stubs)).prose)
    leads += [f"Also handed in: {listed(documents)}"] * bool(documents)
    return (
        "\n\n".join(["[The answer's cell is blank, but it may be here.]", *leads]) if leads else ""
    )
