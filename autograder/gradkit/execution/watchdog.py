"""The clock. It runs in the judge, where a learner's code cannot touch it."""

import contextlib
import os
import signal
import sys
import threading
import time
from pathlib import Path

from gradkit.execution import scratch
from gradkit.execution.policy import Policy
from gradkit.execution.runner import Watch
from gradkit.records.messages import Overrun

_POLL_SECONDS = 0.05


class Watchdog:
    """Kills the workers that overrun their watch. Their channels then close."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.watches: dict[int, Watch] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._patrol, daemon=True).start()

    def release(self, pid: int) -> None:
        """After this the process is never signalled, so its id is free to be reused."""
        with self._lock:
            self.watches.pop(pid, None)

    def close(self) -> None:
        self._closed.set()

    def _patrol(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            with self._lock:
                for pid, watch in list(self.watches.items()):
                    with contextlib.suppress(OSError):  # it has just exited
                        watch.overrun = watch.overrun or self._overrun(pid, watch)
                        if watch.overrun:
                            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    def _overrun(self, pid: int, watch: Watch) -> Overrun | None:
        cpu = cpu_seconds(pid)
        idle = time.monotonic() - cpu - seconds_queued(pid)
        watch.start = watch.start or (cpu, idle)
        if watch.on_tick:
            watch.on_tick(cpu - watch.start[0])
        if cpu - watch.start[0] > watch.cpu_seconds:
            return "cpu"
        if idle - watch.start[1] > watch.idle_seconds:
            return "idle"
        if sys.platform != "linux" and _usage(pid)[1] > self.policy.memory_bytes:
            return "memory"  # only Linux enforces the limit on address space
        return "scratch" if self.scratch_is_full() else None

    def scratch_is_full(self) -> bool:
        return scratch.is_over(self.policy.scratch, self.policy.scratch_bytes)


def cpu_seconds(pid: int) -> float:
    """CPU time of all the process's threads."""
    if sys.platform == "linux":
        return time.clock_gettime(~pid << 3 | 2)  # the clock that clock_getcpuclockid(3) names
    return _usage(pid)[0]


def _usage(pid: int) -> tuple[float, int]:
    import psutil

    try:
        # On Windows a virtual environment's python.exe only starts the real one.
        family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
        cpu = sum(sum(process.cpu_times()[:2]) for process in family)
        return cpu, sum(process.memory_info().rss for process in family)
    except psutil.Error as error:
        raise ProcessLookupError(pid) from error


def seconds_queued(pid: int) -> float:
    """Time spent waiting for a free core, which is the machine's fault and not the learner's."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    except (OSError, IndexError):
        return 0
