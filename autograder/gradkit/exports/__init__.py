"""Grades, feedback and packages for other graders. Each format is imported when it is used."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gradkit.support.errors import GradkitError

if TYPE_CHECKING:
    from gradkit.gradebook import Gradebook

# Each format's usual file name, after the assignment's id.
FORMATS = {
    "csv": "grades.csv",
    "xlsx": "grades.xlsx",
    "canvas": "canvas.csv",
    "moodle": "moodle.csv",
    "feedback": "feedback.zip",
    "nbgrader": "nbgrader",
    "gradescope": "gradescope.zip",
}
PACKAGES = ("nbgrader", "gradescope")  # these hold the course, and no marks
_MOST_POINTS = 1_000_000


def default_name(form: str, assignment: str | None) -> str:
    return f"{assignment}-{FORMATS[form]}" if assignment else FORMATS[form]


def export(
    book: "Gradebook",
    form: str,
    out: Path,
    assignment: str | None = None,
    worksheet: tuple[str, bytes] | None = None,
    column: str = "",
    points: float | None = None,
    who: str = "",
    take_roster: Callable[..., list[str]] | None = None,
) -> list[str]:
    """Write `out`, and return lines for the user. Canvas may need further files beside it.

    `worksheet` is the LMS's own file, and `column` and `points` are the assignment's there.
    Canvas's file is a roster too. It is imported in the name of `who`, by `take_roster` if given.
    """
    if form not in FORMATS:
        raise GradkitError(f"There is no format {form!r}. Choose from: {', '.join(FORMATS)}.")
    if form in PACKAGES:
        package = importlib.import_module(f"gradkit.integrations.{form}.export")
        return package.write(book.course, book.secret, out, assignment)
    from gradkit.exports import canvas, common, feedback, moodle, sheets
    from gradkit.gradebook.audit import Signature, login_name
    from gradkit.gradebook.people import import_roster

    if out.is_dir():
        raise GradkitError(f"{out} is a folder. Name a file, such as {out / FORMATS[form]}.")
    if points is not None and not 0 < points <= _MOST_POINTS:
        raise GradkitError(f"The points must be above 0, and at most {_MOST_POINTS:,}.")
    lines: list[str] = []
    if form == "canvas" and worksheet:
        by = Signature(who or login_name(), "given for an export")
        _, *lines = (take_roster or import_roster)(book, canvas.read_gradebook(worksheet), by)
    marks = common.marks_to_export(book, assignment)
    warnings = list(common.warnings(book, marks))  # first, as a broken course must write nothing
    if form in ("canvas", "moodle"):
        destination = common.Destination(worksheet, column.strip(), points)
        lines += (canvas if form == "canvas" else moodle).write(book, marks, out, destination)
    elif form == "feedback":
        lines = feedback.write(book, marks, out, worksheet)
    else:
        warnings += sheets.write(book, marks, out, form)
    if form not in ("csv", "xlsx"):
        warnings += common.too_early(book, marks)
    return [f"Wrote {out}.", *lines, *warnings]
