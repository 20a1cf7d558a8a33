"""Learners' code as highlighted listings and differences."""

import difflib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from gradkit.grading.similarity import functions_of
from gradkit.records import ExerciseResult, Place
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources

# Highlighting and comparing can take quadratic time on odd text, so that is shown plain.
_MOST_CHARACTERS = 60_000
_LONGEST_LINE = 500
_MOST_LINES_COMPARED = 2000
_CONTEXT = 3  # lines on either side of one that lies in no function


class Passage(NamedTuple):
    where: str  # the file, and a notebook's cell
    text: str
    first: int  # the number of its first line
    marked: list[int]


def listing(
    code: str, marked: Sequence[int] = (), language: str = "python", first: int = 1
) -> Markup:
    is_odd = len(code) > _MOST_CHARACTERS or max(map(len, code.split("\n"))) > _LONGEST_LINE
    lines = Markup.escape(code).split("\n") if is_odd else _highlighted(code, language)
    tags = dict.fromkeys(marked, "mark")
    rows = (
        f'<{tag} class="line{" marked" * (tag == "mark")}" data-n="{number}">{line}\n</{tag}>'
        for number, line in enumerate(lines, first)
        for tag in [tags.get(number, "span")]
    )
    return Markup(f'<pre class="code {language}" tabindex="0"><code>{"".join(rows)}</code></pre>')


@lru_cache(maxsize=256)
def _highlighted(code: str, language: str) -> list[str]:
    lexer = get_lexer_by_name(language, stripnl=False)
    return highlight(code, lexer, HtmlFormatter(nowrap=True)).removesuffix("\n").split("\n")


def code_by_file(submission: Submission) -> dict[str, str]:
    """Of a notebook, only its code cells."""
    return {
        source.name: "\n\n".join(code.rstrip() for _, code in source.cells)
        for source in read_sources(submission).sources
    }


class Code:
    """A submission's code, with the lines that results blame."""

    def __init__(self, submission: Submission) -> None:
        sources = read_sources(submission).sources
        self.files = [source.name for source in sources]
        self._cells = {place: code for source in sources for place, code in source.cells}
        self._functions = list(functions_of(sources))

    def of_file(self, file: str, results: Sequence[ExerciseResult]) -> list[Passage]:
        blamed = [place for result in results for place in result.places]
        return [
            _passage(cell, code.rstrip(), 1, blamed)
            for cell, code in self._cells.items()
            if cell.file == file and code.strip()
        ]

    def behind(self, result: ExerciseResult) -> list[Passage]:
        """Every definition of it in the file that was judged, and other code that it blames."""
        found = []
        for name, start, text in self._functions:
            passage = _passage(start.at(0), text, start.line, result.places)
            if passage.marked or (name, start.file) == (result.id, result.file):
                found.append(passage)
        shown = {(each.where, line) for each in found for line in each.marked}
        for place in result.places:
            cell = place.at(0)
            if cell in self._cells and place.line and (cell.cell_name, place.line) not in shown:
                first = max(place.line - _CONTEXT, 1)
                lines = self._cells[cell].split("\n")[first - 1 : place.line + _CONTEXT]
                found.append(_passage(cell, "\n".join(lines), first, [place]))
        return found


def _passage(cell: Place, text: str, first: int, places: Sequence[Place]) -> Passage:
    lines = range(first, first + text.count("\n") + 1)
    marked = [place.line for place in places if place.at(0) == cell and place.line in lines]
    return Passage(cell.cell_name, text, first, marked)


def differences(before: Submission, after: Submission) -> Iterator[tuple[str, str | None]]:
    """Each changed file with its unified diff, or None if it is too long to compare."""
    old, new = code_by_file(before), code_by_file(after)
    if len(old) == len(new) == 1:  # an LMS renames a file that is handed in again
        old = dict(zip(new, old.values(), strict=True))
    for name in sorted(old.keys() | new.keys()):
        was, now = old.get(name, "").splitlines(), new.get(name, "").splitlines()
        if was == now:
            continue
        if max(len(was), len(now)) > _MOST_LINES_COMPARED:
            yield name, None
        else:
            yield name, "\n".join(list(difflib.unified_diff(was, now, lineterm=""))[2:])
