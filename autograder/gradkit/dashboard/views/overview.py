"""An assignment's first page: who is stuck, on what, and what to teach next."""

from typing import NamedTuple

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import assignments_of
from gradkit.dashboard.access import Access, allow, may
from gradkit.dashboard.class_view import ClassView
from gradkit.dashboard.site import site
from gradkit.dashboard.views import assignment_pages, class_view, signature, visible_learners
from gradkit.dashboard.views.mistakes import topics
from gradkit.gradebook import attention, publishing
from gradkit.gradebook.mark_record import Cell, Mark
from gradkit.gradebook.publishing import RESUBMISSION_ENDED, publication_of
from gradkit.gradebook.work import hand_in_counts

_SHOWN = 5
# Where a concern is settled, if not on the pages of the learners whom it is about.
_SETTLED_AT = {
    attention.ANSWERS: "marking.questions",
    attention.IMPORTS: "grading.show",
    attention.REGRADE: "grading.show",
}

pages = Blueprint("overview", __name__)
_own = assignment_pages("assignment")
pages.register_blueprint(_own)


class Stuck(NamedTuple):
    mark: Mark
    unsolved: list[str]  # in course order


@pages.get("/")
@allow(Access.STAFF)
def home() -> ResponseReturnValue:
    """The latest assignment that most of the class has handed in, else the latest with work."""
    every = [each.id for each in assignments_of(site.course)]
    if not every:
        return redirect(url_for("grading.show" if may("grading.show") else "lectures.watch"))
    ids = [each.id for each in visible_learners()]
    counts, size = hand_in_counts(site.book, ids), len(ids)
    begun = [name for name in every if name in counts]
    busy = [name for name in begun if 2 * counts[name] >= size]
    return redirect(url_for(".assignment.show", assignment=(busy or begun or every[:1])[-1]))


@_own.get("")
@allow(Access.STAFF)
def show() -> str:
    whole, publication = class_view(), publication_of(site.book, g.assignment.id)
    return render_template(
        "overview.html",
        class_view=whole,
        held_back=publication.held_back(whole.marks),
        allows_resubmission=publication.allows_resubmission,
        topics=topics(whole.findings.mistakes[:_SHOWN]),
        changed=site.changed_checks.of(whole) if may("grading.regrade") else None,
        settled_at={remedy: page for remedy, page in _SETTLED_AT.items() if may(page)},
        stuck=_stuck(whole),
        units=site.course.units_in(g.assignment),
    )


@_own.post("/publish")
@allow(Access.INSTRUCTOR)
def publish() -> ResponseReturnValue:
    published = request.form["published"] == "yes"
    has_ended = publishing.publish(
        site.book, g.assignment.id, published, signature(), "resubmission" in request.form
    )
    site.syncing.ask()
    if not published:
        flash("Marks are hidden again.")
    elif publication_of(site.book, g.assignment.id).held_back(class_view().marks):
        flash("Marks are published, but held back from learners who can still hand in.")
    else:
        flash("Learners can now see their marks.")
    if has_ended:
        flash(RESUBMISSION_ENDED)
    return redirect(url_for(".show"))


def _stuck(whole: ClassView) -> list[Stuck]:
    worth = whole.scheme.exercises
    return [
        Stuck(mark, [each for each in worth if not _is_right(mark.cell(each), worth[each])])
        for mark in whole.stuck[:_SHOWN]
    ]


def _is_right(cell: Cell, points: float) -> bool:
    return cell.score == points if cell.status == "overridden" else cell.status == "passed"
