"""Finds the faulty lines of stored work, for someone who is looking at it. Nothing is stored."""

from collections.abc import Iterable, Iterator

from gradkit.gradebook import Gradebook, work
from gradkit.gradebook.versions import fresh_suites
from gradkit.grading.batch import JudgeSetup
from gradkit.grading.judging import Options
from gradkit.judge.locating import find_suspects
from gradkit.records import ExerciseResult, Remark


def suspects_in(
    book: Gradebook, options: Options, work_id: int, results: Iterable[ExerciseResult]
) -> Iterator[tuple[ExerciseResult, list[Remark]]]:
    """Each of the results about which something was found."""
    wrong = [each for each in results if each.may_be_located]
    if not wrong or book.course.nbgrader_root:
        return
    submission = work.submission_of(book, work_id)
    with JudgeSetup(fresh_suites(book), options.protected, options.sandboxed).judge() as judge:
        for result in wrong:
            if suspects := find_suspects(judge, submission, result):
                yield result, suspects
