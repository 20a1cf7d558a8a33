"""What staff have yet to settle, or should know, about an assignment's marks."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gradkit.gradebook.decisions import ATTEMPT
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.lateness import Timing
from gradkit.gradebook.mark_record import Mark, Wait
from gradkit.gradebook.work import Role
from gradkit.support.advice import Advice, Remedy

_ON_THEIR_PAGE = "Each learner's page has the details."
_SHOW = Remedy("`gradkit gradebook show LEARNER` has the details.", _ON_THEIR_PAGE)
_LATE = Remedy("Set the lateness with `gradkit gradebook late`.", "Set it on each learner's page.")
_COUNT = Remedy("To choose an attempt, use `gradkit gradebook count`.", _ON_THEIR_PAGE)
_ACCEPT = Remedy(
    "Accept it with `gradkit gradebook count`, or `withdraw` it.",
    "On each learner's page, count that attempt or withdraw it.",
)
ANSWERS = Remedy("Read them with `gradkit gradebook answers`.", "Mark them under Written answers.")
REGRADE = Remedy("Run `gradkit regrade`.", "Use “Regrade the course”.")
IMPORTS = Remedy(
    "`gradkit gradebook imports` shows the question.", "Answer under Import and grade."
)


class Concern(NamedTuple):
    what: str
    remedy: Remedy
    marks: list[Mark]

    def __str__(self) -> str:
        who = name_some([mark.learner.key for mark in self.marks])
        return Advice(f"In {self.marks[0].assignment}, {self.what}: {who}.", self.remedy)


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


def _sent_after_feedback(mark: Mark) -> bool:
    later = [each for each in mark.attempts if each.follows_feedback and each.stands]
    return bool(later) and later[-1] is not mark.counted


def _sent_after_choice(mark: Mark) -> bool:
    if not mark.is_chosen or _sent_after_feedback(mark):
        return False
    return any(map(mark.follows_choice, mark.attempts))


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
    """Under `best`, that is only ever the policy at work: the other attempt is later."""
    counted = mark.counted if mark.scheme.counts != "best" else None
    if not counted or mark.decision("counts").value or Wait.JUDGING in mark.waiting_for:
        return False
    return any(
        other.role == counted.role
        and other.automatic > counted.automatic + 0.005
        and not (other.withdrawn or other.follows_feedback)
        for other in mark.attempts
    )


def _override_predates(mark: Mark) -> bool:
    return any(
        decision.value is not None
        and decision.basis.startswith(ATTEMPT)
        and decision.basis != f"{ATTEMPT}{mark.work_id}"
        for decision in mark.decisions.values()
    )


_Rule = tuple[Callable[[Mark], bool], str, Remedy]
_LEFT_OUT: list[_Rule] = [
    (_has(Role.UNCONFIRMED), "a late upload waits for the learner's consent", _COUNT),
    (_sent_after_feedback, "work that came after they saw their results does not count", _ACCEPT),
    (_sent_after_choice, "work that came after staff chose an attempt does not count", _ACCEPT),
]
_CONCERNS: list[_Rule] = [
    (lambda mark: mark.state == "could_not_grade", "some answers could not be graded", _SHOW),
    (_waits(Wait.JUDGING), "some exercises are not graded yet", REGRADE),
    (_waits(Wait.LOWER_MARK), "a mark from staff is above the points that are now possible", _SHOW),
    (_waits(Wait.MARKING), "written answers wait for a mark", ANSWERS),
    (_waits(Wait.LATENESS), "it is not known how late the work was", _LATE),
    (_waits(Wait.SLIP_DAYS), "an earlier assignment may still use up their slip days", _SHOW),
    (_waits(Wait.ANOTHER_ATTEMPT), "an attempt that is not graded yet may be the best", _COUNT),
    (_waits(Wait.REGRADE), "their attempts need a regrade to be combined", REGRADE),
    (_waits_for_an_answer, "a question about a download waits for an answer", IMPORTS),
    *_LEFT_OUT,
    (_late_for_free, "the LMS says late, but course.yml has no deadline or no penalty", _LATE),
    (_on_time_by_default, "the files carry no time, so they count as on time", _LATE),
    (_late_by_default, "files without a time are as late as the attempt before them", _LATE),
    (_is_blank, "the files hold no answer, and may be the wrong ones", _SHOW),
    (_only_came_along, "nothing was handed in, but files for another assignment answer it", _COUNT),
    (_fell_back, "the attempt that counts scores less than another", _COUNT),
    (_override_predates, "an override was made for another attempt", _SHOW),
]


def concerns(marks: Sequence[Mark]) -> list[Concern]:
    return _found(marks, _CONCERNS)


def left_out(by_assignment: Iterable[Sequence[Mark]]) -> list[Concern]:
    """Work that may yet count. A mark or a term total without it still looks final."""
    return [concern for marks in by_assignment for concern in _found(marks, _LEFT_OUT)]


def _found(marks: Sequence[Mark], rules: list[_Rule]) -> list[Concern]:
    open_marks = [mark for mark in marks if mark.state != "excused"]
    found = [
        Concern(what, remedy, list(filter(applies, open_marks))) for applies, what, remedy in rules
    ]
    return [concern for concern in found if concern.marks]
