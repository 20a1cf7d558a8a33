"""The allowlist: all that a learner kit takes, as it is, from the engine and from the course.

A test proves that the engine's part is closed under imports.
"""

from collections.abc import Iterable
from pathlib import Path

from gradkit import layout
from gradkit.kit.workspace import ENGINE

ENGINE_FILES = (
    *("__init__.py", "__main__.py", "errors.py", "files.py", "layout.py", "progress.py"),
    *("course.py", "settings.py", "content.py", "records.py", "submission.py", "local.py"),
    "copies.py",
    *("sources.py", "written.py", "suite.py", "suites.py", "wire.py", "protocol.py", "policy.py"),
    *("launcher.py", "interpreter.py", "printable.py", "terminal.py", "pytest_plugin.py"),
    *("trial.py", "authoring.py"),  # the types that public checks are written with
    *(f"cli/{name}.py" for name in ("__init__", "check", "hint", "reset", "submit", "update")),
    *(f"kit/{name}.py" for name in ("__init__", "workspace", "update")),
    *("judge/*.py", "worker/*.py", "sandbox/__init__.py", "learner/*.py", "report/*.*"),
    *("cli/dispatch.py", "cli/render.py", "video/*.*"),
)

# Imported inside functions that a kit never reaches.
LEFT_OUT = (
    "gradkit.catalogue",
    "gradkit.course_file",
    "gradkit.recording",
    "gradkit.stubs",
    "gradkit.judge.probe",
    "gradkit.sandbox.linux",
    "gradkit.sandbox.macos",
)

# A folder of the course, the files taken from it, and where they go.
COURSE_FILES = (
    (layout.PUBLIC_CHECKS, ("**/*.py",), layout.KIT_PUBLIC_CHECKS),
    (layout.DATA, ("**/*.gz", "**/*.md"), layout.DATA),
    (layout.ANIMATIONS, ("vocabulary/*.py", "replay/*.py"), layout.ANIMATIONS),
)


def engine_files() -> dict[str, Path]:
    """By their paths in the kit."""
    found = _matching(Path(__file__).parents[1], ENGINE_FILES, ENGINE)
    unwanted = {f"engine/{module.replace('.', '/')}.py" for module in LEFT_OUT}
    return {name: path for name, path in found.items() if name not in unwanted}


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
