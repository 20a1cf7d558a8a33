"""A gradebook from an earlier gradkit opens whole."""

import json
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from gradkit import grading
from gradkit.course import Course
from gradkit.gradebook import Gradebook, audit, imports, migrations, results, schema
from gradkit.gradebook.book import FILE
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.outcomes import Stored, read_outcomes
from tests.gradebook.classroom import CUBES, IN_TURN, RIGHT, STAFF, WRITTEN, handed_in

TRIGGERS = "SELECT sql FROM sqlite_master WHERE type = 'trigger' ORDER BY name"


def test_migrations_make_what_a_new_gradebook_has(room):
    with create_engine("sqlite://").begin() as db, room.book.reading() as new:
        migrations.upgrade(db)
        context = MigrationContext.configure(db)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []
        assert db.exec_driver_sql(TRIGGERS).all() == new.exec_driver_sql(TRIGGERS).all() != []


def stored(book):
    with book.reading() as db:
        return dict(read_outcomes(db, Stored))


def marks(book):
    return [(str(mark), mark.cells(), mark.decisions) for mark in class_marks(book, "first")]


@pytest.fixture
def first_revision(room, tmp_path):
    """The room's gradebook as revision 0001 held it, with a row for each result."""
    room.grade(handed_in("ann", RIGHT + WRITTEN), handed_in("bo", CUBES), handed_in("cy", "\0"))
    room.decide("bo", "score", "negate", 0.5)
    timed = results.result_of(room.book, room.mark("ann").work_id, ["triple"])
    timed.exercises[0].metrics = {"accuracy": 0.5}
    results.save(room.book, {room.mark("ann").work_id: timed})
    course = Course(room.root, room.book.course.settings, tmp_path / "earlier")
    engine = create_engine(f"sqlite:///{course.make_state() / FILE}")
    with engine.begin() as db:
        migrations.upgrade(db, "0001")
    engine.dispose()
    with closing(sqlite3.connect(course.state / FILE)) as db, db:
        db.execute("ATTACH ? AS new", [str(room.book.path)])
        for name in [
            "facts",
            "learners",
            "aliases",
            "blobs",
            "works",
            "contents",
            "answers",
            "decisions",
            "audit",
        ]:
            columns = ", ".join(
                f'"{row[1]}"' for row in db.execute(f"PRAGMA main.table_info({name})")
            )
            db.execute(f"INSERT INTO main.{name} SELECT {columns} FROM new.{name}")
        db.execute("INSERT INTO main.attempts SELECT assignment, work_id, 1, 0 FROM new.attempts")
        for column in ("unreadable", "intake_notes", "notes"):
            texts = f"SELECT json_group_array(value ->> 'text') FROM json_each({column})"
            db.execute(f"UPDATE main.contents SET {column} = ({texts})")
        for work_id, theirs in stored(room.book).items():
            for exercise, o in theirs.items():
                row = [work_id, exercise, o.status, o.score, o.version, o.behaviour]
                row += [" ".join(o.mistakes), o.metrics and json.dumps(o.metrics), o.record]
                db.execute("INSERT INTO main.results VALUES (?,?,?,?,?,?,?,?,?)", row)
    return course


def test_a_gradebook_of_the_first_revision_opens_whole(room, first_revision):
    with Gradebook(first_revision) as book:
        assert book.secret == room.book.secret
        assert stored(book) == stored(room.book)
        assert marks(book) == marks(room.book)
        assert audit.trail(book) == audit.trail(room.book)
        with book.reading() as migrated, room.book.reading() as new:
            sums = "SELECT work_id, points, graded, worth FROM results"
            assert migrated.exec_driver_sql(sums).all() == new.exec_driver_sql(sums).all()
        grading.grade(book, [handed_in("bo", RIGHT)], IN_TURN)
        assert class_marks(book, "first")[1].score == 3.5


def test_a_migration_that_fails_changes_nothing(first_revision):
    with closing(sqlite3.connect(first_revision.state / FILE, isolation_level=None)) as db:
        db.execute("CREATE TABLE touches (in_the_way)")
        before = list(db.iterdump())
        with pytest.raises(Exception, match="touches already exists"):
            Gradebook(first_revision)
        assert list(db.iterdump()) == before


def test_work_that_came_with_other_homework_keeps_its_part(room, first_revision):
    with closing(sqlite3.connect(first_revision.state / FILE)) as db, db:
        db.execute("UPDATE attempts SET distance = 2")
        db.execute("INSERT INTO attempts SELECT 'second', work_id, 0, 0 FROM attempts")
    with Gradebook(first_revision) as book:
        assert [each[:2] for each in marks(book)] == [each[:2] for each in marks(room.book)]
        first, second = ({m.work_id for m in class_marks(book, a)} for a in ("first", "second"))
        assert len(first | second) == 6
        grading.grade(book, [handed_in("ann", CUBES)], IN_TURN)
        assert class_marks(book, "first")[0].score == 1  # a hand-in takes its place


def test_grading_a_download_again_after_migrating_adds_nothing(room, first_revision):
    room.edit("solutions/unit1_scaling.py", "np.negative(x)", "np.positive(x)")
    with Gradebook(first_revision) as book:
        before, scan = marks(book), {"scan.pdf": b"%PDF-"}
        for _ in range(2):
            batch = grading.grade(book, [handed_in("bo", CUBES, attachments=scan)], IN_TURN)
            assert (marks(book), batch.received[0].work_id) == (before, 2)
        imports.undo(book, batch.number, STAFF)
        assert marks(book) == before
        moves = {move.learner: move.after for move in grading.regrade(book, IN_TURN).moves}
        assert moves["bo"].startswith("pending")  # the scan may hold the written answer
