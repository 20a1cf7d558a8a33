"""Reads a class list as Canvas, Moodle, Blackboard, nbgrader or a spreadsheet saves it."""

import re
import unicodedata

from msgspec import Struct

from gradkit.intake.tables import read_table
from gradkit.support.errors import GradkitError

# Each field's headings, best first, in lower case and without spaces or punctuation.
_HEADINGS = {
    "learner": ("learner", "learnerid"),
    "login": ("sisloginid", "loginid", "username", "login", "netid", "githubusername"),
    "id": ("id", "userid"),
    "sis": ("sisuserid", "studentid", "idnumber", "studentnumber", "sisid", "sid"),
    "identifier": ("identifier",),
    "lms": ("lmsuserid",),
    "email": ("email", "emailaddress", "mail"),
    "name": ("fullname", "name", "studentname", "student"),
    "first": ("firstname", "givenname", "forename", "first"),
    "last": ("lastname", "surname", "familyname", "last"),
    "section": ("section", "sections", "group", "groups"),
}
_ALIASES = ("login", "id", "sis", "canvas", "moodle", "lms")
_IDS = ("learner", "login", "id", "canvas", "sis", "email", "identifier")  # best first
_CANVAS_TEST_STUDENT = ("student, test", "test student")
_MOODLE_IDENTIFIER = re.compile(r"[^\W\d]+[ /:]*[^\W\d]* (\d+)")  # "Participant 7", translated
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_DISGUISED_ID = re.compile(r'="(.+)"|(\d+)[.,]0')  # ="007" from Excel, 12.0 from pandas
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]")
_SUMMARY = re.compile(r"(grand )?totals?(:.*)?|average", re.IGNORECASE)
_RULE = re.compile(r"(```|~~~).*|[\W_]+")  # a Markdown fence, or a line of dashes
_NOTE = re.compile(r"(#|//|\*+) .*|.*:( .*)?|(\S+ ){7}.*")
_PHRASE = re.compile(r".*[^\W\d]{2}.* .*")
_ROWS_ABOVE_HEADINGS = 30


class RosterEntry(Struct, frozen=True):
    learner: str
    name: str = ""
    email: str = ""
    section: str = ""
    aliases: dict[str, str] = {}  # other ids, by kind: login, id, sis, canvas, moodle or lms


def read_roster(filename: str, data: bytes) -> list[RosterEntry]:
    rows = [[_tidy(cell) for cell in row] for row in read_table(filename, data)]
    start = max(
        range(min(len(rows), _ROWS_ABOVE_HEADINGS)),
        key=lambda index: len(_columns(rows[index])),
        default=0,
    )
    columns = _columns(rows[start]) if rows else {}
    if not columns.keys() - {"section"}:
        raise GradkitError(
            f"{filename} has no row of headings. Name a column id, username, email or name."
        )
    entries: dict[str, tuple[int, RosterEntry]] = {}
    for number, row in enumerate(rows[start + 1 :], start=start + 2):
        fields = {field: row[at] for field, at in columns.items() if at < len(row) and row[at]}
        if row == rows[start] or not _is_learner(fields, columns, at_top=not entries):
            continue
        try:
            if any(row[len(rows[start]) :]):
                raise GradkitError("it has more cells than there are headings")
            _refuse_note(fields)
            entry = _entry(fields, columns)
            first_number, first = entries.setdefault(entry.learner.casefold(), (number, entry))
            if (first.name, first.email, first.aliases) != (entry.name, entry.email, entry.aliases):
                raise GradkitError(f"{entry.learner} is someone else in row {first_number}")
        except GradkitError as error:
            raise GradkitError(f"{filename}, row {number}: {error}.") from None
    if not entries:
        raise GradkitError(f"{filename} lists nobody below its headings.")
    return [entry for _, entry in entries.values()]


def _tidy(cell: str) -> str:
    text = re.sub(r"[^\S\r\n]+", " ", unicodedata.normalize("NFC", cell))
    text = _INVISIBLE.sub("", text).strip()
    disguised = _DISGUISED_ID.fullmatch(text)
    return (disguised[1] or disguised[2]) if disguised else text


def _columns(row: list[str]) -> dict[str, int]:
    headings = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
    columns = {}
    for field, spellings in _HEADINGS.items():
        if found := [headings.index(each) for each in spellings if each in headings]:
            columns[field] = found[0]
    is_canvas = {"sisloginid", "sisuserid"} & {*headings} or {"student", "section"} <= {*headings}
    if is_canvas and "id" in columns:
        columns["canvas"] = columns.pop("id")
    return columns


def _is_learner(fields: dict[str, str], columns: dict[str, int], at_top: bool) -> bool:
    name = fields.get("name", fields.get("last", "")).casefold()
    has_id = fields.keys() & set(_IDS)
    # Canvas's own rows, such as Points Possible, have no id, whatever their language.
    if "canvas" in columns and (name in _CANVAS_TEST_STUDENT or (at_top and not has_id)):
        return False
    values = [value for field, value in fields.items() if field != "section"]
    return not all(map(_RULE.fullmatch, values)) and not _SUMMARY.fullmatch(values[0])


def _refuse_note(fields: dict[str, str]) -> None:
    """A remark in an id's column, or alone in its row, would otherwise become a learner."""
    for field, value in fields.items():
        is_id = field in _IDS and field != "learner" and not _MOODLE_IDENTIFIER.fullmatch(value)
        is_alone = len(fields) == 1
        is_wordy = is_id and _PHRASE.fullmatch(value) and (is_alone or value.count(" ") > 2)
        if is_wordy or ((is_id or is_alone) and _NOTE.fullmatch(value)):
            raise GradkitError(f"{value[:60]!r} looks like a note, not a learner. Remove the row")


def _entry(fields: dict[str, str], columns: dict[str, int]) -> RosterEntry:
    for value in fields.values():
        if "\n" in value or "\r" in value:
            raise GradkitError("a cell runs over several lines, as if a quotation mark were open")
        if _ROUNDED_NUMBER.fullmatch(value):
            raise GradkitError(f"a spreadsheet has rounded an id to {value}. Format it as text")
    if participant := _MOODLE_IDENTIFIER.fullmatch(fields.get("identifier", "")):
        fields = {**fields, "moodle": participant[1], "identifier": ""}
    in_parts = " ".join(fields[part] for part in ("first", "last") if part in fields)
    name = in_parts if "first" in columns and "last" in columns else ""
    if not name and "first" in fields and "last" not in columns:  # "First name" beside "Name"
        name = f"{fields['first']} {fields.get('name', '')}".strip()
    name = name or fields.get("name", in_parts)
    learner = next((fields[field] for field in _IDS if fields.get(field)), "")
    if not learner and "moodle" not in fields and columns.keys() & set(_IDS):
        raise GradkitError(f"{name} has no id. Give one, or remove the row")
    aliases = {kind: fields[kind] for kind in _ALIASES if kind in fields}
    return RosterEntry(
        learner or name or f"Participant {fields['moodle']}",
        name,
        fields.get("email", ""),
        fields.get("section", ""),
        aliases,
    )
