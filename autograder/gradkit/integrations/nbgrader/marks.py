"""Writes the marks that a gradkit course gave, and its feedback pages, into an nbgrader course.

It serves `gradkit grade` in a gradkit course. `native/` serves a course that has only nbgrader.
"""

import warnings
from collections import Counter
from collections.abc import Iterable
from datetime import UTC
from pathlib import Path
from typing import Any

from gradkit.course import Course
from gradkit.course.nbgrader_layout import DATABASE, EXCHANGE_FILES, SUBMITTED, cell_id_for
from gradkit.judge.verdict import marks
from gradkit.records import SubmissionResult
from gradkit.records.submission import Submission
from gradkit.support.errors import GradkitError
from gradkit.support.files import write_whole
from gradkit.support.wording import counted


def write_back(
    path: Path, course: Course, graded: Iterable[tuple[Submission, SubmissionResult]]
) -> list[str]:
    """Put marks into nbgrader's gradebook and pages into feedback/. Returns lines for the user.

    Marks and comments that staff gave in nbgrader stay as they are.
    """
    if not (path / DATABASE).is_file():
        return [f"{path} has no {DATABASE}. Run `nbgrader generate_assignment`, and grade again."]
    try:
        from nbgrader.api import Gradebook
    except ImportError:
        return ["To get these marks into nbgrader's gradebook, install gradkit's nbgrader extra."]
    from sqlalchemy.exc import SAWarning, SQLAlchemyError

    written = 0
    left_out: Counter[str] = Counter()
    try:
        # nbgrader's own way of adding a submission draws these warnings.
        quiet = warnings.catch_warnings(action="ignore", category=SAWarning)
        with quiet, Gradebook(f"sqlite:///{(path / DATABASE).resolve()}") as book:
            for submission, result in graded:
                student, _, assignment = submission.source_name.partition("/")
                if notebooks := _record(book, student, assignment, submission, result):
                    _write_feedback(path, course, Path(student, assignment), notebooks)
                    written += 1
                else:
                    left_out[assignment] += 1
    except SQLAlchemyError as error:
        reason = str(error).partition("\n")[0]
        raise GradkitError(f"{path / DATABASE} cannot be written: {reason}") from None
    return [
        f"Wrote the marks of {counted(written, 'submission')} to {path / DATABASE}, and pages to "
        "feedback/.",
        *(
            f"nbgrader has no test cells for the exercises of {assignment}, so the marks of "
            f"{counted(count, 'submission')} were left out. Run `nbgrader generate_assignment "
            f"{assignment}`, and grade again. If it has tests of its own, add "
            f"`--assignment {assignment}`."
            for assignment, count in left_out.items()
        ),
    ]


def _record(
    book: Any, student: str, assignment: str, submission: Submission, result: SubmissionResult
) -> dict[str, SubmissionResult]:
    """Returns each notebook that got marks, with its part of the result."""
    shares = _shares_by_cell(result)
    known = [each for each in book.assignments if each.name == assignment]
    cells = (cell for each in known for n in each.notebooks for cell in n.grade_cells)
    if not any(cell.name in shares for cell in cells):
        return {}
    book.update_or_create_student(student)
    at = submission.submitted_at
    timing = {"timestamp": at.astimezone(UTC).replace(tzinfo=None)} if at else {}
    parts = {}
    for notebook in book.update_or_create_submission(assignment, student, **timing).notebooks:
        grades = {grade.name: grade for grade in notebook.grades if grade.name in shares}
        for name, grade in grades.items():
            share = shares[name]
            grade.auto_score = None if share is None else marks(grade.max_score, share)
            grade.needs_manual_grade = share is None and grade.manual_score is None
        if grades:
            exercises = [e for e in result.exercises if {e.id, cell_id_for(e.id)} & grades.keys()]
            answers = [answer for answer in result.written if answer.id in grades]
            parts[notebook.name] = SubmissionResult.of(student, exercises, answers, result.notes)
    book.db.commit()
    return parts


def _shares_by_cell(result: SubmissionResult) -> dict[str, float | None]:
    """The share of each cell's points that was earned. None waits for staff."""
    shares: dict[str, float | None] = {}
    for each in result.exercises:
        share = None if each.score is None else each.score / (each.max_score or 1)
        shares[each.id] = shares[cell_id_for(each.id)] = share
    may_be_unread = any(
        each.hold and each.hold.reason == "unread_file" for each in result.exercises
    )
    for answer in result.written:
        shares[answer.id] = None if answer.text or may_be_unread else 0
    return shares


def _write_feedback(
    path: Path, course: Course, place: Path, notebooks: dict[str, SubmissionResult]
) -> None:
    from gradkit.report.page import render_report

    files = {
        f"{name}.html": render_report(course, part, heading=f"{part.learner}: {name}").encode()
        for name, part in notebooks.items()
    }
    for name in EXCHANGE_FILES:
        original = path / SUBMITTED / place / name
        if original.is_file() and not original.is_symlink():
            files[name] = original.read_bytes()
    for name, data in files.items():
        write_whole(path / "feedback" / place / name, data)
