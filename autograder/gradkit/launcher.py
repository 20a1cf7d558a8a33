"""Starts and ends worker processes."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable
from typing import NamedTuple, Self

import msgspec

from gradkit.course import Limits
from gradkit.errors import GradkitError
from gradkit.interpreter import CAN_FORK, fork_server, start_python
from gradkit.worker.policy import Policy

_MEGABYTE = 2**20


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
        self._greeting = msgspec.json.encode(self.policy) + b"\n"
        if CAN_FORK:
            self._server, self._control = fork_server()
            with contextlib.suppress(OSError):  # if it has died, the first request says why
                self._control.sendall(self._greeting)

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
        child = start_python("single", subprocess.PIPE, subprocess.PIPE)
        assert child.stdin and child.stdout
        os.write(child.stdin.fileno(), self._greeting)

        def end() -> int:
            child.kill()
            child.communicate()
            return child.returncode

        return Process(child.pid, child.stdout.fileno(), child.stdin.fileno(), end)
