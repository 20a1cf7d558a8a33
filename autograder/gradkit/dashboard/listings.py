"""Learners' code as highlighted listings and differences."""

import difflib
from collections.abc import Iterator, Sequence
from functools import lru_cache

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from gradkit.grading.similarity import functions_in
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources

# Highlighting and comparing can take quadratic time on odd text, so that is shown plain.
_MOST_CHARACTERS = 60_000
_LONGEST_LINE = 500
_MOST_LINES_COMPARED = 2000


def listing(code: str, marked: Sequence[int] = (), language: str = "python") -> Markup:
    is_odd = len(code) > _MOST_CHARACTERS or max(map(len, code.split("\n"))) > _LONGEST_LINE
    lines = Markup.escape(code).split("\n") if is_odd else _highlighted(code, language)
    chosen = set(marked)
    rows = (
        f'<span class="line{" marked" * (number in chosen)}">{line}\n</span>'
        for number, line in enumerate(lines, 1)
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


class Definitions:
    def __init__(self, submission: Submission) -> None:
        self._functions = list(functions_in(submission))

    def of(self, name: str, file: str) -> str:
        """Every definition of it in the file that was judged."""
        return "\n\n".join(f.text for f in self._functions if (f.name, f.file) == (name, file))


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
