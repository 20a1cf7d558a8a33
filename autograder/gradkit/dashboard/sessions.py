"""Signing a person in, and how a sign-in travels: in a cookie, or in the address.

A frame on another site may get no cookies. There every staff address starts with /as/TOKEN, which
`url_for` adds by itself. A learner's token is always in the address.
"""

import hashlib
import re
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import timedelta
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Request, abort, g, has_request_context, redirect, request, url_for
from flask.sessions import SecureCookieSession, SessionInterface, SessionMixin
from werkzeug import Response

from gradkit.dashboard.access import access_to
from gradkit.dashboard.site import site
from gradkit.gradebook import sign_ins
from gradkit.gradebook.people import Learner
from gradkit.gradebook.staff import Member

PREFIX = "/as"
IN_A_COOKIE = timedelta(days=30)
IN_THE_ADDRESS = timedelta(hours=12)  # an address is more easily passed on by mistake
_CARRIED = "gradkit.sign_in"
_PREFIXED = re.compile(rf"{PREFIX}/([\w-]+)(/.*)", re.ASCII | re.DOTALL)
_ORIGIN = re.compile(r"https?://[\w.*:\[\]-]+", re.ASCII)
_SESSIONS_KEPT = 1000


def sign_in(
    person: Member | Learner,
    endpoint: str | None = None,
    framed_by: Sequence[str] | None = None,
    **values: Any,
) -> Response:
    """Sign them in, and redirect to `endpoint` with its `values`, or to their first page.

    With `framed_by`, no cookie is used, and those origins may show the pages in a frame.
    """
    if not all(map(_ORIGIN.fullmatch, framed_by or ())):
        raise ValueError(f"These are not all origins: {framed_by}")
    if isinstance(person, Learner):
        token = sign_ins.begin(site.book, person, IN_THE_ADDRESS, framed_by or [])
        return redirect(url_for(endpoint or "portal.home", token=token, **values), 303)
    if not person.is_active:
        abort(403, "An instructor has revoked your access to this course.")
    lasts = IN_A_COOKIE if framed_by is None else IN_THE_ADDRESS
    token = sign_ins.begin(site.book, person, lasts, framed_by)
    request.environ[_CARRIED] = None if framed_by is None else token
    response = redirect(url_for(endpoint or "overview.home", **values), 303)
    if framed_by is None:
        is_https = site.address.startswith("https:")
        response.set_cookie(_cookie(), token, lasts, secure=is_https, httponly=True, samesite="Lax")
    return response


def sign_out() -> Response:
    sign_ins.end(site.book, _token(request))
    response = redirect(url_for("overview.home"), 303)
    if not prefix():
        response.delete_cookie(_cookie())
    return response


def signed_in_staff() -> Member | None:
    """A cookie's token does not work in an address, nor an address's in a cookie."""
    found = sign_ins.find(site.book, token) if (token := _token(request)) else None
    if not found or (found.framed_by is not None) != bool(prefix()):
        return None
    g.framed_by = found.framed_by
    return found.person if isinstance(found.person, Member) else None


def prefix() -> str:
    """What a staff address starts with, for one that `url_for` did not build."""
    token = request.environ.get(_CARRIED) if has_request_context() else None
    return f"{PREFIX}/{token}" if token else ""


def _cookie() -> str:
    """Browsers share cookies between ports, and two courses may be served at once."""
    return f"gradkit-{site.course_key}"


def _token(asked: Request) -> str:
    return asked.environ.get(_CARRIED) or asked.cookies.get(_cookie(), "")


class _Sessions(SessionInterface):
    """Flask's `session`, for staff. It stays in memory, as it holds only passing messages."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, dict[str, Any]] = OrderedDict()
        self._keeping = threading.Lock()

    def open_session(self, app: Flask, request: Request) -> SessionMixin:
        if not (token := _token(request)):
            return SecureCookieSession()
        # Derived from the sign-in, so that a form that was opened before a restart still saves.
        csrf = hashlib.sha256(f"csrf {token}".encode(errors="replace")).hexdigest()
        return SecureCookieSession({**deepcopy(self._kept.get(csrf, {})), "csrf_token": csrf})

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        if session.modified and g.get("staff"):
            with self._keeping:
                self._kept[session["csrf_token"]] = dict(session)
                if len(self._kept) > _SESSIONS_KEPT:
                    self._kept.popitem(last=False)


class Application(Flask):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.session_interface = _Sessions()
        self.url_map.redirect_defaults = False  # such a redirect would drop the prefix

    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if found := _PREFIXED.fullmatch(environ.get("PATH_INFO", "")):
            environ = {**environ, _CARRIED: found[1], "PATH_INFO": found[2]}
        return super().wsgi_app(environ, start_response)

    def url_for(self, /, endpoint: str, **values: Any) -> str:
        """Only a staff page's own links carry the sign-in, never one that is made for others."""
        address = super().url_for(endpoint, **values)
        if not (start := prefix()) or not address.startswith("/"):
            return address
        if endpoint.startswith("."):
            endpoint = f"{request.blueprint or ''}{endpoint}".lstrip(".")
        access = access_to(endpoint)
        return start + address if access and access.is_for_staff else address
