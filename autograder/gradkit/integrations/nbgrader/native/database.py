"""Reads and writes nbgrader's gradebook, with the rows that `nbgrader.api` would make."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import sqlalchemy as sql
from sqlalchemy.exc import SQLAlchemyError

from gradkit.integrations.nbgrader.native.directory import Directory
from gradkit.integrations.nbgrader.native.marking import CellMark, Graded
from gradkit.integrations.nbgrader.native.master import Assignment, MasterCell, MasterNotebook
from gradkit.support.errors import GradkitError

_SCHEMA = "e43177bfe90b"  # of nbgrader 0.6 to 0.9
_TYPES = {"duedate": sql.DateTime, "timestamp": sql.DateTime, "extension": sql.Interval}

# From a learner's id, a notebook's score and the seconds that it is late.
Penalty = Callable[[str, float, float], float | None]


def _table(name: str, columns: str) -> sql.TableClause:
    return sql.table(name, *(sql.column(each, _TYPES.get(each)) for each in columns.split()))


_assignments = _table("assignment", "id name duedate")
_students = _table("student", "id first_name last_name")
_submissions = _table("submitted_assignment", "id assignment_id student_id timestamp extension")
_notebooks = _table("submitted_notebook", "id assignment_id notebook_id flagged")
_CELLS = sql.text("""
    SELECT b.id, b.notebook_id, b.name, b.type, COALESCE(g.max_score, t.max_score) AS points
    FROM base_cell b LEFT JOIN grade_cells g ON g.id = b.id
    LEFT JOIN task_cells t ON t.id = b.id""")
_BY_STAFF = sql.text("""
    SELECT s.student_id, n.name, b.name, x.score, x.extra, x.comment, x.is_flagged
    FROM (SELECT notebook_id, cell_id, COALESCE(manual_score, auto_score) AS score,
                 extra_credit AS extra, NULL AS comment, needs_manual_grade AS is_flagged
          FROM grade WHERE manual_score IS NOT NULL OR extra_credit <> 0
          UNION ALL SELECT notebook_id, cell_id, NULL, NULL, manual_comment, NULL
          FROM comment WHERE manual_comment <> '') x
    JOIN base_cell b ON b.id = x.cell_id JOIN notebook n ON n.id = b.notebook_id
    JOIN submitted_notebook sn ON sn.id = x.notebook_id
    JOIN submitted_assignment s ON s.id = sn.assignment_id
    WHERE s.assignment_id = :assignment""")
_SAVE_GRADE = sql.text("""
    UPDATE grade SET auto_score = :score, needs_manual_grade = (:waits OR manual_score IS NOT NULL)
    WHERE notebook_id = :notebook AND cell_id = :cell""")
_ADD_GRADE = sql.text("""
    INSERT INTO grade (id, notebook_id, cell_id, auto_score, needs_manual_grade)
    VALUES (:id, :notebook, :cell, :score, :waits)""")
_SAVE_COMMENT = sql.text("""
    UPDATE comment SET auto_comment = :text WHERE notebook_id = :notebook AND cell_id = :cell""")
_ADD_COMMENT = sql.text("""
    INSERT INTO comment (id, notebook_id, cell_id, auto_comment)
    VALUES (:id, :notebook, :cell, :text)""")
_SCORE = sql.text("""
    SELECT SUM(COALESCE(COALESCE(manual_score, auto_score) + COALESCE(extra_credit, 0), 0))
    FROM grade WHERE notebook_id = :notebook""")
_SAVE_PENALTY = sql.text(
    "UPDATE submitted_notebook SET late_submission_penalty = :penalty WHERE id = :notebook"
)


class Entered(NamedTuple):
    """What staff gave a cell in the formgrader: a mark, or else a comment."""

    student: str
    notebook: str
    cell: str
    score: float | None
    extra: float | None
    comment: str | None
    is_flagged: bool  # the work was graded again after it


class Database:
    def __init__(self, directory: Directory) -> None:
        url = sql.make_url(directory.database_url)
        self.name = url.database if url.drivername == "sqlite" else url.render_as_string()
        if url.drivername == "sqlite" and not Path(url.database or "").is_file():
            raise GradkitError(f"There is no {self.name}. Run `nbgrader generate_assignment`.")
        self._engine = sql.create_engine(url, poolclass=sql.NullPool)
        with self._transaction() as db:
            if db.scalar(sql.text("SELECT version_num FROM alembic_version")) != _SCHEMA:
                raise GradkitError(
                    f"{self.name} is not in the format of nbgrader 0.9. If it is older, back it "
                    "up and run `nbgrader db upgrade`."
                )

    def assignments(self) -> list[Assignment]:
        with self._transaction() as db:
            roles: dict[tuple[str, str], dict[str, Any]] = {}
            for row in db.execute(_CELLS):
                roles.setdefault((row.notebook_id, row.name), {})[row.type] = row
            cells: dict[str, dict[str, MasterCell]] = {}
            for row in db.execute(sql.text("SELECT * FROM source_cell")):
                own = roles.get((row.notebook_id, row.name), {})
                cells.setdefault(row.notebook_id, {})[row.name] = _master_cell(row, own)
            notebooks: dict[str, list[MasterNotebook]] = {}
            for row in db.execute(sql.text("SELECT * FROM notebook ORDER BY name")):
                kernel = json.loads(row.kernelspec or "null") or {}
                notebook = MasterNotebook(row.id, row.name, kernel, cells.get(row.id, {}))
                notebooks.setdefault(row.assignment_id, []).append(notebook)
            return [
                Assignment(row.id, row.name, _in_utc(row.duedate), notebooks[row.id])
                for row in db.execute(sql.select(_assignments).order_by("name"))
                if row.id in notebooks
            ]

    def names(self) -> dict[str, str]:
        """Of every student, by id."""
        with self._transaction() as db:
            rows = db.execute(sql.select(_students))
            return {key: " ".join(filter(None, names)) for key, *names in rows}

    def extensions(self, assignment: Assignment) -> dict[str, timedelta | None]:
        """For each student who has a submission."""
        query = sql.select(*_submissions.c["student_id", "extension"])
        with self._transaction() as db:
            return dict(db.execute(query.filter_by(assignment_id=assignment.id)).tuples().all())

    def entered_by_staff(self, assignment: Assignment) -> list[Entered]:
        with self._transaction() as db:
            return [Entered(*row) for row in db.execute(_BY_STAFF, {"assignment": assignment.id})]

    def save(self, graded: Iterable[tuple[Assignment, Graded]], penalty: Penalty) -> None:
        """All or none. Manual marks, extra credit, comments and flags stay as they are."""
        with self._transaction() as db:
            for assignment, each in graded:
                _save(db, assignment, each, penalty)

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except SQLAlchemyError as error:
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise GradkitError(
                f"nbgrader's gradebook {self.name} cannot be used: {reason}"
            ) from None


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=UTC)


def _master_cell(row: Any, roles: dict[str, Any]) -> MasterCell:
    graded = roles.get("GradeCell") or roles.get("TaskCell")
    commented = roles.get("SolutionCell") or roles.get("TaskCell")
    return MasterCell(
        name=row.name,
        kind=row.cell_type,
        source=row.source or "",
        checksum=row.checksum,
        is_locked=bool(row.locked),
        is_solution="SolutionCell" in roles,
        is_task="TaskCell" in roles,
        points=graded.points if graded else None,
        grade_key=graded.id if graded else "",
        comment_key=commented.id if commented else "",
    )


_STUDENT = sql.select(_students.c.id).where(_students.c.id == sql.bindparam("student"))
_SUBMISSION = sql.select(*_submissions.c["id", "timestamp", "extension"]).filter_by(
    student_id=sql.bindparam("student"), assignment_id=sql.bindparam("assignment")
)
_NOTEBOOKS = sql.select(*_notebooks.c["notebook_id", "id"]).filter_by(
    assignment_id=sql.bindparam("submission")
)


def _save(db: sql.Connection, assignment: Assignment, graded: Graded, penalty: Penalty) -> None:
    who = {"student": graded.student, "assignment": assignment.id}
    at = graded.timestamp and graded.timestamp.replace(tzinfo=None)
    if not db.scalar(_STUDENT, who):
        db.execute(_students.insert(), {"id": graded.student})
    key, earlier, extension = db.execute(_SUBMISSION, who).first() or ("", None, None)
    if not key:
        row = {"assignment_id": assignment.id, "student_id": graded.student, "timestamp": at}
        db.execute(_submissions.insert(), row | {"id": (key := uuid4().hex)})
    elif at:
        db.execute(_submissions.update().filter_by(id=key), {"timestamp": at})
    sent, due = _in_utc(at or earlier), assignment.due
    late = (sent - due - (extension or timedelta())).total_seconds() if sent and due else 0
    keys = dict(db.execute(_NOTEBOOKS, {"submission": key}).tuples().all())
    for master in assignment.notebooks:
        if master.id not in keys:
            keys[master.id] = uuid4().hex
            row = {"id": keys[master.id], "assignment_id": key, "notebook_id": master.id}
            db.execute(_notebooks.insert(), row | {"flagged": False})
        notebook = {"notebook": keys[master.id]}
        _save_cells(db, notebook, master, graded)
        if master.name in graded.marks:
            cost = None
            if late > 0:
                score = db.scalar(_SCORE, notebook) or 0
                cost = penalty(graded.student, score, late)
                cost = cost and min(max(cost, 0), score)
            db.execute(_SAVE_PENALTY, notebook | {"penalty": cost})


def _save_cells(
    db: sql.Connection, notebook: dict[str, str], master: MasterNotebook, graded: Graded
) -> None:
    """A notebook that was not graded this time only gets the rows that it lacks."""
    marks, grades, comments = graded.marks.get(master.name, {}), [], []
    for cell in master.cells.values():
        mark = marks.get(cell.name, CellMark(None))
        if cell.grade_key:
            waits = mark.score is None
            score = mark.meanwhile if waits else mark.score
            grades.append({"cell": cell.grade_key, "score": score, "waits": waits})
        if cell.comment_key:
            text = "No response." if mark.is_untouched else None
            comments.append({"cell": cell.comment_key, "text": text})
    for table, rows, add, save in (
        ("grade", grades, _ADD_GRADE, _SAVE_GRADE),
        ("comment", comments, _ADD_COMMENT, _SAVE_COMMENT),
    ):
        query = sql.text(f"SELECT cell_id FROM {table} WHERE notebook_id = :notebook")
        present = set(db.scalars(query, notebook))
        if new := [r | notebook | {"id": uuid4().hex} for r in rows if r["cell"] not in present]:
            db.execute(add, new)
        if old := [r | notebook for r in rows if marks and r["cell"] in present]:
            db.execute(save, old)
