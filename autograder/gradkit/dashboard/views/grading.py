"""Bringing work in, and watching it being graded."""

import re
from typing import get_args

from flask import Blueprint, Response, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from gradkit import grading
from gradkit.dashboard import notices, tasks
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_or_404, signature
from gradkit.gradebook import audit, imports, people, regrades, results
from gradkit.intake.roster import read_roster
from gradkit.records.questions import Answers, Topic
from gradkit.report.staff.warnings import warnings_about
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing

_LONGEST_NAME = 50  # characters, which may take four bytes each

pages = Blueprint("grading", __name__, url_prefix="/grading")


@pages.get("")
@allow(Access.INSTRUCTOR)
def show() -> str:
    return render_template(
        "grading.html",
        queued=results.queue_length(site.book),
        imports=imports.all_imports(site.book),
        regrades=regrades.all_regrades(site.book),
    )


@pages.after_app_request
def _judge_new_states(response: Response) -> Response:
    """Withdrawing, re-timing, merging and undoing leave later attempts on other files."""
    has_acted = request.method == "POST" and response.status_code < 400
    if has_acted and "staff" in g and results.queue_length(site.book):
        site.background.grade_uploads()
    return response


@pages.post(f"/imports/<{ID}:number>")
@allow(Access.INSTRUCTOR)
def settle(number: int) -> ResponseReturnValue:
    given = {
        topic: [*filter(None, map(str.strip, request.form.getlist(topic)))]
        for topic in get_args(Topic)
    }
    words = {topic: ",".join(said) for topic, said in given.items() if said}
    sheet = next(filter(None, request.files.getlist("worksheet")), None)
    if not (words or sheet):
        raise GradkitError("Choose an answer first.")
    answers = Answers(words, (sheet.filename or "", sheet.read()) if sheet else None)
    batch = grading.settle(site.book, number, answers, signature())
    flash(
        "Your answer is saved, but there is another question." if batch.questions else "Answered."
    )
    notices.warn(warnings_about(site.book, batch))
    return redirect(url_for(".show"))


@pages.post(f"/imports/<{ID}:number>/undo")
@allow(Access.INSTRUCTOR)
def undo(number: int) -> ResponseReturnValue:
    flash(f"The import of {imports.undo(site.book, number, signature()).name} is undone.")
    return redirect(url_for(".show"))


@pages.get(f"/regrades/<{ID}:number>")
@allow(Access.INSTRUCTOR)
def show_regrade(number: int) -> str:
    found, moves = regrades.find(site.book, number), regrades.moves_of(site.book, number)
    return render_template("regrade.html", regrade=found, moves=moves)


@pages.post("/download")
@allow(Access.INSTRUCTOR)
def take_download() -> ResponseReturnValue:
    download, named = _chosen_file(), request.form.get("assignment")
    stem, _, suffix = (download.filename or "").rpartition(".")
    if suffix.lower() != "zip":
        raise GradkitError("Choose a .zip: your LMS's download, or one folder per learner.")
    name = re.sub(r"[^\w-]+", " ", stem)[-_LONGEST_NAME:].strip() or "download"
    assignment = assignment_or_404(named).id if named else None
    path = tasks.download_path(site.course, assignment, f"{name}.zip")
    with replacing(path) as draft:
        download.save(draft)
    audit.record(site.book, signature(), "download", assignment=assignment or "", after=path.name)
    site.background.grade_download(path)
    return redirect(url_for(".show"))


@pages.post("/roster")
@allow(Access.INSTRUCTOR)
def take_roster() -> ResponseReturnValue:
    roster = _chosen_file()
    entries = read_roster(roster.filename or "", roster.read())
    summary, *notes = grading.receive_roster(site.book, entries, signature())
    flash(summary)
    notices.warn([*notes, *people.off_roster_notes(site.book)])
    return redirect(url_for("course.learners"))


@pages.post("/resume")
@allow(Access.INSTRUCTOR)
def resume() -> ResponseReturnValue:
    site.background.grade_uploads()
    return redirect(url_for(".show"))


@pages.post("/regrade")
@allow(Access.INSTRUCTOR)
def regrade() -> ResponseReturnValue:
    every = list(site.course.points)
    site.background.marks.add("Regrading the course", tasks.regrade, every, None, signature())
    return redirect(url_for(".show"))


def _chosen_file() -> FileStorage:
    if not (chosen := request.files.get("file")):
        raise GradkitError("Choose a file first.")
    return chosen
