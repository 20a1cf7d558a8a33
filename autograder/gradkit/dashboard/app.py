"""Assembles the pages into one Flask application."""

import re
from pathlib import Path

from flask import Flask, g, render_template, request, send_file
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from gradkit import report
from gradkit.course.assignments import assignments_of
from gradkit.dashboard import display, listings, notices, repeats, security, sessions
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import Site, site
from gradkit.dashboard.views import (
    attachments,
    course_wide,
    downloads,
    grading,
    heat_map,
    leaderboard,
    learner,
    lectures,
    lms,
    lti,
    marking,
    mistakes,
    overview,
    portal,
    releasing,
    requests,
    rubric,
    similar,
    team,
    term,
)
from gradkit.gradebook.decisions import Conflict
from gradkit.intake.limits import MEGABYTE
from gradkit.support.errors import GradkitError

_VIEWS = (
    *(overview, mistakes, heat_map, learner, attachments, marking, leaderboard, similar),
    *(releasing, rubric, requests, term),
    *(lms, lti),
    *(grading, downloads, course_wide, lectures, portal, team),
)
_NOT_TYPED = re.compile(r"csrf_token|once|page|item|tick_.*|counted|work|.*_(was|version)")
_OWN_PAGE = re.compile(r"/\w[^\\\x00-\x1f]*")


def create_app(served: Site) -> Flask:
    app = sessions.Application(__name__)
    app.extensions["site"] = served
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    security.protect(app, served)
    for view in _VIEWS:
        app.register_blueprint(view.pages)
    styles = Path(report.__file__).with_name("exercise.css")
    send_styles = allow(Access.ANYONE)(lambda: send_file(styles))
    app.add_url_rule("/exercise.css", "exercise_styles", send_styles)
    app.jinja_env.filters.update(display.FILTERS, listing=listings.listing)
    app.jinja_env.tests["namesake"] = display.is_namesake
    app.jinja_env.tests["off_roster"] = display.is_off_roster
    app.jinja_env.globals.update(
        site=site, assignments=assignments_of(served.course), url_with=display.url_with
    )
    app.jinja_env.globals["warnings"] = notices.warnings
    repeats.act_once(app)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(GradkitError, _refusal)
    return app


def _refusal(error: HTTPException | GradkitError) -> ResponseReturnValue:
    if isinstance(error, SecurityError):  # no address can be built for such a host
        advice = "This host name is not served here. Start gradkit dashboard with --url."
        return advice, 400, {"Content-Type": "text/plain; charset=utf-8"}
    headers = {}
    if isinstance(error, GradkitError):
        status, message = 409 if isinstance(error, Conflict) else 400, str(error)
    else:
        status, message = error.code or 500, error.description or error.name
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    if isinstance(error, RequestEntityTooLarge):
        limit = (request.max_content_length or 0) // MEGABYTE
        message = f"That is too large. The limit is {limit} MB, and much less for typed text."
    if isinstance(error, CSRFError):
        message = (
            "Nothing was saved: this page was opened before you last signed in, so its security "
            "token (CSRF) is out of date. Open the page again."
        )
    if request.endpoint == "portal.submit":
        return {"error": message}, status, headers
    staff = "staff" in g
    has_typed = staff or request.endpoint == "portal.ask"
    form = request.form if has_typed and isinstance(error, GradkitError | CSRFError) else {}
    typed = {name: text for name, text in form.items() if text and not _NOT_TYPED.fullmatch(name)}
    back = request.path if request.endpoint == "portal.upload" else form.get("page", "")
    page = render_template(
        "refusal.html",
        status=status,
        message=message,
        typed=typed,
        staff=staff,
        back=sessions.prefix() + back if _OWN_PAGE.fullmatch(back) else "",
    )
    return page, status, headers
