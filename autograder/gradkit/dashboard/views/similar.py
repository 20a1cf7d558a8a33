"""Similar submissions, side by side."""

from flask import abort, g, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from gradkit.dashboard import tasks
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.comparisons import last_comparison
from gradkit.dashboard.display import page_of
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_pages, class_view, learner_or_404
from gradkit.gradebook.people import Learner
from gradkit.gradebook.work import work_by_id

_PER_PAGE = 20

pages = assignment_pages("similar")


@pages.get("/similar")
@allow(Access.WHOLE_CLASS)
def pairs() -> str:
    whole, found = class_view(), last_comparison(site.course, g.assignment.id)
    # A pair stays listed when either hands in again, or the record of a copy would vanish.
    people = {mark.learner.id: mark.learner for mark in whole.marks} if found else {}
    owners = found.owners if found else {}

    def learner_of(work_id: int) -> Learner | None:
        if learner := people.get(owners[work_id]):
            return learner
        moved = work_by_id(site.book, work_id)  # by a merge, or gone with an undone import
        return people.get(moved.learner_id) if moved else None

    listed = [
        (pair, lines, both)
        for pair, lines in (zip(found.pairs, found.lines, strict=True) if found else ())
        if all(both := [learner_of(pair.first), learner_of(pair.second)])
    ]
    runs = [
        run
        for run in site.background.exports.runs
        if (run.task, run.arguments) == (tasks.compare, (g.assignment.id,))
    ]
    return render_template(
        "similar.html",
        class_view=whole,
        comparison=found,
        is_stale=found and not whole.counted.keys() <= owners.keys(),
        page=page_of(listed, _PER_PAGE),
        run=runs[-1] if runs else None,
    )


@pages.post("/similar")
@allow(Access.WHOLE_CLASS)
def compare() -> ResponseReturnValue:
    title = f"Comparing the code of {g.assignment.id}"
    site.background.exports.add(title, tasks.compare, g.assignment.id)
    return redirect(url_for(".pairs"))


@pages.get(f"/similar/<{ID}:first>/<{ID}:second>")
@allow(Access.WHOLE_CLASS)
def show(first: int, second: int) -> str:
    found = last_comparison(site.course, g.assignment.id)
    listed = [(pair.first, pair.second) for pair in found.pairs] if found else []
    works = [each for each in (work_by_id(site.book, i) for i in (first, second)) if each]
    if not found or (first, second) not in listed or len(works) < 2:
        abort(404, "The last comparison did not list this pair.")
    at = listed.index((first, second))
    return render_template(
        "pair.html",
        pair=found.pairs[at],
        learners=[learner_or_404(each.learner_id) for each in works],
        excerpts=found.side_by_side(at),
        previous=found.pairs[at - 1] if at else None,
        following=next(iter(found.pairs[at + 1 :]), None),
    )
