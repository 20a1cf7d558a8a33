"""Generates each file of exercises/ from its twin in solutions/."""

from pathlib import Path

from gradkit.authoring.regions import stub_text
from gradkit.authoring.scripts import Scripts
from gradkit.course import Course
from gradkit.support import layout


def stub_files(course: Course, units: list[str] | None = None) -> dict[Path, str]:
    """What exercises/ should hold for these units, or all: they, and the helpers that they use."""
    scripts = Scripts(course)
    chosen = units or scripts.units
    return {
        course.root / layout.EXERCISES / f"{name}.py": stub_text(scripts.source(name), f"{name}.py")
        for name in sorted(scripts.with_helpers(chosen))
    }
