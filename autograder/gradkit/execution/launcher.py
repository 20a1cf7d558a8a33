"""Starts and ends worker processes."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from gradkit.course.settings import Limits
from gradkit.execution import scratch
from gradkit.execution.interpreter import CAN_FORK, fork_server, start_python, start_warm_python
from gradkit.execution.policy import Policy
from gradkit.support.errors import GradkitError

_MEGABYTE = 2**20


class Process(NamedTuple):
    pid: int
    read_fd: int
    write_fd: int
    end: Callable[[], int]  # kills it if need be, and gives its exit status


class Launcher:
    def __init__(
        self, limits: Limits, sandboxed: bool, notebook_imports: tuple[str, ...] | None = None
    ) -> None:
        if sandboxed and not CAN_FORK:
            raise GradkitError("Grading needs a sandbox, which Windows lacks. Grade under WSL2.")
        self.limits = limits
        self.policy = Policy(
            sandboxed=sandboxed,
            scratch=str(Path(tempfile.gettempdir(), f"gradkit-{os.urandom(8).hex()}")),
            memory_bytes=limits.memory_mb * _MEGABYTE,
            output_bytes=limits.output_mb * _MEGABYTE,
            scratch_bytes=limits.scratch_mb * _MEGABYTE,
            cpu_seconds=limits.cpu_seconds,
            packages=limits.packages,
            notebook_imports=notebook_imports,
        )
        self._server: socket.socket | None = None
        self._has_scratch = False
        self._greeting = msgspec.json.encode(self.policy) + b"\n"
        start_warm_python()

    def start(self) -> Process:
        if not self._has_scratch:  # only now is there a server to remove it if we are killed
            Path(self.policy.scratch).mkdir(0o700)
            self._has_scratch = True
        return self._fork() if CAN_FORK else self._spawn()

    def close(self) -> None:
        if self._server:
            with self._server, contextlib.suppress(OSError):
                self._server.shutdown(socket.SHUT_WR)
                self._server.recv(1)  # until it has ended its workers
        shutil.rmtree(self.policy.scratch, ignore_errors=True)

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
            self._server = self._server or self._start_server()
            socket.send_fds(self._server, [request.to_bytes(8, "big")], fds)
            if reply := self._server.recv(8, socket.MSG_WAITALL):
                return int.from_bytes(reply, "big", signed=True)
        raise GradkitError("Workers cannot be started. Their server was killed.")

    def _start_server(self) -> socket.socket:
        server = fork_server()
        server.sendall(self._greeting)
        with server.makefile(encoding="utf-8") as replies:
            if problem := replies.readline().strip():
                server.close()
                raise GradkitError(f"Workers cannot be started. {problem}")
        return server

    def _spawn(self) -> Process:
        child = start_python("single", subprocess.PIPE, subprocess.PIPE)
        assert child.stdin and child.stdout
        os.write(child.stdin.fileno(), self._greeting)

        def end() -> int:
            child.kill()
            child.communicate()
            with contextlib.suppress(OSError):  # another worker may have a file open
                scratch.empty(self.policy.scratch)
            return child.returncode

        return Process(child.pid, child.stdout.fileno(), child.stdin.fileno(), end)
