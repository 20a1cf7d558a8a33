"""A page for each learner, named so that their LMS takes it back in bulk."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gradkit.course.assignments import exercises_of, find_assignment
from gradkit.exports import moodle
from gradkit.exports.common import Marks, comments_on
from gradkit.gradebook import Gradebook
from gradkit.gradebook.decisions import TOTAL
from gradkit.gradebook.mark_record import Cell, Mark
from gradkit.gradebook.results import results_of
from gradkit.intake.names import brightspace_name, canvas_name, moodle_name
from gradkit.records import SubmissionResult
from gradkit.report.page import render_report
from gradkit.report.terminal import score_text
from gradkit.support.advice import Advice, Remedy
from gradkit.support.files import replacing
from gradkit.support.wording import counted

_NO_MARK = {
    "missing": "Nothing was handed in.",
    "excused": "You are excused from this assignment.",
    "pending": "Your mark is not final yet.",
    "could_not_grade": "Some of this could not be graded. That is not a zero: staff will look.",
}
_GIVE_WORKSHEET = Remedy(
    "For Moodle, give the assignment's grading worksheet as --worksheet.",
    "For Moodle, add the assignment's grading worksheet here.",
)
_NOT_IN_WORKSHEET = (
    "The worksheet must give their email address as the roster has it, and put them in no team."
)


def write(
    book: Gradebook, marks: Marks, out: Path, worksheet: tuple[str, bytes] | None = None
) -> list[str]:
    """Moodle's `worksheet` numbers those who did not hand in there."""
    numbers: dict[int, str] = {}
    if worksheet:
        assignment, numbers = moodle.participants(book, marks, worksheet)
        marks = {assignment: marks[assignment]}
    names: set[str] = set()
    apart: list[str] = []
    elsewhere: list[str] = []
    with replacing(out) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for assignment, theirs in marks.items():
            folder = f"{assignment}/" if len(marks) > 1 else ""
            given = [mark for mark in theirs if mark.state != "missing"]
            planned = list(_plan(book, given, numbers, apart))
            sources = {attempt.work.source for mark in given for attempt in mark.attempts}
            if worksheet or sources & {"canvas", "moodle", "brightspace", "upload"}:
                elsewhere += [m.learner.key for m in given if not _name_for_lms(m, numbers)]
            for plan, page in zip(planned, _pages(book, assignment, planned), strict=True):
                name = folder + plan.file
                while name.casefold() in names:
                    name = name.replace(".html", f"-{plan.mark.learner.id}.html")
                names.add(name.casefold())
                archive.writestr(name, page)
    several = " For a bulk upload, export one assignment at a time." * (len(marks) > 1)
    lines = [f"It holds {len(names)} pages.{several}"]
    if apart:
        lines.append(
            "A team sees one upload together, so pass these pages on by hand, as they differ "
            f"within a team: {', '.join(apart)}."
        )
    if elsewhere:
        fact = (
            "These learners did not hand in through the LMS, so it cannot match their pages: "
            f"{', '.join(dict.fromkeys(elsewhere))}."
        )
        lines.append(f"{fact} {_NOT_IN_WORKSHEET}" if worksheet else Advice(fact, _GIVE_WORKSHEET))
    return lines


class _Plan(NamedTuple):
    mark: Mark
    file: str
    to: str  # whom the heading names


def _plan(
    book: Gradebook, marks: list[Mark], numbers: dict[int, str], apart: list[str]
) -> Iterator[_Plan]:
    """A team gets one page if it would be the same for all. Members who do not go into `apart`."""
    sharing = defaultdict(list)
    for mark in marks:
        sharing[_name_for_lms(mark, numbers)].append(mark)
    for name, team in sharing.items():
        called = [mark.learner.name or mark.learner.key for mark in team]
        if name and (len(team) == 1 or _are_alike(book, team)):
            yield _Plan(team[0], name, ", ".join(called))
            continue
        for mark, to in zip(team, called, strict=True):
            yield _Plan(mark, re.sub(r"[^\w@ -]", "_", mark.learner.key)[:100] + ".html", to)
            apart += [mark.learner.key] * bool(name)


def _are_alike(book: Gradebook, team: list[Mark]) -> bool:
    seen = [(mark.cells(), list(remarks(book, mark, mark.cells()))) for mark in team]
    return all(each == seen[0] for each in seen)


def _pages(book: Gradebook, name: str, planned: list[_Plan]) -> Iterator[str]:
    marks = [plan.mark for plan in planned]
    course, assignment = book.course, find_assignment(book.course, name)
    exercises = exercises_of(course, assignment)
    judged = results_of(book, ((m.work_id, exercises) for m in marks if m.work_id is not None))
    for mark, _, to in planned:
        cells = mark.cells()
        result = SubmissionResult.of("", []) if mark.work_id is None else next(judged)
        for each in result.exercises:
            if cells[each.id].status == "overridden":
                each.score = cells[each.id].score
                if each.status == "could_not_grade":
                    each.status = "passed" if each.score == each.max_score else "failed"
                    each.message, each.ideas = "Marked by staff.", []
        yield render_report(
            course,
            SubmissionResult.of(mark.learner.key, result.exercises, notes=result.notes),
            heading=f"{assignment.title}: {to}",
            mark=_headline(mark),
            remarks=list(remarks(book, mark, cells)),
        )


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
        days = counted(mark.lateness.days or 0, "day")
        yield f"It was {days} late, which costs {percent:g}% of the {mark.points:g} points earned."
    if spent := mark.slip_days_spent:
        yield f"Your slip days paid for {counted(spent, 'late day')}."
    units = book.course.units_in(find_assignment(book.course, mark.assignment))
    for question in (question for unit in units for question in unit.written):
        cell = cells[question.id]
        points = "not marked" if cell.score is None else score_text(cell.score, question.points)
        yield f"Written answer {question.id}: {points}."
    for item, cell in cells.items():
        if cell.status == "overridden":
            yield f"Staff set {item} to {score_text(cell.score, book.course.points[item])}."
    yield from comments_on(mark)


def _name_for_lms(mark: Mark, numbers: dict[int, str]) -> str:
    """It starts like the download's name, where each LMS's importer looks for the ids."""
    for work in (attempt.work for attempt in reversed(mark.attempts) if not attempt.came_along):
        name, source = work.source_name, work.source
        if source == "canvas" and (
            found := canvas_name(name, work.source_id.removeprefix("anon_"))
        ):
            # Canvas takes the first two numbers, so a team's own must not stand apart.
            start = found.who.replace("_", "") + name[len(found.who) : -len(found.file)]
        elif source == "moodle" and (folder := moodle_name(name)):
            start = name.removesuffix(folder.file).removesuffix("_") + "_"
        elif source == "brightspace" and (upload := brightspace_name(name)):
            start = name[: name.index(upload.stamp) + len(upload.stamp)] + " - "
        else:
            continue
        return re.sub(r"[/\\]", "_", start) + "feedback.html"
    if number := numbers.get(mark.learner.id):
        # Moodle splits the name at underscores, and passes over one that starts with a dot.
        who = " ".join(re.findall(r"[^\W_]+", mark.learner.name or mark.learner.key))[:60]
        return f"{who or 'Participant'}_{number}_assignsubmission_file_feedback.html"
    return ""
