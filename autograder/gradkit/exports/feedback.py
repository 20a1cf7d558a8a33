"""A page for each learner, named so that their LMS takes it back in bulk."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from gradkit.course.assignments import exercises_of, find_assignment
from gradkit.exports.common import Marks, comments_on
from gradkit.gradebook import Gradebook
from gradkit.gradebook.decisions import TOTAL
from gradkit.gradebook.marks import Cell, Mark
from gradkit.gradebook.results import results_of
from gradkit.records import SubmissionResult
from gradkit.report.page import render_report
from gradkit.report.terminal import score_text
from gradkit.support.files import replacing

# What each LMS's importer reads: Canvas the user and attachment, Moodle the participant.
_PREFIXES = {
    "canvas": re.compile(r"[^/\\]*?_\d+_\d+_"),
    "moodle": re.compile(r"[^/\\]*?_\d+_assignsubmission_[a-z]+"),
}
_NO_MARK = {
    "missing": "Nothing was handed in.",
    "excused": "You are excused from this assignment.",
    "pending": "Your mark is not final yet.",
    "could_not_grade": "Some of this could not be graded. That is not a zero: staff will look.",
}


def write(book: Gradebook, marks: Marks, out: Path) -> list[str]:
    names: set[str] = set()
    with replacing(out) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for assignment, theirs in marks.items():
            folder = f"{assignment}/" if len(marks) > 1 else ""
            for mark, page in _pages(book, assignment, [m for m in theirs if m.state != "missing"]):
                name = folder + _file_name(mark)
                while name.casefold() in names:
                    name = name.replace(".html", f"-{mark.learner.id}.html")
                names.add(name.casefold())
                archive.writestr(name, page)
    several = " For a bulk upload, export one assignment at a time." * (len(marks) > 1)
    return [f"It holds {len(names)} pages.{several}"]


def _pages(book: Gradebook, name: str, marks: list[Mark]) -> Iterator[tuple[Mark, str]]:
    course, assignment = book.course, find_assignment(book.course, name)
    exercises = exercises_of(course, assignment)
    judged = results_of(book, ((m.work_id, exercises) for m in marks if m.work_id is not None))
    for mark in marks:
        cells = mark.cells()
        result = SubmissionResult.of("", []) if mark.work_id is None else next(judged)
        for each in result.exercises:
            if cells[each.id].status == "overridden":
                each.score = cells[each.id].score
                if each.status == "could_not_grade":
                    each.status = "passed" if each.score == each.max_score else "failed"
                    each.message, each.ideas = "Marked by staff.", []
        page = render_report(
            course,
            SubmissionResult.of(mark.learner.key, result.exercises, notes=result.notes),
            heading=f"{assignment.title}: {mark.learner.name or mark.learner.key}",
            mark=_headline(mark),
            remarks=list(remarks(book, mark, cells)),
        )
        yield mark, page


def _headline(mark: Mark) -> str:
    return "excused" if mark.state == "excused" else score_text(mark.score, mark.max_score)


def remarks(book: Gradebook, mark: Mark, cells: dict[str, Cell]) -> Iterator[str]:
    """How the mark follows from the exercises. Staff's reasons stay in the audit trail."""
    if mark.score is None:
        yield _NO_MARK[mark.state]
    else:
        by_staff = ", set by staff" * (mark.decision("score", TOTAL).value is not None)
        yield f"Your mark for this assignment: {score_text(mark.score, mark.max_score)}{by_staff}."
    if percent := mark.penalty_percent:
        days = f"{mark.lateness.days} day{'s' * (mark.lateness.days != 1)}"
        yield f"It was {days} late, which costs {percent:g}% of the {mark.points:g} points earned."
    units = book.course.units_in(find_assignment(book.course, mark.assignment))
    for question in (question for unit in units for question in unit.written):
        cell = cells[question.id]
        points = "not marked" if cell.score is None else score_text(cell.score, question.points)
        yield f"Written answer {question.id}: {points}."
    for item, cell in cells.items():
        if cell.status == "overridden":
            yield f"Staff set {item} to {score_text(cell.score, book.course.points[item])}."
    yield from comments_on(mark)


def _file_name(mark: Mark) -> str:
    for work in (attempt.work for attempt in reversed(mark.attempts) if not attempt.distance):
        if work.source in _PREFIXES and (found := _PREFIXES[work.source].match(work.source_name)):
            return f"{found[0].removesuffix('_')}_feedback.html"
    return re.sub(r"[^\w@ -]", "_", mark.learner.key)[:100] + ".html"
