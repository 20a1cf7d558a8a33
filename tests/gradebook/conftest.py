import shlex

import pytest

from gradkit.cli import main
from tests.gradebook.classroom import Classroom


@pytest.fixture
def room(dummy_course):
    classroom = Classroom(dummy_course)
    yield classroom
    classroom.book.close()


@pytest.fixture
def run(dummy_course, monkeypatch, capsys):
    monkeypatch.chdir(dummy_course.root)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return "".join(capsys.readouterr())

    return run
