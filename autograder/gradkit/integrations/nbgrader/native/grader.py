"""Grades one submission at a time: from its folder in submitted/ to its folder in autograded/."""

import os
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradkit.course import Course
from gradkit.course.nbgrader_layout import EXCHANGE_FILES, PRIVATE, TESTS_MODULE
from gradkit.course.settings import Limits, Settings
from gradkit.execution.processes import ProcessRunner
from gradkit.integrations.nbgrader.native import marking
from gradkit.integrations.nbgrader.native.directory import Directory
from gradkit.integrations.nbgrader.native.finding import Found, find_notebooks
from gradkit.integrations.nbgrader.native.marking import CellMark, Graded, Reference
from gradkit.integrations.nbgrader.native.master import (
    Assignment,
    MasterNotebook,
    libraries_of,
    name_of,
    read_notebook,
)
from gradkit.integrations.nbgrader.native.notebook_file import STAND_IN, notebook_file
from gradkit.integrations.nbgrader.native.repair import Repaired, repair
from gradkit.integrations.nbgrader.native.running import (
    Files,
    NotebookRunner,
    Ran,
    Run,
    write_files,
)
from gradkit.records import Hold
from gradkit.support import layout

if TYPE_CHECKING:
    from gradkit.integrations.nbgrader.native.exported import ExportedTests

_SILENT_TESTS_MODULE = b"def is_live():\n    return False\n"
_Judged = dict[str, tuple[CellMark, Ran]]  # by cell


class Grader:
    """For one assignment. Close it."""

    def __init__(self, directory: Directory, assignment: Assignment) -> None:
        self.directory, self.assignment = directory, assignment
        self.source = directory.folder(directory.source_directory, assignment.name)
        self.given = directory.own_files_in(self.source)
        self.is_export = {f"{TESTS_MODULE}.py", layout.KIT_SETTINGS} <= self.given.keys()
        self._references: dict[str, Reference] = {}
        self._opened: list[Any] = []

    def grade(self, student: str, names: list[str], fault: str = "") -> tuple[Graded, Path]:
        """Also gives a draft of the autograded folder. With `fault`, nothing runs and all waits."""
        folder = self._folder(self.directory.submitted_directory, student)
        sent = self.directory.files_in(folder)
        masters = [master for master in self.assignment.notebooks if master.name in names]
        found = find_notebooks(self.assignment, sent, {*self.given, *EXCHANGE_FILES})
        graded = Graded(student, self.directory.timestamp_in(folder), {}, {}, [])
        found = {each.name: self._or_earlier(found[each.name], each, graded) for each in masters}
        files = self._with_given(
            {n: p for n, p in sent.items() if not fault or n in EXCHANGE_FILES}
        )
        judged = self._judged(student, masters, found) if self.is_export and not fault else {}
        notebooks: dict[str, bytes] = {}
        for master in masters:
            own = found[master.name]
            if fault:
                own = own._replace(doubt=(Hold("grader_fault", own.file), fault))
            if not (own.notebook or own.doubt or judged.get(master.name)):
                missing = CellMark(0, "not_attempted", f"There is no {master.name}.ipynb.")
                graded.marks[master.name] = dict.fromkeys(master.cells, missing)
                continue
            repaired = repair(master, own.notebook.cells if own.notebook else [])
            marks, run = self._marked(master, own, repaired, files, judged.get(master.name), fault)
            graded.marks[master.name], graded.files[master.name] = marks, own.file
            files |= {name: data for name, data in run.written.items() if _may_keep(name, files)}
            notebooks[f"{master.name}.ipynb"] = notebook_file(master, own, repaired, run, marks)
        return graded, self._draft(student, names, files, notebooks)

    def close(self) -> None:
        while self._opened:
            self._opened.pop().close()

    def _folder(self, step: str, student: str) -> Path:
        return self.directory.folder(step, self.assignment.name, student)

    def _with_given(self, sent: Files) -> dict[str, Path | bytes]:
        """The instructor's files replace the learner's, but no source notebook comes along."""
        kept = self.directory.exclude_overwriting.get(self.assignment.name, ())
        given = {n: p for n, p in self.given.items() if n not in kept and not n.endswith(".ipynb")}
        return {name: path for name, path in sent.items() if _fits(name, given)} | given

    def _or_earlier(self, found: Found, master: MasterNotebook, graded: Graded) -> Found:
        """A notebook that was not sent again stays."""
        file = f"{master.name}.ipynb"
        if found.notebook and found.file != file:
            graded.notes.append(f"{found.file} was graded as {file}.")
        if found.notebook or found.doubt:
            return found
        path = self._folder(self.directory.autograded_directory, graded.student) / file
        earlier = read_notebook(path)
        if not earlier or STAND_IN in earlier.metadata:
            return found
        graded.notes.append(f"{file} was not sent again, so the earlier one was graded.")
        return Found(earlier, file, earlier=path)

    def _marked(
        self,
        master: MasterNotebook,
        found: Found,
        repaired: Repaired,
        files: Files,
        judged: _Judged | None,
        fault: str,
    ) -> tuple[dict[str, CellMark], Run]:
        judged, run = judged or {}, Run({}, {})
        marks = marking.mark_answers(master, repaired, found.file or f"{master.name}.ipynb")
        own_tests = master.tools.keys() - judged.keys()
        if found.notebook and not fault and (own_tests or not self.is_export):
            run = self._run(master, repaired, files, judged)
            if own_tests:
                reference = self._reference(master, judged)
                marks |= marking.mark_tests(master, repaired, run, reference, found.file)
        else:
            marks |= dict.fromkeys(own_tests, CellMark(0, "not_attempted"))
        if found.doubt:
            for name, mark in marks.items():
                is_lost = mark.score is not None and mark.status != "passed"
                if is_lost and master.cells[name].points is not None:
                    answer = f"[{found.doubt[1]}]"
                    marks[name] = marking.held(found.doubt)._replace(answer=answer)
        for at, cell in enumerate(repaired.cells):
            if name_of(cell) in judged:
                marks[name_of(cell)], run.cells[at] = judged[name_of(cell)]
        return marks, run

    def _run(
        self, master: MasterNotebook, repaired: Repaired, files: Files, judged: _Judged
    ) -> Run:
        if self.is_export:
            files = {**files, f"{TESTS_MODULE}.py": _SILENT_TESTS_MODULE}
        skipped = {at for at, cell in enumerate(repaired.cells) if name_of(cell) in judged}
        return self._runner.run(master, repaired.cells, files, skipped)

    def _reference(self, master: MasterNotebook, judged: _Judged) -> Reference:
        """Its worker ends before the next begins, so no learner's process ever holds a solution."""
        if master.name not in self._references:
            repaired = repair(master, master.solved or master.released)
            run = self._run(master, repaired, self.given, judged)
            limit = self.directory.cell_seconds
            self._references[master.name] = Reference.of(master, repaired, run, limit)
        return self._references[master.name]

    def _judged(
        self, student: str, masters: list[MasterNotebook], found: dict[str, Found]
    ) -> dict[str, _Judged]:
        from gradkit.integrations.nbgrader.native.exported import exercises_in

        earlier = {each.file: each.earlier.read_bytes() for each in found.values() if each.earlier}
        results = self._exported.marks(student, masters, earlier)
        return {m.name: {c: results[e] for c, e in exercises_in(m).items()} for m in masters}

    @property
    def _protected(self) -> list[Path]:
        steps = (self.directory.submitted_directory, self.directory.autograded_directory, PRIVATE)
        database = Path(self.directory.database_url.removeprefix("sqlite:///"))
        return [self.source, database, *(Path(self.directory.root, step) for step in steps)]

    @cached_property
    def _exported(self) -> "ExportedTests":
        from gradkit.integrations.nbgrader.native.exported import ExportedTests

        self._opened.append(ExportedTests(self.directory, self.assignment.name, self._protected))
        return self._opened[-1]

    @cached_property
    def _runner(self) -> NotebookRunner:
        imports = tuple(libraries_of(self.assignment.notebooks, self.given))
        limits = Limits(
            memory_mb=self.directory.memory_mb,
            scratch_mb=self.directory.scratch_mb,
            packages=tuple({name.partition(".")[0] for name in imports}),
        )
        course = Course(Path(self.directory.root), Settings("", (), limits=limits))
        runner = ProcessRunner(course, True, self._protected, imports)
        self._opened.append(runner)
        return NotebookRunner(self.directory, runner, Path(self.assignment.name).name)

    def _draft(
        self, student: str, names: list[str], files: Files, notebooks: dict[str, bytes]
    ) -> Path:
        """The notebooks that were not asked for stay as they are."""
        place = self._folder(self.directory.autograded_directory, student)
        others = (f"{m.name}.ipynb" for m in self.assignment.notebooks if m.name not in names)
        kept = {name: place / name for name in others if (place / name).is_file()}
        plain = {name: each for name, each in files.items() if not name.endswith(".ipynb")}
        draft = place.with_name(f".{place.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        write_files(whole := {**plain, **kept, **notebooks}, draft)
        for name in whole:
            (draft / name).chmod(self.directory.file_mode)
        if self.directory.groupshared:
            for folder in (draft.parent, *(Path(each) for each, _, _ in os.walk(draft))):
                if folder.stat().st_uid == os.getuid():
                    folder.chmod(0o2775)
        return draft


def _fits(name: str, others: Files) -> bool:
    """Whether it can lie beside them: a name cannot be both a file's and a folder's."""
    parents = (parent.as_posix() for parent in Path(name).parents)
    return others.keys().isdisjoint(parents) and not any(n.startswith(f"{name}/") for n in others)


def _may_keep(name: str, files: Files) -> bool:
    """A notebook must not change the time at which it was handed in."""
    return name not in EXCHANGE_FILES and _fits(name, files)
