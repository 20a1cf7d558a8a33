"""The site that learners' links show: which assignments it holds, and its cached builds."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from gradkit import content
from gradkit.course import Course
from gradkit.course.assignments import assignments_of
from gradkit.course.settings import Assignment
from gradkit.dashboard.background import Run, TaskQueue
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import Signature, is_generated, log
from gradkit.gradebook.book import set_fact
from gradkit.grading import Options
from gradkit.site import toolchain
from gradkit.suite_store import SuiteStore
from gradkit.support import engine, layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import write_whole

_FOLDER = "lessons"
_RELEASED = "released lessons"
_SUMMARY = ".build"  # beside a build's folder, once that is whole
_NOT_SOURCES = {"__pycache__", "node_modules", "bundled"}

State = Literal["closed", "ready", "building", "failed", "no extra"]


class Build(msgspec.Struct):
    name: str
    released: list[str]
    units: list[str]
    trials: list[str]
    files: frozenset[str]


class LessonBuilds:
    """A build is shown only while all that it was made for is still released."""

    def __init__(self, book: Gradebook, videos: Path) -> None:
        self._book, self._videos = book, videos
        self._queue = TaskQueue(book.course, 1)
        self._read: tuple[object, list[Build]] = None, []
        self.folder = book.course.state / _FOLDER
        self.run: Run | None = None

    @property
    def released(self) -> list[str]:
        """At first this is empty, except in the sample class."""
        course, chosen = self._book.course, self._book.fact(_RELEASED)
        every = [] if course.nbgrader_root else [each.id for each in assignments_of(course)]
        if chosen is None:
            return every if is_generated(self._book) else []
        return [each for each in every if each in chosen]

    @property
    def shown(self) -> list[Build]:
        """The newest first. A tab that is still open may need a file of the one before."""
        moment = self.run, self.run and self.run.state
        if self._read[0] != moment:
            self._read = moment, _builds_in(self.folder)
        released = set(self.released)
        return [each for each in self._read[1] if released.issuperset(each.released)]

    @property
    def state(self) -> State:
        if not self.released:
            return "closed"
        if not toolchain.is_installed():
            return "no extra"
        if not (self.run and self.run.is_over):
            return "building"
        return "ready" if self.run.state == "done" else "failed"

    def release(self, assignments: Sequence[str], by: Signature) -> None:
        chosen = [each.id for each in assignments_of(self._book.course) if each.id in assignments]
        if chosen != self.released:
            with self._book.writing() as db:
                set_fact(db, _RELEASED, chosen)
                log(db, by, "lessons released", after=", ".join(chosen) or "none")
        self.refresh()

    def refresh(self) -> None:
        """Returns at once. Nothing is built if the course is as it was."""
        if (released := self.released) and toolchain.is_installed():
            self.run = self._queue.add("Building the lessons", _build, released, self._videos)

    def close(self) -> None:
        self._queue.close()


def _builds_in(folder: Path) -> list[Build]:
    found = []
    for path in folder.glob(f"*{_SUMMARY}"):
        with suppress(OSError, msgspec.DecodeError):  # it is then built again
            build = msgspec.json.decode(path.read_bytes(), type=Build)
            found.append((path.stat().st_mtime_ns, build))
    return [build for _, build in sorted(found, key=lambda pair: -pair[0])]


def _build(book: Gradebook, options: Options, released: list[str], videos: Path) -> list[str]:
    from filelock import FileLock

    from gradkit.site.build import build_site

    settings = replace(book.course.settings, assignments=tuple(assignments_of(book.course)))
    course = Course(book.course.root, settings, videos.with_name(layout.STATE))
    folder, name = book.course.state / _FOLDER, _fingerprint(course, released, videos)
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        earlier = [each.name for each in _builds_in(folder)]
        if name in earlier:
            (folder / f"{name}{_SUMMARY}").touch()
            return []
        content.forget(course)  # this process may have imported checks that were edited since
        _require_needed(suites := SuiteStore(course), book.course.settings.assignments, released)
        shutil.rmtree(folder / name, ignore_errors=True)
        record = build_site(course, folder / name, released)
        exercises = (item.id for unit in record.units for item in course.unit(unit).exercises)
        trials = [each for each in exercises if suites[each].is_slow]
        build = Build(name, released, record.units, trials, frozenset(record.files))
        write_whole(folder / f"{name}{_SUMMARY}", msgspec.json.encode(build))
        for stale in folder.glob("*/"):
            if stale.is_dir() and stale.name not in (name, *earlier[:1]):
                stale.with_suffix(_SUMMARY).unlink(missing_ok=True)
                shutil.rmtree(stale, ignore_errors=True)
    return []


def _require_needed(suites: SuiteStore, listed: Sequence[Assignment], released: list[str]) -> None:
    """A build includes the units that it needs, which must not show an unreleased assignment."""
    from gradkit.authoring.scripts import Scripts
    from gradkit.kit.selection import with_prerequisites

    course = suites.course
    asked = [unit for name in released for unit in course.assignment(name).units]
    (scripts := Scripts(course)).require_sound(asked)
    needed = set(with_prerequisites(suites, scripts, asked)).difference(asked)
    if missing := [each.id for each in listed if needed.intersection(each.units)]:
        raise GradkitError(f"What is released builds on {', '.join(missing)}. Release that too.")


def _fingerprint(course: Course, released: list[str], videos: Path) -> str:
    from gradkit.authoring.materials import figures_in

    sources = (layout.SOLUTIONS, layout.CHECKS, layout.ANIMATIONS, layout.DATA)
    paths = [
        path
        for top in (*(course.root / name for name in sources), videos, engine.PACKAGE)
        for path in sorted(top.rglob("*"))
        if _NOT_SOURCES.isdisjoint(path.relative_to(top).parts) and path.is_file()
    ]
    for script in layout.solution_files(course.root):
        with suppress(GradkitError):  # the build says so, if that lesson is released
            paths += (path for _, path in figures_in(course, script.read_text("utf-8-sig")))
    files = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    facts = msgspec.json.encode([course.settings, released]) + ascii(files).encode()
    return hashlib.sha256(facts).hexdigest()[:16]
