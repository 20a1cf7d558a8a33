"""Runs a notebook's cells from top to bottom, in a folder like the one nbgrader gives it."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gradkit.execution.notebook_client import NotebookProcess
from gradkit.execution.processes import ProcessRunner
from gradkit.execution.runner import WorkerLost
from gradkit.integrations.nbgrader.native.directory import Directory
from gradkit.integrations.nbgrader.native.master import Cell, MasterNotebook, is_code, name_of
from gradkit.integrations.nbgrader.native.repair import SKIPPED
from gradkit.records.messages import Obstacle
from gradkit.records.outputs import Error, Output, Stream, Value

TIMED_OUT = "CellTimeoutError"  # nbgrader's name for it
_MAX_RESTARTS = 2
_STOPS = {
    "cpu": "It ran out of time, and could not be interrupted.",
    "idle": "It ran out of time, and could not be interrupted.",
    "scratch": "It wrote more to files than the sandbox allows.",
    "memory": "It used more memory than the sandbox allows.",
}

Files = Mapping[str, Path | bytes]  # by relative path


@dataclass
class Ran:
    outputs: list[Output]
    count: int | None = None
    obstacle: Obstacle | None = None
    origins: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    is_lost: bool = False  # it ended the worker, or its turn never came


@dataclass
class Run:
    cells: dict[int, Ran]  # by position
    written: dict[str, bytes]  # the files that it made or changed


@dataclass
class NotebookRunner:
    directory: Directory
    runner: ProcessRunner
    assignment: str

    def run(
        self, master: MasterNotebook, cells: list[Cell], files: Files, skipped: Collection[int] = ()
    ) -> Run:
        """If a cell ends the worker, a new one starts from the top and leaves that cell out."""
        wanted = [at for at, each in enumerate(cells) if _runs(master, each) and at not in skipped]
        lost: dict[int, Ran] = {}
        environment = {"NBGRADER_EXECUTION": "autograde"}
        worker = NotebookProcess(self.runner, self.assignment, environment)
        while True:
            done: dict[int, Ran] = {}
            try:
                worker.start()
                placed = _place(files, worker.folder)
                for at in (each for each in wanted if each not in lost):
                    done[at] = self._run_cell(worker, master, cells[at], len(done) + 1)
                return Run(done | lost, self._written(worker.folder, placed))
            except WorkerLost as stop:
                left = [at for at in wanted if at not in done and at not in lost]
                why = _STOPS.get(stop.stopped.cause, "It ended Python.")
                lost |= {at: _lost(why) for at in left[:1]}
                if len(lost) > _MAX_RESTARTS or not left:
                    unrun = {at: _lost("It was not run.") for at in left}
                    return Run(unrun | done | lost, {})
            finally:
                worker.close()

    def _run_cell(
        self, worker: NotebookProcess, master: MasterNotebook, cell: Cell, count: int
    ) -> Ran:
        watched, limit = master.tools.get(name_of(cell)), self.directory.cell_seconds
        code = cell["source"]
        reply, seconds, was_interrupted = worker.run_cell(code, watched, limit, code in master.code)
        outputs = self._as_nbgrader_keeps(reply.outputs)
        for each in outputs:
            if isinstance(each, Value):
                each.execution_count = count
        if was_interrupted:
            text = f"The cell was stopped after {limit:g} seconds."
            outputs.append(Error(TIMED_OUT, text, [f"{TIMED_OUT}: {text}"]))
        return Ran(outputs, count, reply.obstacle, reply.origins, seconds)

    def _as_nbgrader_keeps(self, outputs: list[Output]) -> list[Output]:
        """Its IgnorePattern and LimitOutput come before the mark, and so can change it."""
        pattern = self.directory.ignored_pattern if self.directory.ignores_pattern else ""
        kept, room = [], self.directory.max_lines
        for each in outputs:
            if isinstance(each, Stream):
                is_ignored = pattern and each.name == "stderr" and re.search(pattern, each.text)
                if is_ignored or room == 0:
                    continue
                if room > 0:
                    lines = each.text.split("\n")
                    if len(lines) > room:
                        lines = [*lines[: room - 1], "... Output truncated ..."]
                    each.text, room = "\n".join(lines), room - len(lines)
            kept.append(each)
        return kept

    def _written(self, folder: Path, placed: dict[str, tuple[int, int]]) -> dict[str, bytes]:
        """The worker may still be running, so nothing about a file is taken on trust."""
        written, room = {}, self.runner.launcher.policy.scratch_bytes
        try:
            for name, path in self.directory.files_in(folder).items():
                if placed.get(name) != _stamp(path):
                    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                    with os.fdopen(os.open(path, flags), "rb") as file:
                        about = os.fstat(file.fileno())
                        if stat.S_ISREG(about.st_mode) and about.st_size <= room:
                            written[name] = file.read(about.st_size)
                            room -= about.st_size
        except OSError:
            pass  # what was read so far is kept
        return written


def _runs(master: MasterNotebook, cell: Cell) -> bool:
    """nbgrader gives full marks to a test that the learner has tagged to be skipped."""
    tags = cell["metadata"].get("tags")
    is_skipped = isinstance(tags, list) and SKIPPED in tags
    is_test = name_of(cell) in master.tools
    return is_code(cell) and bool(cell["source"].strip()) and (is_test or not is_skipped)


def _lost(why: str) -> Ran:
    return Ran([Error("CellStopped", why, [f"CellStopped: {why}"])], is_lost=True)


def write_files(files: Files, folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, content in files.items():
        path = folder / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            shutil.copyfile(content, path)


def _place(files: Files, folder: Path) -> dict[str, tuple[int, int]]:
    write_files(files, folder)
    return {name: _stamp(folder / name) for name in files}


def _stamp(path: Path) -> tuple[int, int]:
    about = path.lstat()
    return about.st_mtime_ns, about.st_size
