"""Connecting an LMS, its questions for staff, and which marks it has accepted."""

from datetime import UTC, datetime

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import assignments_of
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.display import page_of
from gradkit.dashboard.site import site
from gradkit.dashboard.views import assignment_or_404, signature
from gradkit.dashboard.views.lti import address_of
from gradkit.gradebook import people
from gradkit.gradebook.audit import is_published
from gradkit.integrations.lti import connection, scores, sent, users

_ENDPOINTS = ("issuer", "login_url", "token_url", "keys_url")
_QUESTIONS_SHOWN = 20

pages = Blueprint("lms", __name__, url_prefix="/lms")


@pages.app_template_global()
def lms_questions() -> int:
    return len(users.in_doubt(site.book))


@pages.get("")
@allow(Access.INSTRUCTOR)
def show() -> str:
    lms = connection.lms_of(site.book)
    names = [each.id for each in assignments_of(site.course)] if lms and lms.course else []
    begun = sent.assignments_sent(site.book)
    names = [name for name in names if name in begun or is_published(site.book, name)]
    shown = scores.cells_by_assignment(site.book, names)
    return render_template(
        "lms.html",
        lms=lms,
        ours={name: address_of(name) for name in ("launch", "login", "keys")},
        read_at=datetime.fromtimestamp(lms.read_at, UTC) if lms and lms.read_at else None,
        tallies={name: scores.tally(cells) for name, cells in shown.items()},
        page=page_of(users.in_doubt(site.book), _QUESTIONS_SHOWN),
        learners={each.id: each for each in people.everyone(site.book)},
    )


@pages.get("/marks/<name>")
@allow(Access.INSTRUCTOR)
def marks(name: str) -> str:
    assignment, order = assignment_or_404(name), list(scores.State)
    cells = sorted(scores.cells_of(site.book, assignment.id), key=lambda c: order.index(c.state))
    return render_template(
        "lms_marks.html", assignment=assignment, tally=scores.tally(cells), page=page_of(cells)
    )


@pages.post("/marks/<name>")
@allow(Access.INSTRUCTOR)
def send_again(name: str) -> ResponseReturnValue:
    sent.doubt_assignment(site.book, assignment_or_404(name).id)
    return _done("The marks are being sent again.")


@pages.post("")
@allow(Access.INSTRUCTOR)
def register() -> ResponseReturnValue:
    connection.require_extra()
    form = request.form
    given = {name: form.get(name, "") for name in _ENDPOINTS}
    platform = connection.usual_platform(form["kind"], form["address"], form["client_id"], **given)
    connection.register(site.book, platform, signature())
    return _done("Saved.")


@pages.post("/accept")
@allow(Access.INSTRUCTOR)
def accept() -> ResponseReturnValue:
    connection.accept(site.book, request.form["course"], signature())
    return _done("Connected. Now add each assignment in your LMS.")


@pages.post("/disconnect")
@allow(Access.INSTRUCTOR)
def disconnect() -> ResponseReturnValue:
    connection.disconnect(site.book, signature())
    return _done("Disconnected. All learners, work and marks are kept.")


@pages.post("/sync")
@allow(Access.INSTRUCTOR)
def sync() -> ResponseReturnValue:
    return _done("")


@pages.post("/tie")
@allow(Access.INSTRUCTOR)
def tie() -> ResponseReturnValue:
    key = request.form.get("learner", "").strip()
    learner = None if "new" in request.form else people.find_learner(site.book, key)
    users.tie(site.book, request.form["user"], learner, signature())
    return _done("Saved. They can now open the course.")


@pages.post("/untie")
@allow(Access.INSTRUCTOR)
def untie() -> ResponseReturnValue:
    learner = people.find_learner(site.book, request.form["learner"].strip())
    users.untie(site.book, learner, signature())
    return _done(f"{learner.key} is untied. Any mark that was sent for them is being taken back.")


def _done(message: str) -> ResponseReturnValue:
    site.syncing.ask()
    if message:
        flash(message)
    return redirect(url_for(".show"))
