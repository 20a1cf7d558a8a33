"""An LMS's users and grade columns, and the marks that were sent to it."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, Float, ForeignKey, Integer, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "lms_users",
        Column("id", Text, primary_key=True),
        Column("learner_id", Integer, ForeignKey("learners.id", ondelete="CASCADE"), index=True),
        Column("name", Text, nullable=False),
        Column("ids", Text, nullable=False),
        Column("is_learner", Boolean, nullable=False),
        Column("listed_as", Text),
        Column("candidates", Text, nullable=False),
        Column("is_held", Boolean, nullable=False),
        Column("launched_at", DateTime),
    )
    op.create_table(
        "lms_columns",
        Column("path", Text, primary_key=True),
        Column("url", Text, nullable=False),
        Column("assignment", Text, nullable=False),
        Column("label", Text, nullable=False),
        Column("points", Float),
        Column("listed_for", Text),
    )
    op.create_table(
        "lms_scores",
        Column("path", Text, ForeignKey("lms_columns.path", ondelete="CASCADE"), primary_key=True),
        Column("user_id", Text, ForeignKey("lms_users.id", ondelete="CASCADE"), primary_key=True),
        Column("given", Float),
        Column("out_of", Float),
        Column("sent_at", DateTime, nullable=False),
        Column("is_accepted", Boolean, nullable=False),
        Column("tries", Integer, nullable=False),
        Column("fault", Text, nullable=False),
    )
