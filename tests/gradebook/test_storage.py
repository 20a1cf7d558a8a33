"""What damage, a crash, a full disk or a second grader leaves behind."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from benchmarks.durability import Trials
from gradkit.course import Course
from gradkit.gradebook import Gradebook, schema
from gradkit.gradebook.backups import back_up, restore
from gradkit.gradebook.book import FILE
from gradkit.gradebook.outcomes import worth_of
from gradkit.support.errors import GradkitError
from tests.conftest import make_dummy_course
from tests.gradebook.classroom import RIGHT, handed_in


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer gradkit"),
        ("DELETE FROM facts WHERE name = 'secret'", "lost the course's secret"),
        (b"", "gone or empty"),
        (b"not a database" * 100, "restore"),
    ],
)
def test_a_damaged_gradebook_never_gets_a_new_secret(dummy_course, damage, cause):
    with Gradebook(dummy_course) as book:
        path = book.path
    if isinstance(damage, bytes):
        path.write_bytes(damage)
    else:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute(damage)
    with pytest.raises(GradkitError, match=cause):
        Gradebook(dummy_course)


def test_first_openers_agree_on_one_secret(dummy_course):
    def secret(_):
        with Gradebook(dummy_course) as book:
            return book.secret

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(secret, range(8)))) == 1


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    folder = tmp_path_factory.mktemp("durability")
    return Trials(folder, make_dummy_course(folder / "original"), learners=60, only=None)


def test_a_killed_run_resumes(trials):
    outcomes = [trials.killed(share) for share in (0.45, 0.75)]
    assert any(in_time for in_time, _, _ in outcomes)
    assert all(equal for _, _, equal in outcomes)


def test_a_full_disk_is_named_and_loses_nothing(trials):
    complaint, _, equal = trials.starved(0.7)
    assert "Is the disk full?" in complaint
    assert "Traceback" not in complaint
    assert equal


def test_two_graders_at_once(trials):
    assert trials.raced()


@pytest.mark.parametrize("part", [b"def triple", b"a reason", "a page"])
def test_a_damaged_backup_is_refused(room, tmp_path, part):
    room.grade(handed_in("ann", RIGHT))
    room.decide("ann", "score", "triple", 1)
    back_up(room.book, backup := tmp_path / "backup.db")
    whole, elsewhere = (
        backup.read_bytes(),
        Course(room.root, room.book.course.settings, tmp_path / "s"),
    )
    blanked = whole[:-8192] + bytes(4096) + whole[-4096:]
    backup.write_bytes(blanked if part == "a page" else whole.replace(part, part.upper()))
    with pytest.raises(GradkitError, match="cannot be restored"):
        restore(elsewhere, backup)
    assert not (elsewhere.state / FILE).exists()
    backup.write_bytes(whole)
    restore(elsewhere, backup)
    with Gradebook(elsewhere) as book:
        assert book.secret == room.book.secret


def test_stored_sums_give_the_marks_that_the_scores_do(room):
    room.grade(handed_in("ann", RIGHT), handed_in("bo", RIGHT.replace("-x", "x")))
    summed = [room.mark(key) for key in ("ann", "bo")]
    assert [mark.score for mark in summed] == [4, 3]
    with room.book.writing() as db:
        assert set(db.scalars(select(schema.results.c.worth))) == {
            worth_of({"triple": 3, "negate": 1})
        }
        db.execute(schema.results.update(), {"points": None, "graded": None, "worth": None})
    assert [room.mark(key) for key in ("ann", "bo")] == summed
