"""Which stored results come from checks that have changed since."""

from collections.abc import Iterable

from gradkit import content
from gradkit.gradebook import Gradebook, results
from gradkit.suite_store import SuiteStore


def fresh_suites(book: Gradebook, hidden: bool = True) -> SuiteStore:
    content.forget(book.course)  # a server may have imported checks that were edited since
    return SuiteStore(book.course, book.secret if hidden else None)


def versions_of(suites: SuiteStore, exercises: Iterable[str]) -> dict[str, str]:
    """Of those that the course still has."""
    named = set(exercises)
    return {each: suites[each].version for each in suites.course.points if each in named}


def stale_works(book: Gradebook, exercises: Iterable[str]) -> dict[int, list[str]]:
    """The works that were judged on any of these by checks that have changed since."""
    versions = versions_of(fresh_suites(book), results.judged_exercises(book) & set(exercises))
    return results.out_of_date(book, versions, ungraded_too=False)
