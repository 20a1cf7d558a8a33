"""Serves the dashboard until it is interrupted."""

import gc
import logging
import signal
import socket
import sys
import threading
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from flask import Flask
from waitress.server import create_server

from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import MAX_DOWNLOAD_BYTES, Site
from gradkit.dashboard.warming import keep_reading, read_all_marks
from gradkit.gradebook import Gradebook
from gradkit.support.errors import GradkitError

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8350
_THREADS = 8
_OBJECTS_PER_COLLECTION = 10_000  # at the usual 700, collecting takes a third of reading a class
_CONNECTIONS = 250  # each may hold three descriptors, and select() stops at 1,024


def serve(
    book: Gradebook, videos: Path, host: str, port: int | None, url: str | None, jobs: int | None
) -> None:
    if host not in (LOOPBACK, "localhost") and not url:
        raise GradkitError("With --host, also give --url: the address that people will open.")
    public = _checked_url(url) if url else ""
    with _listen(host, port) as listener:
        address = public or f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        with closing(Site(book, videos, address, jobs)) as site:
            server = create_server(
                _warmed(create_app(site)),
                sockets=[listener],
                threads=_THREADS,
                connection_limit=_CONNECTIONS,
                max_request_body_size=MAX_DOWNLOAD_BYTES,
                url_scheme=urlsplit(address).scheme,
                ident="gradkit",
            )
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a rush is no fault
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            site.background.resume()
            site.syncing.start()
            threading.Thread(target=keep_reading, args=(book, site.closed), daemon=True).start()
            site.lessons.refresh()
            print(f"Sign in: {site.sign_in_link(site.token)}")
            print(
                "Keep that link private, and invite others under Staff. Press Ctrl-C to stop.",
                flush=True,
            )
            server.run()


def _warmed(app: Flask) -> Flask:
    """Do now what would otherwise hold up the first pages."""
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)
    app.jinja_env.filters["listing"]("")  # Pygments compiles its lexer on first use
    read_all_marks(app.extensions["site"].book)
    gc.freeze()  # or each full collection walks every imported module, for longer than a page takes
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    return app


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip().rstrip("/"))
        if parts.scheme in ("http", "https") and parts.hostname and not any(parts[2:]):
            return parts.geturl()
    except ValueError:
        pass
    raise GradkitError(f"--url takes an address with no path, like https://example.org, not {url}.")


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise GradkitError(f"--port must be between 0 and 65535, not {port}.")
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise GradkitError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
