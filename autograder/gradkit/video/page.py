"""The static page that lists a folder's videos, with their chapters and transcripts."""

import math
from collections.abc import Iterable
from pathlib import Path

import jinja2

from gradkit.course import Course
from gradkit.support.files import write_whole
from gradkit.video.catalogue import INDEX, Catalogue, Chapter, Video, clock


def write_index(course: Course, folder: Path, unit_ids: Iterable[str] | None = None) -> Path:
    """List the lectures that `folder` holds, or only those of `unit_ids`."""
    rendered = Catalogue(folder).videos
    wanted = [unit.id for unit in course.settings.units] if unit_ids is None else unit_ids
    source = Path(__file__).with_name("index.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    videos = [rendered[unit_id] for unit_id in wanted if unit_id in rendered]
    page = template.render(course=course.settings, videos=videos, clock=clock, script=_transcript)
    write_whole(folder / INDEX, page.encode())
    return folder / INDEX


def _transcript(video: Video) -> list[tuple[Chapter, str]]:
    chapters = video.chapters or (Chapter(video.title, 0),)
    ends = [*(chapter.start for chapter in chapters[1:]), math.inf]
    return [
        (chapter, " ".join(c.text for c in video.captions if chapter.start <= c.start < end))
        for chapter, end in zip(chapters, ends, strict=True)
    ]
