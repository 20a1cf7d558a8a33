"""Reads a submission's scripts and notebooks into code cells and written answers."""

import io
import re
import tokenize
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from gradkit.records import Note, Place
from gradkit.records.messages import Source
from gradkit.records.submission import Submission
from gradkit.source.attachments import documents, is_formatted
from gradkit.source.outputs import with_output
from gradkit.source.written import Prose, asks_for_output, without_figures, written_answers
from gradkit.support.printable import listed

MAX_CODE_CHARACTERS = 1_000_000  # per file, about thirty times the longest unit
MAX_ANSWER_CHARACTERS = 20_000  # shown in place; a longer answer is attached whole
_MAX_REMEMBERED_BYTES = 2**20
_OPENING_BYTES = 1000  # enough for the two lines that may name an encoding
CELL_MARK = re.compile(r"^# ?%%(.*)", re.MULTILINE)
COMMENT_MARK = re.compile(r"^# ?", re.MULTILINE)
_HEADING_WORDS = re.compile(r"Your (?:answer|output \()")
_CODE_LINE = re.compile(r"^[^#\s]", re.MULTILINE)
_TEXT_BLOCK = re.compile(r'^"""(.*?)"""$', re.MULTILINE | re.DOTALL)
# A notebook renamed to .py is valid Python too, and would define nothing.
_NOTEBOOK_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")


class _Cells(NamedTuple):
    code: list[tuple[int | None, str]]  # by cell number
    prose: list[Prose]
    counts: dict[int, int]  # as in `Source`


class _Cell(msgspec.Struct):
    cell_type: str = "code"
    source: str | list[str] | None = None
    metadata: Any = None
    attachments: Any = None
    execution_count: Any = None
    outputs: msgspec.Raw = msgspec.Raw(b"[]")  # read only where they are an answer

    def with_images(self, source: str) -> str:
        """Jupyter keeps pasted images beside the text. Colab keeps them in it, as this does."""
        source = without_figures(source)
        for name, kinds in self.attachments.items() if isinstance(self.attachments, dict) else ():
            is_shown = isinstance(kinds, dict) and f"attachment:{name}" in source
            for kind, data in kinds.items() if is_shown else ():
                encoded = "".join(map(str, data)) if isinstance(data, list) else str(data)
                address = f"data:{kind};base64,{''.join(encoded.split())}"
                source = source.replace(f"attachment:{name}", address, 1)
        return source

    def is_only_a_test(self, source: str) -> bool:
        """nbgrader's test cells can be long to parse. One that holds an answer still counts."""
        match self.metadata:
            case {"nbgrader": {"grade": True, "solution": False}}:
                return not any(word in source for word in ("def ", "lambda", "import "))
        return False


class _Notebook(msgspec.Struct):
    """Only what is needed, so that metadata may be anything or nothing."""

    cells: list[_Cell]


class Reading(msgspec.Struct):
    sources: list[Source] = []
    written: dict[str, str] = {}
    prose: dict[str, list[Prose]] = {}  # by file
    unreadable: list[Note] = []


def read_sources(submission: Submission) -> Reading:
    reading = Reading(unreadable=list(submission.unreadable))
    if not submission.files and (others := documents(submission.attachments)):
        text = f"There is no .py file or notebook, only {listed(others)}."
        reading.unreadable.append(Note(text, file=others[0]))
    answers: dict[str, dict[str, str]] = {}
    for name, data in sorted(submission.files.items()):
        try:
            source, reading.prose[name] = _read_source(name, data)
        except ValueError as error:
            reading.unreadable.append(Note(f"{name} cannot be read: {error}.", file=name))
            continue
        reading.sources.append(source)
        for question, answer in written_answers(reading.prose[name]).items():
            answers.setdefault(question, {})[name] = answer
    reading.written = {q: _newest(texts, submission.ages) for q, texts in answers.items()}
    return reading


def _newest(answers: dict[str, str], ages: dict[str, int]) -> str:
    """Of one question's answers by file, all those that came in the same hand-in."""
    age = min(ages.get(name, 0) for name in answers)
    files = {text: name for name, text in answers.items() if ages.get(name, 0) == age}
    first, *others = files
    return "\n\n".join([first, *(f"[Also, in {files[text]}:]\n{text}" for text in others)])


def read_cells(name: str, data: bytes) -> tuple[list[tuple[Place, str]], list[Prose]]:
    """A file's code cells, each with its place, and its prose. ValueError says why not."""
    source, prose = _read_source(name, data)
    return source.cells, prose


def _read_source(name: str, data: bytes) -> tuple[Source, list[Prose]]:
    code, prose, counts = _cells(data, name.lower().endswith(".ipynb"))
    return Source(name, [(Place(name, cell), text) for cell, text in code], counts), list(prose)


def code_of(data: bytes) -> list[str]:
    """The code cells of a script or notebook, or none if it cannot be read."""
    try:
        return [text for _, text in _cells(data, False)[0]]
    except ValueError:
        return []


def _cells(data: bytes, is_notebook: bool) -> _Cells:
    is_notebook = is_notebook or bool(_NOTEBOOK_START.match(data) and b'"cells"' in data)
    return (_remembered if len(data) <= _MAX_REMEMBERED_BYTES else _split)(data, is_notebook)


def _split(data: bytes, is_notebook: bool) -> _Cells:
    text = _decoded(data)
    if "\0" in text:
        raise ValueError("it is not UTF-8 text (save it as UTF-8)")
    if is_formatted(text):
        raise ValueError("it is a formatted document or a web page (save it as plain text)")
    if is_notebook:
        cells = _notebook_cells(text)
    else:
        text = _unix_lines(text)
        cells = _Cells([(None, text)], _script_prose(text), {})
    if sum(len(cell) for _, cell in cells.code) > MAX_CODE_CHARACTERS:
        raise ValueError(f"it holds more than {MAX_CODE_CHARACTERS:,} characters of code")
    return cells


_remembered = lru_cache(maxsize=64)(_split)  # so that each file is read into cells once


def _decoded(data: bytes) -> str:
    """In the encoding that Python would use. A stray byte in a comment does not stop the file."""
    first_lines = io.BytesIO(data[:_OPENING_BYTES].decode(errors="replace").encode())
    try:
        return data.decode(tokenize.detect_encoding(first_lines.readline)[0], errors="replace")
    except (SyntaxError, LookupError):
        raise ValueError("its `coding:` line names a wrong encoding (save it as UTF-8)") from None


def _script_prose(text: str) -> list[Prose]:
    if not any(words in text for words in ("Your answer", "Your output", "Written question")):
        return []
    pieces = ["", *CELL_MARK.split(text)]  # each cell's kind, then its text
    prose: list[Prose] = []
    is_output = False
    for kind, cell in zip(pieces[::2], pieces[1::2], strict=True):
        blocks = _TEXT_BLOCK.findall(cell)
        if any("Your answer" in block for block in blocks):  # as Colab exports text cells
            prose += [each for block in blocks for each in (block, None)]
        elif "[markdown]" in kind or _HEADING_WORDS.search(cell) or not _CODE_LINE.search(cell):
            prose.append(words := COMMENT_MARK.sub("", cell))
            is_output = asks_for_output(words, is_output)
        else:
            prose.append(with_output(cell) if is_output else None)
    return prose


def _notebook_cells(text: str) -> _Cells:
    try:
        notebook = msgspec.json.decode(text, type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not a valid notebook ({error})") from None
    code, prose = list[tuple[int | None, str]](), list[Prose]()
    has_outputs, is_output = "Your output" in text, False
    for number, cell in enumerate(notebook.cells, start=1):
        source = _unix_lines("".join(cell.source or ""))
        is_code = cell.cell_type == "code"
        if is_code and source.strip():
            prose.append(with_output(source, cell.outputs) if is_output else None)
        else:
            prose.append(cell.with_images(source))
            is_output = has_outputs and asks_for_output(source, is_output)
        if is_code and not cell.is_only_a_test(source):
            code.append((number, source))
    counts = enumerate((cell.execution_count for cell in notebook.cells), start=1)
    return _Cells(code, prose, {n: c for n, c in counts if type(c) is int and 0 < c < 2**31})


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
