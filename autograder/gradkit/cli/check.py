"""`gradkit check`"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import replace

from gradkit.course import Course, find_course
from gradkit.diagnosis.slips import with_suspects
from gradkit.learner.checker import Checker, next_to_fix
from gradkit.learner.overview import overview
from gradkit.learner.work import exercises_in, prepared_folder
from gradkit.records import SubmissionResult
from gradkit.report import terminal
from gradkit.source.local import read_work
from gradkit.support.errors import GradkitError

_CLEAR_SCREEN = "\x1b[2J\x1b[H"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("path", nargs="?", type=Path, help="a file, folder, unit or assignment (default: all)")
    add("--only", metavar="ID,ID", help="just these exercises")
    add("--all", action="store_true", help="explain every wrong answer, not only the next one")
    add("--watch", action="store_true", help="check again on each save, until Ctrl-C")
    add(
        "--report",
        nargs="?",
        type=Path,
        const=Path("report.html"),
        metavar="FILE.html",
        help="also write a page with pictures (default: report.html)",
    )
    add("--json", action="store_true", help="print the results as JSON")


def run(arguments: Namespace) -> int:
    course = find_course()
    exercises = course.select(arguments.only)
    if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm"):
        # `check --report unit1.py` must not write the page over a learner's work.
        raise GradkitError(
            f"The report's name must end in .html. To check {arguments.report}, put it first."
        )
    with Checker(course) as checker:
        path, exercises = _target(course, arguments.path, exercises)
        work = read_work(path)
        if path.is_file() and arguments.only is None:
            exercises = exercises_in(checker.suites, work.files[path.name])
            if not exercises:
                raise GradkitError(f"{path} defines none of the course's functions.")
        if arguments.watch:
            from gradkit.learner.watch import watch

            results = watch(checker, path, exercises)
        else:
            results = iter(
                [checker.check(work, exercises, "rerun" if arguments.only else "recall")]
            )
        for result in results:
            _present(checker, result, path.parent if path.is_file() else path, arguments)
    return 0 if all(each.is_done for each in result.exercises) else 1


def _target(course: Course, path: Path | None, exercises: list[str]) -> tuple[Path, list[str]]:
    """A word that is not a path may be the name of an exercise, unit or assignment."""
    folder = prepared_folder(course)
    if path is None or (course.is_kit and path.resolve() == course.root):  # not the engine too
        return folder, exercises
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path, exercises
    from gradkit.learner.names import exercises_named

    try:
        ids = set(exercises_named(course, path.name))
    except GradkitError as error:
        raise GradkitError(f"There is no file or folder {path}. {error}") from None
    if ids.isdisjoint(exercises):
        raise GradkitError(f"None of the chosen exercises belongs to {path}.")
    return folder, [exercise for exercise in exercises if exercise in ids]


def _present(
    checker: Checker, result: SubmissionResult, folder: Path, arguments: Namespace
) -> None:
    """The verdict comes first, since finding a faulty line takes longer."""
    suites, every = checker.suites, arguments.all or bool(arguments.only)
    first = next_to_fix(result.exercises)
    if not arguments.json:
        clear = _CLEAR_SCREEN * (arguments.watch and sys.stdout.isatty())
        print(clear + overview(suites, result, folder, every), flush=True)
    located = {}
    for each in sorted(result.exercises, key=lambda each: each is not first):
        is_printed = not arguments.json and (every or each is first)
        if (is_printed or arguments.json or arguments.report) and (found := checker.suspects(each)):
            located[each.id] = with_suspects(each, found)
            if is_printed:
                print(terminal.suspects_text(each, found), flush=True)
    result = replace(result, exercises=[located.get(each.id, each) for each in result.exercises])
    if arguments.json:
        terminal.print_json([result])
    elif arguments.watch:
        print("\nWatching. Ctrl-C stops.", flush=True)
    if arguments.report:
        from gradkit.learner.videos import videos_for
        from gradkit.report.page import render_report
        from gradkit.support.files import write_whole

        page = render_report(suites.course, result, videos=videos_for(suites, result.exercises))
        write_whole(arguments.report, page.encode())
        print(f"Report: {arguments.report.resolve().as_uri()}", file=sys.stderr)
