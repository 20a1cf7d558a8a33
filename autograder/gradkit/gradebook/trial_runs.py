"""When a learner asked for trial runs, and what the latest passing one kept for them."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.schema import trial_runs

PER_HOUR = 6
_HOUR = timedelta(hours=1)


def next_allowed(book: Gradebook, learner_id: int) -> datetime | None:
    """None if they may ask now."""
    query = select(trial_runs.c.asked_at).filter_by(learner_id=learner_id)
    with book.reading() as db:
        asked = db.scalar(query.order_by(trial_runs.c.asked_at.desc()).offset(PER_HOUR - 1))
    return asked + _HOUR if asked and asked + _HOUR > datetime.now(UTC) else None


def begin(book: Gradebook, learner_id: int, exercise: str) -> int:
    now = datetime.now(UTC)
    spent = trial_runs.c.kept.is_(None), trial_runs.c.asked_at < now - _HOUR
    with book.writing() as db:
        db.execute(trial_runs.delete().filter_by(learner_id=learner_id).where(*spent))
        row = {"learner_id": learner_id, "exercise": exercise, "asked_at": now}
        return int(db.execute(trial_runs.insert().returning(trial_runs.c.id), row).scalar_one())


def cancel(book: Gradebook, run_id: int) -> None:
    """One that the server failed to run does not count against the learner."""
    with book.writing() as db:
        db.execute(trial_runs.delete().filter_by(id=run_id))


def keep(book: Gradebook, run_id: int, data: bytes) -> None:
    owner = select(*trial_runs.c["learner_id", "exercise"]).filter_by(id=run_id)
    with book.writing() as db:
        if found := db.execute(owner).first():  # they may have been erased meanwhile
            db.execute(trial_runs.update().filter_by(**found._asdict()), {"kept": None})
            db.execute(trial_runs.update().filter_by(id=run_id), {"kept": data})


def kept_for(book: Gradebook, learner_id: int) -> dict[str, bytes]:
    """By exercise."""
    query = select(*trial_runs.c["exercise", "kept"]).filter_by(learner_id=learner_id)
    with book.reading() as db:
        rows = db.execute(query.where(trial_runs.c.kept.is_not(None)).order_by(trial_runs.c.id))
        return dict[str, bytes](rows.all())
