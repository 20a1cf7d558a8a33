"""The files of an attempt, for staff to open. Their bytes and names are the learner's."""

import io
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from flask import abort, request, send_file
from werkzeug import Response

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_pages, learners_mark
from gradkit.gradebook.work import submission_of
from gradkit.records.submission import Submission
from gradkit.source.attachments import FROM_ANSWERS, documents
from gradkit.support.layout import SUBMISSION_MANIFEST
from gradkit.support.printable import printable

# Only these open in the browser, and by their content, never their name. None runs in our origin.
_SHOWN = {
    "application/pdf": re.compile(rb"%PDF-"),
    "image/png": re.compile(rb"\x89PNG\r\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
_PLAIN_TEXT = (".txt", ".md", ".tex")
_LONGEST_OPENING = 50_000  # bytes

pages = assignment_pages("attachments")


class ShownFile(NamedTuple):
    """A file that is shown beside a written answer."""

    name: str
    label: str  # in place of its name
    data: bytes
    shown_as: str  # its media type, or nothing if it can only be downloaded

    @property
    def opening(self) -> str:
        rest = "\n[It goes on. Open the file to read the rest.]"
        text = self.data[:_LONGEST_OPENING].decode("utf-8-sig", errors="replace")
        return text + rest * (len(self.data) > _LONGEST_OPENING)


@pages.get(f"/learners/<{ID}:learner_id>/attempts/<{ID}:work_id>/file")
@allow(Access.STAFF)
def fetch(learner_id: int, work_id: int) -> Response:
    if all(attempt.work.id != work_id for attempt in learners_mark(learner_id).attempts):
        abort(404, "This learner has no such attempt.")
    submission, name = submission_of(site.book, work_id), request.args.get("name", "")
    every = submission.attachments | submission.files
    files = {printable(path): data for path, data in every.items()}
    if name not in files:
        abort(404, "This attempt has no such file.")
    return file_response(name, files[name])


def file_response(name: str, data: bytes) -> Response:
    shown_as = _shown_as(name, data)
    response = send_file(
        io.BytesIO(data),
        mimetype=shown_as or "application/octet-stream",
        as_attachment=not shown_as,
        download_name=" ".join(name.rpartition("/")[2].split()),
    )
    response.cache_control.no_store = True
    return response


def attached_to(submission: Submission) -> list[str]:
    return sorted(name for name in submission.attachments if not name.endswith(SUBMISSION_MANIFEST))


def shown_files(submission: Submission, question: str) -> list[ShownFile]:
    """What was pasted into this answer, then all that an answer may be written in, then data."""
    files, found = submission.attachments, []
    pasted = [name for name in files if name.startswith(f"{FROM_ANSWERS}{question}-")]
    shown = sorted(pasted) + documents(files)
    rest = [n for n in attached_to(submission) if n not in shown and not n.startswith(FROM_ANSWERS)]
    for number, name in enumerate(shown + rest, 1):
        suffix = PurePosixPath(name).suffix
        label = f"file-{number}" + suffix * bool(re.fullmatch(r"\.\w{1,5}", suffix, re.ASCII))
        shown_as = _shown_as(name, files[name]) if name in shown else None
        found.append(ShownFile(name, label, files[name], shown_as or ""))
    return found


def without_names(text: str, files: list[ShownFile]) -> str:
    """An LMS puts the learner's name into each file's."""
    labels = {form: each.label for each in files for form in (each.name, printable(each.name))}
    names = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    whole_names = rf"(?<![\w/])(?:{names})(?![\w/])"
    return re.sub(whole_names, lambda found: labels[found[0]], text) if labels else text


def _shown_as(name: str, data: bytes) -> str | None:
    by_name = "text/plain" if name.lower().endswith(_PLAIN_TEXT) else None
    return next((kind for kind, start in _SHOWN.items() if start.match(data)), by_name)
