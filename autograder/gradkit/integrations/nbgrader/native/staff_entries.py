"""Carries the marks, comments and extensions that staff entered in nbgrader over to gradkit."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import Signature
from gradkit.gradebook.book import set_fact
from gradkit.gradebook.decisions import MAX_TEXT, TOTAL, UNDECIDED, Change, Kind, decide
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.work import work_by_id
from gradkit.integrations.nbgrader.native.database import Database
from gradkit.integrations.nbgrader.native.master import Assignment
from gradkit.integrations.nbgrader.native.outline import Outline

_BY = Signature("nbgrader", "It was entered in nbgrader.")
_COPIED = "copied from nbgrader"


class _Entry(NamedTuple):
    student: str
    kind: Kind
    item: str
    value: Any
    is_current: bool = True  # False: nbgrader asks staff to look at it again


def copy_entries(
    book: Gradebook,
    database: Database,
    outline: Outline,
    assignment: Assignment,
    works: dict[str, int],
) -> list[str]:
    """Only what has changed there since the last time, so a later decision made here stands.

    `works` has the id of each student's work that nbgrader holds.
    """
    name, notes = outline.id_of(assignment), list[str]()
    fact = f"{_COPIED} {name}"
    before: dict[tuple[str, Kind, str], list[Any]] = {
        (student, kind, item): seen for student, kind, item, seen in book.fact(fact) or ()
    }
    entries = {each[:3]: each for each in _entries(database, outline, assignment, notes)}
    entries |= {key: _Entry(*key, None) for key in before.keys() - entries.keys()}
    if not entries:
        return notes
    marks = _marks_by_student(book, name, works)
    changes, after = [], dict(before)
    for key, (student, kind, item, value, is_current) in entries.items():
        if student not in marks:
            continue
        mark, work_id = marks[student]
        seen = [str(value), work_id if kind == "score" else 0]
        earlier = before.get(key)
        if seen != earlier and (is_current or not earlier or earlier[0] != seen[0]):
            version = mark.decisions.get((kind, item), UNDECIDED).version
            change = Change(mark.learner.id, name, kind, item, value, version, work_id)
            changes.append(change._replace(is_extra_credit=True))
            after[key] = seen
        if value is None:
            after.pop(key, None)
    if changes:
        decide(book, changes, _BY)
        with book.writing() as db:
            set_fact(db, fact, [[*key, seen] for key, seen in after.items()])
    return notes


def _marks_by_student(
    book: Gradebook, assignment: str, works: dict[str, int]
) -> dict[str, tuple[Mark, int | None]]:
    """With the attempt that staff saw. An empty hand-in is none, so an earlier one is."""
    marks = {mark.learner.id: mark for mark in class_marks(book, assignment)}
    of_attempts = {each.work.id: mark for mark in marks.values() for each in mark.attempts}
    found: dict[str, tuple[Mark, int | None]] = {}
    for student, work_id in works.items():
        if work_id in of_attempts:
            found[student] = of_attempts[work_id], work_id
        elif (work := work_by_id(book, work_id)) and (mark := marks.get(work.learner_id)):
            found[student] = mark, mark.counted.work.id if mark.counted else None
    return found


def _entries(
    database: Database, outline: Outline, assignment: Assignment, notes: list[str]
) -> Iterator[_Entry]:
    for student, extension in database.extensions(assignment).items():
        if assignment.due and extension and extension.total_seconds() > 0:
            yield _Entry(student, "extension", TOTAL, assignment.due + extension)
    masters = {master.name: master for master in assignment.notebooks}
    remarks: dict[tuple[str, str], list[str]] = {}
    for row in database.entered_by_staff(assignment):
        master = masters[row.notebook]
        most = master.cells[row.cell].points
        item = TOTAL if most is None else outline.id_of(assignment, master, row.cell)
        if row.comment:  # one on an answer without points of its own goes with the total
            text = f"{row.cell}: {row.comment}" if most is None else row.comment
            remarks.setdefault((row.student, item), []).append(text)
        elif row.score is not None and most is not None:
            score = row.score + (row.extra or 0)
            if score < 0:
                notes.append(
                    f"{row.student}: nbgrader has {score:g} of {most:g} for {row.cell}. gradkit "
                    "has no marks below 0, so use `nbgrader export` for this total."
                )
            yield _Entry(row.student, "score", item, max(score, 0), not row.is_flagged)
    for (student, item), texts in remarks.items():
        yield _Entry(student, "comment", item, "\n\n".join(sorted(texts))[:MAX_TEXT])
