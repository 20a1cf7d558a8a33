"""Writes a Gradescope autograder: the course, its secret and this engine, in one zip."""

import sys
import zipfile
from importlib import metadata
from pathlib import Path

import msgspec

from gradkit.course import Course
from gradkit.course.assignments import find_assignment
from gradkit.integrations.gradescope.hosted import COURSE, PLAN, Plan
from gradkit.support import engine, layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing

_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"

if ! dpkg -s python3-venv libseccomp2 >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-venv libseccomp2
fi

# The image's own Python may be too old. uv fetches one, where any user can read it.
python3 -m venv "$root/uv"
"$root/uv/bin/pip" install --quiet uv
export UV_PYTHON_INSTALL_DIR="$root/python"
"$root/uv/bin/uv" venv --python {python} "$root/venv"
"$root/uv/bin/uv" pip install --no-cache --compile-bytecode --python "$root/venv/bin/python" \\
    -r "$root/source/requirements.txt"

PYTHONPATH="$root/source/engine" "$root/venv/bin/python" -P \\
    -m gradkit.integrations.gradescope.hosted prepare "$root"
"""
_RUN = """\
#!/usr/bin/env bash
set -euo pipefail
root="$(cd "$(dirname "$0")" && pwd)"

# Without Landlock, learners' code runs as the user nobody, and these modes keep it out.
mkdir -p "$root/results"
chmod go-rwx "$root"/{source,submission,results,submission_metadata.json} || true

export PATH="$root/venv/bin:$PATH" PYTHONPATH="$root/source/engine" OPENBLAS_NUM_THREADS=1
exec python3 -P -m gradkit.integrations.gradescope.hosted grade "$root"
"""
_ENGINE_LEFT_OUT = {"bundled", "__pycache__"}


def write(course: Course, secret: bytes, out: Path, assignment: str | None) -> list[str]:
    """`out` is the zip, or a folder to put it in."""
    chosen = find_assignment(course, assignment) if assignment else None
    if course.settings.late.slip_days and not (
        chosen and chosen.late and chosen.late.slip_days == 0
    ):
        raise GradkitError(
            "Gradescope grades each assignment alone, so it cannot count slip days. Copy the "
            "course's whole `late` policy to this assignment, and set `slip_days: 0` there."
        )
    units = course.units_in(chosen) if chosen else course.settings.units
    plan = Plan(chosen.id if chosen else None, [e.id for u in units for e in u.exercises], secret)
    if out.suffix.lower() != ".zip":
        out = out / f"{plan.assignment or 'course'}-autograder.zip"
    with replacing(out) as draft:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            _fill(archive, course, plan)
    points = sum(course.points[exercise] for exercise in plan.exercises)
    lines = [
        f"Wrote {out}. It holds the solutions and the course's secret, so keep it from learners.",
        f"Upload it as the autograder of a programming assignment worth {points:g} points.",
    ]
    if chosen is None:
        lines.append("It grades the whole course. For one assignment, use --assignment ID.")
    if written := [question.id for unit in units for question in unit.written]:
        lines.append(f"Add a manually graded question for each of: {', '.join(written)}.")
    return lines


def _fill(archive: zipfile.ZipFile, course: Course, plan: Plan) -> None:
    def add(name: str, content: str | bytes, mode: int = 0o644) -> None:
        member = zipfile.ZipInfo(name)
        member.create_system, member.external_attr = 3, (0o100000 | mode) << 16  # as on Unix
        archive.writestr(member, content)

    add("setup.sh", _SETUP.format(python=".".join(map(str, sys.version_info[:2]))), 0o755)
    add("run_autograder", _RUN, 0o755)
    add("requirements.txt", _requirements(course))
    add(PLAN, msgspec.json.encode(plan), 0o600)
    for path in layout.course_files(course.root):
        inside = path.relative_to(course.root)
        if inside.parts[0] != layout.ANIMATIONS:
            archive.write(path, f"{COURSE}/{inside.as_posix()}")
    for path in sorted(engine.PACKAGE.rglob("*.py")):
        inside = path.relative_to(engine.PACKAGE)
        if _ENGINE_LEFT_OUT.isdisjoint(inside.parts):
            archive.write(path, f"engine/gradkit/{inside.as_posix()}")


def _requirements(course: Course) -> str:
    """The learners' packages are pinned, so that cases and marks are the same there as here."""
    needed = [line for line in metadata.requires("gradkit") or () if "extra ==" not in line]
    providers = metadata.packages_distributions()
    names = {name for each in course.settings.limits.packages for name in providers.get(each, ())}
    # A local label, as in torch's 2.13.0+cpu, names a build that the package index does not have.
    pins = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in sorted(names)]
    return "\n".join([*needed, *pins]) + "\n"
