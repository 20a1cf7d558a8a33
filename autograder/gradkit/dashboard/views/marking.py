"""Marking written answers together, one question at a time across the class."""

from collections.abc import Iterable
from typing import Any

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from gradkit.course.settings import Item
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_pages, class_view, learners_mark
from gradkit.dashboard.views.attachments import file_response, shown_files, without_names
from gradkit.dashboard.views.marking_form import as_text, choice_in, marked_with, save_marking
from gradkit.gradebook import marking_queue
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marking_queue import Answer
from gradkit.gradebook.rubrics import KEYS, Rubric
from gradkit.gradebook.work import submission_of, written_answers
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.support import layout

_PATH = f"/written/<question>/<{ID}:learner_id>"
_SETTINGS = ("section", "names")  # they stay in the address from one answer to the next

pages = assignment_pages("marking")


@pages.url_defaults
def keep_settings(endpoint: str, values: dict[str, Any]) -> None:
    for name in _SETTINGS if request.blueprint in ("marking", "rubric") else ():
        values.setdefault(name, request.args.get(name) or None)


@pages.get("/written")
@allow(Access.STAFF)
def questions() -> str:
    rows = []
    for item in _questions():
        answers = _queue(item.id)
        given, waiting = (
            _in_section(mark for each in answers for mark in getattr(each, part))
            for part in ("marks", "waiting")
        )
        rows.append((item, given[0] if given else None, len(given), len(waiting)))
    return render_template("questions.html", rows=rows, sections=class_view().sections)


@pages.get("/written/<question>")
@allow(Access.STAFF)
def start(question: str) -> ResponseReturnValue:
    return _go_on(question, _queue(written_question(question).id))


@pages.get(_PATH)
@allow(Access.STAFF)
def show(question: str, learner_id: int) -> str:
    item, answers = written_question(question), _queue(question)
    at, answer, mark = _find(answers, learner_id)
    is_waiting = any(each is mark for each in answer.waiting)
    twins = [each for each in answer.marks if choice_in(each, question)] if is_waiting else []
    text = written_answers(site.book, [mark.work_id or 0], question).get(mark.work_id or 0, "")
    files = shown_files(submission_of(site.book, mark.work_id), question) if mark.work_id else []
    names = bool(request.args.get("names"))
    last = request.args.get("after", type=int)
    return render_template(
        "marking.html",
        item=item,
        mark=mark,
        names=names,
        text=text if names else without_names(text, files),
        files=files,
        model_answer=_model_answer(question),
        rubric=list(zip(KEYS, Rubric(site.book, g.assignment.id, question).items(), strict=False)),
        saved=as_text(choice_in(mark, question)),
        twin=twins[0] if twins else None,
        offered=choice_in(twins[0] if twins else mark, question),
        others=marked_with(mark, answer, question),
        holder=_claim(question, answer) if is_waiting else None,
        last=next((m for m in class_view().marks if m.learner.id == last), None),
        place=None if at is None else at + 1,
        size=len(answers),
        left=sum(bool(each.waiting) for each in answers),
        previous=_first_of(answers[at - 1]) if at else None,
        following=_first_of(answers[at + 1]) if at is not None and answers[at + 1 :] else None,
    )


@pages.post(_PATH)
@allow(Access.STAFF)
def save(question: str, learner_id: int) -> ResponseReturnValue:
    """Then on to the next answer that nobody has marked or has open."""
    answers = _queue(written_question(question).id)
    at, answer, mark = _find(answers, learner_id)
    save_marking(mark, answer, question)
    onward = answers if at is None else answers[at + 1 :] + answers[:at]
    return _go_on(question, onward, after=learner_id)


@pages.get(f"{_PATH}/attempts/<{ID}:work_id>/files/<{ID}:number>")
@allow(Access.STAFF)
def fetch(question: str, learner_id: int, work_id: int, number: int) -> Response:
    """By number, as a file's name often holds its author's."""
    is_theirs = any(each.work.id == work_id for each in learners_mark(learner_id).attempts)
    files = shown_files(submission_of(site.book, work_id), question) if is_theirs else []
    if not 0 < number <= len(files):
        abort(404, "This attempt has no such file.")
    g.framed_by = ["'self'", *(g.get("framed_by") or ())]
    return file_response(files[number - 1].label, files[number - 1].data)


def written_question(name: str) -> Item:
    found = [item for item in _questions() if item.id == name]
    return found[0] if found else abort(404, "This assignment has no such written question.")


def _questions() -> list[Item]:
    return [item for unit in site.course.units_in(g.assignment) for item in unit.written]


def _in_section(marks: Iterable[Mark]) -> list[Mark]:
    section = request.args.get("section", "")
    return [mark for mark in marks if section in ("", mark.learner.section)]


def _queue(question: str) -> list[Answer]:
    """Those given in the chosen section. A mark also reaches identical ones in other sections."""
    answers = class_view().answers_to(site.book, question)
    if not request.args.get("section"):
        return answers
    return [
        each if _in_section(each.waiting) else each._replace(waiting=[])
        for each in answers
        if _in_section(each.marks)
    ]


def _first_of(answer: Answer) -> Mark:
    return _in_section(answer.waiting or answer.marks)[0]


def _find(answers: list[Answer], learner_id: int) -> tuple[int | None, Answer, Mark]:
    for at, answer in enumerate(answers):
        for mark in answer.marks:
            if mark.learner.id == learner_id:
                return at, answer, mark
    mark = learners_mark(learner_id)  # they gave no answer, or are in another section
    return None, Answer([mark], []), mark


def _holders(question: str, answers: list[Answer]) -> dict[str, Mark]:
    """Each marker who has one of these open, and a learner who gave it."""
    held = marking_queue.holders(site.book, g.assignment.id, question)
    return {held[m.learner.id]: m for a in answers for m in a.waiting if m.learner.id in held}


def _claim(question: str, answer: Answer) -> str | None:
    """For one that was not reached through the queue. Returns who else has it open."""
    if not (holders := _holders(question, [answer])):
        marking_queue.claim_first(site.book, g.staff, g.assignment.id, question, [answer])
        holders = _holders(question, [answer])
    return next((name for name in holders if name != g.staff.name), None)


def _go_on(question: str, answers: list[Answer], after: int | None = None) -> Response:
    if answer := marking_queue.claim_first(site.book, g.staff, g.assignment.id, question, answers):
        learner_id = _first_of(answer).learner.id
        return redirect(url_for(".show", question=question, learner_id=learner_id, after=after))
    left = [each for each in _queue(question) if each.waiting]
    if holders := _holders(question, left):
        flash(f"The answers that are left are being marked by {', '.join(sorted(holders))}.")
    elif not left:
        flash(f"You have no more answers to {question} to mark.")
    return redirect(url_for(".questions"))


def _model_answer(question: str) -> str:
    path = site.course.root / layout.SOLUTIONS / f"{site.course.unit_of[question].id}.py"
    return read_sources(Submission("", {path.name: path.read_bytes()})).written.get(question, "")
