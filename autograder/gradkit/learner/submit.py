"""Packs an assignment's work, and sends it to the course's server."""

import http.client
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gradkit.course import Course
from gradkit.course.settings import Assignment
from gradkit.learner.checker import Checker
from gradkit.learner.work import edited, exercises_in, module_of, with_imports
from gradkit.learner.workspace import GIVEN
from gradkit.records import Note, SubmissionResult
from gradkit.records.manifest import SubmitManifest, Versions, digest_of
from gradkit.records.submission import Submission
from gradkit.source.attachments import is_manifest, is_ours
from gradkit.source.cells import code_of
from gradkit.source.local import files_in, packed_name, read_smallest
from gradkit.suite_store import SuiteStore
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing, write_whole
from gradkit.support.printable import excerpt, listed

_SENDER = "sender.json"
_OWN_ZIP = packed_name("").removeprefix("course")
_MAX_PACKED_BYTES = 19 * 2**20  # the course's server takes 20 MB
_TIMEOUT_SECONDS = 60
_MAX_REPLY_BYTES = 65_536


class Sender(Struct):
    learner: str = ""
    link: str = ""


class Receipt(Struct):
    receipt: str
    received_at: datetime


class _Refusal(Struct):
    error: str
    cost: str = ""  # of a late upload, which the server keeps until the learner has answered


class HasCost(GradkitError):
    """The work is stored, but counts only if the learner accepts the late penalty."""


def remembered_sender(course: Course) -> Sender:
    try:
        return msgspec.json.decode((course.state / _SENDER).read_bytes(), type=Sender)
    except FileNotFoundError:
        return Sender()
    except msgspec.DecodeError:
        raise GradkitError(f"{course.state / _SENDER} is damaged. Delete it.") from None


def remember_sender(course: Course, sender: Sender) -> None:
    write_whole(course.make_state() / _SENDER, msgspec.json.encode(sender))


def current_assignment(course: Course, work: Submission) -> Assignment:
    """The only assignment that has work in it. A guess could hand in the wrong one."""
    assignments = course.settings.assignments
    if not assignments:
        return Assignment("", "the course", tuple(unit.id for unit in course.settings.units))
    modules = set(map(module_of, edited(course, work.files)))
    begun = [each for each in assignments if modules.intersection(each.units)] or assignments
    if len(begun) > 1:
        choices = "".join(f"\n  gradkit submit {each.id}    ({each.title})" for each in begun)
        raise GradkitError(f"Say which assignment to hand in:{choices}")
    return begun[0]


def needed_work(suites: SuiteStore, work: Submission, assignment: Assignment) -> Submission:
    """The assignment's units, the earlier ones that they use, and any other file with answers."""
    course = suites.course
    exercises = _exercises(course, assignment)
    functions = {*exercises, *(name for each in exercises for name in suites[each].may_call)}
    modules = {course.unit_of[name].id for name in functions} | set(assignment.units)
    for name in edited(course, work.files):
        if functions.intersection(exercises_in(suites, work.files[name])):
            modules.add(module_of(name))
    return replace(work, files=with_imports(course, work.files, modules))


def with_attachments(course: Course, work: Submission, folder: Path) -> Submission:
    """With the documents, images and data in a kit's exercises/, and a note of any left out.

    Another folder may hold anything, so from there go only the files that the code names.
    """
    code = "\n".join(cell for data in work.files.values() for cell in code_of(data))
    others = {
        path.relative_to(folder).as_posix(): path
        for path in files_in(folder)[1]
        if (course.is_kit or path.name in code) and not path.stem.endswith(_OWN_ZIP)
    }
    others = {n: path for n, path in others.items() if not _is_given_figure(course, n, path, code)}
    room = _MAX_PACKED_BYTES - sum(map(len, work.files.values()))
    read = read_smallest(folder, (path for path in others.values() if path.suffix != ".zip"), room)
    left_out = [name for name in others if name not in read]
    text = (
        "These files were left out, because they are zips or would take the whole past "
        f"{_MAX_PACKED_BYTES // 2**20} MB: {listed(left_out)}."
    )
    kept = {name: data for name, data in read.items() if not (is_ours(data) or is_manifest(name))}
    return replace(work, attachments=kept, notes=(Note(text),) if left_out else ())


def _is_given_figure(course: Course, name: str, path: Path, code: str) -> bool:
    """Handed in, a lesson's picture would look like an answer that staff must read."""
    given = course.root / GIVEN / name
    is_figure = path.suffix.lower() in layout.IMAGES and path.name not in code
    return is_figure and given.is_file() and given.read_bytes() == path.read_bytes()


def _exercises(course: Course, assignment: Assignment) -> list[str]:
    return [item.id for unit in course.units_in(assignment) for item in unit.exercises]


def checked(checker: Checker, work: Submission, assignment: Assignment) -> SubmissionResult:
    """Slow trials are not run, since the deadline may be a minute away."""
    return checker.check(work, _exercises(checker.course, assignment), trials="skip")


def warnings(result: SubmissionResult) -> Iterator[str]:
    def having(*statuses: str) -> list[str]:
        return [each.id for each in result.exercises if each.status in statuses]

    lists = {
        "You have not written these exercises": having("not_attempted"),
        "These exercises do not pass yet": having("failed", "error", "timeout"),
        "These exercises could not be checked here": having("could_not_grade"),
        "You have not answered these questions": [e.id for e in result.written if not e.text],
    }
    yield from (f"{label}: {', '.join(names)}." for label, names in lists.items() if names)
    yield from (note.text for note in result.notes)


def pack(
    work: Submission, assignment: Assignment, learner: str, path: Path, result: SubmissionResult
) -> None:
    manifest = SubmitManifest(
        assignment=assignment.id,
        learner=learner,
        versions=Versions.here(),
        checked={each.id: each.status for each in result.exercises},
        files=[digest_of(data) for data in work.files.values()],
    )
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in (work.files | work.attachments).items():
            packed.writestr(name, data)
        packed.writestr(layout.SUBMISSION_MANIFEST, msgspec.json.encode(manifest))


def clean_link(link: str) -> str:
    """A personal link as it was pasted, perhaps with a space, brackets or a final slash."""
    try:
        parts = urllib.parse.urlsplit(link.strip().strip("<>"))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise GradkitError(f"{link!r} is not a personal link, which starts with https:// or http://.")


def send(path: Path, link: str, assignment: Assignment, late: str = "") -> Receipt:
    """`late` is the learner's answer to `HasCost`: yes or no."""
    query = {"assignment": assignment.id} | ({"late": late} if late else {})
    address = f"{link}/submit?{urllib.parse.urlencode(query)}"
    request = urllib.request.Request(
        address, path.read_bytes(), {"Content-Type": "application/zip"}
    )
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
            return msgspec.json.decode(reply.read(_MAX_REPLY_BYTES), type=Receipt)
    except urllib.error.HTTPError as error:
        refusal = _refusal(error)
        if refusal.cost:
            raise HasCost(excerpt(refusal.cost)) from None
        reason = refusal.error
    except msgspec.DecodeError:
        reason = "The server's reply was not a receipt. Is the link right?"
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = f"No answer came from the server ({getattr(error, 'reason', error)})."
    raise GradkitError(f"Your work was NOT handed in. {excerpt(reason)} It is packed in {path}.")


def _refusal(error: urllib.error.HTTPError) -> _Refusal:
    try:
        with error:
            return msgspec.json.decode(error.read(_MAX_REPLY_BYTES), type=_Refusal)
    except (msgspec.DecodeError, OSError):
        return _Refusal(f"The server answered {error.code} {error.reason}.")
