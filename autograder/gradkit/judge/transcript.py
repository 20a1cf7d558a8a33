"""What a trial's long call prints: shown as it comes, and kept in part for the result."""

from collections import deque

from gradkit.support.printable import excerpt
from gradkit.support.progress import note_progress

_FIRST_LINES = 3
_LAST_LINES = 5
_LINE_LENGTH = 200


class Transcript:
    def __init__(self, shown: bool) -> None:
        self.shown = shown
        self.first: list[str] = []
        self.last: deque[str] = deque(maxlen=_LAST_LINES)
        self.count = 0
        self.unfinished = ""

    def add(self, text: str) -> None:
        *lines, rest = (self.unfinished + text).split("\n")
        self.unfinished = rest[:_LINE_LENGTH]
        for line in filter(str.strip, lines):
            line = excerpt(line, _LINE_LENGTH)
            (self.first if self.count < _FIRST_LINES else self.last).append(line)
            self.count += 1
            if self.shown:
                note_progress(line)

    def summary(self) -> str:
        self.add("\n")
        gap = ["..."] * (self.count > _FIRST_LINES + _LAST_LINES)
        lines = [*self.first, *gap, *self.last]
        return "\n  ".join(["While it ran:", *lines]) if lines else ""
