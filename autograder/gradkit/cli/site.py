"""`gradkit site`"""

import logging
import mimetypes
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from gradkit.cli.release import NAME_LISTS
from gradkit.course import find_course
from gradkit.site.build import build_site
from gradkit.site.runtime import PACKAGES
from gradkit.support.errors import GradkitError

_PORT = 8600  # a browser keeps work by address, so this must not vary


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a new folder, or that of an earlier site")
    add("--assignments", metavar="ID,ID", help="only these, and the units they need", **NAME_LISTS)
    add(
        "--serve",
        nargs="?",
        type=int,
        const=_PORT,
        metavar="PORT",
        help=f"then show it on this computer, until Ctrl-C (default port: {_PORT})",
    )


def run(arguments: Namespace) -> int:
    course, folder = find_course(), arguments.folder.expanduser().resolve()
    if not 0 <= (arguments.serve or 0) < 2**16:
        raise GradkitError("The port after --serve must be at most 65535.")
    print("Building the site. This can take a minute.", flush=True)
    record = build_site(course, folder, arguments.assignments)
    size = sum((folder / name).stat().st_size for name in record.files)
    print(f"Assignments: {', '.join(record.assignments) or 'none'}")
    print(f"Units: {', '.join(record.units)}")
    if missing := [name for name in course.settings.limits.packages if name not in PACKAGES]:
        print(f"The browser has no {', '.join(missing)}. Answers that need it must use the kit.")
    print(f"The site is in {folder} ({size / 1e6:.0f} MB). Copy that folder to any web server.")
    if arguments.serve is None:
        print("To look at it on this computer, add --serve.")
    else:
        _serve(folder, arguments.serve)
    return 0


def _serve(folder: Path, port: int) -> None:
    """Python's own server cannot send part of a file, which a video's chapters need."""
    import flask
    from waitress.server import create_server

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page asks for many files
    app = flask.Flask(__name__, static_folder=folder, static_url_path="")
    app.add_url_rule("/", "cover", lambda: app.send_static_file("index.html"))
    try:
        server: Any = create_server(app, host="127.0.0.1", port=port)
    except OSError as error:
        raise GradkitError(f"Port {port} cannot be used: {error.strerror}. Name another.") from None
    print(f"Open http://127.0.0.1:{server.effective_port}/ in a browser. Ctrl-C stops.", flush=True)
    server.run()
