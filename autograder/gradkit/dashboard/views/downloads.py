"""Every export of the command line, as a download."""

import secrets
from pathlib import Path

from flask import Blueprint, abort, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from gradkit import exports
from gradkit.dashboard import tasks
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.background import Run
from gradkit.dashboard.site import site
from gradkit.dashboard.views import assignment_or_404, signature
from gradkit.exports.common import Destination
from gradkit.gradebook import audit, class_lists
from gradkit.gradebook.typed import parse_points

pages = Blueprint("downloads", __name__, url_prefix="/exports")


@pages.get("")
@allow(Access.INSTRUCTOR)
def show() -> str:
    with site.book.reading() as db:
        columns = class_lists.canvas_columns(db)
    return render_template("exports.html", formats=exports.FORMATS, made=_made(), columns=columns)


@pages.post("")
@allow(Access.INSTRUCTOR)
def make() -> ResponseReturnValue:
    """In two steps, so that staff read the warnings before they pass the file on."""
    form, named = request.form["format"], request.form.get("assignment")
    if form not in exports.FORMATS:
        abort(404, "There is no such format.")
    assignment = assignment_or_404(named).id if named else None
    chosen = request.files.get("worksheet") if form in ("canvas", "moodle", "feedback") else None
    if form == "moodle" and not chosen:
        abort(400, 'In Moodle, choose "Download grading worksheet", and add that file here.')
    worksheet = (chosen.filename or "", chosen.read()) if chosen else None
    typed = request.form.get("points", "").strip()
    to = Destination(
        worksheet, request.form.get("column", ""), parse_points(typed) if typed else None
    )
    name = Path(exports.default_name(form, assignment))
    out = site.scratch / secrets.token_hex(8) / name.with_suffix(name.suffix or ".zip")
    audit.record(site.book, signature(), "export", assignment=assignment or "", after=form)
    site.background.exports.add(out.name, tasks.export, out, form, assignment, to, g.staff.name)
    return redirect(url_for(".show", assignment=assignment, format=form))


@pages.get("/<key>")
@allow(Access.INSTRUCTOR)
def fetch(key: str) -> Response:
    run = _made().get(key)
    if not run or run.state != "done":
        abort(404, "That export is not here. Make it again.")
    [made] = run.arguments[0].parent.iterdir()
    response = send_file(made, as_attachment=True)
    response.cache_control.no_store = True
    return response


def _made() -> dict[str, Run]:
    """The newest first."""
    runs = reversed(site.background.exports.runs)
    return {run.arguments[0].parent.name: run for run in runs if run.task is tasks.export}
