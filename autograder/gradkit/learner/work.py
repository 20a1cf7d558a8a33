"""Where a learner's work is, and which of their files matter."""

import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

import msgspec

from gradkit.course import Course
from gradkit.learner.workspace import hand_out, released_digests, stub_digest
from gradkit.records.manifest import Versions
from gradkit.source.cells import code_of
from gradkit.source.definitions import as_identifier, defined_names, imported_modules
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
        _warn_of_versions(course.root)
    is_ours = course.is_kit or Path.cwd().resolve().is_relative_to(course.root)
    return course.root / layout.EXERCISES if is_ours else Path.cwd()


@cache  # a notebook hears it once
def _warn_of_versions(root: Path) -> None:
    path = root / layout.KIT_VERSIONS
    here = Versions.here()
    grader = msgspec.json.decode(path.read_bytes(), type=Versions) if path.is_file() else here
    if grader != here:
        print(
            f"Warning: you have {here}, but your work is graded with {grader}. If an answer passes "
            "only with your versions, staff will look at it, provided that you hand it in with "
            "`gradkit submit`.",
            file=sys.stderr,
        )


def _engine_is_stale(course: Course) -> bool:
    """A copy installed from an earlier release may misread this one's recorded checks."""
    shipped = course.root / layout.KIT_ENGINE
    names = [] if shipped == engine.PACKAGE else engine.files_needed_by("judge")
    pairs = ((shipped / name, engine.PACKAGE / name) for name in names if shipped.is_dir())
    return any(not path.is_file() or path.read_bytes() != ours.read_bytes() for path, ours in pairs)


def module_of(name: str) -> str:
    path = PurePosixPath(name)
    return as_identifier(path.parent.name if path.stem == "__init__" else path.stem)


def edited(course: Course, files: Files) -> list[str]:
    """The files that are not exactly as the kit handed them out."""
    released = released_digests(course.root)
    return [name for name, data in files.items() if released.get(name) != stub_digest(data)]


def with_imports(
    course: Course, files: Files, modules: Iterable[str], own: list[str] | None = None
) -> dict[str, bytes]:
    """The files of `modules` and of all that they import, less the twins that were never used.

    `own` is what `edited` gives, if the caller has that already.
    """
    own_work = set(edited(course, files) if own is None else own)
    twins: dict[str, list[str]] = {}
    for name in sorted(files):
        twins.setdefault(module_of(name), []).append(name)
    # `%run`, `importlib` and `exec` load a helper without an import statement.
    helpers = set(map(module_of, own_work)) - {unit.id for unit in course.settings.units}
    chosen: dict[str, bytes] = {}
    pending = list(modules)
    while pending:
        names = twins.pop(pending.pop(), [])
        for name in own_work.intersection(names) or names[-1:]:  # the script sorts last
            chosen[name] = files[name]
            pending += [*imported_modules(files[name]), *PurePosixPath(name).parts[:-1]]
            pending += [each for each in helpers & twins.keys() if _names(files[name], each)]
    return dict(sorted(chosen.items()))


def _names(data: bytes, module: str) -> bool:
    named = re.compile(rf"""(?:["'/.]|%run +){re.escape(module)}(?:["']|\.py|\.ipynb|$)""", re.M)
    return any(named.search(as_identifier(code)) for code in code_of(data))


def exercises_in(suites: SuiteStore, data: bytes) -> list[str]:
    """The exercises that a file defines, stubs included, with the trials of their functions."""
    defined = defined_names(data)
    units = [[item.id for item in unit.exercises] for unit in suites.course.settings.units]
    nearby = [exercise for unit in units if defined.intersection(unit) for exercise in unit]
    return [exercise for exercise in nearby if suites[exercise].function in defined]


def shown_path(path: Path) -> str:
    """As short as the working directory allows."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
