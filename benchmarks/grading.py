"""Grading a class beside stock nbgrader and otter-grader: wall time of whole commands.

python -m benchmarks.grading [--learners 200] [--rounds 1] [--otter PATH_TO_OTTER]

Each run of gradkit starts with no gradebook and no recorded cases. With --rounds 0 the peers are
left out.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import peers
from benchmarks.timing import ENVIRONMENT, GRADKIT, Timing, timed
from gradkit.course import bundled_root, open_course

NBGRADER = [sys.executable, "-m", "nbgrader"]
_OUR_RUNS = 3  # before and after each of the peer's
_OTTER_SAMPLE = 5


def grade_with_gradkit(submitted: Path, *words: object, memory: bool = False) -> Timing:
    with tempfile.TemporaryDirectory() as empty:
        command = [*GRADKIT, "grade", submitted, "--only", ",".join(peers.EXERCISES), *words]
        return timed(command, Path(empty), memory=memory)


def grade_with_nbgrader(prepared: Path, submitted: Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(shutil.copytree(prepared, Path(scratch, "course")))
        shutil.copytree(submitted, course / "submitted")
        seconds = timed([*NBGRADER, "autograde", "hw"], course).seconds
        assert len(list(course.glob("autograded/*"))) == len(list(submitted.iterdir()))
        return seconds


def grade_with_otter(otter: Path, submitted: Path, scratch: Path) -> float:
    """Seconds for each submission. Its batch mode needs Docker, so this is `otter run`."""
    peers.write_otter_autograder(open_course(bundled_root()), scratch / "autograder.zip")
    ENVIRONMENT["PATH"] = f"{otter.parent}{os.pathsep}{ENVIRONMENT['PATH']}"
    seconds = []
    for path in sorted(submitted.rglob("*.ipynb"))[:_OTTER_SAMPLE]:
        notebook = json.loads(path.read_text())
        cells = notebook["cells"]
        cells[:] = [c for c in cells if not c["metadata"].get("nbgrader", {}).get("grade")]
        (scratch / "hw.ipynb").write_text(json.dumps(notebook))
        seconds.append(timed([otter, "run", "hw.ipynb"], scratch).seconds)
        assert any(
            t.get("score") for t in json.loads((scratch / "results.json").read_text())["tests"]
        )
    return statistics.median(seconds)


def on_one_core(submitted: Path) -> float:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return grade_with_gradkit(submitted).seconds
    finally:
        os.sched_setaffinity(0, cores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=1, help="of nbgrader, which takes minutes")
    parser.add_argument("--otter", type=Path, help="the otter command, in a venv of its own")
    arguments = parser.parse_args()
    size, course = arguments.learners, open_course(bundled_root())
    with tempfile.TemporaryDirectory() as folder:
        prepared, submitted, large = (Path(folder, x) for x in ("nbgrader", "class", "large"))
        peers.write_nbgrader_source(course, prepared)
        timed([*NBGRADER, "generate_assignment", "hw"], prepared)
        for place, count in ((submitted, size), (large, 10 * size)):
            released = prepared / "release/hw/hw.ipynb"
            peers.write_class(course, released, place, count, random.randrange(2**32))
        graded = json.loads(grade_with_gradkit(submitted, "--json").output)["submissions"]
        assert len(graded) == size and all(each["score"] is not None for each in graded)
        ours, alone, theirs = [], [], []
        for round_number in range(arguments.rounds + 1):
            ours += [grade_with_gradkit(submitted).seconds for _ in range(_OUR_RUNS)]
            alone += [on_one_core(submitted) for _ in range(_OUR_RUNS)]
            if round_number < arguments.rounds:
                theirs.append(grade_with_nbgrader(prepared, submitted))
        times = {"gradkit": statistics.median(ours), "gradkit, one core": statistics.median(alone)}
        for name, seconds in times.items():
            ratio = f", {statistics.median(theirs) / seconds:.0f}x nbgrader" if theirs else ""
            print(f"{name}: {seconds:.2f} s for {size}{ratio}")
        if theirs:
            print(f"nbgrader: {statistics.median(theirs):.1f} s")
        if arguments.otter:
            each = grade_with_otter(arguments.otter, submitted, Path(folder))
            print(f"otter run: {each:.1f} s each; gradkit is {each * size / times['gradkit']:.0f}x")
        for place, count in ((submitted, size), (large, 10 * size)):
            run = grade_with_gradkit(place, memory=True)
            print(f"{count} learners, memory sampled: {run.seconds:.1f} s, {run.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
