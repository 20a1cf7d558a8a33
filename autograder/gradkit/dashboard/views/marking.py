"""Marking written answers, one question at a time across the class."""

from bisect import bisect_left

from flask import abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.settings import Item
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.class_view import ClassView
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_pages, class_view, learners_mark
from gradkit.dashboard.views.attachments import attached_to
from gradkit.dashboard.views.editing import save_form
from gradkit.gradebook.marks import Mark
from gradkit.gradebook.work import submission_of, written_answers
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.support import layout

_PATH = f"/written/<question>/<{ID}:learner_id>"

pages = assignment_pages("marking")


@pages.get("/written")
@allow(Access.STAFF)
def questions() -> str:
    whole = class_view()
    rows = [(each, *whole.answers_to(each.id)) for each in _questions()]
    return render_template("questions.html", rows=rows)


@pages.get(_PATH)
@allow(Access.STAFF)
def show(question: str, learner_id: int) -> str:
    item, mark = _question(question), learners_mark(learner_id)
    whole = class_view()
    answered, waiting = whole.answers_to(question)
    before, after = _either_side(whole, answered, learner_id)
    texts = written_answers(site.book, [mark.work_id or 0], question)
    return render_template(
        "marking.html",
        item=item,
        mark=mark,
        cell=mark.cell(question),
        text=texts.get(mark.work_id or 0, ""),
        attached=attached_to(submission_of(site.book, mark.work_id)) if mark.work_id else [],
        model_answer=_model_answer(question),
        answered=answered,
        waiting=waiting,
        place=len(before) + 1,
        previous=before[-1].learner if before else None,
        following=after[0].learner if after else None,
    )


@pages.post(_PATH)
@allow(Access.STAFF)
def save(question: str, learner_id: int) -> ResponseReturnValue:
    """Then on to the next answer that has no mark."""
    if request.form["item"] != _question(question).id:
        abort(400)
    save_form(learners_mark(learner_id))
    whole = class_view()
    waiting = whole.answers_to(question)[1]
    if left := _either_side(whole, waiting, learner_id)[1] or waiting:
        return redirect(url_for(".show", question=question, learner_id=left[0].learner.id))
    return redirect(url_for(".questions"))


def _questions() -> list[Item]:
    return [item for unit in site.course.units_in(g.assignment) for item in unit.written]


def _question(name: str) -> Item:
    found = [item for item in _questions() if item.id == name]
    return found[0] if found else abort(404, "This assignment has no such written question.")


def _model_answer(question: str) -> str:
    path = site.course.root / layout.SOLUTIONS / f"{site.course.unit_of[question].id}.py"
    return read_sources(Submission("", {path.name: path.read_bytes()})).written.get(question, "")


def _either_side(
    whole: ClassView, marks: list[Mark], learner_id: int
) -> tuple[list[Mark], list[Mark]]:
    places = whole.place_by_name
    here = places.get(learner_id, -1)
    start, end = (
        bisect_left(marks, at, key=lambda mark: places[mark.learner.id]) for at in (here, here + 1)
    )
    return marks[:start], marks[end:]
