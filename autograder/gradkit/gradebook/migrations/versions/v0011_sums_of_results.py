"""The sums of a work's scores, beside the scores."""

import hashlib

import msgspec
from alembic import op
from sqlalchemy import Column, Float, Integer, Text

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("results", Column("points", Float))
    op.add_column("results", Column("graded", Integer))
    op.add_column("results", Column("worth", Text))
    db = op.get_bind()
    for work_id, packed in db.exec_driver_sql("SELECT work_id, outcomes FROM results").all():
        outcomes = msgspec.msgpack.decode(packed)  # each begins: status, score, max_score
        scores = [each[1] for each in outcomes.values() if each[1] is not None]
        most = {name: float(each[2]) for name, each in outcomes.items()}
        worth = hashlib.sha256(msgspec.msgpack.encode(most, order="sorted")).hexdigest()[:32]
        db.exec_driver_sql(
            "UPDATE results SET points = ?, graded = ?, worth = ? WHERE work_id = ?",
            (sum(scores), len(scores), worth, work_id),
        )
