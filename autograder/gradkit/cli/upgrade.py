"""`gradkit upgrade`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gradkit.course import bundled_root, find_course
from gradkit.course.stock import Step, upgrade
from gradkit.support.errors import GradkitError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--base",
        type=Path,
        metavar="DIR",
        help="for an older course: an unedited copy of its start",
    )


def run(arguments: Namespace) -> int:
    course, stock = find_course(), bundled_root()
    if not course.is_editable or course.root == stock:
        raise GradkitError("There is no course of your own here. Make one: gradkit new DIR")
    steps = upgrade(course.root, stock, arguments.base and arguments.base.expanduser())
    for step in filter(steps.__contains__, Step):
        print(f"{step}:", *steps[step], sep="\n  ")
    if steps:
        print(
            "Review it with `git diff`. Then run `gradkit stubs` and `gradkit verify`, and commit."
        )
    else:
        print("Your course has all that this gradkit's course has changed.")
    return int(Step.CONFLICT in steps)
