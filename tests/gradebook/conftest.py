import pytest

from tests.gradebook.classroom import Classroom


@pytest.fixture
def room(dummy_course):
    classroom = Classroom(dummy_course)
    yield classroom
    classroom.book.close()
