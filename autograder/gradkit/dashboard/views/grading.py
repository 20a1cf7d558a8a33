"""Bringing work in, and watching it being graded."""

import re

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from gradkit.dashboard import tasks
from gradkit.dashboard.site import site
from gradkit.dashboard.views import assignment_or_404, signature
from gradkit.gradebook import audit, people, results
from gradkit.intake.roster import read_roster
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing

_LONGEST_NAME = 50  # characters, which may take four bytes each
_LONGEST_NOTE = 400  # a flashed message travels in the cookie

pages = Blueprint("grading", __name__, url_prefix="/grading")


@pages.get("")
def show() -> str:
    return render_template("grading.html", queued=results.queue_length(site.book))


@pages.post("/download")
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
    site.background.grade_download(path)
    return redirect(url_for(".show"))


@pages.post("/roster")
def take_roster() -> ResponseReturnValue:
    roster = _chosen_file()
    entries = read_roster(roster.filename or "", roster.read())
    summary, *notes = people.import_roster(site.book, entries, signature())
    flash(summary)
    if text := " ".join(notes):
        flash(text[:_LONGEST_NOTE] + "…" * (len(text) > _LONGEST_NOTE))
    return redirect(url_for("course.learners"))


@pages.post("/resume")
def resume() -> ResponseReturnValue:
    site.background.grade_uploads()
    return redirect(url_for(".show"))


@pages.post("/regrade")
def regrade() -> ResponseReturnValue:
    audit.log_regrade(site.book, signature())
    site.background.marks.add("Regrading the course", tasks.regrade, list(site.course.points), None)
    return redirect(url_for(".show"))


def _chosen_file() -> FileStorage:
    if not (chosen := request.files.get("file")):
        raise GradkitError("Choose a file first.")
    return chosen
