"""`gradkit regrade`"""

from argparse import ArgumentParser, Namespace

from gradkit.cli import judging
from gradkit.course import find_course
from gradkit.gradebook import Gradebook
from gradkit.grading import regrade
from gradkit.grading.summary import mark_text, table


def configure(parser: ArgumentParser) -> None:
    judging.add_options(parser)


def run(arguments: Namespace) -> int:
    course = find_course()
    only = None if arguments.only is None else course.select(arguments.only)
    with Gradebook(course, create=False) as book, judging.options_from(arguments) as options:
        judged, moves = regrade(book, options, only)
    if not judged:
        print("Every result is up to date.")
        return 0
    print(f"Submissions judged again: {judged}. Marks that moved: {len(moves)}.")
    if moves:
        rows = [[b.learner.key, b.assignment, mark_text(a), mark_text(b)] for a, b in moves]
        print(table([["Learner", "Assignment", "Before", "After"], *rows]))
    return 0
