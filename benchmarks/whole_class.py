"""Grades a generated class on every assignment, with `gradkit grade` and its default settings.

python -m benchmarks.whole_class [--learners 300] [--assignment ID] [--seed N]

Most learners train an ordinary im2col network, and no two have the same code for it. After each
assignment, everybody hands in again with one change that no exercise uses, and is graded again.
The command runs in a terminal of its own, since only there does it estimate the time left.
"""

import argparse
import json
import os
import pty
import re
import select
import subprocess
import sys
import tempfile
import termios
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks import cnn_answers
from benchmarks.timing import ENVIRONMENT, GRADKIT, megabytes, timed
from gradkit.authoring.recorder import checks_of
from gradkit.course import Course, open_course
from gradkit.course.assignments import assignments_of, exercises_of
from gradkit.course.settings import Assignment
from gradkit.demo.samples import SampleClass
from gradkit.source.definitions import imported_modules
from gradkit.support import layout

# Out of 100 learners. "layers" builds the network from their own layers, with any slips in them.
CNN_STYLES = {"ordinary": 70, "add-at": 8, "window-loops": 4, "layers": 18}
_UNUSED = '\n\ndef notes_to_self():\n    return "I read this through again."\n'
_SAMPLE_SECONDS = 1.0
_ESTIMATE = re.compile(r"(about \d+ minutes|under a minute) left")
_QUICK_MARKS = "Before training:"
_HEADINGS = (
    *("assignment", "wall, s", "peak, MB", "quick marks, s", "first estimate"),
    *("again: wall, s", "results"),
)

Files = dict[str, str]


@dataclass
class Run:
    seconds: float = 0
    peak_mb: float = 0
    quick_seconds: float | None = None  # None if nothing trained
    estimate: tuple[float, str] | None = None  # the first for the last round, with its time


def hand_ins(
    course: Course, assignment: Assignment, size: int, seed: int
) -> Iterator[tuple[str, Files]]:
    # cnn_speed has no function of its own.
    exercises = [e for e in exercises_of(course, assignment) if not checks_of(course, e).function]
    sample, ordinary = SampleClass(course, seed), cnn_answers.PLAIN_ADAM
    for learner, answers in sample.answers(exercises, size):
        if "train_cnn" in answers:
            [style] = sample.random.choices(list(CNN_STYLES), list(CNN_STYLES.values()))
            if style != "layers":
                network = cnn_answers.answer(course, style).removesuffix(ordinary)
                answers["cnn_loss_and_grads"] = (network,)
            rate = sample.random.uniform(0.001, 0.003)
            answers["train_cnn"] = (ordinary.replace("0.001 * step", f"{rate} * step"),)
        yield learner, _with_imported_units(course, sample.files(learner, answers))


def _with_imported_units(course: Course, files: Files) -> Files:
    """As `gradkit submit` sends them. By now the learner has put the earlier units right."""
    units = {f"{unit.id}.py" for unit in course.settings.units}
    while True:
        imported = {f"{m}.py" for text in files.values() for m in imported_modules(text.encode())}
        if not (missing := imported & units - files.keys()):
            return files
        files |= {n: (course.root / layout.SOLUTIONS / n).read_text("utf-8") for n in missing}


def write_download(path: Path, work: dict[str, Files], added: str = "") -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as download:
        for learner, files in work.items():
            for name, text in files.items():
                download.writestr(f"{learner}/{name}", text + added)


def watch(command: list[str], root: Path) -> Run:
    """Run the command, and note when each thing appears on its terminal."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 160))
    run, shown, start = Run(), "", time.perf_counter()
    with subprocess.Popen(
        command, cwd=root, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=terminal,
        stderr=terminal,
    ) as process:  # fmt: skip
        os.close(terminal)
        sampled_at = -_SAMPLE_SECONDS
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):  # at its end
            while True:
                is_ready = select.select([output], [], [], _SAMPLE_SECONDS)[0]
                now = time.perf_counter() - start
                if is_ready:
                    shown += output.read(2**16).decode(errors="replace")
                    if run.quick_seconds is None and _QUICK_MARKS in shown:
                        run.quick_seconds, run.estimate = now, None
                    found = _ESTIMATE.search(shown.rpartition(_QUICK_MARKS)[2])
                    run.estimate = run.estimate or (found and (now, found[1]))
                if now - sampled_at >= _SAMPLE_SECONDS:
                    run.peak_mb, sampled_at = max(run.peak_mb, megabytes(process.pid)), now
    run.seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{command} gave status {process.returncode}:\n{shown[-2000:]}")
    return run


def measure(course: Course, assignment: Assignment, size: int, seed: int) -> list[str]:
    work = dict(hand_ins(course, assignment, size, seed))
    command = [*GRADKIT, "grade", "download.zip", "--assignment", assignment.id]
    write_download(course.root / "download.zip", work)
    first = watch(command, course.root)
    graded = json.loads(timed([*command, "--json"], course.root).output)["submissions"]
    statuses = Counter(each["status"] for one in graded for each in one["exercises"])
    assert len(graded) == size
    write_download(course.root / "download.zip", work, _UNUSED)
    again = watch(command, course.root)
    estimate = "none"
    if first.estimate:
        at, words = first.estimate
        estimate = f"{words} at {at:.0f} s; it took {(first.seconds - at) / 60:.1f} minutes more"
    return [
        *(assignment.id, f"{first.seconds:.1f}"),
        *(f"{first.peak_mb:.0f}", f"{first.quick_seconds or first.seconds:.1f}", estimate),
        f"{again.seconds:.1f}",
        ", ".join(f"{count} {status}" for status, count in statuses.most_common()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=300)
    parser.add_argument("--assignment", metavar="ID", help="just this one")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.learners < 2:
        parser.error("--learners must be at least 2")
    with tempfile.TemporaryDirectory() as folder:
        timed([*GRADKIT, "new", "course"], Path(folder))
        course = open_course(Path(folder, "course"))
        chosen = options.assignment
        assignments = [course.assignment(chosen)] if chosen else assignments_of(course)
        print("|", " | ".join(_HEADINGS), "|\n" + "|---" * len(_HEADINGS) + "|")
        for assignment in assignments:
            cells = measure(course, assignment, options.learners, options.seed)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
