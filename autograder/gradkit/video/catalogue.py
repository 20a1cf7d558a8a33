"""What a folder of rendered videos holds, and which chapter explains an exercise.

Each video has a manifest of its own, written last, so that renders can run side by side and a
release can ship some units only. This module imports neither Manim nor Jinja.
"""

from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gradkit.course import Course
from gradkit.support.files import write_whole

FOLDER = "videos"
INDEX = "index.html"
MANIFEST = ".video.json"


class Chapter(Struct, frozen=True):
    title: str
    start: float  # seconds
    explains: tuple[str, ...] = ()  # exercise ids
    sections: tuple[str, ...] = ()  # lesson headings


class Caption(Struct, frozen=True):
    text: str
    start: float
    end: float
    spoken: str


class Video(Struct, frozen=True):
    name: str  # of its files: for a lecture, the unit's id
    title: str
    seconds: float
    chapters: tuple[Chapter, ...]
    captions: tuple[Caption, ...]
    size: int  # of the MP4, in bytes
    draft: bool = False
    narrated: bool = False
    fingerprint: str = ""  # of everything that it was made from

    @property
    def movie(self) -> str:
        return f"{self.name}.mp4"

    @property
    def subtitles(self) -> str:
        return f"{self.name}.vtt"

    @property
    def poster(self) -> str:
        return f"{self.name}.jpg"

    @property
    def files(self) -> tuple[str, ...]:
        return self.movie, self.subtitles, self.poster, self.name + MANIFEST


class Link(NamedTuple):
    """A chapter of a rendered video."""

    file: Path
    chapter: str
    start: float

    @property
    def clock(self) -> str:
        return clock(self.start)

    def url(self, folder: str | None = None) -> str:
        """An address that plays from the chapter: a local one, or under the address `folder`."""
        movie = self.file.resolve().as_uri() if folder is None else f"{folder}/{self.file.name}"
        return f"{movie}#t={self.start:g}"


class Catalogue:
    """The complete videos in `folder`, which need not exist."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        found = map(_read, sorted(folder.glob(f"*{MANIFEST}")))
        self.videos = {video.name: video for video in found if video}

    def explaining(self, exercise: str, section: str = "") -> Link | None:
        """In a video that explains `exercise`: the chapter on `section`, or else on `exercise`."""
        wanted = section.casefold()
        ranked = []
        for video in self.videos.values():
            if not any(exercise in chapter.explains for chapter in video.chapters):
                continue
            for chapter in video.chapters:
                on_section = wanted in map(str.casefold, (chapter.title, *chapter.sections))
                link = Link(self.folder / video.movie, chapter.title, chapter.start)
                ranked.append(((on_section, exercise in chapter.explains), link))
        return max(ranked, key=lambda each: each[0])[1] if ranked else None

    def files(self, unit_id: str) -> list[Path]:
        """What to ship for a unit: nothing, if its video has not been rendered."""
        video = self.videos.get(unit_id)
        return [self.folder / name for name in video.files] if video else []


def default_folder(course: Course) -> Path:
    """Beside the course's state: in the course, or in the working directory if it is bundled."""
    return course.state.parent / FOLDER


def write_manifest(video: Video, folder: Path) -> None:
    write_whole(folder / (video.name + MANIFEST), msgspec.json.encode(video))


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def _read(manifest: Path) -> Video | None:
    """A video with a damaged or missing file counts as not rendered, and so is made again."""
    try:
        video = msgspec.json.decode(manifest.read_bytes(), type=Video)
        movie, *others = (manifest.with_name(name) for name in video.files)
        whole = movie.stat().st_size == video.size and all(each.is_file() for each in others)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    return video if whole else None
