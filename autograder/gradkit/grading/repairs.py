"""Writes a stored attempt out, so that staff can read or repair it."""

import shlex
from pathlib import Path

from gradkit.gradebook import Gradebook, work
from gradkit.support import layout
from gradkit.support.errors import GradkitError


def write_for_repair(book: Gradebook, attempt: int, folder: Path | None) -> str:
    """Just what was sent, as a repair is laid over the rest. Returns what to tell staff."""
    submission = work.handed_in(book, attempt)
    learner, files = submission.learner, submission.files | submission.attachments
    if folder:
        around = folder
    else:
        around = book.course.state / layout.REPAIRS / f"attempt-{attempt}"
        folder = around / learner
        if folder.resolve().parent != around.resolve():
            raise GradkitError("Name a folder for these files.")
    _write(files, folder)
    listing = "".join(f"  {name}\n" for name in files)
    # An LMS's number for a learner is no id in a folder's name, so the command says whose it is.
    command = shlex.join(["gradkit", "grade", str(around), "--learner", learner])
    advice = f"run {command} --time as-before --assignment ID"
    return f"These files are now in {folder}:\n{listing}To grade them as a new attempt, {advice}"


def _write(files: dict[str, bytes], folder: Path) -> None:
    if folder.exists():
        raise GradkitError(f"{folder} exists already. Use it, or name a new folder.")
    if not all((folder / name).resolve().is_relative_to(folder.resolve()) for name in files):
        raise GradkitError("A file of this attempt has a path that leaves the folder.")
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
