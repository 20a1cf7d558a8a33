"""Holds every request to its route's `Access`, and adds the headers that guard a page."""

import hmac
import logging
import re
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, abort, current_app, g, request
from flask_wtf import CSRFProtect
from werkzeug import Response

from gradkit.dashboard import sessions
from gradkit.dashboard.access import Access, access_to, allow, may
from gradkit.dashboard.site import MAX_DOWNLOAD_BYTES, MAX_UPLOAD_BYTES, Site, site
from gradkit.dashboard.views import portal
from gradkit.gradebook import sign_ins
from gradkit.gradebook.people import Learner, learner_with_link

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self';"
    " media-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'"
)
_HEADERS = {
    "Referrer-Policy": "no-referrer",  # a learner's token is in every address that they open
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_TOKEN = re.compile(rf"({portal.PREFIX}/|{sessions.PREFIX}/|token=)[\w-]+")


def protect(app: Flask, served: Site) -> None:
    app.config.update(
        SECRET_KEY=hmac.digest(served.book.secret, b"dashboard forms", "sha256"),
        TRUSTED_HOSTS=["127.0.0.1", "localhost", urlsplit(served.address).hostname],
        MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES,
        WTF_CSRF_CHECK_DEFAULT=False,  # only staff have a cookie for another site to borrow
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,  # it wants the Referer, which we never send
    )
    app.view_functions["static"] = allow(Access.ANYONE)(app.send_static_file)
    app.url_value_preprocessor(_take_token)
    app.url_defaults(_fill_in_token)
    app.before_request(_admit)  # first, so that no stranger's form is ever parsed
    CSRFProtect(app)
    app.after_request(_add_headers)
    app.jinja_env.globals.update(may=may, prefix=sessions.prefix)
    for logger in (app.logger, logging.getLogger("waitress")):
        logger.addFilter(_without_tokens)


def _take_token(endpoint: str | None, values: dict[str, Any] | None) -> None:
    if access_to(endpoint) is Access.LEARNER:
        g.token = (values or {}).pop("token")


def _fill_in_token(endpoint: str, values: dict[str, Any]) -> None:
    if access_to(endpoint) is Access.LEARNER:
        values.setdefault("token", g.get("token"))


def _admit() -> None:
    access = access_to(request.endpoint)
    if access is Access.ANYONE:
        return
    if access is Access.LEARNER:
        g.learner = _learner()
        return
    if member := sessions.signed_in_staff():
        g.staff = member
    if request.routing_exception:
        raise request.routing_exception
    if access is None:
        abort(403, "This page does not say who may use it, so nobody may.")
    if not member:
        unsaved = "You are signed out, so nothing was saved. " * (request.method == "POST")
        if sessions.prefix():
            abort(403, f"{unsaved}To sign in, open this again from your LMS.")
        how = "their invitation, or with the link that `gradkit dashboard` printed"
        abort(403, f"{unsaved}Staff sign in with {how}.")
    if not access.admits(member):
        abort(403, f"This is only for {access.value}.")
    if request.endpoint == "grading.take_download":
        request.max_content_length = MAX_DOWNLOAD_BYTES
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        current_app.extensions["csrf"].protect()


def _learner() -> Learner:
    """By their personal link, or by a sign-in, which then is `g.sign_in`."""
    if learner := learner_with_link(site.book, g.token):
        return learner
    if not (found := sign_ins.find(site.book, g.token)):
        abort(403, "This personal link does not work. Ask your instructor for a new one.")
    g.sign_in, g.framed_by = found, found.framed_by
    if not isinstance(found.person, Learner):
        abort(403, "You are signed out. To sign in, open this again from your LMS.")
    return found.person


def _add_headers(response: Response) -> Response:
    """A view may set any of them itself, but who may frame it is always `g.framed_by`."""
    policy = response.headers.get("Content-Security-Policy", _POLICY)
    ancestors = " ".join(g.get("framed_by") or ["'none'"])
    response.headers["Content-Security-Policy"] = f"{policy}; frame-ancestors {ancestors}"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _without_tokens(record: logging.LogRecord) -> bool:
    record.msg, record.args = _TOKEN.sub(r"\1...", record.getMessage()), None
    return True
