"""Staff and their sign-ins, rubrics, the marking queue's claims, and regrade requests."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, Float, ForeignKey, Integer, Text

revision = "0005"
down_revision = "0004"


def _learner() -> ForeignKey:
    return ForeignKey("learners.id", ondelete="CASCADE")


def upgrade() -> None:
    op.add_column("decisions", Column("rubric", Text))
    op.create_table(
        "staff",
        Column("id", Integer, primary_key=True),
        Column("name", Text, nullable=False, unique=True),
        Column("role", Text, nullable=False),
        Column("sections", Text),
        Column("is_active", Boolean, nullable=False),
        Column("outside_id", Text, unique=True),
        Column("invitation_digest", Text, unique=True),
    )
    op.create_table(
        "sign_ins",
        Column("digest", Text, primary_key=True),
        Column("staff_id", Integer, ForeignKey("staff.id")),
        Column("learner_id", Integer, _learner(), index=True),
        Column("ends_at", DateTime, nullable=False),
        Column("framed_by", Text),
    )
    op.create_table(
        "rubric_items",
        Column("id", Integer, primary_key=True),
        Column("assignment", Text, nullable=False),
        Column("question", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("points", Float, nullable=False),
        Column("version", Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "claims",
        Column("learner_id", Integer, _learner(), primary_key=True),
        Column("assignment", Text, primary_key=True),
        Column("question", Text, primary_key=True),
        Column("staff_id", Integer, ForeignKey("staff.id"), nullable=False),
        Column("ends_at", DateTime, nullable=False),
    )
    op.create_table(
        "regrade_requests",
        Column("id", Integer, primary_key=True),
        Column("learner_id", Integer, _learner(), nullable=False, index=True),
        Column("assignment", Text, nullable=False),
        Column("item", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("score", Float),
        Column("asked_at", DateTime, nullable=False),
        Column("reply", Text),
        Column("replied_by", Text),
        Column("replied_at", DateTime),
        sqlite_autoincrement=True,
    )
