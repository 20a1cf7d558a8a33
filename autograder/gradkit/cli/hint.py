"""`gradkit hint`"""

from argparse import ArgumentParser, Namespace

from gradkit.course import Course, find_course
from gradkit.learner.checker import Checker, next_to_fix
from gradkit.learner.hints import next_hints
from gradkit.learner.names import exercises_named
from gradkit.learner.work import prepared_folder
from gradkit.report.terminal import styled
from gradkit.source.local import read_work
from gradkit.suite_store import SuiteStore


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="an exercise, or a unit for your next one in it"
    )


def run(arguments: Namespace) -> int:
    course = find_course()
    words = (arguments.id or "").replace(",", " ").split()
    groups = [exercises_named(course, word) for word in words] or [list(course.points)]
    exercises = [each for group in groups for each in _next_among(course, group)]
    if not exercises:
        print("Everything passes, so you need no hint.")
    for exercise in exercises:
        suite = SuiteStore(course)[exercise]
        hints = next_hints(course, suite)
        print(styled(exercise, "1"))
        for number, hint in enumerate(hints, start=1):
            print(f"  Hint {number} of {len(suite.hints)}: {hint}")
        if len(hints) < len(suite.hints):
            print(f"For one more: gradkit hint {exercise}")
        else:
            lesson = f' The lesson\'s section is "{suite.section}".' if suite.section else ""
            print(f"There are no more hints.{lesson}")
    return 0


def _next_among(course: Course, exercises: list[str]) -> list[str]:
    if len(exercises) == 1:
        return exercises
    with Checker(course) as checker:
        result = checker.check(read_work(prepared_folder(course)), exercises)
    first = next_to_fix(result.exercises)
    return [first.id] if first else []
