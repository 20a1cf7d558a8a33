"""An ordinary nbgrader course, graded by its own test cells: gradkit beside stock nbgrader.

python -m benchmarks.nbgrader [--learners 200] [--sample 20]

Whole commands are timed, each on a fresh copy of the course. Stock takes seconds for a notebook, so
it grades only one submission and then a sample. Its time for the class is drawn through those two,
which counts its start once. With --sample equal to --learners it is measured outright.
"""

import argparse
import random
import shutil
import sqlite3
import statistics
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from benchmarks import peers
from benchmarks.grading import NBGRADER
from benchmarks.timing import GRADKIT, timed
from gradkit.course import bundled_root, open_course
from gradkit.course.nbgrader_layout import CONFIG, DATABASE, SANDBOX_LINE

Marks = dict[tuple[str, str], float | None]
_OUR_RUNS = 3
_MARKS = """
    SELECT s.student_id, c.name, g.auto_score FROM grade g JOIN base_cell c ON c.id = g.cell_id
    JOIN submitted_notebook n ON n.id = g.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id"""


def graded(
    prepared: Path, learners: Sequence[Path], command: Sequence[str], setting: str = ""
) -> tuple[float, Marks]:
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(shutil.copytree(prepared, Path(scratch, "course")))
        (course / CONFIG).write_text(setting)
        for folder in learners:
            shutil.copytree(folder, course / "submitted" / folder.name)
        seconds = timed(command, course).seconds
        assert len(list(course.glob("autograded/*/hw/hw.ipynb"))) == len(learners)
        with closing(sqlite3.connect(course / DATABASE)) as db:
            return seconds, {(who, cell): score for who, cell, score in db.execute(_MARKS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=200)
    parser.add_argument("--sample", type=int, default=20, help="how many stock grades (at least 2)")
    arguments = parser.parse_args()
    size, course = arguments.learners, open_course(bundled_root())
    autograde = [*NBGRADER, "autograde", "hw"]
    with tempfile.TemporaryDirectory() as folder:
        prepared, submitted = Path(folder, "prepared"), Path(folder, "class")
        peers.write_nbgrader_source(course, prepared)
        timed([*NBGRADER, "generate_assignment", "hw"], prepared)
        released = prepared / "release/hw/hw.ipynb"
        peers.write_class(course, released, submitted, size, random.randrange(2**32))
        learners = sorted(submitted.iterdir())
        sample = random.sample(learners, max(2, min(arguments.sample, size)))
        one, _ = graded(prepared, sample[:1], autograde)
        several, theirs = graded(prepared, sample, autograde)
        each = (several - one) / (len(sample) - 1)
        stock = several + each * (size - len(sample))
        print(f"stock nbgrader: {several:.1f} s for {len(sample)}, so {stock:.0f} s for {size}")
        for name, command, setting in (
            ("gradkit grade", [*GRADKIT, "grade", "."], ""),
            ("nbgrader autograde, with the one line", autograde, SANDBOX_LINE),
        ):
            runs = [graded(prepared, learners, command, setting) for _ in range(_OUR_RUNS)]
            seconds, ours = statistics.median(run[0] for run in runs), runs[0][1]
            same = sum(ours[cell] == score for cell, score in theirs.items())
            print(
                f"{name}: {seconds:.2f} s for {size}, {stock / seconds:.0f}x stock; "
                f"the same mark in {same} of the sample's {len(theirs)} cells"
            )


if __name__ == "__main__":
    main()
