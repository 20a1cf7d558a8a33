"""The course's site at a learner's link, and what its pages ask of the server."""

import hmac
import json
from typing import Annotated

import msgspec
from flask import Blueprint, abort, g, render_template, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug import Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.dashboard.trials import Trial
from gradkit.dashboard.views import ID
from gradkit.gradebook import kept_work, trial_runs
from gradkit.gradebook.marks import mark_of
from gradkit.intake import read_upload
from gradkit.intake.limits import MEGABYTE
from gradkit.site.hosting import HASHED, POLICY
from gradkit.support.errors import GradkitError

MAX_TRIAL_BYTES = 2 * MEGABYTE

pages = Blueprint("lessons", __name__, url_prefix="/site")
requests = Blueprint("lesson_requests", __name__)


class _Exchange(msgspec.Struct):
    since: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    changes: Annotated[list[kept_work.Change], msgspec.Meta(max_length=2 * kept_work.MAX_CELLS)]


@pages.get("/", defaults={"filename": "index.html"})
@pages.get("/<path:filename>")
@allow(Access.LEARNER)
def page(filename: str) -> ResponseReturnValue:
    if not (builds := site.lessons.shown):
        state = site.lessons.state
        return render_template("portal_no_lessons.html", state=state), _status_when(state)
    if filename == "host.js":
        return _host()
    never_changes = filename.startswith(f"{HASHED}/")
    holding = [each for each in (builds if never_changes else builds[:1]) if filename in each.files]
    if not holding:
        abort(404, "There is no such page in the lessons. It may not be released yet.")
    kind = "text/javascript" if filename.endswith(".js") else None  # whatever the registry says
    response = send_file(site.lessons.folder / holding[0].name / filename, kind)
    lasts = "max-age=31536000, immutable" if never_changes else "no-cache"
    response.headers["Cache-Control"] = f"private, {lasts}"
    response.headers["Content-Security-Policy"] = POLICY
    return response


def _status_when(state: str) -> int:
    """A browser falls back on its own copy after a fault, but not once lessons are taken back."""
    return 404 if state == "closed" else 503


def _host() -> Response:
    """Next year's course may have this address, and must not take in this year's work."""
    owner = f"lessons of {g.learner.id}".encode()
    marks = [mark_of(site.book, each, g.learner.id) for each in site.lessons.released]
    facts = {
        "deadlines": {mark.assignment: mark.due.isoformat() for mark in marks if mark.due},
        "namespace": hmac.digest(site.book.secret, owner, "sha256").hex()[:16],
        "learner": g.learner.name or g.learner.key,
        "isLasting": "sign_in" not in g,
    }
    script = f"export default {json.dumps({'dashboard': facts})};\n"
    return Response(script, mimetype="text/javascript")


@requests.post("/kept-work")
@allow(Access.LEARNER)
def keep() -> Response:
    if not site.saves.admits(g.learner.id):
        abort(429, "Too many saves have come within a minute.")
    try:
        asked = msgspec.json.decode(request.get_data(), type=_Exchange)
    except (ValueError, RecursionError) as error:
        raise GradkitError(f"That is not work to keep: {error}.") from None
    news = kept_work.exchange(site.book, g.learner.id, asked.changes, asked.since)
    return Response(msgspec.json.encode(news), mimetype="application/json")


@requests.post("/trials/<exercise>")
@allow(Access.LEARNER)
def begin_trial(exercise: str) -> ResponseReturnValue:
    if not any(exercise in build.trials for build in site.lessons.shown[:1]):
        abort(404, "The released lessons have no timed or training exercise of that name.")
    request.max_content_length = MAX_TRIAL_BYTES
    work = read_upload(g.learner.key, "trial.zip", request.get_data())
    if sum(map(len, (work.files | work.attachments).values())) > MAX_TRIAL_BYTES:
        raise RequestEntityTooLarge
    if not work.files:
        raise GradkitError("There is no code in that.")
    return _progress(site.trials.ask(g.learner.id, exercise, work))


@requests.get(f"/trials/<{ID}:number>")
@allow(Access.LEARNER)
def follow_trial(number: int) -> ResponseReturnValue:
    if not (trial := site.trials.find(g.learner.id, number)):
        abort(404, "The server no longer knows of this trial run. Ask for it again.")
    return _progress(trial)


def _progress(trial: Trial) -> ResponseReturnValue:
    state = trial.run.state
    if state == "failed":
        trial_runs.cancel(site.book, trial.id)
        advice = "It does not count as one of yours. If it happens again, tell your instructor."
        return {"error": f"The server could not do this trial run. {advice}"}, 500
    if state == "done":
        status, html = trial.run.lines
        return {"id": trial.id, "verdict": {"status": status, "html": html}}
    return {"id": trial.id, "ahead": site.trials.ahead_of(trial)}


@requests.get("/weights/<exercise>")
@allow(Access.LEARNER)
def weights(exercise: str) -> Response:
    kept = trial_runs.kept_for(site.book, g.learner.id).get(exercise)
    return Response(kept, 200 if kept else 204, mimetype="application/octet-stream")


@requests.errorhandler(HTTPException)
@requests.errorhandler(GradkitError)
def _refusal(error: HTTPException | GradkitError) -> ResponseReturnValue:
    if isinstance(error, RequestEntityTooLarge):
        limit = (request.max_content_length or 0) // MEGABYTE
        return {"error": f"That is too large. The limit is {limit} MB."}, 413
    if isinstance(error, GradkitError):
        return {"error": str(error)}, 400
    return {"error": error.description}, error.code or 500
