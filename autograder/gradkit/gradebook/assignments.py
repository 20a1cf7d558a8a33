"""The course's assignments, as the gradebook sees them."""

from gradkit.course import Assignment, Course, Item, unknown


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
    return [*listed, Assignment(*extra, rest)] if rest else listed


def find_assignment(course: Course, name: str) -> Assignment:
    known = {each.id.casefold(): each for each in assignments_of(course)}
    if name.casefold() not in known:
        raise unknown("assignment", name, [each.id for each in known.values()])
    return known[name.casefold()]


def chosen_assignments(course: Course, name: str | None) -> list[Assignment]:
    return assignments_of(course) if name is None else [find_assignment(course, name)]


def exercises_of(course: Course, assignment: Assignment) -> list[str]:
    return [item.id for unit in course.units_in(assignment) for item in unit.exercises]


def items_of(course: Course, assignment: Assignment) -> list[Item]:
    """Its exercises and written questions, in course order."""
    return [item for unit in course.units_in(assignment) for item in unit.exercises + unit.written]
