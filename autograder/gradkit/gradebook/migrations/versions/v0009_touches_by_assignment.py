"""A write notes which assignment it touched, so that the others' marks need not be read again."""

from alembic import op
from sqlalchemy import Column, Integer, Text, UniqueConstraint

revision = "0009"
down_revision = "0008"

_OF_A_WORK = (
    "SELECT learner_id, assignment FROM works JOIN attempts ON work_id = id "
    "WHERE id = {row}.work_id"
)
_TOUCHED_BY = {
    "learners": "VALUES ({row}.id, '')",
    "works": "SELECT {row}.learner_id, assignment FROM attempts WHERE work_id = {row}.id",
    "decisions": "VALUES ({row}.learner_id, {row}.assignment)",
    "attempts": "SELECT learner_id, {row}.assignment FROM works WHERE id = {row}.work_id",
    "answers": _OF_A_WORK,
    "results": _OF_A_WORK,
}
_ROWS = {"insert": ["new"], "update": ["old", "new"], "delete": ["old"]}


def upgrade() -> None:
    for table in _TOUCHED_BY:
        for event in _ROWS:
            op.execute(f"DROP TRIGGER {table}_{event}")
    op.drop_table("touches")
    op.create_table(
        "touches",
        Column("id", Integer, primary_key=True),
        Column("learner_id", Integer, nullable=False),
        Column("assignment", Text, nullable=False),
        UniqueConstraint("learner_id", "assignment"),
        sqlite_autoincrement=True,
    )
    for table, touched in _TOUCHED_BY.items():
        for event, rows in _ROWS.items():
            found = [touched.format(row=row) for row in rows]
            if (table, event) == ("learners", "update"):
                found = ["VALUES (new.id, '_details')"]
            body = "".join(f"REPLACE INTO touches (learner_id, assignment) {f}; " for f in found)
            op.execute(f"CREATE TRIGGER {table}_{event} AFTER {event} ON {table} BEGIN {body}END")
