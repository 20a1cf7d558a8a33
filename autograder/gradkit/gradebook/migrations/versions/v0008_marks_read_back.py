"""What the LMS's gradebook was found to hold, beside what was sent to it."""

from alembic import op
from sqlalchemy import Boolean, Column, Float

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("lms_scores", Column("is_read", Boolean, nullable=False, server_default="0"))
    op.add_column("lms_scores", Column("held", Float))
