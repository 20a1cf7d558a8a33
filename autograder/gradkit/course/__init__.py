"""A course or learner kit on disk, and how it is found."""

from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gradkit.course.settings import Assignment, Settings, Unit
from gradkit.support import engine, layout
from gradkit.support.errors import GradkitError, unknown


class Course:
    """A course folder, or a learner kit, and its settings."""

    def __init__(self, root: Path, settings: Settings, state: Path | None = None) -> None:
        self.root = root
        self.settings = settings
        self.state = state or root / layout.STATE
        self.is_kit = not (root / layout.COURSE_FILE).is_file()
        self.is_editable = state is None and not self.is_kit  # not the bundled course
        is_outline = root.parts[-2:] == (layout.STATE, layout.NBGRADER_OUTLINE)
        self.nbgrader_root = root.parents[1] if is_outline else None  # whose own tests grade it

    def make_state(self) -> Path:
        """The state folder, created so that neither git nor other users see inside."""
        if not (self.state / ".gitignore").exists():
            self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.state / ".gitignore").write_text("*\n")
        return self.state

    @cached_property
    def points(self) -> dict[str, float]:
        """Every exercise's points, in course order."""
        return {item.id: item.points for unit in self.settings.units for item in unit.exercises}

    @cached_property
    def unit_of(self) -> dict[str, Unit]:
        """The unit of every exercise and written question."""
        units = self.settings.units
        return {item.id: unit for unit in units for item in unit.exercises + unit.written}

    @property
    def edition(self) -> int:
        """That of its newest written question."""
        return max((q.edition for unit in self.settings.units for q in unit.written), default=1)

    def in_edition(self, edition: int) -> "Course":
        """Without the written questions that later editions added."""
        if edition >= self.edition:
            return self
        units = tuple(
            replace(unit, written=tuple(q for q in unit.written if q.edition <= edition))
            for unit in self.settings.units
        )
        return Course(self.root, replace(self.settings, units=units), self.state)

    def unit(self, name: str) -> Unit:
        """Find `unit08_convolution` by that id, by `8` or by `convolution`."""
        wanted = name.casefold()
        for unit in self.settings.units:
            prefix, _, topic = unit.id.casefold().partition("_")
            is_number = wanted and _unit_number(wanted) == _unit_number(prefix)
            if is_number or wanted in (unit.id.casefold(), topic):
                return unit
        raise unknown("unit", name, [unit.id for unit in self.settings.units])

    def assignment(self, name: str) -> Assignment:
        for assignment in self.settings.assignments:
            if assignment.id.casefold() == name.casefold():
                return assignment
        raise unknown("assignment", name, [each.id for each in self.settings.assignments])

    def units_in(self, assignment: Assignment) -> list[Unit]:
        return [unit for unit in self.settings.units if unit.id in assignment.units]

    def select(self, only: str | None) -> list[str]:
        """The exercises that `--only ID,ID` names, in course order; all of them without it."""
        if only is None:
            return list(self.points)
        named = [name.strip() for name in only.split(",") if name.strip()] or [only]
        for name in named:
            if name not in self.points:
                raise unknown("exercise", name, self.points)
        return [exercise for exercise in self.points if exercise in named]


def _unit_number(name: str) -> str:
    return name.removeprefix("unit").lstrip("0")


def open_course(root: Path, state: Path | None = None) -> Course:
    """Open the course, or learner kit, whose top folder is `root`."""
    if not (root / layout.COURSE_FILE).is_file():
        recorded = (root / layout.KIT_SETTINGS).read_bytes()
        return Course(root, msgspec.json.decode(recorded, type=Settings), state)
    from gradkit.course.reading import read_settings

    return Course(root, read_settings(root / layout.COURSE_FILE), state)


def bundled_root() -> Path:
    """The course that came with the package: inside a wheel, or around a checkout or kit."""
    for folder in (engine.PACKAGE / "bundled", engine.PACKAGE.parents[1]):
        if _holds_course(folder):
            return folder
    raise GradkitError("No course here. Run this inside the folder of your course or kit.")


def find_course(start: Path | None = None) -> Course:
    """The nearest course at or above `start` (the working directory), else the bundled one."""
    here = (start or Path.cwd()).resolve()
    for folder in (here, *here.parents):
        if _holds_course(folder):
            return open_course(folder)
        if _holds_course(outline := folder / layout.STATE / layout.NBGRADER_OUTLINE):
            return open_course(outline, state=outline.parent)
    # State is never written into the installed package.
    return open_course(bundled_root(), state=here / layout.STATE)


def _holds_course(folder: Path) -> bool:
    return (folder / layout.COURSE_FILE).is_file() or (folder / layout.KIT_SETTINGS).is_file()
