"""Editing a question's rubric. That moves marks in every section."""

from collections import Counter

from flask import flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_pages, class_view, signature
from gradkit.dashboard.views.marking import keep_settings, written_question
from gradkit.gradebook.rubric_marks import Item
from gradkit.gradebook.rubrics import KEYS, LONGEST_TEXT, Rubric
from gradkit.gradebook.typed import parse_points

_PATH = "/written/<question>/rubric"

pages = assignment_pages("rubric")
pages.url_defaults(keep_settings)


@pages.get(_PATH)
@allow(Access.WHOLE_CLASS)
def show(question: str) -> str:
    rubric = list(zip(KEYS, _rubric(question).items(), strict=False))
    makeups = filter(None, (mark.makeup(question) for mark in class_view().marks))
    return render_template(
        "rubric.html",
        item=written_question(question),
        rubric=rubric,
        uses=Counter(each.id for makeup in makeups for each in makeup.items),
        is_full=len(rubric) == len(KEYS),
        longest=LONGEST_TEXT,
    )


@pages.post(_PATH)
@allow(Access.WHOLE_CLASS)
def add(question: str) -> ResponseReturnValue:
    _rubric(question).add(request.form["text"], parse_points(request.form["points"]), signature())
    return redirect(url_for(".show", question=question))


@pages.post(f"{_PATH}/<{ID}:number>")
@allow(Access.WHOLE_CLASS)
def change(question: str, number: int) -> ResponseReturnValue:
    form = request.form
    version = form.get("item_version", 0, type=int)
    if form.get("remove"):
        _rubric(question).remove(number, version, signature())
        flash("The item is removed from the rubric, and from every mark that used it.")
    else:
        edited = Item(number, form["text"], parse_points(form["points"]), version)
        _rubric(question).change(edited, signature())
        flash("The item is saved, and every mark that uses it is updated.")
    return redirect(url_for(".show", question=question))


def _rubric(question: str) -> Rubric:
    return Rubric(site.book, g.assignment.id, written_question(question).id)
