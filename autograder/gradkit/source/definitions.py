"""Finds definitions and imports in text. Only a worker may parse learners' code."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from gradkit.source.cells import code_of

# A definition runs up to the next line that starts in the first column.
_DEFINITION = re.compile(
    r"^(?:[ \t]{0,3}def +(\w+)|(\w+) *= *lambda\b).*(?:\n(?![^\s#)])(?![ \t]{0,3}def ).*)*"
    r"|^class +(\w+)(?= *[(:[]).*(?:\n(?![^\s#)]).*)*",
    re.MULTILINE,
)
# One that is never closed must not hide the definitions after it.
_CLOSED_STRING = re.compile(r'""".*?"""' + r"|'''.*?'''", re.DOTALL)
_METHOD = re.compile(r"^(?:[ \t]+@.*\n){0,9}[ \t]+def +", re.MULTILINE)
_COMMENT = re.compile(r"#.*")
_FILLER = re.compile(r"raise +NotImplemented.*|pass|\.\.\.|")
_IMPORTED = re.compile(r"(?:import|from)[ \t]((?:\\\n|[\w.,\t ])*(?:\([^()]*)?)")
_BOUND = re.compile(
    r"(?:\b(?:def|class|as) +|^[ \t]*(?=\w+ *(?::[^=\n]{1,200})?=(?!=)))(\w+)", re.MULTILINE
)
_TAKEN = re.compile(r"\bfrom +[\w.]+ +import\b((?:\\\n|[\w,\t ])*(?:\([^()]*)?)")
_RETURNS = re.compile(r"(?:^|:)[ \t]*(?:return|yield)\b", re.MULTILINE)
_MAX_MENTIONS = 50
_MAX_DEFINITION_CHARACTERS = 20_000


class TextDefinition(NamedTuple):
    name: str
    text: str
    line: int = 1

    @property
    def is_stub(self) -> bool:
        text, depth = _COMMENT.sub("", _CLOSED_STRING.sub("", self.text)), 0
        if text.startswith("class "):  # its constructor may have been given
            methods = [TextDefinition("", each) for each in _METHOD.split(text)[1:]]
            others = [each for each in methods if not each.text.startswith("__init__")] or methods
            return bool(others) and all(each.is_stub for each in others)
        for mark in re.finditer(r"[][():]", text):
            depth += (mark[0] in "([") - (mark[0] in ")]")
            if mark[0] == ":" and depth == 0:
                body = text[mark.end() :].split("\n")
                return all(_FILLER.fullmatch(line.strip()) for line in body)
        return False

    @property
    def is_finished(self) -> bool:
        """It plainly gives a result, so an earlier answer cannot be needed in its place."""
        gives = "NotImplemented" not in self.text and _RETURNS.search(self.text)
        return bool(gives) and not self.is_stub


def top_level(code: str) -> list[TextDefinition]:
    """The functions and classes of one cell or script."""
    code = textwrap.dedent(code) if code[:1] in " \t" else code
    masked = _CLOSED_STRING.sub(lambda found: " " * len(found[0]), code)
    definitions, line, counted = [], 1, 0
    for found in _DEFINITION.finditer(masked):
        start, end = found.span()
        line, counted = line + code.count("\n", counted, start), start
        name = found[1] or found[2] or found[3]
        definitions.append(TextDefinition(name, code[start:end].rstrip(), line))
    return definitions


def defined_names(data: bytes) -> set[str]:
    """The top-level functions of a script or notebook, stubs included."""
    return {each.name for code in code_of(data) for each in top_level(code)}


def bindings(data: bytes, but_from: Collection[str] = ()) -> list[str]:
    """Each name that a file may bind, as often as it does. Imports from `but_from` are left out."""
    names = []
    for code in code_of(data):
        taken = (each[1] for each in _TAKEN.finditer(code) if each[0].split()[1] not in but_from)
        names += [*_BOUND.findall(code), *re.findall(r"\w+", " ".join(taken))]
    return names


def openings(text: str, name: str) -> list[int]:
    """Where a definition of `name` starts: in code, a comment, a string or prose."""
    if name not in text:
        return []
    # Each branch starts with its word, which makes the search several times quicker.
    opening = (
        rf"def(?<!\wdef)\s+{name}\s*[(\[]|class(?<!\wclass) +{name} *[(:\[]"
        rf"|{name}(?<![\w.]{name}) *= *lambda\b"
    )
    found = re.finditer(opening, text)
    return [each.start() for each in islice(found, _MAX_MENTIONS)]


def written_out(text: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """The line and the words of each definition of `name`, wherever it stands, but for stubs."""
    for start in openings(text, name):
        before = text[text.rfind("\n", 0, start) + 1 : start]
        definition = _unindented(text[start : start + _MAX_DEFINITION_CHARACTERS], before)
        # Prose can lose its indentation, which leaves a heading with no body.
        if not definition.is_stub or definition.text.endswith(":"):
            yield text.count("\n", 0, start) + 1, definition.text.split()


def _unindented(text: str, before: str) -> TextDefinition:
    """The definition that `text` starts with. `before` stands before it on its line."""
    margin = "" if before.strip(" \t#>") else before
    first, *rest = text.split("\n")
    blank = ("", margin.strip())
    own = takewhile(lambda line: line.startswith(margin) or line.strip() in blank, rest)
    found = top_level("\n".join([first, *(line[len(margin) :] for line in own)]))
    return found[0] if found else TextDefinition("", first)


def imported_modules(data: bytes) -> set[str]:
    """Every module that a script or notebook imports, among other words that look like one."""
    lists = (names for code in code_of(data) for names in _IMPORTED.findall(code))
    return set(re.findall(r"\w+", as_identifier(" ".join(lists))))


def quoted_words(code: str) -> list[str]:
    return re.findall(r"""["'](\w+)["']""", code)


def as_identifier(text: str) -> str:
    """As Python reads names, so that `é` is one letter however a file system spells it."""
    return unicodedata.normalize("NFKC", text)
