"""Reads a class list as Canvas, Moodle, Blackboard, nbgrader or a spreadsheet saves it."""

import re
from collections import Counter
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from gradkit.intake.headings import columns_of, grade_headings
from gradkit.intake.tables import read_table, tidy
from gradkit.intake.times import read_times
from gradkit.support.errors import GradkitError

_ALIASES = ("login", "id", "sis", "canvas", "moodle", "lms")
_IDS = ("learner", "login", "id", "canvas", "sis", "email", "identifier")  # best first
_CANVAS_TEST_STUDENT = ("student, test", "test student")
PARTICIPANT = re.compile(r"(?P<word>\D+?) ?(?P<number>\d+)")  # "Participant 7", translated
_NOT_ABOUT_WHO = ("section", "team", "status", "time")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand )?totals?(:.*)?|average", re.IGNORECASE)
_RULE = re.compile(r"(```|~~~).*|[\W_]+")  # a Markdown fence, or a line of dashes
_NOTE = re.compile(r"(#|//|\*+) .*|.*:( .*)?|(\S+ ){7}.*")
_PHRASE = re.compile(r".*[^\W\d]{2}.* .*")
_EXTENSION = re.compile("(?i)extens|verlänger|prolong|prórrog|prorog|uitstel")
_MARK = re.compile(r"\d{1,3}([.,]\d+)?%?")
_CANVAS_ASSIGNMENT = re.compile(r"(?P<title>.*) \(\d+\)")
_ROWS_ABOVE_HEADINGS = 30


class RosterEntry(Struct, frozen=True):
    learner: str
    name: str = ""
    email: str = ""
    section: str = ""
    aliases: dict[str, str] = {}  # other ids, by kind: login, id, sis, canvas, moodle or lms
    team: str = ""  # in Moodle's worksheet or Canvas's list of groups
    blind_name: str = ""  # what Moodle calls everyone under blind marking
    submitted_at: datetime | None = None  # with a zone only if the file states one
    unread_time: str = ""  # what the file has instead, if that could mean two moments or none
    is_extended: bool = False  # Moodle has given them a deadline of their own


class CanvasColumn(Struct, frozen=True):
    """An assignment in Canvas's gradebook."""

    heading: str  # its title and its number
    title: str
    points: float


class Roster(list[RosterEntry]):
    """The learners, and what else the file says."""

    def __init__(self, entries: list[RosterEntry], canvas_columns: list[CanvasColumn]) -> None:
        super().__init__(entries)
        self.canvas_columns = canvas_columns


def read_roster(filename: str, data: bytes) -> Roster:
    rows = [[tidy(cell) for cell in row] for row in read_table(filename, data)]
    start = heading_row(rows)
    columns = columns_of(rows[start]) if rows else {}
    if not columns.keys() - set(_NOT_ABOUT_WHO):
        raise GradkitError(
            f"{filename} has no row of headings. Name a column id, username, email or name. "
            "In a workbook, the class list must be the first sheet."
        )
    headings, listed = rows[start], list[tuple[int, RosterEntry]]()
    is_worksheet = bool(grade_headings(headings))
    at_time = columns.get("time", len(headings))
    times = read_times(row[at_time] for row in rows[start + 1 :] if at_time < len(row))
    for number, row in enumerate(rows[start + 1 :], start=start + 2):
        fields = {field: row[at] for field, at in columns.items() if at < len(row) and row[at]}
        if row == headings or not _is_learner(fields, columns, at_top=not listed):
            continue
        try:
            if any(row[len(headings) :]):
                raise GradkitError("it has more cells than there are headings")
            _refuse_note(fields)
            listed.append((number, _entry(fields, columns, is_worksheet, times)))
        except GradkitError as error:
            raise GradkitError(f"{filename}, row {number}: {error}.") from None
    if not listed:
        raise GradkitError(f"{filename} lists nobody below its headings.")
    try:
        if not columns.keys() & set(_IDS):
            _refuse_unread_ids(headings, [rows[number - 1] for number, _ in listed], columns)
        entries = _each_once(listed)
    except GradkitError as error:
        raise GradkitError(f"{filename}, {error}.") from None
    above = rows[start + 1 : listed[0][0] - 1] if "canvas" in columns else []
    return Roster(entries, _canvas_columns(headings, above))


def heading_row(rows: list[list[str]]) -> int:
    candidates = range(min(len(rows), _ROWS_ABOVE_HEADINGS))
    return max(candidates, key=lambda index: len(columns_of(rows[index])), default=0)


def _each_once(listed: list[tuple[int, RosterEntry]]) -> list[RosterEntry]:
    """Of each row's number and entry. Someone in two sections may have two rows."""
    numbered = Counter(name for name, _ in {(e.name, e.aliases.get("moodle")) for _, e in listed})
    entries: dict[str, tuple[int, RosterEntry]] = {}
    for number, entry in listed:
        if entry.learner == entry.name and "moodle" in entry.aliases and numbered[entry.name] > 1:
            entry = replace(entry, learner=f"{entry.name} {entry.aliases['moodle']}")
        first_number, first = entries.setdefault(entry.learner.casefold(), (number, entry))
        is_same = (first.name, first.email, first.aliases) == (
            entry.name,
            entry.email,
            entry.aliases,
        )
        if not is_same or (first.learner == first.name and first != entry):
            raise GradkitError(
                f"row {number}: the id {entry.learner} belongs to someone else in row "
                f"{first_number}"
            )
        if (first.submitted_at, first.unread_time) != (entry.submitted_at, entry.unread_time):
            raise GradkitError(
                f"row {number}: {entry.learner} has another time of submission in row "
                f"{first_number}. Keep only the row that belongs to this download"
            )
    return [entry for _, entry in entries.values()]


def _refuse_unread_ids(headings: list[str], rows: list[list[str]], columns: dict[str, int]) -> None:
    """Names serve as ids only if no column with an unknown heading tells people apart better."""
    distinct = {tuple(row) for row in rows}
    known = len({tuple(row[at] for at in columns.values() if at < len(row)) for row in rows})
    for at, heading in enumerate(headings):
        values = {row[at] for row in distinct if at < len(row) and row[at]}
        is_like_ids = 1 < len(values) == len(distinct) and not all(map(_MARK.fullmatch, values))
        if at not in columns.values() and (
            is_like_ids or (len(values) > 1 and known < len(distinct))
        ):
            raise GradkitError(
                f"column {at + 1}: the heading {heading!r} is not known, and no column holds ids. "
                "Name it id, username, email, first name or last name, or remove it"
            )


def _canvas_columns(headings: list[str], above_learners: list[list[str]]) -> list[CanvasColumn]:
    """Of the rows that Canvas puts first, only Points Possible holds numbers."""
    return [
        CanvasColumn(heading, found["title"], points)
        for row in above_learners
        for heading, cell in zip(headings, row, strict=False)
        if (found := _CANVAS_ASSIGNMENT.fullmatch(heading))
        and (points := lms_number(cell)) is not None
    ]


def lms_number(text: str) -> float | None:
    """Canvas and Moodle write two decimals, after a point or a comma, and may group thousands."""
    found = re.fullmatch(r"(\d{1,3}(?:[., '’]\d{3})+|\d{1,9})(?:[.,](\d\d?))?", tidy(text))
    if not found or (not found[1].isdigit() and not found[2]):  # 1.000 is one or a thousand
        return None
    return float(f"{''.join(filter(str.isdigit, found[1]))}.{found[2] or 0}")


def _is_learner(fields: dict[str, str], columns: dict[str, int], at_top: bool) -> bool:
    name = fields.get("name", fields.get("last", "")).casefold()
    has_id = fields.keys() & set(_IDS)
    # Canvas's own rows, such as Points Possible, have no id, whatever their language.
    if "canvas" in columns and (name in _CANVAS_TEST_STUDENT or (at_top and not has_id)):
        return False
    values = [value for field, value in fields.items() if field not in _NOT_ABOUT_WHO]
    return not all(map(_RULE.fullmatch, values)) and not _SUMMARY.fullmatch(values[0])


def _refuse_note(fields: dict[str, str]) -> None:
    """A remark in an id's column, or alone in its row, would otherwise become a learner."""
    for field, value in fields.items():
        is_id = field in _IDS and field != "learner" and not PARTICIPANT.fullmatch(value)
        is_alone = len(fields) == 1
        is_wordy = is_id and _PHRASE.fullmatch(value) and (is_alone or value.count(" ") > 2)
        if is_wordy or ((is_id or is_alone) and _NOTE.fullmatch(value)):
            raise GradkitError(f"{value[:60]!r} looks like a note, not a learner. Remove the row")


def _entry(
    fields: dict[str, str], columns: dict[str, int], is_worksheet: bool, times: dict[str, datetime]
) -> RosterEntry:
    for value in fields.values():
        if "\n" in value or "\r" in value:
            raise GradkitError("a cell runs over several lines, as if a quotation mark were open")
        if _ROUNDED_NUMBER.fullmatch(value):
            raise GradkitError(f"a spreadsheet has rounded an id to {value}. Format it as text")
    identifier, blind_name = fields.get("identifier", ""), ""
    if (participant := PARTICIPANT.fullmatch(identifier)) and (is_worksheet or " " in identifier):
        fields = {**fields, "moodle": participant["number"], "identifier": ""}
        blind_name = participant["word"]
    in_parts = " ".join(fields[part] for part in ("first", "last") if part in fields)
    name = in_parts if "first" in columns and "last" in columns else ""
    if not name and "first" in fields and "last" not in columns:  # "First name" beside "Name"
        name = f"{fields['first']} {fields.get('name', '')}".strip()
    if not name and "name" in fields and fields.get("last", "") not in fields["name"]:
        name = f"{fields['name']} {fields['last']}"  # "Nombre" beside "Apellidos"
    name = name or fields.get("name", in_parts)
    learner = next((fields[field] for field in _IDS if fields.get(field)), "")
    if not learner and "moodle" not in fields and columns.keys() & set(_IDS):
        raise GradkitError(f"{name} has no id. Give one, or remove the row")
    aliases = {kind: fields[kind] for kind in _ALIASES if kind in fields}
    time = fields.get("time", "")
    return RosterEntry(
        learner or name or f"Participant {fields['moodle']}",
        name,
        fields.get("email", ""),
        fields.get("section", ""),
        aliases,
        fields.get("team", "") if aliases.keys() & {"moodle", "canvas"} else "",
        blind_name,
        times.get(time),
        time if time not in times and any(map(str.isdigit, time)) else "",  # Moodle's none is "-"
        bool(_EXTENSION.search(fields.get("status", ""))),
    )
