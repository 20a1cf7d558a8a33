"""`gradkit grade`"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import replace

from gradkit import terminal
from gradkit.cli import judging
from gradkit.course import find_course
from gradkit.errors import GradkitError
from gradkit.gradebook import Gradebook, results
from gradkit.grading import grade_path, summary


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="a file, a folder of learners or an LMS download")
    parser.add_argument("--assignment", metavar="ID", help="what it was handed in for")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    judging.add_options(parser)


def run(arguments: Namespace) -> int:
    course = find_course()
    only = None if arguments.only is None else course.select(arguments.only)
    if not arguments.path.exists():
        raise GradkitError(f"There is no file or folder {arguments.path}.")
    with Gradebook(course) as book:
        with judging.options_from(arguments) as options:
            batch = grade_path(book, arguments.path, options, arguments.assignment, only)
        stored = results.results_of(book, ((r.work_id, r.exercises) for r in batch.received))
        judged = (
            replace(result, learner=each.learner)
            for each, result in zip(batch.received, stored, strict=True)
        )
        notes = []
        if arguments.json:
            terminal.print_json(judged)
        elif len(batch.received) == 1:
            print(summary.single_text(next(judged)))
        else:
            print(summary.class_text(book, batch))
            notes = summary.learners_notes(book, batch)
        if attention := summary.attention_text(book, batch, notes):
            print(f"\n{attention}", file=sys.stderr if arguments.json else sys.stdout)
    return 0
