"""Times every command on a small input, the usual one, and one ten times as large.

python -m benchmarks.commands [--learners 20 200 2000]

Classes are generated from fresh seeds, as Moodle downloads of the convolution homework, whose
answers include element-by-element loops. Commands that work on the course itself get one unit, and
all of them. Watch mode, the dashboard and rendering have benchmarks of their own.
"""

import argparse
import random
import statistics
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.timing import ENVIRONMENT, GRADKIT, timed
from gradkit.authoring.recorder import checks_of
from gradkit.course import Course, open_course
from gradkit.course.assignments import exercises_of
from gradkit.demo.samples import SampleClass
from gradkit.support import layout

HOMEWORK, UNIT = "hw3", "unit02_activations"
_WORKSHEET = "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments"

Row = tuple[str, float]


def write_download(course: Course, size: int) -> None:
    exercises = exercises_of(course, course.assignment(HOMEWORK))
    learners = SampleClass(course, random.randrange(2**32)).learners(exercises, size)
    rows = [_WORKSHEET]
    with zipfile.ZipFile(course.root / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number, (learner, files) in enumerate(learners, start=1):
            rows.append(f"Participant {number},{learner},,100,-,")
            for name, text in files.items():
                download.writestr(f"{learner}_{number}_assignsubmission_file/{name}", text)
    (course.root / "worksheet.csv").write_text("\n".join(rows))


def class_commands(root: Path, size: int) -> Iterator[Row]:
    def run(*words: str) -> float:
        return timed([*GRADKIT, *words], root).seconds

    write_download(open_course(root), size)
    yield "grade", run("grade", "download.zip", "--assignment", HOMEWORK)
    yield "grade, unchanged", run("grade", "download.zip", "--assignment", HOMEWORK)
    settings = root / layout.COURSE_FILE
    settings.write_text(
        settings.read_text().replace("conv2d_forward, points: ", "conv2d_forward, points: 1")
    )
    yield "regrade, one check changed", run("regrade")
    yield "gradebook marks", run("gradebook", "marks", HOMEWORK)
    for form in ("csv", "xlsx", "canvas", "moodle", "feedback"):
        needed = {"moodle": ["--worksheet", "worksheet.csv"], "canvas": ["--points", "100"]}
        yield f"export {form}", run("export", form, "--assignment", HOMEWORK, *needed.get(form, []))


def course_commands(root: Path, whole: bool) -> Iterator[Row]:
    """The training trials are left out: their time is the learner's own."""
    course, kit = open_course(root), root / "kit"
    chosen = [each for each in course.points if whole or course.unit_of[each].id == UNIT]
    only = ",".join(each for each in chosen if not checks_of(course, each).trial)
    yield "verify", timed([*GRADKIT, "verify", "--only", only], root).seconds
    assignments = [] if whole else ["--assignments", "hw1"]
    yield "release", timed([*GRADKIT, "release", kit, *assignments], root).seconds
    for form in ("nbgrader", "gradescope"):
        command = [*GRADKIT, "export", form, *([] if whole else ["--assignment", "hw1"])]
        yield f"export {form}", timed(command, root).seconds
    for unit in {course.unit_of[each].id for each in (*chosen, "sigmoid")}:
        solution = (root / layout.SOLUTIONS / f"{unit}.py").read_bytes()
        (kit / layout.EXERCISES / f"{unit}.py").write_bytes(solution)
    ENVIRONMENT["PYTHONPATH"] = str(kit / "engine")
    commands = {
        "check": [*GRADKIT, "check", "--only", only],
        "pytest": [
            sys.executable,
            "-m",
            "pytest",
            "-k",
            "not (train_ or speed)" if whole else UNIT,
        ],
    }
    for name, command in commands.items():
        yield name, statistics.median(timed(command, kit).seconds for _ in range(3))
    del ENVIRONMENT["PYTHONPATH"]
    yield "check(softmax) in a notebook", notebook_seconds(kit)


def notebook_seconds(kit: Path) -> float:
    solution = (kit / layout.EXERCISES / f"{UNIT}.py").read_text().replace("__main__", "no labs")
    timing = "import timeit\nprint(sorted(timeit.repeat(lambda: check(softmax), number=1))[2])"
    cells = ["from gradkit import check", solution, timing]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": kit / layout.EXERCISES}}).execute()
    return float(notebook.cells[-1].outputs[-1].text)


def fresh_course(scratch: str) -> Path:
    timed([*GRADKIT, "new", "course"], Path(scratch))
    return Path(scratch, "course").resolve()


def print_table(headings: list[str], columns: list[list[Row]]) -> None:
    rows = defaultdict(list)
    for name, seconds in (row for column in columns for row in column):
        rows[name].append(f"{seconds:.2f}")
    print(f"\n| Seconds | {' | '.join(headings)} |\n|---{'|---' * len(headings)}|")
    print(
        "\n".join(f"| {name} | {' | '.join(cells)} |" for name, cells in rows.items()), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, nargs="+", default=[20, 200, 2000])
    sizes = parser.parse_args().learners
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(list(class_commands(fresh_course(scratch), size)))
    print_table([f"{size:,} learners" for size in sizes], columns)
    columns = []
    for whole in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(list(course_commands(fresh_course(scratch), whole)))
    print_table(["One unit or assignment", "The whole course"], columns)


if __name__ == "__main__":
    main()
