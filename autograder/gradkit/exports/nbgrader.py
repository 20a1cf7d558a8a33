"""Writes a course directory for stock nbgrader. See docs/nbgrader.md."""

import hmac
import math
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC
from pathlib import Path

import msgspec
import nbformat

import gradkit
from gradkit import layout
from gradkit.course import Course
from gradkit.errors import GradkitError
from gradkit.exports.nbgrader_notebook import TESTS_MODULE, source_notebook
from gradkit.files import replacing
from gradkit.gradebook.assignments import chosen_assignments, exercises_of
from gradkit.hosted.nbgrader_judge import PRIVATE
from gradkit.kit.contents import engine_files
from gradkit.stubs import stub_text
from gradkit.suite import Suite
from gradkit.suites import Suites, suite_path

Files = dict[str, bytes]
CONFIG = "nbgrader_config.py"
_RUNTIME = ("nbgrader_course", "hosted/__init__", "hosted/nbgrader_kernel", "hosted/nbgrader_judge")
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

from gradkit.hosted.nbgrader_kernel import Examiner, import_units_from, is_live

import_units_from(_FOLDER)
mark = Examiner(_FOLDER).mark
'''


def write(course: Course, secret: bytes, out: Path, assignment: str | None) -> list[str]:
    """One assignment, or all of them. `out` may be an nbgrader course that is in use."""
    assignments = chosen_assignments(course, assignment)
    plan = {each.id: exercises_of(course, each) for each in assignments}
    lines = write_exercises(course, secret, out, plan)
    for each in assignments:
        if each.due:
            due = f"{each.due.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
            lines.append(
                f'Set the deadline: nbgrader db assignment add {each.id} --duedate="{due}"'
            )
    return lines


def write_exercises(
    course: Course, secret: bytes, out: Path, plan: Mapping[str, Sequence[str]]
) -> list[str]:
    """`plan` gives each nbgrader assignment's exercises. Each of their units becomes a notebook."""
    public = Suites(course)
    # Stock nbgrader cannot keep these cases from a learner who looks, so they are not the
    # gradebook's. They are not cached either, which would push the gradebook's own out.
    hidden = Suites(course, hmac.digest(secret, b"nbgrader", "sha256"), cached=False)
    chosen = [public[exercise] for exercises in plan.values() for exercise in exercises]
    settings = _SETTINGS.format(timeout=_cell_timeout(course, chosen))
    files = {f"{PRIVATE}/{name}": data for name, data in _private_files(hidden, chosen).items()}
    for name, exercises in plan.items():
        source = _assignment_files(public, exercises) | {CONFIG: settings.encode()}
        files |= {f"source/{name}/{path}": data for path, data in source.items()}
    _refuse_to_overwrite_notebooks(out, files)
    (out / PRIVATE).mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in plan:
        shutil.rmtree(out / "source" / name / layout.KIT, ignore_errors=True)
    for name, data in files.items():
        with replacing(out / name) as draft:
            draft.write_bytes(data)
    return [
        f"Wrote an nbgrader course to {out}. Keep its source/ and {PRIVATE}/ from learners.",
        *_configure(out, settings),
        *(f"In that folder, run: nbgrader generate_assignment {name}" for name in plan),
    ]


def _assignment_files(public: Suites, exercises: Sequence[str]) -> Files:
    """nbgrader hands all of these to learners, with only the notebooks' solutions taken out."""
    course, suites = public.course, [public[exercise] for exercise in exercises]
    scripts = {path.stem: path.read_text("utf-8") for path in layout.solution_files(course.root)}
    units = {course.unit_of[suite.id].id: course.unit_of[suite.id] for suite in suites}
    files = {f"{TESTS_MODULE}.py": _TESTS_MODULE.encode()}
    for unit in units.values():
        own = [suite for suite in suites if course.unit_of[suite.id] is unit]
        notebook = source_notebook(unit, scripts[unit.id], own)
        files[f"{unit.id}.ipynb"] = nbformat.writes(notebook).encode()
    for name in sorted(scripts.keys() - {unit.id for unit in course.settings.units}):
        files[f"{name}.py"] = stub_text(scripts[name], f"{name}.py").encode()
    files[layout.KIT_SETTINGS] = msgspec.json.encode(course.settings)
    files |= _recordings(public, suites)
    files |= _copies(
        _public_checks(course), course.root / layout.PUBLIC_CHECKS, layout.KIT_PUBLIC_CHECKS
    )
    files |= _engine()
    uses_data = any(re.search(r"^\s*(from|import) course_data", scripts[u], re.M) for u in units)
    return files | (_data(course) if uses_data or any(suite.trial for suite in suites) else {})


def _private_files(hidden: Suites, chosen: Sequence[Suite]) -> Files:
    course = hidden.course
    files = {layout.COURSE_FILE: msgspec.json.encode(course.settings)}  # JSON is YAML too
    files[".gitignore"] = b"*\n"
    files |= _recordings(hidden, chosen)
    files |= _copies([*layout.solution_files(course.root), *_public_checks(course)], course.root)
    return files | (_data(course) if any(suite.trial for suite in chosen) else {})


def _recordings(suites: Suites, chosen: Sequence[Suite]) -> Files:
    names = {name for suite in chosen for name in (suite.id, suite.function, *suite.needs)}
    folder = Path(layout.KIT_SUITES)
    return {
        suite_path(folder, name).as_posix(): msgspec.msgpack.encode(suites.portable(name))
        for name in suites.course.points
        if name in names
    }


def _public_checks(course: Course) -> list[Path]:
    return sorted((course.root / layout.PUBLIC_CHECKS).rglob("*.py"))


def _data(course: Course) -> Files:
    paths = layout.course_files(course.root)
    return _copies((p for p in paths if p.is_relative_to(course.root / layout.DATA)), course.root)


def _engine() -> Files:
    """The kit's engine without its interfaces, since nbgrader copies it for each learner."""
    package = Path(gradkit.__file__).parent
    paths = [
        path
        for path in engine_files().values()
        if path.relative_to(package).parent.name in ("", "judge", "worker", "sandbox")
    ]
    paths += [package / f"{name}.py" for name in _RUNTIME]
    return _copies(paths, package, f"{layout.KIT}/gradkit")


def _copies(paths: Iterable[Path], top: Path, into: str = "") -> Files:
    return {Path(into, path.relative_to(top)).as_posix(): path.read_bytes() for path in paths}


def _cell_timeout(course: Course, suites: Sequence[Suite]) -> int:
    """Long enough that it is always the judge, and never nbgrader, that ends a test."""
    idle = course.settings.limits.idle_seconds
    longest = (
        _TRIAL_SECONDS if suite.trial else _TRIES * len(suite.ideas) * (suite.cpu_seconds + idle)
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


def _configure(out: Path, settings: str) -> list[str]:
    path = out / CONFIG
    if not path.exists():
        course_id = re.sub(r"[^A-Za-z0-9_-]+", "-", out.resolve().name)
        path.write_text(f'c.CourseDirectory.course_id = "{course_id}"\n{settings}', "utf-8")
    elif settings.encode() not in path.read_bytes():
        return [f"{path} was left as it is. Give it these settings:\n{settings.rstrip()}"]
    return []
