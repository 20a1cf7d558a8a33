"""The gradebook's queries on a large class.

    python -m benchmarks.gradebook [LEARNERS...]

Each learner has one attempt at every assignment. The results are made up, not judged, since only
the gradebook is measured. Times are CPU time, with nothing remembered from an earlier query.
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gradkit.course import bundled_root, open_course
from gradkit.gradebook import Gradebook, insights, results
from gradkit.gradebook.assignments import exercises_of
from gradkit.gradebook.attention import concerns
from gradkit.gradebook.marks import class_marks, mark_of, with_cells
from gradkit.grading import receive
from gradkit.records import ExerciseResult, SubmissionResult
from gradkit.submission import Submission


def fill(book: Gradebook, learners: int) -> None:
    draw = random.Random(0)

    def made_up(exercise: str) -> ExerciseResult:
        points, is_right = book.course.points[exercise], draw.random() < 0.7
        return ExerciseResult(
            id=exercise,
            status="passed" if is_right else "failed",
            score=points if is_right else 0,
            max_score=points,
            mistakes=[] if is_right else [f"{exercise}-slip-{draw.randrange(5)}"],
            version="0" * 16,
            behaviour="" if is_right else draw.randbytes(8).hex(),
        )

    for assignment in book.course.settings.assignments:
        given = (Submission(f"s{n}", {"a.py": draw.randbytes(2000)}) for n in range(learners))
        judged = {
            each.work_id: SubmissionResult.of(each.learner, [*map(made_up, each.exercises)])
            for each in receive(book, given, assignment.id).received
        }
        results.save(book, judged)


def measure(book: Gradebook) -> None:
    course = book.course
    largest = max(course.settings.assignments, key=lambda each: len(exercises_of(course, each)))
    exercises, marks = exercises_of(course, largest), class_marks(book, largest.id)
    works = insights.counted_works(marks)
    queries: dict[str, Callable[[], object]] = {
        "the class's marks": lambda: class_marks(book, largest.id),
        "what needs attention": lambda: concerns(marks),
        "one learner's mark": lambda: mark_of(book, largest.id, 1),
        "cells of 100 learners": lambda: list(with_cells(book, marks[:100])),
        "cells of everyone": lambda: list(with_cells(book, marks)),
        "pass rates": lambda: insights.status_counts(book, works, exercises),
        "ranked mistakes": lambda: insights.ranked_mistakes(book, works, exercises),
    }
    print(
        f"{len(marks)} learners, {len(course.points)} exercises, {len(exercises)} in {largest.id}"
    )
    for name, query in queries.items():
        times = []
        for _ in range(3):
            with book.writing():  # which makes it forget
                pass
            started = time.process_time()
            query()
            times.append(time.process_time() - started)
        print(f"  {name:24} {min(times) * 1000:6.1f} ms")


def main() -> None:
    for learners in [*map(int, sys.argv[1:])] or [200, 2000]:
        with (
            tempfile.TemporaryDirectory() as state,
            Gradebook(open_course(bundled_root(), Path(state))) as book,
        ):
            fill(book, learners)
            measure(book)


if __name__ == "__main__":
    main()
