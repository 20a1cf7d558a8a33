"""A learner's own pages. The token in the address is all that identifies them."""

from datetime import UTC, datetime, timedelta
from typing import Any

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import TooManyRequests

from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.course.settings import Assignment
from gradkit.dashboard.display import moment
from gradkit.dashboard.site import MAX_UPLOAD_BYTES, UPLOADS_PER_HOUR, site
from gradkit.dashboard.views import assignment_or_404, lectures
from gradkit.exports.feedback import remarks
from gradkit.gradebook import results
from gradkit.gradebook.audit import is_published
from gradkit.gradebook.marks import Mark, mark_of
from gradkit.gradebook.people import learner_with_link
from gradkit.gradebook.work import Work, works_of
from gradkit.grading import receive_upload
from gradkit.intake import read_upload
from gradkit.intake.limits import MEGABYTE
from gradkit.records import Note, SubmissionResult
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.source.coverage import coverage_of
from gradkit.source.local import MAX_FILES
from gradkit.support.errors import GradkitError

PREFIX = "/learn"
_HOUR = timedelta(hours=1)

pages = Blueprint("portal", __name__, url_prefix=f"{PREFIX}/<token>")
pages.add_url_rule("/lectures", "watch", lectures.watch)
pages.add_url_rule("/lectures/<name>", "media", lectures.media)


@pages.url_value_preprocessor
def _take_token(endpoint: str | None, values: dict[str, Any] | None) -> None:
    g.token = (values or {}).pop("token")


@pages.url_defaults
def _fill_in_token(endpoint: str, values: dict[str, Any]) -> None:
    values.setdefault("token", g.get("token"))


@pages.before_request
def _identify() -> None:
    if not (learner := learner_with_link(site.book, g.token)):
        abort(403, "This personal link does not work. Ask your instructor for a new one.")
    g.learner = learner


@pages.get("", strict_slashes=False)
def home() -> str:
    rows = [
        (each, _mark(each), is_published(site.book, each.id))
        for each in assignments_of(site.course)
    ]
    return render_template("portal_home.html", rows=rows)


@pages.get("/assignments/<name>")
def show(name: str) -> str:
    assignment = assignment_or_404(name)
    mark, published = _mark(assignment), is_published(site.book, assignment.id)
    works = [attempt.work for attempt in mark.attempts]
    # Under the "best" rule, even which attempt counts would tell of hidden results.
    usual = mark.counted.work if published and mark.counted else next(reversed(works), None)
    shown = usual
    if (asked := request.args.get("attempt", type=int)) is not None:
        shown = next((each for each in works if each.id == asked), None)
        if not shown:
            abort(404, "You have no such attempt.")
    exercises, result = exercises_of(site.course, assignment), None
    if shown and published:
        result = results.result_of(site.book, shown.id, exercises)
    elif shown:
        result = results.public_result(site.book, shown.id)
    return render_template(
        "portal_assignment.html",
        assignment=assignment,
        due=mark.due,
        is_overdue=mark.due is not None and datetime.now(UTC) > mark.due,
        attempts=[(attempt.work, attempt.lateness.late) for attempt in mark.attempts],
        shown=shown,
        result=result,
        unjudged=[e for e in exercises if result and e not in {r.id for r in result.exercises}],
        videos=lectures.chapters_for(result.exercises) if result else {},
        # The template gets no mark at all until it is published.
        mark=mark if published else None,
        remarks=list(remarks(site.book, mark, mark.cells())) if published else [],
        is_queued=shown and _is_queued(shown, published, result),
        is_closed=_is_closed(mark),
        limits=(MAX_UPLOAD_BYTES // MEGABYTE, UPLOADS_PER_HOUR),
    )


@pages.post("/assignments/<name>")
def upload(name: str) -> ResponseReturnValue:
    chosen = [each for each in request.files.getlist("files") if each.filename]
    work = _take(assignment_or_404(name), [(f.filename or "", f.read()) for f in chosen])
    return redirect(url_for(".show", name=name, attempt=work.id, received=1), 303)


@pages.post("/submit")
def submit() -> ResponseReturnValue:
    """What `gradkit submit` speaks. A course without assignments sends an empty id."""
    every, name = assignments_of(site.course), request.args.get("assignment", "")
    assignment = every[0] if len(every) == 1 and not name else assignment_or_404(name)
    work = _take(assignment, [("submission.zip", request.get_data())])
    return {
        "receipt": work.receipt,
        "received_at": (work.submitted_at or work.received_at).isoformat(),
    }


def _mark(assignment: Assignment) -> Mark:
    return mark_of(site.book, assignment.id, g.learner.id)


def _is_queued(work: Work, published: bool, result: SubmissionResult | None) -> bool:
    """Work from an LMS never gets a public result."""
    if published:
        return not (result and result.exercises) and work.id in results.queued(site.book)
    return work.source == "upload" and result is None


def _is_closed(mark: Mark) -> bool:
    """Nobody may replace work after seeing its hidden results, unless their deadline is ahead."""
    has_time = mark.due is not None and datetime.now(UTC) <= mark.due
    return bool(mark.counted) and not has_time and is_published(site.book, mark.assignment)


def _take(assignment: Assignment, files: list[tuple[str, bytes]]) -> Work:
    if _is_closed(mark := _mark(assignment)):
        abort(403, "Your mark is published, so this is closed. Ask staff for an extension.")
    _require_within_rate()
    submission = _read(files)
    _require_answers(assignment, mark, submission)
    with site.uploading:
        _require_within_rate()  # several may have come at once
        work = receive_upload(site.book, g.learner, assignment.id, submission)
    site.background.grade_uploads()
    return work


def _require_within_rate() -> None:
    now = datetime.now(UTC)
    uploads = [w.received_at for w in works_of(site.book, g.learner.id) if w.source == "upload"]
    if len(uploads) >= UPLOADS_PER_HOUR and (free_at := uploads[-UPLOADS_PER_HOUR] + _HOUR) > now:
        raise TooManyRequests(
            f"You have handed in {UPLOADS_PER_HOUR} times within an hour. Those attempts are safe."
            f" Try again at {moment(free_at, '%H:%M:%S %Z')}.",
            retry_after=int((free_at - now).total_seconds()) + 1,
        )


def _read(files: list[tuple[str, bytes]]) -> Submission:
    if not files:
        raise GradkitError("Choose your .py files, notebooks or a zip first.")
    code: dict[str, bytes] = {}
    unreadable: tuple[Note, ...] = ()
    notes: tuple[Note, ...] = ()
    for name, data in files:
        part = read_upload(g.learner.key, name, data)
        if twice := [path for path, text in part.files.items() if code.get(path, text) != text]:
            raise GradkitError(f"There are two different files called {twice[0]}. Choose one.")
        code |= part.files
        unreadable, notes = unreadable + part.unreadable, notes + part.notes
        if len(code) > MAX_FILES or sum(map(len, code.values())) > MAX_UPLOAD_BYTES:
            raise GradkitError(
                f"That unpacks to more than {MAX_FILES} code files or "
                f"{MAX_UPLOAD_BYTES // MEGABYTE} MB. Clear your notebooks' outputs."
            )
    return Submission(g.learner.key, code, unreadable=unreadable, notes=notes)


def _require_answers(assignment: Assignment, mark: Mark, submission: Submission) -> None:
    """The wrong file must not take the place of an earlier, real attempt."""
    reading = read_sources(submission)
    if not reading.sources:
        raise GradkitError(
            " ".join(map(str, reading.unreadable[:3])) or "There is no code in that."
        )
    seen = coverage_of(site.course, submission, reading)
    if (seen.answered if mark.attempts else seen.present).isdisjoint(assignment.units):
        raise GradkitError(f"These files hold no answer to {assignment.title}. Are they saved?")
