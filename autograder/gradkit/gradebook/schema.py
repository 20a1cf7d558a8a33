"""The gradebook's tables. A change here needs a migration in migrations/versions/."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

from gradkit.records import Note

REVISION = "0011"  # the latest migration
LAST_WORK_BEFORE_IMPORTS = "last work before imports"  # a fact, in a migrated gradebook
OLDER_WORKS = "older works"  # which staff say came before those that were graded earlier
ERASURES = "erasures"  # how many there have been
GROUP_COMMENTS = "group comments: {}"  # an assignment's: by exercise/group, the text and who
_decode_json = json.JSONDecoder().raw_decode  # `json.loads` is far slower on a short text


class Moment(TypeDecorator[datetime]):
    """SQLite drops time zones, so every time is stored in UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], Any]:
        """In one step, as a class has thousands."""
        return lambda text: text and datetime.fromisoformat(f"{text}Z")


class Json(TypeDecorator[Any]):
    """Stored as text, since SQLite would turn a JSON column's numbers into its own."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else _decode_json(value)[0]


class Notes(TypeDecorator[list[Note]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: list[Note] | None, dialect: Dialect) -> str:
        return json.dumps(msgspec.to_builtins(value))  # a file's name need not be valid Unicode

    def process_result_value(self, value: str | None, dialect: Dialect) -> list[Note]:
        return [Note(**fields) for fields in json.loads(value or "[]")]


metadata = MetaData()

facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Json, nullable=False),
)

learners = Table(
    "learners",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("section", Text, nullable=False),
    Column("on_roster", Boolean, nullable=False),
    Column("link_digest", Text, unique=True),
    sqlite_autoincrement=True,
)

aliases = Table(
    "aliases",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("learner_id", ForeignKey("learners.id"), nullable=False, index=True),
)

blobs = Table(
    "blobs",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# What a learner handed in at one time.
works = Table(
    "works",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("learner_id", ForeignKey("learners.id"), nullable=False, index=True),
    Column("digest", Text, nullable=False),
    Column("submitted_at", Moment),
    Column("received_at", Moment, nullable=False),
    Column("marked_late", Boolean, nullable=False),
    Column("readable", Boolean, nullable=False),
    Column("source", Text, nullable=False),
    Column("source_id", Text, nullable=False),
    Column("source_name", Text, nullable=False),
    Column("sequence", Integer, nullable=False),  # Canvas's file id, or 0
)

# Apart from `works`, so that queries over a class read only narrow rows.
contents = Table(
    "contents",
    metadata,
    Column("work_id", ForeignKey("works.id"), primary_key=True),
    Column("files", Json, nullable=False),  # {path: blob}
    Column("unreadable", Notes, nullable=False),
    Column("intake_notes", Notes, nullable=False),
    Column("notes", Notes, nullable=False),
    Column("public_result", LargeBinary),
    Column("own_answers", Json, nullable=False),  # {question: blob}; `answers` has the state's
    Column("leads", Json, nullable=False),
    Column("beneath", Json, nullable=False),  # the works that it is laid over, oldest first
    Column("meant_for", Text),  # the assignment that its text was read for; empty for any
    Column("coverage", Json),  # the units that it answers, and those that are present
    Column("packed", Json),  # the whole Submission; null where an earlier gradkit stored it
)

# A work, as an attempt at one assignment, or at several while it is unclear which.
attempts = Table(
    "attempts",
    metadata,
    Column("assignment", Text, primary_key=True),
    Column("work_id", ForeignKey("works.id"), primary_key=True, index=True),
    Column("role", Text, nullable=False),  # see work.Role
    Column("position", Integer, nullable=False),  # among the learner's attempts at it
    Column("timing", Text, nullable=False),  # see lateness.Timing
    Column("laid", Boolean, nullable=False),  # false until a migrated attempt is regraded
)

# The results of a work's other states: see states.py.
shelved = Table(
    "shelved",
    metadata,
    Column("work_id", ForeignKey("works.id"), primary_key=True),
    Column("beneath", Text, primary_key=True),
    Column("outcomes", LargeBinary, nullable=False),
    Column("notes", Notes, nullable=False),
    Column("public_result", LargeBinary),
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("size", Integer, nullable=False),
    Column("undone", Boolean, nullable=False),
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("assignments", Json, nullable=False),
    Column("words", Json, nullable=False),
    Column("insisted", Text, nullable=False),  # an assignment that staff chose against the files
    Column("questions", Json, nullable=False),
    Column("added", Json, nullable=False),  # the learners whom it added
    Column("worksheet", Json),
    Column("download", Json, nullable=False),  # last, as it is large
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("import_id", ForeignKey("imports.id"), primary_key=True),
    Column("work_id", ForeignKey("works.id"), primary_key=True, index=True),
)

regrades = Table(
    "regrades",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("who", Text, nullable=False),
    Column("judged", Integer),  # null until it has finished
    Column("before", Json),  # every mark, until it has finished
)

queue = Table(
    "queue",
    metadata,
    Column("work_id", ForeignKey("works.id"), primary_key=True),
    Column("exercises", Json, nullable=False),
)

answers = Table(
    "answers",
    metadata,
    Column("work_id", ForeignKey("works.id"), primary_key=True),
    Column("question", Text, primary_key=True),
    Column("digest", ForeignKey("blobs.digest"), nullable=False),
)

results = Table(
    "results",
    metadata,
    Column("work_id", ForeignKey("works.id"), primary_key=True),
    Column("outcomes", LargeBinary, nullable=False),  # see outcomes.py
    # Their sums. Where these are null, the outcomes are added up at each reading.
    Column("points", Float),
    Column("graded", Integer),
    Column("worth", Text),
)

decisions = Table(
    "decisions",
    metadata,
    Column("assignment", Text, primary_key=True),
    Column("learner_id", ForeignKey("learners.id"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("value", Json),  # null once taken back
    Column("basis", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("who", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("why", Text, nullable=False),
    Column("earlier", Json),  # of a written answer: the marks of its other texts, by digest
    Column("rubric", Json),  # of a written answer: how each text's mark was made up, by digest
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("who", Text, nullable=False),
    Column("why", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("learner_id", ForeignKey("learners.id"), index=True),
    Column("assignment", Text, nullable=False),
    Column("item", Text, nullable=False),
    Column("before", Json),
    Column("after", Json),
)

staff = Table(
    "staff",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("sections", Json),  # null for all
    Column("is_active", Boolean, nullable=False),
    Column("outside_id", Text, unique=True),
    Column("invitation_digest", Text, unique=True),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("staff_id", ForeignKey("staff.id")),
    Column("learner_id", ForeignKey("learners.id", ondelete="CASCADE"), index=True),
    Column("ends_at", Moment, nullable=False),
    Column("framed_by", Json),
)

rubric_items = Table(
    "rubric_items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("points", Float, nullable=False),
    Column("version", Integer, nullable=False),
    sqlite_autoincrement=True,
)

# The written answers that a marker has open.
claims = Table(
    "claims",
    metadata,
    Column("learner_id", ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True),
    Column("assignment", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    Column("staff_id", ForeignKey("staff.id"), nullable=False),
    Column("ends_at", Moment, nullable=False),
)

regrade_requests = Table(
    "regrade_requests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("learner_id", ForeignKey("learners.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("assignment", Text, nullable=False),
    Column("item", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("score", Float),  # when they asked
    Column("asked_at", Moment, nullable=False),
    Column("reply", Text),  # null while it is open
    Column("replied_by", Text),
    Column("replied_at", Moment),
    sqlite_autoincrement=True,
)

# When a learner first saw their published results: see publishing.py.
sightings = Table(
    "sightings",
    metadata,
    Column("assignment", Text, primary_key=True),
    Column("learner_id", ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True),
    Column("at", Moment, nullable=False),
)

# What a learner has typed in the lessons, cell by cell.
kept_work = Table(
    "kept_work",
    metadata,
    Column("learner_id", ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("revision", Integer, nullable=False),  # rises with each of their saves
    Column("size", Integer, nullable=False),
    Column("cell", Text, nullable=False),  # a `kept_work.Cell`, as JSON
)

trial_runs = Table(
    "trial_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("learner_id", ForeignKey("learners.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("exercise", Text, nullable=False),
    Column("asked_at", Moment, nullable=False),
    Column("kept", LargeBinary),  # an .npz file, such as trained weights
    sqlite_autoincrement=True,
)

# Everyone whom a connected LMS has told us of: see integrations/lti/.
lms_users = Table(
    "lms_users",
    metadata,
    Column("id", Text, primary_key=True),  # the LMS's own
    Column("learner_id", ForeignKey("learners.id", ondelete="CASCADE"), index=True),
    Column("name", Text, nullable=False),
    Column("ids", Json, nullable=False),  # by the kind of alias
    Column("is_learner", Boolean, nullable=False),  # false for staff, and after a drop
    Column("listed_as", Text),  # their role on the LMS's roster, if they are on it
    Column("candidates", Json, nullable=False),  # the learners whom they may be
    Column("is_held", Boolean, nullable=False),  # staff untied them, so only staff tie them again
    Column("launched_at", Moment),  # of their last launch, if that was as a learner
)

lms_columns = Table(
    "lms_columns",
    metadata,
    Column("path", Text, primary_key=True),  # of its URL, as one LMS may have several host names
    Column("url", Text, nullable=False),
    Column("assignment", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("points", Float),
    Column("listed_for", Text),  # the assignment that the LMS's list last gave it
)

# The last thing that was sent to each cell of the LMS's gradebook.
lms_scores = Table(
    "lms_scores",
    metadata,
    Column("path", ForeignKey("lms_columns.path", ondelete="CASCADE"), primary_key=True),
    Column("user_id", ForeignKey("lms_users.id", ondelete="CASCADE"), primary_key=True),
    Column("given", Float),  # null empties the cell
    Column("out_of", Float),
    Column("sent_at", Moment, nullable=False),
    Column("is_accepted", Boolean, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("fault", Text, nullable=False),
    Column("is_read", Boolean, nullable=False, server_default="0"),  # back, since it was accepted
    Column("held", Float),  # what the cell held then, on the scale of `out_of`
)

# The latest change to each learner's mark for each assignment, in order. Triggers keep it, so that
# no writer can forget to.
touches = Table(
    "touches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("learner_id", Integer, nullable=False),  # they may have been merged away
    Column("assignment", Text, nullable=False),  # or one of the two below
    UniqueConstraint("learner_id", "assignment"),
    sqlite_autoincrement=True,
)
EVERY_ASSIGNMENT = ""
DETAILS = "_details"  # such as their name or section, on which no mark depends

PARTS_OF_A_WORK = (contents, attempts, shelved, deliveries, queue, answers, results)

_OF_A_WORK = (
    "SELECT learner_id, assignment FROM works JOIN attempts ON work_id = id "
    "WHERE id = {row}.work_id"
)
# Every table that a mark is read from, with the learner and assignments that a row is about.
_TOUCHED_BY = {
    learners: f"VALUES ({{row}}.id, '{EVERY_ASSIGNMENT}')",
    works: "SELECT {row}.learner_id, assignment FROM attempts WHERE work_id = {row}.id",
    decisions: "VALUES ({row}.learner_id, {row}.assignment)",
    attempts: "SELECT learner_id, {row}.assignment FROM works WHERE id = {row}.work_id",
    answers: _OF_A_WORK,
    results: _OF_A_WORK,
}
_ROWS = {"insert": ["new"], "update": ["old", "new"], "delete": ["old"]}


def _trigger(table: Table, event: str) -> str:
    touched = [_TOUCHED_BY[table].format(row=row) for row in _ROWS[event]]
    if table is learners and event == "update":
        touched = [f"VALUES (new.id, '{DETAILS}')"]
    body = "".join(f"REPLACE INTO touches (learner_id, assignment) {each}; " for each in touched)
    return f"CREATE TRIGGER {table}_{event} AFTER {event} ON {table} BEGIN {body}END"


TRIGGERS = [_trigger(table, event) for table in _TOUCHED_BY for event in _ROWS]
