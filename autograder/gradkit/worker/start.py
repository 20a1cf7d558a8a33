"""The entry point of worker processes.

Where there is `fork`, this process warms up once and forks a worker on each request. It never
sees course content or a submission, since the judge talks to each worker directly. Elsewhere it
serves as a single worker itself.
"""

import contextlib
import gc
import io
import os
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import msgspec
import numpy as np

from gradkit import wire
from gradkit.worker import calling
from gradkit.worker.policy import Policy
from gradkit.worker.protocol import Invocation, Load, Run, Source, Target
from gradkit.worker.serve import Server

_WORKER_FD = 3
_WARM_UP = """
import numpy as np
def warm(x):
    y = np.pad(np.maximum(np.exp(-x) / 2 + 1, 0) - x * x, 1)
    y = np.where(y > 0, np.log(np.clip(y, 1, 2)), np.zeros_like(y)) @ y.T
    return np.sum(y, axis=0), y.max(axis=1), np.mean(y), np.einsum("ii", y), np.tensordot(y, y)
"""


def main(mode: str) -> None:
    calling.seed_default_generators()
    calling.seed_everything()
    gc.freeze()  # or each worker's first collection would copy every page
    gc.enable()  # it was off for the imports, which make no garbage
    greeting = io.FileIO(0, closefd=False).readline()  # unbuffered, since requests follow it
    if not greeting:
        return
    policy = msgspec.json.decode(greeting, type=Policy)
    os.chdir(policy.scratch)
    if mode == "single":
        read_fd, write_fd = os.dup(0), os.dup(1)
        _silence_standard_streams()
        _serve(read_fd, write_fd, policy)
    control = socket.socket(fileno=os.dup(0))
    try:
        confine = _prepare_confinement(policy)
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    os.environ.clear()
    _silence_standard_streams()
    _fork_on_request(control, policy, confine)


def _prepare_confinement(policy: Policy) -> Callable[[], None]:
    from gradkit.sandbox import prepare

    return prepare(policy)


def _warm_up(policy: Policy) -> None:
    """What Python and NumPy set up on first use is then inherited, not redone by each worker."""
    with Path(os.devnull).open("r+b") as nowhere:
        server = Server(nowhere.fileno(), nowhere.fileno(), policy)
        server.answer(Load([Source("warm.py", [("warm.py", _WARM_UP)])], ["warm"], []))
        invocation = Invocation(wire.pack([np.ones((2, 2))]), 2**20)
        server.answer(Run(Target("warm", "warm.py"), [invocation] * 10))


def _silence_standard_streams() -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(null, fd)
    os.close(null)


def _fork_on_request(control: socket.socket, policy: Policy, confine: Callable[[], None]) -> None:
    """A request of 0 with a descriptor starts a worker; a process id ends one."""
    workers: set[int] = set()
    is_warm = False
    with contextlib.suppress(OSError):
        while True:
            request, fds, _, _ = socket.recv_fds(control, 8, 1)
            if not request:
                break
            if fds:
                reply = os.fork() or _become_worker(fds[0], policy, confine)
                workers.add(reply)
                os.close(fds[0])
            else:
                pid = int.from_bytes(request, "big")
                workers.remove(pid)
                reply = _end(pid, policy)
            control.sendall(reply.to_bytes(8, "big", signed=True))
            if not is_warm:  # only now, so that the first worker need not wait for it
                _warm_up(policy)
                is_warm = True
    for pid in workers:  # the judge has gone, perhaps killed
        _end(pid, policy)
    Path(policy.scratch).rmdir()
    os._exit(0)


def _end(pid: int, policy: Policy) -> int:
    os.kill(pid, signal.SIGKILL)
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)  # outside the sandbox it may have started others
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    for left_behind in Path(policy.scratch).iterdir():
        if left_behind.is_dir() and not left_behind.is_symlink():
            import shutil

            shutil.rmtree(left_behind, ignore_errors=True)
        else:
            left_behind.unlink()
    return status


def _become_worker(fd: int, policy: Policy, confine: Callable[[], None]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        confine()
        os.dup2(fd, _WORKER_FD, inheritable=False)
        os.closerange(_WORKER_FD + 1, 256)
        _serve(_WORKER_FD, _WORKER_FD, policy)
    finally:
        os._exit(1)


def _serve(read_fd: int, write_fd: int, policy: Policy) -> NoReturn:
    try:
        Server(read_fd, write_fd, policy).serve()
    finally:
        os._exit(1)
