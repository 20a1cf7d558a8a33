"""Finds the answers to written questions among a lesson's cells."""

import re
from collections.abc import Iterable

ANSWER_PLACEHOLDER = "YOUR ANSWER HERE"
ANSWER_HEADING = re.compile(r"\**Your answer \(`?(\w+)`?\)[:*]*")
QUESTION_HEADING = re.compile(r"Written question \(`?(\w+)`?\)")
_SECTION_HEADING = re.compile(r"\s*##? ")
_NOT_AN_ANSWER = re.compile(rf"^.*(BEGIN|END) SOLUTION.*$|{ANSWER_PLACEHOLDER}", re.MULTILINE)

Prose = str | None  # a cell's text, or None for a cell of code


def written_answers(cells: Iterable[Prose]) -> dict[str, str]:
    """An answer runs from its heading, or its question's, to the next section or code.

    Learners add cells below the one that is meant for the answer, and type over its heading.
    """
    parts: dict[str, list[str]] = {}
    answer: list[str] | None = None
    for cell in cells:
        if cell and (heading := ANSWER_HEADING.search(cell)):
            answer = parts.setdefault(heading[1], [])
            answer.append(cell[heading.end() :])
        elif cell and (heading := QUESTION_HEADING.search(cell)):
            answer = parts.setdefault(heading[1], [])
        elif cell is None or _SECTION_HEADING.match(cell):
            answer = None
        elif answer is not None:
            answer.append(cell)
    texts = {question: _joined(pieces) for question, pieces in parts.items()}
    return {question: text for question, text in texts.items() if text}


def text_added_near(question: str, cells: list[Prose], lesson: list[Prose]) -> list[str]:
    """The cells in and just after a question that the lesson does not have."""
    known = {tuple(cell.split()) for cell in lesson if cell}
    near = (
        each
        for position, cell in enumerate(cells)
        if cell and any(question in h.findall(cell) for h in (QUESTION_HEADING, ANSWER_HEADING))
        for each in filter(None, cells[position : position + 2])
    )
    added = (c for c in near if c.split() and tuple(c.split()) not in known)
    return list(dict.fromkeys(c.strip() for c in added if not ANSWER_HEADING.search(c)))


def _joined(pieces: list[str]) -> str:
    return "\n\n".join(filter(None, (_NOT_AN_ANSWER.sub("", each).strip() for each in pieces)))
