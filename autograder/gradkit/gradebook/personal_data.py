"""All that the gradebook keeps about one learner, as a zip."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import select

from gradkit.gradebook import kept_work, results, schema, trial_runs, work
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import Gradebook
from gradkit.gradebook.group_comments import group_comments_on
from gradkit.gradebook.parcels import storable
from gradkit.gradebook.people import Learner
from gradkit.gradebook.term import totals_of
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing

_QUERIES = {
    "ids": select(schema.aliases),
    "hand_ins": select(schema.works),
    "decisions": select(schema.decisions),
    "regrade_requests": select(schema.regrade_requests),
    "results_first_seen": select(schema.sightings),
    "lms_users": select(schema.lms_users),
    "sent_to_lms": select(schema.lms_scores).join(schema.lms_users),
    "history": select(schema.audit),
}


def write_data(book: Gradebook, learner: Learner, target: Path, by: Signature) -> None:
    if target.exists():
        raise GradkitError(f"{target} exists already. Choose another name.")
    with replacing(target) as draft:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as packed:
            packed.writestr("data.json", _as_json(_records(book, learner)))
            for each in work.works_of(book, learner.id):
                for name, data in _hand_in(book, each.id):
                    packed.writestr(f"hand-in-{each.id}/{name}", data)
            for exercise, data in trial_runs.kept_for(book, learner.id).items():
                packed.writestr(f"weights/{exercise}.npz", data)
    with book.writing() as db:
        log(db, by, "data exported", learner_id=learner.id)


def _records(book: Gradebook, learner: Learner) -> dict[str, Any]:
    [total] = totals_of(book, [learner.id])
    marks = [part.mark for part in total.parts]
    found: dict[str, Any] = {"course": book.course.settings.title, "learner": learner._asdict()}
    found["term_total"] = total.final
    found["marks"] = [
        {"assignment": m.assignment, "state": m.state, "score": m.score, "max_score": m.max_score}
        | {"due": m.due, "lateness": m.lateness._asdict(), "hand_in_that_counts": m.work_id}
        | {"hand_ins": [a.work.id for a in m.attempts], "group_comments": group_comments_on(m)}
        | {"points": {item: cell._asdict() for item, cell in m.cells().items()}}
        for m in marks
    ]
    with book.reading() as db:
        found["kept_work"] = kept_work.cells_of(db, learner.id)
        runs = select(*schema.trial_runs.c["exercise", "asked_at"]).filter_by(learner_id=learner.id)
        found["trial_runs"] = [{"exercise": name, "asked_at": at} for name, at in db.execute(runs)]
        for name, query in _QUERIES.items():
            rows = db.execute(query.filter_by(learner_id=learner.id))
            found[name] = [{str(key): value for key, value in r._asdict().items()} for r in rows]
    return found


def _hand_in(book: Gradebook, work_id: int) -> Iterator[tuple[str, bytes]]:
    sent = work.handed_in(book, work_id)
    for name, data in (sent.files | sent.attachments).items():
        parts = (part for part in re.split(r"[/\\]", storable(name)) if part.strip("."))
        yield "/".join(["files", *parts]), data
    yield "results.json", _as_json(results.result_of(book, work_id, list(book.course.points)))


def _as_json(value: Any) -> bytes:
    """Not by msgspec, since a file's name need not be valid Unicode."""
    return storable(json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False)).encode()
