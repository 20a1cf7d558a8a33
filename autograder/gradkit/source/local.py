"""Reads a learner's scripts and notebooks from a disk."""

import os
from pathlib import Path

from gradkit.records.submission import CODE_SUFFIXES, Submission, imported_modules
from gradkit.support import layout
from gradkit.support.errors import GradkitError

MAX_FILES = 200
MAX_FILE_BYTES = 50 * 2**20  # a notebook keeps its pictures
_NOT_WORK = {"__pycache__", "__MACOSX", "site-packages", "venv", layout.KIT}


def packed_name(assignment: str) -> str:
    """What `gradkit submit` calls its zip, less the suffix."""
    return f"{assignment or 'course'}-submission"


def _code_files(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n not in _NOT_WORK)
        found += [Path(parent, name) for name in sorted(names) if _is_code(name)]
        if len(found) > MAX_FILES:
            raise GradkitError(f"{folder} holds over {MAX_FILES} code files. Name a smaller one.")
    return found


def _is_code(name: str) -> bool:
    return name.lower().endswith(CODE_SUFFIXES) and not name.startswith(".")


def read_work(path: Path) -> Submission:
    """A folder's files, or one file and those beside it that it imports."""
    if not path.exists():
        raise GradkitError(f"There is no file or folder {path}.")
    if path.is_dir():
        files = {file.relative_to(path).as_posix(): _read(file) for file in _code_files(path)}
        return Submission(path.resolve().name, files)
    if not _is_code(path.name):
        raise GradkitError(f"{path} is neither a .py file nor a notebook.")
    files, pending = {}, [path]
    while pending:
        file = pending.pop()
        if file.name not in files and file.is_file():
            files[file.name] = data = _read(file)
            modules = imported_modules(data) - {path.stem}
            pending += [path.with_name(m + suffix) for m in modules for suffix in CODE_SUFFIXES]
    return Submission(path.stem, files)


def _read(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise GradkitError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MB.")
    return path.read_bytes()
