"""The list of learners with their personal links, and the audit trail."""

from collections.abc import Sequence

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.display import PAGE_SIZE, name_of, page_of
from gradkit.dashboard.names import matches
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, download, learner_or_404, signature
from gradkit.exports.common import write_rows
from gradkit.gradebook import audit, leaving, people
from gradkit.gradebook.people import Learner
from gradkit.support.errors import GradkitError

_LONGEST_NAME = 60
_LAST_PAGE = 10**9

pages = Blueprint("course", __name__)


@pages.get("/people")
@allow(Access.INSTRUCTOR)
def learners() -> str:
    everyone = people.everyone(site.book)
    search = request.args.get("search", "").strip()
    return render_template(
        "people.html",
        page=page_of([each for each in everyone if matches(each, search)] if search else everyone),
        size=len(everyone),
        without_link=len(_without_link()),
    )


@pages.post("/people/links")
@allow(Access.INSTRUCTOR)
def issue_links() -> ResponseReturnValue:
    """For those who have none, as a table for a mail merge."""
    chosen = _without_link()
    if not chosen:
        raise GradkitError("Everyone in the class has a link. To replace one, use its own button.")
    links = zip(chosen, _new_links(chosen), strict=True)
    rows = [("learner", "name", "email", "link")]
    rows += [(each.key, each.name, each.email, link) for each, link in links]
    kind = "text/csv; charset=utf-8"
    return download("personal-links.csv", kind, lambda path: write_rows(path, rows))


@pages.post(f"/people/<{ID}:learner_id>/link")
@allow(Access.INSTRUCTOR)
def issue_link(learner_id: int) -> str:
    learner = learner_or_404(learner_id)
    if learner.has_link and request.form.get("first"):  # as just after downloading everyone's
        raise GradkitError(
            f"{name_of(learner)} was given a link since you opened that page, and it still works. "
            "To replace it, go back and ask again."
        )
    return render_template("link.html", learner=learner, link=_new_links([learner])[0])


@pages.post(f"/people/<{ID}:learner_id>/revoke")
@allow(Access.INSTRUCTOR)
def revoke_link(learner_id: int) -> ResponseReturnValue:
    learner = learner_or_404(learner_id)
    people.revoke_link(site.book, learner, signature())
    flash(f"The link of {name_of(learner)[:_LONGEST_NAME]} no longer works.")
    return redirect(url_for(".learners"))


@pages.post(f"/people/<{ID}:learner_id>/drop")
@allow(Access.INSTRUCTOR)
def drop(learner_id: int) -> ResponseReturnValue:
    learner = learner_or_404(learner_id)
    leaving.drop(site.book, learner, signature())
    flash(f"{name_of(learner)[:_LONGEST_NAME]} is off the roster. {leaving.KEPT}")
    return redirect(url_for(".learners"))


@pages.post("/people/merge")
@allow(Access.INSTRUCTOR)
def merge() -> ResponseReturnValue:
    duplicate, kept = (
        people.find_learner(site.book, request.form[field].strip())
        for field in ("duplicate", "kept")
    )
    people.merge(site.book, duplicate, kept, signature())
    flash("They are one learner now.")
    return redirect(url_for(".learners", search=kept.key))


@pages.get("/audit")
@allow(Access.STAFF)
def trail() -> str:
    number = min(max(request.args.get("page", 1, type=int), 1), _LAST_PAGE)
    learner_id = request.args.get("learner", type=int)
    learner = learner_or_404(min(abs(learner_id), _LAST_PAGE)) if learner_id else None
    skipped = (number - 1) * PAGE_SIZE
    about = learner.id if learner else None
    entries = audit.trail(site.book, about, PAGE_SIZE + 1, skipped, g.staff.sections)
    keys = {entry.learner for entry in entries}
    return render_template(
        "audit.html",
        entries=entries[:PAGE_SIZE],
        names={each.key: name_of(each) for each in people.everyone(site.book) if each.key in keys},
        number=number,
        has_more=len(entries) > PAGE_SIZE,
        learner=learner,
    )


def _without_link() -> list[Learner]:
    return [each for each in leaving.in_class(people.everyone(site.book)) if not each.has_link]


def _new_links(chosen: Sequence[Learner]) -> list[str]:
    tokens = people.issue_links(site.book, chosen, signature())
    return [site.address + url_for("portal.home", token=token) for token in tokens]
