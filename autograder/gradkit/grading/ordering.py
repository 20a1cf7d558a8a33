"""Whether a download's hand-ins came before or after the work that is stored already."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import Connection

from gradkit.course import Course
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.lateness import Timing
from gradkit.gradebook.mark_record import Attempt, Mark
from gradkit.gradebook.marks import read_marks
from gradkit.gradebook.work import Role
from gradkit.records.questions import Answers, Question
from gradkit.support.errors import GradkitError

OLD, AGAIN = "old", "again"
_ORDERS = {
    OLD: "It is an old download: the work that was graded before is newer",
    AGAIN: "They were handed in since: they are the newest work",
}
Owners = Mapping[int, tuple[str, int]]  # by work: its assignment and learner


def order_given(answers: Answers) -> str:
    order = answers.words.get("order", "")
    if order and order not in _ORDERS:
        raise GradkitError(f"The order must be {' or '.join(_ORDERS)}, not {order!r}.")
    return order


def learners_by_assignment(owners: Owners, work_ids: Collection[int]) -> dict[str, set[int]]:
    found = defaultdict(set)
    for assignment, learner_id in map(owners.__getitem__, work_ids):
        found[assignment].add(learner_id)
    return found


def on_time_after_late(db: Connection, course: Course, owners: Owners) -> set[int]:
    """On top, these would hide the late work's answers and take its penalty away."""
    return {
        attempt.work.id
        for assignment, learner_ids in learners_by_assignment(owners, owners).items()
        for mark in read_marks(db, course, assignment, learner_ids)
        for attempt in mark.attempts
        if attempt.work.id in owners and _follows_late_work(mark, attempt)
    }


def _follows_late_work(mark: Mark, attempt: Attempt) -> bool:
    work, lateness = attempt.work, attempt.lateness
    is_on_time = not (lateness.late or lateness.unsettled) and attempt.timing != Timing.AS_BEFORE
    if not is_on_time or attempt.role != Role.SENT:
        return False
    return any(
        not (work.sequence and other.work.sequence)
        and not (work.submitted_at and other.work.submitted_at)
        for other in mark.attempts
        if other.stands and other.lateness.late and other.work.id < work.id
    )


def question(
    repeats: Mapping[int, str], on_time: Mapping[int, str], about: Collection[int]
) -> Iterator[Question]:
    """The first two give the learner of each work in doubt."""
    reasons = {
        "They carry no time, were graded before, and other work has come since from": repeats,
        "They count as on time, but late work was graded before them from": on_time,
    }
    facts = [f"{why} {name_some([*who.values()])}." for why, who in reasons.items() if who]
    if facts:
        text = " ".join(["Is this an old download, or is it their newest work?", *facts])
        yield Question(
            "order", text, _ORDERS, about=tuple(sorted(about)), works=(*repeats, *on_time)
        )
