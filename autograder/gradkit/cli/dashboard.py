"""`gradkit dashboard`"""

from argparse import ArgumentParser, Namespace

from gradkit.cli.nbgrader_marks import up_to_date_course
from gradkit.dashboard.server import DEFAULT_PORT, LOOPBACK, serve
from gradkit.gradebook.book import FILE, Gradebook
from gradkit.support.errors import GradkitError
from gradkit.video.catalogue import default_folder


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, metavar="N", help=f"default: {DEFAULT_PORT}, or else a free one")
    add("--demo", action="store_true", help="open the sample class that `gradkit demo` made")
    add("--url", metavar="URL", help="the address that your HTTPS proxy gives it")
    add("--host", default=LOOPBACK, metavar="ADDRESS", help="listen here, not on 127.0.0.1")
    add("--jobs", type=int, metavar="N", help="grade N at a time (default: all cores but one)")


def run(arguments: Namespace) -> int:
    if arguments.jobs is not None and arguments.jobs < 1:
        raise GradkitError("--jobs must be at least 1.")
    course = up_to_date_course()
    if course.is_kit:
        raise GradkitError("This is a learner kit. Run the dashboard in the instructor's course.")
    videos = default_folder(course)
    if arguments.demo:
        from gradkit.demo import sample_course

        course = sample_course(course)
        if not (course.state / FILE).exists():
            raise GradkitError("There is no sample class here yet. Run `gradkit demo` first.")
    with Gradebook(course) as book:
        serve(book, videos, arguments.host, arguments.port, arguments.url, arguments.jobs)
    return 0
