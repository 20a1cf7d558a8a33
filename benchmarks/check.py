"""How long a learner waits for `gradkit check`, in units of `python -c "import numpy"`.

Run it as `python -m benchmarks.check [UNIT]`. It works in a freshly released kit, in which that
unit and all before it are solved. Both sides get a bytecode cache, as on a learner's computer.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from gradkit.course import find_course
from gradkit.kit.release import release
from gradkit.support import layout

CHECK = [sys.executable, "-c", "import sys, gradkit.cli; sys.exit(gradkit.cli.main())", "check"]
_PAUSE_SECONDS = 0.3  # between saves, so that each is an event of its own


def solved_kit(folder: Path, unit_name: str) -> Path:
    """The unit's file."""
    course = find_course()
    release(course, folder)
    last = course.unit(unit_name)
    for unit in course.settings.units[: course.settings.units.index(last) + 1]:
        solution = course.root / layout.SOLUTIONS / f"{unit.id}.py"
        (folder / layout.EXERCISES / solution.name).write_bytes(solution.read_bytes())
    return folder / layout.EXERCISES / f"{last.id}.py"


def seconds(command: list[str], kit: Path, environment: dict[str, str], status: int) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=kit, env=environment, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{command} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def recheck_seconds(file: Path, environment: dict[str, str], rounds: int) -> Iterator[float]:
    """From the start of a save to the end of the new result, while the whole course is watched."""
    command, text = [*CHECK, "--watch"], file.read_bytes()
    with subprocess.Popen(command, cwd=file.parent, env=environment, stdout=subprocess.PIPE) as run:
        assert run.stdout
        results = (line for line in run.stdout if line.startswith(b"Watching"))
        try:
            next(results)
            for number in range(rounds):
                time.sleep(_PAUSE_SECONDS)
                start = time.perf_counter()
                file.write_bytes(text + b"# save %d\n" % number)
                next(results)
                yield time.perf_counter() - start
        finally:
            run.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unit", nargs="?", default="2")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kit = Path(scratch, "kit")
        file = solved_kit(kit, arguments.unit)
        environment = {**os.environ, "PYTHONPATH": str(kit / "engine")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        commands = {
            "import numpy": ([sys.executable, "-c", "import numpy"], 0),
            f"check {file.name}": ([*CHECK, str(file)], 0),
            "check (the whole course)": (CHECK, 1),
        }
        times: dict[str, list[float]] = {label: [] for label in commands}
        for _ in range(1 + arguments.rounds):  # in turn, so that all meet the same load
            for label, (command, status) in commands.items():
                times[label].append(seconds(command, kit, environment, status))
        times["re-check on save"] = list(recheck_seconds(file, environment, 1 + arguments.rounds))
    medians = {label: statistics.median(each[1:]) for label, each in times.items()}  # warm only
    print(f"{'':36}{'median':>10}{'best':>10}{'imports':>9}")
    for label, median in medians.items():
        best, ratio = min(times[label]), median / medians["import numpy"]
        print(f"{label:36}{median * 1000:7.0f} ms{best * 1000:7.0f} ms{ratio:8.2f}x")


if __name__ == "__main__":
    main()
