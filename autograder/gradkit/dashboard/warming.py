"""Reads marks as they change, so that no page has to read a whole term's at once."""

import threading
from contextlib import suppress

from gradkit.course.assignments import assignments_of
from gradkit.gradebook import Gradebook
from gradkit.gradebook.marks import class_marks
from gradkit.support.errors import GradkitError

_PAUSE_SECONDS = 2


def read_all_marks(book: Gradebook) -> None:
    with suppress(GradkitError):  # the page that needs them will say what is wrong
        for assignment in assignments_of(book.course):
            class_marks(book, assignment.id)


def keep_reading(book: Gradebook, until: threading.Event) -> None:
    while not until.wait(_PAUSE_SECONDS):
        read_all_marks(book)
