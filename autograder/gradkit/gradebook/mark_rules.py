"""How a mark follows from the judge's scores, the course's policies and staff's decisions."""

from datetime import datetime, tzinfo

from msgspec import Struct

from gradkit.course.assignments import Scheme
from gradkit.gradebook.decisions import (
    TOTAL,
    own_deadline,
)
from gradkit.gradebook.lateness import (
    NOT_SAID,
    ON_TIME,
    Lateness,
    Settled,
    Timing,
    lateness_at,
    lateness_of,
)
from gradkit.gradebook.looks import Look
from gradkit.gradebook.mark_record import Attempt, Mark, Wait
from gradkit.gradebook.work import Role


class _Tally(Struct, gc=False):
    """An attempt's exercises, with staff's overrides."""

    attempt: Attempt | None
    points: float
    pending: int  # how many are not judged yet
    ungraded: int  # how many could not be graded


def work_out(mark: Mark, zone: tzinfo, unordered: set[int], look: Look | None) -> None:
    """Fills in its deadline, each attempt's lateness, the attempt that counts, and the score.

    `unordered` are the works whose place among their learner's attempts is an open question.
    `look` is when the learner first saw their published results.
    """
    scheme, overrides = mark.scheme, {}
    if mark.decisions:
        mark.due = own_deadline(mark.due, mark.decisions, zone)
        overrides = _overrides(mark)
    _assess_attempts(mark, mark.due and mark.due.astimezone(zone))
    if look:
        _note_what_follows_feedback(mark, look)
    rivals = eligible = _eligible(mark)
    if len(rivals) > 1 and scheme.counts != "best":
        rivals = rivals[:1] if scheme.counts == "first" else rivals[-1:]
    # Written answers play no part in the choice: only those of the attempt that counts get marked.
    others: list[_Tally] = []
    if len(rivals) > 1:
        tallies = [_tally(scheme, attempt, overrides) for attempt in reversed(rivals)]
        # Of equal ones, the latest stays first.
        best, *others = sorted(tallies, key=_after_penalty, reverse=True)
    elif rivals:
        best = _tally(scheme, rivals[0], overrides)
    else:
        best = _Tally(None, sum(overrides.values()), 0, 0)
    mark.counted = best.attempt
    if mark.decisions:
        _recall_written_marks(mark)

    doubts = []  # about whether the right attempt counts, and with the right penalty
    if unordered and any(each.stands and each.work.id in unordered for each in mark.attempts):
        doubts.append(Wait.QUESTION)
    if others and any(other.pending or other.ungraded for other in others):
        doubts.append(Wait.ANOTHER_ATTEMPT)
    if mark.slip_days.in_doubt and _could_spend_slip_days(scheme, rivals):
        doubts.append(Wait.SLIP_DAYS)
    if len(eligible) > 1 and _needs_combining(mark, eligible, overrides):
        doubts.append(Wait.REGRADE)
    _total(mark, best, overrides, doubts)


def _overrides(mark: Mark) -> dict[str, float]:
    """The points that staff have set for exercises."""
    return {
        item: decision.value
        for (kind, item), decision in mark.decisions.items()
        if kind == "score" and item in mark.scheme.exercises and decision.value is not None
    }


def _assess_attempts(mark: Mark, due: datetime | None) -> None:
    """Whether each is late, withdrawn or partly unread."""
    earlier: set[Lateness] = set()
    policy, all_read = mark.scheme.late, True
    for attempt in mark.attempts:
        work, said = attempt.work, NOT_SAID
        if mark.decisions:
            said = Settled(*mark.decision("lateness", str(work.id))[:2])
            attempt.withdrawn = bool(mark.decision("withdrawn", str(work.id)).value)
        lateness = lateness_of(work, attempt.timing, due, policy, said, earlier)
        attempt.lateness = mark.slip_days.spent_on(lateness, policy) if lateness.late else lateness
        # The judge holds an exercise for as long as an earlier unread file has not been sent again.
        is_clear = all_read or not attempt.laid or attempt.graded == attempt.judged.count
        attempt.readable = work.readable and is_clear
        if attempt.role == Role.SENT:
            earlier.add(lateness)
            all_read &= work.readable or attempt.withdrawn


def _note_what_follows_feedback(mark: Mark, look: Look) -> None:
    """An attempt that is laid over such work holds its answers, so it follows the feedback too."""
    is_beneath = False
    for attempt in mark.attempts:
        attempt.follows_feedback = is_beneath or _may_be_sent_after(mark, attempt, look)
        is_beneath |= attempt.follows_feedback and attempt.stands


def _may_be_sent_after(mark: Mark, attempt: Attempt, look: Look) -> bool:
    work, moment = attempt.work, look.at
    if work.received_at <= moment:
        return False
    settled = mark.decision("lateness", str(work.id)).value
    if sent := datetime.fromisoformat(settled) if isinstance(settled, str) else work.submitted_at:
        return sent > moment
    if attempt.timing == Timing.ON_TIME and mark.due and not work.marked_late:
        met = min(mark.due, look.met.get(work.id, mark.due))
        return not lateness_at(moment, met, mark.scheme.late).late
    return attempt.timing != Timing.AS_BEFORE  # which is how staff grade a repair


def _eligible(mark: Mark) -> list[Attempt]:
    """The attempts that may count."""
    if mark.decisions and (chosen := mark.decision("counts").value):
        for each in mark.attempts:
            if each.work.id == chosen and not each.withdrawn and each.role != Role.ASKED:
                return [each]
    sent = [each for each in mark.attempts if each.stands and not each.follows_feedback]
    return sent or [a for a in mark.attempts if a.role == Role.STAND_IN and not a.withdrawn]


def _tally(scheme: Scheme, attempt: Attempt, overrides: dict[str, float]) -> _Tally:
    judged, points = attempt.judged, attempt.judged.points
    pending, ungraded = len(scheme.exercises) - judged.count, judged.count - judged.graded
    for exercise, given in overrides.items():
        points += given
        if exercise not in judged.outcomes:
            pending -= 1
        elif (replaced := judged.outcomes[exercise].score) is None:
            ungraded -= 1
        else:
            points -= replaced
    return _Tally(attempt, points, pending, ungraded)


def _after_penalty(tally: _Tally) -> tuple[float, int]:
    """Of two attempts with equal points, the one that takes fewer slip days is better."""
    lateness = tally.attempt.lateness if tally.attempt else ON_TIME
    return round(tally.points * (100 - lateness.percent), 4), -lateness.slipped


def _recall_written_marks(mark: Mark) -> None:
    """A text that was marked before has its mark again whenever it counts."""
    for question in mark.scheme.questions:
        decision = mark.decision("score", question)
        text = mark.counted.answers.get(question, "") if mark.counted else ""
        if decision.earlier and text in decision.earlier:
            recalled = decision._replace(value=decision.earlier[text], basis=text)
            mark.decisions["score", question] = recalled


def _could_spend_slip_days(scheme: Scheme, rivals: list[Attempt]) -> bool:
    is_late = any(each.lateness.percent or each.lateness.slipped for each in rivals)
    return is_late and scheme.late.slip_days != 0


def _needs_combining(mark: Mark, eligible: list[Attempt], overrides: dict[str, float]) -> bool:
    """Whether an attempt that an earlier gradkit graded alone lacks what another one answers."""
    if mark.scheme.counts == "first" or (mark.counted and mark.counted.laid):
        return False

    def statuses(attempt: Attempt | None, unit: list[str]) -> set[str]:
        return {o.status for name in unit if attempt and (o := attempt.outcomes.get(name))}

    lacks_written = any(
        mark.cell(question).status == "not_attempted" and question in other.answers
        for question in mark.scheme.questions
        for other in eligible
    )
    return lacks_written or any(
        statuses(mark.counted, unit) == {"not_attempted"}
        and overrides.keys().isdisjoint(unit)
        and any(statuses(other, unit) - {"not_attempted", "could_not_grade"} for other in eligible)
        for unit in mark.scheme.units
    )


def _total(mark: Mark, tally: _Tally, overrides: dict[str, float], doubts: list[Wait]) -> None:
    statuses, marked = set(), {}  # of the written answers
    for question in mark.scheme.questions:
        status, score = mark.cell(question)
        statuses.add(status)
        if score:
            marked[question] = score
    mark.points = round(tally.points + sum(marked.values()), 2)
    total, is_excused, given = None, False, overrides
    if mark.decisions:
        total, is_excused = mark.decision("score").value, mark.decision("excused").value
        given = overrides | marked if total is None else {TOTAL: total}
    if is_excused:
        mark.state = "excused"
    elif given and _is_overmarked(mark.scheme, given):
        mark.state, mark.waiting_for = "pending", (Wait.LOWER_MARK,)
    elif total is not None:
        mark.state, mark.score = "graded", total
    elif not mark.counted and any(a.role == Role.ASKED and not a.withdrawn for a in mark.attempts):
        mark.state, mark.waiting_for = "pending", (Wait.QUESTION,)
    elif not mark.counted and any(a.follows_feedback and a.stands for a in mark.attempts):
        mark.state, mark.waiting_for = "pending", (Wait.ACCEPTANCE,)
    elif mark.counted or overrides or "marked" in statuses:
        lateness, waits = mark.lateness, []
        if tally.pending:
            waits.append(Wait.JUDGING)
        if "pending" in statuses:
            waits.append(Wait.MARKING)
        if lateness.unsettled:
            waits.append(Wait.LATENESS)
        mark.waiting_for = (*waits, *doubts)
        if tally.ungraded or "could_not_grade" in statuses:
            mark.state = "could_not_grade"
        elif mark.waiting_for:
            mark.state = "pending"
        else:
            mark.state = "graded"
            mark.score = round(mark.points * (100 - lateness.percent) / 100, 2)


def _is_overmarked(scheme: Scheme, given: dict[str, float]) -> bool:
    """Whether points were lowered beneath a mark that staff had given."""
    is_over = any(score > scheme.most_for(item) for item, score in given.items())
    return is_over and not scheme.has_extra_credit
