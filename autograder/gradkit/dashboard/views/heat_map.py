"""Learners by exercises."""

from flask import g, render_template, request

from gradkit.course.assignments import items_of
from gradkit.dashboard.access import Access, allow, may
from gradkit.dashboard.class_view import ClassView
from gradkit.dashboard.comparisons import last_comparison
from gradkit.dashboard.display import page_of
from gradkit.dashboard.names import matches
from gradkit.dashboard.site import site
from gradkit.dashboard.views import assignment_pages, class_view
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.publishing import publication_of

_STATES = ("handed_in", "stuck", "late", "missing", "could_not_grade", "pending", "excused")
_HELD_BACK = "held_back"

pages = assignment_pages("heat_map")


@pages.get("/learners")
@allow(Access.STAFF)
def show() -> str:
    whole, asked = class_view(), request.args
    items = items_of(site.course, g.assignment)
    column = asked.get("sort", "")
    if column not in ("total", *(item.id for item in items)):
        column = "stuck" if asked.get("show") == "stuck" else "name"
    marks = whole.ordered_by(column)
    if (chosen := _chosen(whole, asked.get("show", ""))) is not None:
        ids = {mark.learner.id for mark in chosen}
        marks = [mark for mark in marks if mark.learner.id in ids]
    if (crowd := asked.get("crowd", type=int)) is not None and may("similar.pairs"):
        found = last_comparison(site.course, g.assignment.id)
        alike = found.learners_in(crowd) if found else set()
        marks = [mark for mark in marks if mark.learner.id in alike]
    if section := asked.get("section"):
        marks = [mark for mark in marks if mark.learner.section == section]
    if search := asked.get("search", "").strip():
        marks = [mark for mark in marks if matches(mark.learner, search)]
    page = page_of(marks[::-1] if asked.get("reverse") else marks)
    return render_template(
        "heat_map.html",
        class_view=whole,
        items=items,
        page=page,
        column=column,
        choices=[
            *_STATES,
            *[_HELD_BACK] * g.is_published,
            *(concern.what for concern in whole.concerns),
        ],
    )


def _chosen(whole: ClassView, choice: str) -> list[Mark] | None:
    if choice in _STATES:
        return whole.stuck if choice == "stuck" else whole.in_state.get(choice, [])
    if choice == _HELD_BACK:
        return list(filter(publication_of(site.book, g.assignment.id).hold_on, whole.marks))
    if not choice:
        return None
    return next((concern.marks for concern in whole.concerns if concern.what == choice), [])
