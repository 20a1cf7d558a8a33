"""Writes stored attempts out, so that staff can read, repair or join them."""

import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gradkit.copies import without_copy_mark
from gradkit.errors import GradkitError
from gradkit.gradebook import Gradebook, work


def write_for_repair(book: Gradebook, attempts: Sequence[int], folder: Path | None) -> str:
    """A later attempt's file replaces an earlier one's of its name. Returns what to tell staff."""
    submissions = [work.submission_of(book, each) for each in attempts]
    learner = submissions[0].learner
    if any(each.learner != learner for each in submissions):
        raise GradkitError("Those attempts are not all the same learner's.")
    files: dict[str, bytes] = {}
    for submission in submissions:
        newer = set(map(_module, submission.files))
        files = {name: data for name, data in files.items() if _module(name) not in newer}
        files |= submission.files
    if folder is None and (Path(learner).name != learner or learner == ".."):
        raise GradkitError("Name a folder for these files.")
    around = book.course.state / "repairs" / f"attempt-{'-'.join(map(str, attempts))}"
    advice = f"To grade them as a new attempt, they must lie in a folder named {learner}."
    if folder is None:
        folder = around / learner
        advice = f"To grade them as a new attempt: gradkit grade {shlex.quote(str(around))} "
        advice += "--assignment ID"
    if not all((folder / name).resolve().is_relative_to(folder.resolve()) for name in files):
        raise GradkitError("A file of this attempt has a path that leaves the folder.")
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return "\n".join([f"Wrote to {folder}:", *(f"  {name}" for name in files), advice])


def _module(name: str) -> str:
    return without_copy_mark(PurePosixPath(name).stem)
