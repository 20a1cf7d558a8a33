"""Term totals, and what concerns one learner's whole term: extra time, and their data."""

import tempfile
from pathlib import Path

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import assignments_of
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.display import page_of
from gradkit.dashboard.names import folded, matches
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, learner_or_404, signature
from gradkit.gradebook import erasing
from gradkit.gradebook.decisions import TOTAL, decide
from gradkit.gradebook.marks import Mark, mark_of
from gradkit.gradebook.personal_data import write_data
from gradkit.gradebook.term import class_totals, total_of
from gradkit.gradebook.typed import parse_days
from gradkit.support.errors import GradkitError

_LEARNER = f"/<{ID}:learner_id>"

pages = Blueprint("term", __name__, url_prefix="/term")


@pages.get("")
@allow(Access.STAFF)
def show() -> str:
    totals = [each for each in class_totals(site.book) if g.staff.sees(each.learner)]
    size, waiting = len(totals), sum(each.waits for each in totals)
    if search := request.args.get("search", "").strip():
        totals = [each for each in totals if matches(each.learner, search)]
    if request.args.get("sort") == "total":
        totals.sort(key=lambda each: (each.percent is None, each.percent or 0))
    else:
        totals.sort(key=lambda each: folded(each.learner.name or each.learner.key))
    return render_template("term.html", page=page_of(totals), size=size, waiting=waiting)


@pages.get(_LEARNER)
@allow(Access.STAFF)
def learner(learner_id: int) -> str:
    marks = _marks(learner_id)
    return render_template(
        "term_learner.html",
        total=total_of(site.book, marks),
        extra_time=marks[0].decision("extra time"),
        elsewhere=erasing.ELSEWHERE,
    )


@pages.post(f"{_LEARNER}/extra-time")
@allow(Access.INSTRUCTOR)
def extra_time(learner_id: int) -> ResponseReturnValue:
    mark, days = _marks(learner_id)[0], parse_days(request.form["days"].strip() or "0")
    change = mark.change("extra time", TOTAL, days, request.form.get("days_version", 0, type=int))
    decide(site.book, [change], signature())
    flash("Saved.")
    return redirect(url_for(".learner", learner_id=learner_id))


@pages.post(f"{_LEARNER}/data")
@allow(Access.INSTRUCTOR)
def data(learner_id: int) -> ResponseReturnValue:
    with tempfile.TemporaryDirectory(dir=site.scratch) as folder:
        path = Path(folder, f"learner-{learner_id}.zip")
        write_data(site.book, learner_or_404(learner_id), path, signature())
        return path.read_bytes(), {
            "Content-Type": "application/zip",
            "Content-Disposition": f"attachment; filename={path.name}",
        }


@pages.post(f"{_LEARNER}/erase")
@allow(Access.INSTRUCTOR)
def erase(learner_id: int) -> ResponseReturnValue:
    who = learner_or_404(learner_id)
    if request.form["key"].split() != who.key.split():
        raise GradkitError(f"Nothing was erased. To erase this learner, type their id: {who.key}")
    erasing.erase(site.book, who, signature())
    flash(f"The learner is erased. {erasing.ELSEWHERE}")
    return redirect(url_for("course.learners"))


def _marks(learner_id: int) -> list[Mark]:
    who = learner_or_404(learner_id)
    return [mark_of(site.book, each.id, who.id) for each in assignments_of(site.course)]
