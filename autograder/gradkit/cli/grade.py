"""`gradkit grade`"""

import dataclasses
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gradkit.cli import judging, questions
from gradkit.course import find_course
from gradkit.course.nbgrader_layout import CONFIG, DATABASE, is_nbgrader_course
from gradkit.diagnosis.slips import with_suspects
from gradkit.gradebook import Gradebook, results, work
from gradkit.gradebook.versions import require_own_checks
from gradkit.grading import Batch, Options, grade_path
from gradkit.grading.locating import suspects_in
from gradkit.records import SubmissionResult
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
    if not arguments.path.exists():
        raise GradkitError(f"There is no file or folder {arguments.path}.")
    if any((arguments.path / name).is_file() for name in (CONFIG, DATABASE)):
        from gradkit.integrations.nbgrader.native.own_tests import has_own_tests

        if has_own_tests(arguments.path, course, arguments.assignment):
            return _grade_by_own_tests(arguments)
    require_own_checks(course)
    only = None if arguments.only is None else course.select(arguments.only)
    answers = questions.answers_from(arguments)
    with Gradebook(course) as book:
        with judging.options_from(arguments) as options:
            if not arguments.json:
                options = dataclasses.replace(options, on_quick_marks=partial(_preview, book))
            batch = grade_path(book, arguments.path, options, None, only, answers)
        if is_nbgrader_course(arguments.path):
            batch.notes.extend(_write_to_nbgrader(book, arguments.path, batch))
        _present(book, batch, arguments)
    return 0


def _grade_by_own_tests(arguments: Namespace) -> int:
    from gradkit.integrations.nbgrader.native.both_gradebooks import NbgraderCourse

    for option in ("only", "learner", "time", "order", "worksheet"):
        if getattr(arguments, option) is not None:
            raise GradkitError(f"--{option} does not apply to nbgrader's own tests.")
    theirs = NbgraderCourse(arguments.path)
    with Gradebook(theirs.course) as book:
        with judging.options_from(arguments) as options:
            batch, count = theirs.grade(book, options, arguments.assignment)
        _present(book, batch, arguments)
    print(
        f"\nSubmissions run: {count} of {len(batch.received)}. The marks are in nbgrader's "
        f"gradebook too. To go on, run nbgrader or `gradkit dashboard` in that folder.",
        file=sys.stderr if arguments.json else sys.stdout,
    )
    return 0


def _preview(book: Gradebook, batch: Batch) -> None:
    if len(batch.received) > 1:
        print(f"Before training:\n{summary.class_text(book, batch)}\n", flush=True)


def _present(book: Gradebook, batch: Batch, arguments: Namespace) -> None:
    stored = results.results_of(book, ((r.work_id, r.exercises) for r in batch.received))
    judged = (
        replace(result, learner=each.learner)
        for each, result in zip(batch.received, stored, strict=True)
    )
    notes = []
    if len(batch.received) == 1:
        _present_one(book, batch.received[0].work_id, next(judged), arguments.json)
    elif arguments.json:
        terminal.print_json(judged)
    else:
        print(summary.class_text(book, batch))
        notes = warnings.learners_notes(book, batch)
    attention = summary.attention_text(warnings.warnings_about(book, batch) + notes)
    for text in filter(None, [attention, imports.questions_text(batch.number, batch.questions)]):
        print(f"\n{text}", file=sys.stderr if arguments.json else sys.stdout)


def _present_one(book: Gradebook, work_id: int, result: SubmissionResult, as_json: bool) -> None:
    """Its faulty lines are looked for too, after the verdict."""
    if not as_json:
        print(summary.single_text(result), flush=True)
    located = {}
    for each, suspects in suspects_in(book, Options(), work_id, result.exercises):
        located[each.id] = with_suspects(each, suspects)
        if not as_json:
            print(terminal.suspects_text(each, suspects), flush=True)
    if as_json:
        exercises = [located.get(each.id, each) for each in result.exercises]
        terminal.print_json([replace(result, exercises=exercises)])


def _write_to_nbgrader(book: Gradebook, path: Path, batch: Batch) -> list[str]:
    from gradkit.integrations.nbgrader.marks import write_back

    works = (work.submission_of(book, each.work_id, each.learner) for each in batch.received)
    judged = results.results_of(book, ((r.work_id, r.exercises) for r in batch.received))
    return write_back(path, book.course, zip(works, judged, strict=True))
