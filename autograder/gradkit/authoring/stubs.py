"""Generates each file of exercises/ from the file of the same name in solutions/."""

from pathlib import Path

from gradkit.authoring.regions import stub_text
from gradkit.authoring.scripts import Scripts
from gradkit.course import Course
from gradkit.support import layout


def stub_files(course: Course, units: list[str] | None = None) -> dict[Path, str]:
    """The stubs of these units, or of all, and of the modules that they import, by their paths."""
    scripts = Scripts(course)
    chosen = units or scripts.units
    return {
        course.root / layout.EXERCISES / f"{name}.py": stub_text(scripts.source(name), f"{name}.py")
        for name in sorted(scripts.with_helpers(chosen))
    }
