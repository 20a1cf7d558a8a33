"""Writes stored attempts out, so that staff can read, repair or join them."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from gradkit.course import Course
from gradkit.gradebook import Gradebook, work
from gradkit.records.submission import Submission
from gradkit.source.cells import read_sources
from gradkit.source.copies import original_stem
from gradkit.source.coverage import coverage_of
from gradkit.support.errors import GradkitError

Files = dict[str, bytes]


def write_for_repair(book: Gradebook, attempts: Sequence[int], folder: Path | None) -> str:
    """Returns what to tell staff."""
    submissions = [work.submission_of(book, each) for each in attempts]
    learner = submissions[0].learner
    if any(each.learner != learner for each in submissions):
        raise GradkitError("Those attempts are not all the same learner's.")
    files: Files = {}
    for submission in submissions:
        files = _joined(book.course, files, submission.files)
    whole = [n for n, each in zip(attempts, submissions, strict=True) if each.files == files]
    if len(attempts) > 1 and whole:
        return f"Attempt {whole[-1]} holds all of it. Choose it with `gradkit gradebook count`."
    if folder:
        advice = f"they must lie in a folder named {learner}."
    else:
        around = book.course.state / "repairs" / f"attempt-{'-'.join(map(str, attempts))}"
        folder = around / learner
        if folder.resolve().parent != around.resolve():
            raise GradkitError("Name a folder for these files.")
        advice = f"run gradkit grade {shlex.quote(str(around))} --assignment ID"
    _write(files, folder)
    listing = "".join(f"  {name}\n" for name in files)
    return f"Wrote to {folder}:\n{listing}To grade them as a new attempt, {advice}"


def _joined(course: Course, earlier: Files, later: Files) -> Files:
    """A later file replaces those of its name, unless it is only stubs and they are not."""

    def answering(files: Files) -> set[str]:
        alone = {name: Submission("", {name: data}) for name, data in files.items()}
        return {
            original_stem(n)
            for n, s in alone.items()
            if coverage_of(course, s, read_sources(s)).answered
        }

    kept = answering(earlier) - answering(later)
    newer = {name: data for name, data in later.items() if original_stem(name) not in kept}
    replaced = set(map(original_stem, newer))
    return {
        name: data for name, data in earlier.items() if original_stem(name) not in replaced
    } | newer


def _write(files: Files, folder: Path) -> None:
    if folder.exists():
        raise GradkitError(f"{folder} exists already. Use it, or name a new folder.")
    if not all((folder / name).resolve().is_relative_to(folder.resolve()) for name in files):
        raise GradkitError("A file of this attempt has a path that leaves the folder.")
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
