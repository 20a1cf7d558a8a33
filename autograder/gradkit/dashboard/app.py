"""Assembles the pages into one Flask application."""

from pathlib import Path
from typing import Any

from flask import Flask, render_template, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, SecurityError

from gradkit import report
from gradkit.course.assignments import assignments_of
from gradkit.dashboard import display, listings, notices, repeats, security
from gradkit.dashboard.site import Site, site
from gradkit.dashboard.views import (
    course_wide,
    downloads,
    grading,
    heat_map,
    leaderboard,
    learner,
    lectures,
    marking,
    mistakes,
    overview,
    portal,
    similar,
)
from gradkit.gradebook.decisions import Conflict
from gradkit.intake.limits import MEGABYTE
from gradkit.support.errors import GradkitError

_VIEWS = (
    *(overview, mistakes, heat_map, learner, marking, leaderboard, similar),
    *(grading, downloads, course_wide, lectures, portal),
)
_TYPED = ("score", "comment", "why", "extension", "lateness")


def create_app(served: Site) -> Flask:
    app = Flask(__name__)
    app.extensions["site"] = served
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    security.protect(app, served)
    for view in _VIEWS:
        app.register_blueprint(view.pages)
    styles = Path(report.__file__).with_name("exercise.css")
    app.add_url_rule("/exercise.css", "exercise_styles", lambda: send_file(styles))
    app.jinja_env.filters.update(display.FILTERS, listing=listings.listing)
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
    typed: dict[str, Any] = {}
    headers = {}
    if isinstance(error, GradkitError):
        status, message = 409 if isinstance(error, Conflict) else 400, str(error)
        if security.is_staff():
            typed = {name: request.form[name] for name in _TYPED if request.form.get(name)}
    else:
        status, message = error.code or 500, error.description or error.name
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    if isinstance(error, RequestEntityTooLarge):
        limit = (request.max_content_length or 0) // MEGABYTE
        message = f"That is too large. The limit is {limit} MB, and much less for typed text."
    if request.endpoint == "portal.submit":
        return {"error": message}, status, headers
    page = render_template(
        "refusal.html", status=status, message=message, typed=typed, staff=security.is_staff()
    )
    return page, status, headers
