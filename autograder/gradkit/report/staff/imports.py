"""Imports, their questions and regrades, as text for a terminal."""

from collections.abc import Sequence

from gradkit.gradebook import Gradebook
from gradkit.gradebook.imports import Import, all_imports
from gradkit.gradebook.regrades import Move, all_regrades
from gradkit.records.questions import Question
from gradkit.report.staff.listings import local_time
from gradkit.report.staff.summary import table
from gradkit.report.terminal import styled
from gradkit.support.printable import printable


def questions_text(number: int, questions: Sequence[Question]) -> str:
    parts = []
    for each in questions:
        ways = {f"--{each.topic} {word}": meaning for word, meaning in each.choices.items()}
        ways |= {f"--{each.topic} ...": each.typed, "--worksheet FILE": each.file}
        width = max(len(option) for option, meaning in ways.items() if meaning)
        lines = [f"  {option:{width}}  {meaning}" for option, meaning in ways.items() if meaning]
        answer = f"Run `gradkit gradebook settle {number}` with one of these:"
        waits = "The marks of import {} wait for" if each.about else "Import {} needs"
        title = styled(f"{waits.format(number)} an answer", "1")
        parts.append("\n".join([title, printable("\n".join([each.text, answer, *lines]))]))
    return "\n\n".join(parts)


def imports_text(book: Gradebook) -> str:
    if not (every := all_imports(book)[::-1]):
        return "Nothing has been imported yet."
    rows = [
        [
            str(i.id),
            local_time(book, i.at),
            i.name,
            str(i.size),
            ", ".join(i.assignments),
            _state(i),
        ]
        for i in every
    ]
    listing = table([["Import", "When", "Download", "Hand-ins", "For", ""], *rows])
    return "\n\n".join(
        [listing, *(questions_text(i.id, i.questions) for i in every if i.questions)]
    )


def _state(each: Import) -> str:
    return "undone" if each.undone else "waits for an answer" if each.questions else ""


def moves_text(moves: Sequence[Move]) -> str:
    rows = [[each.learner, each.assignment, each.before, each.after] for each in moves]
    return (
        table([["Learner", "Assignment", "Before", "After"], *rows]) if rows else "No mark moved."
    )


def regrades_text(book: Gradebook) -> str:
    rows = [
        [
            str(r.id),
            local_time(book, r.at),
            r.who,
            "unfinished" if r.judged is None else str(r.moved),
        ]
        for r in reversed(all_regrades(book))
    ]
    headings = ["Regrade", "When", "Who", "Marks moved"]
    return table([headings, *rows]) if rows else "There has been no regrade yet."
