"""One comment for all who answered an exercise wrongly in the same way.

It is shown to whoever has that mistake in the attempt that counts, whenever they handed it in.
"""

from collections.abc import Iterator

from gradkit.gradebook import schema
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook, read_fact, set_fact, touch
from gradkit.gradebook.decisions import MAX_TEXT, Conflict
from gradkit.gradebook.insights import groups_of
from gradkit.gradebook.mark_record import Mark
from gradkit.support.errors import GradkitError

KIND = "group comment"
GroupKey = tuple[str, str]  # the exercise, and the group's id


def set_group_comment(
    book: Gradebook, assignment: str, group: GroupKey, text: str, seen: str, by: Signature
) -> None:
    """An empty text takes it back. `seen` is the comment as the editor saw it."""
    if len(text) > MAX_TEXT:
        raise GradkitError(f"The comment is longer than {MAX_TEXT:,} characters.")
    fact, item = schema.GROUP_COMMENTS.format(assignment), "/".join(group)
    with book.writing() as db:
        comments = read_fact(db, fact) or {}
        before, who = comments.pop(item, ("", ""))
        if before not in (seen, text):
            how = f"{who} has set it to “{before}”" if before else "It was taken back"
            raise Conflict.since(how)
        set_fact(db, fact, comments | ({item: [text, by.who]} if text else {}))
        touch(db, assignment)
        values = {"before": before or None, "after": text or None}
        log(db, by, KIND, assignment=assignment, item=group[0], **values)


def stored_with(mark: Mark) -> Iterator[tuple[GroupKey, str, bool]]:
    """Each of the assignment's group comments, and whether it applies to this learner."""
    for item, (text, _) in mark.group_comments.items():
        exercise, _, name = item.partition("/")
        outcome = mark.counted.outcomes.get(exercise) if mark.counted else None
        applies = outcome is not None and name in groups_of(outcome, mark.work_id or 0)
        yield (exercise, name), text, applies


def group_comments_on(mark: Mark) -> list[tuple[str, str]]:
    """The exercise and text of each that applies."""
    return [(group[0], text) for group, text, applies in stored_with(mark) if applies]
