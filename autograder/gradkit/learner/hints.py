"""Hints, one step further each time."""

from gradkit.course import Course
from gradkit.records.suite import Suite


def next_hints(course: Course, suite: Suite) -> list[str]:
    """The hints seen so far, and one more if there is one."""
    counter = course.make_state() / "hints" / suite.id  # one byte for each hint asked for
    counter.parent.mkdir(exist_ok=True)
    with counter.open("ab") as file:
        file.write(b".")
        return suite.hints[: file.tell()]
