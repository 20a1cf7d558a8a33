"""One row of results per work, and a note of whom each write touched."""

import json
from itertools import groupby

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_OLD_RESULTS = """
SELECT old_results.*, data FROM old_results LEFT JOIN blobs ON digest = record
ORDER BY work_id, exercise
"""
_OWNER = "(SELECT learner_id FROM works WHERE id = {row}.work_id)"
_LEARNER_IN = {
    "learners": "{row}.id",
    "works": "{row}.learner_id",
    "decisions": "{row}.learner_id",
    "attempts": _OWNER,
    "answers": _OWNER,
    "results": _OWNER,
}


def upgrade() -> None:
    _gather_results()
    op.create_table(
        "touches",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("learner_id", sa.Integer(), nullable=False, unique=True),
        sqlite_autoincrement=True,
    )
    for table, learner in _LEARNER_IN.items():
        for event, row in (("insert", "new"), ("update", "new"), ("delete", "old")):
            op.execute(
                f"CREATE TRIGGER {table}_{event} AFTER {event} ON {table} BEGIN "
                f"REPLACE INTO touches (learner_id) VALUES ({learner.format(row=row)}); END"
            )
    op.execute("DELETE FROM facts WHERE name IN ('changes', 'points')")


def _gather_results() -> None:
    op.rename_table("results", "old_results")
    results = op.create_table(
        "results",
        sa.Column("work_id", sa.Integer(), sa.ForeignKey("works.id"), primary_key=True),
        sa.Column("outcomes", sa.LargeBinary(), nullable=False),
    )
    db = op.get_bind()
    for work_id, rows in groupby(db.exec_driver_sql(_OLD_RESULTS), lambda row: row.work_id):
        outcomes = {
            row.exercise: (
                row.status,
                row.score,
                msgspec.msgpack.decode(row.data)["max_score"],
                row.mistakes.split(),
                row.behaviour,
                row.metrics and json.loads(row.metrics),
                row.version,
                row.record,
            )
            for row in rows
        }
        packed = msgspec.msgpack.encode(outcomes)
        db.execute(results.insert(), {"work_id": work_id, "outcomes": packed})
    op.drop_table("old_results")
