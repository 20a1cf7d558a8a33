"""Tells an nbgrader course with tests of its own from one that a gradkit course's checks grade."""

import re
from pathlib import Path

from gradkit.course import Course
from gradkit.course.nbgrader_layout import TESTS_MODULE, cell_id_for
from gradkit.integrations.nbgrader.native.database import Database
from gradkit.integrations.nbgrader.native.directory import open_directory
from gradkit.support.errors import GradkitError

_GRADED_CELL = re.compile(rb'"grade": *true')


def has_own_tests(root: Path, course: Course, assignment: str | None) -> bool:
    """Of the assignment that is named, or else of all of them."""
    exported = {path.parent.name for path in root.glob(f"source/*/{TESTS_MODULE}.py")}
    if assignment in exported or (exported and not assignment):
        return False
    try:
        assignments = Database(open_directory(root)).assignments()
    except GradkitError:  # grading will say what is wrong
        notebooks = root.glob("source/*/*.ipynb")
        return not exported and any(_GRADED_CELL.search(each.read_bytes()) for each in notebooks)
    tests = [
        {cell.name for master in each.notebooks for cell in master.cells.values() if cell.is_test}
        for each in assignments
        if assignment in (None, "all", each.name) or not exported
    ]
    ours = {name for each in course.points for name in (each, cell_id_for(each))}
    is_ours = course.is_editable and any(names and names <= ours for names in tests)
    is_marked = any(c.points for a in assignments for m in a.notebooks for c in m.cells.values())
    return not is_ours and (any(tests) or (is_marked and not course.is_editable and not exported))
