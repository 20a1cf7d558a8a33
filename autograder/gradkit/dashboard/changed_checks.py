"""Whether marks come from checks that have changed since, cheaply enough for each page view."""

import threading
from typing import NamedTuple

from gradkit.dashboard.class_view import ClassView
from gradkit.gradebook import Gradebook
from gradkit.gradebook.mark_record import Mark
from gradkit.gradebook.results import out_of_date
from gradkit.gradebook.versions import fresh_suites, versions_of
from gradkit.support import layout
from gradkit.support.errors import GradkitError


class Changed(NamedTuple):
    exercises: list[str]
    learners: int
    fault: str = ""  # why today's checks cannot be read


class _Seen(NamedTuple):
    files: list[tuple[str, int, int]]
    versions: dict[str, str]
    stale: dict[int, tuple[Mark, list[str]]]  # by work id


class ChangedChecks:
    def __init__(self, book: Gradebook) -> None:
        self._book = book
        self._seen: dict[str, _Seen] = {}
        self._looking = threading.Lock()

    def of(self, whole: ClassView) -> Changed:
        if not whole.counted or self._book.course.nbgrader_root:
            return Changed([], 0)
        with self._looking:
            try:
                seen = self._seen[whole.assignment.id] = self._look(whole)
            except GradkitError as error:
                return Changed([], 0, str(error))
        stale = [names for _, names in seen.stale.values() if names]
        changed = set[str]().union(*stale)
        return Changed([each for each in whole.scheme.exercises if each in changed], len(stale))

    def _look(self, whole: ClassView) -> _Seen:
        """Results are read only for changed marks: an unchanged one is still the same object."""
        files, last = self._files(), self._seen.get(whole.assignment.id)
        if not last or last.files != files:
            last = _Seen(files, versions_of(fresh_suites(self._book), whole.scheme.exercises), {})
        stale = {at: each for at, each in last.stale.items() if whole.counted.get(at) is each[0]}
        if unread := whole.counted.keys() - stale.keys():
            found = out_of_date(self._book, last.versions, ungraded_too=False, work_ids=unread)
            stale |= {at: (whole.counted[at], found.get(at, [])) for at in unread}
        return last._replace(stale=stale)

    def _files(self) -> list[tuple[str, int, int]]:
        root = self._book.course.root
        paths = [*layout.solution_files(root), *(root / layout.CHECKS).rglob("[!.]*.py")]
        return [(path.name, (made := path.stat()).st_mtime_ns, made.st_size) for path in paths]
