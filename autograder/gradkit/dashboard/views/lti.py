"""What an LMS and its users reach before they are signed in."""

from typing import TYPE_CHECKING

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import Scheme, assignments_of
from gradkit.dashboard import sessions
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.integrations.lti import columns, connection, users
from gradkit.integrations.lti.messages import Launch, Role
from gradkit.support.errors import GradkitError

if TYPE_CHECKING:
    from pylti1p3.registration import Registration

    from gradkit.integrations.lti.handshake import Handshakes

_COOKIE = "gradkit-launch"
_AGAIN = "Open it again from your LMS."

pages = Blueprint("lti", __name__, url_prefix="/lti")


def address_of(endpoint: str) -> str:
    return site.address + url_for(f"lti.{endpoint}")


@pages.before_request
def _find_lms() -> None:
    if not (lms := connection.lms_of(site.book)):
        abort(403, "This course is not connected to an LMS.")
    g.lms, g.framed_by = lms, lms.platform.trusted_origins
    connection.require_extra()


@pages.get("/keys")
@allow(Access.ANYONE)
def keys() -> ResponseReturnValue:
    return {"keys": _ours().get_jwks()}


@pages.route("/login", methods=["GET", "POST"])
@allow(Access.ANYONE)
def login() -> ResponseReturnValue:
    try:
        url, state = _handshakes().begin(_ours(), request.values, address_of("launch"))
    except GradkitError as error:
        abort(403, str(error))
    reply = redirect(url, 303)
    where = {"path": url_for(".launch"), "samesite": "None", "partitioned": True}
    reply.set_cookie(_COOKIE, state, secure=True, httponly=True, **where)  # type: ignore[arg-type]
    return reply


@pages.post("/launch")
@allow(Access.ANYONE)
def launch() -> ResponseReturnValue:
    # Or another site could sign its visitor in as its author, and collect their work. Either
    # proof will do: frames may get no cookies, and an LMS may have browsers hide its origin.
    began_here = request.cookies.get(_COOKIE) == request.form.get("state", "")
    if not (began_here or request.origin in g.framed_by):
        abort(403, f"This launch did not come from the LMS's registered address. {_AGAIN}")
    try:
        launched = _handshakes().finish(_ours(), request.form)
    except GradkitError as error:
        abort(403, f"{error} {_AGAIN}")
    _require_our_course(launched)
    if launched.person.role == Role.OTHER:
        abort(403, "Your LMS lists you as neither a learner nor a teacher of this course.")
    connection.note_services(site.book, launched.course)
    if launched.assignment and not launched.choosing:
        if launched.assignment not in (each.id for each in assignments_of(site.course)):
            abort(404, f"This link is for {launched.assignment}, which the course does not have.")
        if launched.column_url:
            columns.note_launch(site.book, launched)
    return _as_learner(launched) if launched.person.role == Role.LEARNER else _as_staff(launched)


def _handshakes() -> "Handshakes":
    from gradkit.integrations.lti.handshake import Handshakes

    return current_app.extensions.setdefault("handshakes", Handshakes())


def _ours() -> "Registration":
    from gradkit.integrations.lti.client import registration

    return registration(site.book, g.lms.platform)


def _require_our_course(launched: Launch) -> None:
    if not launched.course.id:
        abort(403, "Open this from inside a course.")
    if not g.lms.course:
        if launched.person.role != Role.INSTRUCTOR:
            abort(403, "Your instructor has not finished connecting this course.")
        connection.offer(site.book, launched.course, launched.person.name)
        abort(
            403,
            "One step is left. In your gradkit dashboard, open the LMS page and accept "
            f"“{launched.course.title}”. Then open this again.",
        )
    if launched.course.key != g.lms.course.key:
        abort(403, "This gradkit belongs to another course in your LMS.")


def _as_learner(launched: Launch) -> ResponseReturnValue:
    if launched.choosing:
        abort(403, "Only staff can add an assignment.")
    if not (learner := users.arrive_as_learner(site.book, launched.course, launched.person)):
        abort(
            403,
            "Staff have to confirm which learner you are. The question is on their dashboard. "
            "Tell them if a deadline is near.",
        )
    if not launched.assignment:
        return sessions.sign_in(learner, framed_by=g.framed_by)
    return sessions.sign_in(learner, "portal.show", g.framed_by, name=launched.assignment)


def _as_staff(launched: Launch) -> ResponseReturnValue:
    member = users.arrive_as_staff(site.book, launched)
    if launched.choosing and member.is_active:
        return _choices(launched, launched.choosing.get("deep_link_return_url", ""))
    if not launched.assignment:
        return sessions.sign_in(member, framed_by=g.framed_by)
    page = "overview.assignment.show"
    return sessions.sign_in(member, page, g.framed_by, assignment=launched.assignment)


def _choices(launched: Launch, back: str) -> ResponseReturnValue:
    from gradkit.integrations.lti.handshake import deep_link

    schemes = [Scheme.of(site.course, each.id) for each in assignments_of(site.course)]
    ours, url = _ours(), address_of("launch")
    choices = [(scheme, deep_link(ours, launched, scheme, url)) for scheme in schemes]
    targets = " ".join([connection.origin_of(back), *g.framed_by])
    policy = f"default-src 'self'; base-uri 'none'; form-action {targets}"
    page = render_template("lti_choices.html", choices=choices, back=back)
    return page, {"Content-Security-Policy": policy}
