"""What staff must be told after grading, on the command line and in the browser alike."""

from collections.abc import Iterator

from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.gradebook import Gradebook, results
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.leaving import without_absent_leavers
from gradkit.gradebook.mark_record import Wait
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.people import everyone
from gradkit.grading.receiving import Batch
from gradkit.support.advice import MERGE, Advice, Remedy

_NOTES_SHOWN = 15
_THE_REST = Remedy("see `gradkit gradebook show LEARNER`.", "see each learner's page.")
_TO_APPLY = Remedy(
    "To grade them again, run `gradkit regrade`.", "To grade them again, use “Regrade the course”."
)


def warnings_about(book: Gradebook, batch: Batch) -> list[str]:
    """Each may be an `Advice`."""
    fact = (
        f"The checks have changed since {batch.stale} of these hand-ins were graded. "
        "They keep their old results."
    )
    stale = [Advice(fact, _TO_APPLY)] * bool(batch.stale)
    return [*batch.notes, *stale, *_strangers(book, batch), *_about_marks(book, batch)]


def learners_notes(book: Gradebook, batch: Batch) -> list[str]:
    keys = {learner.id: learner.key for learner in everyone(book)}
    noted = results.notes_of(book, (each.work_id for each in batch.received))
    notes = [f"{keys[r.learner_id]}: {note}" for r in batch.received for note in noted[r.work_id]]
    more = len(notes) - _NOTES_SHOWN
    return notes[:_NOTES_SHOWN] + [Advice(f"... and {more} more notes:", _THE_REST)] * (more > 0)


def after_regrade(book: Gradebook, judged: int, moved: int) -> list[str]:
    left = left_by_regrade(book)
    if judged or moved:
        return [f"Submissions judged again: {judged}. Marks that moved: {moved}.", *left]
    return left or ["Every result is up to date."]


def left_by_regrade(book: Gradebook) -> list[str]:
    """What still keeps marks from being final after the course has changed."""
    lines: list[str] = []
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
            command = f"`gradkit regrade --only {','.join(unjudged)}`"
            remedy = Remedy(f"To grade them, run {command}.", "")
            lines.append(Advice(f"In {assignment.id}, some exercises are not graded yet.", remedy))
        lines += map(str, concerns([m for m in marks if Wait.LOWER_MARK in m.waiting_for]))
    return lines


def _strangers(book: Gradebook, batch: Batch) -> Iterator[str]:
    people, ids = everyone(book), {each.learner_id for each in batch.received}
    unlisted = [each.key for each in people if each.id in ids and not each.on_roster]
    if unlisted and any(each.on_roster for each in people):
        yield Advice(
            f"These learners were graded, but are on no roster: {name_some(unlisted)}.", MERGE
        )


def _about_marks(book: Gradebook, batch: Batch) -> Iterator[str]:
    for assignment in assignments_of(book.course):
        ours = [each for each in batch.received if assignment.id in each.assignments]
        if not ours:
            continue
        if not any(set(exercises_of(book.course, assignment)) <= set(r.exercises) for r in ours):
            yield f"In {assignment.id}, only some exercises were graded in this run."
            continue
        whole, ids = class_marks(book, assignment.id), {each.learner_id for each in ours}
        marks = [mark for mark in whole if mark.learner.id in ids]
        yield from map(str, concerns(marks))
        works = {each.work_id for each in ours}
        if others := [m.learner.key for m in marks if m.counted and m.work_id not in works]:
            yield f"In {assignment.id}, a different attempt counts for {name_some(others)}."
        missing = [m.learner.key for m in without_absent_leavers(whole) if m.state == "missing"]
        if missing and len(ours) > 1:
            yield f"In {assignment.id}, nothing was handed in by {name_some(missing)}."
