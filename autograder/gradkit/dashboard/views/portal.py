"""A learner's own pages. The token in the address is all that identifies them."""

from datetime import UTC, datetime

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.course.settings import Assignment
from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import MAX_UPLOAD_BYTES, UPLOADS_PER_HOUR, site
from gradkit.dashboard.views import ID, assignment_or_404, handing_in, lectures, lessons
from gradkit.exports.feedback import remarks
from gradkit.gradebook import regrade_requests, results
from gradkit.gradebook.lateness import lateness_at
from gradkit.gradebook.mark_record import Attempt, Mark
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.publishing import note_seen, publication_for
from gradkit.gradebook.sending import sending
from gradkit.gradebook.term import published_total
from gradkit.gradebook.work import Role, Work
from gradkit.grading import uploads
from gradkit.intake.limits import MEGABYTE
from gradkit.records import SubmissionResult
from gradkit.support.errors import GradkitError

PREFIX = "/learn"

pages = Blueprint("portal", __name__, url_prefix=f"{PREFIX}/<token>")
pages.add_url_rule("/lectures", "watch", allow(Access.LEARNER)(lectures.watch))
pages.add_url_rule("/lectures/<name>", "media", allow(Access.LEARNER)(lectures.media))
pages.register_blueprint(lessons.pages)
pages.register_blueprint(lessons.requests)


@pages.get("", strict_slashes=False)
@allow(Access.LEARNER)
def home() -> str:
    marks = [_mark(each) for each in assignments_of(site.course)]
    rows, shown = [], set()
    for mark in marks:
        publication = publication_for(site.book, mark)
        if publication.shows(mark):
            shown.add(mark.assignment)
            if mark.score is not None:
                note_seen(site.book, mark, publication)
        rows.append((mark.scheme.assignment, mark, mark.assignment in shown))
    total = published_total(site.book, marks, shown)
    return render_template("portal_home.html", rows=rows, total=total)


@pages.get("/assignments/<name>")
@allow(Access.LEARNER)
def show(name: str) -> str:
    assignment = assignment_or_404(name)
    mark = _mark(assignment)
    publication = publication_for(site.book, mark)
    if published := publication.shows(mark):
        note_seen(site.book, mark, publication)
        publication = publication_for(site.book, mark)
    attempt = _asked_for(mark, published)
    # Work that staff have not accepted must not be a way to try the hidden cases again and again.
    is_unaccepted = attempt and attempt.follows_feedback and attempt is not mark.counted
    is_revealed = published and not is_unaccepted
    shown, waiting = attempt and attempt.work, uploads.unconfirmed(mark)
    exercises, result = exercises_of(site.course, assignment), None
    if shown and is_revealed:
        result = results.result_of(site.book, shown.id, exercises)
    elif shown:
        result = results.public_result(site.book, shown.id)
    cells = mark.cells() if published and attempt is mark.counted else {}
    by_staff = {item: cell for item, cell in cells.items() if cell.status == "overridden"}
    now = datetime.now(UTC)
    to_locate: set[str] = set()
    if shown and result:
        result, to_locate = site.searches.located(shown.id, result, request.args.get("locate"))
    asked = regrade_requests.find(site.book, learner_id=g.learner.id, assignment=assignment.id)
    return render_template(
        "portal_assignment.html",
        requests=asked if published else [],
        may_question=regrade_requests.open_to_question(mark, asked) if published else [],
        longest_request=regrade_requests.LONGEST_TEXT,
        to_locate=to_locate,
        assignment=assignment,
        due=mark.due,
        is_overdue=mark.due is not None and now > mark.due,
        cost_now=mark.due and uploads.cost_of(mark, lateness_at(now, mark.due, mark.scheme.late)),
        waiting=waiting and (waiting.work, uploads.cost_of(mark, waiting.lateness)),
        attempts=[
            (a.work, a.lateness.late, _why_not_counted(a, mark, published)) for a in _theirs(mark)
        ],
        idle=attempt and _why_not_counted(attempt, mark, published),
        sent=shown and sending(site.book, shown.id, result),
        by_staff=by_staff,
        may_finish=bool(publication.hold_on(mark)),
        has_time=publication.has_time(mark),
        has_seen=g.learner.id in publication.seen_at,
        is_chosen=published and mark.is_chosen,
        is_revealed=is_revealed,
        shown=shown,
        result=result,
        unjudged=[
            e
            for e in exercises
            if result and e not in {*by_staff, *(r.id for r in result.exercises)}
        ],
        videos=lectures.chapters_for(result.exercises) if result else {},
        # The template gets no mark at all until it is published.
        mark=mark if published else None,
        remarks=list(remarks(site.book, mark, mark.cells())) if published else [],
        is_queued=shown and _is_queued(shown, is_revealed, result),
        is_closed=publication.is_closed(mark),
        limits=(MAX_UPLOAD_BYTES // MEGABYTE, UPLOADS_PER_HOUR),
    )


@pages.post("/assignments/<name>")
@allow(Access.LEARNER)
def upload(name: str) -> ResponseReturnValue:
    chosen = [each for each in request.files.getlist("files") if each.filename]
    work = _take(assignment_or_404(name), [(f.filename or "", f.read()) for f in chosen])
    return redirect(url_for(".show", name=name, attempt=work.id, received=1), 303)


@pages.post(f"/assignments/<name>/uploads/<{ID}:work_id>")
@allow(Access.LEARNER)
def confirm(name: str, work_id: int) -> ResponseReturnValue:
    _confirm(_mark(assignment_or_404(name)), work_id, request.form.get("counts") == "yes")
    return redirect(url_for(".show", name=name), 303)


@pages.post("/assignments/<name>/finish")
@allow(Access.LEARNER)
def finish(name: str) -> ResponseReturnValue:
    mark = _mark(assignment_or_404(name))
    note_seen(site.book, mark, publication_for(site.book, mark))
    return redirect(url_for(".show", name=name), 303)


@pages.post("/assignments/<name>/requests")
@allow(Access.LEARNER)
def ask(name: str) -> ResponseReturnValue:
    mark = _mark(assignment_or_404(name))
    if not publication_for(site.book, mark).shows(mark):
        raise GradkitError("You can ask for a regrade once your mark is published.")
    regrade_requests.ask(site.book, mark, request.form["item"], request.form["text"])
    return redirect(url_for(".show", name=name, _anchor="requests"), 303)


@pages.post("/submit")
@allow(Access.LEARNER)
def submit() -> ResponseReturnValue:
    """What `gradkit submit` speaks. A course without assignments sends an empty id.

    An upload that has a cost is stored, and answered with that cost. The same zip with `late=yes`
    or `late=no` settles it. A kit that knows nothing of this shows the error.
    """
    every, name = assignments_of(site.course), request.args.get("assignment", "")
    assignment = every[0] if len(every) == 1 and not name else assignment_or_404(name)
    work = _take(assignment, [("submission.zip", request.get_data())])
    mark, answer = _mark(assignment), request.args.get("late")
    if (waiting := uploads.unconfirmed(mark)) and waiting.work.id == work.id:
        if (cost := uploads.cost_of(mark, waiting.lateness)) and answer not in ("yes", "no"):
            kept = "It is stored, but counts only once you confirm it at your personal link."
            return {"error": f"{kept} {cost}", "cost": str(cost)}, 409
        _confirm(mark, work.id, answer != "no")
    return {
        "receipt": work.receipt,
        "received_at": (work.submitted_at or work.received_at).isoformat(),
    }


def _mark(assignment: Assignment) -> Mark:
    return mark_of(site.book, assignment.id, g.learner.id)


def _theirs(mark: Mark) -> list[Attempt]:
    """One whose import has an open question may turn out to be someone else's."""
    return [each for each in mark.attempts if each.role != Role.ASKED]


def _asked_for(mark: Mark, published: bool) -> Attempt | None:
    theirs = _theirs(mark)
    if (asked := request.args.get("attempt", type=int)) is not None:
        found = [each for each in theirs if each.work.id == asked]
        return found[0] if found else abort(404, "You have no such attempt.")
    # Under the "best" rule, even which attempt counts would tell of hidden results.
    if published and mark.counted:
        return mark.counted
    live = [each for each in theirs if not _why_not_counted(each, mark, published)]
    return next(reversed(live or theirs), None)


def _why_not_counted(attempt: Attempt, mark: Mark, published: bool) -> str:
    if attempt.withdrawn:
        return "withdrawn"
    # Staff's choice of an attempt is part of the mark, so it shows only with the mark.
    if _waits_for_staff(attempt, mark) or (published and mark.follows_choice(attempt)):
        return "waiting for staff"
    reasons = {Role.UNCONFIRMED.value: "not confirmed", Role.DECLINED.value: "not counted"}
    return "" if attempt is mark.counted else reasons.get(attempt.role, "")


def _waits_for_staff(attempt: Attempt, mark: Mark) -> bool:
    return attempt.follows_feedback and attempt.stands and attempt is not mark.counted


def _is_queued(work: Work, published: bool, result: SubmissionResult | None) -> bool:
    """Work from an LMS never gets a public result."""
    if published:
        return not (result and result.exercises) and work.id in results.queued(site.book)
    return work.source == "upload" and result is None


def _require_open(mark: Mark) -> None:
    if publication_for(site.book, mark).is_closed(mark):
        abort(403, "Your mark has been published, so this is closed. Ask staff for an extension.")


def _take(assignment: Assignment, files: list[tuple[str, bytes]]) -> Work:
    _require_open(mark := _mark(assignment))
    submission = handing_in.read_files(mark, files)
    with site.uploading:  # several may come at once
        if same := uploads.repeated(site.book, _mark(assignment), submission):
            return same
        handing_in.require_within_rate(g.learner.id)
        work = uploads.receive_upload(site.book, g.learner, assignment.id, submission)
    site.background.grade_uploads()
    return work


def _confirm(mark: Mark, work_id: int, counts: bool) -> None:
    if counts:
        _require_open(mark)
    for attempt in mark.attempts:
        if attempt.work.id == work_id:
            uploads.confirm(site.book, mark, attempt, counts)
            site.background.grade_uploads()
