"""Reads a table as an LMS or a spreadsheet saves it."""

import csv
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import islice

from gradkit.support.errors import GradkitError

MAX_BYTES = 20 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_CELLS = 2_000_000
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?$', re.MULTILINE | re.IGNORECASE)  # Excel's
_SAMPLED_ROWS = 50
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_DISGUISED_ID = re.compile(r'="(.+)"|(\d+)[.,]0|#([\w.@-]+)')  # by Excel, pandas, Brightspace
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]")


def read_table(filename: str, data: bytes) -> list[list[str]]:
    """Every row of a CSV file, or of an xlsx file's first visible sheet, as text.

    Empty rows and title rows are kept, so that a row's position is the one a spreadsheet shows.
    """
    try:
        if len(data) > MAX_BYTES:
            raise GradkitError(f"it is larger than {MAX_BYTES // 2**20} MB")
        if data.startswith(_OLD_EXCEL):
            raise GradkitError("it is an old or encrypted workbook. Save it as xlsx or CSV")
        return _limited(_sheet_rows(data) if data.startswith(b"PK\3\4") else _text_rows(data))
    except (GradkitError, csv.Error) as error:
        raise GradkitError(f"{filename} cannot be read: {error}.") from None


def tidy(cell: str) -> str:
    """The cell without what spreadsheets and copying add to it."""
    text = re.sub(r"[^\S\r\n]+", " ", unicodedata.normalize("NFC", cell))
    text = _INVISIBLE.sub("", text).strip()
    disguised = _DISGUISED_ID.fullmatch(text)
    return next(filter(None, disguised.groups())) if disguised else text


def _limited(rows: Iterable[list[str]]) -> list[list[str]]:
    table, cells = [], 0
    for row in rows:
        cells += len(row) or 1
        if cells > MAX_CELLS:
            raise GradkitError(f"it has more than {MAX_CELLS:,} cells")
        table.append(row)
    return table


def _text_rows(data: bytes) -> Iterator[list[str]]:
    try:
        text = data.decode(json.detect_encoding(data))  # Blackboard writes UTF-16
    except UnicodeDecodeError:
        raise GradkitError('it is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx') from None
    if stated := _SEPARATOR_LINE.match(text):
        text, separator = text[stated.end() + 1 :], stated[1]
    else:
        separator = max(_SEPARATORS, key=lambda each: _evenness(text, each))
    return _split(text, separator)


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _evenness(text: str, separator: str) -> tuple[int, int]:
    """How many rows the separator splits alike, and into how many cells.

    `csv.Sniffer` is misled by title rows, and by the comma in "Surname, Given name".
    """
    try:
        rows = list(islice(_split(text, separator), _SAMPLED_ROWS))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _sheet_rows(data: bytes) -> Iterator[list[str]]:
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise GradkitError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheet = next(each for each in book.worksheets if each.sheet_state == "visible")
        sheet.reset_dimensions()  # some programs state them wrongly
        for row in sheet.iter_rows():
            yield [_cell_text(cell.value, cell.number_format or "") for cell in row]
    except GradkitError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML readers raise
        raise GradkitError("it is not a readable xlsx file. Save it as xlsx or CSV") from None


def _cell_text(value: object, number_format: str) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        digits = len(number_format) if set(number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)  # an id may be shown with leading zeros
    if isinstance(value, datetime) and value.time() == time() and "h" not in number_format.lower():
        return str(value.date())  # it states no time of day, which is not the same as midnight
    return "" if value is None else str(value)
