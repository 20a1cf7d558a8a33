"""What learners type in the lessons, and their trial runs."""

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, Integer, LargeBinary, Text

revision = "0006"
down_revision = "0005"


def _learner() -> ForeignKey:
    return ForeignKey("learners.id", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "kept_work",
        Column("learner_id", Integer, _learner(), primary_key=True),
        Column("key", Text, primary_key=True),
        Column("revision", Integer, nullable=False),
        Column("size", Integer, nullable=False),
        Column("cell", Text, nullable=False),
    )
    op.create_table(
        "trial_runs",
        Column("id", Integer, primary_key=True),
        Column("learner_id", Integer, _learner(), nullable=False, index=True),
        Column("exercise", Text, nullable=False),
        Column("asked_at", DateTime, nullable=False),
        Column("kept", LargeBinary),
        sqlite_autoincrement=True,
    )
