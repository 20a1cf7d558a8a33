"""CSV and xlsx: a row per learner, and a column per exercise."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gradkit.course.assignments import find_assignment, items_of
from gradkit.exports.common import Marks, Value, comments_on, write_rows
from gradkit.gradebook import Gradebook
from gradkit.gradebook.attention import left_out
from gradkit.gradebook.leaving import off_roster
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.term import Total, class_totals, counting_marks
from gradkit.support.files import replacing

_WHO = ("learner", "name", "email", "section")
_ABOUT = ("max", "days late", "penalty %", "comments")


def rows(book: Gradebook, marks: Marks, totals: list[Total]) -> Iterator[list[Value]]:
    """Where there is no score, a word says why."""
    headings: list[Value] = [*_WHO]
    for name in marks:
        items = items_of(book.course, find_assignment(book.course, name))
        headings += [f"{name} {each}" for each in ("total", *_ABOUT)] + [i.id for i in items]
    yield [*headings, "roster", "term total"]
    left = off_roster(book)
    final = {each.learner.id: each.final for each in totals}
    for theirs in zip(*marks.values(), strict=True):
        who = theirs[0].learner
        values = [value for mark in theirs for value in _values(mark)]
        roster = "not on the roster" * (who.id in left)
        yield [who.key, who.name, who.email, who.section, *values, roster, final[who.id]]


def _values(mark: Mark) -> list[Value]:
    days = "unknown" if mark.lateness.days is None else mark.lateness.days
    return [
        mark.state if mark.score is None else mark.score,
        mark.max_score,
        days or None,
        mark.penalty_percent or None,
        "\n".join(comments_on(mark)),
        *(cell.status if cell.score is None else cell.score for cell in mark.cells().values()),
    ]


def write(book: Gradebook, marks: Marks, out: Path, form: str) -> list[str]:
    """Returns warnings: the term total also rests on assignments that have no columns here."""
    totals = class_totals(book)
    (write_rows if form == "csv" else _write_xlsx)(out, rows(book, marks, totals))
    others = (each for each in counting_marks(totals) if each[0].assignment not in marks)
    return [str(each) for each in left_out(others)]


def _write_xlsx(out: Path, table: Iterator[list[Value]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Grades")
    sheet.freeze_panes = "C2"

    def text(value: str) -> Any:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("?", value))
        cell.data_type = "s"  # or a leading = would make it a formula
        return cell

    headings = [text(str(heading)) for heading in next(table)]
    for column, heading in enumerate(headings, start=1):
        heading.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = max(len(heading.value) + 3, 16)
    sheet.append(headings)
    for row in table:
        sheet.append([text(each) if isinstance(each, str) and each else each for each in row])
    with replacing(out) as draft:
        workbook.save(draft)
