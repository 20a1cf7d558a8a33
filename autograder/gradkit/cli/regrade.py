"""`gradkit regrade`"""

from argparse import ArgumentParser, Namespace

from gradkit.cli import judging
from gradkit.course import find_course
from gradkit.gradebook import Gradebook
from gradkit.gradebook.audit import Signature, login_name
from gradkit.grading import regrade
from gradkit.report.staff.imports import moves_text
from gradkit.report.staff.warnings import after_regrade
from gradkit.support.errors import GradkitError
from gradkit.support.printable import printable


def configure(parser: ArgumentParser) -> None:
    judging.add_options(parser)


def run(arguments: Namespace) -> int:
    course = find_course()
    only = None if arguments.only is None else course.select(arguments.only)
    with Gradebook(course, create=False) as book, judging.options_from(arguments) as options:
        if course.nbgrader_root:
            from gradkit.integrations.nbgrader.native.both_gradebooks import regrade_notebooks

            if only:
                raise GradkitError("--only does not apply to nbgrader's own tests.")
            judged, moves = regrade_notebooks(book, options, Signature(login_name()))
        else:
            judged, moves = regrade(book, options, only)
        first, *rest = map(printable, after_regrade(book, judged, len(moves)))
    print(first, *[moves_text(moves)] * bool(moves), *rest, sep="\n")
    return 0
