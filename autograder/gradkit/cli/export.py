"""`gradkit export`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from gradkit import exports
from gradkit.cli.nbgrader_marks import up_to_date_course
from gradkit.course.assignments import find_assignment
from gradkit.gradebook import Gradebook
from gradkit.gradebook.typed import parse_points
from gradkit.support.printable import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("format", type=str.lower, choices=exports.FORMATS)
    parser.add_argument("--assignment", metavar="ID", help="just this assignment")
    parser.add_argument("--out", type=Path, metavar="PATH", help="where to write it")
    parser.add_argument(
        "--worksheet", type=Path, metavar="FILE", help="Moodle's worksheet, or Canvas's gradebook"
    )
    parser.add_argument(
        "--column", default="", metavar="TITLE", help="the assignment's column in the LMS"
    )
    parser.add_argument("--points", metavar="N", help="what the assignment is out of in the LMS")


def _take_roster(*arguments: Any) -> list[str]:
    from gradkit.grading import receive_roster  # few exports need it, and it is slow to import

    return receive_roster(*arguments)


def run(arguments: Namespace) -> int:
    course, form, sheet = up_to_date_course(), arguments.format, arguments.worksheet
    assignment = find_assignment(course, arguments.assignment).id if arguments.assignment else None
    out = arguments.out or Path(exports.default_name(form, assignment))
    worksheet = (sheet.name, sheet.read_bytes()) if sheet else None
    points = None if arguments.points is None else parse_points(arguments.points)
    with Gradebook(course, create=form in exports.PACKAGES) as book:
        to = worksheet, arguments.column, points
        lines = exports.export(book, form, out, assignment, *to, take_roster=_take_roster)
    print(printable("\n".join(lines)))
    return 0
