"""The exercises that a learner means by one word."""

import contextlib
import difflib

from gradkit.course import Course
from gradkit.support.errors import GradkitError, unknown


def exercises_named(course: Course, word: str) -> list[str]:
    """An exercise, or all of those in a unit or an assignment."""
    if word in course.points:
        return [word]
    with contextlib.suppress(GradkitError):
        return [item.id for item in course.unit(word).exercises]
    with contextlib.suppress(GradkitError):
        units = course.units_in(course.assignment(word))
        return [item.id for unit in units for item in unit.exercises]
    similar = difflib.get_close_matches(word, course.points)  # all of them would fill the screen
    groups = [each.id for each in course.settings.units]
    groups += [each.id for each in course.settings.assignments]
    raise unknown("exercise, unit or assignment", word, [*similar, *groups])
