"""The allowlist: all that a learner kit takes, as it is, from the engine and from the course."""

from collections.abc import Iterable
from pathlib import Path

from gradkit.authoring.materials import Materials
from gradkit.learner.workspace import GIVEN
from gradkit.support import engine, layout

_ENTRY_POINTS = (
    *(f"cli.{name}" for name in ("check", "hint", "reset", "submit", "update", "render")),
    *("__main__", "pytest_plugin", "authoring"),  # public checks are written with the last
)

_FOR_REPLAYS = ("vocabulary/*.py", "replay/*.py")


def engine_files() -> dict[str, Path]:
    """By their paths in the kit."""
    names = engine.files_needed_by(*_ENTRY_POINTS)
    return {f"{layout.KIT_ENGINE}/{name}": engine.PACKAGE / name for name in names}


def course_files(root: Path, used: Materials) -> dict[str, Path]:
    """By their paths in the kit."""
    files = _matching(root / layout.ANIMATIONS, _FOR_REPLAYS, layout.ANIMATIONS) | used.data
    files |= {f"{GIVEN}/{name}": path for name, path in used.beside.items()}
    return files | {f"{layout.KIT_PUBLIC_CHECKS}/{n}": path for n, path in used.public.items()}


def _matching(folder: Path, patterns: Iterable[str], target: str) -> dict[str, Path]:
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return {
        f"{target}/{path.relative_to(folder).as_posix()}": path
        for path in paths
        if not path.name.startswith(".")
    }
