"""Where a learner's work is, and which of their files matter."""

import ast
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from gradkit.course import Course
from gradkit.learner.workspace import hand_out
from gradkit.records.submission import imported_modules
from gradkit.suite_store import SuiteStore
from gradkit.support import engine, layout

Files = Mapping[str, bytes]
_STALE_ENGINE = (
    "The installed gradkit is not the one that came with this kit, so its feedback may be off. "
    "In {}, run: python -m pip install -e ."
)


def prepared_folder(course: Course) -> Path:
    """The folder of the learner's work, holding every unit that has been released."""
    if course.is_kit:
        for note in hand_out(course.root):
            print(note, file=sys.stderr)
        if _engine_is_stale(course):
            print(_STALE_ENGINE.format(course.root), file=sys.stderr)
    is_ours = course.is_kit or Path.cwd().resolve().is_relative_to(course.root)
    return course.root / layout.EXERCISES if is_ours else Path.cwd()


def _engine_is_stale(course: Course) -> bool:
    """A copy installed from an earlier release may misread this one's recorded checks."""
    shipped = course.root / layout.KIT_ENGINE
    names = [] if shipped == engine.PACKAGE else engine.files_needed_by("judge")
    pairs = ((shipped / name, engine.PACKAGE / name) for name in names if shipped.is_dir())
    return any(not path.is_file() or path.read_bytes() != ours.read_bytes() for path, ours in pairs)


def module_of(name: str) -> str:
    return PurePosixPath(name).stem


def edited(course: Course, files: Files) -> list[str]:
    """The files that are not exactly as the kit handed them out."""

    def is_untouched(name: str) -> bool:
        stub = course.root / layout.KIT_STUBS / name
        return stub.is_file() and stub.read_bytes() == files[name]

    return [name for name in files if not is_untouched(name)]


def with_imports(course: Course, files: Files, modules: Iterable[str]) -> dict[str, bytes]:
    """The files of `modules` and of all that they import, less the twins that were never used."""
    twins: dict[str, dict[str, bytes]] = {}
    for name, data in files.items():
        twins.setdefault(module_of(name), {})[name] = data
    chosen: dict[str, bytes] = {}
    pending = list(modules)
    while pending:
        own = twins.pop(pending.pop(), {})
        for name in edited(course, own) or sorted(own)[-1:]:  # the script sorts last
            chosen[name] = own[name]
            pending += imported_modules(own[name])
    return dict(sorted(chosen.items()))


def exercises_in(suites: SuiteStore, data: bytes) -> list[str]:
    """The exercises that a file defines, stubs included, with the trials of their functions."""
    names = re.findall(rb"def +(\w+)", data)
    if b"lambda" in data:
        names += re.findall(rb'[\n"](\w+) *= *lambda\b', b"\n" + data)
    defined = {name.decode() for name in names}
    units = [[item.id for item in unit.exercises] for unit in suites.course.settings.units]
    nearby = [exercise for unit in units if defined.intersection(unit) for exercise in unit]
    return [exercise for exercise in nearby if suites[exercise].function in defined]


def shown_path(path: Path) -> str:
    """As short as the working directory allows."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def line_span(node: ast.stmt) -> tuple[int, int]:
    """A statement's lines, decorators included, as the bounds of a slice."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return first - 1, node.end_lineno or first
