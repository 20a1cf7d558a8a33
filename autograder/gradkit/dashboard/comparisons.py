"""An assignment's last comparison of code, which is kept in the cache."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from gradkit.authoring.stubs import stub_files
from gradkit.course import Course
from gradkit.gradebook import Gradebook
from gradkit.gradebook.mark_record import counted_works
from gradkit.gradebook.marks import class_marks
from gradkit.gradebook.work import submission_of
from gradkit.grading.similarity import Comparer, Crowd, Excerpt, Pair
from gradkit.records.submission import Submission
from gradkit.support.files import write_whole
from gradkit.support.layout import COMPARISONS, solution_files


class Comparison(Struct):
    at: datetime
    owners: dict[int, int]  # each compared work's learner
    crowds: list[Crowd]
    too_short: int
    pairs: list[Pair]  # of work ids
    lines: list[int]  # for each pair, how many match
    excerpts: list[msgspec.Raw]  # for each pair; decoded only when it is opened

    def learners_in(self, crowd: int) -> set[int]:
        return {self.owners[at] for each in self.crowds[crowd : crowd + 1] for at in each.owners}

    def side_by_side(self, index: int) -> list[tuple[Excerpt, Excerpt]]:
        return msgspec.msgpack.decode(self.excerpts[index], type=list[tuple[Excerpt, Excerpt]])


def compare_class(
    book: Gradebook, assignment: str, on_progress: Callable[[int, int], None]
) -> Comparison:
    counted = counted_works(class_marks(book, assignment))
    work_ids = {work_id: mark.learner.id for work_id, mark in counted.items()}

    def submissions() -> Iterator[tuple[int, Submission]]:
        for done, work_id in enumerate(work_ids):
            on_progress(done, len(work_ids))
            yield work_id, submission_of(book, work_id)

    def excerpts(pair: Pair) -> list[tuple[Excerpt, Excerpt]]:
        first, second = (submission_of(book, each) for each in (pair.first, pair.second))
        return comparer.side_by_side(first, second, is_unusual)

    solutions = (
        Submission("", {path.name: path.read_bytes()}) for path in solution_files(book.course.root)
    )
    comparer = Comparer(stub_files(book.course).values(), solutions)
    pairs, crowds, too_short, is_unusual = comparer.compare(submissions())
    matched = list(map(excerpts, pairs))
    lines = [len({(a.text, n) for a, _ in each for n in a.shared_lines}) for each in matched]
    packed = [msgspec.Raw(msgspec.msgpack.encode(each)) for each in matched]
    comparison = Comparison(datetime.now(UTC), work_ids, crowds, too_short, pairs, lines, packed)
    write_whole(_path(book.course, assignment), msgspec.msgpack.encode(comparison))
    return comparison


def last_comparison(course: Course, assignment: str) -> Comparison | None:
    try:
        data = _path(course, assignment).read_bytes()
        return msgspec.msgpack.decode(data, type=Comparison)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _path(course: Course, assignment: str) -> Path:
    return course.state / COMPARISONS / assignment
