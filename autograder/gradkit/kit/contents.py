"""The allowlist: all that a learner kit takes, as it is, from the engine and from the course."""

from collections.abc import Iterable
from pathlib import Path

from gradkit.support import engine, layout

_ENTRY_POINTS = (
    *(f"cli.{name}" for name in ("check", "hint", "reset", "submit", "update", "render")),
    *("__main__", "pytest_plugin", "authoring"),  # public checks are written with the last
)

# A folder of the course, the files taken from it, and where they go.
COURSE_FILES = (
    (layout.PUBLIC_CHECKS, ("**/*.py",), layout.KIT_PUBLIC_CHECKS),
    (layout.DATA, ("**/*.gz", "**/*.md"), layout.DATA),
    (layout.ANIMATIONS, ("vocabulary/*.py", "replay/*.py"), layout.ANIMATIONS),
)


def engine_files() -> dict[str, Path]:
    """By their paths in the kit."""
    names = engine.files_needed_by(*_ENTRY_POINTS)
    return {f"{layout.KIT_ENGINE}/{name}": engine.PACKAGE / name for name in names}


def course_files(root: Path) -> dict[str, Path]:
    """By their paths in the kit."""
    return {
        name: path
        for folder, patterns, target in COURSE_FILES
        for name, path in _matching(root / folder, patterns, target).items()
    }


def _matching(folder: Path, patterns: Iterable[str], target: str) -> dict[str, Path]:
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return {
        f"{target}/{path.relative_to(folder).as_posix()}": path
        for path in paths
        if not path.name.startswith(".")
    }
