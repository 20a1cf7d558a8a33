"""The class as a whole, from the judge's results on some works: usually those that count."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from gradkit.gradebook.book import Gradebook, among
from gradkit.gradebook.marks import Mark
from gradkit.gradebook.results import result_of
from gradkit.gradebook.schema import results
from gradkit.records import ExerciseResult


class Group(NamedTuple):
    """Answers to one exercise that are wrong in the same way."""

    exercise: str
    id: str  # the known mistake's, or the behaviour's
    work_ids: list[int]


def counted_works(marks: Iterable[Mark]) -> dict[int, Mark]:
    return {m.counted.work.id: m for m in marks if m.counted and m.state != "excused"}


def status_counts(
    book: Gradebook, work_ids: Iterable[int], exercises: Sequence[str]
) -> dict[str, Counter[str]]:
    query = select(results.c.exercise, results.c.status, func.count())
    query = query.where(_within(work_ids, exercises)).group_by(results.c.exercise, results.c.status)
    counts: dict[str, Counter[str]] = {exercise: Counter() for exercise in exercises}
    with book.reading() as db:
        for exercise, status, count in db.execute(query):
            counts[exercise][status] = count
    return counts


def ranked_mistakes(
    book: Gradebook, work_ids: Iterable[int], exercises: Sequence[str]
) -> list[Group]:
    """The commonest first."""
    return _groups(book, results.c.mistakes, _within(work_ids, exercises))


def unexplained_groups(
    book: Gradebook, work_ids: Iterable[int], exercises: Sequence[str]
) -> list[Group]:
    """Wrong answers that match no known mistake, by identical behaviour. The largest first."""
    unexplained = (results.c.mistakes == "") & (results.c.status != "passed")
    return _groups(book, results.c.behaviour, _within(work_ids, exercises) & unexplained)


def example_of(book: Gradebook, group: Group) -> ExerciseResult:
    """One member's result, with its diagnoses and failing example."""
    return result_of(book, group.work_ids[0], [group.exercise]).exercises[0]


def title_of(book: Gradebook, mistake: Group) -> str:
    diagnoses = example_of(book, mistake).diagnoses
    return next((each.title for each in diagnoses if each.id == mistake.id), mistake.id)


def metrics_of(
    book: Gradebook, work_ids: Iterable[int], exercise: str
) -> dict[int, dict[str, float]]:
    """Of timed work, by work id."""
    query = select(results.c.work_id, results.c.metrics).where(
        among(results.c.work_id, work_ids),
        results.c.exercise == exercise,
        results.c.metrics.is_not(None),
    )
    with book.reading() as db:
        return dict(db.execute(query).all())


def _within(work_ids: Iterable[int], exercises: Sequence[str]) -> ColumnElement[bool]:
    return among(results.c.work_id, work_ids) & among(results.c.exercise + "", exercises)


def _groups(book: Gradebook, label: ColumnElement[str], where: ColumnElement[bool]) -> list[Group]:
    query = select(results.c.exercise, label, func.group_concat(results.c.work_id))
    query = query.where(where, label != "").group_by(results.c.exercise, label)
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    with book.reading() as db:
        for exercise, labels, work_ids in db.execute(query):
            for name in labels.split():
                members[exercise, name] += map(int, work_ids.split(","))
    groups = [Group(*key, sorted(ids)) for key, ids in members.items()]
    return sorted(groups, key=lambda group: (-len(group.work_ids), group.exercise, group.id))
