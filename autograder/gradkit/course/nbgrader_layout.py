"""Where things lie in an nbgrader course directory."""

from itertools import takewhile
from pathlib import Path

from gradkit.course import Course

SUBMITTED = "submitted"
DATABASE = "gradebook.db"
TIMESTAMP = "timestamp.txt"
TESTS_MODULE = "course_tests"  # what an exported notebook's test cells call
EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")  # `release_feedback` reads both
CONFIG = "nbgrader_config.py"
SANDBOX_LINE = 'c.Autograde.exporter_class = "gradkit.integrations.nbgrader.plugin.Sandboxed"'
# It holds a copy of the course for each exported assignment, so that exporting a later one never
# changes how an earlier one is marked.
PRIVATE = "gradkit_private"
COURSE_MARKS = (CONFIG, DATABASE, "source", "release")


def is_nbgrader_course(path: Path) -> bool:
    return (path / SUBMITTED).is_dir() and any((path / mark).exists() for mark in COURSE_MARKS)


def cell_id_for(exercise: str) -> str:
    return f"test_{exercise}"


def earlier_files(course: Course, assignment: str) -> list[tuple[str, str]]:
    """The folder and name of each earlier assignment's notebook.

    nbgrader collects each assignment alone. Timed work is lent no prerequisite, so it needs these.
    """
    earlier = takewhile(lambda each: each.id != assignment, course.settings.assignments)
    return [(each.id, f"{unit}.ipynb") for each in earlier for unit in each.units]
