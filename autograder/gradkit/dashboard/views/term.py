"""Term totals, and what concerns one learner's whole term: extra time, and their data."""

from functools import partial

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import assignments_of
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.display import page_of
from gradkit.dashboard.names import folded, matches
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, download, learner_or_404, signature, visible_learners
from gradkit.gradebook import erasing
from gradkit.gradebook.attention import left_out
from gradkit.gradebook.decisions import TOTAL, decide
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.personal_data import write_data
from gradkit.gradebook.term import class_totals, counting_marks, totals_of
from gradkit.gradebook.typed import parse_days
from gradkit.support.errors import GradkitError

_LEARNER = f"/<{ID}:learner_id>"

pages = Blueprint("term", __name__, url_prefix="/term")


@pages.get("")
@allow(Access.STAFF)
def show() -> str:
    learners, search = visible_learners(), request.args.get("search", "").strip()
    chosen = [each for each in learners if not search or matches(each, search)]
    if request.args.get("sort") == "total":
        found = {total.learner.id: total for total in class_totals(site.book)}
        rank = {at: (total.percent is None, total.percent or 0) for at, total in found.items()}
        page = page_of(sorted(chosen, key=lambda each: rank.get(each.id, (True, 0))))
    else:
        page = page_of(sorted(chosen, key=lambda each: folded(each.name or each.key)))
        found = {t.learner.id: t for t in totals_of(site.book, [each.id for each in page.rows])}
    totals = [found[each.id] for each in page.rows if each.id in found]
    return render_template(
        "term.html",
        page=page,
        totals=totals,
        size=len(learners),
        left_out=left_out(counting_marks(totals)),
    )


@pages.get(_LEARNER)
@allow(Access.STAFF)
def learner(learner_id: int) -> str:
    [total] = totals_of(site.book, [learner_or_404(learner_id).id])
    return render_template(
        "term_learner.html",
        total=total,
        extra_time=total.parts[0].mark.decision("extra time"),
        elsewhere=erasing.ELSEWHERE,
    )


@pages.post(f"{_LEARNER}/extra-time")
@allow(Access.INSTRUCTOR)
def extra_time(learner_id: int) -> ResponseReturnValue:
    mark = mark_of(site.book, assignments_of(site.course)[0].id, learner_or_404(learner_id).id)
    days = parse_days(request.form["days"].strip() or "0")
    change = mark.change("extra time", TOTAL, days, request.form.get("days_version", 0, type=int))
    decide(site.book, [change], signature())
    flash("Saved.")
    return redirect(url_for(".learner", learner_id=learner_id))


@pages.post(f"{_LEARNER}/data")
@allow(Access.INSTRUCTOR)
def data(learner_id: int) -> ResponseReturnValue:
    write = partial(write_data, site.book, learner_or_404(learner_id), by=signature())
    return download(f"learner-{learner_id}.zip", "application/zip", write)


@pages.post(f"{_LEARNER}/erase")
@allow(Access.INSTRUCTOR)
def erase(learner_id: int) -> ResponseReturnValue:
    who = learner_or_404(learner_id)
    if request.form["key"].split() != who.key.split():
        raise GradkitError(f"Nothing was erased. To erase this learner, type their id: {who.key}")
    erasing.erase(site.book, who, signature())
    flash(f"The learner is erased. {erasing.ELSEWHERE}")
    return redirect(url_for("course.learners"))
