"""`gradkit new`"""

import re
import shutil
from argparse import ArgumentParser, Namespace
from datetime import date, timedelta
from pathlib import Path

from gradkit import exports
from gradkit.authoring.materials import figures_in
from gradkit.authoring.stubs import stub_files
from gradkit.course import Course, bundled_root, open_course
from gradkit.course.stock import record_stock
from gradkit.support import layout
from gradkit.support.errors import GradkitError

_DEADLINE = re.compile(rb"""(?im)((?:^[ -]*|[{,] *)["']?due["']?: *["']?)(\d{4}-\d\d-\d\d)""")
_MOST_DAYS = 10_000
# What commands leave in a course folder. Much of it holds marks, learners' work or the secret.
IGNORED = (
    f"{layout.STATE}/",
    *(exports.default_name(form, which) for form in exports.FORMATS for which in (None, "*")),
    "*.db",  # backups
    "*.zip",  # downloads, kits and what `gradkit submit` packs
    "/kit/",
    "report.html",
    "videos/",
    f"/{layout.WEIGHTS}/",
    "__pycache__/",
    ".ipynb_checkpoints/",
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--from", dest="source", type=Path, metavar="COURSE", help="copy this one, for a new term"
    )
    parser.add_argument("--later", type=int, metavar="DAYS", help="move every deadline by DAYS")


def run(arguments: Namespace) -> int:
    folder, stock = arguments.folder.expanduser(), bundled_root()
    source = arguments.source.expanduser().resolve() if arguments.source else stock
    if arguments.source and not (source / layout.COURSE_FILE).is_file():
        raise GradkitError(f"{source} is not a course: it has no {layout.COURSE_FILE}.")
    course, settings = open_course(source), (source / layout.COURSE_FILE).read_bytes()
    if arguments.later:
        settings = _with_later_deadlines(course, settings, arguments.later)
    if folder.is_file() or any(path.name != ".git" for path in folder.glob("*")):
        raise GradkitError(f"{folder} exists, and is not an empty folder. Name a new one.")
    for path in [*layout.course_files(source), *(_own_files(course) if arguments.source else ())]:
        copy = folder / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)  # without permissions: an installed course may be read-only
    (folder / ".gitignore").write_text("".join(f"{line}\n" for line in IGNORED))
    (folder / layout.COURSE_FILE).write_bytes(settings)
    if source == stock:
        record_stock(stock, folder)
    if arguments.source:
        print(f"Copied {source}, without its gradebook, its learners and its secret.")
        if not arguments.later and any(each.due for each in course.settings.assignments):
            print("The deadlines are still the old ones. Edit them, or copy it with --later DAYS.")
    elif _course_around_here() not in (None, stock):
        print("Copied the course that comes with gradkit. To copy the one here, add `--from .`.")
    print(
        f"Your course is in {folder}. It holds the solutions, so keep it private. In that folder:"
    )
    print(f"  edit {layout.COURSE_FILE}       to set units, points and deadlines")
    print("  gradkit verify        tests the course after a change")
    print("  gradkit release DIR   builds the kit to hand out")
    return 0


def _course_around_here() -> Path | None:
    here = Path.cwd().resolve()
    return next(
        (each for each in (here, *here.parents) if (each / layout.COURSE_FILE).is_file()), None
    )


def _own_files(course: Course) -> list[Path]:
    """Beside those that every course has."""
    figures = [path for stub in stub_files(course).values() for _, path in figures_in(course, stub)]
    return figures + list(course.root.glob(layout.STOCK_RECORD))


def _with_later_deadlines(course: Course, settings: bytes, days: int) -> bytes:
    """As text, so that comments and times of day stay as they are."""

    def moved(found: re.Match[bytes]) -> bytes:
        return found[1] + str(date.fromisoformat(found[2].decode()) + timedelta(days)).encode()

    if abs(days) > _MOST_DAYS:
        raise GradkitError(f"--later takes at most {_MOST_DAYS:,} days.")
    text, count = _DEADLINE.subn(moved, settings)
    if count < sum(each.due is not None for each in course.settings.assignments):
        raise GradkitError("To move the deadlines, write each one like: due: 2031-03-04 17:00")
    return text
