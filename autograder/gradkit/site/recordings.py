"""Runs explorers on the course's solutions, for the values that they play before an answer."""

import hashlib
import runpy
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from gradkit.content import solution_module
from gradkit.course import Course, open_course
from gradkit.figures import store
from gradkit.support import layout
from gradkit.support.files import write_whole
from gradkit.video.sources import Fingerprints, blaming

_FOLDER = "recording"  # among the explorers. It is not published.


@dataclass
class SolvedWork:
    """What an explorer is given in the browser, with the solutions in the learner's place."""

    course: Course
    folder: Path

    def function(self, name: str) -> Any:
        return getattr(solution_module(self.course, self.course.unit_of[name].id), name)

    def file(self, name: str) -> Path:
        return self.folder / name

    def describe(self, error: BaseException) -> str:
        return "".join(traceback.format_exception(error))


class _Job(NamedTuple):
    root: Path
    script: Path
    target: Path


def recordings(course: Course, wanted: set[str]) -> dict[str, bytes]:
    """The files that `record(work)` writes, for each wanted explorer that has one."""
    folder = course.root / layout.EXPLORERS
    scripts = {name: folder / _FOLDER / f"record_{name}.py" for name in sorted(wanted)}
    scripts = {name: script for name, script in scripts.items() if script.is_file()}
    if not scripts:
        return {}
    fingerprints = Fingerprints(course)
    solved = [fingerprints.of_script(path, ()) for path in layout.solution_files(course.root)]
    declared = {path.stem.removeprefix("record_") for path in folder.glob(f"{_FOLDER}/record_*.py")}
    jobs = []
    for name, script in scripts.items():
        others = {stem for each in declared - {name} for stem in (each, f"record_{each}")}
        code = [p.read_bytes() for p in sorted(folder.rglob("*.py")) if p.stem not in others]
        digest = hashlib.sha256(repr([name, solved, code]).encode()).hexdigest()[:32]
        jobs.append(_Job(course.root, script, store.cache_folder() / f"{digest}.recorded"))
    if missing := [job for job in jobs if not job.target.is_file()]:
        store.run_jobs("Recording explorers", _record, missing)
    made = (msgspec.msgpack.decode(job.target.read_bytes()) for job in jobs)
    return {name: data for files in made for name, data in files.items()}


def _record(job: _Job) -> None:
    sys.path[:0] = [str(each) for each in job.script.parents[:2]]
    sys.path.append(str(job.root / layout.ANIMATIONS))
    with tempfile.TemporaryDirectory() as scratch, blaming(job.script):
        runpy.run_path(str(job.script))["record"](SolvedWork(open_course(job.root), Path(scratch)))
        files = {path.name: path.read_bytes() for path in sorted(Path(scratch).iterdir())}
    write_whole(job.target, msgspec.msgpack.encode(files))
