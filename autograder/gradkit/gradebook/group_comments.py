"""One comment for all who answered an exercise wrongly in the same way.

It is stored with each of them, and is shown only while the attempt that counts has that mistake.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from sqlalchemy import select

from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.decisions import MAX_TEXT, Conflict
from gradkit.gradebook.insights import groups_of
from gradkit.gradebook.marks import Mark
from gradkit.gradebook.schema import decisions
from gradkit.support.errors import GradkitError

KIND = "group comment"
GroupKey = tuple[str, str]  # the exercise, and the group's id


def set_group_comment(
    book: Gradebook,
    assignment: str,
    group: GroupKey,
    learner_ids: Iterable[int],
    text: str,
    seen: str,
    by: Signature,
) -> None:
    """An empty text takes it back. `seen` is the comment as the editor saw it."""
    if len(text) > MAX_TEXT:
        raise GradkitError(f"The comment is longer than {MAX_TEXT:,} characters.")
    subject = {"assignment": assignment, "kind": KIND, "item": "/".join(group)}
    with book.writing() as db:
        held = db.execute(select(decisions).filter_by(**subject)).all()
        before = held[0].value if held else ""
        if before not in (seen, text):
            how = f"{held[0].who} has set it to “{before}”" if held else "It was taken back"
            raise Conflict(f"{how} since you looked, so nothing was saved. Look again first.")
        db.execute(decisions.delete().filter_by(**subject))
        made = {"value": text, "basis": "", "version": 1, "at": datetime.now(UTC), **by._asdict()}
        holders = {*learner_ids, *(row.learner_id for row in held)}
        if text and holders:
            db.execute(decisions.insert(), [{**subject, **made, "learner_id": i} for i in holders])
        values = {"before": before or None, "after": text or None}
        log(db, by, KIND, assignment=assignment, item=group[0], **values)


def stored_with(mark: Mark) -> Iterator[tuple[GroupKey, str, bool]]:
    """Each group comment that a learner was ever given, and whether it still applies."""
    for (kind, item), decision in mark.decisions.items():
        if kind == KIND:
            exercise, _, name = item.partition("/")
            outcome = mark.counted.outcomes.get(exercise) if mark.counted else None
            applies = outcome is not None and name in groups_of(outcome, mark.work_id or 0)
            yield (exercise, name), decision.value, applies


def group_comments_on(mark: Mark) -> list[tuple[str, str]]:
    """The exercise and text of each that applies."""
    return [(group[0], text) for group, text, applies in stored_with(mark) if applies]
