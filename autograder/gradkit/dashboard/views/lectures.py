"""The lecture videos. The portal serves the same ones to learners."""

from collections.abc import Iterable

from flask import Blueprint, abort, render_template, request, send_file
from werkzeug import Response

from gradkit.dashboard.access import Access, allow
from gradkit.dashboard.site import site
from gradkit.gradebook.insights import WRONG
from gradkit.records import ExerciseResult
from gradkit.video.catalogue import Catalogue, Link, Video, clock

pages = Blueprint("lectures", __name__, url_prefix="/lectures")


def catalogue() -> Catalogue:
    """Lectures only: the same folder may hold a replay of someone's bug."""
    found = Catalogue(site.videos)
    units = [unit.id for unit in site.course.settings.units]
    found.videos = {unit: found.videos[unit] for unit in units if unit in found.videos}
    return found


def chapters_for(judged: Iterable[ExerciseResult]) -> dict[str, Link | None]:
    """For each wrong answer, the chapter that explains it."""
    videos = catalogue()
    return {
        each.id: videos.explaining(each.id, each.diagnoses[0].section if each.diagnoses else "")
        for each in judged
        if each.status in WRONG
    }


@pages.get("")
@allow(Access.STAFF)
def watch() -> str:
    videos = catalogue().videos
    chosen: Video | None = videos.get(request.args.get("unit", ""))
    return render_template(
        "lectures.html",
        videos=list(videos.values()),
        video=chosen or next(iter(videos.values()), None),
        start=request.args.get("t", 0.0, type=float),
        clock=clock,
    )


@pages.get("/<name>")
@allow(Access.STAFF)
def media(name: str) -> Response:
    found = catalogue()
    if not any(name in (v.movie, v.subtitles, v.poster) for v in found.videos.values()):
        abort(404, "There is no such video.")
    return send_file(found.folder / name)
