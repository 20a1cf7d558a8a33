"""Reads a learner's upload, and refuses one that cannot be meant for this assignment."""

from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace
from werkzeug.exceptions import TooManyRequests

from gradkit.dashboard.display import moment
from gradkit.dashboard.site import MAX_UPLOAD_BYTES, UPLOADS_PER_HOUR, site
from gradkit.gradebook.layers import laid
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.work import submission_of, works_of
from gradkit.grading.sorting import named_by
from gradkit.intake import read_upload
from gradkit.intake.limits import MEGABYTE
from gradkit.records.manifest import SubmitManifest
from gradkit.records.submission import Submission
from gradkit.source.attachments import documents, is_manifest
from gradkit.source.cells import read_sources
from gradkit.source.copies import original_stem
from gradkit.source.coverage import coverage_of
from gradkit.source.definitions import imported_modules
from gradkit.source.local import MAX_FILES
from gradkit.support.errors import GradkitError

_HOUR = timedelta(hours=1)


def require_within_rate(learner_id: int) -> None:
    now = datetime.now(UTC)
    uploads = [w.received_at for w in works_of(site.book, learner_id) if w.source == "upload"]
    if len(uploads) >= UPLOADS_PER_HOUR and (free_at := uploads[-UPLOADS_PER_HOUR] + _HOUR) > now:
        raise TooManyRequests(
            f"You have handed in {UPLOADS_PER_HOUR} times within an hour. Those attempts are safe."
            f" Try again at {moment(free_at, '%H:%M:%S %Z')}.",
            retry_after=int((free_at - now).total_seconds()) + 1,
        )


def read_files(mark: Mark, files: list[tuple[str, bytes]]) -> Submission:
    """A loose file is laid over the zips that come with it."""
    if not files:
        raise GradkitError("Choose your .py files, notebooks or a zip first.")
    groups: dict[bool, Submission] = {}
    for name, data in files:
        part, is_loose = (
            read_upload(mark.learner.key, name, data),
            not name.lower().endswith(".zip"),
        )
        groups[is_loose] = _beside(groups[is_loose], part) if is_loose in groups else part
        code = [data for each in groups.values() for data in each.files.values()]
        if len(code) > MAX_FILES or sum(map(len, code)) > MAX_UPLOAD_BYTES:
            raise GradkitError(
                f"That unpacks to more than {MAX_FILES} code files or "
                f"{MAX_UPLOAD_BYTES // MEGABYTE} MB. Clear your notebooks' outputs."
            )
        _require_this_assignment(mark, part)
    submission = laid(site.course, [groups[each] for each in sorted(groups)])
    _require_a_part(mark, submission)
    return submission


def _beside(first: Submission, second: Submission) -> Submission:
    def joined(ours: dict[str, bytes], theirs: dict[str, bytes]) -> dict[str, bytes]:
        differing = (path for path, data in theirs.items() if ours.get(path, data) != data)
        if twice := next((path for path in differing if not is_manifest(path)), None):
            raise GradkitError(f"There are two different files called {twice}. Choose one.")
        return ours | theirs

    return replace(
        first,
        files=joined(first.files, second.files),
        attachments=joined(first.attachments, second.attachments),
        unreadable=first.unreadable + second.unreadable,
        notes=first.notes + second.notes,
    )


def _require_this_assignment(mark: Mark, part: Submission) -> None:
    for data in (data for name, data in part.attachments.items() if is_manifest(name)):
        try:
            packed_for = msgspec.json.decode(data, type=SubmitManifest).assignment
        except (ValueError, RecursionError):
            continue  # it then claims nothing
        named = named_by(site.course, replace(part, assignment=packed_for))
        if named not in ("", mark.assignment):
            raise GradkitError(
                f"That zip was packed for {named}, and this is {mark.assignment}. "
                f"Hand it in on {named}'s page, or run `gradkit submit {mark.assignment}`."
            )


def _require_a_part(mark: Mark, submission: Submission) -> None:
    """It must answer the assignment, or be something that the earlier hand-ins use."""
    assignment, reading = mark.scheme.assignment, read_sources(submission)
    earlier = [each for each in mark.attempts if each.stands]
    if not reading.sources:
        may_answer = mark.scheme.questions and documents(submission.attachments)
        if submission.files or not (may_answer or (earlier and submission.attachments)):
            unread = " ".join(map(str, reading.unreadable[:3]))
            raise GradkitError(unread or "That upload holds no code.")
        return
    seen = coverage_of(site.course, submission, reading)
    if (seen.answered if earlier else seen.present).intersection(assignment.units):
        return
    before = submission_of(site.book, earlier[-1].work.id).files if earlier else {}
    used = set[str]().union(*map(imported_modules, before.values())) - set(assignment.units)
    if used.isdisjoint(map(original_stem, submission.files)):
        raise GradkitError(
            f"These files hold no answer to {assignment.title}. Check that you chose the right "
            "files, and saved them first."
        )
