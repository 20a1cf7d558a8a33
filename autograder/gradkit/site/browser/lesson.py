"""A unit's script as cells, and the same script with a learner's text in them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from gradkit.source.cells import CELL_MARK, COMMENT_MARK
from gradkit.source.definitions import top_level
from gradkit.source.written import ANSWER_HEADING, ANSWER_PLACEHOLDER, CODE_PLACEHOLDER

_ASSIGNED = re.compile(r"^(\w+) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)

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
        return self.functions + _ASSIGNED.findall(self.text) if self.kind == "code" else []

    @property
    def functions(self) -> list[str]:
        return [each.name for each in top_level(self.text)] if self.kind == "code" else []

    @property
    def is_imports(self) -> bool:
        return self.text.startswith(("import ", "from ")) and not self.functions

    @property
    def is_demo(self) -> bool:
        return "\nif __name__ ==" in f"\n{self.text}" and CODE_PLACEHOLDER not in self.text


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
    marks = [index for index, line in enumerate(lines) if CELL_MARK.match(line)]
    for mark, stop in zip([-1, *marks], [*marks, len(lines)], strict=True):
        used = [index for index in range(mark + 1, stop) if lines[index].strip()]
        if not used:
            continue
        start, end = used[0], used[-1] + 1
        text = "\n".join(lines[start:end])
        if mark < 0 or "[markdown]" not in lines[mark]:
            cell = Cell("code", text, start, end)
            yield cell._replace(key=_name_of(cell))
            continue
        prose = COMMENT_MARK.sub("", text)
        before, placeholder, after = prose.partition(ANSWER_PLACEHOLDER)
        if placeholder and (heading := ANSWER_HEADING.search(before)):
            line = start + before.count("\n")
            yield Cell("prose", before[: heading.start()], start, line)
            yield Cell("answer", "", line, line + 1, heading[1])
            yield Cell("prose", after, line + 1, end)
        else:
            yield Cell("prose", prose, start, end)


def _name_of(cell: Cell) -> str:
    """The function that is to be written in it, or else the first name that it gives."""
    before, placeholder, _ = cell.text.partition(CODE_PLACEHOLDER)
    names = [each.name for each in top_level(before)]
    names = names or (["setup"] if cell.is_imports else cell.names or ["statements"])
    return names[-1] if placeholder else names[0]


def _commented(line: str) -> str:
    """A line that starts with `%%` must not open a new cell."""
    return f"#  {line}" if line.startswith("%%") else f"# {line}".rstrip()
