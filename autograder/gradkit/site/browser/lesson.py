"""A unit's script as cells, and the same script with a learner's text in them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from gradkit.source.written import ANSWER_HEADING, ANSWER_PLACEHOLDER

OPENING = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *(?::[^=\n]+)?=(?!=))", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
_MARK = re.compile(r"# ?%%")
_COMMENT_MARK = re.compile(r"^# ?", re.MULTILINE)
_TO_WRITE = "# YOUR CODE HERE"

Texts = Mapping[str, str]  # what a learner has typed, by key


class Cell(NamedTuple):
    kind: Literal["prose", "code", "answer"]
    text: str
    start: int  # as the bounds of a slice of the script's lines
    end: int
    key: str = ""  # under which its text is saved. It outlasts a release that moves the cell.

    @property
    def names(self) -> list[str]:
        """Those that it defines or assigns."""
        found = OPENING.findall(self.text) if self.kind == "code" else []
        return [defined or assigned for defined, assigned in found]

    @property
    def functions(self) -> list[str]:
        return _DEFINITION.findall(self.text) if self.kind == "code" else []

    @property
    def is_imports(self) -> bool:
        return self.text.startswith(("import ", "from ")) and not self.functions

    @property
    def is_demo(self) -> bool:
        return "\nif __name__ ==" in f"\n{self.text}" and _TO_WRITE not in self.text


class Lesson:
    def __init__(self, unit: str, script: str) -> None:
        self.file = f"{unit}.py"
        self.lines = script.split("\n")
        self.cells: list[Cell] = []
        seen = Counter[str]()
        for cell in _cells(self.lines):
            seen[cell.key] += 1
            number = f"-{seen[cell.key]}" * (seen[cell.key] > 1)
            self.cells.append(cell._replace(key=cell.key and f"cell/{unit}/{cell.key}{number}"))

    def filled(self, texts: Texts) -> tuple[str, dict[str, range]]:
        """The script, and the numbers of each cell's lines in it."""
        lines: list[str] = []
        spans, taken = {}, 0
        for cell in (each for each in self.cells if each.key):
            lines += self.lines[taken : cell.start]
            own = self.lines[cell.start : cell.end]
            if (text := texts.get(cell.key, cell.text)) != cell.text:
                own = text.split("\n")
                own = own if cell.kind == "code" else list(map(_commented, own))
            spans[cell.key] = range(len(lines) + 1, len(lines) + len(own) + 1)
            lines += own
            taken = cell.end
        return "\n".join(lines + self.lines[taken:]), spans


def _cells(lines: list[str]) -> Iterator[Cell]:
    marks = [index for index, line in enumerate(lines) if _MARK.match(line)]
    for mark, stop in zip([-1, *marks], [*marks, len(lines)], strict=True):
        used = [index for index in range(mark + 1, stop) if lines[index].strip()]
        if not used:
            continue
        start, end = used[0], used[-1] + 1
        text = "\n".join(lines[start:end])
        if mark < 0 or "[markdown]" not in lines[mark]:
            written, to_write, _ = text.partition(_TO_WRITE)
            cell = Cell("code", text, start, end)
            others = ["setup"] if cell.is_imports else cell.names or ["statements"]
            names = _DEFINITION.findall(written) or others
            yield cell._replace(key=names[-1] if to_write else names[0])
            continue
        prose = _COMMENT_MARK.sub("", text)
        before, placeholder, after = prose.partition(ANSWER_PLACEHOLDER)
        if placeholder and (heading := ANSWER_HEADING.search(before)):
            line = start + before.count("\n")
            yield Cell("prose", before[: heading.start()], start, line)
            yield Cell("answer", "", line, line + 1, heading[1])
            yield Cell("prose", after, line + 1, end)
        else:
            yield Cell("prose", prose, start, end)


def _commented(line: str) -> str:
    """A line that starts with `%%` must not open a new cell."""
    return f"#  {line}" if line.startswith("%%") else f"# {line}".rstrip()
