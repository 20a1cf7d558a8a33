"""Who may see what. Every page is for staff, unless it is opened to others here."""

import hashlib
import logging
import re
import secrets
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf import CSRFProtect
from werkzeug import Response

from gradkit.dashboard.site import MAX_DOWNLOAD_BYTES, MAX_UPLOAD_BYTES, Site, site
from gradkit.dashboard.views import portal
from gradkit.gradebook.audit import login_name

_OPEN = ("static", "exercise_styles", "sign_in")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self';"
        " media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
        " frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # a learner's token is in every address that they open
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_TOKEN = re.compile(rf"({portal.PREFIX}/|token=)[\w-]+")


def protect(app: Flask, served: Site) -> None:
    address = urlsplit(served.address)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),  # so a restart signs everyone out
        TRUSTED_HOSTS=["127.0.0.1", "localhost", address.hostname],
        MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES,
        # Browsers share cookies between ports, and two dashboards may run at once.
        SESSION_COOKIE_NAME=f"gradkit-{hashlib.sha256(served.address.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=address.scheme == "https",
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,  # it wants the Referer, which we never send
    )
    app.before_request(_require_staff)  # first, so that no stranger's form is ever parsed
    # The portal uses no cookie, so another site has nothing to borrow.
    CSRFProtect(app).exempt(portal.pages)
    app.after_request(_add_headers)
    app.add_url_rule("/sign-in", "sign_in", _sign_in)
    app.add_url_rule("/sign-out", "sign_out", _sign_out, methods=["POST"])
    for logger in (app.logger, logging.getLogger("waitress")):
        logger.addFilter(_without_tokens)


def is_staff() -> bool:
    return request.blueprint != portal.pages.name and "who" in session


def _require_staff() -> None:
    if request.routing_exception:
        raise request.routing_exception
    if request.endpoint in _OPEN or request.blueprint == portal.pages.name:
        return
    if not is_staff():
        unsaved = "You are signed out, as after a restart, so nothing was saved. "
        advice = "Staff sign in with the link that `gradkit dashboard` printed when it started."
        abort(403, unsaved * (request.method == "POST") + advice)
    if request.endpoint == "grading.take_download":
        request.max_content_length = MAX_DOWNLOAD_BYTES


def _sign_in() -> ResponseReturnValue:
    if not secrets.compare_digest(request.args.get("token", "").encode(), site.token.encode()):
        abort(403, "That link does not work. `gradkit dashboard` prints a new one at each start.")
    session.setdefault("who", login_name())
    return redirect(url_for("overview.home"))


def _sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("overview.home"))


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _without_tokens(record: logging.LogRecord) -> bool:
    record.msg, record.args = _TOKEN.sub(r"\1...", record.getMessage()), None
    return True
