"""Finds the answers to written questions among a lesson's cells."""

import re
from collections.abc import Iterable, Set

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


def added_beside(question: str, cells: list[Prose], lesson: Set[str]) -> list[str]:
    """What a learner added in and after a question's cells, up to where the lesson goes on."""
    added, is_near = [], False
    for cell in cells:
        headings = (QUESTION_HEADING, ANSWER_HEADING)
        is_its_own = any(question in heading.findall(cell or "") for heading in headings)
        if is_its_own or is_near:
            added.append(own := added_to(cell or "", lesson))
            is_near = is_its_own or own == (cell or "").strip()
    return list(filter(None, added))


def added_to(text: str, lesson: Set[str]) -> str:
    """Without the lines that the lesson has, as `lines_of` gives them."""
    lines = [line for line in text.split("\n") if not _bare(line) or _bare(line) not in lesson]
    return "\n".join(lines).strip()


def lines_of(lesson: str) -> frozenset[str]:
    return frozenset(map(_bare, lesson.split("\n")))


def _bare(line: str) -> str:
    return line.strip('#" \t')  # as a comment, or as the edge of a string


def _joined(pieces: list[str]) -> str:
    return "\n\n".join(filter(None, (_NOT_AN_ANSWER.sub("", each).strip() for each in pieces)))
