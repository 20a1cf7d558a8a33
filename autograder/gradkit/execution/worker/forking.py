"""One judge's fork server: it starts and ends that judge's workers.

It never sees course content or a submission, since the judge talks to each worker directly.
"""

import contextlib
import os
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from gradkit.execution import sandbox, scratch
from gradkit.execution.channel import Channel
from gradkit.execution.policy import Policy
from gradkit.execution.worker.serve import Server
from gradkit.execution.worker.warm_up import warm_up

_WORKER_FD = 3
_WORKERS_BEFORE_WARMING_UP = 4


def serve_judge(judge: socket.socket, policy: Policy) -> None:
    """The first reply is a line: empty, or why workers cannot be confined."""
    try:
        if policy.notebook_imports is not None:
            from gradkit.execution.worker.notebook.kernel import prepare

            prepare(policy.notebook_imports)
        confine = sandbox.prepare(policy)
    except Exception as error:
        judge.sendall(f"{type(error).__name__}: {error}\n".encode())
        return
    os.environ.clear()
    workers: set[int] = set()
    with contextlib.suppress(OSError):
        judge.sendall(b"\n")
        _fork_on_request(judge, workers, policy, confine)
    for pid in workers:  # the judge has gone, perhaps killed
        _end(pid, policy)
    Path(policy.scratch).rmdir()


def _fork_on_request(
    judge: socket.socket, workers: set[int], policy: Policy, confine: Callable[[], None]
) -> None:
    """A request of 0 with a descriptor starts a worker; a process id ends one."""
    started = 0
    while True:
        request, fds, _, _ = socket.recv_fds(judge, 8, 1)
        if not request:
            return
        if fds:
            reply = os.fork() or _become_worker(fds[0], policy, confine)
            workers.add(reply)
            started += 1
            os.close(fds[0])
        else:
            pid = int.from_bytes(request, "big")
            workers.remove(pid)
            reply = _end(pid, policy)
        judge.sendall(reply.to_bytes(8, "big", signed=True))
        if fds and started == _WORKERS_BEFORE_WARMING_UP and policy.notebook_imports is None:
            warm_up()  # only now: a check needs few workers, and would wait for this to end one


def _end(pid: int, policy: Policy) -> int:
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)  # outside the sandbox it may have started others
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    scratch.empty(policy.scratch)
    return status


def _become_worker(fd: int, policy: Policy, confine: Callable[[], None]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        confine()
        os.set_inheritable(os.dup2(fd, _WORKER_FD), False)
        os.closerange(_WORKER_FD + 1, 256)
        Server(Channel(_WORKER_FD, _WORKER_FD), policy).serve()
    finally:
        os._exit(1)
