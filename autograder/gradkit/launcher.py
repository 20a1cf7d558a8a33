"""Starts and ends worker processes.

It imports no NumPy, so that a command can warm up a worker while it is still loading itself.
"""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from gradkit.course import Limits
from gradkit.errors import GradkitError
from gradkit.worker.policy import Policy

CAN_FORK = hasattr(os, "fork")
_MEGABYTE = 2**20
_START = (
    "import sys; _, mode, policy, *sys.path = sys.argv; del sys.argv[1:];"
    "from gradkit.worker.start import main; main(mode, policy)"
)
_INHERITED = (
    *("SYSTEMROOT", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
)
_ONE_THREAD = ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    **{f"{library}_THREADS": "1" for library in _ONE_THREAD},
    # Keep freed memory, or timed work would mostly measure the kernel's page faults.
    "MALLOC_TRIM_THRESHOLD_": str(1024 * _MEGABYTE),
    "MALLOC_MMAP_THRESHOLD_": str(32 * _MEGABYTE),
}


class Process(NamedTuple):
    pid: int
    read_fd: int
    write_fd: int
    end: Callable[[], int]  # kills it if need be, and gives its exit status


class Launcher:
    def __init__(self, limits: Limits, sandboxed: bool) -> None:
        if sandboxed and not CAN_FORK:
            raise GradkitError("Grading needs a sandbox, which Windows lacks. Grade under WSL2.")
        self.limits = limits
        self.policy = Policy(
            sandboxed=sandboxed,
            scratch=tempfile.mkdtemp(prefix="gradkit-"),
            memory_bytes=limits.memory_mb * _MEGABYTE,
            output_bytes=limits.output_mb * _MEGABYTE,
            scratch_bytes=limits.scratch_mb * _MEGABYTE,
            packages=limits.packages,
        )
        self._server: subprocess.Popen[bytes] | None = None
        if CAN_FORK:
            self._control, theirs = socket.socketpair()
            with theirs:
                self._server = self._python("fork", theirs.fileno(), subprocess.DEVNULL)

    def start(self) -> Process:
        return self._fork() if self._server else self._spawn()

    def close(self) -> None:
        if self._server is None:
            shutil.rmtree(self.policy.scratch, ignore_errors=True)
            return
        self._control.close()  # the server then ends its workers and removes the scratch space
        self._server.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _python(self, mode: str, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # The working directory is left out: a learner's `random.py` may lie there.
        paths = [entry for entry in sys.path if entry and Path(entry) != Path.cwd()]
        paths.append(str(Path(__file__).parents[1]))
        policy = msgspec.json.encode(self.policy).decode()
        return subprocess.Popen(
            [sys.executable, "-S", "-P", "-c", _START, mode, policy, *paths],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=inherited | _ENVIRONMENT,
            start_new_session=CAN_FORK,  # Ctrl-C is for the judge, which then tidies up
        )

    def _fork(self) -> Process:
        ours, theirs = socket.socketpair()
        with theirs:
            pid = self._ask_server(0, [theirs.fileno()])

        def end() -> int:
            with ours:
                return self._ask_server(pid, [])

        return Process(pid, ours.fileno(), ours.fileno(), end)

    def _ask_server(self, request: int, fds: list[int]) -> int:
        with contextlib.suppress(OSError):
            socket.send_fds(self._control, [request.to_bytes(8, "big")], fds)
            if reply := self._control.recv(8, socket.MSG_WAITALL):
                return int.from_bytes(reply, "big", signed=True)
        assert self._server and self._server.stderr
        reason = self._server.stderr.read().decode(errors="replace").strip()
        raise GradkitError(f"Workers cannot be started. {reason or 'Their server was killed.'}")

    def _spawn(self) -> Process:
        child = self._python("single", subprocess.PIPE, subprocess.PIPE)
        assert child.stdin and child.stdout

        def end() -> int:
            child.kill()
            child.communicate()
            return child.returncode

        return Process(child.pid, child.stdout.fileno(), child.stdin.fileno(), end)
