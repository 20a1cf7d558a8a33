"""Grades the same CNNs again and again, with and without load: `python -m benchmarks.cnn_verdicts`.

Exits with 1 unless each answer gets one verdict throughout. The ordinary answer should use half
the budget: if it does not, scale `ORDINARY_COST` in `public/cnn_pace.py` by the difference.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from statistics import median

from benchmarks.cnn_answers import STYLES, answer
from gradkit.course import Course, find_course
from gradkit.judge.judge import Judge
from gradkit.records import ExerciseResult
from gradkit.records.submission import Submission
from gradkit.suite_store import SuiteStore

EXERCISES = ("cnn_speed", "train_cnn")

# It competes for the shared cache and for memory bandwidth, which CPU time does not hide.
_LOAD = """
import numpy as np
a, b = np.ones((2, 2000, 2000))
while True:
    a[:500] @ b[:, :500]
    np.add(a.T, 1, out=b)
"""


@contextmanager
def another_core_busy() -> Iterator[None]:
    one_thread = "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'"
    with subprocess.Popen([sys.executable, "-c", one_thread + _LOAD]) as process:
        try:
            yield
        finally:
            process.kill()


def grade(course: Course, style: str, exercise: str, run: int) -> tuple[ExerciseResult, float]:
    submission = Submission(style, {"answer.py": answer(course, style).encode()})
    with Judge(SuiteStore(course, f"run {run}".encode(), cached=False)) as judge:
        start = time.perf_counter()
        return judge.judge(submission, [exercise]).exercises[0], time.perf_counter() - start


def spread(results: list[ExerciseResult]) -> str:
    metrics = [result.metrics for result in results]
    if all("budget_seconds_per_epoch" in each for each in metrics):
        used = [each["seconds_per_epoch"] / each["budget_seconds_per_epoch"] for each in metrics]
        return f"{median(used):.2f} of the budget ({min(used):.2f}-{max(used):.2f})"
    accuracies = [each["accuracy"] for each in metrics if "accuracy" in each]
    return f"{min(accuracies):.2%}-{max(accuracies):.2%} right" if accuracies else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=STYLES, default=["ordinary", "window-loops"])
    parser.add_argument("--exercises", nargs="+", choices=EXERCISES, default=EXERCISES)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    course, steady = find_course(), True
    print("| answer | exercise | load | verdicts | measured | s to grade |\n" + "|---" * 6 + "|")
    for style in options.only:
        for exercise in options.exercises:
            everywhere: Counter[str] = Counter()
            for load in ("none", "other core"):
                with nullcontext() if load == "none" else another_core_busy():
                    runs = [grade(course, style, exercise, run) for run in range(options.runs)]
                results = [result for result, _ in runs]
                verdicts = Counter(f"{result.status}, {result.score} points" for result in results)
                everywhere += verdicts
                tally = "; ".join(f"{count} x {verdict}" for verdict, count in verdicts.items())
                seconds = median(seconds for _, seconds in runs)
                cells = (style, exercise, load, tally, spread(results), f"{seconds:.1f}")
                print("|", " | ".join(cells), "|")
            steady &= len(everywhere) == 1
    return 0 if steady else 1


if __name__ == "__main__":
    sys.exit(main())
