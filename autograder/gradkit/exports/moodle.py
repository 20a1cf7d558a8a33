"""Fills in the grading worksheet that was downloaded from Moodle."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gradkit.exports.common import Destination, Marks, comments_on, write_rows
from gradkit.exports.sent import Sent
from gradkit.gradebook import Gradebook
from gradkit.gradebook.identity import is_folder_of, name_some
from gradkit.gradebook.lateness import lateness_at
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.people import ids_of_kind
from gradkit.gradebook.scaling import scaled
from gradkit.intake.headings import columns_of, grade_headings, plain
from gradkit.intake.names import MoodleName, moodle_name, squeezed
from gradkit.intake.roster import PARTICIPANT, heading_row, lms_number
from gradkit.intake.tables import read_table, tidy
from gradkit.intake.times import read_times
from gradkit.support.advice import Advice, Remedy
from gradkit.support.errors import GradkitError
from gradkit.support.moments import in_zone

_GIVE_WORKSHEET = Remedy("Give that file as --worksheet.", "Add that file here.")
_SAY_COLUMN = Remedy("Say --column HEADING --points N.", "Fill in the column and its points.")
_SAY_ASSIGNMENT = Remedy("Say it with --assignment.", "Choose it here.")
_SAY_LATENESS = Remedy(
    "Grade the download again with --worksheet, or see `gradkit gradebook late`.",
    "Set how late it was on each learner's page.",
)


class _Row(NamedTuple):
    cells: list[str]
    number: str
    blind_name: str
    fields: dict[str, str]  # such as name, email, team and time, where the headings are known
    submitted_at: datetime | None

    def is_from(self, folder: MoodleName) -> bool:
        """A team's folder has the team's number, which may be anyone's number as a participant."""
        if (team := self.fields.get("team")) and squeezed(team) == squeezed(folder.who):
            return True
        if folder.participant != self.number:
            return False
        if "identifier" in self.fields and not self.fields.keys() & {"name", "team"}:
            return True  # a worksheet for teams would name them
        names = [self.fields["name"]] if "name" in self.fields else self.cells
        return any(is_folder_of(folder.who, name) for name in (self.blind_name, *names))


def write(book: Gradebook, marks: Marks, out: Path, to: Destination) -> list[str]:
    if to.worksheet is None:
        raise GradkitError(
            Advice("In Moodle, choose “Download grading worksheet”.", _GIVE_WORKSHEET)
        )
    table = _table(to.worksheet)
    rows = _rows(table, to.worksheet[0])
    grade, maximum, comments = _grade_columns(table[0], to)
    theirs = _one_assignment(marks, rows)
    pairs = list(_pairs(book, theirs, rows))
    sent, filled = Sent(book, "moodle", theirs[0].assignment), []
    # Moodle reads a decimal point in every language, but in English it reads 8,75 as 8.
    for row in rows:
        if (earlier := lms_number(row.cells[grade])) is not None:
            row.cells[grade] = f"{earlier:.2f}"
    for row, mark in pairs:
        most = to.points if maximum is None else lms_number(row.cells[maximum])
        if most is None:
            raise GradkitError(
                f"The worksheet's maximum grade for participant {row.number} is "
                f"{row.cells[maximum or 0]!r}, which is not a number like 12.50. In Moodle, the "
                "assignment must be graded by points, not by a scale."
            )
        if (score := scaled(mark, most)) is None:
            continue
        sent[mark.learner.id] = score
        row.cells[grade] = f"{score:.2f}"
        if comments is not None and (said := comments_on(mark)):
            text = html.escape("\n".join(said))  # Moodle takes this column as HTML
            row.cells[comments] = f"<p>{text}</p>".replace("\n", "<br>")
        filled.append((row, mark))
    write_rows(out, table)
    sent.save()
    lines: list[str] = [
        f"Filled in {len(filled)} of {len(rows)} grades for {theirs[0].assignment}."
    ]
    found = {mark.learner.id for _, mark in pairs}
    if lost := [m.learner.key for m in theirs if m.score is not None and m.learner.id not in found]:
        lines.append(
            f"These learners have a mark, but are not in the worksheet: {', '.join(lost)}."
        )
    numbers = {row.number for row, _ in pairs}
    if unknown := [r.fields.get("name", r.cells[0]) for r in rows if r.number not in numbers]:
        lines.append(
            f"These are in the worksheet, but not in this gradebook: {name_some(unknown)}."
        )
    if late := [m.learner.key for row, m in filled if _is_late_unnoticed(book, m, row)]:
        fact = f"These are late in Moodle, but marked as on time: {name_some(late)}."
        lines.append(Advice(fact, _SAY_LATENESS))
    if stale := sent.taken_back(mark for row, mark in pairs if row.cells[grade].strip()):
        names = ", ".join(dict.fromkeys(mark.learner.key for mark in stale))
        lines.append(f"A worksheet cannot clear a grade. Clear the one taken back from {names}.")
    if excused := [mark.learner.key for mark in theirs if mark.state == "excused"]:
        lines.append(
            f"A worksheet cannot excuse anyone, so excuse these in Moodle: {name_some(excused)}."
        )
    return lines


def participants(
    book: Gradebook, marks: Marks, worksheet: tuple[str, bytes]
) -> tuple[str, dict[int, str]]:
    """The worksheet's assignment, and each learner's number in it.

    Members of teams are left out, since a team's files go by a number that the worksheet lacks.
    """
    rows = _rows(_table(worksheet), worksheet[0])
    theirs = _one_assignment(marks, rows)
    numbers = defaultdict(list)
    for row, mark in _pairs(book, theirs, rows):
        if not row.fields.get("team"):
            numbers[mark.learner.id].append(row.number)
    return theirs[0].assignment, {who: own[0] for who, own in numbers.items() if len(own) == 1}


def _table(worksheet: tuple[str, bytes]) -> list[list[str]]:
    table = [row for row in read_table(*worksheet) if any(row)]
    table = table[heading_row(table) :]
    for cells in table:  # a spreadsheet leaves out the empty cells at the end of a row
        cells += [""] * (len(table[0]) - len(cells))
    return table


def _rows(table: list[list[str]], filename: str) -> list[_Row]:
    columns = columns_of(table[0]) if table else {}
    at = columns.get("identifier", 0)
    fields = [{field: tidy(row[c]) for field, c in columns.items()} for row in table[1:]]
    times = read_times(each.get("time", "") for each in fields)
    rows = [
        _Row(row, found["number"], found["word"], own, times.get(own.get("time", "")))
        for row, own in zip(table[1:], fields, strict=True)
        if (found := PARTICIPANT.fullmatch(tidy(row[at])))
    ]
    if not rows:
        raise GradkitError(
            f"{filename} is not a grading worksheet from Moodle, since no row has an identifier "
            "like “Participant 7”."
        )
    if too_long := [row.number for row in rows if any(row.cells[len(table[0]) :])]:
        raise GradkitError(
            f"In {filename}, participant {too_long[0]} has more cells than there are headings. "
            "Download the worksheet from Moodle again."
        )
    return rows


def _grade_columns(row: list[str], to: Destination) -> tuple[int, int | None, int | None]:
    """Of the grade, its maximum and the comments. Like Moodle, it goes by their headings alone."""
    headings = list(map(plain, row))

    def column(heading: str) -> int | None:
        if headings.count(plain(heading)) > 1:
            raise GradkitError(f"The worksheet has two columns headed {heading!r}. Remove one.")
        return headings.index(plain(heading)) if plain(heading) in headings else None

    grade, maximum, comments = map(column, known) if (known := grade_headings(row)) else [None] * 3
    grade = column(to.column) if to.column else grade
    if grade is None or (maximum is None and to.points is None):
        question = (
            f"Which column takes the grade, and out of how many points? The worksheet has "
            f"{', '.join(row)}. It must be graded by points, not by a scale."
        )
        raise GradkitError(Advice(question, _SAY_COLUMN))
    return grade, maximum, comments


def _folders(mark: Mark) -> list[MoodleName]:
    works = (a.work for a in mark.attempts if a.work.source == "moodle" and not a.came_along)
    return [name for work in works if (name := moodle_name(work.source_name))]


class _Senders:
    """Whose work came in the folder that a row of the worksheet describes."""

    def __init__(self, marks: list[Mark]) -> None:
        self._index = defaultdict(list)
        for mark in marks:
            for folder in _folders(mark):
                for key in (folder.participant, f"team {squeezed(folder.who)}"):
                    self._index[key].append((folder, mark))

    def of(self, row: _Row) -> list[Mark]:
        keys = row.number, f"team {squeezed(row.fields.get('team', ''))}"
        found = (pair for key in keys for pair in self._index.get(key, ()))
        return list({m.learner.id: m for folder, m in found if row.is_from(folder)}.values())


def _pairs(book: Gradebook, marks: list[Mark], rows: list[_Row]) -> Iterator[tuple[_Row, Mark]]:
    """Each row with its mark: by an id, or by the folder that the work came in. Never by name."""
    listed = {mark.learner.id: mark for mark in marks if mark.learner.on_roster}
    numbered, senders = ids_of_kind(book, "moodle"), _Senders(marks)
    by_email = defaultdict(list)
    for mark in marks:
        by_email[mark.learner.email.casefold()].append(mark)
    for row in rows:
        own = listed.get(numbered.get(row.number, 0))
        addressed = [
            m for cell in row.cells if "@" in cell for m in by_email[tidy(cell).casefold()]
        ]
        own = own or (addressed[0] if len({m.learner.id for m in addressed}) == 1 else None)
        sent = senders.of(row)
        if own and row.fields.get("team") and _folders(own) and not any(m is own for m in sent):
            raise GradkitError(
                f"The worksheet has {own.learner.key} in {row.fields['team']}, but their mark is "
                f"for the work of {_folders(own)[-1].who}. Grade the download again with this "
                "worksheet."
            )
        # A record that is on no roster stands for a whole team, or for someone not yet matched.
        strangers = [mark for mark in sent if not mark.learner.on_roster]
        if own and (own.state != "missing" or not strangers):
            yield row, own
        elif len(found := strangers or ([] if row.fields.get("team") else sent)) == 1:
            yield row, found[0]


def _is_late_unnoticed(book: Gradebook, mark: Mark, row: _Row) -> bool:
    """Its status then reads "... - 2 days 3 hours late"."""
    settled = (mark.decision("lateness", str(mark.work_id)), mark.decision("score"))
    if not mark.due or mark.lateness.late or any(each.value is not None for each in settled):
        return False
    if row.submitted_at:
        moment = in_zone(row.submitted_at, book.course.settings.timezone)
        if any(each.work.submitted_at == moment for each in mark.attempts):
            return False  # that hand-in is known, and another attempt counts
        return lateness_at(moment, mark.due, mark.scheme.late).late
    return bool(re.search(r"\blate\b", row.fields.get("status", "")))


def _one_assignment(marks: Marks, rows: list[_Row]) -> list[Mark]:
    """Moodle's numbers belong to one assignment, which guards against the wrong worksheet."""
    fitting = [name for name, each in marks.items() if any(map(_Senders(each).of, rows))]
    if len(fitting) == 1:
        return marks[fitting[0]]
    if len(marks) > 1:
        question = f"Which is this worksheet for: {' or '.join(marks)}?"
        raise GradkitError(Advice(question, _SAY_ASSIGNMENT))
    [(name, theirs)] = marks.items()
    if any(map(_folders, theirs)):
        raise GradkitError(f"This worksheet is not {name}'s: its participants' numbers differ.")
    return theirs
