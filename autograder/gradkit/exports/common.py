"""What the exports of marks share."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gradkit.course.assignments import chosen_assignments, exercises_of, find_assignment
from gradkit.gradebook import Gradebook
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.group_comments import group_comments_on
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.imports import waiting_notes
from gradkit.gradebook.leaving import roster_notes, without_absent_leavers
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.publishing import Hold, publication_of
from gradkit.gradebook.versions import stale_works
from gradkit.support.advice import REGRADE, Advice
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing

Marks = dict[str, list[Mark]]  # by assignment
Value = str | float | None
_FORMULA = re.compile(r"\s*[=+@-].|[\t\r]", re.DOTALL)  # a lone dash is Moodle's "none"


class Destination(NamedTuple):
    """What staff say about the assignment in their LMS."""

    worksheet: tuple[str, bytes] | None  # the LMS's own file: its name and bytes
    column: str
    points: float | None


def marks_to_export(book: Gradebook, assignment: str | None) -> Marks:
    """One assignment's, or those of all that anyone has a mark for."""
    marks = {a.id: class_marks(book, a.id) for a in chosen_assignments(book.course, assignment)}
    begun = {name: each for name, each in marks.items() if any(m.state != "missing" for m in each)}
    if not begun:
        raise GradkitError(f"Nothing has been graded for {assignment or 'any assignment'} yet.")
    # Learners may have been added between two reads, and every list must have the same rows.
    shared = set.intersection(*({mark.learner.id for mark in each} for each in begun.values()))
    return {name: [m for m in each if m.learner.id in shared] for name, each in begun.items()}


def warnings(book: Gradebook, marks: Marks) -> Iterator[str]:
    yield from waiting_notes(book)
    yield from roster_notes(book, marks.values())
    for name, theirs in marks.items():
        if held := [m.learner.key for m in theirs if m.state in ("pending", "could_not_grade")]:
            yield f"In {name}, no mark is exported for {', '.join(held)}, as it is not final."
        expected = without_absent_leavers(theirs)
        if missing := [mark.learner.key for mark in expected if mark.state == "missing"]:
            yield f"In {name}, no mark is exported for {', '.join(missing)}, who handed in nothing."
        yield from map(str, concerns(theirs))
        stale = stale_works(book, exercises_of(book.course, find_assignment(book.course, name)))
        if any(mark.work_id in stale for mark in theirs):
            yield Advice(f"In {name}, the checks have changed since grading.", REGRADE)


def too_early(book: Gradebook, marks: Marks) -> Iterator[str]:
    """For a file that learners will read. gradkit cannot tell when it reaches them."""
    for name, theirs in marks.items():
        now = publication_of(book, name)
        if early := [m.learner.key for m in theirs if now.guards(m) and now.has_time(m)]:
            yield (
                f"In {name}, these learners could read this and still hand in before their "
                f"deadline: {name_some(early)}."
            )
        if late := [mark.learner.key for mark in now.held_back(theirs).get(Hold.FINISHING, ())]:
            yield (
                f"In {name}, these learners could read this and still add to their work: "
                f"{name_some(late)}."
            )


def comments_on(mark: Mark) -> list[str]:
    own = [(item, made.value) for (kind, item), made in mark.decisions.items() if kind == "comment"]
    rubrics = [(each, str(mark.makeup(each) or "")) for each in mark.scheme.questions]
    every = sorted([*rubrics, *own, *group_comments_on(mark)], key=lambda comment: comment[0])
    return [f"{item}: {text}" if item else text for item, text in every if text]


def number_text(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def write_rows(out: Path, rows: Iterable[Sequence[Value]], encoding: str = "utf-8-sig") -> None:
    """Excel reads UTF-8 only after a byte-order mark."""
    with replacing(out) as draft, draft.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(map(_csv_text, row) for row in rows)


def _csv_text(value: Value) -> str:
    if not isinstance(value, str):
        return "" if value is None else number_text(value)
    return f"'{value}" if _FORMULA.match(value) else value
