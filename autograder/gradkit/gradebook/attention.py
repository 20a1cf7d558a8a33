"""What staff have yet to settle, or should know, about an assignment's marks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gradkit.gradebook.decisions import ATTEMPT
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.lateness import Timing
from gradkit.gradebook.marks import Mark, Wait
from gradkit.gradebook.work import Role
from gradkit.support.advice import Advice, Remedy

_ON_THEIR_PAGE = "See each learner's page."
_SHOW = Remedy("See `gradkit gradebook show`.", _ON_THEIR_PAGE)
_LATE = Remedy("See `gradkit gradebook late`.", _ON_THEIR_PAGE)
_COUNT = Remedy("See `gradkit gradebook count`.", _ON_THEIR_PAGE)
ANSWERS = Remedy("See `gradkit gradebook answers`.", "See Written answers.")
REGRADE = Remedy("See `gradkit regrade`.", "Use “Regrade the course”.")
IMPORTS = Remedy("See `gradkit gradebook imports`.", "See Import and grade.")


class Concern(NamedTuple):
    what: str
    remedy: Remedy
    marks: list[Mark]

    def __str__(self) -> str:
        who = name_some([mark.learner.key for mark in self.marks])
        return Advice(f"{self.marks[0].assignment}: {self.what}: {who}.", self.remedy)


def _waits(reason: Wait) -> Callable[[Mark], bool]:
    return lambda mark: reason in mark.waiting_for


def _late_for_free(mark: Mark) -> bool:
    return mark.lateness.days is None and not mark.lateness.unsettled


def _untimed(mark: Mark) -> bool:
    attempt = mark.counted
    if not (attempt and mark.due and attempt.timing == Timing.AS_BEFORE):
        return False
    work = attempt.work
    is_settled = mark.decision("lateness", str(work.id)).value is not None
    return not (work.submitted_at or work.source == "canvas" or is_settled)


def _has(role: Role) -> Callable[[Mark], bool]:
    return lambda mark: any(each.role == role and not each.withdrawn for each in mark.attempts)


def _waits_for_an_answer(mark: Mark) -> bool:
    return Wait.QUESTION in mark.waiting_for or _has(Role.ASKED)(mark)


def _on_time_by_default(mark: Mark) -> bool:
    came_after = mark.counted and mark.due and mark.counted.work.received_at > mark.due
    return bool(came_after) and not mark.lateness.late and _untimed(mark)


def _late_by_default(mark: Mark) -> bool:
    return bool(mark.lateness.days) and _untimed(mark)


def _is_blank(mark: Mark) -> bool:
    outcomes = mark.counted.outcomes.values() if mark.counted and mark.score == 0 else ()
    return {each.status for each in outcomes} == {"not_attempted"}


def _only_came_along(mark: Mark) -> bool:
    return mark.state == "missing" and any(each.came_along for each in mark.attempts)


def _fell_back(mark: Mark) -> bool:
    counted = mark.counted
    if not counted or mark.decision("counts").value or Wait.JUDGING in mark.waiting_for:
        return False
    return any(
        other.role == counted.role
        and other.automatic > counted.automatic + 0.005
        and not other.withdrawn
        for other in mark.attempts
    )


def _override_predates(mark: Mark) -> bool:
    return any(
        decision.value is not None
        and decision.basis.startswith(ATTEMPT)
        and decision.basis != f"{ATTEMPT}{mark.work_id}"
        for decision in mark.decisions.values()
    )


_CONCERNS: list[tuple[Callable[[Mark], bool], str, Remedy]] = [
    (lambda mark: mark.state == "could_not_grade", "could not be graded", _SHOW),
    (_waits(Wait.JUDGING), "some exercises are not judged yet", REGRADE),
    (_waits(Wait.LOWER_MARK), "a mark from staff is above today's points", _SHOW),
    (_waits(Wait.MARKING), "written answers wait for a mark", ANSWERS),
    (_waits(Wait.LATENESS), "it is not known how late it was", _LATE),
    (_waits(Wait.SLIP_DAYS), "an earlier assignment may yet take their slip days", _SHOW),
    (_waits(Wait.ANOTHER_ATTEMPT), "an ungraded attempt may be the best", _COUNT),
    (_waits(Wait.REGRADE), "a regrade will add up their attempts", REGRADE),
    (_waits_for_an_answer, "a download waits for an answer", IMPORTS),
    (_has(Role.UNCONFIRMED), "a late upload waits for the learner's consent", _COUNT),
    (_late_for_free, "late, but no deadline or penalty is set here", _LATE),
    (_on_time_by_default, "the files carry no time, so they count as on time", _LATE),
    (_late_by_default, "untimed files are as late as the attempt before them", _LATE),
    (_is_blank, "the files answer none of it, and may be the wrong ones", _SHOW),
    (_only_came_along, "missing, but other homework holds work on it", _COUNT),
    (_fell_back, "the attempt that counts scores less than another", _COUNT),
    (_override_predates, "an override was made for another attempt", _SHOW),
]


def concerns(marks: Sequence[Mark]) -> list[Concern]:
    open_marks = [mark for mark in marks if mark.state != "excused"]
    found = [
        Concern(what, remedy, list(filter(applies, open_marks)))
        for applies, what, remedy in _CONCERNS
    ]
    return [concern for concern in found if concern.marks]
