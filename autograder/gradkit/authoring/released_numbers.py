"""Remembers which numbers learners were given, since an edit or a new NumPy may draw others.

They are kept as a Python list among the checks, and so travel wherever those are copied.
"""

import ast
import json
from collections.abc import Iterable
from pathlib import Path

from gradkit.course import Course
from gradkit.records.suite import Suite
from gradkit.support import layout
from gradkit.support.errors import GradkitError
from gradkit.support.files import write_whole

_HEADING = "# The numbers that learners were given. Keep this file with the course, unchanged.\n"


def file_of(question: str) -> Path:
    return Path(layout.CHECKS, "released_numbers", f"{question}.py")


def no_longer_drawn(course: Course, question: str, drawn: list[str]) -> dict[int, str]:
    """The released numbers, by position, wherever they differ from `drawn`."""
    path = course.root / file_of(question)
    if not (drawn and path.exists()):
        return {}
    try:
        pairs = zip(ast.literal_eval(path.read_text("utf-8-sig")), drawn, strict=True)
        return {at: str(given) for at, (given, now) in enumerate(pairs) if given != now}
    except (SyntaxError, TypeError, ValueError):
        raise GradkitError(f"{path} is damaged. Put back the one that was released.") from None


def keep_numbers(course: Course, suites: Iterable[Suite]) -> None:
    """Call this before `suites` can reach a learner."""
    quizzes = {each.id: each.quiz for each in suites if each.quiz and each.quiz.numbers}
    for question, quiz in quizzes.items():
        if quiz.released:
            raise GradkitError(
                f"{question} now draws other numbers than the ones that were released, so answers "
                "to those could not be marked. Undo the change to its `numbers`, or go back to the "
                f"earlier NumPy. If no learner has seen them, delete {file_of(question)}."
            )
    for question, quiz in quizzes.items():
        if not (path := course.root / file_of(question)).exists():
            listed = json.dumps(quiz.numbers, indent=4, ensure_ascii=False)
            write_whole(path, f"{_HEADING}{listed}\n".encode())
