"""Finds the answers to written questions among a lesson's cells."""

import re
from collections.abc import Iterable

ANSWER_PLACEHOLDER = "YOUR ANSWER HERE"
CODE_PLACEHOLDER = "# YOUR CODE HERE"
ANSWER_HEADING = re.compile(r"\**Your (?:answer|output) \(`?(\w+)`?\)[:*]*")
QUESTION_HEADING = re.compile(r"Written question \(`?(\w+)`?\)")
FIGURE_MARK = "<!-- lesson figure -->"  # ends the one line that holds a figure and its caption
_FIGURE = re.compile(rf"^[# ]*!\[.*{FIGURE_MARK}", re.MULTILINE)
_SECTION_HEADING = re.compile(r"\s*##? ")
_MARGIN = '#" \t'  # of a comment, or of a string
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


def asks_for_output(cell: str, did_before: bool) -> bool:
    """Whether the code after this cell of prose is part of an answer, with what it shows."""
    if heading := ANSWER_HEADING.search(cell):
        return "Your output" in heading[0]
    return did_before and not (QUESTION_HEADING.search(cell) or _SECTION_HEADING.match(cell))


def added_beside(question: str, cells: list[Prose], lesson: frozenset[str]) -> list[str]:
    """What a learner added in and after a question's cells, up to where the lesson goes on."""
    added, is_near = [], False
    for cell in filter(None, cells):
        headings = (QUESTION_HEADING, ANSWER_HEADING) if question in cell else ()
        is_its_own = any(question in heading.findall(cell) for heading in headings)
        if is_its_own or is_near:
            own = added_to(cell, lesson)
            added.append(_joined([ANSWER_HEADING.sub("", own)]))
            is_near = is_its_own or own == cell.strip()
    return list(filter(None, added))


def added_to(text: str, lesson: frozenset[str]) -> str:
    """Without the lines that the lesson has, as `lines_of` gives them."""
    lines = [
        line for line in without_figures(text).split("\n") if line.strip(_MARGIN) not in lesson
    ]
    return "\n".join(lines).strip()


def without_figures(text: str) -> str:
    """A notebook has figures that its lesson's script lacks. They are not the learner's work."""
    return _FIGURE.sub("", text) if FIGURE_MARK in text else text


def lines_of(lesson: str) -> frozenset[str]:
    return frozenset(line.strip(_MARGIN) for line in lesson.split("\n")) - {""}


def _joined(pieces: list[str]) -> str:
    return "\n\n".join(filter(None, (_NOT_AN_ANSWER.sub("", each).strip() for each in pieces)))
