"""Fixtures for all tests: the real course, and a tiny one that is quick to grade."""

import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from gradkit.authoring.stubs import stub_files
from gradkit.course import open_course
from gradkit.judge.judge import Judge
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep tests that share slow fixtures in one process: each file's, and all the videos'."""
    for item in items:
        group = "video" if item.path.parent.name == "video" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def make_dummy_course(folder):
    shutil.copytree(ROOT / "tests/dummy_course", folder, ignore=shutil.ignore_patterns(".*"))
    course = open_course(folder)
    for path, text in stub_files(course).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return course


def grading_with(judge):
    def grade(files, *exercises):
        """Results by exercise. `files` is one script's text, or texts by file name."""
        files = {"answer.py": files} if isinstance(files, str) else files
        data = {
            name: textwrap.dedent(text).encode() if isinstance(text, str) else text
            for name, text in files.items()
        }
        result = judge.judge(Submission("learner", data), exercises or judge.course.points)
        return {each.id: each for each in result.exercises}

    return grade


@pytest.fixture
def dummy_course(tmp_path):
    """A course of its own, which the test may change."""
    return make_dummy_course(tmp_path / "course")


@pytest.fixture(scope="session")
def dummy_judge(tmp_path_factory):
    course = make_dummy_course(tmp_path_factory.mktemp("dummy") / "course")
    with Judge(SuiteStore(course, b"CANARY-SECRET")) as judge:
        yield judge


@pytest.fixture(scope="session")
def grade_dummy(dummy_judge):
    return grading_with(dummy_judge)


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """The real course, with its state kept out of the checkout."""
    return open_course(ROOT, state=tmp_path_factory.mktemp("state") / ".gradkit")


@pytest.fixture(scope="session")
def grade(course):
    """Grades on the real course, in the sandbox."""
    with Judge(SuiteStore(course, b"a secret for tests")) as judge:
        yield grading_with(judge)


@pytest.fixture(scope="session")
def gradkit():
    """Runs the command as a user would, and returns the finished process."""

    def run(*words, cwd, **options):
        command = [sys.executable, "-m", "gradkit", *map(str, words)]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)

    return run
