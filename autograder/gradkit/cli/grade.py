"""`gradkit grade`"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import replace

from gradkit.cli import judging, questions
from gradkit.course import find_course
from gradkit.course.nbgrader_layout import is_nbgrader_course
from gradkit.gradebook import Gradebook, results, work
from gradkit.grading import Batch, grade_path
from gradkit.report import terminal
from gradkit.report.staff import imports, summary, warnings
from gradkit.support.errors import GradkitError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="a file, a folder of learners or an LMS download")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    judging.add_options(parser)
    questions.add_options(parser)


def run(arguments: Namespace) -> int:
    course = find_course()
    only = None if arguments.only is None else course.select(arguments.only)
    if not arguments.path.exists():
        raise GradkitError(f"There is no file or folder {arguments.path}.")
    answers = questions.answers_from(arguments)
    with Gradebook(course) as book:
        with judging.options_from(arguments) as options:
            batch = grade_path(book, arguments.path, options, None, only, answers)
        if is_nbgrader_course(arguments.path):
            batch.notes.extend(_write_to_nbgrader(book, arguments.path, batch))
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
            notes = warnings.learners_notes(book, batch)
        attention = summary.attention_text(warnings.warnings_about(book, batch) + notes)
        for text in filter(
            None, [attention, imports.questions_text(batch.number, batch.questions)]
        ):
            print(f"\n{text}", file=sys.stderr if arguments.json else sys.stdout)
    return 0


def _write_to_nbgrader(book: Gradebook, path: Path, batch: Batch) -> list[str]:
    from gradkit.integrations.nbgrader.marks import write_back

    works = (work.submission_of(book, each.work_id, each.learner) for each in batch.received)
    judged = results.results_of(book, ((r.work_id, r.exercises) for r in batch.received))
    return write_back(path, book.course, zip(works, judged, strict=True))
