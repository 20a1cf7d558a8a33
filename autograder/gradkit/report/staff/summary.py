"""Marks and batches as text for a terminal."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from gradkit.gradebook import Gradebook, insights
from gradkit.gradebook.people import Learner, everyone
from gradkit.gradebook.results import outcomes_of
from gradkit.grading.receiving import Batch, wanted_by
from gradkit.records import Note, SubmissionResult
from gradkit.report.terminal import score_text, styled, submission_text
from gradkit.support.printable import printable

_MISTAKES_SHOWN = 5
_ROWS_SHOWN = 40


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row holds the headings."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join([styled(lines[0], "1"), *lines[1:]])


def single_text(result: SubmissionResult) -> str:
    """Every message, and one line for all that was not attempted."""
    tried = [each for each in result.exercises if each.status != "not_attempted"]
    untried = [each.id for each in result.exercises if each.status == "not_attempted"]
    notes = [f"These exercises were not attempted: {', '.join(untried)}."] * bool(untried) + [
        *map(str, result.notes)
    ]
    return submission_text(
        replace(result, exercises=tried, notes=[Note(printable(n)) for n in notes])
    )


def class_text(book: Gradebook, batch: Batch) -> str:
    """How the batch's learners did, and their commonest mistakes."""
    wanted = wanted_by(batch.received)
    shown = batch.received[:_ROWS_SHOWN]
    outcomes = outcomes_of(book, (each.work_id for each in shown))
    rows, people = [], _people(book)
    for each in shown:
        mine = [outcomes[each.work_id].get(name, ("pending", None)) for name in each.exercises]
        scores = [score for _, score in mine if score is not None]
        possible = sum(book.course.points[exercise] for exercise in each.exercises)
        statuses = Counter(status.replace("_", " ") for status, _ in mine)
        rows.append(
            [
                people[each.learner_id].key,
                people[each.learner_id].name,
                score_text(round(sum(scores), 2) if scores else None, possible),
                ", ".join(f"{count} {status}" for status, count in statuses.most_common()),
            ]
        )
    parts = [table([["Learner", "Name", "Automatic points", "Exercises"], *rows])]
    if more := len(batch.received) - len(shown):
        parts[0] += f"\n... and {more} more: see `gradkit gradebook marks`."
    exercises = list({exercise for names in wanted.values() for exercise in names})
    if ranked := insights.ranked_mistakes(book, wanted, exercises)[:_MISTAKES_SHOWN]:
        lines = [[str(len(g.work_ids)), g.exercise, insights.title_of(book, g)] for g in ranked]
        parts.append(table([["Made by", "Exercise", "Commonest mistakes"], *lines]))
    return "\n\n".join(parts)


def _people(book: Gradebook) -> dict[int, Learner]:
    return {learner.id: learner for learner in everyone(book)}


def attention_text(lines: Sequence[str]) -> str:
    listed = [f"- {printable(line)}" for line in lines]
    return "\n".join([styled("For your attention", "1"), *listed]) if lines else ""
