"""The files of an attempt, for staff to open. Their bytes and names are the learner's."""

import io
import re

from flask import abort, request, send_file
from werkzeug import Response

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.views import ID, assignment_pages, learners_mark
from gradkit.gradebook.work import submission_of
from gradkit.records.submission import Submission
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

pages = assignment_pages("attachments")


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
    shown_as = _shown_as(name, files[name])
    response = send_file(
        io.BytesIO(files[name]),
        mimetype=shown_as or "application/octet-stream",
        as_attachment=not shown_as,
        download_name=" ".join(name.rpartition("/")[2].split()),
    )
    response.cache_control.no_store = True
    return response


def attached_to(submission: Submission) -> list[str]:
    return sorted(name for name in submission.attachments if not name.endswith(SUBMISSION_MANIFEST))


def _shown_as(name: str, data: bytes) -> str | None:
    by_name = "text/plain" if name.lower().endswith(_PLAIN_TEXT) else None
    return next((kind for kind, start in _SHOWN.items() if start.match(data)), by_name)
