"""Marks and batches as text for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.gradebook import Gradebook, insights
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.marks import Mark, Wait, class_marks
from gradkit.gradebook.people import Learner, everyone
from gradkit.gradebook.results import notes_of, outcomes_of
from gradkit.grading.receiving import Batch, wanted_by
from gradkit.records import Note, SubmissionResult
from gradkit.report.terminal import score_text, styled, submission_text
from gradkit.support.printable import printable

_MISTAKES_SHOWN = 5
_ROWS_SHOWN = 40
_NOTES_SHOWN = 15


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row holds the headings."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join([styled(lines[0], "1"), *lines[1:]])


def mark_text(mark: Mark) -> str:
    late = " late" * mark.lateness.late
    if mark.state == "graded":
        return score_text(mark.score, mark.max_score) + late
    words = mark.state.replace("_", " ")
    return words if mark.state in ("missing", "excused") else f"{words} ({mark.points:g}){late}"


def single_text(result: SubmissionResult) -> str:
    """Every message, and one line for all that was not attempted."""
    tried = [each for each in result.exercises if each.status != "not_attempted"]
    untried = [each.id for each in result.exercises if each.status == "not_attempted"]
    notes = [f"not attempted: {', '.join(untried)}."] * bool(untried) + [*map(str, result.notes)]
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
        mine = [outcomes[each.work_id][exercise] for exercise in each.exercises]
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


def learners_notes(book: Gradebook, batch: Batch) -> list[str]:
    people, noted = _people(book), notes_of(book, (each.work_id for each in batch.received))
    return [
        f"{people[r.learner_id].key}: {note}" for r in batch.received for note in noted[r.work_id]
    ]


def left_by_regrade(book: Gradebook) -> list[str]:
    """What still keeps marks from being final after the course has changed."""
    lines = []
    for assignment in assignments_of(book.course):
        marks = class_marks(book, assignment.id)
        unjudged = {
            item: None
            for mark in marks
            if Wait.JUDGING in mark.waiting_for
            for item, cell in mark.cells().items()
            if cell.status == "pending" and item in book.course.points
        }
        if unjudged:
            lines.append(
                f"{assignment.id}: to judge the rest, run "
                f"`gradkit regrade --only {','.join(unjudged)}`."
            )
        lines += map(str, concerns([m for m in marks if Wait.LOWER_MARK in m.waiting_for]))
    return lines


def attention_text(book: Gradebook, batch: Batch, notes: Sequence[str] = ()) -> str:
    more = len(notes) - _NOTES_SHOWN
    lines = [
        *batch.notes,
        *_strangers(book, batch),
        *_about_marks(book, batch),
        *notes[:_NOTES_SHOWN],
    ]
    lines += [f"... and {more} more notes: see `gradkit gradebook show LEARNER`."] * (more > 0)
    listed = [f"- {printable(line)}" for line in lines]
    return "\n".join([styled("For your attention", "1"), *listed]) if lines else ""


def _strangers(book: Gradebook, batch: Batch) -> Iterator[str]:
    people, ids = everyone(book), {each.learner_id for each in batch.received}
    unlisted = [each.key for each in people if each.id in ids and not each.on_roster]
    if unlisted and any(each.on_roster for each in people):
        yield f"Graded, but on no roster: {name_some(unlisted)}. See `gradkit gradebook merge`."


def _about_marks(book: Gradebook, batch: Batch) -> Iterator[str]:
    for assignment in assignments_of(book.course):
        ours = [each for each in batch.received if assignment.id in each.assignments]
        if not ours:
            continue
        if not any(set(exercises_of(book.course, assignment)) <= set(r.exercises) for r in ours):
            yield f"{assignment.id}: only some exercises were judged in this run."
            continue
        whole, ids = class_marks(book, assignment.id), {each.learner_id for each in ours}
        marks = [mark for mark in whole if mark.learner.id in ids]
        yield from map(str, concerns(marks))
        works = {each.work_id for each in ours}
        if others := [m.learner.key for m in marks if m.counted and m.work_id not in works]:
            yield f"{assignment.id}: another attempt than this one counts for {name_some(others)}."
        missing = [mark.learner.key for mark in whole if mark.state == "missing"]
        if missing and len(ours) > 1:
            yield f"{assignment.id}: nothing was handed in by {name_some(missing)}."
