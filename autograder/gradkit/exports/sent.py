"""What was last exported for an LMS, so that a mark taken back since is not left standing there."""

from collections.abc import Iterable

from gradkit.gradebook import Gradebook
from gradkit.gradebook.book import set_fact
from gradkit.gradebook.mark_record import Mark


class Sent(dict[int, float | str]):
    """Each learner's grade for one assignment, on the LMS's scale."""

    def __init__(self, book: Gradebook, lms: str, assignment: str) -> None:
        self._book, self._fact = book, f"sent to {lms}: {assignment}"
        super().__init__(book.fact(self._fact) or ())

    def taken_back(self, marks: Iterable[Mark]) -> list[Mark]:
        lacking = (m for m in marks if m.score is None and m.state != "excused")
        return [mark for mark in lacking if mark.learner.id in self]

    def save(self) -> None:
        with self._book.writing() as db:
            set_fact(db, self._fact, list(self.items()))
