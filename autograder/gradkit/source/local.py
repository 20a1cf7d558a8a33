"""Reads a learner's files from a disk."""

import os
from collections.abc import Iterable
from pathlib import Path

from gradkit.records.submission import CODE_SUFFIXES, Submission
from gradkit.source.attachments import MAX_DATA_BYTES, is_ours
from gradkit.source.cells import code_of
from gradkit.source.definitions import as_identifier, imported_modules
from gradkit.support import layout
from gradkit.support.errors import GradkitError

MAX_FILES = 200
MAX_FILE_BYTES = 50 * 2**20  # a notebook keeps its pictures
_NOT_WORK = {"__pycache__", "__MACOSX", "site-packages", "venv", layout.KIT}


def packed_name(assignment: str) -> str:
    """What `gradkit submit` calls its zip, less the suffix."""
    return f"{assignment or 'course'}-submission"


def files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its code, and its other files."""
    code: list[Path] = []
    others: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n not in _NOT_WORK)
        for name in sorted(name for name in names if not name.startswith(".")):
            (code if _is_code(name) else others).append(Path(parent, name))
        if len(code) > MAX_FILES:
            raise GradkitError(f"{folder} holds over {MAX_FILES} code files. Name a smaller one.")
    return code, others


def _is_code(name: str) -> bool:
    return name.lower().endswith(CODE_SUFFIXES) and not name.startswith(".")


def read_work(path: Path) -> Submission:
    """A folder's files, or one file and those beside it that it imports or names."""
    if not path.exists():
        raise GradkitError(f"There is no file or folder {path}.")
    if path.is_dir():
        code, others = files_in(path)
        files = {file.relative_to(path).as_posix(): _read(file) for file in code}
        small = _data_files(path, others)
        return Submission(path.resolve().name, files, attachments=small)
    if not _is_code(path.name):
        raise GradkitError(f"{path} is neither a .py file nor a notebook.")
    beside = [each for each in path.parent.iterdir() if not each.name.startswith(".")]
    files, pending = {}, [path]
    while pending:
        file = pending.pop()
        if (name := file.relative_to(path.parent).as_posix()) not in files and file.is_file():
            files[name] = data = _read(file)
            modules = imported_modules(data) - {path.stem}
            for each in (each for each in beside if as_identifier(each.stem) in modules):
                pending += _code_at(each)
    text = "\n".join(cell for data in files.values() for cell in code_of(data))
    named = [each for each in beside if not _is_code(each.name) and _is_quoted(each.name, text)]
    others = [file for each in named for file in (files_in(each)[1] if each.is_dir() else [each])]
    return Submission(path.stem, files, attachments=_data_files(path.parent, others))


def _data_files(folder: Path, paths: list[Path]) -> dict[str, bytes]:
    """Without our own report, or `check --watch --report` would answer its own saves."""
    small = read_smallest(folder, paths, MAX_DATA_BYTES)
    return {name: data for name, data in small.items() if not is_ours(data)}


def _code_at(path: Path) -> list[Path]:
    """A module's file, or a package's files."""
    if path.is_dir():
        return [] if path.name in _NOT_WORK else files_in(path)[0]
    return [path] if _is_code(path.name) else []


def _is_quoted(name: str, code: str) -> bool:
    return any(mark + name in code for mark in ('"', "'", "./"))


def read_smallest(folder: Path, paths: Iterable[Path], room: int) -> dict[str, bytes]:
    """As many as fit into `room` bytes, by their paths inside `folder`."""
    readable = (path for path in paths if path.is_file() and os.access(path, os.R_OK))
    found = {}
    for size, path in sorted((path.stat().st_size, path) for path in readable)[:MAX_FILES]:
        if (room := room - size) >= 0:
            found[path.relative_to(folder).as_posix()] = path.read_bytes()
    return found


def _read(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise GradkitError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MB.")
    return path.read_bytes()
