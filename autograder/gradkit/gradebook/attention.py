"""What staff have yet to settle, or should know, about an assignment's marks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gradkit.gradebook.decisions import ATTEMPT
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.marks import Mark, Wait


class Concern(NamedTuple):
    what: str
    command: str  # what settles it
    marks: list[Mark]

    def __str__(self) -> str:
        who = name_some([mark.learner.key for mark in self.marks])
        return f"{self.marks[0].assignment}: {self.what}: {who}. See `gradkit {self.command}`."


def _waits(reason: Wait) -> Callable[[Mark], bool]:
    return lambda mark: reason in mark.waiting_for


def _late_for_free(mark: Mark) -> bool:
    return mark.lateness.days is None and not mark.lateness.unsettled


def _untimed(mark: Mark) -> bool:
    work = mark.counted and mark.counted.work
    if not (work and mark.due) or work.submitted_at or work.source == "canvas":
        return False
    return mark.decision("lateness", str(work.id)).value is None


def _on_time_by_default(mark: Mark) -> bool:
    came_after = mark.counted and mark.due and mark.counted.work.received_at > mark.due
    return bool(came_after) and not mark.lateness.late and _untimed(mark)


def _late_by_default(mark: Mark) -> bool:
    return bool(mark.lateness.days) and _untimed(mark)


def _is_blank(mark: Mark) -> bool:
    outcomes = mark.counted.outcomes.values() if mark.counted and mark.score == 0 else ()
    return {each.status for each in outcomes} == {"not_attempted"}


def _only_came_along(mark: Mark) -> bool:
    return mark.state == "missing" and any(each.distance for each in mark.attempts)


def _fell_back(mark: Mark) -> bool:
    counted = mark.counted
    if not counted or mark.decision("counts").value or Wait.JUDGING in mark.waiting_for:
        return False
    return any(
        other.distance == counted.distance
        and other.automatic > counted.automatic + 0.005
        and not mark.decision("withdrawn", str(other.work.id)).value
        for other in mark.attempts
    )


def _override_predates(mark: Mark) -> bool:
    return any(
        decision.value is not None
        and decision.basis.startswith(ATTEMPT)
        and decision.basis != f"{ATTEMPT}{mark.work_id}"
        for decision in mark.decisions.values()
    )


_CONCERNS: list[tuple[Callable[[Mark], bool], str, str]] = [
    (lambda mark: mark.state == "could_not_grade", "could not be graded", "gradebook show"),
    (_waits(Wait.JUDGING), "some exercises are not judged yet", "regrade"),
    (_waits(Wait.LOWER_MARK), "a mark from staff is above today's points", "gradebook show"),
    (_waits(Wait.MARKING), "written answers wait for a mark", "gradebook answers"),
    (_waits(Wait.LATENESS), "it is not known how late it was", "gradebook late"),
    (_waits(Wait.ANOTHER_ATTEMPT), "an ungraded attempt may be the best", "gradebook count"),
    (_waits(Wait.MISSING_PART), "a part is answered only in another attempt", "gradebook show"),
    (_late_for_free, "late, but no deadline or penalty is set here", "gradebook late"),
    (_on_time_by_default, "the files carry no time, so they count as on time", "gradebook late"),
    (_late_by_default, "untimed files are as late as the attempt before them", "gradebook late"),
    (_is_blank, "the files answer none of it, and may be the wrong ones", "gradebook show"),
    (_only_came_along, "missing, but other homework holds work on it", "gradebook count"),
    (_fell_back, "the attempt that counts scores less than another", "gradebook count"),
    (_override_predates, "an override was made for another attempt", "gradebook show"),
]


def concerns(marks: Sequence[Mark]) -> list[Concern]:
    open_marks = [mark for mark in marks if mark.state != "excused"]
    found = [
        Concern(what, command, list(filter(applies, open_marks)))
        for applies, what, command in _CONCERNS
    ]
    return [concern for concern in found if concern.marks]
