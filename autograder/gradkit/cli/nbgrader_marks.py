"""For the commands that show marks: those entered in nbgrader's formgrader come along first."""

import sys

from gradkit.course import Course, find_course
from gradkit.gradebook import Gradebook
from gradkit.support.printable import printable


def up_to_date_course() -> Course:
    course = find_course()
    if not course.nbgrader_root:
        return course
    from gradkit.integrations.nbgrader.native.both_gradebooks import NbgraderCourse

    theirs = NbgraderCourse(course.nbgrader_root)
    with Gradebook(theirs.course, create=False) as book:
        for note in theirs.copy_entries(book):
            print(printable(note), file=sys.stderr)
    return theirs.course
