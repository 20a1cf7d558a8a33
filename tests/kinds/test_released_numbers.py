"""Once learners have their numbers, other numbers never decide their marks."""

import shutil

import pytest

from gradkit.authoring.released_numbers import file_of
from gradkit.course import open_course
from gradkit.integrations.nbgrader import export
from gradkit.judge.judge import Judge
from gradkit.kit.release import release
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError
from tests.conftest import grading_with
from tests.kinds.conftest import blocks, write_course
from tests.kinds.test_questions import OWN, own_answer


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("numbers"), *blocks(OWN, "python"))
    version = SuiteStore(course, b"s")["layer_size"].version
    release(course, tmp_path_factory.mktemp("released") / "kit")
    assert SuiteStore(course, b"s")["layer_size"].version == version  # so nothing is regraded
    return course


def edited(course, folder, old, new):
    path = shutil.copytree(course.root, folder / "course") / "autograder/checks/lesson.py"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return open_course(folder / "course")


def graded(course, code):
    with Judge(SuiteStore(course, b"s")) as judge:
        return grading_with(judge)(code)["layer_size"]


def test_other_numbers_make_the_mark_wait_and_stop_a_release(released, example, tmp_path):
    right = own_answer(example(OWN), "learner")
    course = edited(released, tmp_path, "100, 1000", "100, 900")
    result = graded(course, right)
    given = SuiteStore(released)["layer_size"].quiz
    assert (result.score, result.hold.reason) == (None, "changed_numbers")
    assert given.numbers[given.position_for("learner")] in result.message
    assert graded(course, "def layer_size(): return 'learner', None").score == 0
    with pytest.raises(GradkitError, match="other numbers than the ones that were released"):
        release(course, tmp_path / "kit")
    assert not (tmp_path / "kit").exists()


def test_the_key_may_still_be_corrected(released, example, tmp_path):
    course = edited(released, tmp_path, "n * m + m", "n * m")
    assert graded(course, own_answer(example(OWN), "learner", bias=False)).score == 4


def test_an_nbgrader_export_keeps_the_numbers_too(tmp_path):
    course = write_course(tmp_path / "course", *blocks(OWN, "python"))
    export.write(course, b"s", tmp_path / "out", None)
    kept = (course.root / file_of("layer_size")).read_text()
    assert (tmp_path / "out/gradkit_private/hw" / file_of("layer_size")).read_text() == kept
