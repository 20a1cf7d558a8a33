"""Adds imports, states and regrades. Stored attempts stand alone until a regrade."""

import re
from collections import defaultdict
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_ATTEMPTS = """
SELECT assignment, learner_id, work_id, distance, submitted_at, EXISTS (
    SELECT 1 FROM decisions d WHERE d.assignment = a.assignment AND d.learner_id = w.learner_id
    AND kind = 'withdrawn' AND item = CAST(work_id AS TEXT) AND value IS NOT NULL
) AS withdrawn
FROM attempts a JOIN works w ON w.id = work_id ORDER BY assignment, learner_id, work_id
"""
_OWN_ANSWERS = """
UPDATE contents SET own_answers = (
    SELECT json_group_object(question, digest) FROM answers WHERE work_id = contents.work_id
)
"""
_CANVAS_FILE = re.compile(r"_\d+_(\d{1,18})_")


def upgrade() -> None:
    db = op.get_bind()
    _add_columns()
    _add_tables()
    db.exec_driver_sql(_OWN_ANSWERS)
    canvas = "SELECT id, source_name FROM works WHERE source = 'canvas'"
    for work_id, name in db.exec_driver_sql(canvas).all():
        if found := _CANVAS_FILE.search(name):
            db.exec_driver_sql("UPDATE works SET sequence = ? WHERE id = ?", (found[1], work_id))
    for assignment, rows in groupby(db.exec_driver_sql(_ATTEMPTS).all(), lambda row: row[0]):
        _set_roles(db, assignment, list(rows))
    _give_each_attempt_its_own_work(db)
    op.execute("ALTER TABLE attempts DROP COLUMN stated")
    op.execute("ALTER TABLE attempts DROP COLUMN distance")
    if last := db.exec_driver_sql("SELECT max(id) FROM works").scalar():
        db.exec_driver_sql("INSERT INTO facts VALUES ('last work before imports', ?)", (str(last),))


def _add_columns() -> None:
    columns: list[tuple[str, str, Any, str]] = [
        ("works", "sequence", sa.Integer(), "0"),
        ("contents", "own_answers", sa.Text(), "{}"),
        ("contents", "leads", sa.Text(), "[]"),
        ("contents", "beneath", sa.Text(), "[]"),
        ("attempts", "role", sa.Text(), ""),
        ("attempts", "position", sa.Integer(), "0"),
        ("attempts", "timing", sa.Text(), "as-before"),
        ("attempts", "laid", sa.Boolean(), "0"),
    ]
    for table, name, kind, default in columns:
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    for name in ("meant_for", "coverage", "packed"):
        op.add_column("contents", sa.Column(name, sa.Text()))
    op.add_column("decisions", sa.Column("earlier", sa.Text()))


def _add_tables() -> None:
    def needed(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
        return sa.Column(name, kind, nullable=False)

    def key_to(name: str, target: str, **more: Any) -> sa.Column[int]:
        return sa.Column(name, sa.Integer, sa.ForeignKey(target), primary_key=True, **more)

    op.create_table(
        "shelved",
        key_to("work_id", "works.id"),
        sa.Column("beneath", sa.Text, primary_key=True),
        needed("outcomes", sa.LargeBinary),
        needed("notes"),
        sa.Column("public_result", sa.LargeBinary),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer, primary_key=True),
        *(needed("at", sa.DateTime), needed("size", sa.Integer), needed("undone", sa.Boolean)),
        *map(needed, ["name", "digest", "assignments", "words", "insisted", "questions", "added"]),
        sa.Column("worksheet", sa.Text),
        needed("download"),
    )
    op.create_table(
        "deliveries", key_to("import_id", "imports.id"), key_to("work_id", "works.id", index=True)
    )
    op.create_table(
        "regrades",
        sa.Column("id", sa.Integer, primary_key=True),
        *(needed("at", sa.DateTime), needed("who")),
        *(sa.Column("judged", sa.Integer), sa.Column("before", sa.Text)),
    )


def _set_roles(db: sa.Connection, assignment: str, rows: list[Any]) -> None:
    """Fixes the order, and which work that came with other homework counts, as they are today."""
    by_learner = defaultdict(list)
    for row in rows:
        by_learner[row.learner_id].append(row)
    direct = sum(any(not row.distance for row in theirs) for theirs in by_learner.values())
    is_collected = 2 * direct >= len(by_learner)
    update = "UPDATE attempts SET role = ?, position = ? WHERE assignment = ? AND work_id = ?"
    for theirs in by_learner.values():
        if all(row.submitted_at for row in theirs):
            theirs.sort(key=lambda row: row.submitted_at)
        nearest = min((row.distance for row in theirs if not row.withdrawn), default=0)
        for position, row in enumerate(theirs):
            counts = row.distance == nearest and not is_collected
            role = "" if not row.distance else "stand-in" if counts else "aside"
            db.exec_driver_sql(update, (role, position, assignment, row.work_id))


def _give_each_attempt_its_own_work(db: sa.Connection) -> None:
    """A work's results are now those of one state, so two assignments cannot share it."""
    every = "SELECT work_id, assignment FROM attempts ORDER BY work_id, distance, assignment"
    for old, rows in groupby(db.exec_driver_sql(every).all(), lambda row: row.work_id):
        for _, assignment in list(rows)[1:]:
            new = db.exec_driver_sql("SELECT max(id) + 1 FROM works").scalar_one()
            _copy(db, "works", "id", old, new)
            for table in ("contents", "answers", "results", "queue"):
                _copy(db, table, "work_id", old, new)
            moving = "UPDATE attempts SET work_id = ? WHERE work_id = ? AND assignment = ?"
            db.exec_driver_sql(moving, (new, old, assignment))
            for column, kinds, form in [
                ("item", "'lateness', 'withdrawn'", "{}"),
                ("value", "'counts'", "{}"),
                ("basis", "'score'", "attempt {}"),
            ]:
                db.exec_driver_sql(
                    f"UPDATE decisions SET {column} = ? "
                    f"WHERE {column} = ? AND assignment = ? AND kind IN ({kinds})",
                    (form.format(new), form.format(old), assignment),
                )


def _copy(db: sa.Connection, table: str, key: str, old: int, new: int) -> None:
    columns = [row.name for row in db.exec_driver_sql(f"PRAGMA table_info({table})")]
    values = ", ".join("?" if name == key else name for name in columns)
    db.exec_driver_sql(
        f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} = ?", (new, old)
    )
