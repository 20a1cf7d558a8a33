"""The course's assignments, as the gradebook sees them."""

import math
from typing import NamedTuple

from gradkit.course import Course
from gradkit.course.settings import Assignment, Item, LatePolicy
from gradkit.support.errors import unknown


class Scheme(NamedTuple):
    """What the course says about marking one assignment."""

    assignment: Assignment
    late: LatePolicy
    counts: str
    points: dict[str, float]  # of exercises and written questions, in course order
    exercises: dict[str, float]
    units: list[list[str]]  # the exercises of each
    questions: list[str]
    max_score: float
    has_extra_credit: bool = False  # nbgrader lets a mark exceed its points

    @classmethod
    def of(cls, course: Course, name: str) -> "Scheme":
        assignment, settings = find_assignment(course, name), course.settings
        points = {item.id: item.points for item in items_of(course, assignment)}
        exercises = {each: points[each] for each in exercises_of(course, assignment)}
        questions = [item for item in points if item not in exercises]
        policies = assignment.late or settings.late, assignment.counts or settings.counts
        units = [[item.id for item in unit.exercises] for unit in course.units_in(assignment)]
        most, has_extra = sum(points.values()), bool(course.nbgrader_root)
        return cls(assignment, *policies, points, exercises, units, questions, most, has_extra)

    def most_for(self, item: str) -> float:
        """Of an item or, for any other name, of the whole: rounded as marks are."""
        return round(self.points.get(item, self.max_score), 2)


def assignments_of(course: Course) -> list[Assignment]:
    """Those of course.yml, and one more for any units that they leave out."""
    listed = list(course.settings.assignments)
    taken = {unit for assignment in listed for unit in assignment.units}
    rest = tuple(
        unit.id
        for unit in course.settings.units
        if unit.id not in taken and unit.exercises + unit.written
    )
    extra = ("unassigned", "Unassigned units") if listed else ("course", course.settings.title)
    return [*listed, Assignment(*extra, rest, weight=0 if listed else 1)] if rest else listed


def find_assignment(course: Course, name: str) -> Assignment:
    known = {each.id.casefold(): each for each in assignments_of(course)}
    if name.casefold() not in known:
        raise unknown("assignment", name, [each.id for each in known.values()])
    return known[name.casefold()]


def due_before(course: Course, name: str) -> list[Assignment]:
    """In order of their deadlines. Those without one come last, and ties are in course order."""
    order = sorted(assignments_of(course), key=lambda a: a.due.timestamp() if a.due else math.inf)
    return order[: order.index(find_assignment(course, name))]


def chosen_assignments(course: Course, name: str | None) -> list[Assignment]:
    return assignments_of(course) if name is None else [find_assignment(course, name)]


def exercises_of(course: Course, assignment: Assignment) -> list[str]:
    return [item.id for unit in course.units_in(assignment) for item in unit.exercises]


def items_of(course: Course, assignment: Assignment) -> list[Item]:
    """Its exercises and written questions, in course order."""
    return [item for unit in course.units_in(assignment) for item in unit.exercises + unit.written]
