"""Answers that may lie where they cannot be judged. They wait for staff, and are no zero."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from gradkit.authoring.stubs import stub_files
from gradkit.course import Course
from gradkit.course.assignments import assignments_of
from gradkit.course.settings import Unit
from gradkit.intake.hand_in import DOCUMENTS, listed
from gradkit.records import Note
from gradkit.records.submission import Submission
from gradkit.source.cells import MAX_ANSWER_CHARACTERS, Reading, read_sources
from gradkit.source.copies import original_stem
from gradkit.source.coverage import Coverage, coverage_of, named_after
from gradkit.source.written import text_added_near

# Our own pages, and pictures that are likelier to be plots than photos of handwriting.
_NO_ANSWER = re.compile(
    r"report\.html|.*feedback.*\.html|(?!.*(?:answer|proof|question|scan|screen|img|photo)).*\.png",
    re.IGNORECASE,
)


class Looked(NamedTuple):
    submission: Submission
    reading: Reading
    coverage: Coverage


def look_through(course: Course, submission: Submission, assignment: str) -> Looked:
    """Without `assignment`, those that it has answers for."""
    reading = read_sources(submission)
    seen = coverage_of(course, submission, reading)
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


def _units_without_code(units: list[Unit], submission: Submission) -> Iterator[Note]:
    code = [name for name, data in submission.files.items() if data.strip()]
    unread = [name for name in submission.documents if name.lower().endswith(DOCUMENTS)]
    unread += [name for name in submission.files if name not in code]
    for unit in units if unread else ():
        if (names := named_after(unit, unread)) and not named_after(unit, code):
            text = f"{unit.id} came only as {listed(names)}, which holds no code that can be run."
            yield Note(text, file=names[0])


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
