"""An nbgrader course directory, and the settings of nbgrader_config.py that grading depends on."""

import ast
import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from gradkit.course.nbgrader_layout import CONFIG, DATABASE, SANDBOX_LINE, TIMESTAMP
from gradkit.support.errors import GradkitError
from gradkit.support.moments import parse_timestamp
from gradkit.support.printable import listed, printable

# Each field below, and where nbgrader keeps it. The first section that has it wins.
_PLACES = {
    **{
        name: [f"CourseDirectory.{name}"]
        for name in (
            *("source_directory", "release_directory", "submitted_directory", "db_url", "ignore"),
            *("autograded_directory", "directory_structure", "student_id_exclude", "groupshared"),
        )
    },
    "timeout": ["Execute.timeout", "ExecutePreprocessor.timeout", "NotebookClient.timeout"],
    "exclude_overwriting": ["Autograde.exclude_overwriting"],
    "create_student": ["Autograde.create_student"],
    "permissions": ["Autograde.permissions", "BaseConverter.permissions"],
    "ignores_pattern": ["IgnorePattern.enabled"],
    "ignored_pattern": ["IgnorePattern.pattern"],
    "max_lines": ["LimitOutput.max_lines"],
    "penalty_method": ["LateSubmissionPlugin.penalty_method"],
    "timezone": ["Exchange.timezone"],
    "memory_mb": ["Sandboxed.memory_mb"],
    "scratch_mb": ["Sandboxed.scratch_mb"],
}
_OWN_STEPS = ("Autograde.sanitize_preprocessors", "Autograde.autograde_preprocessors")
_OWN_PENALTY = "AssignLatePenalties.plugin_class"
_NO_TIMEOUT_SECONDS = 3600


class Directory(Struct, frozen=True, kw_only=True):
    """The defaults are nbgrader's."""

    root: str
    source_directory: str = "source"
    release_directory: str = "release"
    submitted_directory: str = "submitted"
    autograded_directory: str = "autograded"
    directory_structure: str = "{nbgrader_step}/{student_id}/{assignment_id}"
    db_url: str = ""
    ignore: tuple[str, ...] = (".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback")
    student_id_exclude: str = ""
    groupshared: bool = False
    timeout: float | None = 30
    exclude_overwriting: dict[str, list[str]] = {}
    create_student: bool = True
    permissions: int | None = None
    ignores_pattern: bool = False
    ignored_pattern: str = ""
    max_lines: int = 1000
    penalty_method: Literal["none", "zero"] = "none"
    timezone: str = ""  # in which timestamps are written
    memory_mb: int = 8192  # of address space
    scratch_mb: int = 1024

    @property
    def cell_seconds(self) -> float:
        return self.timeout if self.timeout and self.timeout > 0 else _NO_TIMEOUT_SECONDS

    @property
    def database_url(self) -> str:
        """nbgrader runs in the course's root, so a relative path starts there."""
        scheme, _, file = (self.db_url or f"sqlite:///{DATABASE}").partition(":///")
        return f"sqlite:///{Path(self.root, file)}" if scheme == "sqlite" else self.db_url

    @property
    def file_mode(self) -> int:
        return int(str(self.permissions or (664 if self.groupshared else 444)), 8)

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        names = {"nbgrader_step": step, "student_id": student, "assignment_id": assignment}
        return Path(self.root, self.directory_structure.format(**names))

    def students_of(self, assignment: str, pattern: str = "*") -> list[str]:
        template = str(self.folder(self.submitted_directory, assignment, "\0"))
        before, _, after = template.partition("\0")
        found = glob.glob(glob.escape(before) + pattern + glob.escape(after) + os.sep)  # noqa: PTH207
        names = {each[len(before) : -len(after + os.sep)] for each in found}
        return sorted(names - set(self.student_id_exclude.split(",")))

    def timestamp_in(self, folder: Path) -> datetime | None:
        """When the work in it was handed in. None if it does not say, or cannot be understood."""
        path = folder / TIMESTAMP
        if path.is_symlink() or not (path.is_file() and os.access(path, os.R_OK)):
            return None
        return parse_timestamp(path.read_text("utf-8-sig", errors="replace"), self.timezone)

    def require_timestamps(self, assignment: str, students: Iterable[str]) -> None:
        """One that cannot be understood would let late work count as on time."""
        unclear = [
            printable(os.path.relpath(folder / TIMESTAMP, self.root))
            for folder in (self.folder(self.submitted_directory, assignment, s) for s in students)
            if os.path.lexists(folder / TIMESTAMP) and not self.timestamp_in(folder)
        ]
        if unclear:
            raise GradkitError(
                f"{assignment} was not graded, because it is not clear when some of its work was "
                f"handed in. See {listed(unclear)}.\nEach must hold a time such as 2031-03-04 "
                "17:00:00 UTC. If they end in an abbreviation such as PDT, name that time zone in "
                f'{CONFIG}, as in c.Exchange.timezone = "America/Los_Angeles".'
            )

    def files_in(self, folder: Path) -> dict[str, Path]:
        """By relative path. A link is never followed, as it could lead to the solutions."""
        return {path.relative_to(folder).as_posix(): path for path in self._walk(folder, False)}

    def own_files_in(self, folder: Path) -> dict[str, Path]:
        """The instructor's links to data are followed."""
        return {path.relative_to(folder).as_posix(): path for path in self._walk(folder, True)}

    def _walk(self, folder: Path, follows: bool) -> Iterator[Path]:
        pending = [folder] if folder.is_dir() and (follows or not folder.is_symlink()) else []
        while pending:
            for entry in sorted(os.scandir(pending.pop()), key=lambda each: each.name):
                if any(fnmatch(entry.name, pattern) for pattern in self.ignore):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(Path(entry.path))
                elif entry.is_file(follow_symlinks=follows):
                    yield Path(entry.path)


def directory_with(root: Path, given: Mapping[str, Any]) -> Directory:
    """`given` holds settings by names such as "Execute.timeout"."""
    for name in given.keys() & set(_OWN_STEPS):
        raise GradkitError(f"The sandbox cannot run the steps that c.{name} lists in {CONFIG}.")
    fields = {
        field: given[name]
        for field, names in _PLACES.items()
        for name in reversed(names)
        if name in given
    }
    try:
        return msgspec.convert({**fields, "root": str(root.resolve())}, Directory, strict=False)
    except msgspec.ValidationError as error:
        raise GradkitError(f"{root / CONFIG}: {str(error).replace('`$.', '`')}") from None


def open_directory(root: Path) -> Directory:
    """The settings are read, and not run: the folder may have come from anybody."""
    path, given = root / CONFIG, {}
    try:
        module = ast.parse(path.read_bytes() if path.is_file() else b"")
    except (SyntaxError, ValueError) as error:
        raise GradkitError(f"{path} cannot be read: {error}") from None
    wanted = {*_OWN_STEPS, _OWN_PENALTY, *(name for each in _PLACES.values() for name in each)}
    for statement in module.body:
        attributes = (node for node in ast.walk(statement) if isinstance(node, ast.Attribute))
        for name in {".".join(ast.unparse(node).split(".")[-2:]) for node in attributes} & wanted:
            given[name] = _literal(statement, name, path)
    return directory_with(root, given)


def _literal(statement: ast.stmt, name: str, path: Path) -> Any:
    match statement:
        case ast.Assign([ast.Attribute() as target], value) if name != _OWN_PENALTY:
            if ast.unparse(target).endswith(name):
                try:
                    return ast.literal_eval(value)
                except ValueError:
                    pass
    raise GradkitError(
        f"Line {statement.lineno} of {path} sets {name} with code, which only nbgrader runs. "
        f"Add this line to that file, and grade with `nbgrader autograde`:\n{SANDBOX_LINE}"
    )
