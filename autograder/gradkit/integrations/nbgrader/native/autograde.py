"""Grades a class's submissions to one assignment, on all cores. No submission stops the rest."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gradkit.integrations.nbgrader.native.database import Database, Penalty
from gradkit.integrations.nbgrader.native.directory import Directory
from gradkit.integrations.nbgrader.native.grader import Grader
from gradkit.integrations.nbgrader.native.marking import Graded
from gradkit.integrations.nbgrader.native.master import Assignment, Cell, read_notebook
from gradkit.support.errors import GradkitError
from gradkit.support.parallel import available_cores, process_pool

_SECONDS_BETWEEN_SAVES = 1
_Drafted = tuple[Graded, Path]


class Task(NamedTuple):
    student: str
    notebooks: list[str]


def read_assignments(directory: Directory, database: Database) -> list[Assignment]:
    """The database decides the tests and points. The files add what lies between them."""

    def cells(step: str, assignment: Assignment, name: str) -> list[Cell]:
        notebook = read_notebook(directory.folder(step, assignment.name) / f"{name}.ipynb")
        return notebook.cells if notebook else []

    assignments = database.assignments()
    for assignment in assignments:
        for master in assignment.notebooks:
            master.released = cells(directory.release_directory, assignment, master.name)
            master.solved = cells(directory.source_directory, assignment, master.name)
    return assignments


def stock_penalty(directory: Directory) -> Penalty:
    return lambda student, score, seconds: score if directory.penalty_method == "zero" else None


def autograde(
    directory: Directory,
    database: Database,
    assignment: Assignment,
    tasks: Sequence[Task],
    penalty: Penalty,
    processes: int | None = None,
    on_graded: Callable[[], None] = lambda: None,
) -> list[Graded]:
    """A folder enters autograded/ only once its marks are saved, so a crash only costs time."""
    if tasks:
        _require_python(assignment)
    done: list[Graded] = []
    unsaved: list[_Drafted] = []
    saved_at = time.monotonic()

    def save() -> None:
        waiting, unsaved[:] = list(unsaved), []
        database.save(((assignment, graded) for graded, _ in waiting), penalty)
        for graded, draft in waiting:
            place = directory.folder(
                directory.autograded_directory, assignment.name, graded.student
            )
            if place.exists():
                shutil.rmtree(place)
            draft.rename(place)
            done.append(graded)

    try:
        for drafted in _drafts(directory, assignment, tasks, processes or available_cores()):
            unsaved.append(drafted)
            on_graded()
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                save()
                saved_at = time.monotonic()
    finally:
        save()
    return done


def _require_python(assignment: Assignment) -> None:
    for master in assignment.notebooks:
        if (language := master.kernelspec.get("language") or "python").lower() != "python":
            raise GradkitError(
                f"{assignment.name}/{master.name}.ipynb is written in {language}, and the sandbox "
                "runs only Python. Grade that assignment with stock nbgrader."
            )


def _drafts(
    directory: Directory, assignment: Assignment, tasks: Sequence[Task], processes: int
) -> Iterator[_Drafted]:
    """Each submission's marks, with a draft of its folder for autograded/."""
    left = list(tasks)
    if min(processes, len(tasks)) > 1:
        for master in assignment.notebooks:
            _ = master.tools, master.imports  # worked out once, for all the processes
        pool = process_pool(min(processes, len(tasks)), partial(_prepare, directory, assignment))
        left = []
        try:
            for task, future in [(each, pool.submit(_grade_here, each)) for each in tasks]:
                if isinstance(error := future.exception(), GradkitError):
                    raise error  # the sandbox's refusal
                if error:
                    left.append(task)  # it is tried again below, in this process
                else:
                    yield future.result()
        except BaseException:
            for process in pool._processes.values():  # do not wait for them
                process.kill()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
    with closing(Grader(directory, assignment)) as grader:
        for task in left:
            try:
                drafted = grader.grade(*task)
            except GradkitError:
                raise
            except Exception as error:
                drafted = grader.grade(*task, f"The grader failed on this submission: {error!r}")
            yield drafted


_grader: list[Grader] = []  # of this process


def _prepare(directory: Directory, assignment: Assignment) -> None:
    _grader[:] = [Grader(directory, assignment)]


def _grade_here(task: Task) -> _Drafted:
    return _grader[0].grade(*task)
