"""`gradkit reset`"""

from argparse import ArgumentParser, Namespace

from gradkit.course import find_course
from gradkit.learner.reset import restore
from gradkit.learner.work import prepared_folder
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError, unknown


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="an exercise, or a unit for all of its exercises")
    parser.add_argument(
        "--solution", action="store_true", help="adopt the released solution, in place of the stub"
    )


def run(arguments: Namespace) -> int:
    course, name = find_course(), arguments.id
    if name in course.points:
        unit, exercises = course.unit_of[name], [name]
    else:
        try:
            unit = course.unit(name)
        except GradkitError:
            known = [*course.points, *(each.id for each in course.settings.units)]
            raise unknown("exercise or unit", name, known) from None
        exercises = [item.id for item in unit.exercises]
    suites = SuiteStore(course)
    functions = list(dict.fromkeys(suites[exercise].function for exercise in exercises))
    for line in restore(course, prepared_folder(course), unit, functions, arguments.solution):
        print(line)
    return 0
