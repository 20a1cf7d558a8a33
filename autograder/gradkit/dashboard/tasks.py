"""The slow tasks. Each runs in a background process, and returns lines for staff."""

import secrets
import shutil
from pathlib import Path

from gradkit import exports, grading
from gradkit.course import Course
from gradkit.dashboard.comparisons import compare_class
from gradkit.exports.common import Destination
from gradkit.gradebook import Gradebook, results
from gradkit.gradebook.audit import Signature
from gradkit.grading import Options
from gradkit.grading.judging import judge_uploads_publicly, judge_works
from gradkit.report.staff.warnings import after_regrade, learners_notes, warnings_about
from gradkit.support.errors import GradkitError

_INCOMING = "incoming"
_UNSTATED = "_"  # no assignment's id starts so


def download_path(course: Course, assignment: str | None, filename: str) -> Path:
    """Where a download waits. The path says all that a restart needs to know."""
    folder = course.state / _INCOMING / secrets.token_hex(8)
    return folder / (assignment or _UNSTATED) / filename


def waiting_downloads(course: Course) -> list[Path]:
    found = (course.state / _INCOMING).glob("*/*/[!.]*")
    return sorted(found, key=lambda path: path.stat().st_mtime)


def grade_download(book: Gradebook, options: Options, path: Path) -> list[str]:
    assignment = None if path.parent.name == _UNSTATED else path.parent.name
    try:
        batch = grading.grade_path(book, path, options, assignment)
    except GradkitError as error:
        shutil.rmtree(path.parents[1])
        raise GradkitError(str(error).replace(str(path), path.name)) from None
    shutil.rmtree(path.parents[1])
    filed = ", ".join(batch.assignments)
    graded = f"Submissions graded: {len(batch.received)}{f', for {filed}' * bool(filed)}."
    graded += " Their marks wait for your answer." * any(q.about for q in batch.questions)
    return [graded, *warnings_about(book, batch), *learners_notes(book, batch)]


def grade_queued(book: Gradebook, options: Options) -> list[str]:
    judge_works(book, results.queued(book), options)
    return []


def check_uploads(book: Gradebook, options: Options) -> list[str]:
    judge_uploads_publicly(book, options)
    return []


def regrade(
    book: Gradebook, options: Options, exercises: list[str], learner_id: int | None, by: Signature
) -> list[str]:
    """As the exercises are named, those that an attempt was never judged on are judged too."""
    if book.course.nbgrader_root:
        from gradkit.integrations.nbgrader.native.both_gradebooks import regrade_notebooks

        judged, moves = regrade_notebooks(book, options, by, learner_id)
    else:
        judged, moves = grading.regrade(book, options, exercises, learner_id, by)
    first, *rest = after_regrade(book, judged, len(moves))
    return [f"{first} Each is listed under Regrades." if moves else first, *rest]


def export(
    book: Gradebook,
    options: Options,
    out: Path,
    form: str,
    assignment: str | None,
    to: Destination,
    who: str,
) -> list[str]:
    """Leaves one file in `out`'s folder: `out`, or a zip if more was written."""
    written = out.with_name("files") / exports.default_name(form, assignment)
    written.parent.mkdir(parents=True)
    if book.course.nbgrader_root:
        from gradkit.integrations.nbgrader.native.both_gradebooks import NbgraderCourse

        NbgraderCourse(book.course.nbgrader_root).copy_entries(book)
    _, *lines = exports.export(book, form, written, assignment, *to, who, grading.receive_roster)
    if [*written.parent.iterdir()] == [written] and written.is_file():
        written.replace(out)
    else:
        shutil.make_archive(str(out.with_suffix("")), "zip", written.parent)
    shutil.rmtree(written.parent)
    return ["It is ready.", *lines]


def compare(book: Gradebook, options: Options, assignment: str) -> list[str]:
    found = compare_class(book, assignment, options.on_progress)
    return [f"Pairs to look at: {len(found.pairs)}."]
