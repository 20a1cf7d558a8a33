"""Adds what a hand-in imports from the learner's earlier assignments, and did not send again."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace
from sqlalchemy import bindparam, select

from gradkit.course import Course
from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.gradebook import Gradebook, work
from gradkit.gradebook.layers import bound_names, sent_name
from gradkit.gradebook.marks import mark_of
from gradkit.gradebook.schema import attempts, contents, works
from gradkit.records.submission import Submission
from gradkit.source.copies import original_stem
from gradkit.source.definitions import imported_modules

_OWNER = select(works.c.learner_id).where(works.c.id == bindparam("id")).scalar_subquery()
_THEIRS = (
    select(works.c.learner_id, attempts.c.assignment, contents.c.files)
    .select_from(works.join(attempts).join(contents))
    .where(works.c.learner_id == _OWNER, works.c.id != bindparam("id"))
)


def with_earlier_work(
    book: Gradebook, work_id: int, state: Submission, exercises: Sequence[str]
) -> Submission:
    """Helpers and units, from the attempts that count.

    What was not right there may have been fixed since, so it is named in `maybe_fixed`.
    """
    course, every = book.course, assignments_of(book.course)
    own = {course.unit_of[each].id for each in exercises}
    earlier = every[: max((at for at, a in enumerate(every) if own & {*a.units}), default=0)]
    if not earlier:
        return state
    with book.reading() as db:
        rows = db.execute(_THEIRS, {"id": work_id}).all()
    for assignment in reversed(earlier):
        theirs = [row for row in rows if row.assignment == assignment.id]
        helpers = {original_stem(path) for row in theirs for path in row.files}
        offered = helpers - {unit.id for unit in course.settings.units}
        offered |= set(assignment.units) if theirs else set()
        if not _missing(state, offered):
            continue
        if counted := mark_of(book, assignment.id, theirs[0].learner_id).counted:
            sent = work.submission_of(book, counted.work.id).files
            whole = _borrow(book, state, sent, offered, exercises)
            right = {name for name, each in counted.outcomes.items() if each.status == "passed"}
            unsure = set(exercises_of(course, assignment)) - right
            if unsure:
                unsure &= _defined(course, whole) - _defined(course, state)
            state = replace(whole, maybe_fixed=(*state.maybe_fixed, *sorted(unsure)))
    return state


def _defined(course: Course, state: Submission) -> set[str]:
    return {name for data in state.files.values() for name in bound_names(course, data)}


def _missing(state: Submission, offered: set[str]) -> set[str]:
    absent = offered - set(map(original_stem, state.files))
    return absent and absent & set[str]().union(*map(imported_modules, state.files.values()))


def _borrow(
    book: Gradebook,
    state: Submission,
    sent: dict[str, bytes],
    offered: set[str],
    exercises: Sequence[str],
) -> Submission:
    """A file that may answer these exercises stays out: it was handed in for something else."""
    bound = {path: set(bound_names(book.course, data)) for path, data in sent.items()}
    usable = [path for path in sent if bound[path].isdisjoint(exercises)]
    units = {unit.id: {item.id for item in unit.exercises} for unit in book.course.settings.units}
    age, offered = max(state.ages.values(), default=0) + 1, set(offered)
    while missing := _missing(state, offered):
        offered.remove(module := min(missing))
        paths = [path for path in usable if original_stem(sent_name(path)) == module]
        added = {PurePosixPath(path).name: sent[path] for path in paths}
        if not paths:  # a unit's answers may be in a file of any name
            added = {path: sent[path] for path in usable if bound[path] & units.get(module, set())}
        added = {path: data for path, data in added.items() if path not in state.files}
        ages = state.ages | dict.fromkeys(added, age)
        state = replace(state, files=state.files | added, ages=ages)
    return state
