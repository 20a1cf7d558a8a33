"""What learners hand in at their personal links."""

from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from gradkit.course.assignments import exercises_of, find_assignment
from gradkit.gradebook import Gradebook, results, states, work
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.lateness import ON_TIME, Lateness, Timing, lateness_at
from gradkit.gradebook.mark_record import Attempt, Mark
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.parcels import Blobs, Packed
from gradkit.gradebook.people import Learner
from gradkit.gradebook.schema import attempts
from gradkit.gradebook.work import Role
from gradkit.grading.receiving import parcel_of
from gradkit.records.submission import Submission
from gradkit.source.attachments import FROM_ANSWERS
from gradkit.support.wording import counted


class Cost(NamedTuple):
    """Of letting a late upload count. It tells nothing of any score."""

    before: Lateness
    after: Lateness

    @property
    def price(self) -> str:
        """The words that follow "it"."""
        spent, percent = self.after.slipped, self.after.percent
        slip = f"takes {spent} of your slip days, and " * bool(spent)
        penalty = f"costs {percent:g}% of all your points for this assignment"
        return slip + (penalty if percent else "has no penalty")

    def __str__(self) -> str:
        days = counted(self.after.days or 0, "day")
        said = f"This upload is {days} late. If it counts, it {self.price}"
        if not self.after.percent:
            return f"{said}."
        now = f"costs {self.before.percent:g}%" if self.before.percent else "has no penalty"
        return f"{said}, those of your earlier work included. What you handed in before {now}."


def cost_of(mark: Mark, lateness: Lateness) -> Cost | None:
    """Only under `latest` can a late upload take the place of work that costs less."""
    if mark.scheme.counts != "latest" or not mark.counted or mark.decision("counts").value:
        return None
    before, after = mark.lateness, mark.slip_days.spent_on(lateness, mark.scheme.late)
    is_dearer = after.percent > before.percent or after.slipped > before.slipped
    return Cost(before, after) if is_dearer else None


def unconfirmed(mark: Mark) -> Attempt | None:
    """The upload that waits for the learner's consent."""
    waiting = [a for a in mark.attempts if a.role == Role.UNCONFIRMED and not a.withdrawn]
    return next((each for each in reversed(waiting) if each is not mark.counted), None)


def receive_upload(
    book: Gradebook, learner: Learner, assignment: str, submission: Submission
) -> work.Work:
    """On disk, and timed by our own clock, when this returns. `judge_queued` grades it.

    One that has a cost counts only after `confirm`.
    """
    course, store, now = book.course, Blobs(), datetime.now(UTC)
    target = find_assignment(course, assignment)
    mark = mark_of(book, target.id, learner.id)
    lateness = lateness_at(now, mark.due, mark.scheme.late) if mark.due else ON_TIME
    role = Role.UNCONFIRMED if cost_of(mark, lateness) else Role.SENT
    timed = replace(submission, source="upload", submitted_at=now)
    parcel = parcel_of(course, timed, Packed.of(course, timed, store), target.id, store)
    with book.writing() as db:
        store.save(db)
        [work_id] = work.add_works(db, [(learner.id, parcel.packed.about, parcel)])
        work.add_attempts(db, [(work_id, target.id, role, Timing.UNKNOWN)])
        states.lay(db, target.id, [learner.id])
        results.enqueue(db, {work_id: exercises_of(course, target)})
    stored = work.work_by_id(book, work_id)
    assert stored
    return stored


def confirm(book: Gradebook, mark: Mark, attempt: Attempt, counts: bool) -> None:
    """The learner's answer. It is also that for their earlier uploads which still wait."""
    upto = mark.attempts[: mark.attempts.index(attempt) + 1]
    waiting = [a.work.id for a in upto if a.role == Role.UNCONFIRMED and a is not mark.counted]
    about = {"learner_id": mark.learner.id, "assignment": mark.assignment}
    with book.writing() as db:
        for work_id in waiting:
            role = Role.SENT if counts else Role.DECLINED
            theirs = attempts.update().filter_by(work_id=work_id, role=Role.UNCONFIRMED)
            if db.execute(theirs, {"role": role}).rowcount:
                said = "counts" if counts else "does not count"
                by = Signature(mark.learner.key)
                log(db, by, "late upload", item=str(work_id), after=said, **about)
        states.lay(db, mark.assignment, [mark.learner.id])


def repeated(book: Gradebook, mark: Mark, submission: Submission) -> work.Work | None:
    """The learner's last upload, if it is just these files: sending them again changes nothing."""
    live = [a.work for a in mark.attempts if not a.withdrawn and a.role != Role.DECLINED]
    if not live or live[-1].source != "upload":
        return None
    last = work.handed_in(book, live[-1].id)
    attached = {p: data for p, data in last.attachments.items() if not p.startswith(FROM_ANSWERS)}
    is_same = (last.files, attached) == (submission.files, submission.attachments)
    return live[-1] if is_same and last.unreadable == submission.unreadable else None
