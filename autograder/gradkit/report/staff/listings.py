"""The gradebook's contents as text for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from gradkit.gradebook import Gradebook
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.audit import Entry
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.mark_record import Attempt, Mark, Wait
from gradkit.gradebook.people import everyone
from gradkit.gradebook.results import result_of
from gradkit.gradebook.term import Part, Standing, Total
from gradkit.gradebook.work import ROLE_WORDS, submission_of, written_answers
from gradkit.report.staff.audit_words import in_words
from gradkit.report.staff.summary import table
from gradkit.report.terminal import styled
from gradkit.support.moments import time_zone
from gradkit.support.printable import printable
from gradkit.support.wording import counted


def learners_text(book: Gradebook) -> str:
    rows = [[p.key, p.name, p.email, p.section, "yes" * p.on_roster] for p in everyone(book)]
    return table([["Learner", "Name", "Email", "Section", "On the roster"], *rows])


def marks_text(by_assignment: Sequence[list[Mark]]) -> str:
    if not by_assignment[0]:
        return "There are no learners yet."
    rows = [
        [marks[0].learner.key, marks[0].learner.name, *map(str, marks)]
        for marks in zip(*by_assignment, strict=False)
    ]
    headings = ["Learner", "Name", *(marks[0].assignment for marks in by_assignment)]
    notes = [printable(f"- {each}") for marks in by_assignment for each in concerns(marks)]
    if any(m.state in ("pending", "could_not_grade") for marks in by_assignment for m in marks):
        notes.insert(0, "A number in brackets is the points so far, before any late penalty.")
    return "\n".join([table([headings, *rows]), *notes])


def term_text(totals: Sequence[Total]) -> str:
    if not totals:
        return "There are no learners yet."
    headings = ["Learner", "Name", "Term total", *(p.mark.assignment for p in totals[0].parts)]
    rows = [
        [t.learner.key, t.learner.name, _total_text(t), *map(_part_text, t.parts)] for t in totals
    ]
    left = [t.learner.key for t in totals if not t.learner.on_roster]
    note = f"\nNot on the roster: {name_some(left)}." * (0 < len(left) < len(totals))
    return table([headings, *rows]) + printable(note)


def _total_text(total: Total) -> str:
    if total.percent is None:
        return "pending" * total.waits
    return f"{total.percent:g}%{' so far' * total.waits}"


def _part_text(part: Part) -> str:
    words = (
        f"{round(part.percent or 0, 2):g}%" if part.standing == Standing.GRADED else part.standing
    )
    return f"{words}{' (dropped)' * part.is_dropped}"


def learner_text(book: Gradebook, mark: Mark) -> str:
    parts = [styled(printable(f"{mark.learner.key}, {mark.assignment}: {mark}"), "1")]
    if mark.attempts:
        headings = ["Attempt", "From", "Handed in", "Days late", "Points", ""]
        parts.append(table([headings, *(_attempt_row(book, mark, a) for a in mark.attempts)]))
    if mark.counted:
        rows = [
            [item, cell.status.replace("_", " "), "" if cell.score is None else f"{cell.score:g}"]
            for item, cell in mark.cells().items()
        ]
        parts += [table([["Item", "Status", "Points"], *rows])]
        parts += map(printable, _remarks(book, mark, mark.counted.work.id))
    if Wait.REGRADE in mark.waiting_for:
        parts.append(
            "Some exercises are answered only in another attempt. "
            "To count those answers too, run `gradkit regrade`."
        )
    return "\n".join([*parts, *map(printable, _decisions(book, mark))])


def _decisions(book: Gradebook, mark: Mark) -> Iterator[str]:
    for (kind, item), made in mark.decisions.items():
        if made.value is not None and made.at:
            entry = Entry(made.at, made.who, made.why, kind, None, "", item, None, made.value)
            signed = ": ".join(filter(None, [made.who, made.why]))
            yield f"{in_words(entry, partial(local_time, book))} ({signed})"


def _remarks(book: Gradebook, mark: Mark, work_id: int) -> Iterator[str]:
    """What the table of points leaves unexplained."""
    submission = submission_of(book, work_id)
    if files := sorted({*submission.files, *submission.attachments}):
        yield f"The attempt that counts holds {name_some(files)}."
    result = result_of(book, work_id, list(mark.scheme.exercises))
    held: dict[str, list[str]] = {}
    for each in result.exercises:
        if mark.cell(each.id).status == "could_not_grade":
            held.setdefault(each.message, []).append(each.id)
    for message, exercises in held.items():
        yield f"{name_some(exercises)} could not be graded. {message}"
    yield from (note.text for note in result.notes)
    if mark.lateness.late:
        yield lateness_text(mark)


def lateness_text(mark: Mark) -> str:
    days, spent, percent = mark.lateness.days, mark.slip_days_spent, mark.penalty_percent
    if days is None:
        return "It is not known how late the work was."
    if not days:
        return "The work is on time."
    slip = f", takes {counted(spent, 'slip day')}," * bool(spent)
    penalty = f"loses {percent:g}% of its points" if percent else "has no penalty"
    return f"The work is {counted(days, 'day')} late{slip} and {penalty}."


def _attempt_row(book: Gradebook, mark: Mark, attempt: Attempt) -> list[str]:
    work, days = attempt.work, attempt.lateness.days
    remarks = ["counts"] * (attempt is mark.counted)
    remarks += ["withdrawn"] * attempt.withdrawn
    remarks += ["after feedback"] * attempt.follows_feedback
    remarks += ["came with other homework"] * attempt.came_along
    remarks += filter(None, [ROLE_WORDS.get(attempt.role)])
    return [
        str(work.id),
        work.source,
        local_time(book, work.submitted_at) if work.submitted_at else "unknown",
        "unknown" if days is None else str(days),
        f"{round(attempt.automatic, 2):g}",
        ", ".join(remarks),
    ]


def answers_text(book: Gradebook, by_assignment: Sequence[list[Mark]]) -> str:
    """One question at a time, across the class."""
    waiting: dict[str, dict[int, Mark]] = {}
    for marks in by_assignment:
        for mark in marks:
            for question in mark.scheme.questions if Wait.MARKING in mark.waiting_for else ():
                if mark.counted and mark.cell(question).status == "pending":
                    waiting.setdefault(question, {})[mark.counted.work.id] = mark
    parts = [
        styled(printable(f"{question}, {theirs[work_id].learner.key}"), "1")
        + "\n"
        + textwrap.indent(printable(text), "    ")
        for question, theirs in sorted(waiting.items())
        for work_id, text in written_answers(book, theirs, question).items()
    ]
    advice = "Mark each with `gradkit gradebook mark LEARNER QUESTION POINTS`."
    return "\n\n".join([*parts, advice]) if parts else "No written answer waits for a mark."


def trail_text(book: Gradebook, entries: Sequence[Entry]) -> str:
    rows = [
        [
            local_time(book, entry.at),
            entry.who,
            ", ".join(filter(None, [entry.learner, entry.assignment])) or "the course",
            in_words(entry, partial(local_time, book)),
            entry.why,
        ]
        for entry in entries
    ]
    return table([["When", "Who", "About", "Change", "Reason"], *rows])


def local_time(book: Gradebook, moment: datetime) -> str:
    return f"{moment.astimezone(time_zone(book.course.settings.timezone)):%Y-%m-%d %H:%M}"
