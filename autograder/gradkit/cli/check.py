"""`gradkit check`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gradkit.course import find_course
from gradkit.errors import GradkitError
from gradkit.launcher import Launcher


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, help="a file or folder (default: exercises/)")
    parser.add_argument("--only", metavar="ID,ID", help="just these exercises")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(arguments: Namespace) -> int:
    course = find_course()
    exercises = course.select(arguments.only)
    # Started before NumPy is imported here, so that the two imports run side by side.
    launcher = Launcher(course.settings.limits, sandboxed=False)
    from gradkit import local, terminal
    from gradkit.judge import Judge
    from gradkit.suites import Suites

    with Judge(Suites(course), launcher, show_progress=True) as judge:
        path = arguments.path or local.work_folder(course)
        work = local.read_work(path)
        if path.is_file() and arguments.only is None:
            exercises = local.exercises_in(judge.suites, work.files[path.name])
            if not exercises:
                raise GradkitError(f"{path} defines none of the course's functions.")
        result = judge.judge(work, exercises)
    if arguments.json:
        terminal.print_json([result])
    else:
        print(terminal.submission_text(result))
    return 0 if all(each.status == "passed" for each in result.exercises) else 1
