"""Reads a submission's scripts and notebooks into code cells and written answers."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from gradkit.records import Note, Place
from gradkit.records.messages import Source
from gradkit.records.submission import Submission
from gradkit.source.written import Prose, written_answers

MAX_CODE_CHARACTERS = 1_000_000  # per file, about thirty times the longest unit
MAX_ANSWER_CHARACTERS = 20_000
_CELL_MARK = re.compile(r"^# ?%%(.*)", re.MULTILINE)
_COMMENT_MARK = re.compile(r"^# ?", re.MULTILINE)
_CODE_LINE = re.compile(r"^[^#\s]", re.MULTILINE)
_DOCUMENT = re.compile(r"\s*(?:\{\\rtf|%PDF-|<!doctype html|<html)", re.IGNORECASE)


class _Cell(msgspec.Struct):
    cell_type: str = "code"
    source: str | list[str] | None = None
    metadata: Any = None

    def is_only_a_test(self, source: str) -> bool:
        """nbgrader's test cells can be long to parse. One that holds an answer still counts."""
        match self.metadata:
            case {"nbgrader": {"grade": True, "solution": False}}:
                return not any(word in source for word in ("def ", "lambda", "import "))
        return False


class _Notebook(msgspec.Struct):
    """Only what is needed, so that metadata may be anything or nothing."""

    cells: list[_Cell]


@dataclass
class Reading:
    sources: list[Source] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)
    prose: list[Prose] = field(default_factory=list)
    unreadable: list[Note] = field(default_factory=list)


def read_sources(submission: Submission) -> Reading:
    reading = Reading(unreadable=list(submission.unreadable))
    for name, data in sorted(submission.files.items()):
        try:
            code, prose = read_cells(name, data)
        except ValueError as error:
            reading.unreadable.append(Note(f"{name} cannot be read: {error}.", file=name))
            continue
        reading.sources.append(Source(name, code))
        reading.prose += [*prose, None]
        for question, answer in written_answers(prose).items():
            earlier = reading.written.get(question, answer)
            both = answer if earlier == answer else f"{earlier}\n\n[Also, in {name}:]\n{answer}"
            reading.written[question] = both[:MAX_ANSWER_CHARACTERS]
    return reading


def read_cells(name: str, data: bytes) -> tuple[list[tuple[Place, str]], list[Prose]]:
    """A file's code cells, each with its place, and its prose. ValueError says why not."""
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("it is not UTF-8 text (save it as UTF-8)")
    if _DOCUMENT.match(text):
        raise ValueError("it is a formatted document or a web page (save it as plain text)")
    if name.lower().endswith(".ipynb") or _looks_like_notebook(text):
        code, prose = _notebook_cells(name, text)
    else:
        text = _unix_lines(text)
        code = [(Place(name), text)]
        prose = _script_prose(text)
    if sum(len(cell) for _, cell in code) > MAX_CODE_CHARACTERS:
        raise ValueError(f"it holds more than {MAX_CODE_CHARACTERS:,} characters of code")
    return code, prose


def _script_prose(text: str) -> list[Prose]:
    if "Your answer" not in text and "Written question" not in text:
        return []
    pieces = ["[markdown]", *_CELL_MARK.split(text)]  # each cell's kind, then its text
    return [
        _COMMENT_MARK.sub("", cell)
        if "[markdown]" in kind or "Your answer" in cell or not _CODE_LINE.search(cell)
        else None
        for kind, cell in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def _looks_like_notebook(text: str) -> bool:
    """A notebook renamed to .py is valid Python too, and would define nothing."""
    return text.lstrip().startswith("{") and '"cell_type"' in text


def _notebook_cells(name: str, text: str) -> tuple[list[tuple[Place, str]], list[Prose]]:
    try:
        notebook = msgspec.json.decode(text, type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not a valid notebook ({error})") from None
    code, prose = [], list[Prose]()
    for number, cell in enumerate(notebook.cells, start=1):
        source = _unix_lines("".join(cell.source or ""))
        is_code = cell.cell_type == "code"
        prose.append(None if is_code and source.strip() else source)
        if is_code and not cell.is_only_a_test(source):
            code.append((Place(name, number), source))
    return code, prose


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
