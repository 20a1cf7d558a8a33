"""Writes a course directory for stock nbgrader. See docs/nbgrader.md."""

import hmac
import math
import re
import shutil
from collections.abc import Iterable, Sequence
from datetime import UTC
from pathlib import Path

import msgspec

from gradkit.authoring.materials import materials_of
from gradkit.authoring.scripts import Scripts
from gradkit.authoring.stubs import stub_files
from gradkit.course import Course
from gradkit.course.assignments import chosen_assignments, exercises_of
from gradkit.course.nbgrader_layout import CONFIG, PRIVATE, SANDBOX_LINE, TESTS_MODULE
from gradkit.execution.processes import ProcessRunner
from gradkit.integrations.nbgrader.hosted.judge import SEED
from gradkit.kit.suite_files import recording, recording_name
from gradkit.records.suite import Suite
from gradkit.suite_store import SuiteStore
from gradkit.support import engine, layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import write_whole

Files = dict[str, bytes]
_TRIAL_SECONDS = 900
_TRIES = 3  # as handed in, with borrowed prerequisites, and with the whole file
_SETTINGS = """\
c.Execute.timeout = {timeout}  # seconds for a cell; the judge sets tighter limits for each call
c.IgnorePattern.enabled = True  # or a harmless warning would cost a cell's marks
c.IgnorePattern.pattern = "."
"""
_TESTS_MODULE = f'''\
"""Runs the test cells of this assignment's notebooks."""

import sys
from pathlib import Path

_FOLDER = Path(__file__).resolve().parent
sys.path.insert(0, str(_FOLDER / "{layout.KIT}"))

from gradkit.integrations.nbgrader.hosted.kernel import TestCells, import_units_from, is_live

import_units_from(_FOLDER)
mark = TestCells(_FOLDER).mark
'''


def write(course: Course, secret: bytes, out: Path, assignment: str | None) -> list[str]:
    """Export one assignment or all, and return lines for the user. `out` may be in use already."""
    assignments, suites = chosen_assignments(course, assignment), SuiteStore(course)
    scripts = Scripts(course)
    scripts.require_sound(unit for each in assignments for unit in each.units)
    plan = {each.id: [suites[name] for name in exercises_of(course, each)] for each in assignments}
    chosen = [suite for each in plan.values() for suite in each]
    settings = _SETTINGS.format(timeout=_cell_timeout(course, chosen))
    files: Files = {f"{PRIVATE}/.gitignore": b"*\n"}
    with recording(course, _with_prerequisites(course, chosen)) as recorded:
        for name, own in plan.items():
            files |= _within(f"{PRIVATE}/{name}", _private_files(course, secret, own))
            files |= _within(f"source/{name}", _assignment_files(scripts, suites, own))
            files[f"source/{name}/{CONFIG}"] = settings.encode()
        recordings = dict(recorded)
    for name, own in plan.items():
        for path in map(recording_name, _with_prerequisites(course, own)):
            files[f"source/{name}/{path}"] = recordings[path]

    _refuse_to_overwrite_notebooks(out, files)
    (out / PRIVATE).mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in plan:
        shutil.rmtree(out / PRIVATE / name, ignore_errors=True)
        shutil.rmtree(out / "source" / name / layout.KIT, ignore_errors=True)
    for name, data in files.items():
        write_whole(out / name, data)
    return [
        f"Wrote an nbgrader course to {out}. Keep its source/ and {PRIVATE}/ from learners.",
        *_configure(course, out, settings),
        *(f"In that folder, run: nbgrader generate_assignment {name}" for name in plan),
        *(
            f"Set the deadline: nbgrader db assignment add {each.id} "
            f'--duedate="{each.due.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"'
            for each in assignments
            if each.due
        ),
    ]


def _with_prerequisites(course: Course, suites: Sequence[Suite]) -> list[str]:
    names = {name for suite in suites for name in (suite.id, suite.function, *suite.may_call)}
    return [name for name in course.points if name in names]


def _within(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": data for name, data in files.items()}


def _assignment_files(scripts: Scripts, store: SuiteStore, suites: Sequence[Suite]) -> Files:
    """nbgrader hands all of these to learners, with only the notebooks' solutions taken out."""
    import nbformat  # beside Jupyter this takes a second, which the recording can use

    from gradkit.integrations.nbgrader.notebook import source_notebook

    course = scripts.course
    units = {course.unit_of[suite.id].id: course.unit_of[suite.id] for suite in suites}
    files = {f"{TESTS_MODULE}.py": _TESTS_MODULE.encode()}
    for unit in units.values():
        own = [suite for suite in suites if course.unit_of[suite.id] is unit]
        notebook = source_notebook(unit, scripts.source(unit.id), own)
        files[f"{unit.id}.ipynb"] = nbformat.writes(notebook).encode()
    stubs = stub_files(course, list(units)) if units else {}
    files |= {path.name: text.encode() for path, text in stubs.items() if path.stem not in units}
    judged = [store[name] for name in _with_prerequisites(course, suites)]
    used = materials_of(course, [*stubs.values()], judged)
    public = {f"{layout.KIT_PUBLIC_CHECKS}/{name}": path for name, path in used.public.items()}
    files |= {name: path.read_bytes() for name, path in (used.beside | used.data | public).items()}
    files[layout.KIT_SETTINGS] = msgspec.json.encode(course.settings)
    return files | _within(f"{layout.KIT}/gradkit", _engine())


def _private_files(course: Course, secret: bytes, suites: Sequence[Suite]) -> Files:
    """A copy of the course, from which the judge draws the hidden cases."""
    files = {
        layout.COURSE_FILE: msgspec.json.encode(course.settings),  # JSON is YAML too
        # Without the sandbox a learner can read this, so it must not be the course's own secret.
        SEED: hmac.digest(secret, b"nbgrader", "sha256"),
    }
    for folder in (layout.SOLUTIONS, layout.CHECKS):
        files |= _within(folder, _copies(course.root / folder))
    reads_data = any(suite.is_slow or suite.data for suite in suites)
    return files | (_read(layout.data_files(course.root), course.root) if reads_data else {})


def _engine() -> Files:
    """Only the files that the test cells need, since nbgrader copies them for each learner."""
    names = engine.files_needed_by("integrations.nbgrader.hosted")
    return {name: (engine.PACKAGE / name).read_bytes() for name in names}


def _copies(folder: Path) -> Files:
    return _read(folder.rglob("*.py"), folder)


def _read(paths: Iterable[Path], top: Path) -> Files:
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in paths}


def _cell_timeout(course: Course, suites: Sequence[Suite]) -> int:
    """Long enough that it is always the judge, and never nbgrader, that ends a test."""
    idle = course.settings.limits.idle_seconds
    longest = (
        _TRIAL_SECONDS if suite.is_slow else _TRIES * len(suite.ideas) * (suite.cpu_seconds + idle)
        for suite in suites
    )
    return 60 * math.ceil(max(longest, default=1) / 60)


def _refuse_to_overwrite_notebooks(out: Path, files: Files) -> None:
    for name, data in files.items():
        path = out / name
        if name.endswith(".ipynb") and path.exists() and path.read_bytes() != data:
            raise GradkitError(
                f"{path} differs from what would be written, and may hold your edits. "
                "Move it away, or export to another folder."
            )


def _configure(course: Course, out: Path, settings: str) -> list[str]:
    path, lines = out / CONFIG, []
    try:
        ProcessRunner(course, sandboxed=True, protected=[out / PRIVATE]).close()
        settings += f"{SANDBOX_LINE}\n"
    except GradkitError:
        lines.append(
            "The sandbox does not run on this machine, so `nbgrader autograde` will run learners' "
            f"code with your rights. Where it does run, add to {CONFIG}:\n{SANDBOX_LINE}"
        )
    if not path.exists():
        course_id = re.sub(r"[^A-Za-z0-9_-]+", "-", out.resolve().name)
        path.write_text(f'c.CourseDirectory.course_id = "{course_id}"\n{settings}', "utf-8")
    elif settings.encode() not in path.read_bytes():
        lines.append(f"{path} was left as it is. Give it these settings:\n{settings.rstrip()}")
    return lines
