"""Learners who have left the class. Their work and marks are kept."""

from collections.abc import Iterable, Sequence

from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.people import Learner
from gradkit.gradebook.schema import learners, sign_ins
from gradkit.support.errors import GradkitError

KEPT = "Their work and marks are kept. Importing a roster that lists them brings them back."


def drop(book: Gradebook, learner: Learner, by: Signature) -> None:
    """Take them off the roster, and end their link and sign-ins."""
    theirs = learners.update().filter_by(id=learner.id, on_roster=True)
    with book.writing() as db:
        if not db.execute(theirs, {"on_roster": False, "link_digest": None}).rowcount:
            raise GradkitError(f"{learner.key} is not on the roster.")
        db.execute(sign_ins.delete().filter_by(learner_id=learner.id))
        log(db, by, "dropped", learner_id=learner.id)


def in_class(everyone: Iterable[Learner]) -> list[Learner]:
    """Without a roster, that is everyone."""
    everyone = list(everyone)
    return [each for each in everyone if each.on_roster] or everyone


def without_absent_leavers(marks: Sequence[Mark]) -> list[Mark]:
    """No work is expected of someone who is not in the class, so theirs is not missing."""
    expected = {each.id for each in in_class(mark.learner for mark in marks)}
    return [mark for mark in marks if mark.state != "missing" or mark.learner.id in expected]
