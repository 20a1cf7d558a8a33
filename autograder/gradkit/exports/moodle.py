"""Fills in the grading worksheet that was downloaded from Moodle."""

import html
import re
from collections import Counter
from pathlib import Path

from gradkit.exports.common import Marks, comments_on, write_rows
from gradkit.gradebook import Gradebook
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.marks import Mark
from gradkit.gradebook.people import ids_of_kind
from gradkit.intake.tables import read_table
from gradkit.support.errors import GradkitError

_IDENTIFIER = re.compile(r"\D+(\d+)")  # "Participant 7", in any language
_MAXIMUM = re.compile(r"\d+[.,]\d+")


def write(
    book: Gradebook, marks: Marks, out: Path, worksheet: tuple[str, bytes] | None
) -> list[str]:
    if worksheet is None:
        raise GradkitError(
            'In Moodle, choose "Download grading worksheet", and give that file as --worksheet.'
        )
    table = [row for row in read_table(*worksheet) if any(row)]
    rows = {found[1]: row for row in table[1:] if (found := _IDENTIFIER.fullmatch(row[0].strip()))}
    if not rows or any(len(row) != len(table[0]) for row in rows.values()):
        raise GradkitError(f"{worksheet[0]} is not a grading worksheet from Moodle.")
    headings = [heading.strip().casefold() for heading in table[0]]
    maximum = _maximum_column(headings, list(rows.values()))
    theirs = _one_assignment(marks, set(rows))
    by_id, known = {mark.learner.id: mark for mark in theirs}, ids_of_kind(book, "moodle")
    emails = Counter(mark.learner.email.casefold() for mark in theirs)
    by_email = {
        m.learner.email.casefold(): m for m in theirs if emails[m.learner.email.casefold()] == 1
    }
    filled, unpenalised = set(), []
    for participant, row in rows.items():
        addressed = (by_email.get(cell.casefold()) for cell in row if "@" in cell)
        mark = by_id.get(known.get(participant, 0)) or next(filter(None, addressed), None)
        if mark is None or mark.score is None:
            continue
        scaled = mark.score / (mark.max_score or 1) * float(row[maximum].replace(",", "."))
        row[maximum - 1] = f"{scaled:.2f}".replace(".", "," if "," in row[maximum] else ".")
        if "feedback comments" in headings and (comments := comments_on(mark)):
            text = html.escape("\n".join(comments))  # Moodle takes this column as HTML
            row[headings.index("feedback comments")] = f"<p>{text}</p>".replace("\n", "<br>")
        filled.add(mark.learner.id)
        if "status" in headings and _is_late_unnoticed(mark, row[headings.index("status")]):
            unpenalised.append(mark.learner.key)
    write_rows(out, table)
    lines = [f"Filled in {len(filled)} of {len(rows)} grades for {theirs[0].assignment}."]
    if lost := [
        m.learner.key for m in theirs if m.score is not None and m.learner.id not in filled
    ]:
        lines.append(f"Graded, but not found in the worksheet: {name_some(lost)}.")
    if unpenalised:
        lines.append(
            f"Late in Moodle, but marked as on time: {name_some(unpenalised)}. "
            "See `gradkit gradebook late`."
        )
    if excused := [mark.learner.key for mark in theirs if mark.state == "excused"]:
        lines.append(f"A worksheet cannot excuse, so do that in Moodle: {name_some(excused)}.")
    return lines


def _is_late_unnoticed(mark: Mark, status: str) -> bool:
    """The download has no times, but the worksheet says "... - 2 days 3 hours late"."""
    settled = (mark.decision("lateness", str(mark.work_id)), mark.decision("score"))
    is_open = mark.due and not mark.lateness.late and all(each.value is None for each in settled)
    return bool(is_open and re.search(r"\blate\b", status))


def _maximum_column(headings: list[str], rows: list[list[str]]) -> int:
    """It follows the grade. Headings may be translated, but the maximum is the same in each row."""
    found = [
        column
        for column in range(2, len(headings))
        if len({row[column] for row in rows}) == 1 and _MAXIMUM.fullmatch(rows[0][column])
    ]
    if "maximum grade" in headings:
        column = headings.index("maximum grade")
        if all(re.fullmatch(r"\d+([.,]\d+)?", row[column]) for row in rows):
            return column
    elif found:
        return found[-1]  # the grades before it may all be equal too
    raise GradkitError("The worksheet has no maximum grade. Grade by points, not by a scale.")


def _one_assignment(marks: Marks, participants: set[str]) -> list[Mark]:
    """Moodle's numbers belong to one assignment, which guards against the wrong worksheet."""
    numbers = {
        name: {
            attempt.work.source_id
            for mark in each
            for attempt in mark.attempts
            if attempt.work.source == "moodle" and not attempt.distance
        }
        for name, each in marks.items()
    }
    fitting = [name for name in marks if numbers[name] & participants]
    if len(fitting) == 1:
        return marks[fitting[0]]
    if len(marks) > 1:
        raise GradkitError(f"Say which assignment with --assignment: {', '.join(marks)}.")
    [(name, theirs)] = marks.items()
    if numbers[name]:
        raise GradkitError(f"This worksheet is not {name}'s: its participants' numbers differ.")
    return theirs
