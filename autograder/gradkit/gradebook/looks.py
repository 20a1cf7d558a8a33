"""What marks need to know of a learner's first look at their published results."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Select, select

from gradkit.course import Course
from gradkit.course.assignments import find_assignment
from gradkit.gradebook.audit import RESUBMISSION
from gradkit.gradebook.book import among, read_fact, set_fact
from gradkit.gradebook.decisions import decided, own_deadline
from gradkit.gradebook.lateness import Timing
from gradkit.gradebook.schema import attempts, sightings, works
from gradkit.support.moments import time_zone

_MET = "deadlines met in {}"  # a fact about an assignment


class Look(NamedTuple):
    at: datetime
    met: dict[int, datetime]  # by work: the deadline that staff said it met


def looks_before_more_work(
    db: Connection, assignment: str, learner_ids: Collection[int] | None
) -> dict[int, Look]:
    """By learner, where more of their work has been stored since."""
    if read_fact(db, RESUBMISSION.format(assignment)):
        return {}
    rows = db.execute(_stored_since(assignment, learner_ids)).all()
    said = (read_fact(db, _MET.format(assignment)) or {}) if rows else {}
    met = {int(work_id): datetime.fromisoformat(due) for work_id, due in said.items()}
    return {row.learner_id: Look(row.at, met) for row in rows}


def note_deadlines_met(
    db: Connection, course: Course, assignment: str, learner_ids: Collection[int]
) -> None:
    """Call it as staff say that work was on time, so that a later extension cannot undo that."""
    query = _stored_since(assignment, learner_ids).where(attempts.c.timing == Timing.ON_TIME)
    if not (rows := db.execute(query).all()):
        return
    made, zone = decided(db, assignment, learner_ids), time_zone(course.settings.timezone)
    due, said = find_assignment(course, assignment).due, read_fact(db, _MET.format(assignment))
    own = {str(row.id): own_deadline(due, made[row.learner_id], zone) for row in rows}
    new = {work_id: each.isoformat() for work_id, each in own.items() if each}
    set_fact(db, _MET.format(assignment), new | (said or {}))


def _stored_since(
    assignment: str, learner_ids: Collection[int] | None
) -> Select[int, int, datetime]:
    query = select(*works.c["id", "learner_id"], sightings.c.at).select_from(works.join(attempts))
    query = query.join(sightings, sightings.c.learner_id == works.c.learner_id).where(
        attempts.c.assignment == assignment,
        sightings.c.assignment == assignment,
        works.c.received_at > sightings.c.at,
    )
    return query if learner_ids is None else query.where(among(works.c.learner_id, learner_ids))
