"""`gradkit update`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gradkit.course import find_course
from gradkit.learner.update import update


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("zip", type=Path, metavar="ZIP", help="the release that you downloaded")


def run(arguments: Namespace) -> int:
    print("\n".join(update(find_course(), arguments.zip.expanduser())))
    return 0
