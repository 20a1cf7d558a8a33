"""Runs the benchmarks, one after another: `python -m benchmarks [NAME...]`.

All of them take over two hours on two cores. Leave the machine alone meanwhile. Each is
also a module with options of its own, such as `python -m benchmarks.cnn --help`.
"""

import subprocess
import sys

from benchmarks.timing import ENVIRONMENT

NAMES = (
    *("check", "grading", "cnn", "commands", "dashboard", "marking", "render", "site"),
    *("cnn_verdicts", "durability", "diagnosis", "nbgrader", "whole_class"),
)


def main(names: list[str]) -> int:
    if not set(names) <= set(NAMES):
        sys.exit(f"{__doc__}\nNames: {', '.join(NAMES)}")
    failures = 0
    for name in names or NAMES:
        print(f"\n## {name}\n", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        failures += bool(subprocess.call(command, env=ENVIRONMENT))
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
