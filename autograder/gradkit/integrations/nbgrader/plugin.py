"""Makes `nbgrader autograde`, and the formgrader's button for it, grade in the sandbox."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import AssignLatePenalties, Execute
from traitlets import Integer
from traitlets.config.loader import DeferredConfig, LazyConfigValue

from gradkit.integrations.nbgrader.native.autograde import Task, autograde, read_assignments
from gradkit.integrations.nbgrader.native.database import Database
from gradkit.integrations.nbgrader.native.directory import Directory, directory_with
from gradkit.integrations.nbgrader.native.marking import Graded
from gradkit.integrations.nbgrader.native.master import Assignment
from gradkit.support.errors import GradkitError
from gradkit.support.printable import printable

_DEFAULTS = Directory(root="")


class Sandboxed(NotebookExporter):
    """nbgrader makes its exporter just before it converts, and this one then takes over.

    Named in a setting, it fails safely: if gradkit cannot be imported, nbgrader stops. An `import`
    in nbgrader_config.py would only be logged, and the notebooks would run unconfined.
    """

    memory_mb = Integer(_DEFAULTS.memory_mb, help="A notebook's address space.").tag(config=True)
    scratch_mb = Integer(_DEFAULTS.scratch_mb, help="The size of its folder.").tag(config=True)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        converter: Any = self.parent
        self.converter, converter.convert_notebooks = converter, self._convert

    def _convert(self) -> None:
        try:
            self._grade()
        except GradkitError as error:
            self.converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def _grade(self) -> None:
        converter, chosen = self.converter, self.converter.coursedir
        if not Execute(parent=converter).enabled:
            raise GradkitError(
                "--no-execute is not supported, since it would trust learners' saved outputs."
            )
        directory = directory_with(Path(chosen.root), self._settings())
        database = Database(directory)
        every = read_assignments(directory, database)
        if not (assignments := [a for a in every if _matches(a.name, chosen.assignment_id)]):
            raise GradkitError(
                f"No assignment with ID '{chosen.assignment_id}' is in the database."
            )
        late = AssignLatePenalties(parent=converter)
        late.init_plugin()
        for assignment in assignments:
            tasks = self._tasks(directory, assignment)
            unlisted = {task.student for task in tasks} - database.names().keys()
            if unlisted and not directory.create_student:
                raise GradkitError(f"No student with ID '{min(unlisted)}' exists in the database.")
            for task in tasks:
                self._run_hook(converter.run_pre_convert_hook, directory, assignment, task.student)
            penalty = late.plugin_inst.late_submission_penalty
            for graded in autograde(directory, database, assignment, tasks, penalty):
                self._report(assignment, graded)
                self._run_hook(
                    converter.run_post_convert_hook, directory, assignment, graded.student
                )

    def _settings(self) -> dict[str, Any]:
        """As nbgrader has worked them out, from its files and its command line."""
        converter = self.converter
        given = {
            f"{section}.{name}": str(value) if isinstance(value, DeferredConfig) else value
            for section, values in self.config.items()
            if isinstance(values, dict)
            for name, value in values.items()
            if not isinstance(value, LazyConfigValue) or name.endswith("_preprocessors")
        }
        coursedir = converter.coursedir
        given |= {
            f"CourseDirectory.{n}": getattr(coursedir, n)
            for n in coursedir.trait_names(config=True)
        }
        names = ("exclude_overwriting", "create_student", "permissions")
        given |= {f"Autograde.{name}": getattr(converter, name) for name in names}
        return given | {"Execute.timeout": Execute(parent=converter).timeout}

    def _tasks(self, directory: Directory, assignment: Assignment) -> list[Task]:
        chosen, tasks = self.converter.coursedir, []
        names = [m.name for m in assignment.notebooks if _matches(m.name, chosen.notebook_id)]
        students = directory.students_of(assignment.name, chosen.student_id) if names else []
        directory.require_timestamps(assignment.name, students)
        for student in students:
            sent, graded = (
                directory.folder(step, assignment.name, student)
                for step in (directory.submitted_directory, directory.autograded_directory)
            )
            wanted = [graded / f"{name}.ipynb" for name in names if chosen.notebook_id != "*"]
            is_done = all(path.exists() for path in (graded, *wanted))
            new, old = directory.timestamp_in(sent), directory.timestamp_in(graded)
            if self.converter.force or not is_done or (new and old and new > old):
                tasks.append(Task(student, names))
            else:
                self.converter.log.info("Skipping existing assignment: %s", graded)
        return tasks

    def _run_hook(self, hook: Any, directory: Directory, assignment: Assignment, who: str) -> None:
        folder = directory.folder(directory.submitted_directory, assignment.name, who)
        self.converter.notebooks = sorted(map(str, folder.glob("*.ipynb")))
        hook()

    def _report(self, assignment: Assignment, graded: Graded) -> None:
        log, where = self.converter.log, f"{graded.student}/{assignment.name}"
        log.info("Autograded %s in the sandbox", where)
        waiting = (m.message for marks in graded.marks.values() for m in marks.values() if m.hold)
        for note in graded.notes:
            log.warning("%s: %s", where, printable(note))
        for reason in dict.fromkeys(waiting):
            log.warning("%s needs a manual grade: %s", where, printable(reason))


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)
