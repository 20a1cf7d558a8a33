"""The class as a whole, from the judge's results on some works: usually those that count."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.outcomes import Outcome, Outcomes, read_outcomes
from gradkit.gradebook.results import result_of

WRONG = ("failed", "error", "timeout")


class Group(NamedTuple):
    """Answers to one exercise that are wrong in the same way."""

    exercise: str
    id: str  # the known mistake's, or the behaviour's
    work_ids: list[int]


def groups_of(outcome: Outcome, work_id: int) -> tuple[str, ...]:
    """The ids of the groups that an answer is in. One whose behaviour is unknown stands alone."""
    if outcome.mistakes or outcome.status not in WRONG:
        return outcome.mistakes
    return (outcome.behaviour or f"attempt-{work_id}",)


class Findings:
    """What the judge found in some works. Staff's marks do not change it."""

    def __init__(self, outcomes: Mapping[int, Outcomes], exercises: Sequence[str]) -> None:
        self.outcomes, self.exercises = outcomes, exercises

    @cached_property
    def statuses(self) -> dict[str, Counter[str]]:
        every = self.outcomes.values()
        return {
            exercise: Counter([theirs[exercise].status for theirs in every if exercise in theirs])
            for exercise in self.exercises
        }

    @cached_property
    def mistakes(self) -> list[Group]:
        """The commonest first."""
        return self._ranked(
            (exercise, mistake, work_id)
            for work_id, theirs in self.outcomes.items()
            for exercise, outcome in theirs.items()
            if outcome.mistakes
            for mistake in outcome.mistakes
        )

    @cached_property
    def unexplained(self) -> list[Group]:
        """Wrong answers that match no known mistake, by identical behaviour. The largest first."""
        return self._ranked(
            (exercise, name, work_id)
            for work_id, theirs in self.outcomes.items()
            for exercise, outcome in theirs.items()
            if outcome.status in WRONG and not outcome.mistakes
            for name in groups_of(outcome, work_id)
        )

    def _ranked(self, members: Iterable[tuple[str, str, int]]) -> list[Group]:
        found: dict[tuple[str, str], list[int]] = defaultdict(list)
        for exercise, name, work_id in members:
            found[exercise, name].append(work_id)
        groups = [
            Group(*key, sorted(ids)) for key, ids in found.items() if key[0] in self.exercises
        ]
        return sorted(groups, key=lambda group: (-len(group.work_ids), group.exercise, group.id))


def ranked_mistakes(
    book: Gradebook, work_ids: Iterable[int], exercises: Sequence[str]
) -> list[Group]:
    """Of any works, whether they count or not."""
    with book.reading() as db:
        return Findings(dict(read_outcomes(db, Outcome, work_ids)), exercises).mistakes


def title_of(book: Gradebook, mistake: Group) -> str:
    [example] = result_of(book, mistake.work_ids[0], [mistake.exercise]).exercises
    return next((each.title for each in example.diagnoses if each.id == mistake.id), mistake.id)
