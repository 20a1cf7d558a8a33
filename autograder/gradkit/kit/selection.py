"""Which units a release holds, and whose solutions may go out."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from gradkit.authoring.scripts import Scripts
from gradkit.course import Course
from gradkit.course.settings import Settings
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError


def with_prerequisites(suites: SuiteStore, scripts: Scripts, unit_ids: Iterable[str]) -> list[str]:
    """These units, and those that they import or need, in course order."""
    course, wanted, seen = suites.course, set(unit_ids), set[str]()
    while new := [unit for unit in course.settings.units if unit.id in wanted - seen]:
        seen |= wanted
        wanted |= scripts.used_by(unit.id for unit in new)
        needs = (name for unit in new for e in unit.exercises for name in suites[e.id].may_call)
        wanted |= {course.unit_of[name].id for name in needs}
    return [unit.id for unit in course.settings.units if unit.id in wanted]


def cut_down(settings: Settings, unit_ids: Collection[str]) -> Settings:
    """An assignment is listed only if all of it is there, so that none is handed in by halves."""
    return replace(
        settings,
        units=tuple(unit for unit in settings.units if unit.id in unit_ids),
        assignments=tuple(each for each in settings.assignments if set(each.units) <= {*unit_ids}),
    )


def _extensions(course: Course, assignment: str) -> list[tuple[datetime | None, str]]:
    """Each with its learner. Only a release of solutions pays for importing the gradebook."""
    from gradkit.gradebook.book import FILE, Gradebook
    from gradkit.gradebook.marks import class_marks

    if not (course.state / FILE).exists():
        return []
    with Gradebook(course) as book:
        marks = [mark for mark in class_marks(book, assignment) if mark.state != "excused"]
    return [
        (mark.due, mark.learner.key) for mark in marks if mark.due != mark.scheme.assignment.due
    ]


def require_deadline_passed(course: Course, unit_id: str, now: datetime, undated: bool) -> None:
    """`undated` allows a unit that has no deadline. Nothing allows one before its deadline."""
    assignments = [each for each in course.settings.assignments if unit_id in each.units]
    for assignment in assignments:
        policy = assignment.late or course.settings.late
        slip_days = course.settings.late.slip_days if policy.slip_days is None else policy.slip_days
        grace = timedelta(days=slip_days or 0, minutes=policy.grace_minutes)
        deadlines = [(assignment.due, ""), *_extensions(course, assignment.id)]
        if still_open := [
            (due + grace, who) for due, who in deadlines if due and now <= due + grace
        ]:
            until, who = max(still_open)
            raise GradkitError(
                f"The solutions of {unit_id} cannot go out yet: {assignment.id} is open until "
                f"{until:%Y-%m-%d %H:%M %Z}{f' for {who}, by an extension' * bool(who)}"
                f"{', counting slip days' * bool(slip_days)}."
            )
    if not undated and not (assignments and all(each.due for each in assignments)):
        raise GradkitError(
            f"{unit_id} has no deadline. To release its solutions anyway, add --no-deadline."
        )
