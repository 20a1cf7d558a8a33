"""A form that is sent twice, by a double click or a reload, acts once and gets the same reply.

Every form carries a random `once` field (`ui.csrf()` or `ui.once()`). Two requests are the same if
that, their address and all else that they hold are equal. A refusal is not remembered.
"""

import hashlib
import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from flask import Flask, Response, make_response, request, session

_KEPT = 10_000
_NOT_FORMS = ("portal.submit",)  # its body is a zip, whatever type the sender gives it


@dataclass
class _Reply:
    making: threading.Lock = field(default_factory=threading.Lock)
    parts: tuple[bytes, int, list[tuple[str, str]]] | None = None
    session_changes: dict[str, Any] = field(default_factory=dict)


def act_once(app: Flask) -> None:
    """Call it after the last page is added. It runs behind the checks of who is asking."""
    replies: OrderedDict[bytes, _Reply] = OrderedDict()
    looking_up = threading.Lock()

    def reply_to(key: bytes) -> _Reply:
        with looking_up:
            if len(replies) > _KEPT:
                replies.popitem(last=False)
            return replies.setdefault(key, _Reply())

    def guarded(view: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(view)
        def once(**values: Any) -> Any:
            is_form = request.method == "POST" and request.endpoint not in _NOT_FORMS
            if not (is_form and request.form.get("once")):
                return view(**values)
            reply = reply_to(_request_key())
            with reply.making:  # the second click waits for the first
                return _repeated(reply) or _first(reply, lambda: view(**values))

        return once

    app.view_functions.update({name: guarded(view) for name, view in app.view_functions.items()})
    app.jinja_env.globals["once_token"] = lambda: secrets.token_hex(12)


def _first(reply: _Reply, view: Callable[[], Any]) -> Response:
    before = deepcopy(dict(session))
    response = make_response(view())
    if response.status_code < 400:
        if "csrf_token" in request.form and session:
            session["accepted"] = request.form["once"]  # drafts.js then forgets its copy
        response.direct_passthrough = False
        reply.parts = response.get_data(), response.status_code, list(response.headers)
        reply.session_changes = {k: v for k, v in session.items() if before.get(k) != v}
    return response


def _repeated(reply: _Reply) -> Response | None:
    if not reply.parts:
        return None
    if reply.session_changes:  # the browser dropped the first reply, and its cookie with it
        session.update(deepcopy(reply.session_changes))
    return Response(*reply.parts)


def _request_key() -> bytes:
    said: list[object] = [request.full_path, list(request.form.items(multi=True))]
    for name, file in request.files.items(multi=True):
        digest = hashlib.file_digest(file.stream, "sha256")  # type: ignore[call-overload]
        file.stream.seek(0)
        said.append((name, file.filename, digest.digest()))
    return hashlib.sha256(ascii(said).encode()).digest()
