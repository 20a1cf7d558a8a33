"""Times whole commands, as a user waits for them."""

import os
import subprocess
import sys
import sysconfig
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

GRADKIT = [sys.executable, "-m", "gradkit"]
# Every side gets a bytecode cache, as on a user's computer.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
# nbgrader starts `alembic` by name, and the virtual environment need not be activated.
ENVIRONMENT["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
_SAMPLE_SECONDS = 0.25


class Timing(NamedTuple):
    seconds: float
    peak_mb: float  # of all its processes together, shared pages counted once; 0 unless asked for
    output: str


def timed(
    command: Sequence[object], cwd: Path, statuses: Sequence[int] = (0,), memory: bool = False
) -> Timing:
    start, peak = time.perf_counter(), 0.0
    words = [str(word) for word in command]
    with subprocess.Popen(
        words, cwd=cwd, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=_SAMPLE_SECONDS if memory else None)
                break
            except subprocess.TimeoutExpired:
                peak = max(peak, megabytes(process.pid))
    if process.returncode not in statuses:
        sys.exit(f"{words} gave status {process.returncode}:\n{output[-2000:]}{errors[-2000:]}")
    return Timing(time.perf_counter() - start, peak, output)


def megabytes(pid: int) -> float:
    total = 0
    try:
        for process in [parent := psutil.Process(pid), *parent.children(recursive=True)]:
            total += process.memory_full_info().pss
    except psutil.Error:
        pass  # a worker ended meanwhile, and this sample is the lower for it
    return total / 2**20
