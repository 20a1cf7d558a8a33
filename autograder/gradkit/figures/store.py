"""Gives each lesson's figures, and draws those that are not in the user's cache yet."""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import platformdirs

from gradkit.course import Course
from gradkit.figures.listing import Entry, entries_of, list_file
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.parallel import parallel_map
from gradkit.support.progress import progress_bar
from gradkit.video.requirements import require_manim
from gradkit.video.sources import Fingerprints

T = TypeVar("T")
_PNG_SIZE_OFFSET = 16
_SHOWN_SCALE, _TALLEST = 0.68, 340


class Figure(NamedTuple):
    """It stands in `section`, before the exercise. Without one, it is the picture of `lab`."""

    unit: str
    image: bytes  # a PNG
    alt: str
    caption: str
    section: str = ""
    lab: str = ""

    @property
    def size(self) -> tuple[int, int]:
        """At which to show it. The rest of its pixels keep it sharp."""
        width, height = struct.unpack_from(">II", self.image, _PNG_SIZE_OFFSET)
        scale = min(_SHOWN_SCALE, _TALLEST / height)
        return round(scale * width), round(scale * height)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("gradkit") / "figures"


def figures_of(course: Course, unit_ids: Iterable[str], with_labs: bool = False) -> list[Figure]:
    """A lab's picture stands in a section only if no other does, as happens without Manim."""
    listed = [(unit, entry) for unit in unit_ids for entry in entries_of(course, unit)]
    if not listed:
        return []
    pictures = _Pictures(course)
    own = [(unit, entry) for unit, entry in listed if not entry.lab]
    if any(entry.still for _, entry in pictures.missing(own)) and not _has_manim():
        lost = [each for each in pictures.missing(own) if each[1].still]
        own = [each for each in own if each not in lost]
    filled = {(unit, entry.section) for unit, entry in own}
    labs = [(unit, entry) for unit, entry in listed if entry.lab]
    placed = own + [(u, e) for u, e in labs if e.section and (u, e.section) not in filled]
    labs = labs if with_labs else []
    pictures.draw(placed + labs)
    return [
        *(Figure(u, pictures.read(u, e), e.alt, e.caption, section=e.section) for u, e in placed),
        *(Figure(u, pictures.read(u, e), e.alt, e.caption, lab=e.lab) for u, e in labs),
    ]


def run_jobs(label: str, function: Callable[[T], None], jobs: Sequence[T]) -> None:
    with parallel_map(function, jobs) as done, progress_bar(label, len(jobs), "done") as advance:
        for count, _ in enumerate(done, start=1):
            advance(count)


class _Pictures:
    def __init__(self, course: Course) -> None:
        self.course = course
        self.fingerprints = Fingerprints(course)
        self.drawer = Path(__file__).with_name("drawing.py").read_text("utf-8")
        self._prints: dict[Path, str] = {}

    def read(self, unit: str, entry: Entry) -> bytes:
        return self._path(unit, entry).read_bytes()

    def missing(self, wanted: list[tuple[str, Entry]]) -> list[tuple[str, Entry]]:
        return [each for each in wanted if not self._path(*each).is_file()]

    def draw(self, wanted: list[tuple[str, Entry]]) -> None:
        targets: dict[tuple[Path, Path], dict[str, Path]] = defaultdict(dict)
        for unit, entry in self.missing(wanted):
            files = self._script(unit, entry), list_file(self.course, unit)
            targets[files][entry.name] = self._path(unit, entry)
        if targets:
            from gradkit.figures.drawing import Job, draw

            jobs = [Job(self.course.root, *files, paths) for files, paths in targets.items()]
            run_jobs("Drawing figures", draw, jobs[::-1])  # later units take longest

    def _script(self, unit: str, entry: Entry) -> Path:
        others = layout.SOLUTIONS if entry.lab else layout.FIGURES
        return self.course.root / (layout.ANIMATIONS if entry.still else others) / f"{unit}.py"

    def _path(self, unit: str, entry: Entry) -> Path:
        if (script := self._script(unit, entry)) not in self._prints:
            if not script.is_file():
                raise GradkitError(f"{list_file(self.course, unit)} needs {script}.")
            self._prints[script] = self.fingerprints.of_script(script, self.drawer)
        name = hashlib.sha256(f"{self._prints[script]} {entry.name}".encode()).hexdigest()
        return cache_folder() / f"{name[:32]}.png"


def _has_manim() -> bool:
    try:
        require_manim()
    except GradkitError:
        return False
    return True
