"""Which stored results come from checks that have changed since."""

from collections.abc import Iterable

from gradkit import content
from gradkit.course import Course
from gradkit.gradebook import Gradebook, results
from gradkit.suite_store import SuiteStore
from gradkit.support.errors import GradkitError


def require_own_checks(course: Course) -> None:
    if course.nbgrader_root:
        raise GradkitError(
            "This course is graded by its nbgrader tests, from the work in its submitted folder. "
            f"In {course.nbgrader_root}, run `gradkit grade .` for new work or `gradkit regrade`."
        )


def fresh_suites(book: Gradebook, hidden: bool = True) -> SuiteStore:
    require_own_checks(book.course)
    content.forget(book.course)  # a server may have imported checks that were edited since
    return SuiteStore(book.course, book.secret if hidden else None)


def versions_of(suites: SuiteStore, exercises: Iterable[str]) -> dict[str, str]:
    """Of those that the course still has."""
    named = set(exercises)
    return {each: suites[each].version for each in suites.course.points if each in named}


def stale_works(book: Gradebook, exercises: Iterable[str]) -> dict[int, list[str]]:
    """The works that were judged on any of these by checks that have changed since."""
    if book.course.nbgrader_root:
        return {}
    versions = versions_of(fresh_suites(book), results.judged_exercises(book) & set(exercises))
    return results.out_of_date(book, versions, ungraded_too=False)
