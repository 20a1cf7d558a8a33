"""When each learner first saw an assignment's published results."""

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, Integer, Text

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    learner = ForeignKey("learners.id", ondelete="CASCADE")
    op.create_table(
        "sightings",
        Column("assignment", Text, primary_key=True),
        Column("learner_id", Integer, learner, primary_key=True),
        Column("at", DateTime, nullable=False),
    )
