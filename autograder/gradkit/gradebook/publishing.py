"""Who sees an assignment's published results, and who may still hand it in: never both.

A learner who still has time is held back. Once a learner has seen their results, that is noted, and
`mark_rules` counts nothing that they send afterwards unless staff choose it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from gradkit.course.assignments import find_assignment
from gradkit.gradebook.audit import RESUBMISSION, Signature, log
from gradkit.gradebook.book import Gradebook, read_fact, set_fact, touch
from gradkit.gradebook.decisions import TOTAL, decide_within
from gradkit.gradebook.identity import name_some
from gradkit.gradebook.lateness import lateness_at
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.marks import read_marks
from gradkit.gradebook.schema import audit, sightings
from gradkit.gradebook.work import Role

RESUBMISSION_ENDED = (
    "Resubmission has ended, so uploads are closed for those who saw their results."
)


class Hold(StrEnum):
    """Why a learner does not see published results yet. Each ends if they ask to see them."""

    DEADLINE = "the deadline is still ahead"
    OWN_DEADLINE = "their extension or extra time is still running"
    FINISHING = "they first handed in after you published, and may still add to it"


class Publication(NamedTuple):
    """One assignment's, at one moment."""

    is_published: bool
    since: datetime | None
    allows_resubmission: bool
    looks: dict[int, datetime]  # each learner's first
    now: datetime

    @property
    def seen_at(self) -> dict[int, datetime]:
        """The looks after which new work needs acceptance."""
        return {} if self.allows_resubmission else self.looks

    def has_time(self, mark: Mark) -> bool:
        return mark.due is not None and not lateness_at(self.now, mark.due, mark.scheme.late).late

    def hold_on(self, mark: Mark) -> Hold | None:
        if not self.is_published or not self.guards(mark):
            return None
        if self.has_time(mark):
            return Hold.DEADLINE if mark.due == mark.scheme.assignment.due else Hold.OWN_DEADLINE
        first = next((each.work for each in mark.attempts if each.stands), None)
        if not first or first.source != "upload":
            return None
        if mark.due and not lateness_at(first.received_at, mark.due, mark.scheme.late).late:
            return None
        return Hold.FINISHING if self.since and first.received_at > self.since else None

    def guards(self, mark: Mark) -> bool:
        """Whether they have results that are unseen, and would end their handing in."""
        return not self.allows_resubmission and self.is_unseen(mark)

    def is_unseen(self, mark: Mark) -> bool:
        has_results = any(each.role != Role.ASKED for each in mark.attempts)
        return has_results and mark.learner.id not in self.looks

    def shows(self, mark: Mark) -> bool:
        """Call `note_seen` before passing anything on."""
        return self.is_published and not self.hold_on(mark)

    def is_closed(self, mark: Mark) -> bool:
        if self.allows_resubmission or not mark.counted:
            return False
        if not (seen_at := self.seen_at.get(mark.learner.id)):
            return self.shows(mark)
        given = (mark.decision("extension"), mark.decision("extra time"))
        is_reopened = any(each.value and each.at and each.at > seen_at for each in given)
        return not (is_reopened and self.has_time(mark))

    def held_back(self, marks: Iterable[Mark]) -> dict[Hold, list[Mark]]:
        found = defaultdict(list)
        for mark in marks if self.is_published else ():
            if hold := self.hold_on(mark):
                found[hold].append(mark)
        return dict(found)

    def notes(self, marks: Sequence[Mark]) -> Iterator[str]:
        """For staff."""
        chosen = [mark for mark in marks if self.allows_resubmission and mark.is_chosen]
        if chosen:
            yield (
                f"In {chosen[0].assignment}, new work needs acceptance where staff have chosen "
                f"an attempt: {name_some([mark.learner.key for mark in chosen])}."
            )
        for hold, held in self.held_back(marks).items():
            who = name_some([mark.learner.key for mark in held])
            yield f"In {held[0].assignment}, results are held back where {hold}: {who}."


def publication_of(book: Gradebook, assignment: str, learner_id: int | None = None) -> Publication:
    """With a learner, it can speak only of them."""
    seen = select(*sightings.c["learner_id", "at"]).filter_by(assignment=assignment)
    seen = seen if learner_id is None else seen.filter_by(learner_id=learner_id)
    last = select(func.max(audit.c.at)).filter_by(kind="published", assignment=assignment)
    with book.reading() as db:
        is_published = bool(read_fact(db, f"published {assignment}"))
        return Publication(
            is_published,
            db.scalar(last) if is_published else None,
            bool(read_fact(db, RESUBMISSION.format(assignment))),
            dict(db.execute(seen).all()),
            datetime.now(UTC),
        )


def publication_for(book: Gradebook, mark: Mark) -> Publication:
    return publication_of(book, mark.assignment, mark.learner.id)


def publish(
    book: Gradebook, assignment: str, published: bool, by: Signature, resubmission: bool = False
) -> bool:
    """With `resubmission`, learners may read their results and hand in again for credit.

    Returns whether this has ended resubmission.
    """
    name, resubmission = find_assignment(book.course, assignment).id, resubmission and published
    with book.writing() as db:
        was_allowed = bool(read_fact(db, RESUBMISSION.format(name)))
        if resubmission:  # each of staff's acceptances would shut out the next try
            accepted = filter(_is_accepted, read_marks(db, book.course, name, None))
            changes = [mark.change("counts", TOTAL, None) for mark in accepted]
            decide_within(db, book.course, changes, by._replace(why="Resubmission was allowed"))
        set_fact(db, f"published {name}", published)
        log(db, by, "published", assignment=name, after=published)
        if resubmission != was_allowed:
            _switch_resubmission(db, name, resubmission, by)
    return was_allowed and not resubmission


def _switch_resubmission(db: Connection, assignment: str, allowed: bool, by: Signature) -> None:
    set_fact(db, RESUBMISSION.format(assignment), allowed)
    log(db, by, "resubmission", assignment=assignment, after="allowed" if allowed else "ended")
    if not allowed:  # all that they have sent until now was allowed
        db.execute(sightings.update().filter_by(assignment=assignment), {"at": datetime.now(UTC)})
    touch(db, assignment)


def _is_accepted(mark: Mark) -> bool:
    """Under `first`, later work would not count without staff's choice."""
    if not (mark.counted and mark.is_chosen) or mark.scheme.counts == "first":
        return False
    later = mark.attempts[mark.attempts.index(mark.counted) + 1 :]
    is_preferred = any(each.stands and not mark.follows_choice(each) for each in later)
    return mark.counted.follows_feedback and mark.counted.stands and not is_preferred


def note_seen(book: Gradebook, mark: Mark, publication: Publication) -> None:
    """This changes no mark, as only work that is stored later can be affected.

    It is noted while resubmission is allowed too, since that may end before their deadline.
    """
    if publication.is_published and publication.is_unseen(mark):
        with book.writing() as db:
            row = {"assignment": mark.assignment, "learner_id": mark.learner.id}
            db.execute(sightings.insert().prefix_with("OR IGNORE"), row | {"at": datetime.now(UTC)})
